"""The rows that an estimate is about: their outcomes, weights and clusters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from leftout.arrays import Floats, Integers


@dataclass(frozen=True)
class Population:
    targets: Floats
    """Rows by outputs."""
    weights: Floats
    """They sum to one, and are zero outside a subgroup."""
    clusters: Integers | None = None

    @classmethod
    def of(cls, targets: Floats, weights: Floats, clusters: Integers | None) -> "Population":
        return cls(targets, weights / weights.sum(dtype=float), clusters)

    def take(self, rows: Integers) -> "Population":
        clusters = self.clusters
        if clusters is not None:
            clusters = np.unique(clusters[rows], return_inverse=True)[1]
        return Population.of(self.targets[rows], self.weights[rows], clusters)

    @cached_property
    def mean(self) -> Floats:
        return self.weights @ self.targets

    @cached_property
    def has_classes(self) -> bool:
        return bool(np.isin(self.targets, (0, 1)).all())

    @cached_property
    def n_clusters(self) -> int | None:
        return None if self.clusters is None else len(np.unique(self.clusters[self.weights > 0]))

    @cached_property
    def effective_clusters(self) -> float:
        """How many clusters of equal weight would be worth as much."""
        return float(1 / np.square(cluster_sums(self.weights, self.clusters)).sum())

    @property
    def degrees_of_freedom(self) -> float:
        """One less than the clusters, or fewer where a handful of them hold most of the weight."""
        if self.n_clusters is None:
            return np.inf
        return max(min(self.n_clusters, int(2 * self.effective_clusters)) - 1, 1)

    @property
    def small_sample_factor(self) -> float:
        return 1.0 if self.n_clusters is None else 1 + 1 / max(self.n_clusters - 1, 1)

    def variance_of_mean(self, values: Floats) -> Floats:
        """The sampling variance of the weighted mean of each column of centred values."""
        sums = cluster_sums(self.weights[:, None] * values, self.clusters)
        return np.square(sums).sum(axis=0) * self.small_sample_factor


def cluster_sums(values: Floats, clusters: Integers | None) -> Floats:
    if clusters is None:
        return values
    codes = np.unique(clusters, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes))))) @ values


def chunks(n_rows: int, clusters: Integers | None, size: int) -> list[Integers]:
    """Runs of about `size` rows that never cut a cluster."""
    if clusters is None:
        return np.split(np.arange(n_rows), np.arange(size, n_rows, size))
    order = np.argsort(clusters, kind="stable")
    cuts = np.unique(np.searchsorted(clusters[order], clusters[order[size::size]]))
    return np.split(order, cuts[cuts > 0])
