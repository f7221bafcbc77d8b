"""One training set, made ready for a network."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from leftout.arrays import Floats, Integers
from leftout.learners.network.examples import Examples
from leftout.learners.network.model import Architecture
from leftout.learners.network.settings import Settings
from leftout.learners.network.training import Candidate


@dataclass(frozen=True)
class Problem:
    examples: Examples
    rows: Integers
    parts: Integers
    """For each of `rows`, its part in an inner split. Part 0 is held out for tuning."""
    link: str
    settings: Settings
    rng: np.random.Generator
    report: Callable[[float], None]
    """Takes a share of the work as done."""

    @property
    def table_rows(self) -> int:
        """Sizes follow the whole table, so that all folds share their compiled programs."""
        return len(self.examples.values)

    @property
    def effective_rows(self) -> float:
        weights = self.examples.weights[self.rows].astype(float)
        return float(weights.sum() ** 2 / np.square(weights).sum())

    @property
    def loss(self) -> str:
        return "squared" if self.link == "identity" else self.settings.loss or "log"

    def architecture(self, hidden_layers: tuple[int, ...], activation: str) -> Architecture:
        inputs = self.examples.inputs
        count = len(inputs.owner)
        outputs = self.examples.targets.shape[1]
        return Architecture(
            count,
            inputs.width - 2 * count,
            hidden_layers,
            outputs,
            activation,
            self.link,
            self.loss,
            direct=self.settings.tuned,
        )

    def intercept(self) -> Floats:
        """The best constant, on the scale of the linear output."""
        examples = self.examples
        mean = np.average(examples.targets[self.rows], axis=0, weights=examples.weights[self.rows])
        if self.link == "identity":
            return mean
        share = np.clip(mean, 1e-4, 1 - 1e-4)
        return special.logit(share) if self.link == "logit" else np.log(share)


@dataclass(frozen=True)
class Ensemble:
    """Trained networks, and their shares in the prediction."""

    members: list[Candidate]
    shares: Floats
