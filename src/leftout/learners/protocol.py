"""A learner is fitted to training rows, and the fitted model predicts any rows under any masks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.design import SamplingDesign
from leftout.data.encoding import Encoded
from leftout.data.sample import class_codes
from leftout.data.survival import EVENT, FollowUp
from leftout.regression.links import Link
from leftout.regression.stepwise import Response

Report = Callable[[float], None]
"""Takes a share of the work as done. It raises if the work has been cancelled."""


@dataclass(frozen=True)
class Training:
    """Rows to learn from."""

    inputs: Encoded
    targets: Floats
    """Rows by outputs: the outcome, or one indicator for each of several classes."""
    link: Link
    design: SamplingDesign
    expected: Booleans
    """Masks by columns, True where left out: those that will be asked for first."""
    table_rows: int
    """Sizes follow the whole table, so that all folds share their compiled programs."""
    offset: float = 0.0
    """What was taken off the outcome to give the targets."""
    follow_up: FollowUp | None = None
    """Where some rows are censored, so that each fold must make its own targets."""

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: Integers | Booleans) -> "Training":
        inputs, design = self.inputs.take(rows), self.design.take(rows)
        targets, follow_up = self.targets[rows], self.follow_up and self.follow_up.take(rows)
        return replace(self, inputs=inputs, targets=targets, design=design, follow_up=follow_up)

    @property
    def has_classes(self) -> bool:
        return self.link is Link.LOGIT

    @property
    def balanced(self) -> Integers:
        """Codes that every fold should have its share of."""
        if self.follow_up is not None:
            return (self.follow_up.ending == EVENT).astype(int)
        return class_codes(self.targets) if self.has_classes else np.zeros(len(self), int)

    def folds(self, count: int, rng: np.random.Generator) -> Integers:
        return self.design.folds(count, self.balanced, rng)

    def responses(self) -> list[Response]:
        return [Response(target, self.link, self.design) for target in self.targets.T]

    def as_rates(self, counts: Floats, exposure: Floats) -> "Training":
        """The rows that have some exposure, with their rate as the target."""
        rates = (counts / np.maximum(exposure, 1e-300))[:, None]
        exposed = replace(self, targets=rates, link=Link.LOG, design=self.design.within(exposure))
        return exposed.take(exposure > 0)

    def possible(self, means: Floats) -> Floats:
        """Predictions, brought within what the outcome allows."""
        if self.follow_up is not None:
            return np.clip(
                means, 0, 1 if self.follow_up.target == "risk" else self.follow_up.horizon
            )
        if self.link is Link.LOG:
            # A learner without a log link may predict no rate at all, whose deviance is infinite.
            return np.maximum(means, 0.01 * float(self.design.mean(self.targets)[0]))
        return means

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


class Fitted(ABC):
    @abstractmethod
    def predict(self, rows: Encoded, masks: Booleans, report: Report) -> Floats:
        """Masks by rows by outputs. No prediction depends on a masked cell, or on other masks."""

    def in_full(self, rows: Encoded) -> Floats:
        """Rows by outputs, with nothing left out."""
        return self.predict(rows, np.zeros((1, rows.owner.max() + 1), dtype=bool), no_report)[0]

    def by_member(self, rows: Encoded, masks: Booleans, report: Report) -> tuple[Floats, Floats]:
        """Masks by members by rows by outputs, before any combining; then the members' shares."""
        return self.predict(rows, masks, report)[:, None], np.ones(1)

    def chosen(self) -> list[dict[str, Any]]:
        """The settings that the fit chose, one entry for each model in it."""
        return []


class Lesson(NamedTuple):
    """What one member of a stack learns from."""

    training: Training
    """In standard units."""
    tuning: Booleans
    """The rows that a draft must not see."""
    rng: np.random.Generator

    def rehearsal_by(self, model: Fitted) -> Floats:
        return model.in_full(self.training.inputs.take(self.tuning))


@dataclass(frozen=True)
class Draft(ABC):
    """A member of a stack that has not seen the tuning rows. It holds no rows itself."""

    rehearsal: Floats
    """Its full prediction of the tuning rows."""

    name: ClassVar[str]
    is_slow: ClassVar[bool] = False
    """Whether its predictions under many masks cost more than its fit."""

    def improved(self, lesson: Lesson, rivals: Sequence[Floats], report: Report) -> "Draft":
        """With more work, if the other members' rehearsals leave something for it to find."""
        return self

    def as_it_is(self) -> Fitted | None:
        """The model behind the rehearsal, where that is worth keeping as a yardstick."""
        return None

    @abstractmethod
    def finished(self, lesson: Lesson, report: Report) -> Fitted:
        """With the tuning rows back in."""


MemberFit = Callable[[Lesson, Report], Draft]


class Learner(ABC):
    _name: str
    _refits = False
    """Whether each mask needs a fit of its own, so that predicting is nearly all the work."""
    _takes_frame = False
    """Whether it may need the columns as the user gave them."""

    @property
    def _takes_any_mask(self) -> bool:
        """Whether a fitted model serves masks that training did not expect."""
        return True

    def _check(self, outcome_type: str, weighted: bool) -> None:
        """Refuse, before any training, settings that are wrong or that do not suit the sample."""
        return

    @abstractmethod
    def _fit(self, training: Training, seed: int, report: Report) -> Fitted: ...

    @property
    def _members(self) -> Sequence[MemberFit]:
        """Where the learner is a stack: the parts of its fit that can be shared out."""
        return ()

    def _finish(
        self, training: Training, seed: int, drafts: Sequence[Draft], report: Report
    ) -> Fitted:
        """The same as `_fit`, given the drafts of the members."""
        return self._fit(training, seed, report)

    def _describe(self, chosen: list[dict[str, Any]]) -> dict[str, Any]:
        """The settings to record, given all that the fits chose."""
        return {}


def part_of(report: Report, work: float) -> Report:
    """The report of a step that is this share of the work."""
    return lambda share: report(share * work)


def no_report(share: float) -> None:
    """For work that nobody watches."""
