"""Count the fields of every row of delimited text.

pandas pads a short row with missing cells, which would shift its values to the wrong columns.
"""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from leftout.arrays import Integers
from leftout.data.files import limits
from leftout.data.files.margins import footer_error
from leftout.errors import InputError


@dataclass(frozen=True)
class Records:
    """Rows of equal width, as UTF-8 from `data[start]` on, and the line where each begins."""

    data: bytes
    start: int
    lines: Integers
    width: int
    blank_rows: int = 0
    first_multiline: int | None = None
    may_pad_quotes: bool = False
    """Whether spaces may stand between a separator and a quotation mark."""


def split_rows(text: str, separator: str, first_line: int) -> Iterator[tuple[range, list[str]]]:
    """Each row's lines and fields. A field in quotes may span lines."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    start = first_line
    try:
        for fields in reader:
            yield range(start, first_line + reader.line_num), fields
            start = first_line + reader.line_num
    except csv.Error as error:
        raise unclosed_quote(start) from error


def unclosed_quote(line: int) -> InputError:
    return InputError(f'Line {line} opens a quotation mark (") that is never closed. Mend it.')


def even_records(data: bytes, separator: str, first_line: int, header_width: int | None) -> Records:
    """The rows from `first_line` on, or an error that names those of an odd width."""
    start = sum(map(len, islice(io.BytesIO(data), first_line - 1)))
    # Most files can be proved even from their punctuation alone, ten times faster than by parsing.
    others = bytes(set(range(256)) - set(f'{separator}\n"'.encode()))
    skeleton = data.translate(None, others).split(b"\n", first_line - 1)[-1]
    rows = skeleton.count(b"\n")
    limits.check_shape(rows, header_width or 1)
    if b'"' in skeleton and _quotes_open_fields(data, start, separator):
        skeleton = _outside_quotes(skeleton)
    first = skeleton[: skeleton.find(b"\n") + 1]
    if len(first) > 1 and b'"' not in first and skeleton == first * rows:
        return Records(data, start, np.arange(first_line, first_line + rows), len(first))
    return _parse_records(data[start:].decode(), separator, first_line, header_width)


def _outside_quotes(skeleton: bytes) -> bytes:
    codes = np.frombuffer(skeleton, np.uint8)
    quotes = codes == ord('"')
    return codes[~(np.logical_xor.accumulate(quotes) | quotes)].tobytes()


def _quotes_open_fields(data: bytes, start: int, separator: str) -> bool:
    """Whether every other quote opens a field or doubles a quote, unlike the inches in 5'3"."""
    codes = np.frombuffer(data, np.uint8, offset=start)
    openings = np.flatnonzero(codes == ord('"'))[::2]
    # Before the first byte comes the last, which is a line feed.
    return bool(np.isin(codes[openings - 1], list(f'{separator}\n"'.encode())).all())


def _parse_records(text: str, separator: str, first_line: int, header_width: int | None) -> Records:
    starts, widths, blank, first_multiline = [], [], set(), None
    # A quote that is still open at the end of the text swallows this added blank line.
    for lines, fields in split_rows(text + "\n", separator, first_line):
        is_blank = len(lines) == 1 and not any(map(str.strip, fields))
        if is_blank:
            blank.add(lines.start - first_line)
            continue
        starts.append(lines.start)
        widths.append(len(fields))
        if len(lines) > 1 and first_multiline is None:
            first_multiline = lines.start
    if not is_blank:
        raise unclosed_quote(starts[-1])
    if not starts:
        raise InputError("The file has no rows of data.")
    source = text.split("\n")
    votes = np.bincount([*widths, header_width] if header_width else widths)
    width = header_width if header_width and votes[header_width] == votes.max() else votes.argmax()
    uneven = np.flatnonzero(np.array(widths) != width)
    if len(uneven):
        line = starts[uneven[0]]
        start = source[line - first_line][:60]
        if uneven[0] == len(widths) - len(uneven) and widths[uneven[0]] <= width / 2:
            raise footer_error(line, f"begins {start!r}, and lacks the {width} fields of a row")
        others = ", ".join(str(starts[row]) for row in uneven[1:6]) + ", ..." * (len(uneven) > 6)
        raise InputError(
            f"Line {line} has {widths[uneven[0]]} fields where the table has {width}: {start!r}. "
            + (f"Other uneven lines: {others}. " if others else "")
            + f"Every row needs a field for each column, and text that holds {separator!r} needs "
            "quotation marks around it."
        )
    kept = "\n".join(line for number, line in enumerate(source) if number not in blank)
    return Records(
        kept.encode(), 0, np.array(starts), int(width), len(blank) - 1, first_multiline, '"' in kept
    )
