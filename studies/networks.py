"""The paper's networks in its two simulations: how long they train, and how they are chosen."""

from typing import Any, Literal

import pandas as pd

import leftout
from benchmarks.runner import Record
from benchmarks.scenarios import Groups
from leftout import AugmentedNetwork, SeparateNetworks

Procedure = Literal["augmented", "zero fill", "separate"]
Layers = tuple[int, ...]

_BATCH_SIZE, _MOST_STEPS = 2000, 40_000
"""These are the authors'."""
_FEWEST_STEPS, _LEARNING_RATE = 5000, 0.005
_TASKS = 4
_PENALTIES_TIMES_N = (0.03, 0.1, 0.3, 1.0, 3.0)
"""Where the search starts. A fixed prior on the weights is a penalty that falls as 1 / n."""
_LEAST_PENALTY, _MOST_PENALTY = 1e-8, 0.1


def steps_for(n: int) -> int:
    """Larger samples reward longer training."""
    return min(_MOST_STEPS, max(_FEWEST_STEPS, round(2.5 * n)))


def network(procedure: Procedure, n: int, layers: Any, penalty: Any) -> Any:
    """Lists of layers or penalties are cross-validated."""
    training = {"batch_size": _BATCH_SIZE, "learning_rate": _LEARNING_RATE}
    if procedure == "separate":
        # Each then sees as many examples of its task as an augmented network does.
        return SeparateNetworks(layers, "relu", penalty, steps=steps_for(n) // _TASKS, **training)
    fill = "normal" if procedure == "augmented" else "constant"
    return AugmentedNetwork(
        layers, "relu", penalty, fill=fill, steps=steps_for(n), tasks="uniform", **training
    )


def cross_validated(
    procedure: Procedure, frame: pd.DataFrame, groups: Groups, layers: list[Layers]
) -> Record:
    """The penalty is chosen with the first of the layers, and then the layers."""

    def best_of(layers: Any, penalty: Any) -> dict[str, Any]:
        learner = network(procedure, len(frame), layers, penalty)
        result = leftout.importance(frame, "y", groups=groups, learner=learner, folds=1, n_jobs=1)
        return result.diagnostics.settings["learner_settings"]

    grid = [one / len(frame) for one in _PENALTIES_TIMES_N]
    (penalty,) = best_of(layers[0], grid)["penalty"]
    while penalty in (min(grid), max(grid)) and _LEAST_PENALTY < penalty < _MOST_PENALTY:
        # The grid grows until the best penalty lies inside it.
        grid.append(penalty * 3 if penalty == max(grid) else penalty / 3)
        (penalty,) = best_of(layers[0], [penalty, grid[-1]])["penalty"]
    (chosen,) = best_of(layers, penalty)["hidden_layers"]
    return {"layers": chosen, "penalty": penalty}
