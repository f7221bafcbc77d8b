"""How much a treatment's effect varies: the importance of all columns together."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from leftout.arrays import Floats
from leftout.data.outcomes.treatment import response_of
from leftout.data.sample import Subgroups
from leftout.estimand.question import Question, question_about
from leftout.estimand.request import Request
from leftout.inference.assessment import assess, gather
from leftout.inference.calibration import Linearised, Statistic
from leftout.inference.conclusions import conclude
from leftout.inference.estimates import Estimates
from leftout.inference.fifths import Fifth, fifths_of
from leftout.inference.held_out import HeldOut
from leftout.inference.residualisation import orthonormal
from leftout.learners.crossfit import CrossFit
from leftout.learners.workers import working
from leftout.questions.contrasts import measure_terms
from leftout.results.variation import Variation


class EffectSummary(NamedTuple):
    variance: Estimates
    averages: tuple[Statistic, ...]
    """One for each of the variance's families."""
    fifths: tuple[tuple[Fifth, ...], ...]
    """For each output."""
    p_beyond_baseline: float | None

    @property
    def variation(self) -> Variation:
        return Variation.of(self.variance, self.averages[0], self.p_beyond_baseline, 0.95)


def summary_of(fit: CrossFit, subgroups: Subgroups | None = None) -> EffectSummary:
    """Every answer about an effect opens with it, so it is computed once."""
    key = "effect", subgroups and (subgroups.labels, subgroups.codes.tobytes())
    return fit.once(key, partial(_summary, fit, subgroups))


def about_the_variance(fit: CrossFit, subgroups: Subgroups | None) -> tuple[Request, Question]:
    request = Request({"variance": tuple(range(len(fit.sample.columns)))}, subgroups)
    return request, question_about(fit.sample, request.groups, "conditional", "mse", fit.plan.seed)


def _summary(fit: CrossFit, subgroups: Subgroups | None) -> EffectSummary:
    untreated, sample = fit.population.untreated, fit.sample
    assert untreated is not None
    request, question = about_the_variance(fit, subgroups)
    with working(fit.plan.n_jobs, False) as workers:
        measured = measure_terms(fit, request, question, workers)
        is_bounded = response_of(sample.outcome).type != "continuous"
        beyond = _beyond(measured.overall, untreated.modelled) if is_bounded else None
    averages = []
    for held_out in measured.held_outs:
        design, scores = held_out.population.design, held_out.population.targets.mean(axis=1)
        average = float(design.mean(scores))
        averages.append(Linearised(average, scores - average).statistic(design))
    of_outputs = measured.held_outs[1 : 1 + len(measured.estimates.targets)] or [measured.overall]
    fifths = tuple(map(fifths_of, of_outputs, untreated.scores.T))
    return EffectSummary(measured.estimates, tuple(averages), fifths, beyond)


def _beyond(held_out: HeldOut, baseline: Floats) -> float:
    """The p-value against an effect that is a function of the outcome's mean without treatment.

    A constant risk ratio or odds ratio gives such an effect, which a cubic follows closely.
    """
    population, predictions = held_out.population, held_out.predictions
    design, explained = population.design, np.empty(baseline.shape)
    for own, scores, mean in zip(explained.T, population.targets.T, baseline.T, strict=True):
        powers = (mean - design.mean(mean))[:, None] ** np.arange(1, 4)
        directions = orthonormal(powers - design.mean(powers), design.weights)
        own[:] = directions @ (directions.T @ (design.weights * scores))
    means, second = predictions.held_out.copy(), predictions.second
    means[0] -= explained
    if second is not None:
        second = second.copy()
        second[0] -= explained[predictions.probe_rows]
    left = replace(
        held_out,
        population=replace(population, targets=population.targets - explained),
        predictions=replace(predictions, held_out=means, second=second),
    )
    return float(conclude(gather(["variance"], (), left.question, [assess(left)])).p_value[0])
