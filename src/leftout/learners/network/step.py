"""The compiled programs: a run of Adam steps, and predictions.

Their shapes depend on the architecture and the batch size alone. Rows, folds, masks, penalties
and the length of training are all data, and so never cause another compilation.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from leftout.arrays import Floats, Integers
from leftout.learners.network.model import (
    Architecture,
    Penalty,
    Weights,
    linear_output,
    mean_of,
    penalty_of,
    row_losses,
)
from leftout.learners.network.programs import call

_ADAM = optax.scale_by_adam(b1=0.9, b2=0.99)
_WARM_UP_STEPS = 50
_PREDICTION_ROWS = 4096
"""A call costs as much as a thousand rows. Each further size would be one more program."""


class State(NamedTuple):
    weights: Weights
    moments: optax.ScaleByAdamState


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
    # Optax's own `init` would compile a program for the zeros of every shape.
    return State(weights, optax.ScaleByAdamState(np.int32(0), zeros, zeros))


def _run_steps(
    architecture: Architecture, state: State, settings: Array, batches: tuple[Array, Array]
) -> State:
    pool, order = batches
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
        batch = pool.at[order[position]].get(mode="promise_in_bounds")
        gradient = jax.grad(objective)(state.weights, batch, strength)
        direction, moments = _ADAM.update(gradient, state.moments)
        rate = schedule.learning_rate * jnp.minimum(1, 1.5 * (1 - progress))
        rate *= jnp.minimum(1, (done + 1) / _WARM_UP_STEPS)
        weights = jax.tree.map(lambda own, change: own - rate * change, state.weights, direction)
        return State(weights, moments)

    return jax.lax.fori_loop(0, jnp.int32(schedule.n_steps), step, state)


def _predict(architecture: Architecture, weights: Weights, rows: Array) -> Array:
    return mean_of(architecture.link, linear_output(architecture, weights, rows))


def run(
    architecture: Architecture,
    state: State,
    penalty: Penalty,
    schedule: Schedule,
    batches: tuple[Array, Integers],
) -> State:
    """`batches` is a pool of examples (input, target, weight), and each step's places in it."""
    settings = np.array([*penalty, *schedule], dtype=np.float32)
    return call(_run_steps, architecture, state, settings, batches)


def predict(networks: list[tuple[Architecture, Weights]], rows: Floats) -> Floats:
    """Each network's conditional mean: networks by rows by outputs."""
    chunks, means = _chunks(rows), []
    for architecture, weights in networks:
        weights = jax.device_put(weights) if len(chunks) > 4 else weights
        parts = [call(_predict, architecture, weights, chunk) for chunk in chunks]
        means.append(np.concatenate(parts)[: len(rows)])
    return np.array(means)


def _chunks(rows: Floats) -> list[Floats]:
    chunks = np.split(np.asarray(rows, np.float32), range(0, len(rows), _PREDICTION_ROWS)[1:])
    if missing := _PREDICTION_ROWS - len(chunks[-1]):
        chunks[-1] = np.pad(chunks[-1], [(0, missing), (0, 0)])
    return chunks
