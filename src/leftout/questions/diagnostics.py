"""Warnings: what changes the conclusion of a whole result, each with a step that would help."""

import warnings
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from leftout.data.design.order import neighbours_depend
from leftout.data.phrases import quoted
from leftout.data.sample import Sample
from leftout.errors import ReliabilityWarning
from leftout.estimand.dependence import unexplained_by
from leftout.inference.assessment import Assessment
from leftout.inference.conclusions import conclude
from leftout.inference.held_out import HeldOut
from leftout.results.annotations import Mark
from leftout.results.answer import Answer
from leftout.results.checks import ModelChecks
from leftout.settings.findings import DiagnosticSettings

if TYPE_CHECKING:
    from leftout.learners.crossfit import CrossFit
    from leftout.questions.contrasts import Measured

POOR_FIT = "The fit is poor or still improving"
_USE_THE_DEFAULT = "Use the default learner, by omitting learner= (--learner)."
_ROWS_FOR_GIVEAWAYS = 2000

Warned = TypeVar("Warned", bound=Answer)


def warned(result: Warned) -> Warned:
    """Raise the result's warnings, at the line that called the public function."""
    for message in result.diagnostics.warnings:
        warnings.warn(message, ReliabilityWarning, stacklevel=3)
    return result


def warnings_about(
    fit: "CrossFit", measured: "Measured", marks: Sequence[Mark], checks: ModelChecks
) -> list[str]:
    sample, settings = fit.sample, fit.plan.settings.findings.diagnostics
    estimates, overall = measured.estimates, measured.assessments[0]
    found = list(_giveaways(sample, overall, settings))
    if fit.plan.folds == 1:
        found.append(
            "With folds=1 the fit is evaluated on its own training rows, so overfitting inflates "
            "the estimates and the intervals may not hold. Use it only to reproduce the paper."
        )
    found += _undeclared_order(sample, measured.overall, settings)
    # Among many terms some p-value is small by chance.
    p_values = conclude(estimates).p_adjusted
    for family, assessment in zip(estimates.families, measured.assessments, strict=True):
        if family.target is not None:
            continue
        place = "" if family.subgroup is None else f" in subgroup {family.subgroup!r}"
        found += scarce_data(sample, assessment, place, settings)
        if p_values[family.rows].min() >= 0.05:
            found += _nothing_learned(sample, assessment, place)
    better = _better_baseline(fit, measured, checks) or _unfit_learner(fit, measured, marks)
    return [*found, better] if better else found


def misplaced(assessment: Assessment, terms: np.ndarray) -> Iterator[str]:
    """For predictions from elsewhere, whose error nothing else can measure."""
    evidence = assessment.evidence
    excess = assessment.estimate - evidence.total
    if (worse := excess > 2 * np.hypot(evidence.without_error, evidence.resolution)).any():
        yield (
            f"The predictions without {quoted(terms[worse].tolist())} are worse than a constant, "
            "which inflates that importance. Check that they are in the outcome's order of rows "
            "and its units."
        )


def scarce_data(
    sample: Sample,
    assessment: Assessment,
    place: str = "",
    settings: DiagnosticSettings | None = None,
) -> Iterator[str]:
    """Too few clusters, events or rows for the normal approximation of the intervals."""
    design, settings = assessment.population.design, settings or DiagnosticSettings()
    for way in design.ways:
        count = way.n_clusters
        if count and way.effective_units < min(settings.fewest_clusters, count / 2):
            yield (
                f"A few clusters{place} hold most of the rows, so that the {count:,} count as "
                f"about {way.effective_units:.0f}. The intervals may be too narrow: repeat the "
                "analysis without the largest clusters."
            )
    if few_events := sample.outcome.few_events(design.weights, place):
        yield few_events
    elif not sample.outcome.classes:
        yield from _few_rows(sample, assessment, place, settings.fewest_rows)


