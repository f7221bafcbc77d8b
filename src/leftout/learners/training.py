"""Rows to learn from: their inputs, their targets and how they were drawn."""

from dataclasses import dataclass, replace

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.encoding import Encoded
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.links import Link
from leftout.data.outcomes.outcome import Count, Outcome
from leftout.data.sample import class_codes
from leftout.regression.screening import Screening, screen
from leftout.regression.stepwise import Response
from leftout.settings import Settings
from leftout.settings.regression import RegressionSettings


@dataclass(frozen=True)
class Training:
    """Rows to learn from."""

    inputs: Encoded
    targets: Floats
    """Rows by outputs: one number, or one for each class, cut point or horizon."""
    link: Link
    design: SamplingDesign
    expected: Booleans
    """Masks by columns, True where left out: those that will be asked for first."""
    table_rows: int
    """Sizes follow the whole table, so that all folds share their compiled programs."""
    settings: Settings
    offset: float = 0.0
    """What was taken off the outcome to give the targets."""
    outcome: Outcome | None = None
    """What the targets were made from, where that is more than a bare array."""

    share_without_event: float = 1.0
    """Where the targets are a hazard's rates. Their noise is p where that of two classes is
    p(1 - p), so the same signal explains only this share as much of their variance."""

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: Integers | Booleans) -> "Training":
        return self._of(rows, self.inputs.take(rows))

    def view(self, rows: Integers) -> "Training":
        """Like `take`, without copying the inputs."""
        return self._of(rows, self.inputs.view(rows))

    def _of(self, rows: Integers | Booleans, inputs: Encoded) -> "Training":
        design = self.design.take(rows)
        outcome = None if self.outcome is None else self.outcome.take(rows)
        return replace(
            self, inputs=inputs, targets=self.targets[rows], design=design, outcome=outcome
        )

    @property
    def has_classes(self) -> bool:
        """Whether every target is an indicator."""
        return self.link.of_each is Link.LOGIT

    @property
    def has_exclusive_classes(self) -> bool:
        """Whether there are several indicators, of which each row has exactly one."""
        return self.link is Link.MULTINOMIAL

    @property
    def balanced(self) -> Integers:
        """Codes that every fold should have its share of."""
        if self.outcome is not None:
            return self.outcome.balanced
        return class_codes(self.targets) if self.has_classes else np.zeros(len(self), int)

    def folds(self, count: int, rng: np.random.Generator) -> Integers:
        return self.design.folds(count, self.balanced, rng)

    def responses(self) -> list[Response]:
        return [Response(target, self.link.of_each, self.design) for target in self.targets.T]

    def screened(self, settings: RegressionSettings | None = None) -> Screening:
        return screen(self.inputs, self.targets, self.design, settings or self.settings.regression)

    def as_rates(self, counts: Floats | Booleans, exposure: Floats) -> "Training":
        """With each row's rate as the target. Every exposure is above zero."""
        design = self.design.with_precision(exposure / exposure.max())
        outcome = Count("events", "count", counts / exposure, exposure=exposure)
        return replace(self, targets=outcome.targets, link=Link.LOG, design=design, outcome=outcome)

    def possible(self, means: Floats) -> Floats:
        """Predictions, brought within what the outcome allows."""
        return means if self.outcome is None else self.outcome.possible(means)

    def standardised(self) -> tuple["Training", float, float]:
        """With a number in standard units, and a rate in its mean's; then the centre and scale."""
        if self.has_classes:
            return self, 0.0, 1.0
        centre, scale = float(self.targets.mean()), float(self.targets.std()) or 1.0
        if self.link is Link.LOG:
            centre, scale = 0.0, float(self.design.mean(self.targets)[0]) or 1.0
        # Rounding keeps a fit the same when the outcome is given in other units.
        targets = ((self.targets - centre) / scale).astype(np.float32)
        return replace(self, targets=targets), centre, scale
