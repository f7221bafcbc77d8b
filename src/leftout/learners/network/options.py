"""The network's options, checked, with a value for each one that depends on the data's size."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from leftout.errors import InputError, require_choice, require_count

_WIDEST_LAYER = 4096


@dataclass(frozen=True)
class NetworkOptions:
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
    in_full_stack: bool = False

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


def read_options(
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
) -> NetworkOptions:
    activations = _options("activation", activation)
    for name in activations:
        require_choice("activation", name, ("relu", "tanh", "silu", "sine"))
    require_choice("fill", fill, ("conditional", "normal", "constant"))
    require_choice("tasks", tasks, ("balanced", "uniform"))
    require_choice("missing_bit", missing_bit, ("separate", "shared"))
    if loss is not None:
        require_choice("loss", loss, ("squared", "log"))
    return NetworkOptions(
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
