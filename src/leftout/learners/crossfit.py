"""Cross-fitting: every row is predicted by a model that never saw it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from leftout.arrays import Booleans, Floats, Integers, runs
from leftout.errors import TrainingError
from leftout.estimand.population import Population
from leftout.estimand.predictions import Predictions
from leftout.learners.censoring import pseudo_outcomes
from leftout.learners.protocol import Draft, Fitted, Learner, Report, Training
from leftout.learners.stack import SHARE_OF_DRAFTS, draft_of
from leftout.learners.workers import Workers

MOST_PROBE_ROWS = 10_000
_ROWS_IN_A_PIECE = 50_000


@dataclass(frozen=True)
class Split:
    training: Integers
    held_out: Integers
    probed: Integers
    """The probe rows of the next fold. Beside their own fold's, this model is a second opinion."""
    seed: int
    targets: Floats | None = None
    """Of the training rows, where the outcome makes them fold by fold."""

    def taken_from(self, table: Training, some: Integers | slice = slice(None)) -> Training:
        """The training rows, or some of them by their places."""
        training = table.take(self.training[some])
        return training if self.targets is None else replace(training, targets=self.targets[some])


Task = Callable[[Fitted, Training, Split, Integers, Any, Report], Floats]
"""From a split's model, the table, the split, some of its rows and a question, to predictions."""


