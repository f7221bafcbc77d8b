"""The true values of a law, by integration over its scores. Nothing is fitted."""

from collections.abc import Sequence
from functools import cache
from itertools import permutations

import numpy as np
from scipy import special, stats

from benchmarks.grid.law import COPY_NOISE, STRONG_LINE, Law, age_at
from benchmarks.grid.outcomes import NUMBERS, concordance_of, deviance_of, mean_of, variance_of
from leftout.arrays import Floats

_POINTS, _NODES, _TIMES = 2**15, 24, 100


class Truths:
    """Importances are in R². Scores are arrays of columns by points."""

    def __init__(self, law: Law) -> None:
        self._law, count = law, law.n_scores
        uniform = stats.qmc.Sobol(2 * count + 4, seed=0).random(_POINTS).T.clip(1e-7, 1 - 1e-7)
        self._age = age_at(uniform[-2])
        self._jitter, self._copy_noise = uniform[-3], COPY_NOISE * special.ndtri(uniform[-4])
        root = np.linalg.cholesky(law.correlation)
        both = special.ndtri(uniform[:-4]).astype(np.float32).reshape(2, count, -1)
        self._scores, self._others = root @ both
        self._means = law.means(self._scores, self._age)
        self.variance = variance_of(law.cell.outcome, self._means)

    def conditional(self, column: int) -> float:
        if column not in self._law.real:
            return 0.0
        return self._share(np.square(self._means - self._without(column)))

    def in_measure(self, column: int, measure: str) -> float:
        """The conditional importance of a real column in the deviance, the AUC or the C-index."""
        means, outcome = self._means, self._law.cell.outcome
        if measure == "deviance":
            constant = np.broadcast_to(means.mean(axis=0, dtype=float), means.shape)
            full, reduced, null = (
                deviance_of(outcome, means, one) for one in (means, self._without(column), constant)
            )
            return (reduced - full) / null
        full, reduced = (
            concordance_of(means[:, 0], one[:, 0], 1 if measure == "auc" else _TIMES)
            for one in (means, self._without(column))
        )
        return full - reduced

    def shapley(self, groups: Sequence[Sequence[int]]) -> list[float]:
        """Of groups that share out all columns: each one's mean gain over all their orders."""
        loss = cache(lambda among: self.loss([at for one in among for at in groups[one]]))
        orders, values = list(permutations(range(len(groups)))), np.zeros(len(groups))
        for order in orders:
            for place, one in enumerate(order):
                values[one] += loss(frozenset(order[:place])) - loss(frozenset(order[: place + 1]))
        return np.round(values / len(orders), 7).tolist()

    def of_a_treatment(self) -> dict[str, float]:
        """Where the untreated have an index of zero.

        Both are rounded to the precision of the integration, so that a zero is exact.
        """
        effect = self._means.astype(float) - mean_of(self._law.cell.outcome, np.zeros(1))
        return {"average": round(effect.mean(), 4), "variance": round(effect.var(), 12)}

    def slope(self, column: int) -> float:
        """That of the partially linear regression of the first output."""
        if column not in self._law.real:
            return 0.0
        nodes, weights, means = self._given_the_rest(column)
        cells = self._law.shown(column, self._scores[column], self._age)
        at_nodes = self._law.shown(column, nodes, self._age)
        left = cells - (weights * at_nodes).sum(axis=0)
        gaps = self._means[:, 0] - (weights * means[..., 0]).sum(axis=0)
        return float(np.mean(left * gaps, dtype=float) / np.mean(left**2, dtype=float))

    @property
    def share_of_events(self) -> float:
        return float(self._means.mean(dtype=float))

    def net_benefit(self, column: int, threshold: float) -> float:
        """What a column adds to that of the others."""
        if column not in self._law.real:
            return 0.0
        change = 1.0 * (self._means >= threshold) - (self._without(column) >= threshold)
        return float(np.mean(change * (self._means - threshold)) / (1 - threshold))

    def marginal(self, column: int) -> float:
        """Given any confounder. Two changes of one score share only its marginal effect."""
        if column >= self._law.n_scores or not self._law.correlation[column, self._law.real].any():
            return 0.0
        cell, rng = self._law.cell, np.random.default_rng(0)
        is_centred = cell.outcome in NUMBERS and cell.columns != "correlated"
        if is_centred and cell.signal == "product" and column > STRONG_LINE:
            return 0.0
        first, *others = (
            self._law.means(self._given(rest, [column], self._scores), self._age)
            - self._law.means(self._given(rest, [column], self._others), self._age)
            for rest in (self._scores, *(rng.permutation(self._others, axis=1) for _ in range(8)))
        )
        return max(self._share(first * np.mean(others, axis=0)) / 2, 0.0)

    def interaction(self, first: int, second: int) -> float:
        """Of independent columns, where effects add on the outcome's own scale."""
        corners = [
            self._law.means(self._given(self._scores, changed, self._others), self._age)
            for changed in ([], [first], [second], [first, second])
        ]
        return self._share(np.square(corners[0] - corners[1] - corners[2] + corners[3])) / 4

    def loss(self, kept: Sequence[int]) -> float:
        """Of predicting from some columns alone. There must be no confounder."""
        kept = [at for at in kept if at < self._law.n_scores]
        redrawn = self._given(self._others, kept, self._scores)
        return self._share(np.square(self._means - self._law.means(redrawn, self._age))) / 2

    def _without(self, column: int) -> Floats:
        _, weights, means = self._given_the_rest(column)
        return (weights[..., None] * means).sum(axis=0)

    def _share(self, squares: Floats) -> float:
        return float(squares.sum(axis=-1).mean(dtype=float) / self.variance)

    def _given(self, scores: Floats, columns: Sequence[int], source: Floats) -> Floats:
        """With some columns from `source`, and the others at their conditional law given those."""
        correlation = self._law.correlation
        slopes = np.linalg.solve(correlation[np.ix_(columns, columns)], correlation[columns]).T
        changed = scores + slopes @ (source[columns] - scores[columns])
        changed[columns] = source[columns]
        return changed

    def _given_the_rest(self, column: int) -> tuple[Floats, Floats, Floats]:
        """Nodes by points: the column's score, its chance given all others, and the mean there."""
        law, precision = self._law, np.linalg.inv(self._law.correlation)[column]
        centre = self._scores[column] - precision @ self._scores / precision[column]
        # Even nodes reach further into the tails than quantiles, where a copy may point.
        standard = 9 * ((np.arange(_NODES)[:, None] + self._jitter) / _NODES - 0.5)
        if law.copied is None:
            standard = special.ndtri(standard / 9 + 0.5)
        nodes = (centre + standard / np.sqrt(precision[column])).astype(np.float32)
        scores, log_weights = dict(enumerate(self._scores)) | {column: nodes}, np.zeros(nodes.shape)
        if law.copied is not None:
            copy = law.of_piece(law.copied, self._scores) + self._copy_noise
            misfit = (copy - law.of_piece(law.copied, scores)) / COPY_NOISE
            log_weights = -(standard**2 + misfit**2) / 2
        own = [piece for piece in law.pieces if column in piece.columns]
        change = sum(law.of_piece(one, scores) - law.of_piece(one, self._scores) for one in own)
        means = mean_of(law.cell.outcome, law.index(self._scores, self._age) + change)
        return nodes, special.softmax(log_weights, axis=0), means
