"""The learners that are built on the masked network (the paper's section 4)."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from leftout.arrays import Booleans, Floats
from leftout.data.columns.encoding import Encoded
from leftout.errors import InputError
from leftout.learners.base_learners import base_learners
from leftout.learners.fitted import Fitted
from leftout.learners.network.fitting import Network, fit_plain
from leftout.learners.network.options import NetworkOptions, read_options
from leftout.learners.progress import step_of
from leftout.learners.projection import Projected
from leftout.learners.protocol import Learner
from leftout.learners.stack import fit_stack
from leftout.learners.training import Training
from leftout.learners.validation import BaseLearner, ValidationFit
from leftout.settings import Settings


@dataclass(frozen=True)
class AugmentedNetwork(Learner):
    """One network that predicts with any group left out. It chooses every setting not given.

    Without a `penalty`, this is the default learner without its trees, and a setting that you give
    holds for all its networks. With a `penalty`, it is the paper's plain network, and it chooses
    among lists of settings by three-fold cross-validation within the training rows.

    Parameters
    ----------
    hidden_layers
        Widths, such as ``(20, 20)``, or a list of them to choose from.
    activation
        "relu", "tanh", "silu" or "sine" (a sine layer, then SiLU), or a list to choose from. The
        default is "sine", or "relu" for a plain network.
    penalty
        A ridge penalty, or a list to choose from. It multiplies the sum of squared weights, which
        is added to the mean loss of the standardised outcome.
    fill
        What replaces a masked input: its "conditional" mean given the others, a standard "normal"
        draw, or a "constant" at the column's mean.
    loss
        For classes, "log" (the default), or "squared", still through a sigmoid or softmax.
    steps, batch_size, learning_rate
        The settings of the Adam optimiser, by default chosen by the table's size. The rate falls
        to zero over the last two thirds of the steps.
    restarts
        Random initialisations of each network. A plain network keeps the one with the lowest
        training error.
    tasks
        "balanced" leaves nothing out of 40% of the training examples; "uniform" draws every group
        as often as none.
    missing_bit
        Whether "not measured" has a "separate" input, or one "shared" with "left out".

    Examples
    --------
    >>> paper = AugmentedNetwork((20, 20), "relu", 1e-4, fill="normal", tasks="uniform")
    """

    hidden_layers: Sequence[int] | Sequence[Sequence[int]] | None = None
    activation: str | Sequence[str] | None = None
    penalty: float | Sequence[float] | None = None
    fill: str = "conditional"
    loss: str | None = None
    steps: int | None = None
    batch_size: int | None = None
    restarts: int = 1
    learning_rate: float | None = None
    tasks: str = "balanced"
    missing_bit: str = "separate"

    _name = "augmented"

    def __post_init__(self) -> None:
        self._options()

    def _options(self) -> NetworkOptions:
        return read_options(**asdict(self))

    @property
    def _takes_any_mask(self) -> bool:
        return self._options().tuned

    @property
    def _screens(self) -> bool:
        return self._options().tuned

    def _check(self, outcome_type: str, weighted: bool) -> None:
        if self.loss == "log" and outcome_type not in ("binary", "multiclass", "ordinal", "count"):
            raise InputError("loss='log' needs classes or counts. Leave the loss out.")

    def _fit(self, training: Training, seed: int) -> Fitted:
        return self._finish(training, seed, ())

    def _base_learners(self, settings: Settings) -> Sequence[BaseLearner]:
        return _learners_beside(self._options())

    def _finish(self, training: Training, seed: int, fits: Sequence[ValidationFit]) -> Fitted:
        return _fit_network(self._options(), training, seed, fits)

    def _describe(self, chosen: list[dict[str, Any]]) -> dict[str, Any]:
        options, names = self._options(), dict.fromkeys(name for one in chosen for name in one)
        return {
            "tuned": options.tuned,
            **{name: sorted({one[name] for one in chosen if name in one}) for name in names},
            "fill": options.fill,
            "restarts": options.restarts,
            "tasks": options.tasks,
            "missing_bit": options.missing_bit,
        }


class StackedNetwork(AugmentedNetwork):
    """The default learner: the network beside additive models, ridges and boosted trees."""

    _name = "stack"
    _is_stack_of_all = True

    def _base_learners(self, settings: Settings) -> Sequence[BaseLearner]:
        return base_learners(
            settings.stack.base_learners, replace(self._options(), in_full_stack=True)
        )

    def _finish(self, training: Training, seed: int, fits: Sequence[ValidationFit]) -> Fitted:
        learners = self._base_learners(training.settings)
        return fit_stack(learners, training, seed, fits, with_trees=True)


@dataclass(frozen=True)
class SeparateNetworks(Learner):
    """A network of its own for each group.

    It takes the settings of `AugmentedNetwork`, except for `fill`, `tasks` and `missing_bit`.
    """

    hidden_layers: Sequence[int] | Sequence[Sequence[int]] | None = None
    activation: str | Sequence[str] | None = None
    penalty: float | Sequence[float] | None = None
    loss: str | None = None
    steps: int | None = None
    batch_size: int | None = None
    restarts: int = 1
    learning_rate: float | None = None

    _name = "separate"
    _refits = True

    def __post_init__(self) -> None:
        self._network()

    def _network(self) -> AugmentedNetwork:
        return AugmentedNetwork(**asdict(self))

    def _check(self, outcome_type: str, weighted: bool) -> None:
        self._network()._check(outcome_type, weighted)

    def _fit(self, training: Training, seed: int) -> Fitted:
        return _Separate(replace(self._network()._options(), masked=False), training, seed)

    def _describe(self, chosen: list[dict[str, Any]]) -> dict[str, Any]:
        described = self._network()._describe(chosen)
        return {name: value for name, value in described.items() if name not in ("fill", "tasks")}


class _Separate(Fitted):
    def __init__(self, options: NetworkOptions, training: Training, seed: int) -> None:
        self._options, self._training, self._seed = options, training, seed
        self._chosen: list[dict[str, Any]] = []

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        means, nothing = [], np.zeros_like(masks[:1])
        for mask in masks:
            # Blanking the columns, not removing them, lets all the networks share a compilation.
            inputs = self._training.inputs.blanked(mask)
            alone = replace(self._training, inputs=inputs, expected=nothing)
            with step_of(1 / len(masks)):
                model = _fit_network(self._options, alone, self._seed)
            means.append(model.in_full(rows.blanked(mask))[None])
            self._chosen += [] if mask.any() else model.chosen()
        return np.concatenate(means)

    def chosen(self) -> list[dict[str, Any]]:
        return self._chosen


def network_of(model: Fitted) -> Fitted:
    """The network alone, from a fitted `AugmentedNetwork`."""
    if not isinstance(model, Projected):
        return model
    network = model.model.base_learner("network")
    assert isinstance(network, Network)
    return replace(network, centre=model.centre, scale=model.scale)


def _learners_beside(options: NetworkOptions) -> Sequence[BaseLearner]:
    return base_learners(("additive", "network"), options) if options.tuned else ()


def _fit_network(
    options: NetworkOptions,
    training: Training,
    seed: int,
    fits: Sequence[ValidationFit] = (),
) -> Fitted:
    if not options.tuned:
        return fit_plain(options, training, seed)
    return fit_stack(_learners_beside(options), training, seed, fits)
