"""Training as a coroutine that yields compiled jobs, and the two ways to run such coroutines.

The tuning logic is written once. On a CPU each fold runs its jobs in a thread of its own; on a
GPU the jobs of all folds are stacked into one program.
"""

from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import jax
import numpy as np

from leftout.arrays import Floats
from leftout.learners.network import step
from leftout.learners.network.examples import Stream
from leftout.learners.network.model import Architecture, Penalty, Weights
from leftout.learners.network.step import Job, Schedule, State

T = TypeVar("T")
Fitting: TypeAlias = Generator[list[Job], list[State], T]

_BLOCK_STEPS = 250
_BLOCK_CELLS = 2**22


@dataclass
class Candidate:
    """One network in training."""

    architecture: Architecture
    weights: Weights
    penalty: Penalty
    learning_rate: float
    early_penalty: float = 1.0
    penalty_scale: float = 1.0
    notes: dict[str, Any] = field(default_factory=dict)


def networks(candidates: Sequence[Candidate]) -> list[tuple[Architecture, Weights]]:
    return [(candidate.architecture, candidate.weights) for candidate in candidates]


def train(
    candidates: Sequence[Candidate],
    stream: Stream,
    steps: int,
    batch_size: int,
    before_block: Callable[[int], None],
) -> Fitting[None]:
    """Train the candidates side by side on the same examples.

    `before_block` gets the number of steps in the next block.
    """
    first = candidates[0].architecture
    width = 2 * first.n_inputs + first.n_terms + first.n_outputs + 1
    block_steps = int(np.clip(_BLOCK_CELLS // (batch_size * width), 1, _BLOCK_STEPS))
    states = [step.initial_state(candidate.weights) for candidate in candidates]
    for done in range(0, steps, block_steps):
        count = min(block_steps, steps - done)
        before_block(count)
        examples = stream.take(block_steps * batch_size).reshape(block_steps, batch_size, width)
        block = jax.device_put(examples)
        states = yield [
            Job(
                one.architecture,
                state,
                one.penalty,
                Schedule(
                    done, count, steps, one.learning_rate, one.penalty_scale, one.early_penalty
                ),
                block,
            )
            for one, state in zip(candidates, states, strict=True)
        ]
        for candidate, state in zip(candidates, states, strict=True):
            candidate.weights = state.weights


def errors(candidates: Sequence[Candidate], examples: Floats) -> Floats:
    """Weighted prediction errors, candidates by examples by outputs; their squares are the loss."""
    outputs = candidates[0].architecture.n_outputs
    predictions = step.predict(networks(candidates), examples[:, : -outputs - 1])
    weights = examples[:, -1:] / examples[:, -1].mean()
    differences = np.nan_to_num(predictions - examples[:, -outputs - 1 : -1], nan=1e6)
    return np.clip(differences, -1e6, 1e6).astype(float) * np.sqrt(weights)


def mean_squares(errors: Floats) -> Floats:
    return np.square(errors).sum(axis=-1).mean(axis=-1)


def run_alone(fitting: Fitting[T]) -> T:
    try:
        jobs = next(fitting)
        while True:
            jobs = fitting.send([step.run(job) for job in jobs])
    except StopIteration as finished:
        return finished.value


def run_together(fittings: Sequence[Fitting[T]]) -> list[T]:
    """Advance all fittings in lockstep, stacking the jobs that have the same shape."""
    results: dict[int, T] = {}
    replies: dict[int, Any] = dict.fromkeys(range(len(fittings)))
    while replies:
        alike = defaultdict(list)
        for position, reply in list(replies.items()):
            try:
                jobs = fittings[position].send(reply)
            except StopIteration as finished:
                results[position] = finished.value
                del replies[position]
                continue
            replies[position] = [None] * len(jobs)
            for slot, job in enumerate(jobs):
                alike[job.architecture, job.block.shape].append((position, slot, job))
        for entries in alike.values():
            states = step.run_stacked([job for _, _, job in entries])
            for (position, slot, _), state in zip(entries, states, strict=True):
                replies[position][slot] = state
    return [results[position] for position in range(len(fittings))]
