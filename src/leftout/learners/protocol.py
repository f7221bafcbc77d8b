"""What the cross-fit needs of a learner."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from leftout.learners.fitted import Fitted
from leftout.learners.training import Training
from leftout.learners.validation import BaseLearner, ValidationFit
from leftout.notices import Notice
from leftout.settings import Settings


class Learner(ABC):
    _name: str
    """For the record. What a caller needs to know of a learner is in the properties below."""
    _is_stack_of_all = False
    """Whether it holds every kind of base learner, so that no other can be recommended."""
    _refits = False
    """Whether each mask needs a fit of its own, so that predicting is nearly all the work."""
    _learns_rates = True
    """Whether it can learn a hazard, as a rate. Otherwise it is given pseudo-outcomes."""
    _takes_frame = False
    """Whether it may need the columns as the user gave them."""
    _notices: tuple[Notice, ...] = ()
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

    def _base_learners(self, settings: Settings) -> Sequence[BaseLearner]:
        """Where the learner is a stack: the parts of its fit that can be shared out."""
        return ()

    def _finish(self, training: Training, seed: int, fits: Sequence[ValidationFit]) -> Fitted:
        """The same as `_fit`, given the validation fits of the base learners."""
        return self._fit(training, seed)

    def _describe(self, chosen: list[dict[str, Any]]) -> dict[str, Any]:
        """The settings to record, given all that the fits chose."""
        return {}
