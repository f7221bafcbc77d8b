"""From incomplete follow-up to pseudo-outcomes whose conditional mean is the outcome's.

They are doubly robust: right if either the hazards of the events, or those of censoring and of
late entry, are modelled rightly.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leftout.arrays import Floats, Integers, slices
from leftout.data.columns.encoding import Encoded
from leftout.data.outcomes.follow_up import FollowUp
from leftout.learners.hazards import Hazard, fit_hazard
from leftout.learners.risks import Risks, causes_in, chances_of_events, worth_of_events
from leftout.learners.training import Training

_ROWS_AT_ONCE = 4000
_MOST_CUMULATIVE_HAZARD = 15
"""A row that outlives more has a surprise that rounding keeps from cancelling."""


class PseudoOutcomes(NamedTuple):
    """Rows by horizons, but for the last."""

    first: Floats
    second: Floats
    """For the outcome, and for its square."""
    imputed: Floats
    """The outcome's expectation, given what was seen of it. It stays within the outcome's range."""
    events: Floats
    expected: Floats
    modelled: Floats
    slope: Floats
    """The parts of a `LogRank`."""
    incidence: Floats
    """Rows by some times: the pseudo-outcome of an event by then."""


@dataclass(frozen=True)
class FollowUpModel:
    """Additive hazards of everything that can happen to a row, from one fold's training rows."""

    risks: Risks
    censoring: Hazard
    entry: Hazard | None
    ends: Floats

    @classmethod
    def fit(
        cls, table: Training, follow_up: FollowUp, ends: Floats, training: Integers, seed: int
    ) -> "FollowUpModel":
        settings, rng = table.settings, np.random.default_rng(seed)
        # The search's cost does not grow with the inputs, and events are few among the rows.
        rows = rng.permutation(training)[: settings.stack.most_regression_rows]
        sample, own = table.take(rows), follow_up.take(rows)
        hazards = (fit_hazard(sample, own.risk_sets(ends, one)) for one in causes_in(follow_up))
        return cls(
            Risks.of(tuple(hazards), follow_up, ends),
            fit_hazard(sample, own.censoring_sets(ends)),
            None if own.entry is None else fit_hazard(sample, own.entry_sets(ends)),
            ends,
        )

    def pseudo_outcomes(
        self, table: Training, follow_up: FollowUp, times: Floats
    ) -> PseudoOutcomes:
        """For all rows. The `times` of the incidence are among the ends of the steps."""
        worths = [worth_of_events(follow_up, self.ends, power) for power in (1, 2)]
        least, kept = (
            table.settings.hazards.least_chance_of_follow_up,
            np.searchsorted(self.ends, times),
        )
        parts = []
        for some in slices(len(table), _ROWS_AT_ONCE):
            inputs, own = table.inputs.take(some), follow_up.take(np.arange(len(table))[some])
            each = [one.in_steps(inputs) for one in self.risks.hazards]
            total = np.sum(each, axis=0)
            kept_share = 1 / np.maximum(total.sum(1, keepdims=True) / _MOST_CUMULATIVE_HAZARD, 1)
            hazard, total = kept_share * each[self.risks.cause], kept_share * total
            seen = np.maximum(self._chance_of_being_seen(inputs, total), least)
            parts.append(of_rows(own, self.ends, hazard, total, seen, worths, kept))
        return PseudoOutcomes(*map(np.vstack, zip(*parts, strict=True)))

    def _chance_of_being_seen(self, inputs: Encoded, total: Floats) -> Floats:
        """Rows by steps: that of being at risk, over that of having had no event.

        With late entry it can exceed one, since those who had an early event are not in the table.
        """
        uncensored = np.exp(-np.cumsum(self.censoring.in_steps(inputs), axis=1))
        if self.entry is None:
            return uncensored
        entered = np.exp(-np.cumsum(self.entry.in_steps(inputs), axis=1))[:, ::-1]
        entering = np.diff(entered, axis=1, prepend=0, append=1)
        present = np.pad(
            uncensored * np.exp(-np.cumsum(total, axis=1)), [(0, 0), (1, 0)], constant_values=1
        )
        return uncensored * entered / (entering * present).sum(axis=1, keepdims=True)


def of_rows(
    follow_up: FollowUp,
    ends: Floats,
    own: Floats,
    total: Floats,
    seen: Floats,
    worths: list[tuple[Floats, Floats]],
    kept: Integers,
) -> PseudoOutcomes:
    """From rows by steps: the event's `own` hazard, that of any, and the chance of being `seen`.

    The incidence is the modelled one, plus each step's surprise over the chance of having seen it.
    Where all is seen, the surprises add up to the outcome itself.
    """
    sets, ending = follow_up.risk_sets(ends, follow_up.cause), follow_up.risk_sets(ends).events
    at_risk, chances = sets.at_risk, chances_of_events(own, total)
    modelled, of_any = np.cumsum(chances, axis=1), -np.expm1(-total) * at_risk
    expected = of_any * (own / np.maximum(total, 1e-300))
    surprise = sets.events - expected
    # After any ending, the risk that a survivor would still have had is gone.
    gone = (ending - of_any) / np.exp(-np.cumsum(total, axis=1))

    def incidence(weights: Floats | float) -> Floats:
        added = np.cumsum(weights * (surprise + modelled * gone), axis=1)
        return modelled * (1 - np.cumsum(weights * gone, axis=1)) + added

    def target(cumulative: Floats, power: int = 1) -> Floats:
        worth, without_event = worths[power - 1]
        return without_event + np.diff(cumulative, axis=1, prepend=0) @ worth

    def within_the_step(power: int) -> Floats:
        """What the event's own time has beyond the mean of its step."""
        return follow_up.outcomes**power - target(np.cumsum(sets.events, axis=1), power)

    pseudo, weight = incidence(1 / seen), 1 / seen[np.arange(len(seen)), sets.last, None]
    precedes = (ends[:, None] <= np.array(follow_up.horizons)).astype(float)
    return PseudoOutcomes(
        first=target(pseudo) + weight * within_the_step(1),
        second=target(pseudo, 2) + weight * within_the_step(2),
        imputed=target(np.clip(incidence(1.0), 0, 1)) + within_the_step(1),
        modelled=target(modelled),
        events=sets.events @ precedes,
        expected=expected @ precedes,
        slope=chances * (1 + own / 2 - np.cumsum(own, axis=1)) @ worths[0][0],
        incidence=pseudo[:, kept].astype(np.float32),
    )