@dataclass
class CrossFit:
    """One model for each fold of each repeat, and the predictions that they have made."""

    learner: Learner
    table: Training
    n_folds: int
    n_repeats: int
    seed: int
    given_folds: Integers | None = None

    def __post_init__(self) -> None:
        rng, rows = np.random.default_rng(self.seed), np.arange(len(self.table))
        design, self._folds, self._plain_splits = self.table.design, [], []
        for repeat in range(self.n_repeats):
            folds = self.given_folds
            if folds is None:
                folds = design.outer_folds(self.n_folds, self.table.balanced, rng)
            order = rng.permutation(rows)
            if not repeat:
                self._probe = np.sort(order[: MOST_PROBE_ROWS * (self.n_folds > 1)])
            self._folds.append(folds)
            self._plain_splits += [
                Split(
                    rows[design.apart_from(folds == fold)] if self.n_folds > 1 else rows,
                    rows[folds == fold],
                    np.flatnonzero(folds[self._probe] == (fold + 1) % self.n_folds),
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
    def population(self) -> Population:
        """The targets on which held-out predictions are judged."""
        return self._with_targets[1]

    @property
    def needs_training(self) -> bool:
        """Whether there is something to fit that does not have to wait for a question."""
        return not self.learner._refits and not self._models

    def train(self, workers: Workers) -> None:
        if not self.needs_training:
            return
        shared = self.learner, workers.sent(self.table)
        splits = list(map(workers.sent, self._splits))
        members = range(len(self.learner._members) if workers.on_cluster() else 0)
        # The last member is the slowest, so it starts first.
        parts = [(at, split, member) for member in members[::-1] for at, split in enumerate(splits)]
        share = SHARE_OF_DRAFTS * bool(parts)
        drafts = dict(workers.part(share).map(_draft, shared, parts)) if parts else {}
        pieces = [(at, one, [drafts[at, i] for i in members]) for at, one in enumerate(splits)]
        self._models = dict(workers.part(1 - share).map(_fit, shared, pieces))

    def serving(self, masks: Booleans) -> "CrossFit":
        """These models, or new ones where the learner serves only the masks that it expected."""
        expected = {mask.tobytes() for mask in self.table.expected}
        if self.learner._takes_any_mask or all(mask.tobytes() in expected for mask in masks):
            self.chosen = self._chosen
            return self
        other = replace(self, table=replace(self.table, expected=masks))
        self.chosen = other.chosen
        return other

    def predict(self, masks: Booleans, workers: Workers) -> Predictions:
        if (other := self.serving(masks)) is not self:
            return other.predict(masks, workers)
        new = np.array([at for at, mask in enumerate(masks) if mask.tobytes() not in self._known])
        means = self._room_for(len(masks))
        for at in np.setdiff1d(np.arange(len(masks)), new):
            means[at] = self._known[masks[at].tobytes()]
        if len(new):
            self._fill(means, new, _under_masks, masks, workers)
        self._known |= {mask.tobytes(): own for mask, own in zip(masks, means, strict=True)}
        return self._predictions(means)

    def answers(self, task: Task, questions: np.ndarray, workers: Workers) -> Predictions:
        """Like `predict`, where `task` gives one prediction for each of some other questions."""
        means = self._room_for(len(questions))
        self._fill(means, np.arange(len(questions)), task, questions, workers)
        return self._predictions(means)

    def by_repeat(self, task: Task, rows: Integers, question: Any, workers: Workers) -> Floats:
        """Answers by repeats by rows by outputs: what `task` gives for sorted, held-out rows."""
        pieces = [
            (at, workers.sent(one), workers.sent(self._models.get(at)), question, own)
            for at, one in enumerate(self._splits)
            if len(own := np.intersect1d(one.held_out, rows, assume_unique=True))
        ]
        places, means = {piece[0]: np.searchsorted(rows, piece[-1]) for piece in pieces}, None
        for position, predicted, _ in self._run(task, pieces, workers):
            if means is None:
                shape = len(predicted), self.n_repeats, len(rows), predicted.shape[2]
                means = np.empty(shape, dtype=np.float32)
            means[:, position // self.n_folds, places[position]] = predicted
        assert means is not None
        return means

    def _room_for(self, count: int) -> Floats:
        cells = len(self.table) + len(self._probe), self.table.targets.shape[1]
        return np.empty((count, self.n_repeats, *cells), dtype=np.float32)

    def _predictions(self, means: Floats) -> Predictions:
        n_rows = len(self.table)
        second = means[:, :, n_rows:] if self.n_folds > 1 else None
        return Predictions(means[:, :, :n_rows], self._folds, self._probe, second)

    def _fill(
        self, means: Floats, new: Integers, task: Task, questions: np.ndarray, workers: Workers
    ) -> None:
        """A piece repeats some work for each question, so only a cluster gets small ones."""
        wanted, refits = -(-2 * workers.on_cluster() // len(self._splits)), self.learner._refits
        parts = np.array_split(new, len(new) if refits else np.clip(wanted, 1, len(new)))
        pieces: list[Any] = []
        places = []
        for position, split in enumerate(self._splits):
            rows = np.r_[split.held_out, self._probe[split.probed]]
            cells = np.r_[split.held_out, len(self.table) + split.probed]
            size = _ROWS_IN_A_PIECE if wanted > len(parts) and not refits else len(rows)
            sent = workers.sent(split), workers.sent(self._models.get(position))
            for some in parts:
                for run in runs(len(rows), size):
                    pieces.append((len(pieces), *sent, questions[some], rows[run]))
                    places.append((position, some, cells[run]))
        for piece, predicted, chosen in self._run(task, pieces, workers):
            position, some, cells = places[piece]
            means[some[:, None], position // self.n_folds, cells] = predicted
            if task is _under_masks and not questions[some[0]].any():
                self._chosen[position] = chosen

    def _run(self, task: Task, pieces: Sequence[Any], workers: Workers) -> Iterator[Any]:
        shared = self.learner, workers.sent(self.table), task
        for piece, predicted, chosen in workers.map(_answer, shared, pieces):
            if not np.isfinite(predicted).all():
                raise TrainingError("The learner's predictions are not finite. Check its settings.")
            yield piece, self.table.possible(predicted), chosen

    @property
    def _splits(self) -> list[Split]:
        return self._with_targets[0]

    @cached_property
    def _with_targets(self) -> tuple[list[Split], Population]:
        table, splits = self.table, []
        if table.follow_up is None:
            return self._plain_splits, Population(table.targets, table.design)
        judged = np.zeros((len(table), 2))
        for split in self._plain_splits:
            pseudo = pseudo_outcomes(table, split.training, split.seed)
            judged[split.held_out] += pseudo[split.held_out] / self.n_repeats
            splits.append(replace(split, targets=pseudo[split.training, :1]))
        return splits, Population(judged[:, :1], table.design, judged[:, 0] ** 2 - judged[:, 1])


def _under_masks(
    model: Fitted, table: Training, split: Split, rows: Integers, masks: Booleans, report: Report
) -> Floats:
    return model.predict(table.inputs.take(rows), masks, report)


def _draft(
    shared: tuple[Learner, Training], piece: tuple[int, Split, int], report: Report
) -> tuple[tuple[int, int], Draft]:
    (learner, table), (position, split, member) = shared, piece
    draft = draft_of(learner._members, member, split.taken_from(table), split.seed, report)
    return (position, member), draft


def _fit(
    shared: tuple[Learner, Training], piece: tuple[int, Split, list[Draft]], report: Report
) -> tuple[int, Fitted]:
    (learner, table), (position, split, drafts) = shared, piece
    return position, learner._finish(split.taken_from(table), split.seed, drafts, report)


def _answer(
    shared: tuple[Learner, Training, Task],
    piece: tuple[int, Split, Fitted | None, Any, Integers],
    report: Report,
) -> tuple[int, Floats, list[dict[str, Any]]]:
    (learner, table, task), (number, split, model, question, rows) = shared, piece
    model = model or learner._fit(split.taken_from(table), split.seed, report)
    return number, task(model, table, split, rows, question, report), model.chosen()
