"""The one selector: forward selection by orthogonal least squares (Chen, Billings and Luo, 1989).

A feature enters if its chi-squared exceeds its price. A batch of targets, each with prices of its
own, takes its steps together.
"""

from typing import NamedTuple

import numpy as np

from leftout.arrays import Floats, Integers, slices
from leftout.data.design.sampling_design import SamplingDesign

_COLLINEAR = 1e-4
"""A share of a sum of squares that is no more than the rounding of single precision."""
_CELLS_AT_ONCE = 2**22
_MOST_LEVERAGE = 0.9


class Selected(NamedTuple):
    """The first axis is that of the targets."""

    chosen: Integers
    """In the order of their entry, and then -1."""
    gains: Floats
    """The sum of squares that each explained as it entered."""
    fitted: Floats
    noise_fitted: Floats
    """The sum of squares that the chosen features would have fitted to pure noise."""

    def of(self, target: int) -> Integers:
        return self.chosen[target][self.chosen[target] >= 0]


class Selector:
    """Features under one set of row weights. The searches for all targets share their products.

    The weights are the sampling weights times the variance that a link assumes. With a curved link,
    a search is one Newton step.
    """

    def __init__(self, features: Floats, weights: Floats, design: SamplingDesign) -> None:
        self.design, self.root = design, np.sqrt(weights, dtype=np.float32)
        self.weights = weights
        centre = np.dot((weights / weights.sum()).astype(np.float32), features)
        self.scaled = np.subtract(features.T, centre[:, None], dtype=np.float32, order="C")
        self.scaled *= self.root
        self.sizes = np.einsum("ij,ij->i", self.scaled, self.scaled).astype(float)
        self._products: dict[int, Floats] = {}

    def __call__(
        self, scores: Floats, prices: Floats, limit: int, given: Floats | None = None
    ) -> Selected:
        """Add the most profitable feature, until none pays its price or `limit` are in.

        `scores` is targets by rows: each residual times its sampling weight. An intercept pays no
        price, and nor do the features that are `given`, as targets by features by rows.
        """
        count, limit = len(scores), int(np.clip(limit, 0, len(self.sizes)))
        prices = np.broadcast_to(prices, (count, len(self.sizes)))
        given = np.empty((count, 0, len(self.root))) if given is None else given
        size = _CELLS_AT_ONCE // ((1 + limit + given.shape[1]) * max(self.scaled.shape))
        parts = [
            _Search(self, scores[some], given[some], limit).run(prices[some])
            for some in slices(count, size)
        ]
        return Selected(*map(np.concatenate, zip(*parts, strict=True)))

    def products_with(self, features: Integers) -> Floats:
        if new := sorted(set(features.tolist()) - self._products.keys()):
            self._products.update(zip(new, self.scaled[new] @ self.scaled.T, strict=True))
        return np.array([self._products[one] for one in features.tolist()])


