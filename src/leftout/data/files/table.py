"""What is asked of a reader, and what it gives back."""

from dataclasses import dataclass

import pandas as pd

from leftout.data.spellings import DecimalMark


@dataclass(frozen=True)
class Request:
    """The user's options. `categorical`, `numeric` and `drop` hold names or patterns."""

    outcome: str
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    decimal: DecimalMark | None = None
    encoding: str | None = None
    skip_rows: int = 0
    header: bool = True
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    """`frame` is indexed by the row numbers that the user sees in an editor or a spreadsheet.

    `notes` holds a phrase for each thing that the reader decided, and `decimal` is the mark that
    the first rows suggest.
    """

    frame: pd.DataFrame
    notes: tuple[str, ...]
    decimal: DecimalMark | None = None
