"""`Fit`: models that are trained once, and the questions that they answer."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from leftout.api.doubts import doubts_about, warned
from leftout.api.prepare import asked_of, positions_in
from leftout.api.progress import progress_bar
from leftout.api.record import diagnostics_of, settings_of
from leftout.api.tables import training_table
from leftout.arrays import Booleans
from leftout.data.limits import require_memory
from leftout.data.sample import Sample, Subgroups
from leftout.errors import InputError, require_count
from leftout.estimand.measures import measure_for
from leftout.estimand.population import Population
from leftout.estimand.predictions import Predictions
from leftout.estimand.question import Question, question_about
from leftout.inference.assessment import assess, gather
from leftout.inference.held_out import HeldOut
from leftout.learners.augmented import StackedNetwork
from leftout.learners.crossfit import MOST_PROBE_ROWS, CrossFit
from leftout.learners.protocol import Learner, no_report
from leftout.learners.workers import Workers
from leftout.results.result import Result

_SHARE_OF_TRAINING = 0.75


class Fit:
    """Cross-fitted models of one table, from `leftout.fit`.

    It holds rows and models, so it lives in memory, or in a pickle of your own. No answer depends
    on what was asked before.
    """

    def __init__(
        self,
        sample: Sample,
        *,
        learner: Any = None,
        folds: int = 5,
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
        learner._check(sample.outcome.type, sample.weights_name is not None)
        n_rows = len(sample.design)
        folds = require_count("folds", folds, most=min(sample.design.n_clusters or n_rows, 100))
        if repeats is None:
            # The split matters on a small table, where a fit is also cheap.
            repeats = 1 if folds == 1 or n_rows >= 1500 else 2 if n_rows >= 750 else 3
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
            raise InputError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}.")
        self._sample, self._learner, self._n_jobs, self._progress = (
            sample,
            learner,
            n_jobs,
            progress,
        )
        self._folds, self._repeats = folds, require_count("repeats", repeats, most=100)
        self._seed = require_count("random_state", random_state, least=0, most=2**63 - 1)
        self._cross_fits: dict[bytes, CrossFit] = {}

    def importance(
        self,
        groups: Mapping[str, Any] | Sequence[Any] | None = None,
        *,
        kind: str = "conditional",
        measure: str = "r2",
        by: Any = None,
    ) -> Result:
        """The importance of some groups. The arguments are those of `leftout.importance`.

        `groups` and `by` default to those of `leftout.fit`, and `by=False` asks for no subgroups.
        Each new `by` needs models of its own, which are then kept too.
        """
        return warned(self._answer(kind, measure, groups, by))

    def predictions(self, without: Any = ()) -> pd.DataFrame:
        """Each row's held-out prediction, without the given column or columns.

        The frame has the rows' own index, and one column named after the outcome, or one of
        probabilities for each class.
        """
        sample, outcome = self._sample, self._sample.outcome
        masks = np.zeros((2, len(sample.columns)), dtype=bool)
        masks[1, positions_in(sample, without, "without")] = True
        (predictions,) = self._predict(masks, [None])
        means = predictions.held_out[1].mean(axis=0, dtype=float) + self._of(None).table.offset
        if outcome.type == "binary":
            means = np.column_stack([1 - means, means])
        return pd.DataFrame(
            means, sample.table.index[sample.used], outcome.classes or [outcome.name]
        )

    def check(self, *, measure: str = "r2") -> pd.DataFrame:
        """The held-out predictiveness of this fit, a linear model and boosted trees.

        All three use the same folds. The columns are `model`, `predictiveness`, `std_error`, and
        `difference` from this fit with its `difference_error`.
        """
        from leftout.learners.yardsticks import YARDSTICKS

        chosen, own = measure_for(measure, self._sample.outcome.type), self._of(None)
        nothing = np.zeros_like(own.table.expected[:1])
        each = {"fit": self._predict(nothing, [None])[0]}
        with self._working() as workers:
            for name, learner in YARDSTICKS.items():
                each[name] = replace(own, learner=learner).predict(nothing, workers.part(0.5))
        population = Population(own.table.targets, own.table.design)
        evaluated = [one.evaluate(chosen, population, 0) for one in each.values()]
        value = np.array([value for value, _ in evaluated]) * (-1 if measure == "mse" else 1)
        influence = np.column_stack([pulls for _, pulls in evaluated])
        variance = population.design.variance_of_mean
        return pd.DataFrame(
            {
                "model": list(each),
                "predictiveness": value,
                "std_error": np.sqrt(variance(influence)),
                "difference": value - value[0],
                "difference_error": np.sqrt(variance(influence - influence[:, :1])),
            }
        )

    def __repr__(self) -> str:
        sample = self._sample
        shape = f"{len(sample.design):,} rows by {len(sample.columns):,} columns"
        return f"<Fit of {sample.outcome.name!r}: {shape}, {self._repeats} x {self._folds} folds>"

    def _train(self) -> None:
        splits = _splits(self._sample)
        with self._working() as workers:
            for subgroups in splits:
                self._of(subgroups).train(workers.part(1 / len(splits)))

    def _answer(self, kind: str, measure: str, groups: Any = None, by: Any = None) -> Result:
        """Doubts go into the diagnostics, and are not raised as warnings."""
        sample = asked_of(self._sample, groups, by)
        question, subgroups = question_about(sample, kind, measure, self._seed), sample.subgroups
        self._require_room(sample, question)
        overall, *local = self._predict(question.masks, _splits(sample))
        threads = Workers(self._n_jobs, no_report).here

        def held_out(by: Subgroups | None, predictions: Predictions, inside: Any) -> HeldOut:
            table = self._of(by).table
            population = Population(table.targets, table.design.within(inside))
            return HeldOut(question, population, predictions, table.inputs, threads)

        labels = subgroups.labels if subgroups else ()
        inside = [subgroups.codes == code for code in range(len(labels))] if subgroups else []
        with threadpool_limits(1, user_api="blas"):
            each = [assess(held_out(None, overall, True))]
            each += [assess(held_out(subgroups, local[0], rows)) for rows in inside]
            estimates = gather(list(sample.groups), labels, question, each)
            doubts = doubts_about(
                sample, kind, self._folds, self._of(None).table.inputs, estimates, each
            )
        settings = settings_of(sample, kind, question, self._of(None))
        return Result(estimates, diagnostics_of(sample, measure, each[0], settings, doubts))

    def _of(self, subgroups: Subgroups | None) -> CrossFit:
        """The models of the whole table, or those that also know each row's subgroup."""
        key = b"" if subgroups is None else subgroups.codes.tobytes()
        if key not in self._cross_fits:
            sample, learner = self._sample, self._learner
            expected = question_about(sample, "conditional", "r2", 0).masks
            table = training_table(sample, expected, subgroups, with_frame=learner._takes_frame)
            self._cross_fits[key] = CrossFit(learner, table, self._folds, self._repeats, self._seed)
        return self._cross_fits[key]

    def _predict(self, masks: Booleans, splits: list[Subgroups | None]) -> list[Predictions]:
        each = []
        with self._working() as workers:
            for subgroups in splits:
                cross_fit = self._of(subgroups)
                own = np.pad(masks, [(0, 0), (0, 1)]) if subgroups else masks
                training = _SHARE_OF_TRAINING * cross_fit.needs_training
                cross_fit.train(workers.part(training / len(splits)))
                each.append(cross_fit.predict(own, workers.part((1 - training) / len(splits))))
        return each

    @contextmanager
    def _working(self) -> Iterator[Workers]:
        # The folds are the threads, and sums in a fixed order keep results the same for any n_jobs.
        with progress_bar(self._progress) as advance, threadpool_limits(1, user_api="blas"):
            yield Workers(self._n_jobs, advance)

    def _require_room(self, sample: Sample, question: Question) -> None:
        n_rows, outputs = len(sample.design), sample.outcome.targets.shape[1]
        populations = 1 + (len(sample.subgroups.labels) if sample.subgroups else 0)
        predicted = (n_rows + min(n_rows, MOST_PROBE_ROWS)) * outputs
        per_mask = (self._repeats + 1) * predicted + populations * n_rows
        covariance = 4 * (populations * len(sample.groups)) ** 2
        require_memory(4.0 * len(question.masks) * per_mask + 8.0 * covariance, "The analysis")


def _splits(sample: Sample) -> list[Subgroups | None]:
    return [None] if sample.subgroups is None else [None, sample.subgroups]
