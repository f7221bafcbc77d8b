"""Names and numbers as text that is safe and easy to read."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from leftout.arrays import Floats

# Control characters, line separators, the marks that reorder the text around them, and the code
# points that UTF-8 or XML cannot hold. `str.isprintable` would also reject the no-break space and
# the joiners that Persian and Indic names need.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_NUMBER = re.compile(r"[<>]?-?[\d,]+(\.\d+)?")


def printable(text: str) -> str:
    r"""Spell out the characters that would act on a terminal or a page: a newline becomes `\n`."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def listed(names: Sequence[str], most: int = 12) -> str:
    """Such as "a, b and c", or "a, b and 30 more"."""
    shown = (
        list(names) if len(names) <= most + 1 else [*names[:most], f"{len(names) - most:,} more"]
    )
    return " and ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def sentence_case(text: str) -> str:
    """Unlike `str.capitalize`, this leaves "AUC" and the user's names alone."""
    return text[:1].upper() + text[1:]


def number_format(errors: Floats) -> Callable[[float], str]:
    """One format for a whole table, which shows two digits of a typical standard error."""
    positive = errors[errors > 0]
    decimals = 1 - math.floor(math.log10(np.median(positive))) if positive.size else 3
    if not -5 <= decimals <= 7:
        return "{:.2e}".format
    return f"{{:z,.{max(decimals, 0)}f}}".format


class Rounded(NamedTuple):
    estimate: str
    low: str
    high: str

    @property
    def interval(self) -> str:
        return f"{self.low} to {self.high}"

    def __str__(self) -> str:
        return f"{self.estimate} ({self.interval})"


def rounded(estimate: float, low: float, high: float, largest: float = 0.0) -> Rounded:
    """Digits follow the precision: the interval's width has two.

    In a table, no row has more decimals than show four digits of its `largest` number.
    """
    largest = max(largest, abs(low), abs(high))
    decimals = _decimals(largest, 4) if 0 < largest < math.inf else 3
    if 0 < high - low < math.inf:
        decimals = min(decimals, _decimals(high - low, 2))
    if low <= 0 <= high:
        estimate = round(estimate, decimals)
    return Rounded(*(with_decimals(value, decimals) for value in (estimate, low, high)))


def rounded_ratio(estimate: float, low: float, high: float) -> Rounded:
    """Two decimals, as journals print ratios, or as many more as tell both ends from one."""
    nearest = min(abs(low - 1), abs(high - 1)) or 1.0
    decimals = max(2, _decimals(high - low, 2) if 0 < high - low < math.inf else 2)
    decimals += round(nearest, decimals) == 0

    def text(ratio: float) -> str:
        return (
            f"{ratio:.{decimals}f}"
            if 0.1 <= ratio < 100
            else f"{ratio:.2g}"
            if ratio < 1
            else f"{ratio:.3g}"
        )

    return Rounded(*map(text, (estimate, low, high)))


def _decimals(value: float, digits: int) -> int:
    """As many as show this number of significant digits."""
    return digits - 1 - math.floor(math.log10(abs(value)))


def with_decimals(value: float, decimals: int) -> str:
    """An interval that only just misses zero must not seem to reach it."""
    if not math.isfinite(value):
        return f"{value:g}"
    if value and round(value, decimals) == 0:
        unit = math.copysign(10.0**-decimals, value)
        return ("<" if value > 0 else ">") + with_decimals(unit, decimals)
    if -6 <= decimals <= 8:
        return f"{round(value, decimals):z,.{max(decimals, 0)}f}"
    if value == 0:
        return "0"
    return f"{round(value, decimals):.{max(decimals - _decimals(value, 1), 0)}e}"


def on_the_point(cells: Sequence[str], space: str = " ") -> list[str]:
    """A column that is set right, padded so that decimal points, and each "to", line up."""
    pieces = [cell.split(" to ") for cell in cells]
    for place in (0, 1):
        numbers = [own for own in pieces if len(own) > place and _NUMBER.fullmatch(own[place])]
        tails = [len(own[place].lstrip("<>-,0123456789")) for own in numbers]
        longest = max(tails, default=0)
        for own, tail in zip(numbers, tails, strict=True):
            own[place] += space * (longest - tail)
    widest = max((len(own[1]) for own in pieces if len(own) == 2), default=0)
    return [
        f"{own[0]} to {own[1].rjust(widest, space)}" if len(own) == 2 else " to ".join(own)
        for own in pieces
    ]


def format_p(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
