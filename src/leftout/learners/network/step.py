"""The compiled programs: a run of Adam steps, and predictions.

Their shapes depend on the architecture and the batch size alone. Rows, folds, masks, penalties
and the length of training are all data, and so never cause another compilation.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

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
    dot,
    hidden_output,
    linear_output,
    mean_of,
    penalty_of,
    row_losses,
)

_ADAM = optax.scale_by_adam(b2=0.99)
_WARM_UP_STEPS = 50
_PREDICTION_ROWS = 1024
_COMPILING = threading.Lock()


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


class Job(NamedTuple):
    """A run of steps on one network. `block` is steps by examples by (input, target, weight)."""

    architecture: Architecture
    state: State
    penalty: Penalty
    schedule: Schedule
    block: Array


def initial_state(weights: Weights) -> State:
    zeros = jax.tree.map(np.zeros_like, weights)
    return State(weights, optax.ScaleByAdamState(np.zeros((), np.int32), zeros, zeros))


def _run_steps(architecture: Architecture, state: State, settings: Array, block: Array) -> State:
    penalty = Penalty(*settings[: len(Penalty._fields)])
    schedule = Schedule(*settings[len(Penalty._fields) :])
    count, outputs = architecture.n_inputs, architecture.n_outputs
    place = np.arange(2 * count + architecture.n_terms)[:, None]
    is_term = (place >= count) & (place < count + architecture.n_terms)
    trainable = jnp.where(is_term, penalty.uses_terms, np.float32(1))

    def objective(weights: Weights, batch: Array, strength: Array) -> Array:
        rows, target, weight = batch[:, : -outputs - 1], batch[:, -outputs - 1 : -1], batch[:, -1]
        losses = row_losses(architecture, linear_output(architecture, weights, rows), target)
        return jnp.mean(weight * losses) + strength * penalty_of(architecture, weights, penalty)

    def step(position: Array, state: State) -> State:
        done = schedule.first_step + position.astype(np.float32)
        progress = done / schedule.total_steps
        strength = schedule.penalty_scale * jnp.clip(5 * progress - 0.75, schedule.early_penalty, 1)
        gradient = jax.grad(objective)(state.weights, block[position], strength)
        gradient = gradient._replace(direct=gradient.direct * trainable)
        direction, moments = _ADAM.update(gradient, state.moments)
        rate = schedule.learning_rate * jnp.minimum(1, 1.5 * (1 - progress))
        rate *= jnp.minimum(1, (done + 1) / _WARM_UP_STEPS)
        return State(jax.tree.map(lambda w, d: w - rate * d, state.weights, direction), moments)

    return jax.lax.fori_loop(0, jnp.int32(schedule.n_steps), step, state)


def _predict(architecture: Architecture, weights: Weights, rows: Array) -> Array:
    return mean_of(architecture.link, linear_output(architecture, weights, rows))


def _predict_variant(
    architecture: Architecture,
    weights: Weights,
    layer: Array,
    varied: Array,
    shared: Array,
    direct: Array,
) -> Array:
    output = hidden_output(architecture, weights, shared + dot(varied, layer))
    return mean_of(architecture.link, output + direct if architecture.direct else output)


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
def _cached_program(function: Any, architecture: Architecture, stacked: bool) -> _Program:
    bound = partial(function, architecture)
    return _Program(jax.vmap(bound) if stacked else bound)


_LOOKING_UP = threading.Lock()


def _program(function: Any, architecture: Architecture, stacked: bool = False) -> _Program:
    with _LOOKING_UP:
        return _cached_program(function, architecture, stacked)


def _settings(job: Job) -> Floats:
    return np.array([*job.penalty, *job.schedule], dtype=np.float32)


def run(job: Job) -> State:
    program = _program(_run_steps, job.architecture)
    return jax.block_until_ready(program(job.state, _settings(job), job.block))


def run_stacked(jobs: list[Job]) -> list[State]:
    """Run jobs of one architecture and block shape as a single program."""
    # Padding to a power of two bounds the number of shapes that get compiled.
    padded = jobs + jobs[:1] * ((1 << (len(jobs) - 1).bit_length()) - len(jobs))
    states = jax.tree.map(lambda *leaves: np.stack(leaves), *(job.state for job in padded))
    settings = np.stack([_settings(job) for job in padded])
    blocks = jnp.stack([job.block for job in padded])
    program = _program(_run_steps, jobs[0].architecture, stacked=True)
    result = jax.device_get(program(states, settings, blocks))
    return [jax.tree.map(lambda leaf, at=at: leaf[at], result) for at in range(len(jobs))]


def predict(networks: list[tuple[Architecture, Weights]], rows: Floats) -> Floats:
    """Each network's conditional mean: networks by rows by outputs."""
    chunks, means = _chunks(rows), []
    for architecture, weights in networks:
        program = _program(_predict, architecture)
        parts = [program(weights, chunk) for chunk in chunks]
        means.append(np.concatenate(parts)[: len(rows)])
    return np.array(means)


def predict_variants(
    networks: list[tuple[Architecture, Weights]], variants: Iterable[Floats], inputs: Integers
) -> Iterator[Floats]:
    """`predict` for versions of some rows that differ only in `inputs`, their bits and the terms.

    The other inputs pass through the first layer once. Their product is computed apart, and not
    by subtraction, so that not even rounding carries a trace of a hidden value.
    """
    count, n_terms = networks[0][0].n_inputs, networks[0][0].n_terms
    columns = np.r_[inputs, count + n_terms + inputs]
    # The terms do not enter the first layer, so they get rows of zeros.
    layers = [np.insert(weights.layers[0], [count] * n_terms, 0, axis=0) for _, weights in networks]
    direct = np.hstack([weights.direct for _, weights in networks])
    constants = jax.device_put(
        [(weights, layer[columns]) for (_, weights), layer in zip(networks, layers, strict=True)]
    )
    for layer in layers:
        layer[columns] = 0
    shared: list[list[Array]] = []
    for rows in variants:
        shared = shared or jax.device_put([_chunks(rows @ layer) for layer in layers])
        varied = _chunks(np.take(rows, columns, axis=1))
        directs = np.hsplit(rows @ direct, len(layers))
        means = []
        for at, (architecture, _) in enumerate(networks):
            program = _program(_predict_variant, architecture)
            chunks = zip(varied, shared[at], _chunks(directs[at]), strict=True)
            means.append([program(*constants[at], *chunk) for chunk in chunks])
        yield np.array([np.concatenate(parts)[: len(rows)] for parts in means])


def _chunks(rows: Floats) -> list[Floats]:
    chunks = np.split(np.asarray(rows, np.float32), range(0, len(rows), _PREDICTION_ROWS)[1:])
    if missing := _PREDICTION_ROWS - len(chunks[-1]):
        chunks[-1] = np.pad(chunks[-1], [(0, missing), (0, 0)])
    return chunks
