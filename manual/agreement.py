"""Whether an output in the manual still says what the code gives.

Another processor rounds differently, which moves the training a little. So measured numbers have
the tolerances below, and rows that tie within them may change places. All else must be the same:
every row, word, mark, count, sign and finding. An example therefore needs a table on which no
finding is borderline.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import combinations, pairwise
from statistics import NormalDist
from typing import Literal

SHARE_OF_AN_INTERVAL = 0.15
"""Of its width, for its estimate and its ends. One unit of the last digit is added for rounding."""
SHARE_OF_A_NUMBER = 0.05
"""For a decimal without an interval, again with one unit of the last digit."""
CHANGE_IN_Z = 0.5
"""For a p-value, on the scale of its normal deviate."""
LEVEL = 0.05

_NUMBER = re.compile(
    r"(?P<bound>[<>=] ?)?(?<![\w.])"
    r"(?P<value>-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.(?P<decimals>\d+))?(?:e(?P<power>[-+]?\d+))?)(?!\w)"
)
_BETWEEN_CELLS = re.compile(r"\S {2,}\S|\|")
_NO_EFFECT = 0, 1
"""Of a difference, and of a ratio."""


@dataclass
class _Number:
    text: str
    value: float
    unit: float
    """Of the last digit."""
    role: Literal["count", "decimal", "estimate", "low end", "high end", "p"]
    width: float = 0.0
    """Of the interval that it belongs to."""

    @classmethod
    def of(cls, match: re.Match[str]) -> "_Number":
        unit = 10.0 ** (int(match["power"] or 0) - len(match["decimals"] or ""))
        value = float(match["value"].replace(",", ""))
        value += {"<": -unit / 2, ">": unit / 2}.get((match["bound"] or " ")[0], 0)
        return cls(match[0], value, unit, "decimal" if match["decimals"] else "count")

    def is_close_to(self, other: "_Number") -> bool:
        if self.role == other.role == "count":
            return self.text == other.text
        if "p" in (self.role, other.role):
            return abs(_z(self.value) - _z(other.value)) <= CHANGE_IN_Z
        tolerance = SHARE_OF_AN_INTERVAL * self.width or SHARE_OF_A_NUMBER * abs(self.value)
        return abs(self.value - other.value) <= tolerance + 1.001 * max(self.unit, other.unit)

    def finds_the_same_as(self, other: "_Number") -> bool:
        if self.role == "p":
            return (self.value < LEVEL) == (other.value < LEVEL)
        if self.value * other.value < 0:
            return False
        # A change in the last digit alone may be that of rounding.
        if self.role.endswith("end") and abs(self.value - other.value) > 1.001 * self.unit:
            return all(self._excludes(one) == other._excludes(one) for one in _NO_EFFECT)
        return True

    def _excludes(self, value: float) -> bool:
        return self.value > value if self.role == "low end" else self.value < value


@dataclass
class _Statement:
    """A row of a table, or a sentence without its line breaks."""

    text: str
    wording: str
    numbers: list[_Number]

    @classmethod
    def of(cls, text: str) -> "_Statement":
        plain = re.sub(r"-{3,}", "---", text.replace("\\", "").replace("\N{MINUS SIGN}", "-"))
        wording = " ".join(_NUMBER.sub(" # ", plain).split())
        return cls(text, wording, _numbers(plain))

    def agrees_with(self, other: "_Statement") -> bool:
        pairs = zip(self.numbers, other.numbers, strict=True)
        return all(one.is_close_to(now) and one.finds_the_same_as(now) for one, now in pairs)

    def ties_with(self, other: "_Statement") -> bool:
        """Tables are sorted by their first measured number."""
        first, second = (
            next((one for one in own.numbers if one.role != "count"), None) for own in (self, other)
        )
        are_rows = all(_BETWEEN_CELLS.search(one.text) for one in (self, other))
        return are_rows and first is not None and second is not None and first.is_close_to(second)


def disagreements(written: str, fresh: str) -> list[str]:
    """How two outputs differ by more than another processor explains."""
    old, new = _statements(written), _statements(fresh)
    found = [f"Only the manual has\n{old[key].text}" for key in old if key not in new]
    found += [f"Only the code gives\n{new[key].text}" for key in new if key not in old]
    shared, place = [key for key in old if key in new], {key: at for at, key in enumerate(new)}
    found += [
        f"The manual has\n{old[key].text}\nbut the code gives\n{new[key].text}"
        for key in shared
        if not old[key].agrees_with(new[key])
    ]
    return found + [
        f"The code gives these in the other order:\n{old[first].text}\n{old[second].text}"
        for first, second in combinations(shared, 2)
        if place[first] > place[second] and not old[first].ties_with(old[second])
    ]


def _statements(text: str) -> dict[tuple[str, int], _Statement]:
    """Those with the same words, such as a term's row at each horizon, are told apart by order."""
    lines: list[str] = []
    for line in filter(str.strip, text.splitlines()):
        if (
            line.startswith(" ")
            and lines
            and not any(map(_BETWEEN_CELLS.search, (line, lines[-1])))
        ):
            lines[-1] += " " + line.strip()
        else:
            lines.append(line)
    statements, seen = {}, Counter[str]()
    for one in map(_Statement.of, lines):
        statements[one.wording, seen[one.wording]] = one
        seen[one.wording] += 1
    return statements


def _numbers(text: str) -> list[_Number]:
    """Each with its role, which the words around it tell."""
    matches = list(_NUMBER.finditer(text))
    numbers = list(map(_Number.of, matches))
    ends = [0, *(one.end() for one in matches)]
    before = [text[end : one.start()].strip(" |") for end, one in zip(ends, matches, strict=False)]
    for at, (low, high) in enumerate(pairwise(numbers)):
        if before[at + 1] != "to":
            continue
        low.role, high.role = "low end", "high end"
        low.width = high.width = abs(high.value - low.value)
        # The level may stand between an estimate and its interval.
        place = at - 1 - before[at].startswith("%")
        if place >= 0 and low.value - low.unit <= numbers[place].value <= high.value + high.unit:
            numbers[place].role, numbers[place].width = "estimate", low.width
    for at, one in enumerate(numbers):
        ends_a_row = at > 0 and not before[at] and numbers[at - 1].role in ("high end", "p")
        if one.role == "decimal" and (ends_a_row or re.search(r"\bp$", before[at])):
            one.role = "p"
    return numbers


def _z(p_value: float) -> float:
    return NormalDist().inv_cdf(1 - min(max(p_value, 1e-9), 1) / 2)
