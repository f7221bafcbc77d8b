"""Score tests of many columns at once, whose p-values hold far into the tail.

Among 20,000 columns, a discovery rests on a p-value near 1e-6, where a normal approximation can be
wrong by orders of magnitude. So each score is shrunk for the skewness and kurtosis that it would
have if the column were shuffled. The design's sandwich variance has a veto wherever shuffling is
no model of the null: with weights or clusters, where the noise varies with the column, or where
too few rows could show that.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from leftout.arrays import Booleans, Floats
from leftout.data.design.sampling_design import SamplingDesign
from leftout.regression.directions import Directions
from leftout.settings.columns import ColumnSettings

_COLLINEAR = 1e-9


class ScoreTest(NamedTuple):
    """Arrays have one entry for each column."""

    statistic: Floats
    """Chi-squared under the null."""
    rank: Floats
    explained: Floats
    """The mean square of the outcome that lies along the directions."""
    score: Floats
    """Columns by directions and outputs, with the statistic as its squared length."""

    @property
    def p_value(self) -> Floats:
        return np.where(self.rank > 0, special.chdtrc(np.maximum(self.rank, 1), self.statistic), 1)


class ColumnTests(NamedTuple):
    linear: ScoreTest
    curved_z: Floats
    """One-sided, for any effect that is no line; minus infinity where a column can have none."""
    curved_statistic: Floats
    curved_explained: Floats
    """These two are of the more significant of the curved tests."""


class ColumnTester:
    """Of some centred residuals, rows by outputs, whose controls used up some rows and units."""

    def __init__(
        self,
        residuals: Floats,
        design: SamplingDesign,
        settings: ColumnSettings,
        rows_spent: int = 0,
        units_spent: float = 0.0,
    ) -> None:
        self._design, self._settings, self._spent = design, settings, rows_spent
        self._centred = residuals - design.mean(residuals)
        self._whitened = _whitened(self._centred, design.weights)
        units = len(design.shares(np.ones(len(design))))
        self._units_left = max(1 - units_spent / (units - 1), 1e-3)

    def __call__(self, bases: Directions) -> ColumnTests:
        """A U shape has a test of its own, which the finer directions would dilute."""
        directions, share = bases.values, self._settings.u_shaped_share
        linear = self._test(directions[:, bases.linear])
        u_shaped = self._test(directions[:, bases.u_shaped], trend=directions[:, 0])
        any_shape = self._test(directions[:, bases.u_shaped.start :], trend=directions[:, 0])
        # Šidák's combination, in which each test has its share of the error rate.
        with np.errstate(divide="ignore"):
            first, second = np.log1p(-u_shaped.p_value), np.log1p(-any_shape.p_value)
        p_value = -np.expm1(np.maximum(first / share, second / (1 - share)))
        z = -special.ndtri(np.maximum(p_value, 1e-300))
        is_u_shaped = first / share > second / (1 - share)
        explained = np.where(is_u_shaped, u_shaped.explained, any_shape.explained)
        statistic = np.where(is_u_shaped, u_shaped.statistic, any_shape.statistic)
        return ColumnTests(linear, z, statistic, explained)

    def _test(self, directions: Floats, trend: Floats | None = None) -> ScoreTest:
        """`directions` are columns by orthonormal directions by rows."""
        weights, n_rows, n_outputs = self._design.weights, *self._whitened.shape
        explained = np.square(directions @ (weights[:, None] * self._centred)).sum(axis=(1, 2))
        pulls, squares = weights[:, None] * self._whitened, np.square(directions)
        scores, n_directions = directions @ pulls, np.rint((squares @ weights).sum(axis=1))
        rank = n_directions * n_outputs

        z = np.abs(scores) / np.sqrt(np.square(pulls).sum(axis=0))
        each = _corrected_squares(z, directions, squares, pulls)
        shuffled = each.sum(axis=(1, 2))
        # As a share of its largest possible value it is an R², whose chi-squared is Bartlett's.
        most = np.maximum(np.minimum(n_directions, n_outputs), 1)
        units = np.maximum(n_rows - self._spent - (n_directions + n_outputs) / 2 - 1, 0)
        statistic = -most * units * np.log1p(-np.minimum(shuffled / (most * n_rows), 1 - 1e-12))

        vetoed = self._needs_sandwich(directions, squares, scores, trend)
        robust = self._sandwich(directions[vetoed], scores[vetoed], rank[vetoed])
        statistic[vetoed] = np.minimum(statistic[vetoed], robust)
        scale = statistic / np.maximum(shuffled, 1e-300)
        score = np.sign(scores) * np.sqrt(each * scale[:, None, None])
        return ScoreTest(statistic, rank, explained, score.reshape(len(score), -1))

    def _needs_sandwich(
        self, directions: Floats, squares: Floats, scores: Floats, trend: Floats | None
    ) -> Booleans:
        """Noise that grows along a `trend` shows far sooner than noise that grows at both ends."""
        design, settings = self._design, self._settings
        if design.n_clusters is not None or not np.isclose(design.effective_rows, len(design)):
            return np.ones(len(directions), dtype=bool)
        residuals = self._whitened.T - scores.transpose(0, 2, 1) @ directions
        noise = np.square(residuals).sum(axis=1)
        is_uneven = _z(squares.sum(axis=1), noise) > settings.uneven_noise
        along = np.square(scores.mT @ directions).sum(axis=1)
        is_uneven |= _units_behind(along, design) < settings.rows_for_even_noise
        if trend is None:
            return is_uneven
        return is_uneven | (np.abs(_z(trend, np.sqrt(noise))) > settings.trending_noise)

    def _sandwich(self, directions: Floats, scores: Floats, rank: Floats) -> Floats:
        """Welch's test along the observed score, which never overstates Hotelling's.

        Its degrees of freedom are the rows or clusters that the variance rests on.
        """
        design, along = self._design, scores.mT @ directions
        products = np.einsum("con,con->nc", along, self._whitened.T - along)
        behind = _units_behind(np.square(along).sum(axis=1), design)
        freedom = np.clip(behind - 1, 1, design.degrees_of_freedom)
        variance = design.variance_of_mean(products) * behind / np.maximum(behind - 1, 1e-3)
        ratio = np.square(scores).sum(axis=(1, 2)) ** 2 * self._units_left / (variance + 1e-300)
        return (freedom + rank / 2 - 1) * np.log1p(ratio / freedom)


def _units_behind(squares: Floats, design: SamplingDesign) -> Floats:
    """Satterthwaite's count of rows or clusters, for each row of squared directions."""
    parts = design.shares((squares * design.relative_weights).T).T
    parts /= parts.sum(axis=1, keepdims=True) + 1e-300
    return 1 / np.maximum(np.square(parts).sum(axis=1), 1 / len(design))


