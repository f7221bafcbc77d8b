"""What inference and a reader need of a measure of predictiveness."""

from abc import ABC, abstractmethod

from leftout.arrays import Floats, Integers
from leftout.estimand.population import Population


class Measure(ABC):
    """Its value is larger for better predictions, which are rows by outputs."""

    label: str
    scale_note = ""
    """Its name in a sentence, and what its ends mean."""
    is_error = False
    """Whether a reader is shown its negative, of which less is better."""
    follows_the_mean = True
    """Whether every change of the conditional mean changes it."""
    averages_classes = False
    averages_horizons = True
    squared = False
    perfect = 1.0
    """The predictiveness of predictions without any error."""
    quadratic = True
    """Whether a weak effect's importance grows as its square. Its variance then does too."""
    ranks_only = False
    """Whether it looks at the order of the predictions within a fold, and nothing else."""

    @property
    def sign(self) -> int:
        """From its value to what a reader is shown."""
        return -1 if self.is_error else 1

    @property
    def when_removed(self) -> str:
        return "rise" if self.is_error else "fall"

    @property
    def when_added(self) -> str:
        return "fall" if self.is_error else "gain"

    def most(self, population: Population, of_constant: float) -> float:
        """What predictions without any error would gain over a constant."""
        return self.perfect - of_constant

    def alias(self, outcome_type: str) -> str | None:
        """What it is better known as for this kind of outcome."""
        return None

    @abstractmethod
    def evaluate(
        self, population: Population, predictions: Floats, folds: Integers | None = None
    ) -> tuple[float, Floats]:
        """The predictiveness, and each row's influence on it."""

    @abstractmethod
    def cost(self, population: Population, predictions: Floats, errors: Floats) -> Floats:
        """About how much these predictions would lose by errors of these mean squares."""

    def unevenness(self, population: Population, predictions: Floats) -> float:
        """The noise in the rows on which an effect acts, relative to that in all rows."""
        return 1.0

    def least_cost(self, population: Population) -> float | None:
        """What each unit of squared error costs at least; None if an error may cost nothing."""
        return None
