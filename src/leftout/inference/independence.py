"""Signs that rows which were taken to be independent are not.

Dependence misleads a test only where both of its sides have it: the outcome's residuals, and some
column. So every sign asks for both. All work on ranks, which no outlier can sway.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from leftout.arrays import Floats, Integers
from leftout.caching import cached_property
from leftout.data.columns.encoding import encode
from leftout.data.design.order import centred_ranks
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.sample import Sample
from leftout.regression.basis import Basis
from leftout.regression.forward import Selector
from leftout.regression.ridge import Ridge
from leftout.regression.screening import leading_components, screen
from leftout.settings import Settings

_ALMOST_NONE = np.array([1e-4])


class Rows:
    """A stretch of a sample's distinct rows, and what a quick regression leaves of the outcome."""

    def __init__(self, sample: Sample, settings: Settings) -> None:
        self._settings, self._regression = settings.independence, settings.regression
        n_columns = min(len(sample.columns), self._settings.most_columns)
        places = np.arange(len(sample.design))
        if (copies := sample.design.clusters) is not None:
            places = np.sort(np.unique(copies, return_index=True)[1])
        count = min(len(places), self._settings.most_cells // n_columns)
        self.places = places[(len(places) - count) // 2 :][:count]
        self._design = SamplingDesign.of(np.ones(count))
        targets = sample.outcome.take(self.places).targets
        self.outcome = centred_ranks(leading_components(targets, self._design, 1)[0])
        evenly = np.linspace(0, len(sample.columns) - 1, n_columns).astype(int)
        self.columns = [
            replace(sample.columns[at], values=sample.columns[at].values[self.places])
            for at in evenly
        ]
        self.features = centred_ranks(np.column_stack([one.values for one in self.columns]))
        # A factor with pooled levels may be the unit, and would explain away its own dependence.
        unpooled = [one for one in self.columns if one.name not in sample.unused]
        self._explaining = unpooled or self.columns

    @cached_property
    def residuals(self) -> Floats:
        """Few terms are taken, since dependent rows make useless ones look good."""
        return self._left(self._settings.few_terms, with_lines=False)

    @cached_property
    def _fuller_residuals(self) -> Floats:
        """Where a table is sorted by its columns, whatever is missed of them is in order too."""
        return self._left(self._settings.many_terms, with_lines=True)

    def _left(self, most_terms: int, *, with_lines: bool) -> Floats:
        basis, design = self._basis, self._design
        left = self.outcome - _means(self.outcome, self._cells)
        affordable = len(left) // self._settings.rows_for_a_term
        if with_lines and basis.values.shape[1] <= 2 * affordable:
            ridge, nothing = (
                Ridge(basis.values, design.weights),
                np.zeros((1, basis.values.shape[1]), bool),
            )
            left -= ridge.sums(basis.values, ridge.slopes(left[None], nothing, _ALMOST_NONE))[0]
        selector = Selector(basis.features, design.relative_weights, design)
        left -= selector(left[None], basis.prices, min(most_terms, affordable)).fitted[0]
        return centred_ranks(left - _means(left, self._cells))

    @cached_property
    def _basis(self) -> Basis:
        inputs, settings = encode(self._explaining), self._settings
        quick = replace(self._regression, most_multiplications=settings.multiplications)
        terms = screen(inputs, self.outcome[:, None], self._design, quick).terms
        return Basis(inputs, terms[: settings.basis_cells // len(inputs)], quick)

    @cached_property
    def _cells(self) -> Integers:
        """Those of a factorial design, whose replicates stand together and share their mean."""
        settings, cells = self._settings, np.zeros(len(self.outcome), dtype=int)
        most = min(len(cells) // settings.rows_in_a_cell, settings.most_factorial_cells)
        codes = (pd.factorize(one.values, use_na_sentinel=False)[0] for one in self._explaining)
        few = [one for one in codes if one.max() < most]
        for own in sorted(few, key=lambda one: -_means(self.outcome, one).var()):
            finer = pd.factorize(cells * most + own)[0]
            cells = finer if finer.max() < most else cells
        return cells

    def depend_along(self, order: Integers, sorted_by: list[int]) -> bool:
        """Whether neighbours in an order are more alike than rows a little further on.

        A table that is sorted by a column shows at most a slow drift, which both distances share.
        Fine detail along that column is its effect.
        """
        settings = self._settings
        if len(order) < settings.fewest_rows:
            return False
        of_columns = self._nearness(np.delete(self.features, sorted_by, axis=1)[order])
        needed = max(settings.least_correlation, settings.z_for_neighbours / np.sqrt(len(order)))
        if not (is_dependent := of_columns[0] > needed).any():
            return False
        of_residuals = self._nearness(self._fuller_residuals[order, None])
        # A score is the product of both sides, and so are its autocorrelations.
        design_effects = 1 + 2 * (of_columns * of_residuals).sum(axis=0)
        many = np.quantile(design_effects, settings.affected_columns, method="higher")
        matters = (
            many > settings.design_effect
            or design_effects[is_dependent].max() > settings.design_effect_of_one
        )
        return bool(of_residuals[0, 0] > needed and matters)

    def _nearness(self, values: Floats) -> Floats:
        """Lags by columns: the share by which rows so far apart are closer than rows further on."""
        far = min(self._settings.far_rows, len(values) // 5)
        *near, a, b, c = (
            np.square(values[lag:] - values[:-lag]).mean(axis=0)
            for lag in (*range(1, 1 + far // 2), far - 1, far, far + 1)
        )
        # A column that changes in few rows only says how the table is sorted.
        changes = np.count_nonzero(np.diff(values, axis=0), axis=0)
        nearness = 1 - np.array(near) / ((a + b + c) / 3 + 1e-300)
        return np.where(changes >= self._settings.fewest_changes, nearness, 0)

    def depend_within(self, codes: Integers, apart_from: int | None, *, is_measured: bool) -> bool:
        """Whether rows with one code are more alike than those with neighbouring codes.

        So a column that is an amount, on which others depend smoothly, passes. -1 is no code. A
        measurement that repeats stands for a unit only where most columns repeat with it.
        """
        settings, sizes = self._settings, np.bincount(codes + 1)[codes + 1]
        has_code = (codes >= 0) & (sizes <= settings.largest_unit * len(codes))
        tied = settings.tied_measurements if is_measured else settings.tied_labels
        if np.mean(has_code & (sizes > 1)) < tied:
            return False
        codes = np.unique(codes[has_code], return_inverse=True)[1]
        count = codes.max(initial=0) + 1
        if count < settings.fewest_units or len(codes) - count < settings.fewest_units:
            return False
        features = np.delete(self.features, [] if apart_from is None else [apart_from], axis=1)
        correlation, p_value = _within(features[has_code], codes)
        is_shared = (correlation > settings.shared_by_a_column) & (p_value < settings.level)
        if is_shared.sum() < max(is_measured * max(len(is_shared) / 2, 3), 1):
            return False
        correlation, p_value = _within(self.residuals[has_code, None], codes)
        level = settings.level if is_measured else settings.level_for_labels
        return bool(correlation[0] > settings.least_correlation and p_value[0] < level)

    def have_near_copies(self) -> bool:
        """Whether most rows have a few others that are far nearer than all the rest, in many
        columns and in the residuals, as a subject's visits are."""
        settings = self._settings
        is_measured = [
            one.levels is None and len(pd.unique(one.values)) > 10 for one in self.columns
        ]
        values = self.features[: settings.rows_for_copies, is_measured].astype(np.float32)
        if values.shape[1] < settings.columns_for_copies or len(values) < settings.fewest_rows:
            return False
        sizes, asked = np.square(values).sum(axis=1), slice(settings.asked_for_copies)
        distances = sizes[asked, None] + sizes - 2 * values[asked] @ values.T
        np.fill_diagonal(distances, np.inf)
        nearest = np.sort(distances, axis=1)[:, : min(settings.far_rows, len(values) // 4)]
        jumps = nearest[:, 1:] > settings.jump * np.maximum(nearest[:, :-1], sizes.mean() / 1000)
        if jumps.any(axis=1).mean() < settings.share_with_copies:
            return False
        own, theirs = self.residuals[: len(distances)], self.residuals[distances.argmin(axis=1)]
        needed = settings.z_for_neighbours * np.sqrt(2 / len(own))
        return bool(own @ theirs > needed * (own @ own))


def _means(values: Floats, codes: Integers) -> Floats:
    return (np.bincount(codes, values) / np.bincount(codes))[codes]


def _within(values: Floats, codes: Integers) -> tuple[Floats, Floats]:
    """For each column, the correlation within codes and its p-value, by an F test in which the
    variance between codes comes from successive differences (von Neumann, 1941)."""
    sizes = np.bincount(codes)
    means = pd.DataFrame(values).groupby(codes).mean().to_numpy()
    freedom = len(codes) - len(sizes)
    within = np.square(values - means[codes]).sum(axis=0) / freedom + 1e-12
    weights = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
    squares = weights[:, None] * np.square(np.diff(means, axis=0))
    # The median is not moved by a few steps, such as those of a banded copy of the column.
    ratio = np.median(squares, axis=0) / special.chdtri(1, 0.5) / within
    excess = np.maximum(ratio - 1, 0)
    correlation = excess / (excess + 2 * weights.mean())
    return correlation, special.fdtrc(len(weights) / 3, freedom, ratio)
