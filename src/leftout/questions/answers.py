"""From measured terms to a `Result`. Warnings go into its diagnostics, and are not raised."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leftout.estimand.request import Request
from leftout.inference.conclusions import conclude
from leftout.inference.estimates import Estimates
from leftout.learners.crossfit import CrossFit
from leftout.learners.workers import Workers
from leftout.questions.checks import model_checks
from leftout.questions.contrasts import Measured
from leftout.questions.curves import leading_curves
from leftout.questions.diagnostics import warnings_about
from leftout.questions.gaps import mostly_missingness
from leftout.questions.marks import marks_of
from leftout.questions.partially_linear import Subject
from leftout.questions.record import diagnostics_of, settings_of
from leftout.questions.redundancy import SIGNIFICANCE, RedundantSet, with_sets
from leftout.results.annotations import Annotations
from leftout.results.result import Result
from leftout.results.text.kinds import KINDS


class _Finding(NamedTuple):
    name: str
    place: int
    """Among the terms that were measured."""


def result_of(
    fit: CrossFit,
    request: Request,
    measured: Measured,
    kind: str,
    measure: str,
    workers: Workers,
    sets: Sequence[RedundantSet] = (),
) -> Result:
    """Beside the request's terms, candidates for sets may have been measured."""
    sample, overall = fit.sample, measured.overall
    place = {term: at for at, term in enumerate(measured.estimates.terms)}
    shown = {place[term]: term for term in request.groups} | {one.place: one.name for one in sets}
    n_masked = len(overall.question.members)
    terms = tuple(shown.get(at, term) for at, term in enumerate(measured.estimates.terms))
    estimates = replace(measured.estimates, terms=terms)
    measured = replace(measured, estimates=estimates)
    findings = _findings(estimates, shown)

    settings, of_gaps = settings_of(fit, request, kind, overall.question), []
    settings["batched_terms"] = len(terms) - n_masked
    if kind == "conditional":
        hidden = [sorted(one.columns) for one in sets if one.hides]
        settings["hidden_together"] = [[sample.columns[at].name for at in own] for own in hidden]
    if KINDS[kind].leaves_out:
        places = [one.place for one in findings if one.place < n_masked]
        of_gaps = mostly_missingness(fit, overall, places, workers.part(0.3))
    annotations = Annotations(
        marks=marks_of(measured, shown, fit.plan.settings.findings.diagnostics),
        mostly_missingness=tuple(terms[at] for at in of_gaps),
        sets={one.name: one.terms for one in sets},
        with_sets=with_sets(fit, request.groups, sets, estimates) if sets else None,
    )

    checks = model_checks(fit, measure, workers.part(0.4))
    subjects = _leading_subjects(findings, request, sets, kind)
    # A curve holds all other columns fixed, and among so many says nothing of a marginal finding.
    is_screening = kind == "marginal" and len(terms) > n_masked
    subjects = [] if is_screening else subjects[: fit.plan.settings.findings.curves.leading]
    checks = replace(checks, curves=leading_curves(fit, subjects, workers.part(0.3)))
    warnings = warnings_about(fit, measured, annotations.marks, checks)
    predictiveness = measured.assessments[0].evidence.full[0]
    diagnostics = diagnostics_of(
        sample, request.subgroups, measure, predictiveness, settings, warnings
    )
    if terms != tuple(request.groups):
        estimates = estimates.take(place[term] for term in request.groups)
    return Result(estimates, diagnostics, checks, annotations)


def _findings(estimates: Estimates, shown: dict[int, str]) -> list[_Finding]:
    """The terms and sets that are significant overall, the largest first."""
    concluded = conclude(estimates)
    places = sorted(shown, key=lambda at: -concluded.estimate[at])
    significant = np.asarray(concluded.p_value < SIGNIFICANCE)
    return [_Finding(shown[at], at) for at in places if significant[at]]


def _leading_subjects(
    findings: Sequence[_Finding], request: Request, sets: Sequence[RedundantSet], kind: str
) -> list[Subject]:
    """What the report draws curves of: sets, single columns outside them, and those of pairs."""
    of_sets = {one.name: one.columns for one in sets}
    in_sets = {term for one in sets for term in one.terms}
    subjects: list[Subject] = []
    for name, _ in findings:
        if name in of_sets:
            subjects.append(of_sets[name])
        elif name not in in_sets and len(request.groups[name]) <= 1 + (kind == "interaction"):
            subjects += [(column,) for column in request.groups[name]]
    return list(dict.fromkeys(subjects))
