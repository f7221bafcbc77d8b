"""One feature of a table, as numbers."""

from dataclasses import dataclass

from leftout.arrays import Floats


@dataclass(frozen=True)
class Column:
    """One feature. `values` holds numbers, or positions in `levels`; NaN is a missing cell."""

    name: str
    values: Floats
    levels: tuple[str, ...] | None = None
    normal_range: tuple[float, float] | None = None
