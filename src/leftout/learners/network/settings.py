"""The network's settings, checked, with a value for each one that depends on the data's size."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from leftout.errors import InputError, require_choice, require_count
from leftout.learners.network.model import Penalty

_WIDEST_LAYER = 4096


@dataclass(frozen=True)
class Recipe:
    """Penalties are in units of the noise variance per row, as minus twice a log prior would be."""

    name: str
    penalty: Penalty
    frequency: float
    """How wiggly the first layer is at the start."""
    early_penalty: float
    first_steps: int
    """Most tables hold nothing that the other members miss, and need no more than these."""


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
class Tuning:
    """The network's tuned numbers."""

    recipes: tuple[Recipe, ...] = (
        Recipe("smooth", _SMOOTH, frequency=0.7, early_penalty=0.2, first_steps=400),
        Recipe("wiggly", _WIGGLY, frequency=1.5, early_penalty=0.03, first_steps=800),
    )
    full_share: float = 0.4
    """Every importance needs the full mean, and only one needs each reduced mean."""
    random_share: float = 0.3
    examples_per_row: int = 12
    """In a pool. More cost time to make, and show the network nothing new."""
    promising: float = 1.0
    """The z by which the first networks must beat those members to get all the steps."""
    nothing_found: float = 0.93
    """They get them too where the best model leaves this share of the variance."""
    lengthening: float = 2.5
    larger_layers: tuple[int, ...] = (64, 48, 32)
    """Where hidden layers beat the other members, longer and larger ones do better still."""
    lightest_mask: float = 0.2
    finishing: float = 0.25
    """The share of the steps, and of their size, taken with the tuning rows back in."""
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

    def room(self, n_rows: int) -> int:
        """The inputs that a network can learn from. A wider table is screened."""
        return int(np.clip(n_rows // 8, 128, 2048))

    def strictness(self, n_rows: int) -> float:
        """On a long table the noise of gradients, not of the sample, keeps useless inputs in."""
        return max(1.0, n_rows / 10_000) ** 0.6


TUNING = Tuning()


@dataclass(frozen=True)
class Settings:
    """An empty tuple or None is a setting that the user left open."""

    hidden_layers: tuple[tuple[int, ...], ...] = ()
    activations: tuple[str, ...] = ()
    penalties: tuple[float, ...] = ()
    fill: str = "conditional"
    loss: str | None = None
    steps: int | None = None
    batch_size: int | None = None
    restarts: int = 1
    learning_rate: float | None = None
    tasks: str = "balanced"
    missing_bit: str = "separate"
    masked: bool = True
    """False where each mask gets a network of its own."""

    @property
    def tuned(self) -> bool:
        """Whether the self-tuning ensemble runs. A given penalty means the paper's network."""
        return not self.penalties

    def batch_for(self, n_rows: int) -> int:
        return self.batch_size or (128 if n_rows < 10_000 else 256 if n_rows < 50_000 else 512)

    def layers_for(self, n_rows: int) -> tuple[tuple[int, ...], ...]:
        return self.hidden_layers or (((32, 32),) if n_rows < 50_000 else ((48, 48),))

    def steps_for(self, n_rows: int) -> int:
        """Enough to converge on small tables, and at least three passes over a large one."""
        if self.steps is not None:
            return self.steps
        steps = max(
            np.interp(np.log(n_rows), np.log([500, 2000, 8000, 50_000]), [1000, 2000, 2500, 3500]),
            3 * n_rows / self.batch_for(n_rows),
        )
        return 250 * round((1 if self.tuned else 2) * steps / 250)


def read_settings(
    *,
    hidden_layers: Any,
    activation: Any,
    penalty: Any,
    fill: Any,
    loss: Any,
    steps: Any,
    batch_size: Any,
    restarts: Any,
    learning_rate: Any,
    tasks: Any,
    missing_bit: Any,
) -> Settings:
    activations = _options("activation", activation)
    for name in activations:
        require_choice("activation", name, ("relu", "tanh", "silu", "sine"))
    require_choice("fill", fill, ("conditional", "normal", "constant"))
    require_choice("tasks", tasks, ("balanced", "uniform"))
    require_choice("missing_bit", missing_bit, ("separate", "shared"))
    if loss is not None:
        require_choice("loss", loss, ("squared", "log"))
    return Settings(
        _structures(hidden_layers),
        activations,
        tuple(_number("penalty", one, zero=True) for one in _options("penalty", penalty)),
        fill,
        loss,
        None if steps is None else require_count("steps", steps),
        None if batch_size is None else require_count("batch_size", batch_size, most=65_536),
        require_count("restarts", restarts, most=100),
        None if learning_rate is None else _number("learning_rate", learning_rate, zero=False),
        tasks,
        missing_bit,
    )


def _options(argument: str, value: Any) -> tuple[Any, ...]:
    if value is None:
        return ()
    if not isinstance(value, list | tuple | np.ndarray):
        return (value,)
    if not len(value):
        raise InputError(f"{argument} is empty. Give at least one value, or leave it out.")
    return tuple(value)


def _structures(value: Any) -> tuple[tuple[int, ...], ...]:
    options = _options("hidden_layers", value)
    if options and not any(isinstance(one, list | tuple) for one in options):
        options = (options,)
    return tuple(
        tuple(
            require_count("A width in hidden_layers", width, most=_WIDEST_LAYER)
            for width in _options("hidden_layers", one)
        )
        for one in options
    )


def _number(argument: str, value: Any, *, zero: bool) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf or (value == 0 and not zero):
        kind = "zero or more" if zero else "above zero"
        raise InputError(f"{argument} must be a finite number, {kind}, not {value!r}.")
    return float(value)
