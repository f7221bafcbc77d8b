"""Formulas that a program wrote into a workbook, and that no spreadsheet has calculated."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

import pandas as pd

from leftout.data.phrases import quoted
from leftout.errors import InputError

_WITHOUT_A_VALUE = re.compile(rb"</f>\s*(<v\s*/>|<v>0?</v>)?\s*</c>")
"""Some libraries leave the value out, and others write a zero."""


def refuse_uncalculated(
    path: Path, sheet: str, frame: pd.DataFrame, ignored: Collection[str]
) -> None:
    """`frame` holds the sheet's values, under the numbers of its rows."""
    with zipfile.ZipFile(path) as archive:
        parts = (one for one in archive.namelist() if one.startswith("xl/worksheets/"))
        if not any(_WITHOUT_A_VALUE.search(archive.read(one)) for one in parts):
            return
    # The quick reader gives values alone, so only a suspect workbook is read for its formulas.
    from openpyxl import load_workbook

    results = defaultdict(list)
    with closing(load_workbook(path, read_only=True)) as workbook:
        rows = workbook[sheet].iter_rows(min_row=frame.index[0], max_col=frame.shape[1])
        for cells, values in zip(rows, frame.itertuples(index=False), strict=False):
            for name, cell, value in zip(frame.columns, cells, values, strict=False):
                if cell.data_type == "f" and name not in ignored:
                    results[name].append(value)
    if names := [name for name, own in results.items() if len(own) > 1 and set(own) <= {"", 0}]:
        raise InputError(
            f"The formulas in {quoted(names)} have no values, as when a program wrote them. Open "
            "the workbook in a spreadsheet and save it, so that they are calculated."
        )
