"""The sampling design. Every fold, mean and variance goes through it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from leftout.arrays import Booleans, Floats, Integers


@dataclass(frozen=True)
class SamplingDesign:
    """How much each row counts, and which rows were drawn together."""

    weights: Floats
    """They sum to one, and are zero outside a subgroup."""
    clusters: Integers | None = None
    """Codes from 0 up."""

    @classmethod
    def of(cls, weights: Floats, clusters: Integers | None = None) -> "SamplingDesign":
        codes = None if clusters is None else np.unique(clusters, return_inverse=True)[1]
        return cls(weights / weights.sum(dtype=float), codes)

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: Integers | Booleans) -> "SamplingDesign":
        return self.of(self.weights[rows], None if self.clusters is None else self.clusters[rows])

    def within(self, inside: Booleans) -> "SamplingDesign":
        """The design of a subgroup, on the same rows."""
        return self.of(self.weights * inside, self.clusters)

    @cached_property
    def relative_weights(self) -> Floats:
        """With a mean of one, as a loss takes them."""
        return self.weights * len(self)

    @cached_property
    def effective_rows(self) -> float:
        return float(1 / np.square(self.weights).sum())

    @cached_property
    def effective_units(self) -> float:
        """How many clusters, or rows, of equal weight would be worth as much."""
        return float(1 / np.square(self.shares(np.ones(len(self)))).sum())

    @cached_property
    def n_clusters(self) -> int | None:
        return None if self.clusters is None else len(np.unique(self.clusters[self.weights > 0]))

    @property
    def degrees_of_freedom(self) -> float:
        """One less than the clusters, or fewer where a handful of them hold most of the weight."""
        if self.n_clusters is None:
            return np.inf
        return max(min(self.n_clusters, int(2 * self.effective_units)) - 1, 1)

    @property
    def small_sample_factor(self) -> float:
        return 1.0 if self.n_clusters is None else 1 + 1 / max(self.n_clusters - 1, 1)

    def mean(self, values: Floats) -> Floats:
        return self.weights @ values

    def shares(self, values: Floats) -> Floats:
        """What each independent unit adds to the mean of the values."""
        if self.clusters is None:
            return (values.T * self.weights).T
        return self._summing @ values

    def pulls(self, values: Floats, rows: Integers) -> Floats:
        """For one of `blocks`: units by columns, whose cross products are the means' covariance."""
        weighted = values * (self.weights[rows, None] * np.sqrt(self.small_sample_factor))
        if self.clusters is None:
            return weighted
        return np.add.reduceat(weighted, np.flatnonzero(np.diff(self.clusters[rows], prepend=-1)))

    def variance_of_mean(self, values: Floats) -> Floats:
        """The sampling variance of the mean of each column of centred values."""
        return np.square(self.shares(values)).sum(axis=0) * self.small_sample_factor

    def variance_of_products(self, values: Floats, factor: Floats, squares: Floats) -> Floats:
        """`variance_of_mean` of each column times one factor, without forming the products."""
        if self.clusters is None:
            # Unlike the @ operator, np.dot lets other threads run when its result is small.
            return np.dot(np.square(self.weights * factor).astype(squares.dtype), squares)
        return np.square((self._summing * factor).astype(values.dtype) @ values).sum(axis=0)

    def z(self, values: Floats) -> float:
        """The mean of one column, in standard errors."""
        mean = self.mean(values)
        return float(mean / np.sqrt(self.variance_of_mean(values - mean) + 1e-300))

    def folds(self, count: int, balanced: Integers, rng: np.random.Generator) -> Integers:
        """Each row's fold. Clusters stay whole, and the `balanced` codes are spread evenly.

        Units are put in order and dealt out like cards. scikit-learn's StratifiedGroupKFold loops
        over clusters in Python, which takes minutes when a million rows have a few copies.
        """
        keys: list[np.ndarray] = [balanced]
        if self.clusters is not None:
            sizes = np.bincount(self.clusters)
            keys = [sizes, np.bincount(self.clusters, balanced) / sizes]
        folds = np.empty(len(keys[0]), dtype=int)
        folds[np.lexsort([rng.random(len(folds)), *keys])] = np.arange(len(folds)) % count
        return folds if self.clusters is None else folds[self.clusters]

    def blocks(self, size: int) -> list[Integers]:
        """Runs of about `size` rows that never cut a cluster."""
        if self.clusters is None:
            return np.array_split(np.arange(len(self)), -(-len(self) // size))
        order = np.argsort(self.clusters, kind="stable")
        cuts = np.unique(np.searchsorted(self.clusters[order], self.clusters[order[size::size]]))
        return np.split(order, cuts[cuts > 0])

    @cached_property
    def _summing(self) -> sparse.csr_array:
        return sparse.csr_array((self.weights, (self.clusters, np.arange(len(self)))))
