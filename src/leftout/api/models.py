"""The cross-fitted models of one sample, trained when they are first needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from leftout.api.progress import progress_bar
from leftout.api.tables import training_table
from leftout.arrays import Booleans
from leftout.data.folds import MOST_FOLDS
from leftout.data.limits import require_memory
from leftout.data.sample import Sample, Subgroups
from leftout.errors import InputError, require_count
from leftout.estimand.predictions import Predictions
from leftout.estimand.question import Question, question_about
from leftout.learners.augmented import StackedNetwork
from leftout.learners.crossfit import MOST_PROBE_ROWS, CrossFit
from leftout.learners.protocol import Learner
from leftout.learners.tasks import without_interactions
from leftout.learners.workers import Workers

_SHARE_OF_TRAINING = 0.6


class Models:
    def __init__(
        self,
        sample: Sample,
        *,
        learner: Any = None,
        folds: Any = 5,
        repeats: int | None = None,
        random_state: int = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        if learner is None:
            learner = StackedNetwork()
        elif not isinstance(learner, Learner):
            # scikit-learn takes longer to import than a small table to analyse.
            from leftout.learners.refit import Refit

            learner = Refit(learner)
        weighted = sample.uses.keys() & {"weights", "exposure"}
        learner._check(sample.outcome.type, bool(weighted))
        n_rows = len(sample.design)
        if sample.folds is not None:
            folds = int(sample.folds.max()) + 1
        folds = require_count(
            "folds", folds, most=min(sample.design.n_clusters or n_rows, MOST_FOLDS)
        )
        if repeats is None:
            # The split matters on a small table, where a fit is also cheap.
            repeats = 1 if folds == 1 or n_rows >= 1500 else 2 if n_rows >= 750 else 3
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
            raise InputError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}.")
        self.sample, self.learner, self.folds = sample, learner, folds
        self.repeats = require_count("repeats", repeats, most=100)
        self.seed = require_count("random_state", random_state, least=0, most=2**63 - 1)
        self._n_jobs, self._progress = n_jobs, progress
        self._cross_fits: dict[bytes, CrossFit] = {}

    def of(self, subgroups: Subgroups | None) -> CrossFit:
        """The models of the whole table, or those that also know each row's subgroup."""
        key = b"" if subgroups is None else subgroups.codes.tobytes()
        if key not in self._cross_fits:
            sample, learner = self.sample, self.learner
            expected = question_about(sample, "conditional", "r2", 0).masks
            table = training_table(sample, expected, subgroups, with_frame=learner._takes_frame)
            how = self.folds, self.repeats, self.seed, sample.folds
            self._cross_fits[key] = CrossFit(learner, table, *how)
        return self._cross_fits[key]

    @contextmanager
    def working(self) -> Iterator[Workers]:
        # The folds are the threads, and sums in a fixed order keep results the same for any n_jobs.
        with progress_bar(self._progress) as advance, threadpool_limits(1, user_api="blas"):
            yield Workers(self._n_jobs, advance)

    def train(self) -> None:
        splits = splits_of(self.sample)
        with self.working() as workers:
            for subgroups in splits:
                self.of(subgroups).train(workers.part(1 / len(splits)))

    def predict(
        self, masks: Booleans, workers: Workers, subgroups: Subgroups | None = None
    ) -> Predictions:
        cross_fit = self.of(subgroups)
        training = _SHARE_OF_TRAINING * cross_fit.needs_training
        cross_fit.train(workers.part(training))
        return cross_fit.predict(_padded(masks, subgroups), workers.part(1 - training))

    def answer(
        self, question: Question, workers: Workers, subgroups: Subgroups | None
    ) -> Predictions:
        if question.pairs is None:
            return self.predict(question.masks, workers, subgroups)
        pairs = _padded(question.pairs, subgroups)
        needed = np.vstack([np.zeros_like(pairs[0, :1]), *pairs, pairs.any(axis=1)])
        cross_fit = self.of(subgroups).serving(np.unique(needed, axis=0))
        cross_fit.train(workers.part(0))
        full = cross_fit.predict(needed[:1], workers.part(0))
        return full.joined(cross_fit.answers(without_interactions, pairs, workers))

    def require_room(self, sample: Sample, question: Question) -> None:
        n_rows, outputs = len(sample.design), max(len(sample.outcome.classes) - 1, 1)
        populations = 1 + (len(sample.subgroups.labels) if sample.subgroups else 0)
        predicted = (n_rows + min(n_rows, MOST_PROBE_ROWS)) * (outputs + (outputs > 1))
        per_mask = (self.repeats + 1) * predicted + populations * n_rows
        covariance = 4 * (populations * len(sample.groups)) ** 2
        require_memory(4.0 * len(question.masks) * per_mask + 8.0 * covariance, "The analysis")


def splits_of(sample: Sample) -> list[Subgroups | None]:
    return [None] if sample.subgroups is None else [None, sample.subgroups]


def _padded(masks: Booleans, subgroups: Subgroups | None) -> Booleans:
    """The subgroup is one more column, which is never left out."""
    return np.pad(masks, [(0, 0)] * (masks.ndim - 1) + [(0, 1 if subgroups else 0)])
