"""Many columns at a time. On a wide table, a call for each column costs more than its cells."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import groupby

import numpy as np
import pandas as pd

from leftout.arrays import Floats, slices

CELLS_IN_A_BLOCK = 2**17
"""A block of this size stays in the processor's cache."""


def blocks(columns: Sequence[Floats]) -> Iterator[tuple[slice, Floats]]:
    """Runs of the columns, each as an array of columns by rows, which may be a view."""
    n_rows = len(columns[0]) if len(columns) else 1
    for run in slices(len(columns), max(1, CELLS_IN_A_BLOCK // max(1, n_rows))):
        own = columns[run]
        yield run, np.ascontiguousarray(own[0][None] if len(own) == 1 else own, dtype=float)


def is_long_by_columns(frame: pd.DataFrame) -> bool:
    """Whether each column is a block by itself, with its cells next to each other."""
    return len(frame) > CELLS_IN_A_BLOCK and all(
        cells.flags.contiguous for cells in typed_numbers(frame).values()
    )


def copy_by_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """A deep copy. pandas would keep an array's cells row by row, and make each column slow."""
    dtype, *others = set(frame.dtypes.tolist()) or {np.dtype(object)}
    if others or dtype not in (np.float32, np.float64):
        return frame.copy()
    cells, copied = frame.to_numpy(), np.empty(frame.shape, dtype, order="F")
    for rows in slices(len(frame), max(CELLS_IN_A_BLOCK // frame.shape[1], 64)):
        copied[rows] = cells[rows]
    table = pd.DataFrame(copied, frame.index, frame.columns, copy=False)
    table.attrs = deepcopy(frame.attrs)
    return table


def typed_numbers(frame: pd.DataFrame) -> dict[str, np.ndarray]:
    """The cells of each column that has one of NumPy's types of numbers, without a copy."""
    cells: dict[str, np.ndarray] = {}
    # Columns that pandas holds apart would be copied in order to be taken together.
    start, most = 0, 1 if len(frame) > CELLS_IN_A_BLOCK else frame.shape[1]
    for dtype, same in groupby(frame.dtypes.tolist()):
        stop = start + len(list(same))
        if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
            for first in range(start, stop, most):
                run = frame.iloc[:, first : min(first + most, stop)]
                cells.update(zip(run.columns.tolist(), run.to_numpy().T, strict=True))
        start = stop
    return cells