def _few_rows(sample: Sample, assessment: Assessment, place: str, fewest: int) -> Iterator[str]:
    population, design = assessment.population, assessment.population.design
    weights = design.weights[design.weights > 0]
    if (rows := round(design.effective_rows)) < fewest:
        yield (
            f"There are {'in effect ' * bool(np.ptp(weights))}only {rows} rows{place}, and "
            f"intervals need about {fewest}. Collect more data, or read them as rough."
        )
        return
    squares = design.weights * np.square(population.targets - population.constant).sum(axis=1)
    # Three rows of a normal outcome hold about 25 / n of its variance.
    if (share := np.sort(squares)[-3:].sum() / squares.sum()) > 0.15 + 25 / len(weights):
        step = "Check those values, or analyse a transformed outcome such as its log."
        if population.excess is not None:
            step = "They stand for many like them that were censored; an earlier horizon helps."
        elif sample.outcome.type == "count":
            step = "Check those counts and their exposures."
        yield (
            f"Three rows{place} hold {share:.0%} of the outcome's variance, so the intervals may "
            f"be too narrow. {step}"
        )


def _nothing_learned(sample: Sample, assessment: Assessment, place: str) -> Iterator[str]:
    if assessment.explained >= 2 * assessment.explained_error:
        return
    n_rows = np.count_nonzero(assessment.population.design.weights)
    advice = (
        f"{n_rows:,} rows are too little data to learn from {len(sample.columns):,} columns "
        "unless a few stand out. Use fewer columns or more rows."
        if n_rows < 10 * len(sample.columns)
        else "Either nothing matters much, or there is too little data to learn what does."
    )
    yield (
        f"{POOR_FIT}{place}: held-out rows are predicted no better than by a constant. "
        f"{advice} Do not read estimates near zero as proof of no importance."
    )


def _better_baseline(fit: "CrossFit", measured: "Measured", checks: ModelChecks) -> str | None:
    """What a usual model finds and the fit does not is missing from the importances."""
    settings = fit.plan.settings.findings.diagnostics
    sign = measured.overall.question.measure.sign
    best = max(checks.baselines, key=lambda one: sign * one.difference)
    gain, total = sign * best.difference, measured.assessments[0].evidence.total[0]
    clear = gain > settings.clearly_better * best.difference_error
    if not clear or gain <= settings.material_share * max(total + gain, 0) or total + gain <= 0:
        return None
    step = _USE_THE_DEFAULT
    if fit.plan.learner._is_stack_of_all:
        step = "Give a model of that kind as the learner (learner= or --learner), and compare."
    return (
        f"{POOR_FIT}: the {best.model} baseline predicts clearly better, at "
        f"{best.predictiveness:.3g} against {checks.baselines[0].predictiveness:.3g}, so some "
        f"importances may be too low. {step}"
    )


def _unfit_learner(fit: "CrossFit", measured: "Measured", marks: Sequence[Mark]) -> str | None:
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
    if not terms:
        return None
    return (
        f"{POOR_FIT}: the learner's predictions with or without "
        f"{quoted(list(dict.fromkeys(terms)))} could be much better, so that importance may be far "
        f"off. {_USE_THE_DEFAULT}"
    )


def _undeclared_order(
    sample: Sample, overall: HeldOut, settings: DiagnosticSettings
) -> Iterator[str]:
    if sample.uses.keys() & {"clusters", "order"} or len(sample.design) < settings.fewest_rows:
        return
    residuals = (overall.population.targets - overall.mean(0))[:, -1]
    if neighbours_depend(sample.outcome.values, residuals):
        yield (
            "Neighbouring rows depend on each other, so the intervals are too narrow and the "
            "p-values too small. If the rows are in order of time or place, give that order "
            "(order= or --order); if they come in groups, give those (clusters= or --clusters)."
        )


def _giveaways(sample: Sample, overall: Assessment, settings: DiagnosticSettings) -> Iterator[str]:
    if any(" away" in message for message in sample.warnings):
        return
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
        yield (
            f"Column {quoted(culprits)} gives the outcome away, "
            "which leaves nothing for the others to add. If it was recorded after the outcome or "
            "derived from it, drop it (drop= or --drop)."
        )
    elif overall.explained > 0.99:
        yield (
            "The columns together give the outcome away: they explain over 99% of its variance, "
            "and intervals need some noise to hold. Drop any that were derived from the outcome."
        )
