"""One masked network for all groups (the paper's section 4.2)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import jax

from leftout.errors import InputError
from leftout.learners.network.fitting import fit_network
from leftout.learners.network.settings import Settings, read_settings
from leftout.learners.network.training import Fitting, run_alone, run_together
from leftout.learners.protocol import Answer, Learner, Split
from leftout.learners.task import Task
from leftout.learners.workers import Report, Workers


@dataclass(frozen=True)
class AugmentedNetwork(Learner):
    """One network that predicts with any group left out. It chooses every setting not given.

    Parameters
    ----------
    hidden_layers
        Widths, such as ``(20, 20)``, or a list of them to choose from.
    activation
        "relu", "tanh", "silu" or "sine" (a sine layer, then SiLU), or a list to choose from.
    penalty
        A ridge penalty on the weights, or a list to cross-validate. Giving one selects the paper's
        plain network. Without one, an ensemble tunes sparse penalties of its own.
    fill
        What replaces a masked input: its "conditional" mean given the others, a standard "normal"
        draw, or a "constant" at the column's mean.
    loss
        For classes, "log" (the default) or "squared".
    steps, batch_size, learning_rate
        Of Adam.
    restarts
        Random initialisations of each network. A plain network keeps the best one.
    tasks
        "balanced" gives the full task 40% of the examples; "uniform" samples all tasks alike.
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
        self._settings()

    def _settings(self) -> Settings:
        return read_settings(**{field.name: getattr(self, field.name) for field in fields(self)})

    def _check(self, outcome_type: str, weighted: bool) -> None:
        if self.loss == "log" and outcome_type == "continuous":
            raise InputError("loss='log' needs an outcome with classes. Leave the loss out.")

    def _answer(self, task: Task, splits: Sequence[Split], workers: Workers) -> Iterator[Answer]:
        shared, pieces = (task, self._settings()), list(enumerate(splits))
        if not (workers.are_local and has_accelerator()):
            return workers.map(_answer_alone, shared, pieces)

        def report(share: float) -> None:
            workers.advance(share / len(pieces))

        return iter(run_together([answering(shared, piece, report) for piece in pieces]))

    def _describe(self, chosen: list[dict[str, Any]]) -> dict[str, Any]:
        settings = self._settings()
        return {
            "tuned": settings.tuned,
            **{name: sorted({one[name] for one in chosen}) for name in chosen[0]},
            "fill": settings.fill,
            "restarts": settings.restarts,
            "tasks": settings.tasks,
            "missing_bit": settings.missing_bit,
        }


def has_accelerator() -> bool:
    return jax.default_backend() != "cpu"


def answering(
    shared: tuple[Task, Settings], piece: tuple[int, Split], report: Report
) -> Fitting[Answer]:
    (task, settings), (position, split) = shared, piece
    network = yield from fit_network(task, split.training, settings, split.seed, report)
    chosen = [
        {
            "hidden_layers": member.architecture.hidden_layers,
            "activation": member.architecture.activation,
            "loss": member.architecture.loss,
            "batch_size": settings.batch_for(task.design.n_rows),
            **member.notes,
        }
        for member in network.ensemble.members
    ]
    predictions = network.predict(task.design.values, split.predicted, report)
    return Answer(position, slice(None), predictions, chosen)


def _answer_alone(
    shared: tuple[Task, Settings], piece: tuple[int, Split], report: Report
) -> Answer:
    return run_alone(answering(shared, piece, report))
