"""What each of very many columns adds to one baseline prediction, all in a few batches.

The baseline is the fit without the columns, or for those that screening dropped, the fit itself. A
column's own directions are residualised on controls, tested, and fitted within each training fold.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.caching import cached_property
from leftout.data.outcomes.links import Link
from leftout.estimand.contrast import Contrast
from leftout.estimand.losses import RSquared
from leftout.estimand.predictions import Predictions
from leftout.inference.assessment import Assessment, Influence, allowance_for, seed_deviations
from leftout.inference.column_tests import ColumnTester, ColumnTests
from leftout.inference.controls import Sides, controls_for
from leftout.inference.estimates import Evidence, ScoreTests
from leftout.inference.held_out import HeldOut
from leftout.inference.missed_signal import MissedSignal
from leftout.inference.residualisation import orthonormal, units_used
from leftout.regression.directions import Directions, own_directions
from leftout.regression.screening import centred_within_range
from leftout.settings.columns import ColumnSettings

_LEAST_MEAN = 0.02
"""Of the average. A linear fit may leave the range of a chance or a rate, and is kept inside."""


class Fold(NamedTuple):
    repeat: int
    training: Booleans
    held_out: Booleans


class Columnwise:
    """In one population. `whole` is of any question to the same fit, for what all terms share."""

    def __init__(
        self, held_out: HeldOut, baseline: int, folds: Sequence[Fold], link: Link, whole: Assessment
    ) -> None:
        assert held_out.inputs is not None
        self._held_out, self._mask, self._link, self._whole = held_out, baseline, link, whole
        self._measure, self._settings = held_out.question.measure, held_out.settings.columns
        rows = self._rows = held_out.inside
        self._population = held_out.population.take(rows)
        self._design = self._population.design
        self._inputs = (
            held_out.inputs if len(rows) == len(held_out.inputs) else held_out.inputs.take(rows)
        )
        self._folds = [Fold(one.repeat, one.training[rows], one.held_out[rows]) for one in folds]
        self._base = held_out.mean(baseline, rows)
        self._hidden = held_out.question.masks[baseline]

    def assess(
        self, columns: Integers, keeps_influence: bool, advance: Callable[[float], None]
    ) -> Assessment:
        held_out, weights = self._held_out, self._design.weights
        controls = self._controls(columns)
        errors = self._population.targets - self._base
        errors = errors - self._design.mean(errors)
        errors -= controls.T @ (controls * weights @ errors)
        rows = np.arange(len(weights))
        tested = self._population.tested_residuals(errors, self._base, rows)
        tested = tested - controls.T @ (controls * weights @ tested)
        spent = units_used(controls, self._design)
        tester = ColumnTester(tested, self._design, self._settings, len(controls), spent)

        parts, places = [], []
        for own in own_directions(self._inputs, columns, held_out.settings.regression):
            directions = own.orthonormal(weights, controls, self._proxies_of(own))
            departures, error = held_out_departures(
                directions, errors, self._folds, weights, self._settings
            )
            parts.append(self._assessed(departures, error, tester(directions), keeps_influence))
            places.append(own.columns)
            advance(len(own.columns) / len(columns))
        order = np.argsort(np.concatenate(places))[np.argsort(np.argsort(columns))]
        return self._allowing_for_products(Assessment.concat(parts, order), columns)

    def _controls(self, columns: Integers) -> Floats:
        """Orthonormal directions by rows: the baseline, and terms of the columns that stay.

        Their error is shared by thousands of tests. So they are also chosen for the principal
        components of the tested columns, which show a confounder far sooner than any one does.
        """
        held_out, owner = self._held_out, self._inputs.owner
        hidden = held_out.on_inputs(self._hidden) | np.isin(owner, columns)
        if hidden.all():
            return np.empty((0, len(self._rows)))
        search = held_out.search
        lines = search.basis.values[:, np.isin(owner, columns) & self._inputs.is_even]
        outcomes = np.hstack(
            [
                search.population.targets,
                search.population.targets - held_out.mean(self._mask, search.rows),
            ]
        )
        sides = Sides(hidden[None], _leading_scores(lines, self._settings.components), outcomes.T)
        terms = search.terms[controls_for(held_out, [sides])[0].terms]
        features = np.hstack([terms(self._inputs.completed), self._base])
        return orthonormal(features - self._design.mean(features), self._design.weights).T

    def _proxies_of(self, own: Directions) -> Floats | None:
        """Columns by inputs by rows: those of other visible columns that are closest to each."""
        if self._hidden[own.columns].all():
            return None
        visible, lines = self._visible_lines
        first = own.values[:, 0].astype(np.float32)
        first -= first.mean(axis=1, keepdims=True)
        closeness = np.abs(first @ lines) / (np.linalg.norm(first, axis=1, keepdims=True) + 1e-9)
        closeness[own.columns[:, None] == self._inputs.owner[visible]] = 0
        each, least = np.arange(len(first)), np.sqrt(2 * np.log(max(len(visible), 4)) / len(lines))
        proxies = np.zeros((len(first), self._settings.proxies, len(lines)))
        for rank in range(self._settings.proxies):
            best = closeness.argmax(axis=1)
            proxies[:, rank] = (
                lines.T[best] * np.sqrt(len(lines)) * (closeness[each, best, None] > least)
            )
            closeness[each, best] = 0
        return proxies[:, proxies.any(axis=(0, 2))]

    @cached_property
    def _visible_lines(self) -> tuple[Integers, Floats]:
        """The inputs, and their values at unit length."""
        visible = np.flatnonzero(~self._held_out.on_inputs(self._hidden) & self._inputs.is_even)
        lines = centred_within_range(
            self._inputs.only(visible), self._design, self._held_out.settings.regression
        )
        return visible, lines / (np.linalg.norm(lines, axis=0) + 1e-9)

    @cached_property
    def _baseline(self) -> Predictions:
        predictions, rows = self._held_out.predictions, self._rows
        own = predictions.held_out[[self._mask]][:, :, rows].astype(float)
        if self._hidden.all():
            own[:] = self._base
            # A constant is the same in all folds, so they need no levelling.
            predictions = replace(
                predictions, levels=None if predictions.levels is None else 0 * predictions.levels
            )
        return predictions.on(rows, self._possible(own))

    def _assessed(
        self, departures: Floats, error: Floats, tests: ColumnTests, keeps_influence: bool
    ) -> Assessment:
        """`error` is the mean squared error that fitting has added to each column's predictions."""
        population, design, measure = self._population, self._design, self._measure
        baseline, count, whole = self._baseline, len(departures), self._whole.evidence
        predictions = replace(baseline, held_out=self._possible(baseline.held_out + departures))
        of_baseline, baseline_influence = baseline.evaluate(measure, population, 0)
        each = [predictions.evaluate(measure, population, at) for at in range(count)]
        values, influence = map(np.array, zip(*each, strict=True))
        influence -= baseline_influence
        by_repeat = predictions.by_repeat(measure, population) - baseline.by_repeat(
            measure, population
        )
        sampling, seeds = design.variance_of_mean(influence.T), seed_deviations(by_repeat)
        variance = sampling + np.square(seeds).sum(axis=1)

        means = predictions.held_out.mean(axis=1)
        distance = np.square(means - baseline.held_out[0].mean(axis=0)).sum(axis=2) @ design.weights
        shortfall = self._cost(error + self._settings.beyond_the_basis * distance)
        resolution = 4 * self._cost(self._noise_in_a_slope(means)) * self._unevenness
        ones, is_conditional = np.ones(count), not self._hidden.any()
        evidence = Evidence(
            error_below=np.sqrt(variance),
            error_above=np.sqrt(variance + shortfall**2),
            resolution=resolution,
            total=whole.total[0] * ones,
            # The whole fit may have missed a column, so its worth is no ceiling.
            total_error=whole.most[0] * ones,
            most=whole.most[0] * ones,
            full=whole.full[0] * ones,
            full_error=whole.full_error[0] * ones,
            without=(whole.full[0] if is_conditional else np.nan) * ones,
            without_error=(whole.full_error[0] if is_conditional else np.nan) * ones,
        )
        return replace(
            self._whole,
            estimate=values - of_baseline,
            influence=self._on_all_rows(influence) if keeps_influence else None,
            plain_error=np.sqrt(sampling),
            plug_in=distance / measure.scale(population) if isinstance(measure, RSquared) else None,
            from_repeats=seeds,
            shortfall=shortfall,
            inflation=0 * ones,
            unseen=0 * ones,
            evidence=evidence,
            score_tests=self._score_tests(tests) if self._held_out.is_cross_fitted else None,
        )

    def _allowing_for_products(self, assessment: Assessment, columns: Integers) -> Assessment:
        if self._hidden.all():
            return assessment
        evidence, errors = assessment.evidence, self._population.targets - self._base
        noise = np.full(len(columns), self._design.unclustered_variance(errors).sum())
        limits = MissedSignal(self._held_out).of_products(columns, self._mask, noise)
        unseen = allowance_for(self._cost(limits) * self._unevenness, evidence.resolution)
        above = np.hypot(evidence.error_above, unseen)
        return replace(assessment, unseen=unseen, evidence=replace(evidence, error_above=above))

    def _on_all_rows(self, influence: Floats) -> Influence:
        spread = np.zeros((len(influence), len(self._held_out.population.design)), dtype=np.float32)
        spread[:, self._rows] = influence
        return Influence(((Contrast(np.eye(len(spread))), spread),))

    def _possible(self, means: Floats) -> Floats:
        if not self._link.is_curved:
            return means
        average = self._population.constant[0]
        highest = np.inf if self._link is Link.LOG else 1 - _LEAST_MEAN * (1 - average)
        means = np.clip(means, _LEAST_MEAN * average, highest)
        if self._link is Link.MULTINOMIAL and means.shape[-1] > 1:
            means /= means.sum(axis=-1, keepdims=True)
        return means

    @cached_property
    def _unevenness(self) -> float:
        return self._measure.unevenness(self._population, self._base)

    def _cost(self, errors: Floats) -> Floats:
        return self._measure.cost(self._population, self._base, errors)

    def _noise_in_a_slope(self, means: Floats) -> Floats:
        design = self._design
        residuals = (self._population.targets - means).transpose(1, 0, 2).reshape(len(design), -1)
        modelled = design.mean(np.square(residuals)) / design.effective_rows
        larger = np.maximum(design.variance_of_mean(residuals), modelled)
        return larger.reshape(len(means), -1).sum(axis=1)

    def _score_tests(self, tests: ColumnTests) -> ScoreTests:
        linear, settings = tests.linear, self._held_out.settings.inference
        worth = settings.score_bounds * (self._measure.least_cost(self._population) or 0.0)
        return ScoreTests(
            linear_statistic=linear.statistic,
            linear_rank=np.maximum(linear.rank, 1),
            linear_unit=worth * linear.explained / np.maximum(linear.statistic, 1e-9),
            learned_z=tests.curved_z,
            learned_unit=worth * tests.curved_explained / np.maximum(tests.curved_statistic, 1e-9),
            linear_share=settings.linear_share,
            linear_score=tuple(linear.score),
        )


