"""Risks and restricted means by each horizon, from one hazard for each cause."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.data.columns.encoding import Encoded
from leftout.data.outcomes.follow_up import FollowUp
from leftout.learners.fitted import Fitted
from leftout.learners.hazards import Hazard
from leftout.learners.progress import step_of
from leftout.learners.projection import KnownRows, Projected
from leftout.learners.training import Training
from leftout.regression.ridge import Ridge

_CELLS_AT_ONCE = 2**21
_RUNS = 20
"""Of steps. Within one, the causes' hazards are taken to keep their ratio."""


@dataclass(frozen=True)
class Risks(Fitted):
    hazards: tuple[Hazard, ...]
    """For each cause."""
    causes: tuple[int, ...]
    cause: int
    """The place of that of interest."""
    edges: Integers
    """Of the runs of steps that can be taken together."""
    worth: Floats
    """Runs by horizons: what an event in the run adds to the target."""
    without_event: Floats

    @classmethod
    def of(cls, hazards: tuple[Hazard, ...], follow_up: FollowUp, ends: Floats) -> "Risks":
        """`hazards` are those of `causes_in` the follow-up, in steps with these ends."""
        edges = [0, *(1 + np.searchsorted(ends, follow_up.horizons))]
        edges += [first for one in hazards for first, _, _ in one.periods]
        if len(hazards) > 1 or follow_up.target != "risk":
            edges += np.linspace(0, len(ends), _RUNS + 1).astype(int).tolist()
        cuts = np.unique(edges)
        causes, worth = causes_in(follow_up), worth_of_events(follow_up, ends[cuts[1:] - 1])
        return cls(hazards, causes, causes.index(follow_up.cause), cuts, *worth)

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        means = np.empty((len(masks), len(rows), len(self.without_event)), dtype=np.float32)
        for some in slices(len(masks), _CELLS_AT_ONCE // (len(rows) * len(self.worth))):
            each = [one(rows, masks[some], self.edges) for one in self.hazards]
            events = chances_of_events(each[self.cause], np.sum(each, axis=0))
            means[some] = self.without_event + events @ self.worth
        return means

    @property
    def own_hazard(self) -> Hazard:
        return self.hazards[self.cause]

    def base_learner(self, name: str) -> "Risks | None":
        """With this base learner in the place of every stack."""
        if not all(own := [one.shared.base_learner(name) for one in self.hazards if one.shared]):
            return None
        alone = iter(own)
        hazards = (replace(one, shared=one.shared and next(alone)) for one in self.hazards)
        return replace(self, hazards=tuple(hazards))

    def chosen(self) -> list[dict[str, Any]]:
        shared = self.own_hazard.shared
        return [{"share_of_additive": 1.0}] if shared is None else shared.chosen()

    def portable(self, rows: Encoded, masks: Booleans) -> "Risks":
        return replace(self, hazards=tuple(one.portable(rows, masks) for one in self.hazards))


def causes_in(follow_up: FollowUp) -> tuple[int, ...]:
    return tuple(sorted({follow_up.cause, *np.unique(follow_up.causes).tolist()} - {0}))


def chances_of_events(own: Floats, total: Floats) -> Floats:
    """The chance of the event in each step, the last axis, from its hazard and that of any."""
    surviving = np.exp(total - np.cumsum(total, axis=-1))
    return surviving * -np.expm1(-total) * (own / np.maximum(total, 1e-300))


def worth_of_events(follow_up: FollowUp, ends: Floats, power: int = 1) -> tuple[Floats, Floats]:
    """Steps by horizons: what an event adds to a power of the target; and its value without."""
    horizons = np.array(follow_up.horizons)
    precedes = ends[:, None] <= horizons
    if follow_up.target == "risk":
        return precedes.astype(float), np.zeros(len(horizons))
    times = follow_up.time[follow_up.causes == follow_up.cause]
    step = np.searchsorted(ends, times)
    counts, sums = (np.bincount(step, one, len(ends)) for one in (None, times**power))
    means = np.where(counts > 0, sums / np.maximum(counts, 1), ends**power)
    return precedes * (means[:, None] - horizons**power), horizons**power


def learn_risks(
    learn: Callable[[Training], Fitted],
    training: Training,
    additive: Risks,
    ends: Floats,
    seed: int,
) -> Fitted:
    """`learn` gives each cause's shared factor anew, in the place of its `additive` model.

    Under a mask, a hazard would not give the reduced mean, since those at high risk leave first. So
    the risks themselves are projected.
    """
    assert training.outcome is not None
    follow_up, hazards = training.outcome.follow_up, []
    assert follow_up is not None
    rng, every = np.random.default_rng(seed), np.arange(len(training))
    sample = training.take(
        training.settings.stack.regression_rows(every, len(training.inputs.owner), rng)
    )
    for hazard, cause in zip(additive.hazards, additive.causes, strict=True):
        with step_of(1 / len(additive.hazards)):
            if hazard.shared is not None:
                rates = hazard.rates(training, follow_up.risk_sets(ends, cause))
                hazard = hazard.with_shared(learn(rates), sample)
        hazards.append(hazard)

    known, centre, scale = sample.standardised()
    worth, without_event = additive.worth / scale, (additive.without_event - centre) / scale
    risks = replace(additive, hazards=tuple(hazards), worth=worth, without_event=without_event)
    full = risks.in_full(known.inputs)
    noise = float(known.design.mean(np.square(known.targets - full)).sum()) / len(training) + 1e-12
    ridge = Ridge(known.inputs.completed, known.design.weights)
    own = risks.own_hazard.shared
    screening = own.known.outcome_screening if isinstance(own, Projected) else None
    return Projected(risks, KnownRows(known, full, noise, ridge, True, screening), centre, scale)
