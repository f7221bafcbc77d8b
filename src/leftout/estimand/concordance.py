"""The concordance of risks with event times, from pseudo-outcomes (Wolock et al., 2025).

It is the chance that, of two people, the one who has the event first had the higher risk, given
that this happens by the horizon. One who has a competing event never has it (Wolbers et al., 2014).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from leftout.arrays import Booleans, Floats, Integers


@dataclass(frozen=True)
class Incidence:
    cumulative: Floats
    """Rows by times: the pseudo-outcome of the event by then."""
    is_one_time: Booleans
    """Whether all events since the time before were recorded as tied, and so form no pair."""
    until: Integers
    """For each horizon, the number of times that it spans."""

    def take(self, rows: Integers) -> "Incidence":
        return replace(self, cumulative=self.cumulative[rows])

    def of_outputs(self, outputs: slice | Integers) -> "Incidence":
        return replace(self, until=self.until[outputs])


def concordance(incidence: Incidence, scores: Floats, weights: Floats) -> tuple[float, Floats]:
    """Until the last horizon, with each row's influence."""
    times = slice(incidence.until[-1])
    cumulative = incidence.cumulative[:, times].astype(float)
    first = np.diff(cumulative, axis=1, prepend=0)
    later = 1 - cumulative + first / 2 * ~incidence.is_one_time[times]
    tie = np.unique(scores, return_inverse=True)[1]
    summing = sparse.csr_array((weights, (tie, np.arange(len(tie)))))
    of_first, of_later = summing @ first, summing @ later
    all_first, all_later = of_first.sum(axis=0), of_later.sum(axis=0)
    below = (np.cumsum(of_later, axis=0) - of_later / 2)[tie]
    above = (all_first - np.cumsum(of_first, axis=0) + of_first / 2)[tie]
    # A row forms no pair with itself.
    with_itself = np.square(weights) @ (first * later).sum(axis=1)
    pairs = all_first @ all_later - with_itself
    if pairs <= 0:
        return 0.5, np.zeros(len(scores))
    value = (weights @ (first * below).sum(axis=1) - with_itself / 2) / pairs
    pulls = first * (below - value * all_later) + later * (above - value * all_first)
    pulls = pulls.sum(axis=1) / pairs * weights.sum()
    return float(value), pulls - np.average(pulls, weights=weights)
