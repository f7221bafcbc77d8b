"""Numbers as they are written in different countries."""

import re
from collections import Counter
from collections.abc import Iterable

from leftout.data.files.table import DecimalMark


def _numeral(decimal: str, grouping: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<mark>[{grouping}' \u00a0\u202f])\d{{3}}(?:(?P=mark)\d{{3}})*"
    digits = rf"(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[-+\u2212]?(?:{digits})(?:[eE][-+]?\d+)?")


_NUMERALS: dict[DecimalMark, re.Pattern[str]] = {".": _numeral(".", ","), ",": _numeral(",", ".")}


def parse(text: str, decimal: DecimalMark) -> float | None:
    """The number that the text spells with this decimal mark, if it spells one."""
    match = _NUMERALS[decimal].fullmatch(text)
    if match is None:
        return None
    if match["mark"]:
        text = text.replace(match["mark"], "")
    return float(text.replace(",", ".").replace("\u2212", "-"))


def is_numeral(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _NUMERALS.values())


def proven_marks(cells: Iterable[object]) -> Counter[DecimalMark]:
    """How many cells need each decimal mark to be a number, as 12,5 needs the comma."""
    marks: Counter[DecimalMark] = Counter()
    for cell in cells:
        if isinstance(cell, str) and ("." in cell or "," in cell):
            fitting = [mark for mark, form in _NUMERALS.items() if form.fullmatch(cell.strip())]
            if len(fitting) == 1:
                marks.update(fitting)
    return marks


def common_mark(cells: Iterable[object]) -> DecimalMark | None:
    """The decimal mark that most of these cells prove, if any proves one."""
    marks = proven_marks(cells)
    return marks.most_common(1)[0][0] if marks else None
