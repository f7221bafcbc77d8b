"""The role of one candidate feature: number, date, factor, or set aside."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from leftout.data.checks.missing_codes import code_warnings
from leftout.data.columns import identifiers
from leftout.data.columns.cells import Numbers, read_cells, read_numbers
from leftout.data.columns.column import Column
from leftout.data.columns.factors import pool_rare_levels
from leftout.data.columns.labels import Labels, read_levels
from leftout.data.columns.rereading import LevelReader, NumberReader
from leftout.data.design.units import MIN_CLUSTERS
from leftout.data.phrases import AS_FACTOR, DROP, counted, notes
from leftout.data.sample import ColumnReading

DeclaredRole = Literal["auto", "keep", "categorical", "numeric"]
"""What the user asked for. Only an "auto" column can be set aside."""

_MANY_LEVELS = 50
_ROWS_PER_PERSON = 20


@dataclass(frozen=True)
class Role:
    """How a column was read. `column` is None where it is set aside."""

    reading: ColumnReading
    column: Column | None = None
    warnings: tuple[str, ...] = ()
    repeats: str = ""
    """The warning for an id that repeats, which applies only if no clusters are given."""
    unused: Numbers | Labels | None = None
    """The cells of a column that is set aside although they vary."""
    reader: NumberReader | LevelReader | None = None
    """How to read the same column of new rows."""


def assign_role(name: str, series: pd.Series, request: DeclaredRole) -> Role:
    """Read one column, and decide whether it is a feature."""
    what = f"Column {name!r}"
    cells: Numbers | Labels
    if request == "categorical":
        cells = read_levels(series, what)
    elif request == "numeric":
        cells = read_numbers(series, what, "do not declare it numeric")
    elif identifiers.has_identifier_name(name):
        cells = _read_codes(series, what, request)
    else:
        cells = read_cells(series, what, f"{AS_FACTOR}, or {DROP}")
    if isinstance(cells, Labels):
        return _factor_role(name, cells, keep=request != "auto")
    return _numeric_role(name, cells, keep=request != "auto")


def _read_codes(series: pd.Series, what: str, request: DeclaredRole) -> Numbers | Labels:
    """Read a column that is named like an id, whose numbers are labels and not amounts."""
    if series.dtype.kind in "iuf":
        numbers = read_numbers(series, what, DROP)
        is_kept_id = request == "keep" and series.nunique() >= MIN_CLUSTERS
        if is_kept_id or not identifiers.is_whole(numbers.values):
            return numbers
        return replace(read_levels(series, what), change="read as labels, being named like an id")
    return read_levels(series, what)


def _numeric_role(name: str, numbers: Numbers, *, keep: bool) -> Role:
    values = numbers.values
    missing = int(np.isnan(values).sum())
    varies = np.ptp(values[:100]) > 0 or np.fmin.reduce(values) < np.fmax.reduce(values)
    if flaw := _flaw(bool(varies), missing, len(values)):
        if not keep:
            return _set_aside(name, missing, flaw)
    elif not keep and not numbers.is_date and not missing and identifiers.is_row_number(values):
        return _set_aside(name, missing, "an id or row number", numbers)
    role = "date" if numbers.is_date else "numeric"
    note = notes(numbers.note, flaw or ("" if varies else "one value, or missing"))
    warnings: tuple[str, ...] = (numbers.doubt,) if numbers.doubt else ()
    warnings += () if numbers.is_date else tuple(code_warnings(values, name))
    reading = ColumnReading(name, role, missing, note, numbers.change)
    return Role(reading, Column(name, values), warnings, reader=NumberReader(numbers.dates))


def _factor_role(name: str, labels: Labels, *, keep: bool) -> Role:
    n_rows, n_labels = len(labels.codes), len(labels.names)
    present = int(labels.counts.sum())
    missing = n_rows - present
    flaw = _flaw(n_labels > 1, missing, n_rows)
    warnings = (labels.doubt,) if labels.doubt else ()
    repeats = ""
    if not keep:
        if flaw:
            return _set_aside(name, missing, notes(flaw, labels.note))
        if identifiers.is_free_text(labels):
            return _set_aside(name, missing, "free text", labels)
        is_identifier = identifiers.is_text_identifier(name, labels)
        might_be_people = n_labels >= _MANY_LEVELS and present <= _ROWS_PER_PERSON * n_labels
        if n_labels < present and (is_identifier or might_be_people):
            repeats = _repeating_id_warning(name, n_labels, present)
        if is_identifier:
            return _set_aside(name, missing, "an id", labels, repeats)

    factor = pool_rare_levels(labels, f"Column {name!r}")
    if len(factor.names) == 1 < n_labels:
        reason = f"made of {n_labels:,} levels that are all too rare to learn from"
        if not keep:
            return _set_aside(name, missing, reason, labels, repeats)
        warnings = (
            f"The values of column {name!r} cannot show any importance: it is {reason}. "
            "Merge them into broader levels.",
        )
    note = notes(counted(len(factor.names), "level"), factor.note, flaw)
    values = factor.spread(np.arange(len(factor.names), dtype=float))
    column = Column(name, values, levels=tuple(factor.names))
    reading = ColumnReading(name, "factor", missing, note, factor.change)
    return Role(reading, column, warnings, repeats, reader=_level_reader(labels, factor))


def _level_reader(labels: Labels, factor: Labels) -> LevelReader:
    """`factor` is `labels` with any rare ones pooled, as its last level."""
    positions = factor.names.get_indexer(labels.names)
    pooled = len(factor.names) - 1 if (positions < 0).any() else None
    levels = positions % len(factor.names) if len(positions) else positions
    return LevelReader(dict(zip(labels.names, levels.tolist(), strict=True)), pooled)


def _flaw(varies: bool, missing: int, n_rows: int) -> str:
    """One value beside missing cells is no flaw: that is how a tick box is recorded."""
    if missing == n_rows:
        return "empty"
    return "" if varies or missing else "constant"


def _set_aside(
    name: str, missing: int, note: str, cells: Numbers | Labels | None = None, repeats: str = ""
) -> Role:
    reading = ColumnReading(name, "set aside", missing, note, f"set aside as {note}")
    return Role(reading, repeats=repeats, unused=cells)


def _repeating_id_warning(name: str, n_labels: int, n_rows: int) -> str:
    return (
        f"Column {name!r} looks like an id that repeats ({n_labels:,} values in {n_rows:,} rows). "
        "If rows with the same id belong together, the intervals are too narrow: use it as the "
        "clusters (`clusters=` or --clusters), or, if the rows are different kinds of event, keep "
        f"one row for each id. If not, {DROP}."
    )