def held_out_departures(
    directions: Directions,
    targets: Floats,
    folds: Sequence[Fold],
    weights: Floats,
    settings: ColumnSettings,
) -> tuple[Floats, Floats]:
    """Columns by repeats by rows by outputs; and the error that each column's slopes have added.

    Slopes are posterior means under a normal prior for each block of directions.
    """
    values, n_repeats = directions.values, 1 + max(one.repeat for one in folds)
    held_out, error = np.zeros((len(values), n_repeats, *targets.shape)), np.zeros(len(values))
    identity = np.eye(values.shape[1])
    for fold in folds:
        own = weights * fold.training
        share = own.sum() or 1.0
        centred = targets - own @ targets / share
        scores = values @ (own[:, None] * centred)
        # The directions are orthonormal on all rows, so only the few others need be multiplied.
        others = values[:, :, ~fold.training]
        products = identity - others * weights[~fold.training] @ others.mT
        noise = np.square(own) @ np.square(centred).sum(axis=1) + 1e-300
        squares = np.square(scores).sum(axis=2) / noise
        signal = _signal(directions, squares, settings)
        slopes = np.linalg.solve(products + (share / signal)[..., None] * identity, scores)
        held_out[:, fold.repeat, fold.held_out] = values[:, :, fold.held_out].mT @ slopes
        error += noise / share**2 * np.sum((squares > 0) * signal / (1 + signal), axis=1)
    return held_out, error / len(folds)


def _signal(directions: Directions, squares: Floats, settings: ColumnSettings) -> Floats:
    """James and Stein's estimate, for each block, of its slopes' squares over their variance."""
    signal = np.empty(squares.shape)
    for block in (directions.linear, directions.u_shaped, directions.finer):
        count = np.maximum((squares[:, block] > 0).sum(axis=1, keepdims=True), 1)
        signal[:, block] = squares[:, block].sum(axis=1, keepdims=True) / count - 1
    return np.maximum(signal, settings.least_signal)


def _leading_scores(lines: Floats, count: int) -> Floats:
    """Scores by rows, near the span of the first principal components, by power iteration."""
    scores = np.random.default_rng(0).standard_normal((len(lines), count), dtype=np.float32)
    for _ in range(3):
        scores = np.linalg.qr(lines @ (lines.T @ (scores - scores.mean(axis=0))))[0]
    return scores.T.astype(float)
