"""One network for each mask (the paper's section 4.1)."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from leftout.learners.augmented import AugmentedNetwork, answering
from leftout.learners.network.settings import Settings
from leftout.learners.network.training import run_alone
from leftout.learners.protocol import Answer, Learner, Split
from leftout.learners.task import Task
from leftout.learners.workers import Report, Workers


@dataclass(frozen=True)
class SeparateNetworks(Learner):
    """A network of its own for each group, with the settings of `AugmentedNetwork`."""

    hidden_layers: Sequence[int] | Sequence[Sequence[int]] | None = None
    activation: str | Sequence[str] | None = None
    penalty: float | Sequence[float] | None = None
    loss: str | None = None
    steps: int | None = None
    batch_size: int | None = None
    restarts: int = 1
    learning_rate: float | None = None

    _name = "separate"

    def __post_init__(self) -> None:
        self._network()

    def _network(self) -> AugmentedNetwork:
        return AugmentedNetwork(**asdict(self))

    def _check(self, outcome_type: str, weighted: bool) -> None:
        self._network()._check(outcome_type, weighted)

    def _answer(self, task: Task, splits: Sequence[Split], workers: Workers) -> Iterator[Answer]:
        assert task.masks is not None
        pieces = list(product(enumerate(splits), range(len(task.masks))))
        return workers.map(_answer_mask, (task, self._network()._settings()), pieces)

    def _describe(self, chosen: list[dict[str, Any]]) -> dict[str, Any]:
        described = self._network()._describe(chosen)
        return {name: value for name, value in described.items() if name not in ("fill", "tasks")}


def _answer_mask(
    shared: tuple[Task, Settings], piece: tuple[tuple[int, Split], int], report: Report
) -> Answer:
    (task, settings), (split, mask) = shared, piece
    assert task.masks is not None
    # Blanking the columns, rather than removing them, lets all the networks share a compilation.
    design = task.design.blanked(task.masks[mask])
    alone = replace(task, design=design, masks=np.zeros_like(task.masks[:1]))
    answer = run_alone(answering((alone, settings), split, report))
    return replace(answer, masks=np.array([mask]))
