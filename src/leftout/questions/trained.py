"""What predicting and judging new rows needs of a fit, which a saved model can give as well."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.encoding import Encoded
from leftout.data.sample import Sample
from leftout.data.schema import NewRows
from leftout.estimand.measures import measure_for
from leftout.estimand.question import question_about
from leftout.estimand.request import Request
from leftout.inference.assessment import assess, gather
from leftout.inference.estimates import Estimates
from leftout.inference.shift import Distributions, distributions_of
from leftout.learners.cox import fit_cox
from leftout.learners.crossfit import CrossFit
from leftout.learners.fitted import Fitted
from leftout.learners.workers import Workers
from leftout.questions.checks import some_rows
from leftout.questions.contrasts import held_out_in
from leftout.questions.importance import importance_of
from leftout.questions.performance import performance_of
from leftout.questions.record import diagnostics_of, settings_of, variation_of
from leftout.results.annotations import Annotations
from leftout.results.diagnostics import Diagnostics
from leftout.results.performance import Performance
from leftout.results.variation import Variation
from leftout.settings import Settings

Groups = Mapping[str, tuple[int, ...]]


class Internal(NamedTuple):
    """What the fit found on its own held-out rows."""

    estimates: Estimates
    annotations: Annotations
    diagnostics: Diagnostics
    performance: Performance


class Trained(ABC):
    sample: Sample
    absent: Booleans
    """The columns that every prediction does without."""
    offset: float
    seed: int
    settings: Settings
    takes_frame = False

    @abstractmethod
    def working(self) -> AbstractContextManager[Workers]: ...

    @abstractmethod
    def predict(self, rows: Encoded, masks: Booleans, workers: Workers) -> Floats:
        """Masks by rows by outputs, on the targets' scale. Each mask hides what is `absent`."""

    @abstractmethod
    def internal(self, groups: Groups, measure: str, outputs: Integers) -> Internal: ...

    @abstractmethod
    def variation(self) -> Variation | None: ...

    @abstractmethod
    def cox(self) -> Fitted: ...

    @abstractmethod
    def distributions(self) -> Distributions: ...

    def were_trained_on(self, sample: Sample) -> bool:
        """Where the fit's rows are at hand, they were already taken out of any new sample."""
        return False

    def require_servable(self, new: NewRows) -> None:
        """Refuse the rows that cannot be predicted, by name."""
        return

    def serving(self, masks: Booleans) -> "Trained":
        """Itself, or new models where the learner serves only the masks that it expected."""
        return self

    @property
    def absent_names(self) -> list[str]:
        return [
            one.name
            for one, is_absent in zip(self.sample.columns, self.absent, strict=True)
            if is_absent
        ]


class TrainedFit(Trained):
    def __init__(self, fit: CrossFit, absent: Booleans | None = None) -> None:
        self.fit, self.sample, self.offset = fit, fit.sample, fit.table.offset
        self.absent = np.zeros(len(fit.sample.columns), dtype=bool) if absent is None else absent
        self.seed, self.settings = fit.plan.seed, fit.plan.settings
        self.takes_frame = fit.plan.learner._takes_frame

    def working(self) -> AbstractContextManager[Workers]:
        return self.fit.working()

    def predict(self, rows: Encoded, masks: Booleans, workers: Workers) -> Floats:
        return self.fit.predict_new(rows, masks, workers)

    def serving(self, masks: Booleans) -> "TrainedFit":
        return TrainedFit(self.fit.serving(masks), self.absent)

    def internal(self, groups: Groups, measure: str, outputs: Integers) -> Internal:
        # One fit is often validated at several sites.
        key = "internal", tuple(groups.items()), measure, self.absent.tobytes(), outputs.tobytes()
        return self.fit.once(key, partial(self._internal, Request(dict(groups)), measure, outputs))

    def variation(self) -> Variation | None:
        return variation_of(self.fit)

    def cox(self) -> Fitted:
        table = self.fit.table
        training = table.take(some_rows(len(table), self.settings.baselines.most_rows))
        return fit_cox(replace(training, inputs=training.inputs.blanked(self.absent)))

    def distributions(self) -> Distributions:
        return distributions_of(self.sample.columns, self.sample.design)

    def _internal(self, request: Request, measure: str, outputs: Integers) -> Internal:
        fit, sample, population = self.fit, self.sample, self.fit.population.of_outputs(outputs)
        result = None
        if not self.absent.any() and len(outputs) == fit.table.targets.shape[1]:
            result = importance_of(fit, request, "conditional", measure)
        with fit.working() as workers:
            own = fit.predict(self.absent[None], workers.part(0)).of_outputs(outputs)
            evaluated = own.evaluate(measure_for(measure, sample.outcome.type), population, 0)
            labels = [
                sample.outcome.target_labels[at] for at in outputs if sample.outcome.target_labels
            ]
            means = own.held_out[0].mean(axis=0, dtype=float)
            performance = performance_of(
                self, "fit", "internal", population, labels, means, evaluated
            )
            if result is not None:
                return Internal(
                    result._estimates, result._annotations, result.diagnostics, performance
                )
            question = question_about(
                sample, request.groups, "conditional", measure, self.seed, absent=self.absent
            )
            predictions = fit.predict(question.masks, workers.part(0.7)).of_outputs(outputs)
            held_out = held_out_in(
                fit, question, population, predictions, fit.table.inputs, workers.part(0.3)
            )
            estimates = gather(list(request.groups), (), question, [assess(held_out)])
        settings = settings_of(fit, request, "conditional", question)
        diagnostics = diagnostics_of(sample, None, measure, evaluated[0], settings, ())
        return Internal(estimates, Annotations(), diagnostics, performance)
