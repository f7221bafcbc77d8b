"""Check that every row of delimited text has as many fields as the others.

pandas pads a short row with missing cells, which would shift its values to the wrong columns.
"""

import csv
import io
from collections.abc import Iterator
from statistics import multimode

import pandas as pd

from leftout.data.files.margins import empty_rows_note, footer_error
from leftout.errors import InputError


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


def is_even(frame: pd.DataFrame, body: bytes, separator: str) -> bool:
    """Whether each line of `body` gave one full row of `frame`, without parsing it again.

    pandas refuses a row that is too long, so a short one shows as a lack of separators.
    """
    between_fields = body.count(separator.encode())
    if b'"' in body:
        texts = frame.select_dtypes(exclude="number").astype(str)
        between_fields -= sum(cells.str.cat().count(separator) for _, cells in texts.items())
    return len(frame) == body.count(b"\n") and between_fields == frame.size - len(frame) > 0


def even_rows(
    body: bytes, separator: str, first_line: int, header: list[str]
) -> tuple[bytes, list[int], list[str]]:
    """The rows that are not empty, the line where each begins, and notes; or an error."""
    widths, empty, multiline = {}, set(), []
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
    source = body.split(b"\n")
    commonest = multimode(filter(None, [len(header), *widths.values()]))
    width = len(header) if len(header) in commonest else min(commonest)
    if uneven := [line for line, fields in widths.items() if fields != width]:
        line, start = uneven[0], source[uneven[0] - first_line].decode()[:60]
        if uneven == list(widths)[-len(uneven) :] and widths[line] <= width / 2:
            raise footer_error(line, f"begins {start!r}, and lacks the {width} fields of a row")
        others = ", ".join(map(str, uneven[1:6])) + ", ..." * (len(uneven) > 6)
        raise InputError(
            f"Line {line} has {widths[line]} fields where the table has {width}: {start!r}. "
            + (f"Other uneven lines: {others}. " if others else "")
            + f"Every row needs a field for each column, and text that holds {separator!r} needs "
            "quotation marks around it."
        )
    kept = b"\n".join(text for line, text in enumerate(source, first_line) if line not in empty)
    return kept, list(widths), [*empty_rows_note(len(empty) - 1), *multiline]


def _unclosed_quote(line: int) -> InputError:
    return InputError(f'Line {line} opens a quotation mark (") that is never closed. Mend it.')
