"""CSV and its relatives. DuckDB finds the separator, and pandas parses the cells."""

import io
import re
import unicodedata
import warnings
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pandas as pd

from leftout.data.files import database, limits
from leftout.data.files.header import HEAD_ROWS, numbered_names, take_header
from leftout.data.files.records import Records, even_records, split_rows
from leftout.data.files.table import Request, Table
from leftout.data.files.text import read_text
from leftout.data.patterns import named_by, tidy_name
from leftout.data.spellings import MISSING, DecimalMark, common_mark, fitting_marks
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
    limits.check_shape(body.count(b"\n"), len(header))
    records = even_records(body, separator, first_line, header)
    limits.check_shape(len(records.lines), records.width)
    names = (
        _fit_header(header, records, rows, separator) if header else numbered_names(records.width)
    )
    decimal = request.decimal or _decimal_mark(rows, separator)
    # pandas uses all cores on a file, but only one on bytes in memory.
    file = text.file if records.body is body and header and first_line == 2 else None
    frame = _parse_cells(records.body, file, separator, decimal, names, request)
    notes = [f"{text.encoding} text separated by {_SEPARATORS[separator]}", *header_notes]
    notes += ["decimal commas"] * (decimal == ",")
    return Table(frame.set_axis(records.lines), (*notes, *records.notes), decimal)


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


def _likely_header(lines: list[str], outcome: str | None) -> int:
    name = r"\s+".join(map(re.escape, tidy_name(outcome).split())) if outcome else r"\w+"
    as_field = re.compile(rf'(^|[,;\t|])[ "]*{name}[ "]*($|[,;\t|])', re.IGNORECASE)
    return max(
        range(len(lines)),
        key=lambda position: (
            bool(as_field.search(unicodedata.normalize("NFC", lines[position]))),
            sum(map(str.isalpha, lines[position])),
        ),
    )


def _fit_header(
    header: list[str], records: Records, rows: tuple[list[str], ...], separator: str
) -> list[str]:
    """One name for each field, with "" for a column that has none."""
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
    mark = common_mark(cells)
    doubtful = (cell.strip() for cell in cells if "." in cell and fitting_marks(cell))
    # Semicolons come from the countries where 1.234 is more than a thousand.
    if mark is None and separator == ";" and (cell := next(doubtful, None)):
        raise InputError(
            f"The file holds {cell}, where the point may mark decimals or thousands. "
            "Give --decimal . for decimals or --decimal , for thousands."
        )
    return mark


def _parse_cells(
    body: bytes,
    file: Path | None,
    separator: str,
    decimal: DecimalMark | None,
    names: list[str],
    request: Request,
) -> pd.DataFrame:
    """Parse the body, or the file that holds just that below one line of header."""

    def parse(as_text: list[int], only: list[int] | None = None) -> pd.DataFrame:
        return pd.read_csv(
            file.resolve() if file else io.BytesIO(body),
            skiprows=1 if file else 0,
            compression=None,
            sep=separator,
            header=None,
            usecols=only,
            dtype=dict.fromkeys(as_text, "str"),
            decimal=decimal or ".",
            # Slower, and needed only to see a quotation mark behind padding.
            skipinitialspace=b'"' in body and b' "' in body,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=MISSING,
        )

    # As numbers, the codes 250.1 and 250.10 would be one level.
    declared = named_by(request.categorical, names)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame = parse([position for position, name in enumerate(names) if name in declared])
    # pandas types each block of rows on its own, so a long column can end up part text.
    mixed = [
        position
        for position, cells in frame.items()
        if cells.dtype == object and pd.api.types.infer_dtype(cells) != "boolean"
    ]
    if mixed:
        frame[mixed] = parse(mixed, only=mixed)
    return frame.set_axis(names, axis="columns")
