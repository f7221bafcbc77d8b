"""An answer's table or plot as a file, in the format that the file's name asks for."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from leftout.results.answer import Answer
from leftout.results.io import paper
from leftout.results.io.files import (
    PathLike,
    begins_with,
    check_writable,
    checked_suffix,
    write_atomically,
)
from leftout.results.options import TableOptions
from leftout.results.result import Result
from leftout.results.text.formatting import printable

TABLE_SUFFIXES = (".csv", ".json", *paper.SUFFIXES)
PLOT_SUFFIXES = (".png", ".svg", ".pdf")

_BEFORE_THE_HEADER = {".csv": b"", ".json": b'[\n  {\n    "'}
_FIRST_COLUMNS = (b"term", b"size,term", b'size": 0')
_TEXT_COLUMNS = ["term", "contrast", "parent", "columns", "subgroup", "class"]
# A spreadsheet runs a cell that starts like this, unless it is only a signed number.
_FORMULA = re.compile(r"\s*(?![+-]\d+(\.\d+)?$)[=+\-@]")


def write_table(
    answer: Answer, path: PathLike, *, labels: Mapping[str, str] | None = None, **table_options: Any
) -> None:
    """CSV and JSON are for programs: they hold `table()` with its own names and every digit."""
    suffix, options = checked_suffix(path, TABLE_SUFFIXES), TableOptions(**table_options)
    if suffix in paper.SUFFIXES:
        answer._export(path, options, labels)
        return
    check_output(path)
    arguments = asdict(options) if isinstance(answer, Result) else {"level": options.level}
    table = answer.table(**arguments)
    write_atomically(path, (_csv(table) if suffix == ".csv" else _json(table)).encode())


def check_output(path: PathLike) -> None:
    """Only an earlier table of results is replaced, since any other such file may be data."""
    if (start := _BEFORE_THE_HEADER.get(Path(path).suffix.lower())) is None:
        paper.check_table(path)
        return
    headers = [start + name for name in _FIRST_COLUMNS]
    check_writable(path, lambda file: any(begins_with(file, one) for one in headers))


def write_plot(
    answer: Answer,
    path: PathLike,
    *,
    labels: Mapping[str, str] | None = None,
    sort: bool = True,
    plug_in: bool = False,
    **table_options: Any,
) -> None:
    """Write the plot as PNG, SVG or PDF. The options are those of `Result.plot` and `table`."""
    # matplotlib takes half a second to import, which a table should not wait for.
    from leftout.results.plots.drawing import Drawing, as_file

    file_format = checked_suffix(path, PLOT_SUFFIXES).removeprefix(".")
    options, names, svg = TableOptions(**table_options), answer._names(labels), file_format == "svg"
    drawing: Drawing
    if isinstance(answer, Result) and (plug_in or not sort):
        drawing = answer._chosen_drawing(options, names, sort=sort, plug_in=plug_in, svg=svg)
    else:
        drawing = answer._drawing(options, names, svg=svg)
    write_atomically(path, as_file(drawing, file_format))


def _csv(table: pd.DataFrame) -> str:
    if "columns" in table:
        table["columns"] = table["columns"].map(", ".join)
    for column in table.columns.intersection(_TEXT_COLUMNS):
        table[column] = table[column].map(spreadsheet_text, na_action="ignore")
    return table.to_csv(index=False, lineterminator="\n")


def _json(table: pd.DataFrame) -> str:
    """One object per row. pandas' own writer rounds, which would turn small p-values into zeros."""
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return json.dumps(rows, indent=2) + "\n"


def spreadsheet_text(name: str) -> str:
    text = printable(name)
    return f"'{text}" if _FORMULA.match(text) else text
