"""Values whose fields have one entry for each row of a table."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import Any, ClassVar, Self

import numpy as np

from leftout.arrays import Integers


@dataclass(frozen=True)
class ByRow:
    """A field is an array, a tuple or another such value. None and () stand for an absent one."""

    _shared: ClassVar[tuple[str, ...]] = ()
    """The fields that do not go by row."""

    @classmethod
    def stacked(cls, parts: Sequence[Self], rows: Integers | None = None) -> Self:
        """One part's rows after another's, or some of those. What one lacks, the whole lacks."""
        names = [one.name for one in fields(cls) if one.name not in cls._shared]
        each = {name: _stacked([getattr(one, name) for one in parts], rows) for name in names}
        return replace(parts[0], **each)


def _stacked(values: list[Any], rows: Integers | None) -> Any:
    if any(one is None for one in values):
        return None
    if isinstance(values[0], ByRow):
        return values[0].stacked(values, rows)
    if isinstance(values[0], tuple):
        entries = tuple(chain(*values)) if all(values) else ()
        return entries if rows is None or not entries else tuple(entries[row] for row in rows)
    return np.concatenate(values)[slice(None) if rows is None else rows]
