"""Noticing several imputed tables that were stacked into one."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from leftout.arguments import argument, is_called_from_r, is_on_the_command_line
from leftout.arrays import Booleans, Floats, Integers
from leftout.data.checks.limits import MIN_ROWS
from leftout.errors import InputError

# As mice, SAS, SPSS and Stata name it.
_NUMBER_OF_THE_TABLE = re.compile(r"[._]?(imp|imputation|mi_m)([._ ]?(id|no|num|number))?_?", re.I)
_MOST_TABLES = 100
_COMPARED_ROWS = 1000


def refuse_stacked_imputations(
    outcome: Floats,
    cells: Sequence[Floats],
    frame: pd.DataFrame,
    used: Booleans,
    *,
    is_vouched_for: bool,
) -> None:
    """A stack that no column numbers passes if the user has said how its rows were drawn."""
    for name in filter(_NUMBER_OF_THE_TABLE.fullmatch, frame.columns):
        counts = frame[name][used].value_counts()
        # The table with the gaps may come first, and have lost its rows without an outcome.
        full = counts.index[counts == counts.max()]
        if len(full) < 2 or len(full) < len(counts) - 1 or counts.max() < MIN_ROWS:
            continue
        layout = np.array([np.flatnonzero(frame[name][used].isin([one])) for one in full])
        if np.mean([_agreement(one, layout) for one in (outcome, *cells)]) > 0.5:
            raise InputError(f"Column {name!r} numbers {len(full)} imputed tables. {_pool()}")
    for layout in () if is_vouched_for else _layouts(len(outcome)):
        if _agreement(outcome, layout) == 1 and _differ_in_few_cells(cells, layout):
            raise InputError(
                f"The rows look like {len(layout)} imputed tables: they repeat with the same "
                f"outcome, and differ in only some cells. {_pool()} If they are a subject's "
                f"visits, give {argument('clusters')}; if they are independent, "
                f"{argument('clusters', False)}."
            )


def _pool() -> str:
    joint = " " if is_on_the_command_line() else "$" if is_called_from_r() else "."
    return (
        "Stacked, they count every subject several times. Analyse each table by itself, and "
        f"combine the results with `leftout{joint}pool`."
    )


def _layouts(n_rows: int) -> Iterator[Integers]:
    """Tables by subjects: one table after another, or each subject's rows together."""
    for count in range(min(_MOST_TABLES, n_rows // MIN_ROWS), 1, -1):
        if n_rows % count == 0:
            tables, size = np.arange(count)[:, None], n_rows // count
            subjects = np.arange(0, size, 1 + size // _COMPARED_ROWS)
            yield tables * size + subjects
            yield tables + subjects * count


def _agreement(values: Floats, layout: Integers) -> float:
    """The share of subjects with the same value in every table."""
    tables = np.nan_to_num(values[layout], nan=np.inf)
    return float((tables == tables[0]).all(axis=0).mean())


def _differ_in_few_cells(cells: Sequence[Floats], layout: Integers) -> bool:
    """Some column agrees for only some subjects, and one agrees that could not by chance."""
    agreements = np.array([_agreement(one, layout) for one in cells])
    is_measured = np.array(
        [len(pd.unique(one[layout[0]])) > max(layout.shape[1] / 10, 9) for one in cells]
    )
    is_partial = (agreements > 0.2) & (agreements < 1)
    return bool(
        agreements.mean() > 0.5 and is_partial.any() and (agreements[is_measured] > 0.2).any()
    )
