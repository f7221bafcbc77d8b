"""Warnings: what changes the conclusion of a whole result, each with a step that would help."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from leftout.data.phrases import quoted
from leftout.data.sample import Sample
from leftout.errors import InputError, ReliabilityWarning
from leftout.estimand.dependence import unexplained_by
from leftout.inference.assessment import Assessment
from leftout.inference.conclusions import conclude
from leftout.notices import Cause, Notice
from leftout.results.annotations import Mark
from leftout.results.answer import Answer
from leftout.results.checks import ModelChecks
from leftout.settings.findings import DiagnosticSettings

if TYPE_CHECKING:
    from leftout.learners.crossfit import CrossFit
    from leftout.questions.contrasts import Measured

_FAR_WORSE = 0.1
"""Of R². Predictions that lose so much against a constant are no conditional means."""
_ROWS_FOR_GIVEAWAYS = 2000

Warned = TypeVar("Warned", bound=Answer)


def warned(result: Warned) -> Warned:
    """Raise the result's warnings, at the line that called the public function."""
    for message in result.diagnostics.warnings:
        warnings.warn(message, ReliabilityWarning, stacklevel=3)
    return result


def warnings_about(
    fit: "CrossFit", measured: "Measured", marks: Sequence[Mark], checks: ModelChecks
) -> list[Notice]:
    sample, settings = fit.sample, fit.plan.settings.findings.diagnostics
    estimates, overall = measured.estimates, measured.assessments[0]
    found = list(_giveaways(sample, overall, settings))
    if fit.plan.folds == 1:
        found.append(Notice(Cause.IN_SAMPLE))
    # Among many terms some p-value is small by chance.
    p_values = conclude(estimates).p_adjusted
    for family, assessment in zip(estimates.families, measured.assessments, strict=True):
        if family.target is not None:
            continue
        own = list(scarce_data(sample, assessment, settings))
        # An effect that does not vary is a finding, with which every answer opens.
        if p_values[family.rows].min() >= 0.05 and sample.outcome.type != "effect":
            own += _nothing_learned(sample, assessment)
        subgroups = () if family.subgroup is None else (family.subgroup,)
        found += [replace(notice, subgroups=subgroups) for notice in own]
    better = _better_baseline(fit, measured, checks) or _unfit_learner(fit, measured, marks)
    return [*found, better] if better else found


def worse_than_constant(assessment: Assessment, terms: np.ndarray, hint: str) -> list[Notice]:
    """For predictions from elsewhere, whose error nothing else can measure."""
    evidence = assessment.evidence
    excess = assessment.estimate - evidence.total
    is_worse = excess > 2 * np.hypot(evidence.without_error, evidence.resolution)
    names = np.array(["full", *(f"without {term}" for term in terms)])
    worse = np.r_[assessment.explained < -2 * assessment.explained_error, is_worse]
    losses = np.r_[-assessment.explained, excess / evidence.most]
    if (far := worse & (losses > _FAR_WORSE)).any():
        raise InputError(
            f"The predictions {quoted(names[far].tolist())} are far worse than a constant, so no "
            "importance can be read from them. Check that they are in the outcome's order of rows "
            f"and its units.{hint} If they are, use a learner that overfits less."
        )
    return [Notice.of(Cause.WORSE_THAN_CONSTANT, [str(name)]) for name in names[worse]]


def scarce_data(
    sample: Sample, assessment: Assessment, settings: DiagnosticSettings
) -> Iterator[Notice]:
    """Too few clusters, events or rows for the normal approximation of the intervals."""
    design = assessment.population.design
    for way in design.ways:
        count = way.n_clusters
        if count and way.effective_units < min(settings.fewest_clusters, count / 2):
            yield Notice.of(
                Cause.DOMINANT_CLUSTERS, count=count, effective=round(way.effective_units)
            )
    if few_events := sample.outcome.few_events(design.weights):
        yield few_events
    elif not sample.outcome.classes:
        yield from _few_rows(assessment, settings.fewest_rows)


def _few_rows(assessment: Assessment, fewest: int) -> Iterator[Notice]:
    population, design = assessment.population, assessment.population.design
    if (rows := round(design.effective_rows)) < fewest:
        yield Notice.of(Cause.FEW_ROWS, n_rows=rows, enough=fewest)
        return
    squares = design.weights * np.square(population.targets - population.constant).sum(axis=1)
    share = float(np.sort(squares)[-3:].sum() / squares.sum())
    # Three rows of a normal outcome hold about 25 / n of its variance.
    if share > 0.15 + 25 / np.count_nonzero(design.weights):
        yield Notice.of(Cause.DOMINANT_ROWS, share=share)


def _nothing_learned(sample: Sample, assessment: Assessment) -> Iterator[Notice]:
    if assessment.explained >= 2 * assessment.explained_error:
        return
    n_rows, n_columns = (
        int(np.count_nonzero(assessment.population.design.weights)),
        len(sample.columns),
    )
    if n_rows < 10 * n_columns:
        yield Notice.of(Cause.TOO_MANY_COLUMNS, n_rows=n_rows, n_columns=n_columns)
    else:
        yield Notice(Cause.NOTHING_LEARNED)


def _better_baseline(fit: "CrossFit", measured: "Measured", checks: ModelChecks) -> Notice | None:
    """What a usual model finds and the fit does not is missing from the importances."""
    settings = fit.plan.settings.findings.diagnostics
    sign = measured.overall.question.measure.sign
    best = max(checks.baselines, key=lambda one: sign * one.difference)
    gain, total = sign * best.difference, measured.assessments[0].evidence.total[0]
    clear = gain > settings.clearly_better * best.difference_error
    if not clear or gain <= settings.material_share * max(total + gain, 0) or total + gain <= 0:
        return None
    is_default, ours = fit.plan.learner._is_stack_of_all, checks.baselines[0].predictiveness
    cause = Cause.BETTER_BASELINE if is_default else Cause.BETTER_THAN_OWN_LEARNER
    return Notice.of(cause, model=best.model, theirs=best.predictiveness, ours=ours)


def _unfit_learner(fit: "CrossFit", measured: "Measured", marks: Sequence[Mark]) -> Notice | None:
    """Marks become a warning where the bias is large, and a better learner is at hand."""
    if fit.plan.learner._is_stack_of_all:
        return None
    overall, settings = measured.assessments[0], fit.plan.settings.findings.diagnostics
    bounds = {"may be too high": overall.inflation, "may be too low": overall.shortfall}
    material = settings.material_share * overall.evidence.total[0]
    place = {term: at for at, term in enumerate(measured.estimates.terms)}
    terms = [
        mark.term
        for mark in marks
        if mark.subgroup is None and mark.target is None and mark.reason in bounds
        if bounds[mark.reason][place[mark.term]] > material > 0
    ]
    return Notice.of(Cause.UNFIT_LEARNER, dict.fromkeys(terms)) if terms else None


def _giveaways(
    sample: Sample, overall: Assessment, settings: DiagnosticSettings
) -> Iterator[Notice]:
    rows = np.random.default_rng(0).permutation(len(sample.design))[:_ROWS_FOR_GIVEAWAYS]
    targets = overall.population.targets[rows]
    # No column can explain much more than all of them do.
    suspects = sample.columns if overall.explained > 0.8 else ()
    culprits = [
        column.name
        for column in suspects
        if unexplained_by(column.values[rows], targets) < 1 - settings.giveaway
    ]
    if culprits:
        yield Notice.of(Cause.GIVEAWAY, culprits)
    elif overall.explained > 0.99:
        yield Notice(Cause.NO_NOISE)
