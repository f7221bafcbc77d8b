"""Cross-fitting: every row is predicted by a model that never saw it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leftout.arrays import Booleans, Floats, Integers, runs
from leftout.errors import TrainingError
from leftout.estimand.predictions import Predictions
from leftout.learners.protocol import Draft, Fitted, Learner, Report, Training
from leftout.learners.stack import SHARE_OF_DRAFTS, draft_of
from leftout.learners.workers import Workers

MOST_PROBE_ROWS = 10_000
_ROWS_IN_A_PIECE = 50_000


@dataclass(frozen=True)
class _Split:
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
        if not self.needs_training:
            return
        shared, splits = (
            (self.learner, workers.sent(self.table)),
            list(map(workers.sent, self._splits)),
        )
        members = range(len(self.learner._members) if workers.on_cluster() else 0)
        # The last member is the slowest, so it starts first.
        parts = [(at, split, member) for member in members[::-1] for at, split in enumerate(splits)]
        share = SHARE_OF_DRAFTS * bool(parts)
        drafts = dict(workers.part(share).map(_draft, shared, parts)) if parts else {}
        pieces = [(at, one, [drafts[at, i] for i in members]) for at, one in enumerate(splits)]
        self._models = dict(workers.part(1 - share).map(_fit, shared, pieces))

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
        shared = self.learner, workers.sent(table), masks, workers.sent(self._probe)
        pieces = self._pieces(np.array(new), workers) if new else []
        for position, some, rows, predicted, chosen in workers.map(_predict, shared, pieces):
            if not np.isfinite(predicted).all():
                raise TrainingError("The learner's predictions are not finite. Check its settings.")
            split = self._splits[position]
            places = np.r_[split.held_out, n_rows + split.probed][rows]
            means[some[:, None], position // self.n_folds, places] = predicted
            if not masks[some[0]].any():
                self._chosen[position] = chosen
        self._known |= {mask.tobytes(): own for mask, own in zip(masks, means, strict=True)}
        second = means[:, :, n_rows:] if self.n_folds > 1 else None
        return Predictions(means[:, :, :n_rows], self._folds, self._probe, second)

    def _pieces(self, masks: Integers, workers: Workers) -> list[tuple[Any, ...]]:
        """A piece repeats some work for each of its masks, so only a cluster gets small ones."""
        wanted, refits = -(-2 * workers.on_cluster() // len(self._splits)), self.learner._refits
        by_mask = np.array_split(masks, len(masks) if refits else np.clip(wanted, 1, len(masks)))
        pieces = []
        for position, split in enumerate(self._splits):
            count = len(split.held_out) + len(split.probed)
            size = _ROWS_IN_A_PIECE if wanted > len(by_mask) and not refits else count
            model = workers.sent(self._models.get(position))
            pieces += [
                (position, workers.sent(split), model, some, rows)
                for some in by_mask
                for rows in runs(count, size)
            ]
        return pieces


def _draft(
    shared: tuple[Learner, Training], piece: tuple[int, _Split, int], report: Report
) -> tuple[tuple[int, int], Draft]:
    (learner, table), (position, split, member) = shared, piece
    draft = draft_of(learner._members, member, table.take(split.training), split.seed, report)
    return (position, member), draft


def _fit(
    shared: tuple[Learner, Training], piece: tuple[int, _Split, list[Draft]], report: Report
) -> tuple[int, Fitted]:
    (learner, table), (position, split, drafts) = shared, piece
    return position, learner._finish(table.take(split.training), split.seed, drafts, report)


def _predict(
    shared: tuple[Learner, Training, Booleans, Integers],
    piece: tuple[int, _Split, Fitted | None, Integers, slice],
    report: Report,
) -> tuple[int, Integers, slice, Floats, list[dict[str, Any]]]:
    (learner, table, masks, probe), (position, split, model, some, rows) = shared, piece
    model = model or learner._fit(table.take(split.training), split.seed, report)
    inputs = table.inputs.take(np.r_[split.held_out, probe[split.probed]][rows])
    return position, some, rows, model.predict(inputs, masks[some], report), model.chosen()
