"""From censored follow-up to pseudo-outcomes whose conditional mean is the outcome's.

They are doubly robust: right if either the hazards of the events or that of censoring are modelled
rightly. Time runs in steps. At the start of a step a row may be censored, and during it an event
may happen.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.data.outcomes.follow_up import CENSORED, COMPETING, EVENT, FollowUp
from leftout.estimand.pooled_residuals import CensoringEffects
from leftout.learners.additive import fit_additive
from leftout.learners.fitted import Fitted
from leftout.learners.training import Training

_ROWS_AT_ONCE = 10_000
_POWERS = np.array([1, 2])


@dataclass(frozen=True)
class _Hazard:
    """A baseline for each step, times factors for the whole time and for each half of it."""

    baseline: Floats
    factors: Sequence[tuple[Booleans, Fitted]]

    def __call__(self, table: Training, rows: Integers) -> Floats:
        """Rows by steps."""
        hazard, inputs = np.tile(self.baseline, (len(rows), 1)), table.inputs.take(rows)
        for steps, model in self.factors:
            hazard[:, steps] *= model.in_full(inputs)
        return np.minimum(hazard, 1)


class PseudoOutcomes(NamedTuple):
    """Rows by horizons."""

    first: Floats
    second: Floats
    """For the outcome, and for its square."""
    censoring: Floats
    """The cumulative hazard of censoring, averaged over the interval that ends at the horizon."""


class _Chances(NamedTuple):
    """Rows by steps."""

    event: Floats
    competing: Floats
    """The hazards of the event and of competing ones."""
    seen: Floats
    """The chance of being uncensored."""


class _Steps(NamedTuple):
    ends: Floats
    """The time at which each step ends. Every horizon is among them."""
    survived: Integers
    """How many whole steps each row came through."""
    event_times: Floats
    """Steps by 2: the mean of the times of the events in a step, and of their squares."""


def pseudo_outcomes(
    table: Training, follow_up: FollowUp, training: Integers, seed: int
) -> PseudoOutcomes:
    """For all rows of the table, from one set of hazards that is fitted to the `training` rows."""
    settings, rng = table.settings.censoring, np.random.default_rng(seed)
    steps = _steps(follow_up, training, settings.time_steps)
    rows = table.settings.stack.regression_rows(training, len(table.inputs.owner), rng)
    sample, ending = table.take(rows), follow_up.ending[rows, None]
    step, survived = np.arange(len(steps.ends)), steps.survived[rows, None]
    at_risk, last = step < survived + (ending != CENSORED), step == survived
    event = _fit_hazard(sample, at_risk, last & (ending == EVENT))
    competing = _fit_hazard(sample, at_risk, last & (ending == COMPETING))
    censoring = _fit_hazard(sample, step <= survived, last & follow_up.lost[rows, None])
    moments = np.empty((2, len(table), len(follow_up.horizons)))
    cumulative = np.empty(moments.shape[1:])
    in_interval = np.eye(len(follow_up.horizons))[np.searchsorted(follow_up.horizons, steps.ends)]
    for part in slices(len(table), _ROWS_AT_ONCE):
        some = np.arange(len(table))[part]
        seen = np.cumprod(1 - censoring(table, some), axis=1)
        chances = _Chances(
            event(table, some),
            competing(table, some),
            np.maximum(seen, settings.least_chance_of_follow_up),
        )
        cumulative[part] = -np.log(chances.seen) @ (in_interval / in_interval.sum(axis=0))
        own, own_steps = follow_up.take(some), steps._replace(survived=steps.survived[part])
        for at, horizon in enumerate(follow_up.horizons):
            moments[:, part, at] = _augmented(own.until(horizon), own_steps, chances).T
    return PseudoOutcomes(moments[0], moments[1], cumulative)


def censoring_effects(table: Training, cumulative: Floats) -> CensoringEffects:
    """The logarithm of the rows' cumulative hazards, regressed on the inputs nearest to it."""
    settings, rng = table.settings, np.random.default_rng(0)
    rows = settings.stack.regression_rows(np.arange(len(table)), len(table.inputs.owner), rng)
    # The earliest interval with any censoring is the least affected by the cap on the weights.
    first = np.argmax(cumulative.min(axis=0) > 0)
    relative = np.log(np.maximum(cumulative[rows, first], 1e-12))
    values = table.inputs.take(rows).completed
    centre, relative = values.mean(axis=0), relative - relative.mean()
    closeness = np.abs(relative @ values) / (values.std(axis=0) + 1e-6)
    chosen = np.zeros(len(centre), dtype=bool)
    chosen[np.argsort(-closeness)[: settings.censoring.inputs_in_a_summary]] = True
    slopes = np.linalg.lstsq(values[:, chosen] - centre[chosen], relative, rcond=1e-3)[0]
    inputs = table.inputs.only(chosen)
    effects = (inputs.completed - centre[chosen]) * slopes
    return CensoringEffects(np.median(cumulative, axis=0), effects, inputs.owner)


