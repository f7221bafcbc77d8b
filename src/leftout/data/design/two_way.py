"""Rows that depend on each other in two ways, such as by firm and by year.

The variance is that by one factor, plus that by the other, less that by their cells (Cameron,
Gelbach and Miller, 2011). That difference can come out too small, or negative, so it is never taken
below the variance by either factor alone (MacKinnon, Nielsen and Webb, 2024).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.caching import cached_property
from leftout.data.design.sampling_design import SamplingDesign, coded

_NEGLIGIBLE = 1e-10


@dataclass(frozen=True, kw_only=True)
class TwoWayDesign(SamplingDesign):
    """`clusters` is the first factor. In a panel, which is `ordered`, the second is time."""

    crossed: Integers

    @classmethod
    def crossing(cls, design: SamplingDesign, crossed: Integers, ordered: bool) -> "TwoWayDesign":
        return cls(
            design.weights,
            design.clusters,
            ordered=ordered,
            precision=design.precision,
            crossed=coded(crossed),
        )

    def take(self, rows: Integers | Booleans) -> "TwoWayDesign":
        return self.crossing(self.ways[0].take(rows), self.crossed[rows], self.ordered)

    @cached_property
    def ways(self) -> tuple[SamplingDesign, ...]:
        first = SamplingDesign(self.weights, self.clusters, precision=self.precision)
        return first, replace(first, clusters=self.crossed, ordered=self.ordered)

    @property
    def n_crossed(self) -> int | None:
        return self.ways[1].n_clusters

    @property
    def degrees_of_freedom(self) -> float:
        return min(way.degrees_of_freedom for way in self.ways)

    @property
    def small_sample_factor(self) -> float:
        return self._coarser.small_sample_factor

    def shares(self, values: Floats) -> Floats:
        """By the factor with fewer clusters. Unlike one factor's, they give no variance."""
        return self._coarser.shares(values)

    def variance_of_mean(self, values: Floats) -> Floats:
        return _two_way(*(part.variance_of_mean(values) for part in self._parts))

    def variance_of_products(self, values: Floats, factor: Floats, squares: Floats) -> Floats:
        return _two_way(*(one.variance_of_products(values, factor, squares) for one in self._parts))

    def covariance_of_means(self, values_of: Callable[[Integers], Floats], size: int) -> Floats:
        first, second, cells = (part.covariance_of_means(values_of, size) for part in self._parts)
        variances = _two_way(np.diag(first), np.diag(second), np.diag(cells))
        # Each factor adds only in the directions in which it has something to add, which keeps
        # the sum positive semi-definite. The sum gives the correlations.
        joint = cells + _excess(first, cells) + _excess(second, cells)
        scale = np.sqrt(variances / np.maximum(np.diag(joint), 1e-300))
        return joint * scale * scale[:, None]

    def folds(self, count: int, balanced: Integers, rng: np.random.Generator) -> Integers:
        """The first has whole clusters of both factors, so it shows overfitting to either."""
        first, second = (way.folds(count, balanced, rng) for way in self.ways)
        return np.minimum(first, second)

    def blocks(self, size: int) -> list[Integers]:
        """No part of the rows is independent of the rest."""
        return [np.arange(len(self))]

    @cached_property
    def _coarser(self) -> SamplingDesign:
        return min(self.ways, key=lambda way: way.effective_units)

    @cached_property
    def _parts(self) -> tuple[SamplingDesign, ...]:
        """The designs by each factor, and by their cells."""
        assert self.clusters is not None
        cells = coded(self.clusters * (self.crossed.max() + 1) + self.crossed)
        return *self.ways, SamplingDesign(self.weights, cells)


def _two_way(first: Floats, second: Floats, cells: Floats) -> Floats:
    return np.maximum(first + second - cells, np.maximum(first, second))


def _excess(covariance: Floats, base: Floats) -> Floats:
    """The positive part of their difference, in coordinates in which `base` is the identity."""
    scale = np.sqrt(np.maximum(np.diag(base), 1e-300))
    sizes, axes = np.linalg.eigh(base / scale / scale[:, None])
    kept = sizes > _NEGLIGIBLE
    whitening = axes[:, kept] / np.sqrt(sizes[kept]) / scale[:, None]
    ratios, directions = np.linalg.eigh(whitening.T @ covariance @ whitening)
    loadings = base @ whitening @ directions
    return loadings * np.maximum(ratios - 1, 0) @ loadings.T
