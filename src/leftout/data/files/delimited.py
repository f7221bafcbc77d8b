"""CSV and its relatives. DuckDB finds the separator, and pandas parses the cells."""

import io
import re
import unicodedata
import warnings
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pandas as pd

from leftout.data.files import database, limits
from leftout.data.files.header import HEAD_ROWS, fit_header, take_header
from leftout.data.files.records import even_rows, is_even, split_rows
from leftout.data.files.table import Request, Table
from leftout.data.files.text import read_text
from leftout.data.patterns import named_by, tidy_name
from leftout.data.spellings import MISSING, common_mark, fitting_marks
from leftout.errors import InputError

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_SNIFFED_LINES = 20
_SAMPLED_CELLS = 20_000


def read_delimited(path: Path, request: Request) -> Table:
    text = read_text(path, request.encoding)
    first_line = request.skip_rows + 1
    lines = islice(io.BytesIO(text.utf8), request.skip_rows, request.skip_rows + 2 * HEAD_ROWS)
    head = [line.decode() for line in lines]
    if not any(map(str.strip, head)):
        raise InputError(f"{path} has no rows of data from row {first_line} on.")
    separator = _sniff_separator(head, request)
    spans, rows = zip(*split_rows("".join(head), separator, first_line), strict=True)
    header, n_above, header_notes = take_header(rows, [span.start for span in spans], request)
    if header:
        first_line, rows = spans[n_above - 1].stop, rows[n_above:]
    body = text.utf8.split(b"\n", first_line - 1)[-1]
    limits.check_shape(body.count(b"\n"), len(header or max(rows, key=len)))

    decimal = request.decimal or common_mark(islice(chain(*rows), _SAMPLED_CELLS))
    # Skipping spaces is slower, and needed only to see a quotation mark behind padding.
    options = {"sep": separator, "decimal": decimal or ".", "skipinitialspace": b' "' in body}
    try:
        # pandas uses all cores on a file, but only one on bytes in memory.
        file = text.file if header and first_line == 2 else None
        frame = _parse(file or body, skiprows=1 if file else 0, **options)
    except (pd.errors.ParserError, pd.errors.EmptyDataError):
        frame = pd.DataFrame()
    numbers: Sequence[int] = range(first_line, first_line + len(frame))
    row_notes: list[str] = []
    if not is_even(frame, body, separator):
        body, numbers, row_notes = even_rows(body, separator, first_line, header)
        frame = _parse(body, **options)
    names = fit_header(header, frame, rows, numbers[0])
    if decimal is None and separator == ";":
        _refuse_points(rows)
    if as_text := _needed_as_text(frame, names, request):
        frame[as_text] = _parse(body, usecols=as_text, dtype="str", **options)

    notes = [f"{text.encoding} text separated by {_SEPARATORS[separator]}", *header_notes]
    notes += ["decimal commas"] * (decimal == ",") + row_notes
    return Table(frame.set_axis(names, axis="columns").set_axis(numbers), tuple(notes), decimal)


def _sniff_separator(head: list[str], request: Request) -> str:
    """Ask DuckDB, from the header down: it judges ragged rows by the first line that it sees."""
    start = _likely_header(head[:HEAD_ROWS], request.outcome) if request.header else 0
    sample = [line for line in head[start:] if line.strip()][:_SNIFFED_LINES]
    with TemporaryDirectory() as folder, database.connect() as connection:
        file = Path(folder, "sample.csv")
        file.write_bytes("".join(sample).encode())
        try:
            [(separator, columns)] = connection.execute(
                'SELECT "Delimiter", "Columns" FROM sniff_csv(?, all_varchar = true, '
                "ignore_errors = true, quote = '\"', escape = '\"', comment = '')",
                [database.literal_path(file)],
            ).fetchall()
        except duckdb.InvalidInputException:
            separator, columns = "", []
    if len(columns) < 2:
        raise InputError(
            f"Cannot split line {request.skip_rows + start + 1} into columns: {sample[0][:60]!r}. "
            "Fields must be separated by commas, semicolons, tabs or bars, and every quotation "
            "mark must be closed."
        )
    if not request.header and separator == "," and re.search(r"\d,\d+[;\t]-?\d", sample[0]):
        raise InputError(
            f"Without a header, the commas in {sample[0][:60]!r} may separate fields or mark "
            "decimals. Add a row of column names."
        )
    return str(separator)


def _likely_header(lines: list[str], outcome: str) -> int:
    name = r"\s+".join(map(re.escape, tidy_name(outcome).split()))
    as_field = re.compile(rf'(^|[,;\t|])[ "]*{name}[ "]*($|[,;\t|])', re.IGNORECASE)
    return max(
        range(len(lines)),
        key=lambda position: (
            bool(as_field.search(unicodedata.normalize("NFC", lines[position]))),
            sum(map(str.isalpha, lines[position])),
        ),
    )


def _parse(source: Path | bytes, **options: Any) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        return pd.read_csv(
            source.resolve() if isinstance(source, Path) else io.BytesIO(source),
            compression=None,
            header=None,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=MISSING,
            **options,
        )


def _needed_as_text(frame: pd.DataFrame, names: list[str], request: Request) -> list[int]:
    """The columns whose spelling pandas has lost.

    As numbers, the codes 250.1 and 250.10 would be one level. And pandas types each block of
    rows on its own, so a long column can end up part text.
    """
    declared = named_by(request.categorical, names)
    return [
        position
        for position, cells in frame.items()
        if (names[position] in declared and cells.dtype != "str")
        or (cells.dtype == object and pd.api.types.infer_dtype(cells) != "boolean")
    ]


def _refuse_points(rows: Sequence[list[str]]) -> None:
    """Semicolons come from the countries where 1.234 is more than a thousand."""
    for cell in islice(chain(*rows), _SAMPLED_CELLS):
        if "." in cell and fitting_marks(cell):
            raise InputError(
                f"The file holds {cell.strip()}, where the point may mark decimals or thousands. "
                "Give --decimal . for decimals or --decimal , for thousands."
            )
