"""A risk model without each term beside the model with it, as a clinical paper compares them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from leftout.arguments import argument
from leftout.arrays import Floats
from leftout.data.columns.names import as_list
from leftout.data.outcomes.links import Link
from leftout.errors import InputError
from leftout.estimand.losses import NetBenefit
from leftout.estimand.measure import Measure
from leftout.estimand.measures import MEASURES
from leftout.estimand.predictions import Predictions
from leftout.estimand.question import question_about
from leftout.estimand.request import Request
from leftout.inference.assessment import assess
from leftout.inference.calibration import (
    Linearised,
    calibration_bins,
    calibration_slope,
    observed_to_expected,
)
from leftout.inference.held_out import HeldOut
from leftout.learners.crossfit import CrossFit
from leftout.learners.progress import checkpoint
from leftout.questions.contrasts import held_out_in
from leftout.questions.new_rows import NewCohort
from leftout.questions.performance import log_odds
from leftout.questions.record import diagnostics_of, settings_of
from leftout.questions.trained import TrainedFit
from leftout.results.added_value import AddedValue, Change, ModelCurves

_MOST_TERMS, _MOST_THRESHOLDS = 200, 100
_POINTS_OF_A_CURVE = 50
_SHOWN_RISKS = 0.98
"""A decision curve ends at this quantile of the risks, beyond which few would be treated."""


@dataclass(frozen=True)
class AddingValue:
    trained: TrainedFit
    request: Request
    thresholds: tuple[float, ...]
    """Empty where the user gave none."""
    new: NewCohort | None

    @classmethod
    def read(cls, fit: CrossFit, request: Request, thresholds: Any, new_rows: Any) -> "AddingValue":
        """Read any new rows, and refuse wrong arguments, without training."""
        outcome, trained, count = fit.sample.outcome, TrainedFit(fit), len(request.groups)
        if outcome.type not in ("binary", "risk"):
            kind = "a difference" if outcome.type == "effect" else outcome.type.replace("_", " ")
            raise InputError(
                "Added value is about risks, and needs two classes or the risk of a time to an "
                f"event. This fit predicts {outcome.description.title()!r}, which is {kind}. Use "
                "its importance."
            )
        if count > _MOST_TERMS:
            raise InputError(
                f"Added value takes at most {_MOST_TERMS} terms, not {count:,}. Name those to "
                f"judge ({argument('groups')})."
            )
        new = (
            None
            if new_rows is None
            else NewCohort.read(trained, new_rows, None, MEASURES["auc"], count)
        )
        return cls(trained, Request(request.groups), _read_thresholds(thresholds), new)

    def added_value(self) -> AddedValue:
        fit, new, terms = self.trained.fit, self.new, list(self.request.groups)
        question = question_about(
            fit.sample, self.request.groups, "conditional", "auc", fit.plan.seed
        )
        fit.require_room(question, 1)
        with fit.working() as workers:
            if new is None:
                predictions = fit.predict(question.masks, workers.part(0.8))
                whole = held_out_in(
                    fit, question, fit.population, predictions, fit.table.inputs, workers.part(0)
                )
            else:
                means = new.predicted(question.masks, workers.part(0.8))
                whole = HeldOut(question, new.population, Predictions(means[:, None], [None]))
            sample = new.sample if new else fit.sample
            horizons = [float(one) for one in sample.outcome.target_labels] or (None,)
            each = [_of_output(whole, at) for at in range(len(horizons))]
            thresholds = self.thresholds or _usual_thresholds(each[-1])
            changes: list[Change] = []
            for horizon, held_out in zip(horizons, each, strict=True):
                changes += [
                    one._replace(horizon=horizon)
                    for one in self._changes(held_out, terms, thresholds)
                ]
                workers.advance(0.2 / len(each))

        changes.sort(key=lambda one: terms.index(one.term))
        brier = whole.predictions.evaluate(MEASURES["brier"], whole.population, 0)[0]
        settings = settings_of(fit, self.request, "added_value", question)
        few = sample.outcome.few_events(sample.design.weights)
        notices = new.notices if new else [few] if few else []
        risks = _risks_of_a_curve(each[-1], thresholds)
        return AddedValue(
            tuple(changes),
            risks,
            tuple(_curves(each[-1], terms, risks)),
            float(each[-1].population.constant[0, 0]),
            float(sample.design.degrees_of_freedom),
            diagnostics_of(sample, None, "brier", brier, settings, notices),
            diagnostics_of(fit.sample, None, "brier", brier, settings, ()) if new else None,
        )

    def _changes(
        self, held_out: HeldOut, terms: Sequence[str], thresholds: Sequence[float]
    ) -> Iterator[Change]:
        population, design, masks = (
            held_out.population,
            held_out.population.design,
            held_out.question.without,
        )
        target = population.targets[:, 0]
        for name in ("auc", *["c_index"] * (population.incidence is not None), "brier"):
            yield from self._of_a_measure(held_out, terms, name, MEASURES[name])
        statistics = {
            "calibration_slope": lambda risks: calibration_slope(
                target, log_odds(self.trained, risks), Link.LOGIT, design
            ),
            "observed_to_expected": lambda risks: observed_to_expected(target, risks, design),
        }
        for name, of in statistics.items():
            with_all = of(held_out.mean(0)[:, 0])
            for term, mask in zip(terms, masks, strict=True):
                yield _of_fixed_models(
                    held_out, term, name, of(held_out.mean(mask)[:, 0]), with_all
                )
        for threshold in thresholds:
            for change in self._of_a_measure(held_out, terms, "net_benefit", NetBenefit(threshold)):
                yield change._replace(threshold=threshold)

    def _of_a_measure(
        self, held_out: HeldOut, terms: Sequence[str], name: str, measure: Measure
    ) -> Iterator[Change]:
        """On held-out rows the difference stands for the population's, and has its bias bounds."""
        checkpoint()
        masks, sign = held_out.question.without, measure.sign
        if self.new is not None:

            def of(mask: int) -> Linearised:
                value, influence = measure.evaluate(held_out.population, held_out.mean(mask))
                return Linearised(sign * value, sign * influence)

            with_all = of(0)
            for term, mask in zip(terms, masks, strict=True):
                yield _of_fixed_models(held_out, term, name, of(mask), with_all)
            return
        found = assess(held_out.judged_by(measure), tests=False).evidence
        for at, term in enumerate(terms):
            below, above = [float(found.error_below[at]), float(found.error_above[at])][::sign]
            values = sign * float(found.without[at]), sign * float(found.full[at])
            yield Change(term, name, *values, below, above, sign * float(found.resolution[at]))


