"""What a result keeps about how it was made."""

import platform
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from leftout.data.design.subgroups import subgroup_notices
from leftout.data.sample import Sample, Subgroups
from leftout.estimand.question import Question
from leftout.estimand.request import Request
from leftout.notices import Notice, merged
from leftout.questions.fingerprints import fingerprints_of
from leftout.results.diagnostics import Diagnostics
from leftout.results.record import Record
from leftout.results.variation import Variation

if TYPE_CHECKING:
    from leftout.learners.crossfit import CrossFit

_PACKAGES = ("leftout", "jax", "lightgbm", "numpy", "scipy", "scikit-learn", "pandas")


def settings_of(fit: "CrossFit", request: Request, kind: str, question: Question) -> dict[str, Any]:
    """The record of a fit and a question, to which the question may add keys of its own."""
    sample, plan, subgroups = fit.sample, fit.plan, request.subgroups
    names = [column.name for column in sample.columns]
    grouped = {position for group in request.groups.values() for position in group}
    chosen = [entry for split in sorted(fit.chosen) for entry in fit.chosen[split]]
    drawn, n_rows = question.contrast.sampled, len(sample.design)
    return Record(
        kind=kind,
        folds=plan.folds,
        repeats=plan.repeats,
        seed=plan.seed,
        learner=plan.learner._name,
        learner_settings=plan.learner._describe(chosen),
        groups={term: tuple(names[at] for at in group) for term, group in request.groups.items()},
        adjusted_for=tuple(name for at, name in enumerate(names) if at not in grouped),
        by=None if subgroups is None else subgroups.name,
        subgroup_rows=subgroup_rows(subgroups),
        missing_cells=sum(int(np.isnan(column.values).sum()) for column in sample.columns),
        normal_ranges={one.name: one.normal_range for one in sample.columns if one.normal_range},
        screened=plan.learner._screens
        and len(fit.table.inputs.owner) > plan.settings.network.room(n_rows),
        learned_hazards=plan.learner._learns_rates and sample.outcome.follow_up is not None,
        variation=variation_of(fit),
        scale=fit.table.link.of_each.value,
        labels=labels_of(sample),
        shapley_subsets=None if drawn is None else len(drawn),
        gap_between_folds=any(
            len(split.training) + len(split.held_out) < n_rows for split in fit.partition.splits
        ),
    ).as_settings()


def variation_of(fit: "CrossFit") -> Variation | None:
    if fit.sample.outcome.type != "effect":
        return None
    # Predictions that were made elsewhere need a record too, and none of the learners.
    from leftout.questions.variation import summary_of

    return summary_of(fit).variation


def labels_of(sample: Sample) -> dict[str, str]:
    """Those that came with the file, for the columns that were used."""
    labels = sample.table.attrs.get("labels")
    if not isinstance(labels, dict):
        return {}
    unused = {one.name for one in sample.readings if one.role in ("dropped", "set aside")}
    return {str(name): str(label) for name, label in labels.items() if str(name) not in unused}


def diagnostics_of(
    sample: Sample,
    subgroups: Subgroups | None,
    measure: str,
    predictiveness: float,
    settings: dict[str, Any],
    notices: Sequence[Notice],
) -> Diagnostics:
    """Add what every result records, however its predictions were made."""
    design, uses, outcome = sample.design, sample.uses, sample.outcome.description
    record = replace(
        Record.of(settings),
        outcome=outcome.name,
        outcome_type=outcome.type,
        classes=outcome.classes,
        description=outcome,
        events=outcome.events,
        measure=measure,
        weights=uses.get("weights"),
        clusters=uses.get("clusters"),
        strata=uses.get("strata"),
        order=uses.get("order"),
        exposure=uses.get("exposure"),
        given_folds=sample.folds is not None,
        n_clusters=design.n_clusters,
        n_crossed=design.n_crossed,
        n_strata=design.n_strata,
        copied_rows=design.clusters is not None and not uses.keys() & {"clusters", "order"},
        fingerprints=fingerprints_of(sample),
        versions=_versions(),
    )
    return Diagnostics(
        predictiveness=float(predictiveness) * record.chosen_measure.sign,
        rows_used=len(sample.outcome.values),
        rows_dropped=sample.rows_dropped,
        columns=sample.readings,
        settings=settings | record.as_settings(),
        notices=merged([*sample.notices, *subgroup_notices(subgroups), *notices]),
    )


def subgroup_rows(subgroups: Subgroups | None) -> dict[str, int]:
    if subgroups is None:
        return {}
    return {label: int(np.sum(subgroups.codes == at)) for at, label in enumerate(subgroups.labels)}


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
