"""The paper's networks in its two simulations, with the settings of its authors' published code."""

from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd

import leftout
from benchmarks.runner import Record
from benchmarks.scenarios import Groups
from leftout import AugmentedNetwork, SeparateNetworks

Procedure = Literal["augmented", "zero fill", "balanced tasks", "separate"]
Layers = tuple[int, ...]

STEPS, LARGEST_BATCH, LEARNING_RATE = 40_000, 2000, 0.001
_PENALTIES = (1e-4, 1e-6, 1e-8)


def standardised_penalty(penalty: float, variance: float, layers: Layers) -> float:
    """The authors add half their penalty times the squared weights to the outcome's squared error.

    Ours is on a standardised outcome. A ReLU network spreads that change of scale evenly over its
    layers, since that keeps the sum of its squared weights least.
    """
    return penalty / 2 * variance ** (1 / (len(layers) + 1)) / variance


def network(
    procedure: Procedure, frame: pd.DataFrame, layers: Sequence[int], penalty: float
) -> Any:
    """The penalty is in the authors' units."""
    own = standardised_penalty(penalty, frame.y.var(), tuple(layers))
    return _learner(procedure, len(frame), tuple(layers), own)


def cross_validated(
    procedure: Procedure, frame: pd.DataFrame, groups: Groups, layers: list[Layers]
) -> Record:
    """Every pair is tried, since the best layers for a poor penalty can be far from the best."""
    # The depth changes these units by a few percent, and the penalties are 100 times apart.
    grid = [standardised_penalty(one, frame.y.var(), layers[-1]) for one in _PENALTIES]
    learner = _learner(procedure, len(frame), layers, grid)
    result = leftout.importance(frame, "y", groups=groups, learner=learner, folds=1, n_jobs=1)
    settings = result.diagnostics.settings["learner_settings"]
    (chosen,), (penalty,) = settings["hidden_layers"], settings["penalty"]
    return {"layers": chosen, "penalty": _PENALTIES[grid.index(penalty)]}


def _learner(procedure: Procedure, n: int, layers: Any, penalty: Any) -> Any:
    """Lists of layers or penalties are cross-validated."""
    training = {
        "steps": STEPS,
        "batch_size": min(n, LARGEST_BATCH),
        "learning_rate": LEARNING_RATE,
    }
    if procedure == "separate":
        return SeparateNetworks(layers, "relu", penalty, **training)
    fill = "constant" if procedure == "zero fill" else "normal"
    tasks = "balanced" if procedure == "balanced tasks" else "uniform"
    return AugmentedNetwork(layers, "relu", penalty, fill=fill, tasks=tasks, **training)
