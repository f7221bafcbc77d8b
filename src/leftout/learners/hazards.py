"""A hazard in steps of time: a baseline, times a shared factor, times any factors of periods.

The chance of an event in a step is `1 - exp(-hazard)`, which is the complementary log-log model.
Given the baseline, a factor is a rate, so whatever learns rates can learn it.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.encoding import Encoded
from leftout.data.outcomes.risk_sets import RiskSets
from leftout.learners.additive import Additive, additive_on
from leftout.learners.fitted import Fitted
from leftout.learners.training import Training
from leftout.regression.basis import Basis
from leftout.regression.forward import Selector
from leftout.regression.likelihoods import ProportionalHazards
from leftout.regression.search import Search

_MOST_RESCALING = 2
_LEAST_EXPOSURE = 1e-6
"""A row that was never at risk keeps its place, so that all fits share one basis."""


@dataclass(frozen=True)
class Hazard:
    baseline: Floats
    shared: Fitted | None = None
    periods: tuple[tuple[int, int, Fitted], ...] = ()
    """The first step, the step after the last, and the factor of each."""

    def __call__(self, rows: Encoded, masks: Booleans, edges: Integers) -> Floats:
        """Masks by rows by runs of steps. Their `edges` include those of the periods."""
        starts = edges[:-1]
        hazard = np.tile(np.add.reduceat(self.baseline, starts), (len(masks), len(rows), 1))
        if self.shared is not None:
            hazard *= self.shared.unprojected(rows, masks)
        for first, stop, factor in self.periods:
            hazard[..., (first <= starts) & (starts < stop)] *= factor.unprojected(rows, masks)
        return hazard

    def in_steps(self, rows: Encoded) -> Floats:
        """Rows by steps, with nothing left out."""
        return self._in_full(rows, np.arange(len(self.baseline) + 1))

    def relative(self, rows: Encoded) -> Floats:
        """The shared factor."""
        return np.ones(len(rows)) if self.shared is None else self.shared.in_full(rows)[:, 0]

    def rates(self, training: Training, sets: RiskSets) -> Training:
        """The rows as the rates from which the shared factor is learned."""
        relative = self.relative(training.inputs)
        sets = sets.baseline(training.design.weights, relative)[1]
        exposure = np.zeros(len(training)) if self.periods else sets.over_time(self.baseline)
        for first, stop, factor in self.periods:
            own = sets.over_time(self.baseline * _within(first, stop, len(self.baseline)))
            exposure += own * factor.in_full(training.inputs)[:, 0]
        without_event = max(1 - float(training.design.weights @ sets.happened), 1e-9)
        rates = as_rates(training, sets.happened, exposure, relative)
        return replace(rates, share_without_event=without_event)

    def with_shared(self, shared: Fitted, sample: Training) -> "Hazard":
        """With another shared factor, at the level at which as many of these rows have the event.

        A flexible learner is high at the very rows whose early events it saw, and those had little
        exposure. New rows there have all of it, so the level that it learned is too high.
        """
        edges = np.unique([0, len(self.baseline), *(first for first, _, _ in self.periods)])
        other = replace(self, shared=shared)
        before, after = (one._in_full(sample.inputs, edges).sum(axis=1) for one in (self, other))
        surviving = sample.design.mean(np.exp(-before))

        def excess(level: float) -> float:
            return float(sample.design.mean(np.exp(-level * after)) - surviving)

        levels = np.geomspace(1 / _MOST_RESCALING, _MOST_RESCALING, 41)
        level = np.interp(0, [-excess(one) for one in levels], levels)
        return replace(other, baseline=level * self.baseline)

    def portable(self, rows: Encoded, masks: Booleans) -> "Hazard":
        return replace(self, shared=self.shared and self.shared.portable(rows, masks))

    def _in_full(self, rows: Encoded, edges: Integers) -> Floats:
        return self(rows, np.zeros((1, rows.owner.max() + 1), dtype=bool), edges)[0]


def as_rates(
    training: Training, happened: Booleans, exposure: Floats, relative: Floats
) -> Training:
    """An event after next to no exposure would have a rate that outweighs all others in any squared
    error. So the earliest events share their mean exposure, which leaves the likelihood's score
    nearly as it was. Early is judged by each row's own `relative` hazard."""
    usual = np.minimum(exposure.max(), 1 / relative)
    is_early = happened & (exposure < training.settings.hazards.early_share * usual)
    if is_early.any():
        exposure = np.where(is_early, np.mean((exposure / usual)[is_early]) * usual, exposure)
    return training.as_rates(happened, exposure + _LEAST_EXPOSURE * exposure.max())


