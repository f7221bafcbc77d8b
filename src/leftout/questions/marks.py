"""Doubts about single terms, which are shown in their rows."""

from collections.abc import Container

import numpy as np

from leftout.arrays import Booleans
from leftout.inference.assessment import Assessment
from leftout.questions.contrasts import Measured
from leftout.results.annotations import Mark, Reason
from leftout.settings.findings import DiagnosticSettings


def marks_of(
    measured: Measured, shown: Container[int], settings: DiagnosticSettings
) -> tuple[Mark, ...]:
    """`shown` holds the places of the terms that the result has rows for."""
    estimates = measured.estimates
    return tuple(
        Mark(estimates.terms[term], reason, family.subgroup, family.target)
        for family, assessment in zip(estimates.families, measured.assessments, strict=True)
        for reason, at_risk in _risks(assessment, settings).items()
        for term in np.flatnonzero(at_risk).tolist()
        if term in shown
    )


def _risks(assessment: Assessment, settings: DiagnosticSettings) -> dict[Reason, Booleans]:
    # On a long table, a bias that no reader would care about can still outweigh the error.
    error = np.maximum(assessment.sampling_error, settings.tolerance * assessment.evidence.most)
    # An estimate that is already nothing cannot mislead by being too high.
    inflation = np.minimum(assessment.inflation, assessment.estimate)
    from_repeats = np.sqrt(assessment.seed_variance)
    return {
        "may be too high": inflation > settings.risky_inflation * error,
        "may be too low": assessment.shortfall > settings.risky_shortfall * error,
        "depends on the seed": from_repeats > settings.risky_repeats * error,
    }
