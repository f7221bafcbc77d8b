"""Outcomes that are classes: two, several, or several in order."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from leftout.arrays import Floats, Integers
from leftout.data.outcomes.description import OutcomeDescription
from leftout.data.outcomes.links import Link
from leftout.data.outcomes.outcome import ENOUGH_EVENTS, Outcome, TargetKind
from leftout.notices import Cause, Notice


@dataclass(frozen=True)
class Classes(Outcome):
    """Several classes without an order. Its values are positions in `classes`."""

    @property
    def codes(self) -> Integers:
        return self.values.astype(int)

    @property
    def targets(self) -> Floats:
        return np.eye(len(self.classes))[self.codes]

    @property
    def target_labels(self) -> tuple[str, ...]:
        return self.classes

    @property
    def link(self) -> Link:
        return Link.MULTINOMIAL

    @property
    def balanced(self) -> Integers:
        return self.codes

    @property
    def description(self) -> OutcomeDescription:
        counts = tuple(np.bincount(self.codes, minlength=len(self.classes)).tolist())
        return OutcomeDescription(self.name, self.type, self.classes, class_rows=counts)

    def frame(self, means: Floats, index: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(self._probabilities(means), index, list(self.classes))

    def few_events(self, weights: Floats) -> Notice | None:
        inside = weights > 0
        codes, weights = self.codes[inside], weights[inside]
        present = np.unique(codes)
        totals, squares = np.bincount(codes, weights), np.bincount(codes, weights**2)
        counts = np.round(totals[present] ** 2 / squares[present])
        if counts.min() >= ENOUGH_EVENTS:
            return None
        label, rows = self.classes[present[counts.argmin()]], int(counts.min())
        return Notice.of(Cause.FEW_IN_A_CLASS, label=label, n_rows=rows, enough=ENOUGH_EVENTS)

    def _probabilities(self, means: Floats) -> Floats:
        return means


@dataclass(frozen=True, kw_only=True)
class TwoClasses(Classes):
    """Its one target is the indicator of the event."""

    positive: int = 1
    """The event's position in `classes`."""

    @property
    def targets(self) -> Floats:
        return (self.codes == self.positive).astype(float)[:, None]

    @property
    def target_labels(self) -> tuple[str, ...]:
        return ()

    @property
    def link(self) -> Link:
        return Link.LOGIT

    @property
    def description(self) -> OutcomeDescription:
        plain = super().description
        events = plain.class_rows[self.positive]
        return replace(plain, event=self.classes[self.positive], events=events)

    def _probabilities(self, means: Floats) -> Floats:
        return np.hstack([1 - means, means] if self.positive else [means, 1 - means])


@dataclass(frozen=True)
class OrderedClasses(Classes):
    """Its targets say whether a row lies above each class but the last.

    The sum of their Brier scores is the ranked probability score (Epstein, 1969).
    """

    target_kind = TargetKind.CUT_POINTS

    @property
    def targets(self) -> Floats:
        return (self.codes[:, None] > np.arange(len(self.classes) - 1)).astype(float)

    @property
    def target_labels(self) -> tuple[str, ...]:
        return tuple(f"above {name}" for name in self.classes[:-1])

    @property
    def link(self) -> Link:
        return Link.LOGIT

    def possible(self, means: Floats) -> Floats:
        # Sorting never moves estimates away from a monotone truth (Chernozhukov et al., 2009).
        return -np.sort(-np.clip(means, 0, 1), axis=-1)

    def few_events(self, weights: Floats) -> Notice | None:
        """A rare class at one end adds little to the score, so the most even cut decides."""
        targets = self.targets[weights > 0]
        above = targets.sum(axis=0)
        if (rows := int(np.minimum(above, len(targets) - above).max())) >= ENOUGH_EVENTS:
            return None
        return Notice.of(Cause.FEW_BESIDE_CUTS, n_rows=rows, enough=ENOUGH_EVENTS)

    def _probabilities(self, means: Floats) -> Floats:
        return between_cut_points(means)


def between_cut_points(above: Floats) -> Floats:
    """The probability of each class, from that of lying above each cut point."""
    return 0.0 - np.diff(above, axis=-1, prepend=1.0, append=0.0)
