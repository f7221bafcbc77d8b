"""How the fitted models do on new rows, beside how they did on their own held-out ones."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats, slices
from leftout.data.checks import limits
from leftout.data.columns.column import Column
from leftout.data.columns.encoding import Encoded
from leftout.data.outcomes.links import Link
from leftout.data.outcomes.new_sample import new_sample
from leftout.data.outcomes.outcome import Outcome
from leftout.data.phrases import counted
from leftout.data.sample import Sample
from leftout.errors import InputError
from leftout.estimand.measures import Measure, measure_for
from leftout.estimand.population import Population
from leftout.estimand.question import Groups, question_about
from leftout.estimand.request import Request
from leftout.inference.calibration import (
    Statistic,
    calibration_bins,
    calibration_intercept,
    calibration_slope,
)
from leftout.inference.censoring_weights import kaplan_meier_weighted
from leftout.inference.estimates import Estimates
from leftout.inference.fixed_models import fixed_estimates
from leftout.inference.shift import shifted_columns
from leftout.learners.cox import cox_predictions
from leftout.learners.crossfit import CrossFit
from leftout.learners.targets import new_population
from leftout.learners.workers import Workers
from leftout.questions.checks import full_predictions, some_rows
from leftout.questions.importance import importance_of
from leftout.questions.independence import allowing_for_dependence
from leftout.questions.prediction import inputs_of, predict_rows
from leftout.questions.record import diagnostics_of
from leftout.results.annotations import Annotations
from leftout.results.performance import Calibration, Performance
from leftout.results.validation import Validation

_CELLS_AT_ONCE = 2**22


_MOST_PREDICTIONS = 5000
"""Masks times the patterns of gaps in new rows, each of which is a prediction of its own."""
_FEWEST_IN_A_CLASS = 5


class _NewSample(NamedTuple):
    sample: Sample
    inputs: Encoded
    unknown: Booleans
    recorded: list[Column]


def check_validation(
    fit: CrossFit, request: Request, X: Any, y: Any, measure: str, **design: Any
) -> _NewSample:
    """Read the new rows, and refuse wrong arguments, without training."""
    chosen = measure_for(measure, fit.sample.outcome.type)
    limits.require_group_count(len(request.groups), 0)
    new = fit.sample.schema.read(X)
    read = partial(new_sample, fit.sample, new, y, **design)
    sample = allowing_for_dependence(read, fit.plan.settings)
    _require_enough_of_each_class(sample.outcome, chosen)
    n_masks, unknown = 1 + len(request.groups), new.unknown[sample.used]
    n_patterns = len(np.unique(unknown[unknown.any(axis=1)], axis=0))
    if n_patterns * n_masks > _MOST_PREDICTIONS:
        raise InputError(
            f"The new rows have {n_patterns:,} patterns of gaps in columns where the fit had none, "
            f"and each needs its own predictions for all {n_masks - 1:,} terms. Impute those "
            f"cells, or validate fewer terms ({argument('groups')})."
        )
    limits.require_memory(12.0 * n_masks * sample.outcome.targets.size, "The validation")
    recorded = [replace(one, values=one.values[sample.used]) for one in new.recorded]
    return _NewSample(sample, inputs_of(fit, new).take(sample.used), unknown, recorded)


def _require_enough_of_each_class(outcome: Outcome, measure: Measure) -> None:
    """A few events say nothing of how events vary, so no standard error would hold."""
    if not outcome.classes:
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


def validation_of(
    fit: CrossFit, request: Request, X: Any, y: Any, measure: str, **design: Any
) -> Validation:
    new = check_validation(fit, request, X, y, measure, **design)
    sample, inputs = new.sample, new.inputs
    settings = fit.plan.settings.validation
    # One fit is often validated at several sites.
    key = "internal importance", tuple(request.groups.items()), measure
    internal = fit.once(key, partial(importance_of, fit, request, "conditional", measure))
    population = new_population(sample, inputs, fit.plan, fit.table.offset)
    with fit.working() as workers:
        on_new_rows = _OnNewRows(fit, new, population, measure, workers)
        estimates = on_new_rows.estimates(request.groups)
        annotations = on_new_rows.sets_like(internal._annotations)
        performances = _performances(on_new_rows, workers.part(0))
    few = sample.outcome.few_events(sample.design.weights)
    notices = [replace(few, facts=few.facts | {"in_new_rows": True})] if few else []
    diagnostics = diagnostics_of(
        sample,
        None,
        measure,
        performances[1].predictiveness.estimate,
        internal.diagnostics.settings | {"kind": "validation", "batched_terms": 0},
        notices,
    )
    shifts = shifted_columns(
        fit.sample.columns, fit.sample.design, new.recorded, sample.design, settings
    )
    return Validation(
        estimates,
        diagnostics,
        annotations,
        internal=internal._estimates,
        internal_annotations=internal._annotations,
        internal_diagnostics=internal.diagnostics,
        performances=performances,
        shifts=shifts,
    )


class _OnNewRows:
    """The average of the folds' models, which predicts the new rows once under each mask."""

    def __init__(
        self,
        fit: CrossFit,
        new: _NewSample,
        population: Population,
        measure: str,
        workers: Workers,
    ) -> None:
        self.fit, self.sample, self.inputs, self._unknown = fit, new.sample, new.inputs, new.unknown
        self.population, self.measure = population, measure
        self._workers, self._means = workers, dict[bytes, Floats]()

    @property
    def full(self) -> Floats:
        return self._means[np.zeros(len(self.sample.columns), dtype=bool).tobytes()].astype(float)

    def estimates(self, groups: Groups) -> Estimates:
        fit, outcome = self.fit, self.sample.outcome
        question = question_about(fit.sample, groups, "conditional", self.measure, fit.plan.seed)
        masks = question.masks[[mask.tobytes() not in self._means for mask in question.masks]]
        # A learner that must be trained for its masks is trained once, for all of them.
        serving = fit.serving(masks)
        for some in slices(len(masks), _CELLS_AT_ONCE // self.population.targets.size):
            workers = self._workers.part(len(masks[some]) / len(masks) * (not self._means))
            means = predict_rows(serving, self.inputs, self._unknown, masks[some], workers)
            means = means.astype(np.float32)
            self._means.update(zip((mask.tobytes() for mask in masks[some]), means, strict=True))
        means = np.array([self._means[mask.tobytes()] for mask in question.masks])
        horizons = () if outcome.classes else outcome.target_labels
        return fixed_estimates(list(groups), question, self.population, means, horizons)

    def sets_like(self, internal: Annotations) -> Annotations:
        """Redundant columns would each look worthless here too, so their sets are measured."""
        if (with_sets := internal.with_sets) is None:
            return Annotations()
        position = {column.name: at for at, column in enumerate(self.sample.columns)}
        groups = {
            term: [position[name] for name in columns]
            for term, columns in zip(with_sets.terms, with_sets.columns, strict=True)
        }
        estimates = replace(self.estimates(groups), columns=with_sets.columns)
        return Annotations(sets=internal.sets, with_sets=estimates)


def _performances(new: _OnNewRows, workers: Workers) -> tuple[Performance, ...]:
    """The fit on its own held-out rows, the fit on the new ones, and for survival Cox's there."""
    fit, measure = new.fit, measure_for(new.measure, new.sample.outcome.type)
    own = full_predictions(fit, workers)
    held_out = own.held_out[0].mean(axis=0, dtype=float)
    evaluated = own.evaluate(measure, fit.population, 0)
    performances = [_performance(fit, "fit", "internal", fit.population, held_out, evaluated)]
    models, follow_up = {"fit": new.full}, new.sample.outcome.follow_up
    if follow_up is not None:
        rows = some_rows(len(fit.table), fit.plan.settings.baselines.most_rows)
        models["Cox"] = cox_predictions(fit.table.take(rows), new.inputs)
    for name, means in models.items():
        evaluated = measure.evaluate(new.population, means)
        performance = _performance(fit, name, "new", new.population, means, evaluated)
        if follow_up is not None and follow_up.lost.any():
            usual = kaplan_meier_weighted(measure, follow_up, new.sample.design, means)
            performance = replace(performance, kaplan_meier_weighted=usual)
        performances.append(performance)
    return tuple(performances)


def _performance(
    fit: CrossFit,
    model: str,
    rows: str,
    population: Population,
    means: Floats,
    evaluated: tuple[float, Floats],
) -> Performance:
    outcome, design, offset = fit.sample.outcome, population.design, fit.table.offset
    value, influence = evaluated
    each = zip(outcome.target_labels or [None], population.targets.T, means.T, strict=True)
    # Classes share one plot. Horizons would blur each other there, so it shows the last.
    shown = slice(None) if outcome.classes else slice(-1, None)
    bins = calibration_bins(population.of_outputs(shown), means[:, shown], offset)
    return Performance(
        model=model,
        rows=rows,
        predictiveness=Statistic(value, float(np.sqrt(design.variance_of_mean(influence)))),
        calibration=tuple(_calibration(fit, population, *one) for one in each),
        bins=bins,
        degrees_of_freedom=float(design.degrees_of_freedom),
    )


def _calibration(
    fit: CrossFit, population: Population, label: str | float | None, target: Floats, mean: Floats
) -> Calibration:
    outcome, design = fit.sample.outcome, population.design
    link = outcome.link.of_each
    if outcome.type == "risk":
        least = fit.plan.settings.validation.least_risk
        link, mean = Link.LOGIT, np.clip(mean, least, 1 - least)
    if link is Link.LOG:
        target, mean = target / design.mean(mean), mean / design.mean(mean)
    return Calibration(
        label,
        calibration_intercept(target, link.of(mean), link, design),
        calibration_slope(target, link.of(mean), link, design),
    )