def fit_hazard(sample: Training, sets: RiskSets) -> Hazard:
    """With additive models as its factors."""
    if sets.happened.sum() < sample.settings.hazards.events_for_a_model:
        return Hazard(sets.baseline(sample.design.weights, np.ones(len(sample)))[0])
    return _HazardFit(sample, sets).hazard()


class _HazardFit:
    def __init__(self, sample: Training, sets: RiskSets) -> None:
        self._sample, self._sets, self._settings = sample, sets, sample.settings.hazards
        self._weights = sample.design.relative_weights
        self._adapt_to(np.ones(len(sample)))
        self._first = self._rates(np.ones(sets.n_steps))
        self._basis = Basis(sample.inputs, self._first.screened().terms, sample.settings.regression)
        self._search = Search(self._basis)

    def hazard(self) -> Hazard:
        (rates,) = self._first.responses()
        found, sparse_fit = self._search(rates)
        if len(found):
            # Those at high risk leave first, which the first baseline took for a falling hazard.
            index = np.log(np.maximum(rates.target - sparse_fit.residuals, 1e-9))[None]
            cox = ProportionalHazards(self._sets)
            stretch = cox.slopes(index, self._weights, np.ones(1), index[0])
            self._adapt_to(np.exp((1 + stretch) @ index))
        model = additive_on(self._search, self._rates(np.ones(self._sets.n_steps)), [found])
        self._adapt_to(model.in_full(self._sample.inputs)[:, 0])
        if not self._changes_over_time():
            return Hazard(self._baseline, model)
        periods = tuple((*own, self._of_a_period(*own)) for own in pairwise(self._edges()))
        return Hazard(self._baseline * self._levels(periods), model, periods)

    def _adapt_to(self, relative: Floats) -> None:
        self._baseline, self._sets = self._sets.baseline(self._weights, relative)
        self._relative = relative

    def _rates(self, steps: Floats, factor: Floats | float = 1.0) -> Training:
        sets = self._sets
        exposure, happened = (
            sets.over_time(self._baseline * steps),
            steps[sets.last] * sets.happened,
        )
        return as_rates(self._sample, happened > 0, exposure * factor, self._relative / factor)

    def _changes_over_time(self) -> bool:
        """Whether some term's effect has a trend in the rank of the event's time."""
        sets, counts = self._sets, self._sets.counts(self._weights)
        if sets.happened.sum() < 2 * self._settings.events_for_a_model:
            return False
        trend = (np.cumsum(counts) - counts / 2) / counts.sum() - 0.5
        expected, variance = (
            self._relative * sets.over_time(self._baseline * trend**power) for power in (1, 2)
        )
        if not variance.any():
            return False
        scores = self._weights * (sets.happened * trend[sets.last] - expected)
        weights = self._weights * (variance + _LEAST_EXPOSURE * variance.max())
        prices = self._basis.prices + self._settings.surcharge_of_a_trend
        selector = Selector(self._basis.features, weights, self._sample.design)
        return bool(len(selector(scores[None], prices, 1).of(0)))

    def _edges(self) -> list[int]:
        """Of periods with equally many events."""
        counts = np.cumsum(self._sets.counts(np.ones(len(self._sample))))
        n_periods = int(
            np.clip(counts[-1] // self._settings.events_in_a_period, 2, self._settings.most_periods)
        )
        cuts = 1 + np.searchsorted(counts, counts[-1] * np.arange(1, n_periods) / n_periods)
        return [0, *np.unique(cuts[counts[cuts - 1] < counts[-1]]).tolist(), len(counts)]

    def _of_a_period(self, first: int, stop: int) -> Additive:
        rates = self._rates(_within(first, stop, self._sets.n_steps), self._relative)
        # The shared factor has the fine detail, so one round of the search is enough.
        return additive_on(self._search, rates, [self._search.basis.terms[:0]])

    def _levels(self, periods: tuple[tuple[int, int, Additive], ...]) -> Floats:
        """For each step, what the baseline must be multiplied by once the periods have factors."""
        sets, at_risk = self._sets, self._weights * self._relative
        before, levels = sets.over_rows(at_risk), np.ones(sets.n_steps)
        for first, stop, factor in periods:
            after = sets.over_rows(at_risk * factor.in_full(self._sample.inputs)[:, 0])
            levels[first:stop] = (before / np.maximum(after, 1e-300))[first:stop]
        return levels


def _within(first: int, stop: int, n_steps: int) -> Floats:
    steps = np.arange(n_steps)
    return ((first <= steps) & (steps < stop)).astype(float)
