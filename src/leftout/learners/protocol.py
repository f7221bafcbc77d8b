"""What every learner does: given training rows and masks, predict other rows under each mask."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from leftout.arrays import Floats, Integers
from leftout.learners.task import Task
from leftout.learners.workers import Workers


@dataclass(frozen=True)
class Split:
    training: Integers
    predicted: Integers
    """Any rows, training rows included."""
    seed: int


@dataclass(frozen=True)
class Answer:
    """The predictions of one split under some of the task's masks."""

    split: int
    masks: Integers | slice
    predictions: Floats
    """Masks by predicted rows by outputs."""
    chosen: list[dict[str, Any]] = field(default_factory=list)
    """The settings that the learner chose, one entry for each model."""


class Learner(ABC):
    _name: str

    @abstractmethod
    def _check(self, outcome_type: str, weighted: bool) -> None:
        """Refuse, before any training, settings that are wrong or that do not suit the study."""

    @abstractmethod
    def _answer(self, task: Task, splits: Sequence[Split], workers: Workers) -> Iterator[Answer]:
        """Fit every split, and cover every mask once, in any order."""

    @abstractmethod
    def _describe(self, chosen: list[dict[str, Any]]) -> dict[str, Any]:
        """The settings to record, given all that the fits chose."""
