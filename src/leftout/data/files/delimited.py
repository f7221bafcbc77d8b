"""CSV and its relatives."""

import io
import re
from collections import Counter
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from leftout.arguments import argument
from leftout.data.columns.patterns import named_by
from leftout.data.columns.spellings import (
    MISSING,
    DecimalMark,
    common_mark,
    fitting_marks,
    may_list_answers,
)
from leftout.data.files import limits
from leftout.data.files.header import HEAD_ROWS, find_header, numbered_names, take_header
from leftout.data.files.records import Records, even_records, has_even_rows, split_rows
from leftout.data.files.table import ReadOptions, Table
from leftout.data.files.text import read_text
from leftout.errors import InputError

# Of two that fit, the first is the less likely to stand within cells.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_SAMPLED_CELLS = 20_000
_HEAD_BYTES = 2**20


def read_delimited(path: Path, request: ReadOptions) -> Table:
    text = read_text(path, request.encoding)
    first_line = request.skip_rows + 1
    head = _head(text.utf8, request)
    if not head.strip():
        raise InputError(f"{path} has no rows of data from row {first_line} on.")
    separator = _separator(head, request)
    spans, rows = zip(*split_rows(head, separator, first_line), strict=True)
    header, n_above, header_notes = take_header(rows, [span.start for span in spans], request)
    if header:
        first_line, rows = spans[n_above - 1].stop, rows[n_above:]
    body = text.utf8.split(b"\n", first_line - 1)[-1]
    n_lines, width = body.count(b"\n"), len(header or rows[0])
    limits.check_shape(n_lines, width)
    decimal = request.decimal or _decimal_mark(rows, separator)

    # Most files have a whole row on each line, and are gone through only once.
    records = Records(body, range(first_line, first_line + n_lines), width)
    names, frame = header or numbered_names(width), None
    if len(rows[0]) == width:
        with suppress(pd.errors.ParserError, pd.errors.EmptyDataError):
            frame = _cells(records, names, separator, decimal, request)
    if frame is None or not has_even_rows(records, frame, separator):
        records = even_records(body, separator, first_line, header)
        names = _fit_header(header, records, rows, separator)
        frame = _cells(records, names, separator, decimal, request)

    frame.index, frame.columns = records.lines, names
    notes = [f"{text.encoding} text separated by {_SEPARATORS[separator]}", *header_notes]
    notes += ["decimal commas"] * (decimal == ",")
    if text.encoding == "Windows-1252":
        notes.append(f"give {argument('encoding')} if letters look wrong")
    return Table(frame, (*notes, *records.notes), decimal, n_above)


def _head(utf8: bytes, request: ReadOptions) -> str:
    """The first lines. Of a very wide table, a few are as telling as hundreds."""
    lines, size = [], 0
    for line in islice(io.BytesIO(utf8), request.skip_rows, request.skip_rows + 2 * HEAD_ROWS):
        lines.append(line)
        size += len(line)
        if size > _HEAD_BYTES and len(lines) > request.header_rows + 3:
            break
    return b"".join(lines).decode()


def _cells(
    records: Records,
    names: list[str],
    separator: str,
    decimal: DecimalMark | None,
    request: ReadOptions,
) -> pd.DataFrame:
    # As numbers, the codes 250.1 and 250.10 would be one level.
    declared = named_by(request.categorical, names)
    return pd.read_csv(
        io.BytesIO(records.body),
        sep=separator,
        header=None,
        dtype={position: str for position, name in enumerate(names) if name in declared} or None,
        decimal=decimal or ".",
        skipinitialspace=True,
        skip_blank_lines=False,
        keep_default_na=False,
        na_values=MISSING,
        # Otherwise each block of rows is typed on its own.
        low_memory=False,
    )


def _separator(head: str, request: ReadOptions) -> str:
    """The one that sets the outcome's name apart, and splits the most rows alike."""

    def fit(separator: str) -> tuple[bool, int]:
        rows = [row for _, row in split_rows(head, separator, 1) if len(row) > 1]
        is_named = bool(request.outcome) and find_header(rows, request.outcome) is not None
        return is_named, max(Counter(map(len, rows)).values(), default=0)

    fits = {separator: fit(separator) for separator in _SEPARATORS if separator in head}
    if not any(map(any, fits.values())):
        raise InputError(
            f"Cannot split {head.strip().splitlines()[0][:60]!r} into columns. Fields must be "
            "separated by commas, semicolons, tabs or bars, and every quotation mark closed."
        )
    return max(fits, key=fits.__getitem__)


def _fit_header(
    header: list[str], records: Records, rows: tuple[list[str], ...], separator: str
) -> list[str]:
    """One name for each field, with "" for a column that has none."""
    if not header:
        return numbered_names(records.width)
    spare = records.width - len(header)
    if spare <= 0 and not any(header[records.width :]):
        return header[: records.width]
    empty_end = f'(?:{re.escape(separator)} *(?:"")?){{{spare}}}\n'.encode()
    if spare > 0 and len(re.findall(empty_end, records.body)) >= len(records.lines):
        return [*header, *[""] * spare]
    # R writes no name above its row names.
    row_names = [row[0] for row in rows if len(row) == records.width and row[0].strip()]
    if spare == 1 and len(set(row_names)) == len(row_names):
        return ["", *header]
    raise InputError(
        f"The header has {len(header)} names, but the rows have {records.width} fields, from line "
        f"{records.lines[0]} on. Give each column a name; a comma within a number or a text needs "
        "quotation marks around the cell."
    )


def _decimal_mark(rows: tuple[list[str], ...], separator: str) -> DecimalMark | None:
    cells = list(islice(chain(*rows), _SAMPLED_CELLS))
    # Where commas also part the fields, a cell such as "1,3" is more often a list than a number.
    mark = common_mark(one for one in cells if separator != "," or not may_list_answers(one))
    doubtful = (cell.strip() for cell in cells if "." in cell and fitting_marks(cell))
    # Semicolons come from the countries where 1.234 is more than a thousand.
    if mark is None and separator == ";" and (cell := next(doubtful, None)):
        raise InputError(
            f"The file holds {cell}, where the point may mark decimals or thousands. Give "
            f"{argument('decimal', '.')} for decimals or {argument('decimal', ',')} for thousands."
        )
    return mark
