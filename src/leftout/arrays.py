"""Names for the array types used in annotations, and helpers for chunks and masks."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Booleans: TypeAlias = NDArray[np.bool_]


def slices(count: int, size: int) -> list[slice]:
    """Slices of `size`, or of one if that is more, that cover `count` entries."""
    size = max(size, 1)
    return [slice(start, start + size) for start in range(0, count, size)]


def distinct(masks: Booleans) -> tuple[Integers, Integers]:
    """The first of each kind of mask, in sorted order, and each mask's place among those.

    Packed into bits, masks sort as `np.unique` sorts them along an axis, and far sooner.
    """
    keys = np.array([one.tobytes() + b"." for one in np.packbits(masks, axis=1)])
    return np.unique(keys, return_index=True, return_inverse=True)[1:]
