"""Every importance is a linear contrast of the predictiveness under some masks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from leftout.arrays import Floats, Integers


@dataclass(frozen=True)
class Contrast:
    matrix: Floats | sparse.csr_array
    """Terms by masks."""
    pairs: Integers | None = None
    """For each term that is a simple difference, its larger and its smaller model."""
    sampled: Floats | None = None
    """Where Shapley subsets were sampled: which terms each mask keeps."""

    def __call__(self, by_mask: Floats) -> Floats:
        """Masks past those of the matrix play no part."""
        return self.matrix @ by_mask[: self.matrix.shape[1]]

    def by_term(self, by_mask: Floats) -> Iterator[Floats]:
        """The same one term at a time, for values that are too many to copy."""
        if self.pairs is None:
            return (np.dot(row.astype(by_mask.dtype), by_mask[: len(row)]) for row in self.matrix)
        return (by_mask[larger] - by_mask[smaller] for larger, smaller in self.pairs)

    @classmethod
    def of_pairs(cls, pairs: Integers, n_masks: int) -> "Contrast":
        terms = np.repeat(np.arange(len(pairs)), 2)
        signs = np.tile([1.0, -1.0], len(pairs))
        matrix = sparse.csr_array((signs, (terms, pairs.ravel())), shape=(len(pairs), n_masks))
        return cls(matrix, pairs)
