"""The compiled programs: a run of Adam steps, and predictions.

Their shapes depend on the architecture and the batch size alone. Rows, folds, masks, penalties
and the length of training are all data, and so never cause another compilation.
"""

import threading
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from leftout.arrays import Floats
from leftout.learners.network.model import (
    Architecture,
    Penalty,
    Weights,
    linear_output,
    mean_of,
    penalty_of,
    row_losses,
)

_ADAM = optax.scale_by_adam(b2=0.99)
_WARM_UP_STEPS = 50
_PREDICTION_ROWS = 1024
_COMPILING, _LOOKING_UP = threading.Lock(), threading.Lock()


class State(NamedTuple):
    weights: Weights
    moments: Any


class Schedule(NamedTuple):
    """Which steps of a training to run, and how hard."""

    first_step: float
    n_steps: float
    total_steps: float
    learning_rate: float
    penalty_scale: float
    early_penalty: float
    """The share of the penalty in force at the start, so that structure is found before pruning."""


def initial_state(weights: Weights) -> State:
    zeros = jax.tree.map(np.zeros_like, weights)
    return State(weights, optax.ScaleByAdamState(np.zeros((), np.int32), zeros, zeros))


def _run_steps(architecture: Architecture, state: State, settings: Array, block: Array) -> State:
    penalty = Penalty(*settings[: len(Penalty._fields)])
    schedule = Schedule(*settings[len(Penalty._fields) :])
    outputs = architecture.n_outputs

    def objective(weights: Weights, batch: Array, strength: Array) -> Array:
        rows, target, weight = batch[:, : -outputs - 1], batch[:, -outputs - 1 : -1], batch[:, -1]
        losses = row_losses(architecture, linear_output(architecture, weights, rows), target)
        return jnp.mean(weight * losses) + strength * penalty_of(architecture, weights, penalty)

    def step(position: Array, state: State) -> State:
        done = schedule.first_step + position.astype(np.float32)
        progress = done / schedule.total_steps
        strength = schedule.penalty_scale * jnp.clip(5 * progress - 0.75, schedule.early_penalty, 1)
        gradient = jax.grad(objective)(state.weights, block[position], strength)
        direction, moments = _ADAM.update(gradient, state.moments)
        rate = schedule.learning_rate * jnp.minimum(1, 1.5 * (1 - progress))
        rate *= jnp.minimum(1, (done + 1) / _WARM_UP_STEPS)
        return State(jax.tree.map(lambda w, d: w - rate * d, state.weights, direction), moments)

    return jax.lax.fori_loop(0, jnp.int32(schedule.n_steps), step, state)


def _predict(architecture: Architecture, weights: Weights, rows: Array) -> Array:
    return mean_of(architecture.link, linear_output(architecture, weights, rows))


class _Program:
    """A jitted function whose first call runs alone, so that threads do not each compile it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = jax.jit(function)
        self._ready = False

    def __call__(self, *arguments: Any) -> Any:
        if self._ready:
            return self._function(*arguments)
        with _COMPILING:
            result = self._function(*arguments)
            self._ready = True
        return result


@lru_cache(maxsize=64)
def _cached_program(function: Any, architecture: Architecture) -> _Program:
    return _Program(partial(function, architecture))


def _program(function: Any, architecture: Architecture) -> _Program:
    with _LOOKING_UP:
        return _cached_program(function, architecture)


def run(
    architecture: Architecture, state: State, penalty: Penalty, schedule: Schedule, block: Array
) -> State:
    """`block` is steps by examples by (input, target, weight)."""
    settings = np.array([*penalty, *schedule], dtype=np.float32)
    return jax.block_until_ready(_program(_run_steps, architecture)(state, settings, block))


def predict(networks: list[tuple[Architecture, Weights]], rows: Floats) -> Floats:
    """Each network's conditional mean: networks by rows by outputs."""
    chunks, means = _chunks(rows), []
    for architecture, weights in networks:
        program = _program(_predict, architecture)
        parts = [program(weights, chunk) for chunk in chunks]
        means.append(np.concatenate(parts)[: len(rows)])
    return np.array(means)


def _chunks(rows: Floats) -> list[Floats]:
    chunks = np.split(np.asarray(rows, np.float32), range(0, len(rows), _PREDICTION_ROWS)[1:])
    if missing := _PREDICTION_ROWS - len(chunks[-1]):
        chunks[-1] = np.pad(chunks[-1], [(0, missing), (0, 0)])
    return chunks
