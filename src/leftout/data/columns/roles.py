"""The role of one candidate feature: number, date, factor, or set aside."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from leftout.data.checks.missing_codes import sure_codes, without
from leftout.data.columns import identifiers
from leftout.data.columns.cells import Numbers, read_cells, read_numbers
from leftout.data.columns.column import Column
from leftout.data.columns.factors import pool_rare_levels
from leftout.data.columns.labels import Labels, read_levels
from leftout.data.columns.rereading import LevelReader, NumberReader
from leftout.data.design.units import MIN_CLUSTERS
from leftout.data.phrases import as_factor, counted, drop_it, notes
from leftout.data.sample import ColumnReading

DeclaredRole = Literal["auto", "keep", "categorical", "numeric"]
"""What the user asked for. Only an "auto" column can be set aside."""


@dataclass(frozen=True)
class Role:
    """How a column was read. `column` is None where it is set aside."""

    reading: ColumnReading
    column: Column | None = None
    codes: tuple[float, ...] = ()
    """Those that were read as missing."""
    unused: Numbers | Labels | None = None
    """The cells of a column that is set aside although they vary, or whose levels were pooled."""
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
    elif identifiers.has_identifier_name(name) or identifiers.holds_lettered_codes(name, series):
        cells = _read_codes(series, what, request)
    else:
        cells = read_cells(series, what, f"{as_factor()}, or {drop_it()}")
    if isinstance(cells, Labels):
        return _factor_role(name, cells, keep=request != "auto")
    return _numeric_role(name, cells, request)


def _read_codes(series: pd.Series, what: str, request: DeclaredRole) -> Numbers | Labels:
    """Read a column that is named like an id, whose numbers are labels and not amounts."""
    if series.dtype.kind in "iuf":
        numbers = read_numbers(series, what, drop_it())
        is_kept_id = request == "keep" and series.nunique() >= MIN_CLUSTERS
        if is_kept_id or not identifiers.is_whole(numbers.values):
            return numbers
        return replace(read_levels(series, what), change="read as labels, being named like an id")
    return read_levels(series, what)


def _numeric_role(name: str, numbers: Numbers, request: DeclaredRole) -> Role:
    keep, is_real = request != "auto", request == "numeric" or numbers.is_date
    codes = () if is_real else sure_codes(numbers.values, name, f"Column {name!r}")
    values = without(numbers.values, codes)
    missing = int(np.isnan(values).sum())
    varies = np.ptp(values[:100]) > 0 or np.fmin.reduce(values) < np.fmax.reduce(values)
    if flaw := _flaw(bool(varies), missing, len(values)):
        if not keep:
            return _set_aside(name, missing, flaw)
    elif not (keep or numbers.is_date or missing) and identifiers.is_row_number(name, values):
        return _set_aside(name, missing, "an id or row number", numbers)
    role = "date" if numbers.is_date else "numeric"
    note = notes(numbers.note, flaw or ("" if varies else "one value, or missing"))
    reading = ColumnReading(name, role, missing, note, numbers.change)
    return Role(
        reading, Column(name, values), codes, reader=NumberReader(numbers.dates, codes, is_real)
    )


def _factor_role(name: str, labels: Labels, *, keep: bool) -> Role:
    n_rows, n_labels = len(labels.codes), len(labels.names)
    present = int(labels.counts.sum())
    missing = n_rows - present
    flaw = _flaw(n_labels > 1, missing, n_rows)
    if not keep:
        if flaw:
            return _set_aside(name, missing, notes(flaw, labels.note))
        if identifiers.is_free_text(labels):
            return _set_aside(name, missing, "free text", labels)
        if identifiers.is_text_identifier(name, labels):
            return _set_aside(name, missing, "an id", labels)

    factor = pool_rare_levels(labels, f"Column {name!r}")
    if len(factor.names) == 1 < n_labels and not keep:
        reason = f"made of {n_labels:,} levels that are all too rare to learn from"
        return _set_aside(name, missing, reason, labels)
    note = notes(counted(len(factor.names), "level"), factor.note, flaw)
    values = factor.spread(np.arange(len(factor.names), dtype=float))
    column = Column(name, values, levels=tuple(factor.names))
    reading = ColumnReading(name, "factor", missing, note, factor.change)
    is_pooled = len(factor.names) < n_labels and not keep
    return Role(reading, column, (), labels if is_pooled else None, _level_reader(labels, factor))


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


def _set_aside(name: str, missing: int, note: str, cells: Numbers | Labels | None = None) -> Role:
    reading = ColumnReading(name, "set aside", missing, note, f"set aside as {note}")
    return Role(reading, unused=cells)


def set_aside(role: Role, note: str) -> Role:
    """For a reason that the column alone does not show."""
    return _set_aside(role.reading.name, role.reading.missing, note)
