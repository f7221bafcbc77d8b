"""The change in a column that its effect is given for: some units, or from a reference level."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from leftout.arguments import argument
from leftout.arrays import Floats
from leftout.data.columns.column import Column
from leftout.data.columns.spellings import as_text
from leftout.data.phrases import counted, quoted
from leftout.data.sample import Sample
from leftout.errors import InputError
from leftout.estimand.request import positions_in

_WORDS = ("sd", "doubling")


class Per(NamedTuple):
    words: str
    size: float = 1.0
    is_doubling: bool = False

    def of(self, cells: Floats) -> Floats:
        """The cells in this unit."""
        return np.log2(cells, dtype=float) if self.is_doubling else cells.astype(float) / self.size


def units_of(sample: Sample, positions: Sequence[int], per: Any) -> dict[int, Per]:
    """For every column of numbers. A word for all passes over those with only two values."""
    numbers = [at for at, column in enumerate(sample.columns) if column.levels is None]
    asked: dict[int, Any] = {}
    if isinstance(per, Mapping):
        asked = {at: how for name, how in per.items() for at in positions_in(sample, name, "per")}
    elif isinstance(per, str) and per in _WORDS:
        asked = {at: per for at in positions if _is_an_amount(sample.columns[at])}
    elif per is not None:
        raise InputError(
            f"per must be 'sd', 'doubling', or a dict such as {{'age': 10}}, not {per!r}."
        )
    return {at: _read(sample, at, asked.get(at, 1)) for at in {*numbers, *asked}}


def references_of(sample: Sample, reference: Any, fewest_rows: int) -> dict[int, float]:
    """The code of each level that the user chose to compare a factor's others with."""
    if reference is None:
        return {}
    if not isinstance(reference, Mapping):
        raise InputError(f"reference must be a dict such as {{'stage': 'I'}}, not {reference!r}.")
    return {
        at: _code_of(sample.columns[at], as_text(level), fewest_rows)
        for name, level in reference.items()
        for at in positions_in(sample, name, "reference")
    }


def _code_of(column: Column, level: str, fewest_rows: int) -> float:
    if column.levels is None:
        raise InputError(
            f"{column.name!r} is a number, which has no reference level. To compare its values, "
            f"declare it a factor ({argument('categorical')})."
        )
    if level not in column.levels:
        raise InputError(f"{column.name!r} has no level {level!r}. It has {quoted(column.levels)}.")
    code = column.levels.index(level)
    if (count := int((column.values == code).sum())) < fewest_rows:
        raise InputError(
            f"Level {level!r} of {column.name!r} has {counted(count, 'row')}, too few to compare "
            f"the others with. Choose a commoner one ({argument('reference')})."
        )
    return float(code)


def _is_an_amount(column: Column) -> bool:
    return column.levels is None and len(np.unique(column.values[~np.isnan(column.values)])) > 2


def _read(sample: Sample, position: int, how: Any) -> Per:
    column = sample.columns[position]
    name, unit = column.name, "day" if column.name in sample.dates else "unit"
    if column.levels is not None:
        raise InputError(
            f"{name!r} is a factor, whose levels have no unit. Take it out of {argument('per')}."
        )
    if isinstance(how, Real) and not isinstance(how, bool) and 0 < float(how) < np.inf:
        return Per(f"per {unit}" if how == 1 else f"per {float(how):,.12g} {unit}s", float(how))
    if not isinstance(how, str) or how not in _WORDS:
        raise InputError(
            f"per must give {name!r} a number above zero, 'sd' or 'doubling', not {how!r}."
        )
    known = ~np.isnan(column.values)
    cells, weights = column.values[known].astype(float), sample.design.weights[known]
    if how == "sd":
        if (precision := sample.design.precision) is not None:
            weights = weights / precision[known]
        spread = float(np.sqrt(np.cov(cells, aweights=weights))) if len(cells) > 1 else 0.0
        return Per(f"per SD ({spread:.3g})", spread or 1.0)
    if unit == "day" or (cells <= 0).any():
        found = "holds dates" if unit == "day" else "has values of zero or less"
        raise InputError(
            f"{name!r} {found}, which cannot be doubled. Give it a number of units or 'sd' "
            f"({argument('per')})."
        )
    return Per("per doubling", is_doubling=True)