class _Search:
    """The state of one batch. Axes are orthonormal, and loadings their products with features."""

    def __init__(self, selector: Selector, scores: Floats, given: Floats, limit: int) -> None:
        self._selector, root = selector, selector.root
        # At unit size, the thresholds for rounding hold for a target in any units.
        self._scale = np.abs(scores).mean(axis=1, keepdims=True) + 1e-300
        self._target = (scores / self._scale / root).astype(np.float32)
        self._left, self._n_given = self._target.copy(), 1 + given.shape[1]
        self._axes = np.zeros((len(scores), self._n_given + limit, len(root)), dtype=np.float32)
        self._axes[:, 0], self._axes[:, 1 : self._n_given] = root, given * root
        for at in range(self._n_given):
            self._orthonormalise(at)
        axes = self._axes[:, : self._n_given]
        self._left -= ((axes @ self._left[..., None]).mT @ axes)[:, 0]
        self._loadings = np.zeros((*self._axes.shape[:2], len(selector.sizes)), dtype=np.float32)
        flat = axes[:, 1:].reshape(-1, len(root)) @ selector.scaled.T
        self._loadings[:, 1 : self._n_given] = flat.reshape(len(axes), -1, len(selector.sizes))
        self._score = (self._left @ selector.scaled.T).astype(float)
        self._unexplained = selector.sizes - np.square(self._loadings[:, : self._n_given]).sum(1)
        self._least_dispersion = np.maximum(_COLLINEAR * self._mean_square(self._left), 1e-9)
        self._chosen, self._gains = (
            np.full((len(scores), limit), -1),
            np.zeros((len(scores), limit)),
        )
        self._counts, self._noise = np.zeros(len(scores), dtype=int), np.zeros(len(scores))

    def run(self, prices: Floats) -> Selected:
        rounding, limit = _COLLINEAR * self._selector.sizes + 1e-12, self._chosen.shape[1]
        design_effect, active = np.ones(prices.shape), np.arange(len(prices))
        while len(active := active[self._counts[active] < limit]):
            dispersion = self._mean_square(self._left[active])
            dispersion = np.maximum(dispersion, self._least_dispersion[active])
            unexplained = self._unexplained[active]
            chi_squared = self._score[active] ** 2 / np.maximum(unexplained, rounding)
            chi_squared /= dispersion[:, None] * design_effect[active]
            profit = np.where(unexplained > rounding, chi_squared - prices[active], 0)
            pays = profit.max(axis=1) > 0
            active, best, dispersion = active[pays], profit.argmax(axis=1)[pays], dispersion[pays]
            if len(active):
                noise = self._try(active, best, dispersion, prices[active, best])
                design_effect[active, best] = 1.001 * noise / dispersion
        fitted = (self._target - self._left) / self._selector.root * self._scale
        squared = self._scale**2
        return Selected(self._chosen, self._gains * squared, fitted, self._noise * squared[:, 0])

    def _try(self, active: Integers, best: Integers, dispersion: Floats, prices: Floats) -> Floats:
        """Enter each best feature that pays against its own noise, and return that noise.

        That guards against outliers, clusters and nearly empty cells. It costs a pass over the
        rows, so only a feature that is about to enter gets it.
        """
        selector, depth = self._selector, self._n_given + self._counts[active].max()
        own = self._loadings[active, :depth, best][:, None]
        length = np.sqrt(self._unexplained[active, best], dtype=np.float32)[:, None]
        axis = (selector.scaled[best] - (own @ self._axes[active, :depth])[:, 0]) / length
        slope = self._score[active, best] / length[:, 0]
        noise = np.maximum(_slope_variance(axis, self._left[active], selector), dispersion)
        if (pays := slope**2 > prices * noise).any():
            active, best, slope, axis = active[pays], best[pays], slope[pays], axis[pays]
            loading = selector.products_with(best)
            loading -= (own[pays] @ self._loadings[active, :depth])[:, 0]
            loading /= length[pays]
            place = self._counts[active]
            self._axes[active, self._n_given + place] = axis
            self._loadings[active, self._n_given + place] = loading
            self._left[active] -= slope[:, None].astype(np.float32) * axis
            self._score[active] -= slope[:, None] * loading
            self._unexplained[active] -= np.square(loading)
            self._unexplained[active, best] = 0
            self._chosen[active, place], self._gains[active, place] = best, slope**2
            self._counts[active] += 1
            self._noise[active] += noise[pays]
        return noise

    def _orthonormalise(self, at: int) -> None:
        own, earlier = self._axes[:, at], self._axes[:, :at]
        size = np.square(own).sum(axis=1)
        own -= ((earlier @ own[..., None]).mT @ earlier)[:, 0]
        left = np.square(own).sum(axis=1)
        own /= np.sqrt(np.where(left > _COLLINEAR * size, left, np.inf))[:, None]

    def _mean_square(self, left: Floats) -> Floats:
        weights = self._selector.weights
        return np.square(left) @ (weights / weights.sum())


def _slope_variance(axes: Floats, left: Floats, selector: Selector) -> Floats:
    """The jackknife's, by rows, or by clusters as far as that exceeds it by more than chance.

    A few clusters give a rough variance, and a term that is wrongly kept costs less than one that
    is missed.
    """
    pulls, leverage, design = (axes * left).T, np.square(axes).T, selector.design
    variance = by_rows = _jackknife(pulls, leverage)
    for way in design.ways if design.clusters is not None else ():
        by_clusters = _jackknife(_sums(pulls, way), _sums(leverage, way))
        modelled = by_rows + _from_random_effects(axes, left, selector.root, way)
        variance = np.max([variance, by_clusters - way.chance_excess * by_rows, modelled], axis=0)
    return variance


def _from_random_effects(axes: Floats, left: Floats, root: Floats, way: SamplingDesign) -> Floats:
    """What a shock to each cluster adds to a slope's variance (Moulton, 1986).

    The jackknife is blind to it where a feature rests on a few clusters that happen to agree.
    """
    scores, sizes = (left * root).T, _sums(np.square(root)[:, None], way) + 1e-300
    by_chance = (1 + way.chance_excess) * _sums(np.square(scores), way)
    shock = ((np.square(_sums(scores, way)) - by_chance) / sizes).sum(axis=0) / sizes.sum()
    return np.maximum(shock, 0) * np.square(_sums((axes * root).T, way)).sum(axis=0)


def _sums(values: Floats, way: SamplingDesign) -> Floats:
    return way.shares(values / way.weights[:, None])


def _jackknife(pulls: Floats, leverage: Floats) -> Floats:
    """Units by slopes. A unit that all but makes up its axis cannot be told from noise."""
    deleted = (pulls - pulls.sum(axis=0) * leverage) / np.maximum(1 - leverage, 1 - _MOST_LEVERAGE)
    return np.square(np.where(leverage > _MOST_LEVERAGE, pulls, deleted)).sum(axis=0, dtype=float)