def _of_fixed_models(
    held_out: HeldOut, term: str, name: str, without: Linearised, with_all: Linearised
) -> Change:
    difference = Linearised(
        with_all.estimate - without.estimate, with_all.influence - without.influence
    )
    error = difference.statistic(held_out.population.design).std_error
    return Change(term, name, without.estimate, with_all.estimate, error, error)


def _of_output(whole: HeldOut, at: int) -> HeldOut:
    own = slice(at, at + 1)
    return replace(
        whole,
        population=whole.population.of_outputs(own),
        predictions=whole.predictions.of_outputs(own),
    )


def _read_thresholds(given: Any) -> tuple[float, ...]:
    thresholds = [] if given is None else as_list(given)
    is_risk = (isinstance(one, Real) and 0 < float(one) < 1 for one in thresholds)
    if (
        not all(is_risk)
        or len(thresholds) > _MOST_THRESHOLDS
        or (given is not None and not thresholds)
    ):
        raise InputError(
            f"{argument('thresholds')} takes up to {_MOST_THRESHOLDS} risks between 0 and 1, such "
            f"as 0.1 for 10%, not {given!r}."
        )
    return tuple(sorted({float(one) for one in thresholds}))


def _usual_thresholds(held_out: HeldOut) -> tuple[float, ...]:
    """Round risks near half, once and twice the odds of the event."""
    share = float(np.clip(held_out.population.constant[0, 0], 1e-4, 0.99))
    odds = share / (1 - share) * np.array([0.5, 1, 2])
    return tuple(sorted({min(float(f"{one:.1g}"), 0.95) for one in odds / (1 + odds)}))


def _risks_of_a_curve(held_out: HeldOut, thresholds: Sequence[float]) -> Floats:
    highest = max(float(np.quantile(held_out.mean(0), _SHOWN_RISKS)), 1.2 * max(thresholds))
    return np.linspace(0, min(float(f"{highest:.2g}"), 0.95), _POINTS_OF_A_CURVE + 1)[1:]


def _curves(held_out: HeldOut, terms: Sequence[str], risks: Floats) -> Iterator[ModelCurves]:
    for term, mask in [(None, 0), *zip(terms, held_out.question.without, strict=True)]:
        means, population = held_out.mean(mask), held_out.population
        benefits = tuple(NetBenefit(one).evaluate(population, means)[0] for one in risks)
        yield ModelCurves(term, benefits, calibration_bins(population, means, 0))
