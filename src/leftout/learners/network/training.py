"""Networks in training, and what they are trained on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np

from leftout.arrays import Floats, Integers
from leftout.learners.network import step
from leftout.learners.network.examples import Examples, batches
from leftout.learners.network.model import Architecture, Penalty, Weights, initial_weights
from leftout.learners.network.options import NetworkOptions
from leftout.learners.progress import advance
from leftout.learners.training import Training
from leftout.settings.network import NetworkSettings

_STEPS_BETWEEN_LOOKS = 100


@dataclass
class Candidate:
    """One network in training."""

    architecture: Architecture
    weights: Weights
    penalty: Penalty
    learning_rate: float
    steps: int
    early_penalty: float = 1.0
    penalty_scale: float = 1.0
    notes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Trainer:
    training: Training
    examples: Examples
    options: NetworkOptions
    rng: np.random.Generator

    @property
    def tuning(self) -> NetworkSettings:
        return self.training.settings.network

    @property
    def loss(self) -> str:
        return self.options.loss or "log" if self.training.link.is_curved else "squared"

    def architecture(self, hidden_layers: tuple[int, ...], activation: str) -> Architecture:
        return Architecture(
            self.examples.inputs.width,
            hidden_layers,
            self.training.targets.shape[1],
            activation,
            "softmax" if self.training.has_exclusive_classes else self.training.link.value,
            self.loss,
            direct=self.options.tuned,
        )

    def start(self, architecture: Architecture, frequency: float) -> Weights:
        """Random weights around the best constant."""
        mean = self.training.design.mean(self.training.targets)
        if self.training.has_classes:
            mean = np.clip(mean, 1e-4, 1 - 1e-4)
        mean = np.log(mean) if architecture.link == "softmax" else self.training.link.of(mean)
        return initial_weights(architecture, len(self.examples.kept), frequency, mean, self.rng)

    def train(
        self,
        candidates: Sequence[Candidate],
        rows: Integers,
        work: float,
        before_run: Callable[[Sequence[Candidate]], None] = lambda active: None,
    ) -> None:
        """Train the candidates side by side on the same examples."""
        size, done, next_look = self.options.batch_for(self.training.table_rows), 0, 0
        states = [step.initial_state(one.weights) for one in candidates]
        steps = max(one.steps for one in candidates)
        for count, run in batches(self.examples, rows, steps, size, self.rng):
            # The device has been working while the host made these batches.
            jax.block_until_ready(states)
            advance(count / steps * work)
            active = {at: one for at, one in enumerate(candidates) if one.steps > done}
            if done >= next_look:
                before_run(list(active.values()))
                next_look = done + _STEPS_BETWEEN_LOOKS
            for at, one in active.items():
                run_length = done, min(count, one.steps - done), one.steps
                schedule = step.Schedule(
                    *run_length, one.learning_rate, one.penalty_scale, one.early_penalty
                )
                states[at] = step.run(one.architecture, states[at], one.penalty, schedule, run)
                one.weights = states[at].weights
            done += count
        for one in candidates:
            one.weights = jax.device_get(one.weights)


def predictions(candidates: Sequence[Candidate], rows: Floats) -> Floats:
    """Candidates by rows by outputs."""
    return step.predict([(one.architecture, one.weights) for one in candidates], rows)


def errors(candidates: Sequence[Candidate], examples: Floats) -> Floats:
    """Candidates by examples by outputs."""
    outputs = candidates[0].architecture.n_outputs
    predicted = predictions(candidates, examples[:, : -outputs - 1])
    differences = np.nan_to_num(predicted - examples[:, -outputs - 1 : -1], nan=1e6)
    return np.clip(differences, -1e6, 1e6).astype(float)


def losses(candidates: Sequence[Candidate], examples: Floats) -> Floats:
    """Each candidate's weighted mean squared error."""
    squares = np.square(errors(candidates, examples)).sum(axis=2)
    return np.average(squares, axis=1, weights=examples[:, -1])
