"""Whether a cell spells a number or a missing value, in a file and in a frame alike."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from leftout.arrays import Booleans, Floats

DecimalMark = Literal[".", ","]

# "None" is left out on purpose: it is a level of columns such as "complications".
_USUAL = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", ".", "?")
# As in the clinical files of cBioPortal and TCGA.
_OF_REGISTRIES = (
    "[Not Available]",
    "[Not Applicable]",
    "[Not Evaluated]",
    "[Unknown]",
    "[Discrepancy]",
)
MISSING = (*_USUAL, *_OF_REGISTRIES)
TRUTH_VALUES = {"false": "0", "no": "0", "true": "1", "yes": "1"}

_ANSWERS = re.compile(r"[1-9]\d?(,[1-9]\d?)*")
_SPACERS = "' \u00a0\u202f"


def _numeral(decimal: str, grouping: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<mark>[{grouping}{_SPACERS}])\d{{3}}(?:(?P=mark)\d{{3}})*"
    digits = rf"(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[-+\u2212]?(?:{digits})(?:[eE][-+]?\d+)?")


_NUMERALS: dict[DecimalMark, re.Pattern[str]] = {".": _numeral(".", ","), ",": _numeral(",", ".")}
_TO_PLAIN = {
    ".": str.maketrans("\u2212", "-", "," + _SPACERS),
    ",": str.maketrans("\u2212,", "-.", "." + _SPACERS),
}


@dataclass(frozen=True)
class DateFormat:
    """What a column's dates stand for, and the order of their parts where that needs deciding."""

    kind: Literal["dates", "durations", "times of day"] = "dates"
    first: Literal["day", "month"] | None = None
    earliest_year: int | None = None
    """Of the hundred that a year of two digits can mean."""


@dataclass(frozen=True)
class Numbers:
    """The numbers that cells stand for, with NaN where there is none, and how they were read."""

    values: Floats
    dates: DateFormat | None = None
    note: str = ""
    change: str = ""

    @property
    def is_date(self) -> bool:
        return self.dates is not None


def spells_missing(names: pd.Index) -> Booleans:
    """Mark the ways to write a missing cell. Among numbers or dates, their case is no matter."""
    return np.asarray(names.str.lower().isin(["nat", *map(str.lower, MISSING)]))


def to_numbers(cells: Iterable[object], decimal: DecimalMark | None = None) -> Floats:
    """The number in each cell, or NaN. Without a decimal mark, only forms like -1250.5 count."""
    if decimal:
        cells = (_as_number(cell, decimal) for cell in cells)
    return pd.to_numeric(np.fromiter(cells, object), errors="coerce").astype(float)


def fitting_marks(cell: object) -> list[DecimalMark]:
    """The decimal marks with which a cell is a number: none for a word, and both for 12."""
    if isinstance(cell, str):
        return [mark for mark, form in _NUMERALS.items() if form.fullmatch(cell.strip())]
    is_number = isinstance(cell, int | float | Decimal) and not isinstance(cell, bool)
    return list(_NUMERALS) if is_number else []


def may_list_answers(cell: object) -> bool:
    """Such as 1,3, which is how survey tools write the boxes that were ticked."""
    if not isinstance(cell, str) or not _ANSWERS.fullmatch(cell):
        return False
    return all(int(a) < int(b) for a, b in pairwise(cell.split(",")))


def common_mark(cells: Iterable[object]) -> DecimalMark | None:
    """The decimal mark that most cells need to be a number, as 12,5 needs the comma."""
    votes = Counter(marks[0] for marks in map(fitting_marks, cells) if len(marks) == 1)
    return max(votes, key=votes.__getitem__, default=None)


def as_text(cell: object) -> str:
    """A cell as a spreadsheet shows it, where 3.0 is 3."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _as_number(cell: object, decimal: DecimalMark) -> object:
    if isinstance(cell, str):
        # Unlike pandas, float knows the digits of other scripts.
        return (
            float(cell.translate(_TO_PLAIN[decimal]))
            if _NUMERALS[decimal].fullmatch(cell)
            else None
        )
    return cell if fitting_marks(cell) else None
