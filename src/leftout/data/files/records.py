"""Check that every row of delimited text has as many fields as the others.

pandas pads a short row with missing cells, which would shift its values to the wrong columns.
"""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from statistics import multimode
from typing import NamedTuple

from pyarrow import ArrowException
from pyarrow import csv as arrow_csv

from leftout.data.files.header import numbered_names
from leftout.data.files.margins import empty_rows_note, footer_error
from leftout.errors import InputError


class Records(NamedTuple):
    """Rows of equal width, as UTF-8, and the line of the file where each begins."""

    body: bytes
    lines: Sequence[int]
    width: int
    notes: Sequence[str] = ()


def split_rows(text: str, separator: str, first_line: int) -> Iterator[tuple[range, list[str]]]:
    """Each row's lines and fields. A field in quotes may span lines."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    start = first_line
    try:
        for fields in reader:
            yield range(start, first_line + reader.line_num), fields
            start = first_line + reader.line_num
    except csv.Error as error:
        raise _unclosed_quote(start) from error


def even_records(body: bytes, separator: str, first_line: int, header: list[str]) -> Records:
    """The rows that are not empty, or an error that names those of an odd width."""
    top = body[: body.find(b"\n") + 1].decode()
    width = sum(len(fields) for _, fields in split_rows(top, separator, first_line))
    n_lines = body.count(b"\n")
    # Arrow proves most files even, many times faster than they can be gone through row by row.
    with suppress(ArrowException):
        counted = arrow_csv.read_csv(
            io.BytesIO(body),
            arrow_csv.ReadOptions(column_names=numbered_names(width)),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            arrow_csv.ConvertOptions(include_columns=["x0"], column_types={"x0": "binary"}),
        )
        is_closed = body.count(b'"', body.rfind(b"\n", 0, -1) + 1) % 2 == 0
        if len(counted) == n_lines and is_closed and f'{separator} "'.encode() not in body:
            return Records(body, range(first_line, first_line + n_lines), width)
    return _parse_records(body, separator, first_line, header)


def _parse_records(body: bytes, separator: str, first_line: int, header: list[str]) -> Records:
    widths, empty = {}, set()
    multiline: list[str] = []
    # A quote that is still open at the end of the text swallows this added empty line.
    for lines, fields in split_rows(body.decode() + "\n", separator, first_line):
        if len(lines) == 1 and not any(map(str.strip, fields)):
            empty.add(lines.start)
        else:
            widths[lines.start] = len(fields)
        if len(lines) > 1 and not multiline:
            multiline = [f"a quoted cell spans several lines from row {lines.start}"]
    if lines.start not in empty:
        raise _unclosed_quote(lines.start)
    if not widths:
        raise InputError("The file has no rows of data.")
    source = body.splitlines(keepends=True)
    commonest = multimode(filter(None, [len(header), *widths.values()]))
    width = len(header) if len(header) in commonest else min(commonest)
    if uneven := [line for line, fields in widths.items() if fields != width]:
        line, start = uneven[0], source[uneven[0] - first_line].decode().rstrip("\n")[:60]
        if uneven == list(widths)[-len(uneven) :] and widths[line] <= width / 2:
            raise footer_error(line, f"begins {start!r}, and lacks the {width} fields of a row")
        others = ", ".join(map(str, uneven[1:6])) + ", ..." * (len(uneven) > 6)
        raise InputError(
            f"Line {line} has {widths[line]} fields where the table has {width}: {start!r}. "
            + (f"Other uneven lines: {others}. " if others else "")
            + f"Every row needs a field for each column, and text that holds {separator!r} needs "
            "quotation marks around it."
        )
    kept = b"".join(text for line, text in enumerate(source, first_line) if line not in empty)
    return Records(kept, list(widths), width, [*empty_rows_note(len(empty) - 1), *multiline])


def _unclosed_quote(line: int) -> InputError:
    return InputError(f'Line {line} opens a quotation mark (") that is never closed. Mend it.')
