"""When each row was followed, and how that ended."""

from dataclasses import dataclass, replace

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.outcomes.description import FollowUpCounts
from leftout.data.outcomes.risk_sets import RiskSets

CENSORED, EVENT, COMPETING = 0, 1, 2


@dataclass(frozen=True)
class FollowUp:
    """Each row's follow-up until the last horizon.

    For models, time runs in steps, which are given by their `ends`. At the start of a step a row
    may enter or be censored, and during it an event may happen.
    """

    time: Floats
    causes: Integers
    """From 1 up, or `CENSORED`. A row that outlasts the horizon is censored there."""
    horizons: tuple[float, ...]
    """In increasing order."""
    target: str
    cause: int = EVENT
    """That of interest, with which all others compete."""
    entry: Floats | None = None
    """When each row came under observation, unless all did at time zero."""

    @classmethod
    def of(
        cls,
        time: Floats,
        causes: Floats | Integers,
        horizons: tuple[float, ...],
        target: str,
        cause: int = EVENT,
        entry: Floats | None = None,
    ) -> "FollowUp":
        """From follow-up that may go on past the last horizon."""
        within = np.where(time <= horizons[-1], causes, CENSORED).astype(int)
        return cls(np.minimum(time, horizons[-1]), within, horizons, target, cause, entry)

    def take(self, rows: Integers | Booleans) -> "FollowUp":
        entry = None if self.entry is None else self.entry[rows]
        return replace(self, time=self.time[rows], causes=self.causes[rows], entry=entry)

    def until(self, *horizons: float) -> "FollowUp":
        return self.of(self.time, self.causes, horizons, self.target, self.cause, self.entry)

    @property
    def horizon(self) -> float:
        """The last one."""
        return self.horizons[-1]

    @property
    def ending(self) -> Integers:
        """`CENSORED`, `EVENT` or `COMPETING`."""
        kinds = [self.causes == CENSORED, self.causes == self.cause]
        return np.select(kinds, [CENSORED, EVENT], COMPETING)

    @property
    def lost(self) -> Booleans:
        """The rows whose outcome at the last horizon is unknown."""
        return (self.causes == CENSORED) & (self.time < self.horizon)

    @property
    def followed(self) -> Booleans:
        """The rows that are under observation at the last horizon."""
        has_entered = True if self.entry is None else self.entry < self.horizon
        return (self.causes == CENSORED) & ~self.lost & has_entered

    @property
    def is_complete(self) -> bool:
        """Whether the outcomes are known, and nobody is missing for having had an early event."""
        return self.entry is None and not self.lost.any()

    @property
    def outcomes(self) -> Floats:
        """Rows by horizons, as if the rows that were lost had had no event."""
        event_time = np.where(self.causes == self.cause, self.time, np.inf)[:, None]
        if self.target == "risk":
            return (event_time <= self.horizons).astype(float)
        return np.minimum(event_time, self.horizons)

    @property
    def counts(self) -> FollowUpCounts:
        """At the last horizon."""
        return FollowUpCounts(
            horizon=self.horizon,
            events=int(np.sum(self.ending == EVENT)),
            competing=int(np.sum(self.ending == COMPETING)),
            censored=int(self.lost.sum()),
            followed=int(self.followed.sum()),
        )

    def step_ends(self, most: int) -> Floats:
        """Steps in which equally many rows end. Every horizon is among their ends."""
        times = self.time[self.time < self.horizon]
        ends = np.unique(times)
        if len(ends) > most:
            ends = np.quantile(times, np.arange(1, most + 1) / most, method="higher")
        if self.entry is not None and self.entry.any():
            entries = np.minimum(self.entry[self.entry > 0], self.horizon)
            ends = np.r_[ends, np.quantile(entries, np.linspace(0, 1, most // 4), method="higher")]
        return np.union1d(ends, self.horizons)

    def risk_sets(self, ends: Floats, cause: int | None = None) -> RiskSets:
        """For the events of one cause, or of any."""
        ended, (first, survived) = self.causes != CENSORED, self._steps(ends)
        happened = ended if cause is None else self.causes == cause
        return RiskSets(len(ends), first, survived - ~ended, happened, np.where(ended, 0.5, 1))

    def censoring_sets(self, ends: Floats) -> RiskSets:
        first, survived = self._steps(ends)
        last = np.minimum(survived, len(ends) - 1)
        return RiskSets(len(ends), first, last, self.lost, np.where(self.lost, 0.5, 1))

    def entry_sets(self, ends: Floats) -> RiskSets:
        """For late entry, with time reversed (Lynden-Bell, 1971). The first step stands for any
        time after the horizon, and the last for the start of the second."""
        count, (first, survived) = len(ends), self._steps(ends)
        last, is_late = count - np.maximum(first, 1), first > 0
        return RiskSets(count, count - survived, last, is_late, np.where(is_late, 0.5, 1))

    def _steps(self, ends: Floats) -> tuple[Integers, Integers]:
        """How many whole steps each row missed, and how many it came through.

        Entry and censoring move to the nearest edge, since rounding one way would bias the risk.
        """
        middles = (np.r_[0, ends[:-1]] + ends) / 2
        nearest = np.minimum(np.searchsorted(middles, self.time, side="right"), len(ends) - 1)
        censored = np.where(self.lost, nearest, len(ends))
        survived = np.where(self.causes == CENSORED, censored, np.searchsorted(ends, self.time))
        if self.entry is None:
            return np.zeros(len(survived), dtype=int), survived
        return np.minimum(np.searchsorted(middles, self.entry), survived), survived
