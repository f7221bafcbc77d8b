"""Ranges from which a missing cell is drawn, because "not measured" means "presumed normal"."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from leftout.arguments import argument
from leftout.data.columns.names import ColumnNames, as_list
from leftout.data.columns.roles import Role
from leftout.errors import InputError


def read_normal_ranges(ranges: Any, names: ColumnNames) -> dict[str, tuple[float, float]]:
    """Return each column's checked `(low, high)`."""
    if ranges is None:
        return {}
    if not isinstance(ranges, Mapping):
        raise InputError("normal_ranges must be a dict from a column to (low, high).")
    return {names.find(key, "normal_ranges"): _bounds(key, pair) for key, pair in ranges.items()}


def with_normal_range(role: Role, bounds: tuple[float, float], *, is_real: bool) -> Role:
    """Give a numeric column its range, and refuse a range that seems to be in other units."""
    name, column, (low, high) = role.reading.name, role.column, bounds
    if column is None or role.reading.role != "numeric":
        raise InputError(
            f"Column {name!r} has a normal range, but it is a {role.reading.role}. "
            "Only a numeric column can have one."
        )
    smallest, largest = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
    # Where only abnormal values were recorded, they begin next to the range.
    gap = max(low - largest, smallest - high)
    if gap > min(high - low, largest - smallest) / 2 and not is_real:
        raise InputError(
            f"The normal range of {name!r}, {low:g} to {high:g}, lies far outside all its values. "
            "Give it in the column's own units. If only abnormal values were recorded, give "
            f"{argument('numeric', name)}."
        )
    note = f"missing cells are drawn from {low:g} to {high:g}"
    reading = replace(role.reading, note="; ".join(filter(None, (role.reading.note, note))))
    return replace(role, reading=reading, column=replace(column, normal_range=bounds))


def _bounds(key: object, pair: Any) -> tuple[float, float]:
    try:
        low, high = map(float, as_list(pair))
    except (TypeError, ValueError):
        low = high = math.nan
    if not -math.inf < low <= high < math.inf:
        raise InputError(
            f"The normal range of {key!r} must be two finite numbers, the lower first, "
            f"not {pair!r}."
        )
    return low, high
