"""Choose the reader from the file's name."""

from collections.abc import Callable
from pathlib import Path

from leftout.data.files.delimited import read_delimited
from leftout.data.files.labelled import read_labelled
from leftout.data.files.parquet import read_parquet
from leftout.data.files.table import Request, Table
from leftout.data.files.text import STANDARD_INPUT
from leftout.data.files.workbook import read_workbook
from leftout.errors import InputError

Reader = Callable[[Path, Request], Table]

_READERS: dict[str, Reader] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys([".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt"], read_labelled),
}


def read_table(path: Path, request: Request) -> Table:
    """Read a table. A file with any other ending, or `-` for standard input, is delimited text."""
    reader = _READERS.get(path.suffix.lower(), read_delimited)
    _refuse_idle_options(path, request, reader)
    try:
        if path != STANDARD_INPUT and path.is_dir():
            raise InputError(f"{path} is a folder. Name the file that holds the table.")
        if reader is not read_delimited and path.stat().st_size == 0:
            raise InputError(f"{path} is empty.")
        table = reader(path, request)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    if table.frame.empty:
        raise InputError(f"{path} has no rows of data.")
    return table


def _refuse_idle_options(path: Path, request: Request, reader: Reader) -> None:
    grids = (read_delimited, read_workbook)
    for flag, given, readers in [
        ("--sheet", request.sheet is not None, (read_workbook,)),
        ("--encoding", request.encoding is not None, (read_delimited, read_labelled)),
        ("--skip-rows", request.skip_rows > 0, grids),
        ("--no-header", not request.header, grids),
    ]:
        if given and reader not in readers:
            raise InputError(f"{flag} does not apply to a file like {path.name}. Leave it out.")
