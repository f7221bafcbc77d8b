"""The augmented network as its authors trained it, written plainly and without leftout's learners.

It tells which differences from the paper's results are due to details of leftout's training.
"""

from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pandas as pd
from jax import Array

from leftout.arrays import Floats
from studies.networks import LARGEST_BATCH, LEARNING_RATE, STEPS, Layers

_STEPS_IN_A_RUN = 100
Weights = list[tuple[Array, Array]]
"""Each layer's matrix and biases."""


def fitted_means(
    frame: pd.DataFrame,
    left_out: list[list[str]],
    layers: Layers,
    penalty: float,
    seed: int,
    steps: int = STEPS,
) -> Floats:
    """Groups by rows. Each prediction takes a single random fill."""
    rng, columns = np.random.default_rng(seed), frame.columns.drop("y")
    x, y = jnp.asarray(frame[columns].to_numpy()), jnp.asarray(frame.y.to_numpy())
    masks = jnp.asarray([columns.isin(group) for group in left_out], jnp.float32)
    centre, scale = _standard_units(x, masks)
    adam, size = optax.adam(LEARNING_RATE), min(len(y), LARGEST_BATCH)

    def predicted(weights: Weights, rows: Array, hidden: Array, fills: Array) -> Array:
        units = (jnp.hstack([jnp.where(hidden, fills, rows), hidden]) - centre) / scale
        for matrix, biases in weights[:-1]:
            units = jax.nn.relu(units @ matrix + biases[None])
        matrix, biases = weights[-1]
        return (units @ matrix + biases[None])[:, 0]

    def objective(weights: Weights, rows: Array, tasks: Array, fills: Array) -> Array:
        errors = y[rows] - predicted(weights, x[rows], masks[tasks], fills)
        squares = sum(jnp.square(matrix).sum() for matrix, _ in weights)
        return (jnp.square(errors).mean() + penalty / 2 * squares) / 2

    def step(state: tuple, batch: tuple) -> tuple[tuple, None]:
        weights, moments = state
        changes, moments = adam.update(jax.grad(objective)(weights, *batch), moments)
        return (optax.apply_updates(weights, changes), moments), None

    def fills(*shape: int) -> Floats:
        return rng.standard_normal((*shape, len(columns)), dtype=np.float32)

    run = jax.jit(lambda state, batches: jax.lax.scan(step, state, batches)[0])
    weights = _glorot((2 * len(columns), *layers, 1), rng)
    state, shape = (weights, adam.init(weights)), (_STEPS_IN_A_RUN, size)
    for _ in range(steps // _STEPS_IN_A_RUN):
        batches = rng.integers(len(y), size=shape), rng.integers(len(masks), size=shape)
        state = jax.block_until_ready(run(state, (*batches, fills(*shape))))
    means = [predicted(state[0], x, jnp.tile(mask, (len(y), 1)), fills(len(y))) for mask in masks]
    return np.array(means, dtype=float)


def _standard_units(x: Array, masks: Array) -> tuple[Array, Array]:
    """Of the inputs and the mask bits, over all rows and tasks with zeros as the fills."""
    share = masks.mean(axis=0)
    means = jnp.concatenate([x.mean(axis=0) * (1 - share), share])
    squares = jnp.concatenate([jnp.square(x).mean(axis=0) * (1 - share), share])
    return means[None], jnp.sqrt(squares - jnp.square(means))[None]


def _glorot(sizes: Layers, rng: np.random.Generator) -> Weights:
    def uniform(*shape: int) -> Array:
        return jnp.asarray(rng.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape)))

    return [(uniform(inputs, units), uniform(units)) for inputs, units in pairwise(sizes)]
