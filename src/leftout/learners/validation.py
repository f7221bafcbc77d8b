"""What the base learners of a stack learn from, and what they hand back."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.caching import cached_property
from leftout.learners.fitted import Fitted
from leftout.learners.training import Training
from leftout.regression.ridge import Ridge
from leftout.regression.screening import Screening


@dataclass(frozen=True)
class ValidationSplit:
    """One fold's training rows, with the screening and the ridge that all learners share."""

    training: Training
    """In standard units."""
    seed: int

    def rng(self, purpose: str) -> np.random.Generator:
        """Each base learner has random numbers of its own, so it can be fitted anywhere."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    @cached_property
    def validation(self) -> Booleans:
        """The rows that judge a validation fit, and that it must not see."""
        training, settings = self.training, self.training.settings.stack
        parts = max(settings.validation_parts, len(training) // settings.most_validation_rows)
        # With two crossed factors, the first fold has a part of each.
        ways = training.design.ways
        count = min(parts * len(ways), *(way.n_clusters or len(training) for way in ways))
        return training.folds(count, self.rng("validation")) == 0

    def predicted_by(self, model: Fitted) -> Floats:
        return model.in_full(self.training.inputs.take(self.validation))

    @cached_property
    def known(self) -> Training:
        """As many of all the rows as a regression gains from."""
        return self.training.take(self._regression_rows)

    @cached_property
    def is_judged(self) -> Booleans:
        """Which of the known rows are validation rows."""
        return self.validation[self._regression_rows]

    @cached_property
    def unjudged(self) -> Training:
        return self.known.take(~self.is_judged)

    @cached_property
    def screening(self) -> Screening:
        """The best of many useless columns look good on the rows that chose them, so the validation
        rows have no say in it."""
        return self.unjudged.screened()

    @cached_property
    def ridge(self) -> Ridge:
        """Of all inputs, on the known rows."""
        return Ridge(self.known.inputs.completed, self.known.design.weights)

    @cached_property
    def _regression_rows(self) -> Integers:
        rows, n_inputs = np.arange(len(self.training)), len(self.training.inputs.owner)
        return self.training.settings.stack.regression_rows(rows, n_inputs, self.rng("regression"))


@dataclass(frozen=True)
class ValidationFit(ABC):
    """A base learner that has not seen the validation rows. It holds no rows itself."""

    predictions: Floats
    """Of the validation rows, with nothing left out."""
    name: ClassVar[str]

    def improved(self, split: ValidationSplit, others: Sequence[Floats]) -> "ValidationFit":
        """With more work, if the other base learners' predictions leave something to find."""
        return self

    def as_baseline(self, split: ValidationSplit) -> Fitted | None:
        """The model behind the predictions, where that is worth keeping for comparison."""
        return None

    @abstractmethod
    def finished(self, split: ValidationSplit) -> Fitted:
        """With the rows that it has not seen, as far as they improve it."""


BaseLearner = Callable[[ValidationSplit], ValidationFit]
