"""A time to an event as an outcome: one target for each horizon."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.outcomes.description import OutcomeDescription
from leftout.data.outcomes.follow_up import CENSORED, FollowUp
from leftout.data.outcomes.links import Link
from leftout.data.outcomes.outcome import ENOUGH_EVENTS, Outcome, TargetKind
from leftout.notices import Cause, Notice

_LEAST_RISK = 2e-7
"""Single precision can still tell one less this from one."""


@dataclass(frozen=True, kw_only=True)
class TimeToEvent(Outcome):
    """Its values are the times as they were recorded.

    Where rows are censored, `targets` gives only the shape: `learners.targets` replaces them.
    """

    follow_up: FollowUp
    endings: Integers
    """As they were recorded, also after the last horizon."""
    event_column: str
    cause_code: str | None = None
    censored_codes: tuple[str, ...] = ()
    """Those that the user named."""
    time_unit: str | None = None
    start_column: str | None = None
    landmarks: tuple[float, ...] = ()

    target_kind = TargetKind.HORIZONS

    def take(self, rows: Integers | Booleans) -> Self:
        values, endings = self.values[rows], self.endings[rows]
        return replace(self, values=values, endings=endings, follow_up=self.follow_up.take(rows))

    @property
    def targets(self) -> Floats:
        return self.follow_up.outcomes

    @property
    def target_labels(self) -> tuple[float, ...]:
        horizons = self.follow_up.horizons
        return horizons if len(horizons) > 1 else ()

    @property
    def recorded(self) -> list[Floats]:
        return [self.values, self.endings.astype(float)]

    @property
    def summary(self) -> Floats:
        return self.targets[:, -1]

    @property
    def link(self) -> Link:
        """Pseudo-outcomes leave the range of a risk, and are never regressed on this scale."""
        return Link.LOGIT if self.type == "risk" else Link.IDENTITY

    @property
    def balanced(self) -> Integers:
        """The cause, and how many horizons its event precedes. Whichever cause is of interest, the
        folds and the hazards are then the same, and so the risks add up to at most one."""
        follow_up = self.follow_up
        preceded = len(follow_up.horizons) - np.searchsorted(follow_up.horizons, follow_up.time)
        codes = (follow_up.causes - 1) * len(follow_up.horizons) + preceded
        return np.where(follow_up.causes == CENSORED, 0, codes)

    @property
    def description(self) -> OutcomeDescription:
        counts = tuple(self.follow_up.until(one).counts for one in self.follow_up.horizons)
        entry = self.follow_up.entry
        return OutcomeDescription(
            self.name,
            self.type,
            event=self.cause_code,
            events=counts[-1].events,
            event_column=self.event_column,
            time_unit=self.time_unit,
            follow_up=counts,
            landmarks=self.landmarks,
            late_entries=0 if entry is None else int(np.count_nonzero(entry)),
        )

    def possible(self, means: Floats) -> Floats:
        """Neither a risk nor the time free of the event can fall from one horizon to the next."""
        if self.type == "risk":
            return np.sort(np.clip(means, _LEAST_RISK, 1 - _LEAST_RISK), axis=-1)
        most = np.array(self.follow_up.horizons, means.dtype)
        return np.sort(np.clip(means, 0, most), axis=-1)

    def few_events(self, weights: Floats) -> Notice | None:
        first = self.follow_up.take(weights > 0).until(self.follow_up.horizons[0]).counts
        if first.events >= ENOUGH_EVENTS:
            return None
        facts = {"count": first.events, "time": first.horizon, "enough": ENOUGH_EVENTS}
        return Notice(Cause.FEW_BY_HORIZON, facts=facts)


def has_landmark_column(outcome: Outcome) -> bool:
    return isinstance(outcome, TimeToEvent) and len(outcome.landmarks) > 1
