"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Iterable
from itertools import chain, filterfalse
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from leftout.arguments import argument
from leftout.data.columns.spellings import common_mark, may_list_answers
from leftout.data.files import limits
from leftout.data.files.formulas import refuse_uncalculated
from leftout.data.files.header import (
    HEAD_ROWS,
    find_header,
    numbered_names,
    outcome_not_found,
    take_header,
)
from leftout.data.files.opendocument import CellRange, merged_ranges
from leftout.data.files.table import ReadOptions, Table
from leftout.errors import InputError


def read_workbook(path: Path, request: ReadOptions) -> Table:
    try:
        _check_unpacked_size(path)
        with CalamineWorkbook.from_path(path) as workbook:
            sheet, note = _choose_sheet(workbook, request)
            rows = _unmerged_rows(workbook, path, sheet)[request.skip_rows :]
    except (CalamineError, zipfile.BadZipFile, ParseError) as error:
        raise InputError(
            f"Cannot read {path} as a workbook: {error}. Open it, and save it again as .xlsx "
            "without a password, or as CSV."
        ) from error
    if not rows:
        raise InputError(
            f"Sheet {sheet!r} has no rows of data. Choose another with {argument('sheet')}."
        )
    numbers = range(request.skip_rows + 1, request.skip_rows + 1 + len(rows))
    header, n_above, header_notes = take_header(rows, numbers, request)
    names = header or numbered_names(len(rows[0]))
    frame = pd.DataFrame(rows[n_above:], numbers[n_above:], names, dtype=object)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        refuse_uncalculated(path, sheet, frame, request.ignored(names))
    decimal = common_mark(
        filterfalse(may_list_answers, chain(*rows[n_above : n_above + HEAD_ROWS]))
    )
    return Table(frame, (note, *header_notes), decimal, n_above)


def _check_unpacked_size(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            limits.check_bytes(max((part.file_size for part in archive.infolist()), default=0))


def _choose_sheet(workbook: CalamineWorkbook, request: ReadOptions) -> tuple[str, str]:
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
        heads = {name: _head(workbook, name, request.skip_rows) for name in sheets}
        fitting = [
            name
            for name, head in heads.items()
            if head and (not request.header or find_header(head, request.outcome) is not None)
        ]
        shown = {s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible}
        fitting = [name for name in fitting if name in shown] or fitting
        if not fitting:
            problem = outcome_not_found(list(chain(*heads.values())), request.outcome)
            raise InputError(f"{problem} The sheets are {listed}.")
    if len(fitting) > 1:
        raise InputError(
            f"The table could be on sheet {' or '.join(map(repr, fitting))}. "
            f"Choose with {argument('sheet')}."
        )
    return fitting[0], f"sheet {fitting[0]!r}" + f" of {len(sheets)}" * (len(sheets) > 1)


def _head(workbook: CalamineWorkbook, name: str, skip: int) -> list[list[Any]]:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    return _rows(sheet, skip + HEAD_ROWS)[skip:]


def _unmerged_rows(workbook: CalamineWorkbook, path: Path, name: str) -> list[list[Any]]:
    """A cell that is merged down a column stands for each of its rows."""
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged: Iterable[CellRange] = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        merged = merged_ranges(path, name)
    rows = _rows(sheet)
    for (top, column), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _rows(sheet: CalamineSheet, count: int | None = None) -> list[list[Any]]:
    if sheet.end is None:
        return []
    limits.check_shape(sheet.end[0] + 1, sheet.end[1] + 1)
    # The empty area above the table is kept, so that rows have the numbers that Excel shows.
    return sheet.to_python(skip_empty_area=False, nrows=count)
