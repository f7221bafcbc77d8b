"""Choose the reader from the file's name, and type the cells that it finds."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from leftout.arguments import argument
from leftout.data.columns.notation import Notation
from leftout.data.columns.patterns import named_by, tidy_name
from leftout.data.files.delimited import read_delimited
from leftout.data.files.header import settle_unnamed
from leftout.data.files.labelled import read_labelled
from leftout.data.files.margins import trim_margins
from leftout.data.files.missing import missing_by_column
from leftout.data.files.parquet import read_parquet
from leftout.data.files.table import ReadOptions, Table
from leftout.data.files.text import STANDARD_INPUT
from leftout.data.files.workbook import read_workbook
from leftout.errors import InputError

Reader = Callable[[Path, ReadOptions], Table]

_READERS: dict[str, Reader] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys([".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt"], read_labelled),
}
# In these, people lay a table out by hand.
_GRIDS = (read_delimited, read_workbook)
# The options that only some readers take, with the names of their arguments.
_OPTIONS: dict[str, tuple[str, tuple[Reader, ...]]] = {
    "sheet": ("sheet", (read_workbook,)),
    "encoding": ("encoding", (read_delimited, read_labelled)),
    "skip_rows": ("skip_rows", _GRIDS),
    "header_rows": ("header_rows", _GRIDS),
    "header": ("no_header", _GRIDS),
}


def read_table(path: Path, request: ReadOptions) -> Table:
    """Read a table. A file with any other ending, or `-` for standard input, is delimited text."""
    reader = _reader_of(path)
    _refuse_idle_options(path, request)
    try:
        if path != STANDARD_INPUT and path.is_dir():
            raise InputError(f"{path} is a folder. Name the file that holds the table.")
        if reader is not read_delimited and path.stat().st_size == 0:
            raise InputError(f"{path} is empty.")
        table = reader(path, request)
        frame, notes = _type_cells(table, request)
    except OverflowError as error:
        raise InputError(f"{path} has numbers that are too large. Rescale them.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    if reader in _GRIDS:
        frame, row_notes = trim_margins(frame, table.rows_above)
        frame, name_notes = settle_unnamed(frame)
        notes += row_notes + name_notes
    if frame.empty:
        raise InputError(f"{path} has no rows of data.")
    frame.attrs = {"labels": table.labels}
    return Table(frame, (*table.notes, *notes), table.decimal)


def _type_cells(table: Table, request: ReadOptions) -> tuple[pd.DataFrame, list[str]]:
    names = [tidy_name(name) for name in table.frame.columns.tolist()]
    verbatim = named_by(request.categorical, names) | request.ignored(names)
    missing = table.missing or missing_by_column(request.missing, table.frame)
    # A copy joins the columns of each type, which makes all that follows quick on a wide table.
    frame, retyped, notes = table.frame.copy(deep=len(names) > len(table.frame)), {}, []
    for position, (name, dtype) in enumerate(zip(names, frame.dtypes.tolist(), strict=True)):
        if dtype.kind not in "iuf" or missing[name]:
            notation = Notation(missing[name], request.decimal, table.decimal)
            cells = frame.iloc[:, position]
            retyped[position], own = notation.read(cells, name, verbatim=name in verbatim)
            notes += own
    frame.columns = pd.RangeIndex(len(names))
    parts = [frame.drop(columns=list(retyped)), pd.DataFrame(retyped, frame.index, copy=False)]
    joined = pd.concat(parts, axis="columns").sort_index(axis="columns")
    return joined.set_axis(names, axis="columns"), notes


def applicable(options: ReadOptions, path: Path) -> ReadOptions:
    """The options of one file, less those that mean nothing for another."""
    reader, usual = _reader_of(path), ReadOptions()
    idle = [name for name, (_, readers) in _OPTIONS.items() if reader not in readers]
    return replace(options, **{name: getattr(usual, name) for name in idle})


def _reader_of(path: Path) -> Reader:
    return _READERS.get(path.suffix.lower(), read_delimited)


def _refuse_idle_options(path: Path, options: ReadOptions) -> None:
    used = applicable(options, path)
    if not options.header:
        used = replace(used, header_rows=1)
    for name, (flag, _) in _OPTIONS.items():
        if getattr(used, name) != getattr(options, name):
            raise InputError(
                f"{argument(flag)} does not apply to a file like {path.name}. Leave it out."
            )
