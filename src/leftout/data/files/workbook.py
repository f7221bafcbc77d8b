"""Excel and OpenDocument workbooks."""

import zipfile
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from leftout.cli.names import tidy_name
from leftout.data.files import limits, numerals
from leftout.data.files.grid import finish_grid
from leftout.data.files.header import HEAD_ROWS, find_header, numbered_names, outcome_not_found
from leftout.data.files.table import Request, Table
from leftout.errors import InputError


def read_workbook(path: Path, request: Request) -> Table:
    try:
        _check_unpacked_size(path)
        with CalamineWorkbook.from_path(path) as workbook:
            sheet, note = _choose_sheet(workbook, request)
            rows = _rows(workbook, sheet, request.skip_rows)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"Cannot read {path} as a workbook: {error}. Open it, and save it again as .xlsx "
            "without a password, or as CSV."
        ) from error
    if not rows:
        raise InputError(f"Sheet {sheet!r} has no rows of data. Choose another with --sheet.")
    notes, first_row = [note], request.skip_rows + 1
    names = numbered_names(len(rows[0]))
    if request.header:
        position = find_header(rows, request.outcome)
        if position is None:
            raise outcome_not_found(rows, request.outcome)
        if first_row + position > 1:
            notes.append(f"header in row {first_row + position}")
        names = [tidy_name(cell) for cell in rows[position]]
        rows, first_row = rows[position + 1 :], first_row + position + 1
    index = range(first_row, first_row + len(rows))
    frame = pd.DataFrame(rows, columns=names, index=index, dtype=object)
    decimal = request.decimal or numerals.common_mark(chain(*rows[:HEAD_ROWS]))
    return finish_grid(frame, request, decimal, notes)


def _check_unpacked_size(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            limits.check_bytes(max((part.file_size for part in archive.infolist()), default=0))


def _choose_sheet(workbook: CalamineWorkbook, request: Request) -> tuple[str, str]:
    """The sheet that was asked for, or else the only one that names the outcome, and a note."""
    sheets = [one.name for one in workbook.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
    listed = ", ".join(map(repr, sheets))
    if request.sheet is not None:
        choices = {str(number): name for number, name in enumerate(sheets, start=1)}
        choices.update(zip(sheets, sheets, strict=True))
        if request.sheet not in choices:
            raise InputError(f"There is no sheet {request.sheet!r}. The sheets are {listed}.")
        fitting = [choices[request.sheet]]
    elif len(sheets) == 1:
        fitting = sheets
    else:
        heads = {name: _rows(workbook, name, request.skip_rows, HEAD_ROWS) for name in sheets}
        fitting = [
            name
            for name, head in heads.items()
            if head and (not request.header or find_header(head, request.outcome) is not None)
        ]
        if not fitting:
            problem = outcome_not_found(list(chain(*heads.values())), request.outcome)
            raise InputError(f"{problem} The sheets are {listed}.")
    if len(fitting) > 1:
        raise InputError(
            f"The table could be on sheet {' or '.join(map(repr, fitting))}. Choose with --sheet."
        )
    return fitting[0], f"sheet {fitting[0]!r}" + f" of {len(sheets)}" * (len(sheets) > 1)


def _rows(
    workbook: CalamineWorkbook, name: str, skip: int, count: int | None = None
) -> list[list[Any]]:
    sheet = workbook.get_sheet_by_name(name)
    if sheet.end is None:
        return []
    limits.check_shape(sheet.end[0] + 1, sheet.end[1] + 1)
    # The empty area above the table is kept, so that rows have the numbers that Excel shows.
    rows = sheet.to_python(skip_empty_area=False, nrows=None if count is None else skip + count)
    return rows[skip:]