def _steps(follow_up: FollowUp, training: Integers, count: int) -> _Steps:
    time = follow_up.time
    known = np.r_[time[training][time[training] < follow_up.horizon], follow_up.horizon]
    ends = np.unique(known)
    if len(ends) > count:
        ends = np.quantile(known, np.arange(1, count + 1) / count, method="higher")
    ends = np.union1d(ends, follow_up.horizons)
    # Censoring moves to the nearest edge, since rounding it one way would bias the risk.
    nearest = np.searchsorted((np.r_[0, ends[:-1]] + ends) / 2, time, side="right")
    censored = np.where(follow_up.lost, np.minimum(nearest, len(ends) - 1), len(ends))
    survived = np.where(follow_up.ending == CENSORED, censored, np.searchsorted(ends, time))

    events = training[follow_up.ending[training] == EVENT]
    n_events = np.bincount(survived[events], minlength=len(ends))[:, None]
    sums = [np.bincount(survived[events], time[events] ** power, len(ends)) for power in _POWERS]
    means = np.transpose(sums) / np.maximum(n_events, 1)
    return _Steps(ends, survived, np.where(n_events > 0, means, ends[:, None] ** _POWERS))


def _fit_hazard(sample: Training, at_risk: Booleans, happened: Booleans) -> _Hazard:
    """Given the baseline, a hazard is a rate, whose exposure is the expected number of events.

    So the additive model of rates and Breslow's baseline are fitted in turn.
    """
    weights, factors = sample.design.weights, []
    counts, relative = weights @ happened, at_risk.astype(np.float32)

    def baseline() -> Floats:
        return counts / np.maximum(weights @ relative, 1e-300)

    def rates_in(steps: Booleans) -> Training:
        return sample.as_rates(happened[:, steps].sum(axis=1), relative @ (baseline() * steps))

    always, early = np.ones(len(counts), dtype=bool), np.cumsum(counts) <= counts.sum() / 2
    enough = sample.settings.censoring.events_for_a_model
    if happened.sum() >= enough:
        rates = rates_in(always)
        terms = rates.screened().terms
        first = fit_additive(rates, terms)
        # The first model only frees the baseline of the rows' differences.
        relative = at_risk * first.in_full(sample.inputs)
        rates = sample.as_rates(happened.sum(axis=1), at_risk @ baseline())
        model = fit_additive(rates, terms, [first.outputs[0].found])
        relative = at_risk * model.in_full(sample.inputs)
        factors.append((always, model))
        for half in (early, ~early):
            if happened[:, half].sum() >= enough:
                model = fit_additive(rates_in(half), terms, [terms[:0]])
                relative[:, half] *= model.in_full(sample.inputs)
                factors.append((half, model))
    return _Hazard(baseline(), factors)


def _augmented(follow_up: FollowUp, steps: _Steps, chances: _Chances) -> Floats:
    """Rows by 2, at one horizon: the expected outcome, plus each step's surprise.

    A surprise is divided by the chance of having seen it. Without censoring the surprises add up to
    the outcome itself.
    """
    is_risk, n_rows = follow_up.target == "risk", len(follow_up.time)
    without_event = (0.0 if is_risk else follow_up.horizon) ** _POWERS
    with_event = np.ones_like(steps.event_times) if is_risk else steps.event_times
    ended, observed = follow_up.ending != CENSORED, follow_up.outcomes**_POWERS
    expected, surprises = np.tile(without_event, (n_rows, 1)), np.zeros((n_rows, 2))
    for step in reversed(range(np.searchsorted(steps.ends, follow_up.horizon) + 1)):
        event, competing = chances.event[:, step, None], chances.competing[:, step, None]
        total = np.maximum(event + competing, 1)
        event, competing = event / total, competing / total
        after = np.where((steps.survived == step)[:, None], observed, expected)
        neither = (1 - event - competing) * expected
        expected = event * with_event[step] + competing * without_event + neither
        weight = (step < steps.survived + ended) / chances.seen[:, step]
        surprises += (after - expected) * weight[:, None]
    return expected + surprises
