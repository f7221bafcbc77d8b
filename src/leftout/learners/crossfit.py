"""Cross-fitting: every row is predicted by a model that never saw it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.errors import TrainingError
from leftout.estimand.predictions import Predictions
from leftout.learners.protocol import Fitted, Learner, Report, Training
from leftout.learners.workers import Workers

MOST_PROBE_ROWS = 10_000


class _Split(NamedTuple):
    training: Integers
    held_out: Integers
    probed: Integers
    """The probe rows of the next fold. Beside their own fold's, this model is a second opinion."""
    seed: int


@dataclass
class CrossFit:
    """One model for each fold of each repeat, and the predictions that they have made."""

    learner: Learner
    table: Training
    n_folds: int
    n_repeats: int
    seed: int

    def __post_init__(self) -> None:
        rng, rows = np.random.default_rng(self.seed), np.arange(len(self.table))
        self._folds, self._splits, probe = [], [], None
        for _ in range(self.n_repeats):
            folds, order = self.table.folds(self.n_folds, rng), rng.permutation(rows)
            if probe is None:
                probe = self._probe = np.sort(order[: MOST_PROBE_ROWS * (self.n_folds > 1)])
            self._folds.append(folds)
            self._splits += [
                _Split(
                    rows[folds != fold] if self.n_folds > 1 else rows,
                    rows[folds == fold],
                    np.flatnonzero(folds[probe] == (fold + 1) % self.n_folds),
                    int(rng.integers(2**31)),
                )
                for fold in range(self.n_folds)
            ]
        self._models: dict[int, Fitted] = {}
        self._known: dict[bytes, Floats] = {}
        self._chosen: dict[int, list[dict[str, Any]]] = {}
        self.chosen = self._chosen
        """What the model of each split chose, for the latest predictions."""

    @property
    def needs_training(self) -> bool:
        """Whether there is something to fit that does not have to wait for a question."""
        return not self.learner._refits and not self._models

    def train(self, workers: Workers) -> None:
        if self.needs_training:
            pieces = list(enumerate(self._splits))
            self._models = dict(workers.map(_fit, (self.learner, self.table), pieces))

    def predict(self, masks: Booleans, workers: Workers) -> Predictions:
        table, n_rows = self.table, len(self.table)
        expected = {mask.tobytes() for mask in table.expected}
        if not self.learner._takes_any_mask and any(m.tobytes() not in expected for m in masks):
            other = replace(self, table=replace(table, expected=masks))
            self.chosen = other.chosen
            return other.predict(masks, workers)
        self.chosen = self._chosen
        new = [at for at, mask in enumerate(masks) if mask.tobytes() not in self._known]
        shape = (len(masks), self.n_repeats, n_rows + len(self._probe), table.targets.shape[1])
        means = np.empty(shape, dtype=np.float32)
        for at in np.setdiff1d(np.arange(len(masks)), new):
            means[at] = self._known[masks[at].tobytes()]
        pieces = [
            (position, split, self._models.get(position), some)
            for position, split in enumerate(self._splits)
            for some in (np.array(new)[:, None] if self.learner._refits else [np.array(new)])
            if new
        ]
        shared = self.learner, table, masks, self._probe
        for position, some, predicted, chosen in workers.map(_predict, shared, pieces):
            if not np.isfinite(predicted).all():
                raise TrainingError("The learner's predictions are not finite. Check its settings.")
            split = self._splits[position]
            places = np.r_[split.held_out, n_rows + split.probed]
            means[some[:, None], position // self.n_folds, places] = predicted
            if not masks[some[0]].any():
                self._chosen[position] = chosen
        self._known |= {mask.tobytes(): own for mask, own in zip(masks, means, strict=True)}
        second = means[:, :, n_rows:] if self.n_folds > 1 else None
        return Predictions(means[:, :, :n_rows], self._folds, self._probe, second)


def _fit(
    shared: tuple[Learner, Training], piece: tuple[int, _Split], report: Report
) -> tuple[int, Fitted]:
    (learner, table), (position, split) = shared, piece
    return position, learner._fit(table.take(split.training), split.seed, report)


def _predict(
    shared: tuple[Learner, Training, Booleans, Integers],
    piece: tuple[int, _Split, Fitted | None, Integers],
    report: Report,
) -> tuple[int, Integers, Floats, list[dict[str, Any]]]:
    (learner, table, masks, probe), (position, split, model, some) = shared, piece
    model = model or _fit((learner, table), (position, split), report)[1]
    rows = table.inputs.take(np.r_[split.held_out, probe[split.probed]])
    return position, some, model.predict(rows, masks[some], report), model.chosen()
