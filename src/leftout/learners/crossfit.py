"""Cross-fitting: every row is predicted by a model that never saw it."""

from typing import Any

import numpy as np

from leftout.data.splits import assign_folds
from leftout.errors import TrainingError
from leftout.inference.predictions import Predictions
from leftout.learners.protocol import Learner, Split
from leftout.learners.task import Task
from leftout.learners.workers import Workers

MOST_PROBE_ROWS = 50_000


def cross_fit(
    learner: Learner, task: Task, n_folds: int, n_repeats: int, seed: int, workers: Workers
) -> tuple[list[Predictions], list[dict[str, Any]]]:
    """The predictions of each repeat, and the settings that the learner chose."""
    assert task.masks is not None
    rng = np.random.default_rng(seed)
    rows = np.arange(task.design.n_rows)
    shape = (len(task.masks), len(rows), task.targets.shape[1])
    repeats, splits = [], []
    places = []
    for _ in range(n_repeats):
        folds = assign_folds(task.strata(rows), task.clusters, n_folds, rng)
        probe = np.sort(rng.permutation(rows)[: MOST_PROBE_ROWS if n_folds > 1 else 0])
        in_sample = np.empty((shape[0], len(probe), shape[2]), dtype=np.float32)
        repeats.append(Predictions(np.empty(shape, dtype=np.float32), folds, probe, in_sample))
        for fold in range(n_folds):
            held_out = rows[folds == fold]
            training = rows[folds != fold] if n_folds > 1 else rows
            probed = np.flatnonzero(folds[probe] == (fold + 1) % n_folds)
            splits.append(Split(training, np.r_[held_out, probe[probed]], int(rng.integers(2**31))))
            places.append((repeats[-1], held_out, probed))

    chosen = []
    for answer in learner._answer(task, splits, workers):
        if not np.isfinite(answer.predictions).all():
            raise TrainingError("The learner's predictions are not finite. Check its settings.")
        repeat, held_out, probed = places[answer.split]
        assert repeat.in_sample is not None
        masks = np.arange(shape[0])[answer.masks][:, None]
        repeat.held_out[masks, held_out] = answer.predictions[:, : len(held_out)]
        repeat.in_sample[masks, probed] = answer.predictions[:, len(held_out) :]
        chosen += answer.chosen
    return repeats, chosen
