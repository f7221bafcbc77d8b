"""The functions of one column on which its slope or its curve is fitted."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from leftout.arrays import Booleans, Floats
from leftout.settings.findings import CurveSettings

_FITTED_TAIL, _SHOWN_TAIL = 0.005, 0.025
"""The shares of rows at either end that lie beyond the spline, and beyond what is shown of it."""
_MOST_PLACES = 25


@dataclass(frozen=True)
class ColumnBasis:
    """Indicators of some values and of a gap, and a B-spline for all other values.

    Beyond its outer knots the spline goes on as two lines of their own, so that a far value
    cannot bend it.
    """

    points: Floats
    knots: Floats
    """With both ends. Empty where every value is one of the points."""
    degree: int = 1
    has_tails: bool = False
    is_discrete: bool = False
    """Whether the spline only takes care of a few rare values, and is not worth showing."""

    def __call__(self, cells: Floats) -> Floats:
        """Rows by functions. One function is left out, since an intercept stands for it."""
        cells = np.asarray(cells, dtype=float)
        functions = [self._spline(cells), cells[:, None] == self.points, np.isnan(cells)[:, None]]
        return np.hstack(functions, dtype=float)[:, 1:]

    def on_spline(self, cells: Floats) -> Booleans:
        return ~np.isnan(cells) & ~np.isin(cells, self.points)

    def _spline(self, cells: Floats) -> Floats:
        from scipy.interpolate import BSpline

        if not len(self.knots):
            return np.empty((len(cells), 0))
        low, high, on_spline = self.knots[0], self.knots[-1], self.on_spline(cells)
        scaled = np.where(on_spline, (cells - low) / (high - low), 0)
        knots = np.pad((self.knots - low) / (high - low), self.degree, "edge")
        each = np.eye(len(knots) - self.degree - 1)
        functions = BSpline.construct_fast(knots, each, self.degree)(scaled.clip(0, 1))
        if self.has_tails:
            functions = np.column_stack([functions, scaled.clip(None, 0), (scaled - 1).clip(0)])
        return np.asarray(functions * on_spline[:, None])


def level_basis(cells: Floats) -> ColumnBasis:
    return ColumnBasis(np.unique(_observed(cells)), knots=np.empty(0))


def line_basis(cells: Floats) -> ColumnBasis:
    ends = np.unique(_observed(cells))
    return ColumnBasis(np.empty(0), ends[[0, -1]]) if len(ends) > 1 else level_basis(cells)


def spline_basis(cells: Floats, settings: CurveSettings, halvings: int = 0) -> ColumnBasis:
    """A value that many rows hold, such as zero or a code of 999, need not lie on the curve."""
    observed = _observed(cells)
    values, counts = np.unique(observed, return_counts=True)
    frequent, padded = counts >= settings.fewest_rows, np.pad(counts, 1)
    is_spike = frequent & (counts >= settings.heavy_share * len(observed))
    is_spike &= counts >= settings.spike * np.maximum(padded[:-2], padded[2:])
    in_frequent = counts[frequent & ~is_spike].sum() / max(counts[~is_spike].sum(), 1)
    is_discrete = frequent.sum() <= settings.most_points and in_frequent >= settings.discrete_share
    is_point = frequent if is_discrete else is_spike
    points, other_values = values[is_point], values[~is_point]
    if len(other_values) < 2:
        return level_basis(cells)
    others = observed[~np.isin(observed, points)]
    knots = _knots(others, len(other_values), halvings, settings)
    if is_discrete or len(others) < settings.rows_for_a_cubic or len(knots) < 2:
        return ColumnBasis(points, other_values[[0, -1]], is_discrete=bool(is_discrete))
    return ColumnBasis(points, knots, degree=3, has_tails=True)


def places_on(basis: ColumnBasis, cells: Floats, settings: CurveSettings) -> Floats:
    """Where to show a curve: at points that several rows hold, and at round values of the spline.

    A quantile is one row's value, so it is rounded to about the distance from its neighbours.
    """
    observed = _observed(cells)
    values, counts = np.unique(observed, return_counts=True)
    points = values[np.isin(values, basis.points) & (counts >= settings.fewest_rows)]
    others = observed[basis.on_spline(observed)]
    count = min(len(others) // settings.fewest_rows, _MOST_PLACES)
    if count < 2 or basis.is_discrete:
        return points
    tail = max(_SHOWN_TAIL, settings.fewest_rows / 2 / len(others))
    quantiles = np.unique(np.quantile(others, np.linspace(tail, 1 - tail, count)))
    if len(quantiles) < 2:
        return points
    decimals = -np.floor(np.log10(np.gradient(quantiles))).astype(int)
    if (others == others.round()).all():
        decimals = np.minimum(decimals, 0)
    rounded = np.array(list(map(round, quantiles.tolist(), decimals.tolist())))
    fitted = (rounded >= basis.knots[0]) & (rounded <= basis.knots[-1])
    return np.union1d(points, rounded[fitted])


def _knots(cells: Floats, n_values: int, halvings: int, settings: CurveSettings) -> Floats:
    wanted = round(settings.segments_per_root * len(cells) ** (1 / 3))
    wanted = min(wanted, settings.most_segments) * 2**halvings
    n_segments = max(min(wanted, len(cells) // settings.rows_per_segment, n_values - 3), 1)
    # Equal shares of rows would leave long pieces in the tails of a bell-shaped column.
    equal = np.linspace(_FITTED_TAIL, 1 - _FITTED_TAIL, n_segments + 1)
    normal = special.ndtr(np.linspace(1, -1, n_segments + 1) * special.ndtri(_FITTED_TAIL))
    return np.unique(np.quantile(cells, (equal + normal) / 2))


def _observed(cells: Floats) -> Floats:
    return cells[~np.isnan(cells)].astype(float)
