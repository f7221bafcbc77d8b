"""The sampling design. Every fold, mean and variance goes through it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from leftout.arrays import Booleans, Floats, Integers
from leftout.caching import cached_property


@dataclass(frozen=True)
class SamplingDesign:
    """How much each row counts, and which rows were drawn together."""

    weights: Floats
    """They sum to one, and are zero outside a subgroup."""
    clusters: Integers | None = None
    strata: Integers | None = None
    """Each row's code, from 0 up."""
    ordered: bool = False
    """Whether the clusters are blocks of ordered rows, which their codes put in order."""
    precision: Floats | None = None
    """What a row's variance is inversely proportional to, such as a rate's exposure.

    It is a factor of the weights, but unlike a sampling weight it wastes no rows.
    """

    @staticmethod
    def of(
        weights: Floats,
        clusters: Integers | None = None,
        strata: Integers | None = None,
        ordered: bool = False,
        precision: Floats | None = None,
    ) -> "SamplingDesign":
        clusters, strata = (None if one is None else coded(one) for one in (clusters, strata))
        weights = weights / weights.sum(dtype=float)
        return SamplingDesign(weights, clusters, strata, ordered, precision)

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: Integers | Booleans) -> "SamplingDesign":
        clusters = None if self.clusters is None else self.clusters[rows]
        strata = None if self.strata is None else self.strata[rows]
        precision = None if self.precision is None else self.precision[rows]
        return self.of(self.weights[rows], clusters, strata, self.ordered, precision)

    @property
    def ways(self) -> tuple["SamplingDesign", ...]:
        """One design for each way in which rows depend on each other."""
        return (self,)

    def within(self, inside: Booleans | Floats) -> "SamplingDesign":
        """The design of a subgroup, or of any other reweighting, on the same rows."""
        weights = self.weights * inside
        return replace(self, weights=weights / weights.sum())

    def with_precision(self, precision: Floats) -> "SamplingDesign":
        return replace(self.within(precision), precision=precision)

    def without_precision(self) -> "SamplingDesign":
        assert self.precision is not None
        return replace(self.within(1 / self.precision), precision=None)

    @cached_property
    def relative_weights(self) -> Floats:
        """With a mean of one, as a loss takes them."""
        return self.weights * len(self)

    @cached_property
    def effective_rows(self) -> float:
        """How many rows of equal sampling weight would be worth as much."""
        return float(self._sampling_weights.sum() / (self.weights @ self._sampling_weights))

    @cached_property
    def effective_units(self) -> float:
        """How many clusters, or rows, of equal weight would be worth as much."""
        if self.clusters is None:
            return self.effective_rows
        return float(1 / np.square(self.shares(np.ones(len(self)))).sum())

    @cached_property
    def n_clusters(self) -> int | None:
        return self._count(self.clusters)

    @property
    def n_crossed(self) -> int | None:
        """The clusters of a second factor, or the blocks of a panel's periods."""
        return None

    @cached_property
    def n_strata(self) -> int | None:
        return self._count(self.strata)

    @property
    def degrees_of_freedom(self) -> float:
        """Clusters less strata, or fewer where a handful of them hold most of the weight."""
        if self.n_clusters is None:
            return np.inf
        free = min(self.n_clusters - (self.n_strata or 1), int(2 * self.effective_units) - 1)
        return max(free, 1)

    @property
    def small_sample_factor(self) -> float:
        return 1.0 if self.n_clusters is None else 1 + 1 / max(self.n_clusters - 1, 1)

    @property
    def chance_excess(self) -> float:
        """The share by which a variance from these clusters may exceed the true one by chance."""
        return float(2 * np.sqrt(2 / self.degrees_of_freedom))

    def design_effect(self, values: Floats) -> Floats:
        """For each column, the factor by which clusters raise its mean's variance; at least 1."""
        if self.clusters is None:
            return np.ones(values.shape[1])
        centred = values - self.mean(values)
        ratio = self.variance_of_mean(centred) / (self.unclustered_variance(centred) + 1e-300)
        return np.maximum(ratio - self.chance_excess, 1)

    def shared_by_clusters(self, inputs: Floats) -> float:
        """The correlation within clusters that three quarters of the inputs have at least.

        A slope meets this share of its target's design effect (Moulton, 1986).
        """
        size = self.effective_rows / self.effective_units
        excess = float(np.quantile(self.design_effect(inputs) - 1, 0.25))
        return min(excess / max(size - 1, 1e-9), 1.0)

    def mean(self, values: Floats) -> Floats:
        return self.weights @ values

    def shares(self, values: Floats) -> Floats:
        """What each independent unit adds to the mean of the values."""
        if self.clusters is None:
            return (values.T * self.weights).T
        return self._summing @ values

    def variance_of_mean(self, values: Floats) -> Floats:
        """The sampling variance of the mean of each column of centred values."""
        if self.strata is None:
            return self._sum_of_squared_shares(values) * self.small_sample_factor
        shares = self.shares(values)
        stratum, factor, centring = self._stratification
        centres = centring @ shares
        return factor[stratum] @ np.square(shares - centres[stratum])

    def unclustered_variance(self, values: Floats) -> Floats:
        """What `variance_of_mean` would be if all rows were drawn independently."""
        return np.square(self.weights) @ np.square(values)

    def covariance_of_means(self, values_of: Callable[[Integers], Floats], size: int) -> Floats:
        """`values_of` gives the centred values of about `size` rows at a time."""
        covariance, centres = np.zeros(()), np.zeros(())
        for rows in self.blocks(size):
            shares, units = values_of(rows) * self.weights[rows, None], rows
            if self.clusters is not None:
                units, starts = np.unique(self.clusters[rows], return_index=True)
                shares = np.add.reduceat(shares, starts)
            if self.strata is None:
                covariance = covariance + shares.T @ shares * self.small_sample_factor
                continue
            stratum, factor, centring = self._stratification
            covariance = covariance + shares.T * factor[stratum[units]] @ shares
            centres = centres + centring[:, units] @ shares
        if self.strata is None:
            return covariance
        return covariance - centres.T * (factor * np.bincount(stratum)) @ centres

    def covariance_of_mean(self, values: Floats) -> Floats:
        """The sandwich covariance of the means of a few columns, for the score tests."""
        return self.covariance_of_means(lambda rows: values[rows], len(self))

    def model_covariance(self, directions: Floats, residuals: Floats) -> Floats:
        """That of the means of directions times residuals, were the two independent.

        A sampling weight may depend on both, as where events are oversampled, so each side's spread
        takes the squared weights. Among the products, residuals vary fastest.
        """
        sampling = self._sampling_weights
        spread, noise = (
            np.dot(side.T * (self.weights * sampling), side) for side in (directions, residuals)
        )
        return np.kron(spread, noise / (sampling @ sampling)).astype(float)

    def variance_of_products(self, values: Floats, factor: Floats, squares: Floats) -> Floats:
        """`variance_of_mean` of each column times one factor, without forming the products.

        It serves the choice of terms, which gains nothing from strata.
        """
        alone, summing = self._alone_and_together
        variance = np.zeros(values.shape[1], values.dtype)
        if alone is not None:
            # Unlike the @ operator, np.dot lets other threads run when its result is small.
            variance += np.dot((alone * factor**2).astype(squares.dtype), squares)
        if summing is not None:
            entries = (summing.data * factor[summing.indices]).astype(values.dtype)
            scaled = sparse.csr_array((entries, summing.indices, summing.indptr), summing.shape)
            variance += np.square(scaled @ values).sum(axis=0)
        return variance

    def z(self, values: Floats) -> float:
        """The mean of one column in standard errors, for a choice between models.

        Clusters are ignored. The few that judge a model would make any choice too timid.
        """
        mean = self.mean(values)
        return float(mean / np.sqrt(self.unclustered_variance(values - mean) + 1e-300))

    def folds(self, count: int, balanced: Integers, rng: np.random.Generator) -> Integers:
        """Each row's fold. Clusters stay whole; strata and the `balanced` codes are spread evenly.

        Units are put in order and dealt out like cards. scikit-learn's StratifiedGroupKFold loops
        over clusters in Python, which takes minutes when a million rows have a few copies.
        """
        keys: list[np.ndarray] = [balanced]
        if self.clusters is not None:
            sizes = np.bincount(self.clusters)
            keys = [sizes, np.bincount(self.clusters, balanced) / sizes]
        if self.strata is not None:
            keys.append(self._stratification[0])
        folds = np.empty(len(keys[0]), dtype=int)
        folds[np.lexsort([rng.random(len(folds)), *keys])] = np.arange(len(folds)) % count
        return folds if self.clusters is None else folds[self.clusters]

    def blocks(self, size: int) -> list[Integers]:
        """Parts of about `size` rows that are independent of each other."""
        if self.clusters is None:
            return np.array_split(np.arange(len(self)), -(-len(self) // size))
        order = np.argsort(self.clusters, kind="stable")
        cuts = np.unique(np.searchsorted(self.clusters[order], self.clusters[order[size::size]]))
        return np.split(order, cuts[cuts > 0])

    def _sum_of_squared_shares(self, values: Floats) -> Floats:
        alone, summing = self._alone_and_together
        total = np.zeros(values.shape[1:])[()]
        if alone is not None:
            total = total + np.dot(alone, np.square(values, dtype=float))
        if summing is not None:
            total = total + np.square(summing @ values).sum(axis=0)
        return total

    @cached_property
    def _alone_and_together(self) -> tuple[Floats | None, sparse.csr_array | None]:
        """The squared weights of rows that are a cluster by themselves, and sums over the others.

        A few copied rows leave nearly every row alone, and those need no summing.
        """
        if self.clusters is None:
            return np.square(self.weights), None
        has_several = np.bincount(self.clusters) > 1
        is_alone = ~has_several[self.clusters]
        alone = np.square(self.weights) * is_alone if is_alone.any() else None
        return alone, self._summing[np.flatnonzero(has_several)] if has_several.any() else None

    def _count(self, codes: Integers | None) -> int | None:
        return None if codes is None else len(np.unique(codes[self.weights > 0]))

    @cached_property
    def _sampling_weights(self) -> Floats:
        return self.weights if self.precision is None else self.weights / self.precision

    @cached_property
    def _summing(self) -> sparse.csr_array:
        return sparse.csr_array((self.weights, (self.clusters, np.arange(len(self)))))

    @cached_property
    def _stratification(self) -> tuple[Integers, Floats, sparse.csc_array]:
        """Each unit's stratum, each stratum's factor, and the matrix that gives its centre.

        A stratum with one unit is centred at the mean of all, which errs on the wide side.
        """
        assert self.strata is not None
        stratum = self.strata
        if self.clusters is not None:
            first_rows = np.unique(self.clusters, return_index=True)[1]
            stratum = np.unique(stratum[first_rows], return_inverse=True)[1]
        units = np.bincount(stratum)
        entries = ((units > 1) / units)[stratum], (stratum, np.arange(len(stratum)))
        return stratum, units / np.maximum(units - 1, 1), sparse.csc_array(entries)


def coded(labels: Integers) -> Integers:
    """From 0 up, in the labels' order."""
    return np.unique(labels, return_inverse=True)[1]
