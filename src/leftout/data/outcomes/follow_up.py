"""How long each row was followed, and how that ended."""

from dataclasses import dataclass, replace

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.outcomes.description import FollowUpCounts

CENSORED, EVENT, COMPETING = 0, 1, 2


@dataclass(frozen=True)
class FollowUp:
    """Each row's follow-up until the last horizon."""

    time: Floats
    ending: Integers
    """`CENSORED`, `EVENT` or `COMPETING`. A row that outlasts the horizon is censored there."""
    horizons: tuple[float, ...]
    """In increasing order."""
    target: str

    @classmethod
    def of(
        cls, time: Floats, ending: Floats | Integers, horizons: tuple[float, ...], target: str
    ) -> "FollowUp":
        """From follow-up that may go on past the last horizon."""
        within = np.where(time <= horizons[-1], ending, CENSORED).astype(int)
        return cls(np.minimum(time, horizons[-1]), within, horizons, target)

    def take(self, rows: Integers | Booleans) -> "FollowUp":
        return replace(self, time=self.time[rows], ending=self.ending[rows])

    def until(self, horizon: float) -> "FollowUp":
        return self.of(self.time, self.ending, (horizon,), self.target)

    @property
    def horizon(self) -> float:
        """The last one."""
        return self.horizons[-1]

    @property
    def lost(self) -> Booleans:
        """The rows whose outcome at the last horizon is unknown."""
        return (self.ending == CENSORED) & (self.time < self.horizon)

    @property
    def followed(self) -> Booleans:
        return (self.ending == CENSORED) & ~self.lost

    @property
    def outcomes(self) -> Floats:
        """Rows by horizons, as if the rows that were lost had had no event."""
        event_time = np.where(self.ending == EVENT, self.time, np.inf)[:, None]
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
