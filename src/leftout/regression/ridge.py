"""The one ridge: least squares for any targets, penalties and hidden features, in double precision.

One eigendecomposition serves them all (Rifkin and Lippert, 2007). With `A` the inverse of the
penalised Gram matrix, the slopes `b` become `b - A[:, h] inv(A[h, h]) b[h]` without the features
`h`, so a mask costs a solve of the size of what it hides. Where features outnumber rows, the
products of rows are decomposed instead, and nothing is quadratic in the number of features.
"""

from collections.abc import Iterator
from copy import copy

import numpy as np

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.caching import cached_property

_CELLS_AT_ONCE = 2**21
_ROUNDING = 1e-14


def linear_sums(values: Floats, slopes: Floats) -> Floats:
    """Sets of slopes by rows, in double precision, of which the values are never all copied."""
    sums = np.zeros((len(slopes), len(values)))
    for some in slices(values.shape[1], _CELLS_AT_ONCE // len(values)) if slopes.any() else ():
        sums += slopes[:, some] @ values[:, some].T.astype(float)
    return sums


class Ridge:
    """Targets are targets by rows, and have a free intercept. The weights sum to one."""

    def __init__(self, values: Floats, weights: Floats) -> None:
        self.values, self._weights, self._root = values, weights, np.sqrt(weights)
        self.centre = np.einsum("n,np->p", weights, values)
        self._is_dual = values.shape[1] >= len(values) - 1
        if self._is_dual:
            kernel = sum(block @ block.T for _, block in self._blocks())
            # The intercept's direction is made the last eigenvector, so that it can be set apart.
            intercept = (2 * np.trace(kernel) + 1) * np.outer(self._root, self._root)
            eigenvalues, axes = np.linalg.eigh(kernel + intercept)
            eigenvalues, self._axes = eigenvalues[:-1], axes[:, :-1]
        else:
            scaled = self._scaled(slice(None))
            eigenvalues, self._axes = np.linalg.eigh(scaled.T @ scaled)
        self.largest_eigenvalue = max(float(eigenvalues.max(initial=0.0)), 1e-12)
        is_real = eigenvalues > _ROUNDING * self.largest_eigenvalue
        self._eigenvalues = eigenvalues * is_real
        self._inverse_root = is_real / np.sqrt(np.where(is_real, eigenvalues, 1))

    def compact(self) -> "Ridge":
        """Without what only the errors of rows need, which is as large as the table."""
        kept = copy(self)
        vars(kept).pop("_of_rows", None)
        return kept

    def leave_one_out_errors(self, targets: Floats, penalties: Floats) -> Floats:
        """Penalties by targets by rows."""
        left = self._left(penalties)
        unlevered = (left - (not self._is_dual)) @ np.square(self._of_rows).T
        unlevered += (not self._is_dual) * (1 - self._weights)
        residuals = self._residuals(targets, left, slice(None))
        return residuals / (np.maximum(unlevered, 1e-300) * self._root)[:, None]

    def leave_out_errors(self, targets: Floats, penalties: Floats, rows: Booleans) -> Floats:
        """Penalties by targets by these rows, from a fit to all the others."""
        left, axes, root = self._left(penalties), self._of_rows[rows], self._root[rows]
        errors = self._residuals(targets, left, rows)
        for own, share in zip(errors, left, strict=True):
            if self._is_dual:
                own[:] = np.linalg.solve(axes * share @ axes.T, own.T).T
                continue
            hat = np.column_stack([root, axes * np.sqrt(1 - share)])
            if len(hat) <= hat.shape[1]:
                own[:] = np.linalg.solve(np.eye(len(hat)) - hat @ hat.T, own.T).T
            else:
                inner = (1 + _ROUNDING) * np.eye(hat.shape[1]) - hat.T @ hat
                own += np.linalg.solve(inner, (own @ hat).T).T @ hat.T
        return errors / root

    def slopes(
        self,
        targets: Floats,
        hidden: Booleans,
        penalties: Floats,
        prices: Floats | float = 0.0,
        design_effect: Floats | float = 1.0,
    ) -> Floats:
        """Targets by features: those of a refit without each target's `hidden` features.

        Each takes the penalty whose `deviances`, plus the `prices`, are least.
        """
        slopes = np.zeros(hidden.shape)
        prices = np.broadcast_to(prices, (len(targets), len(penalties)))
        effect = np.broadcast_to(design_effect, len(targets))
        counts, most = hidden.sum(axis=1), min(hidden.shape[1] / 2, len(self._eigenvalues))
        if (few := np.flatnonzero(counts <= most)).size:
            coordinates, along = np.empty((2, len(few), len(self._eigenvalues)))
            along[:], sizes = self._along(targets[few])
            for own in self._alike(counts[few], len(penalties)):
                refits = _Refits(self, along[own], sizes[own], hidden[few[own]], penalties)
                best = (refits.deviances(effect[few[own]]) + prices[few[own]]).argmin(axis=1)
                coordinates[own] = refits.coordinates(best)
            slopes[few] = self._to_features(coordinates) * ~hidden[few]
        for at in np.flatnonzero((counts > most) & (counts < hidden.shape[1])):
            smaller, visible = Ridge(self.values[:, ~hidden[at]], self._weights), ~hidden[at]
            alone = targets[[at]], hidden[[at]][:, visible], penalties, prices[at], effect[at]
            slopes[at, visible] = smaller.slopes(*alone)[0]
        return slopes

    def deviances(self, targets: Floats, penalties: Floats) -> Floats:
        """Targets by penalties: minus twice the log marginal likelihood, with all features."""
        nothing = np.zeros((len(targets), len(self.centre)), dtype=bool)
        return _Refits(self, *self._along(targets), nothing, penalties).deviances(np.ones(1))

    def sums(self, values: Floats, slopes: Floats) -> Floats:
        """Sets of slopes by any rows, without an intercept."""
        return linear_sums(values, slopes) - (slopes @ self.centre)[:, None]

    def _alike(self, counts: Integers, n_penalties: int) -> Iterator[Integers]:
        """Batches of the masks that hide equally many features."""
        for count in np.unique(counts):
            same, cells = np.flatnonzero(counts == count), n_penalties * len(self._eigenvalues)
            yield from (
                same[some] for some in slices(len(same), _CELLS_AT_ONCE // (cells * (1 + count)))
            )

    def _left(self, penalties: Floats) -> Floats:
        """Penalties by axes: the share of a target that the fit leaves."""
        return penalties[:, None] / (self._eigenvalues + penalties[:, None])

    def _centred(self, targets: Floats) -> Floats:
        return (targets - (targets @ self._weights)[:, None]) * self._root

    def _along(self, targets: Floats) -> tuple[Floats, Floats]:
        """The targets' coordinates on the axes, and their sums of squares."""
        centred = self._centred(targets)
        sizes = np.square(centred).sum(axis=1)
        if self._is_dual:
            return centred @ self._axes, sizes
        crossed = np.hstack([centred @ block for _, block in self._blocks()])
        return crossed @ self._axes * self._inverse_root, sizes

    def _residuals(self, targets: Floats, left: Floats, rows: Booleans | slice) -> Floats:
        centred, axes = self._centred(targets), self._of_rows
        kept = (left - (not self._is_dual))[:, None] * (centred @ axes)
        flat = kept.reshape(-1, axes.shape[1]) @ axes[rows].T
        return flat.reshape(*kept.shape[:2], -1) + (not self._is_dual) * centred[:, rows]

    @cached_property
    def _of_rows(self) -> Floats:
        """Rows by axes: the left singular vectors."""
        if self._is_dual:
            return self._axes
        return self._scaled(slice(None)) @ (self._axes * self._inverse_root)

    def _of_features(self, features: Integers) -> Floats:
        """Some features by axes: the right singular vectors."""
        if self._is_dual:
            return self._scaled(features).T @ self._axes * self._inverse_root
        return self._axes[features]

    def _to_features(self, coordinates: Floats) -> Floats:
        if not self._is_dual:
            return coordinates @ self._axes.T
        duals = coordinates * self._inverse_root @ self._axes.T
        return np.hstack([duals @ block for _, block in self._blocks()])

    def _scaled(self, features: Integers | slice) -> Floats:
        return (self.values[:, features] - self.centre[features]) * self._root[:, None]

    def _blocks(self) -> Iterator[tuple[slice, Floats]]:
        for some in slices(len(self.centre), _CELLS_AT_ONCE // len(self.values)):
            yield some, self._scaled(some)


class _Refits:
    """Of targets whose masks hide equally many features. Arrays start with targets by penalties."""

    def __init__(
        self, ridge: Ridge, along: Floats, sizes: Floats, hidden: Booleans, penalties: Floats
    ) -> None:
        features, left = np.nonzero(hidden)[1], ridge._left(penalties)
        shape = len(hidden), 1, len(features) // len(hidden), along.shape[1]
        own = ridge._of_features(features).reshape(shape)
        self._full = along[:, None] * (1 - left) * ridge._inverse_root
        self._pulls = own * (left - ridge._is_dual)[None, :, None]
        block = self._pulls @ own.mT + (ridge._is_dual + _ROUNDING) * np.eye(shape[2])
        lost = own @ self._full[..., None]
        self._solved = np.linalg.solve(block, lost)
        outside = np.maximum(sizes - np.square(along).sum(axis=1), 0)
        self._misfit = (outside + 1e-300)[:, None] + np.square(along) @ left.T
        self._misfit += np.abs(penalties * (lost * self._solved).sum(axis=(2, 3)))
        self._complexity = np.linalg.slogdet(block)[1] - np.log(left).sum(axis=1)
        self._n_rows = len(ridge._weights) - 1

    def deviances(self, design_effect: Floats) -> Floats:
        return self._n_rows / design_effect[:, None] * np.log(self._misfit) + self._complexity

    def coordinates(self, best: Integers) -> Floats:
        at = np.arange(len(best)), best
        return self._full[at] - (self._solved[at].mT @ self._pulls[at])[:, 0]
