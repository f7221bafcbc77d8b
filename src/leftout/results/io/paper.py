"""A table as a paper prints it, for Word, LaTeX, Markdown or Excel. Names stay text in each."""

import io
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from leftout.errors import InputError
from leftout.results.io.files import PathLike, check_writable, checked_suffix, write_atomically
from leftout.results.section import Table
from leftout.results.text.formatting import printable, sentence_case

_NUMBER = re.compile(r"-?[\d,]+(?:\.(\d+))?")
_MARKDOWN_MARKUP = re.compile(r"[\\`*\[\]>|$~&#!]|<(?!\d+\.\d+$)|(?<![^\W_])_|_(?![^\W_])")
_LONG_TABLE_ROWS = 35
_WIDEST_LATEX_NAME = 28
_LETTER_POINTS, _TEXT_POINTS = 5.2, 468
_NEEDS = r"%% Needs \usepackage[T1]{fontenc} and \usepackage{%s}."
_SHEETS = ("Table", "Notes")


class _Line(NamedTuple):
    cells: list[str]
    depth: int = 0
    is_heading: bool = False


class _Layout(NamedTuple):
    """Printable text in a rectangle. A row's note is a letter in a last column."""

    caption: str
    header: list[str]
    lines: list[_Line]
    text_columns: int
    notes: list[str]


def write_table(table: Table, caption: str, path: PathLike) -> None:
    writer = _WRITERS[checked_suffix(path, SUFFIXES)]
    check_table(path)
    try:
        content = writer(_laid_out(table, caption))
    # A workbook is put together in temporary files.
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)!r}: {error.strerror or error}.") from error
    write_atomically(path, content)


def check_table(path: PathLike) -> None:
    check_writable(path, lambda file: file.suffix.lower() != ".xlsx" or _is_exported(file))


def _is_exported(workbook: Path) -> bool:
    try:
        return CalamineWorkbook.from_path(workbook).sheet_names == list(_SHEETS)
    except CalamineError:
        return False


def _laid_out(table: Table, caption: str) -> _Layout:
    remarks = dict.fromkeys(printable(row.note) for row in table.rows if row.note)
    marks = {
        remark: str(at + 1) if len(remarks) > 26 else chr(ord("a") + at)
        for at, remark in enumerate(remarks)
    }
    header = [printable(label if label == "p" else sentence_case(label)) for label in table.header]
    header += ["Note"] * bool(marks)
    lines = []
    for group in table.groups:
        if group.heading:
            blanks = [""] * (len(header) - 1)
            lines.append(_Line([printable(group.heading), *blanks], is_heading=True))
        for row in group.rows:
            mark = [marks.get(printable(row.note), "")] * bool(marks)
            lines.append(_Line([*map(printable, row.cells), *mark], row.depth))
    notes = [f"{mark}: {remark}." for remark, mark in marks.items()] + list(
        map(printable, table.notes)
    )
    return _Layout(printable(caption), header, lines, table.text_columns, notes)


def _markdown(layout: _Layout) -> bytes:
    from tabulate import tabulate

    def text(plain: str) -> str:
        return _MARKDOWN_MARKUP.sub(r"\\\g<0>", plain)

    rows = []
    for line in layout.lines:
        name, *others = map(text, line.cells)
        rows.append([f"**{name}**" if line.is_heading else "&emsp;" * line.depth + name, *others])
    sides = ["left" if at < layout.text_columns else "right" for at in range(len(layout.header))]
    header = [text(label) for label in layout.header]
    body = tabulate(rows, header, "pipe", colalign=sides if rows else None, disable_numparse=True)
    return ("\n\n".join([text(layout.caption), body, *map(text, layout.notes)]) + "\n").encode()


