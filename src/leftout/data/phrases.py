"""Short lists and counts for messages."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from leftout.arguments import argument

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 5
_LONGEST = 60


def notes(*parts: str) -> str:
    """Join the phrases that are not empty."""
    return "; ".join(filter(None, parts))


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def drop_it() -> str:
    return f"drop it ({argument('drop')})"


def as_factor() -> str:
    return f"declare it a factor ({argument('categorical')})"


def quoted(items: Sequence[object]) -> str:
    """Quote the first few items, and count the rest."""
    texts = [str(item) for item in items[:_SHOWN]]
    shown = [repr(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}...") for text in texts]
    return _joined(shown, len(items))


def rows(numbers: "pd.Index") -> str:
    """Name the first few rows by their numbers in the user's table."""
    return f"row{'' if len(numbers) == 1 else 's'} {joined(numbers)} (the first row of data is 1)"


def joined(numbers: "pd.Index") -> str:
    """List the first few numbers, and count the rest."""
    return _joined([str(number) for number in numbers[:_SHOWN]], len(numbers))


def _joined(shown: list[str], total: int) -> str:
    rest = total - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest else "")
