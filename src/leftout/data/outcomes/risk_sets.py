"""Who is at risk in which step of time, and to whom something happens there."""

from dataclasses import dataclass, replace

import numpy as np

from leftout.arrays import Booleans, Floats, Integers

_ROUNDS_FOR_TIES = 8


@dataclass(frozen=True)
class RiskSets:
    """A row is at risk from its `first` step to its `last`, and never if the last is earlier."""

    n_steps: int
    first: Integers
    last: Integers
    happened: Booleans
    """In the last step."""
    part: Floats
    """The share of its last step for which a row was at risk."""

    def take(self, rows: Integers | Booleans) -> "RiskSets":
        own = self.first[rows], self.last[rows], self.happened[rows], self.part[rows]
        return RiskSets(self.n_steps, *own)

    @property
    def at_risk(self) -> Booleans:
        """Rows by steps."""
        steps = np.arange(self.n_steps)
        return (self.first[:, None] <= steps) & (steps <= self.last[:, None])

    @property
    def events(self) -> Booleans:
        """Rows by steps."""
        return self.happened[:, None] & (np.arange(self.n_steps) == self.last[:, None])

    def counts(self, weights: Floats) -> Floats:
        """For each step, the weight of its events."""
        steps, own = self.last[self.happened], weights[self.happened]
        return np.bincount(steps, own, self.n_steps).astype(float)

    def over_rows(self, values: Floats) -> Floats:
        """For each step, the sum of some values over the rows at risk."""
        size, values = self.n_steps + 1, values * (self.first <= self.last)
        leaving = np.bincount(self.last + 1, values, size)
        # From the end, where few rows are left and a difference of large sums would be rounding.
        staying = np.cumsum((leaving - np.bincount(self.first, values, size))[::-1])[::-1]
        unspent = np.bincount(self.last + 1, values * (1 - self.part), size)
        return np.subtract(staying, unspent, dtype=float)[1:]

    def over_time(self, values: Floats) -> Floats:
        """For each row, the sum of some values over its steps at risk."""
        sums = np.r_[0, np.cumsum(values)]
        whole = sums[self.last + 1] - sums[self.first] - (1 - self.part) * values[self.last]
        return whole * (self.first <= self.last)

    def baseline(self, weights: Floats, relative: Floats) -> tuple[Floats, "RiskSets"]:
        """Each step's cumulative hazard, for rows with these relative hazards; and these sets with
        the part of its step that each event is then expected to have taken.

        Filling in that part turns a rate's likelihood into that of the complementary log-log model
        (Prentice and Gloeckler, 1978), which stays right where many times are tied.
        """
        counts, sets = self.counts(weights), self
        for _ in range(_ROUNDS_FOR_TIES):
            baseline = counts / np.maximum(sets.over_rows(weights * relative), 1e-300)
            hazard = np.clip(baseline[self.last] * relative, 1e-5, 50)
            part = np.where(self.happened, 1 / hazard - 1 / np.expm1(hazard), self.part)
            change, sets = np.abs(part - sets.part).max(initial=0), replace(sets, part=part)
            if change < 1e-2:
                break
        return counts / np.maximum(sets.over_rows(weights * relative), 1e-300), sets

    def product_limit(self, weights: Floats) -> Floats:
        """Kaplan and Meier's chance that nothing has happened by the end of each step."""
        whole = replace(self, part=np.ones(len(self.part)))
        hazard = self.counts(weights) / np.maximum(whole.over_rows(weights), 1e-300)
        return np.cumprod(1 - np.minimum(hazard, 1))
