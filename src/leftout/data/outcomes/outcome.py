"""An outcome makes its own targets, link and bounds. Here are numbers and counts."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.outcomes.description import OutcomeDescription, OutcomeType
from leftout.data.outcomes.follow_up import FollowUp
from leftout.data.outcomes.links import Link
from leftout.notices import Cause, Notice

ENOUGH_EVENTS = 50
"""With fewer, intervals cover less often than they say."""


class TargetKind(Enum):
    """What the several targets of one outcome are."""

    CLASSES = "classes"
    """Indicators of classes that exclude each other."""
    CUT_POINTS = "cut points"
    """Indicators of lying above each ordered class but the last."""
    HORIZONS = "horizons"
    """The same quantity at ever later times."""

    @property
    def column(self) -> str:
        """The column of a table that names the targets."""
        return "horizon" if self is TargetKind.HORIZONS else "class"


@dataclass(frozen=True)
class Outcome:
    """A number. The other kinds of outcome override what differs for them."""

    name: str
    type: OutcomeType
    values: Floats
    """Numbers, rates, positions in `classes`, or times. None is missing."""
    classes: tuple[str, ...] = ()
    follow_up: FollowUp | None = None

    target_kind: ClassVar[TargetKind] = TargetKind.CLASSES
    is_mostly_noise: ClassVar[bool] = False
    """Whether even the true mean explains little of the targets' variance, as a rule."""

    def take(self, rows: Integers | Booleans) -> Self:
        return replace(self, values=self.values[rows])

    @property
    def targets(self) -> Floats:
        """Rows by outputs: what is predicted."""
        return np.asarray(self.values, dtype=float)[:, None]

    @property
    def target_labels(self) -> tuple[str | float, ...]:
        """One for each output, where there are several."""
        return ()

    @property
    def horizons(self) -> tuple[float, ...]:
        return () if self.follow_up is None else self.follow_up.horizons

    @property
    def recorded(self) -> list[Floats]:
        """The columns that the outcome was read from."""
        return [self.values]

    @property
    def summary(self) -> Floats:
        """One number for each row: the value, the class, or the target at the last horizon."""
        return self.values

    @property
    def link(self) -> Link:
        return Link.IDENTITY

    @property
    def balanced(self) -> Integers:
        """Codes that every fold should have its share of."""
        return np.zeros(len(self.values), dtype=int)

    @property
    def description(self) -> OutcomeDescription:
        return OutcomeDescription(self.name, self.type, self.classes)

    def possible(self, means: Floats) -> Floats:
        """Predictions, with the outputs last, brought within what the outcome allows."""
        return means

    def frame(self, means: Floats, index: pd.Index) -> pd.DataFrame:
        """Predicted targets, rows by outputs, as `Fit.predictions` gives them."""
        return pd.DataFrame(means, index, list(self.target_labels or [self.name]))

    def few_events(self, weights: Floats) -> Notice | None:
        """A warning if the rows with these weights have too few events."""
        return None


@dataclass(frozen=True, kw_only=True)
class Count(Outcome):
    """Its values are rates: counts over their exposures."""

    exposure: Floats
    exposure_name: str | None = None

    def take(self, rows: Integers | Booleans) -> Self:
        return replace(self, values=self.values[rows], exposure=self.exposure[rows])

    @property
    def counts(self) -> Floats:
        return np.round(self.values * self.exposure)

    @property
    def link(self) -> Link:
        return Link.LOG

    @property
    def balanced(self) -> Integers:
        return (self.values > 0).astype(int)

    @property
    def description(self) -> OutcomeDescription:
        events = int(self.counts.sum())
        return OutcomeDescription(self.name, self.type, events=events, exposure=self.exposure_name)

    def possible(self, means: Floats) -> Floats:
        # A learner without a log link may predict no rate at all, whose deviance is infinite.
        # The data cannot tell any rate below that of one event in all the exposure from zero.
        typical = self.counts.sum() / self.exposure.sum()
        smallest = min(1 / self.exposure.sum(), 0.01 * typical)
        return np.where(means > 0, np.maximum(means, smallest), 0.01 * typical).astype(means.dtype)

    def few_events(self, weights: Floats) -> Notice | None:
        if (rows := int(np.count_nonzero(self.values[weights > 0]))) >= ENOUGH_EVENTS:
            return None
        return Notice.of(Cause.FEW_COUNTS, n_rows=rows, enough=ENOUGH_EVENTS)
