"""The tuned numbers of the masked network, each with its reason."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Penalty(NamedTuple):
    """Strengths of the penalties. They are data, so changing them compiles nothing."""

    ridge: float
    output_ridge: float
    mask_ridge: float
    direct_ridge: float = 0.0
    input_sparsity: float = 0.0
    weight_sparsity: float = 0.0
    direct_sparsity: float = 0.0


@dataclass(frozen=True)
class Recipe:
    """Penalties are in units of the noise variance per row, as minus twice a log prior would be."""

    name: str
    penalty: Penalty
    frequency: float
    """How wiggly the first layer is at the start."""
    early_penalty: float
    first_steps: int
    """Most tables hold nothing that the other base learners miss, and need no more than these."""


_SMOOTH = Penalty(
    ridge=3,
    output_ridge=20,
    mask_ridge=1,
    direct_ridge=1,
    input_sparsity=15,
    weight_sparsity=1.5,
    direct_sparsity=2,
)
_WIGGLY = Penalty(
    ridge=1.5,
    output_ridge=10,
    mask_ridge=0.5,
    direct_ridge=1,
    input_sparsity=30,
    weight_sparsity=2,
    direct_sparsity=4,
)


@dataclass(frozen=True)
class NetworkSettings:
    recipes: tuple[Recipe, ...] = (
        Recipe("smooth", _SMOOTH, frequency=0.7, early_penalty=0.2, first_steps=400),
        Recipe("wiggly", _WIGGLY, frequency=1.5, early_penalty=0.03, first_steps=800),
    )
    first_share_in_stack: float = 0.55
    """Of those steps. In the full stack, the trees find most of what the rest would."""
    full_share: float = 0.4
    """Every importance needs the full mean, and only one needs each reduced mean."""
    random_share: float = 0.3
    most_expected: int = 200
    """With more groups than these, it trains on random masks alone."""
    examples_per_row: int = 12
    """In a pool without random fills. More cost time to make, and show the network nothing new."""
    promising: float = 1.0
    """The z by which the first networks must beat the other base learners to get all the steps."""
    nothing_found: float = 0.93
    """They get them too where the best model leaves this share of the variance."""
    later_stages: int = 3
    """Of ever longer training, each run only while the newest networks beat all before them."""
    rows_for_larger_layers: float = 3000
    rows_for_one_stage_less: float = 50_000
    """The last stage and the larger layers pay only between these sizes."""
    lengthening: float = 2.5
    larger_layers: tuple[int, ...] = (64, 48, 32)
    """Where hidden layers beat the other base learners, longer and larger ones do better still."""
    lightest_mask: float = 0.2
    finishing: float = 0.25
    """The share of the steps, and of their size, taken with the validation rows back in."""
    most_filled_inputs: int = 256
    """Past this, a dense regression adds more error to a fill than it removes."""
    draws: int = 6
    """Of a random fill, averaged in a prediction."""
    diverged: float = 25.0
    """A loss this many times that of a constant is no poor fit but a failed one."""
    top_rate: float = 0.06
    """Adam's step size. Large steps find structure sooner, and the penalty makes them safe."""
    plain_folds: int = 3
    plain_learning_rate: float = 0.01

    def rate(self, steps: int) -> float:
        """Long runs end better with smaller steps."""
        return self.top_rate * min(1, (750 / steps) ** 0.38)

    def stages(self, n_rows: int) -> int:
        has_all = self.rows_for_larger_layers <= n_rows < self.rows_for_one_stage_less
        return max(self.later_stages - (not has_all), 0)

    def room(self, n_rows: int) -> int:
        """The inputs that a network can learn from. A wider table is screened."""
        return int(np.clip(np.sqrt(n_rows), 32, 256))


@dataclass(frozen=True)
class ProxySettings:
    """Of the network that confirms a finding whose column has a curved proxy."""

    confirms: bool = True
    shared_error: float = 0.5
    """The correlation that missed curves may cause, for each unit of a column's curved share."""
    removed_share: float = 0.25
    """Of what is left of the score. Curves that removed less leave little for others to remove."""
    inputs: int = 16
    multiplications: float = 2e7
    """For the products that help to choose them. A second look may be taken for many groups."""
    hidden_layers: tuple[int, ...] = (32, 32)
    penalty: float = 0.05
    steps: int = 1500
    learning_rate: float = 0.01
    """Little penalty and many steps, so that it overfits a little."""
    folds: int = 4
