"""The last steps for delimited text and workbooks, where people lay a table out by hand."""

import numpy as np
import pandas as pd

from leftout.data.files.cells import tidy_cells
from leftout.data.files.header import settle_unnamed
from leftout.data.files.margins import refuse_footer, refuse_units_row
from leftout.data.files.table import DecimalMark, Request, Table


def finish_grid(
    frame: pd.DataFrame, request: Request, decimal: DecimalMark | None, notes: list[str]
) -> Table:
    frame, cell_notes = tidy_cells(frame, request, decimal)
    blank = np.ones(len(frame), dtype=bool)
    for _, cells in frame.items():
        if blank.any():
            blank &= cells.isna().to_numpy()
    if blank.any():
        frame = frame[~blank]
        cell_notes.append(blank_rows_note(int(blank.sum())))
    refuse_units_row(frame)
    refuse_footer(frame)
    frame, name_notes = settle_unnamed(frame)
    return Table(frame, (*notes, *cell_notes, *name_notes))


def blank_rows_note(count: int) -> str:
    return f"{count:,} empty row{'s' * (count > 1)} skipped"