def _latex(layout: _Layout) -> bytes:
    from pylatexenc.latexencode import UnicodeToLatexEncoder

    encoder = UnicodeToLatexEncoder(unknown_char_policy="keep", unknown_char_warning=False)

    def text(plain: str) -> str:
        # Braces keep "--" from becoming a dash.
        return re.sub(r"-(?=-)", "-{}", encoder.unicode_to_latex(plain))

    has_long_names = any(len(line.cells[0]) > _WIDEST_LATEX_NAME for line in layout.lines)
    rows = []
    for line in layout.lines:
        name, *others = map(text, line.cells)
        numbers = [re.sub(r"(?<![^\s(])-(?=\d)", "$-$", cell) for cell in others]
        # After the end of a row, a bare "[" or "*" would be read as its argument.
        first = rf"\textbf{{{name}}}" if line.is_heading else r"\quad" * line.depth + f"{{{name}}}"
        rows.append([rf"\raggedright {first}" if has_long_names else first, *numbers])
    frame = pd.DataFrame(rows, columns=[text(label) for label in layout.header])
    sides = r"p{0.31\linewidth}" if has_long_names else "l"
    sides += "l" * (layout.text_columns - 1) + "r" * (len(layout.header) - layout.text_columns)
    is_long = len(rows) > _LONG_TABLE_ROWS
    body = frame.style.hide().to_latex(
        column_format=sides,
        hrules=True,
        environment="longtable" if is_long else None,
        caption=text(layout.caption) if is_long else None,
    )
    notes = " ".join(map(text, layout.notes))
    notes = rf"\par\smallskip\noindent\parbox{{\linewidth}}{{\footnotesize {notes}}}"
    if is_long:
        lines = [
            _NEEDS % "booktabs,longtable",
            r"{\small",
            body + notes,
            "}",
        ]
    else:
        lines = [
            _NEEDS % "booktabs",
            r"\begin{table}",
            r"\centering\small",
        ]
        lines += [rf"\caption{{{text(layout.caption)}}}\smallskip", body + notes, r"\end{table}"]
    return ("\n".join(lines) + "\n").encode()


def _word(layout: _Layout) -> bytes:
    from docx import Document
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn
    from docx.shared import Pt

    document = Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.styles["Normal"].font.size = Pt(9)
    document.add_paragraph(layout.caption).paragraph_format.keep_with_next = True
    page = document.sections[0]
    page.left_margin = page.right_margin = Pt(72)
    # Rules around the header and at the end, as journals set them, without the style's stripes.
    table = document.add_table(0, len(layout.header), style="Light Shading")
    look = table._tbl.tblPr.find(qn("w:tblLook"))
    look.attrib.update({qn("w:val"): "0620", qn("w:noHBand"): "1"})
    # Only names may wrap.
    table.autofit = False
    first, *others = (_LETTER_POINTS * letters for letters in _column_letters(layout))
    first = min(first, max(_TEXT_POINTS - sum(others), _TEXT_POINTS / 5))
    for column, points in zip(table.columns, [first, *others], strict=True):
        column.width = Pt(points)
    for line in [_Line(layout.header, is_heading=True), *layout.lines]:
        for at, (cell, text) in enumerate(zip(table.add_row().cells, line.cells, strict=True)):
            (paragraph,) = cell.paragraphs
            paragraph.add_run(text).bold = line.is_heading
            if at == 0:
                paragraph.paragraph_format.left_indent = Pt(10 * line.depth)
            if at >= layout.text_columns:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # On every page.
    document.add_paragraph(" ".join(layout.notes)).paragraph_format.space_before = Pt(6)
    document.save(content := io.BytesIO())
    return content.getvalue()


def _excel(layout: _Layout) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    workbook = Workbook()
    sheet = workbook.active
    for row, line in enumerate([_Line(layout.header, is_heading=True), *layout.lines], 1):
        for at, text in enumerate(line.cells):
            cell, is_numeric = sheet.cell(row, at + 1), at >= layout.text_columns
            if is_numeric and (number := _NUMBER.fullmatch(text)):
                cell.value = float(text.replace(",", ""))
                cell.number_format = f"0.{'0' * len(number[1])}" if number[1] else "#,##0"
            elif text:
                cell.value, cell.data_type = text, "s"  # Never a formula.
            cell.font = Font(name="Calibri", bold=line.is_heading)
            indent = 0 if at else line.depth
            cell.alignment = Alignment("right" if is_numeric else "left", indent=indent)
    for at, letters in enumerate(_column_letters(layout), 1):
        sheet.column_dimensions[get_column_letter(at)].width = letters
    sheet.title, sheet.freeze_panes = _SHEETS[0], "A2"

    # On their own sheet, so that the table can be sorted and read back as it is.
    notes = workbook.create_sheet(_SHEETS[1])
    notes.column_dimensions["A"].width = 80
    for row, text in enumerate([layout.caption, *layout.notes], 1):
        cell = notes.cell(row, 1, text)
        cell.data_type, cell.alignment = "s", Alignment(wrap_text=True)
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def _column_letters(layout: _Layout) -> list[int]:
    columns = zip(layout.header, *(line.cells for line in layout.lines), strict=True)
    return [min(max(map(len, column)), 40) + 4 for column in columns]


_WRITERS: dict[str, Callable[[_Layout], bytes]] = {
    ".docx": _word,
    ".tex": _latex,
    ".md": _markdown,
    ".xlsx": _excel,
}
SUFFIXES = tuple(_WRITERS)
