"""New rows with their outcome, and what trained models predict for them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.caching import cached_property
from leftout.data.checks import limits
from leftout.data.columns.column import Column
from leftout.data.columns.encoding import Encoded
from leftout.data.outcomes.censored import has_landmark_column
from leftout.data.outcomes.landmarks import LANDMARK
from leftout.data.outcomes.new_sample import at_landmarks, new_sample
from leftout.data.outcomes.outcome import Outcome
from leftout.data.outcomes.treatment import response_of
from leftout.data.phrases import counted
from leftout.data.sample import Sample
from leftout.errors import InputError
from leftout.estimand.measure import Measure
from leftout.estimand.population import Population
from leftout.learners.targets import new_population
from leftout.learners.workers import Workers
from leftout.notices import Notice
from leftout.questions.independence import allowing_for_dependence
from leftout.questions.prediction import predict_rows
from leftout.questions.trained import Trained

_CELLS_AT_ONCE = 2**22
_MOST_PREDICTIONS = 5000
"""Masks times the patterns of gaps in new rows, each of which is a prediction of its own."""
_FEWEST_IN_A_CLASS = 5


@dataclass
class NewCohort:
    """The average of the folds' models predicts these rows once under each mask."""

    trained: Trained
    sample: Sample
    inputs: Encoded
    unknown: Booleans
    recorded: list[Column]

    def __post_init__(self) -> None:
        self._means: dict[bytes, Floats] = {}

    @classmethod
    def read(
        cls, trained: Trained, X: Any, y: Any, measure: Measure, n_terms: int, **design: Any
    ) -> "NewCohort":
        """What is wrong is refused without training."""
        fitted = trained.sample
        limits.require_group_count(n_terms, 0)
        new = fitted.schema.read(
            X, trained.absent_names + [LANDMARK] * has_landmark_column(fitted.outcome)
        )
        sample = allowing_for_dependence(
            partial(new_sample, fitted, new, y, **design), trained.settings
        )
        if trained.were_trained_on(sample):
            raise InputError(
                "These are the rows on which the model was trained, and they would flatter it. "
                "Validate on other rows."
            )
        _require_enough_of_each_class(sample.outcome, measure)
        new = at_landmarks(new, sample.table, sample.source_rows)
        unknown = new.unknown[sample.used]
        n_patterns = len(np.unique(unknown[unknown.any(axis=1)], axis=0))
        if n_patterns * (1 + n_terms) > _MOST_PREDICTIONS:
            raise InputError(
                f"The new rows have {n_patterns:,} patterns of gaps in columns where the fit had "
                f"none, and each needs its own predictions for all {n_terms:,} terms. Impute those "
                f"cells, or validate fewer terms ({argument('groups')})."
            )
        limits.require_memory(12.0 * (1 + n_terms) * sample.outcome.targets.size, "The validation")
        recorded = [replace(one, values=one.values[sample.used]) for one in new.recorded]
        inputs = fitted.schema.encode(new, with_frame=trained.takes_frame).take(sample.used)
        return cls(trained, sample, inputs, unknown, recorded)

    @cached_property
    def population(self) -> Population:
        trained = self.trained
        return new_population(
            self.sample, self.inputs, trained.settings, trained.seed, trained.offset
        )

    @cached_property
    def outputs(self) -> Integers:
        """Those of the models that these rows can judge."""
        fitted, own = self.trained.sample.outcome, self.sample.outcome
        if not own.horizons:
            return np.arange(fitted.targets.shape[1])
        return np.searchsorted(fitted.horizons, own.horizons)

    @property
    def notices(self) -> list[Notice]:
        few = self.sample.outcome.few_events(self.sample.design.weights)
        return [replace(few, facts=few.facts | {"in_new_rows": True})] if few else []

    def predicted(self, masks: Booleans, workers: Workers) -> Floats:
        """Masks by rows by outputs, each mask without the absent columns too."""
        masks = masks | self.trained.absent
        new = np.unique(masks[[mask.tobytes() not in self._means for mask in masks]], axis=0)
        # A learner that must be trained for its masks is trained once, for all of them.
        serving = self.trained.serving(new)
        for some in slices(len(new), _CELLS_AT_ONCE // self.sample.outcome.targets.size):
            share = workers.part(len(new[some]) / len(new))
            means = predict_rows(serving, self.inputs, self.unknown, new[some], share)
            means = means[..., self.outputs].astype(np.float32)
            self._means.update(zip((mask.tobytes() for mask in new[some]), means, strict=True))
        return np.array([self._means[mask.tobytes()] for mask in masks])


def _require_enough_of_each_class(outcome: Outcome, measure: Measure) -> None:
    """A few events say nothing of how events vary, so no standard error would hold."""
    if not (outcome := response_of(outcome)).classes:
        return
    counts = np.array(outcome.description.class_rows)
    needs_all = len(counts) == 2 or measure.averages_classes
    if (counts.min() if needs_all else counts.sum() - counts.max()) < _FEWEST_IN_A_CLASS:
        advice = "Collect more rows" + ", or use a measure such as 'brier'" * (
            needs_all and len(counts) > 2
        )
        raise InputError(
            f"Class {outcome.classes[counts.argmin()]!r} has {counted(counts.min(), 'row')} among "
            f"the new ones, and the {measure.label} needs at least {_FEWEST_IN_A_CLASS} such "
            f"events to have an interval. {advice}."
        )