def _whitened(centred: Floats, weights: Floats) -> Floats:
    """Uncorrelated combinations of the outputs. Probabilities that sum to one lose one."""
    sizes, axes = np.linalg.eigh(centred.T * weights @ centred)
    kept = sizes > _COLLINEAR * sizes.max() + 1e-300
    return centred @ axes[:, kept] / np.sqrt(sizes[kept])


def _corrected_squares(z: Floats, directions: Floats, squares: Floats, pulls: Floats) -> Floats:
    """Cramér's series for the tail, in the form of Bernstein's bound, which keeps it increasing."""
    n_rows, unit = len(pulls), pulls / np.sqrt(np.square(pulls).sum(axis=0))
    third = np.einsum("cdn,cdn->cd", squares, directions) / n_rows
    fourth = np.einsum("cdn,cdn->cd", squares, squares) / n_rows - 3
    skewness = np.abs(third[..., None] * np.sum(unit**3, axis=0))
    kurtosis = fourth[..., None] * (np.sum(unit**4, axis=0) - 3 / n_rows)
    beyond_skewness = np.maximum(kurtosis - 5 / 3 * skewness**2, 0)
    return z**2 / (1 + skewness * z / 3 + beyond_skewness * z**2 / 12)


def _z(first: Floats, second: Floats) -> Floats:
    """The correlation of each pair of rows, in standard errors."""
    first, second = (one - one.mean(axis=1, keepdims=True) for one in (first, second))
    sizes = np.square(first).sum(axis=1) * np.square(second).sum(axis=1)
    return (first * second).sum(axis=1) * np.sqrt(first.shape[1] / (sizes + 1e-200))
