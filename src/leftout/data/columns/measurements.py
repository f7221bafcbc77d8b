"""The quick way to the role of a column of numbers about which there is nothing to say."""

from collections.abc import Mapping

import numpy as np

from leftout.arrays import Booleans, Floats
from leftout.data.checks.missing_codes import may_hold_codes
from leftout.data.columns.blocks import blocks
from leftout.data.columns.cells import LARGEST
from leftout.data.columns.column import Column
from leftout.data.columns.identifiers import has_identifier_name, is_row_number
from leftout.data.columns.rereading import NumberReader
from leftout.data.columns.roles import Role
from leftout.data.sample import ColumnReading

_HEAD = 100


def plain_measurements(numbers: Mapping[str, np.ndarray], used: Booleans) -> dict[str, Role]:
    """What `assign_role` would give, for the columns that clearly pass all of its checks."""
    names = [name for name in numbers if not has_identifier_name(name)]
    rows = slice(None) if used.all() else used
    columns = [_as_floats(numbers[name][rows]) for name in names]
    roles, reader = {}, NumberReader()
    for run, block in blocks(columns):
        low, high = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
        is_plain = (low > -LARGEST) & (low < high) & (high < LARGEST)
        is_plain[is_plain] = ~may_hold_codes(block if is_plain.all() else block[is_plain])
        for at in np.flatnonzero(is_plain & _may_be_row_numbers(block)):
            is_plain[at] = not is_row_number(names[run][at], block[at])
        n_missing = np.isnan(block).sum(axis=1).tolist()
        for name, values, missing, plain in zip(
            names[run], columns[run], n_missing, is_plain, strict=True
        ):
            if plain:
                reading = ColumnReading(name, "numeric", missing)
                roles[name] = Role(reading, Column(name, values), reader=reader)
    return roles


def _as_floats(cells: np.ndarray) -> Floats:
    return cells if cells.dtype in (np.float32, np.float64) else cells.astype(float)


def _may_be_row_numbers(block: Floats) -> Booleans:
    """Whether the first cells are whole and all different."""
    head = np.sort(block[:, :_HEAD], axis=1)
    return (head == np.round(head)).all(axis=1) & (head[:, 1:] > head[:, :-1]).all(axis=1)
