"""A learner is fitted to training rows, and the fitted model predicts any rows under any masks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.encoding import Encoded
from leftout.learners.training import Training
from leftout.settings import Settings

if TYPE_CHECKING:
    from leftout.learners.validation import BaseLearner, ValidationFit


class Fitted(ABC):
    @abstractmethod
    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        """Masks by rows by outputs. No prediction depends on a masked cell, or on other masks."""

    def in_full(self, rows: Encoded) -> Floats:
        """Rows by outputs, with nothing left out."""
        return self.unprojected(rows, np.zeros((1, rows.owner.max() + 1), dtype=bool))[0]

    def unprojected(self, rows: Encoded, masks: Booleans) -> Floats:
        """The same as `predict`, or a rougher start for it where that is quicker."""
        return self.predict(rows, masks)

    def trees_alone(self) -> "Fitted | None":
        """Any boosted trees that were grown on the way."""
        return None

    def chosen(self) -> list[dict[str, Any]]:
        """The settings that the fit chose, one entry for each model in it."""
        return []


@dataclass(frozen=True)
class OnInputs(Fitted):
    """A model of the inputs that screening kept, which reads them from all."""

    model: Fitted
    inputs: Integers

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        kept = rows.only(self.inputs)
        _, first, place = np.unique(
            masks[:, kept.owner], axis=0, return_index=True, return_inverse=True
        )
        return self.model.predict(kept, masks[first])[place]

    def chosen(self) -> list[dict[str, Any]]:
        return self.model.chosen()


class Learner(ABC):
    _name: str
    """For the record. What a caller needs to know of a learner is in the properties below."""
    _is_stack_of_all = False
    """Whether it holds every kind of base learner, so that no other can be recommended."""
    _refits = False
    """Whether each mask needs a fit of its own, so that predicting is nearly all the work."""
    _takes_frame = False
    """Whether it may need the columns as the user gave them."""
    _warnings: tuple[str, ...] = ()
    """What the user should know of how it is fitted."""

    @property
    def _takes_any_mask(self) -> bool:
        """Whether a fitted model serves masks that training did not expect."""
        return True

    @property
    def _screens(self) -> bool:
        """Whether it keeps only the leading columns of a wide table."""
        return False

    def _check(self, outcome_type: str, weighted: bool) -> None:
        """Refuse, before any training, settings that are wrong or that do not suit the sample."""
        return

    @abstractmethod
    def _fit(self, training: Training, seed: int) -> Fitted: ...

    def _base_learners(self, settings: Settings) -> Sequence["BaseLearner"]:
        """Where the learner is a stack: the parts of its fit that can be shared out."""
        return ()

    def _finish(self, training: Training, seed: int, fits: Sequence["ValidationFit"]) -> Fitted:
        """The same as `_fit`, given the validation fits of the base learners."""
        return self._fit(training, seed)

    def _describe(self, chosen: list[dict[str, Any]]) -> dict[str, Any]:
        """The settings to record, given all that the fits chose."""
        return {}
