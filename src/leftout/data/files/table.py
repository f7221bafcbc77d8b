"""What is asked of a reader, and what it gives back."""

from collections.abc import Collection
from dataclasses import dataclass, field

import pandas as pd

from leftout.data.columns.patterns import named_by
from leftout.data.columns.spellings import DecimalMark


@dataclass(frozen=True)
class ReadOptions:
    """The user's options. `categorical`, `numeric`, `drop` and `keep` hold names or patterns.

    `needed` names the columns that have another use, such as the weights, whatever `keep` says.
    """

    outcome: str | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    decimal: DecimalMark | None = None
    encoding: str | None = None
    skip_rows: int = 0
    header_rows: int = 1
    header: bool = True
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    needed: tuple[str, ...] = ()

    def ignored(self, columns: Collection[str]) -> set[str]:
        """The columns that will not be analysed, and so are no reason to refuse the file."""
        unused = named_by(self.drop, columns)
        if self.keep:
            unused |= set(columns) - named_by(self.keep, columns)
        needed = {name.casefold() for name in (self.outcome, *self.needed) if name}
        return {name for name in unused if name.casefold() not in needed}


@dataclass(frozen=True)
class Table:
    """`frame` is indexed by the row numbers that the user sees in an editor or a spreadsheet.

    `notes` holds a phrase for each thing that the reader decided, and `decimal` is the mark that
    the first rows suggest. `rows_above` counts the header and any title. `labels` describes
    columns, and `missing` holds each one's spellings of missing if the reader has settled them.
    """

    frame: pd.DataFrame
    notes: tuple[str, ...]
    decimal: DecimalMark | None = None
    rows_above: int = 0
    labels: dict[str, str] = field(default_factory=dict)
    missing: dict[str, tuple[str, ...]] = field(default_factory=dict)
