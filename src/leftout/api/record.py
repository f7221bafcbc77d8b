"""What a result keeps about how it was made."""

import json
import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from leftout.data.sample import Sample
from leftout.estimand.masks import Plan
from leftout.inference.estimation import Assessment
from leftout.results.diagnostics import Diagnostics

if TYPE_CHECKING:
    from leftout.api.options import Options

_PACKAGES = ("leftout", "jax", "numpy", "scipy", "scikit-learn", "pandas")


def record(
    sample: Sample,
    options: "Options",
    plan: Plan,
    overall: Assessment,
    chosen: list[dict[str, Any]],
    doubts: Sequence[str],
) -> Diagnostics:
    names = [column.name for column in sample.columns]
    grouped = {position for group in sample.groups.values() for position in group}
    subgroups = sample.subgroups
    settings = {
        "kind": options.kind,
        "folds": options.folds,
        "repeats": options.repeats,
        "seed": options.seed,
        "learner": options.learner._name,
        "learner_settings": options.learner._describe(chosen),
        "groups": {term: [names[at] for at in group] for term, group in sample.groups.items()},
        "adjusted_for": [name for at, name in enumerate(names) if at not in grouped],
        "by": subgroups and subgroups.name,
        "subgroup_rows": {}
        if subgroups is None
        else {
            label: int(np.sum(subgroups.codes == at)) for at, label in enumerate(subgroups.labels)
        },
        "missing_cells": sum(int(np.isnan(column.values).sum()) for column in sample.columns),
        "normal_ranges": {one.name: one.normal_range for one in sample.columns if one.normal_range},
        "shapley_subsets": None if plan.contrast.sampled is None else len(plan.masks),
    }
    return diagnostics_of(sample, options.measure_name, overall, settings, doubts)


def diagnostics_of(
    sample: Sample,
    measure: str,
    overall: Assessment,
    settings: dict[str, Any],
    doubts: Sequence[str],
) -> Diagnostics:
    """Add what every result records, however its predictions were made."""
    clustered = sample.clusters is not None
    settings = {
        "outcome": sample.outcome.name,
        "outcome_type": sample.outcome.type,
        "classes": sample.outcome.classes,
        "measure": measure,
        **settings,
        "weights": sample.weights_name,
        "clusters": sample.clusters_name,
        "n_clusters": overall.population.n_clusters,
        "copied_rows": clustered and sample.clusters_name is None,
        "versions": {"python": platform.python_version()} | {n: version(n) for n in _PACKAGES},
    }
    return Diagnostics(
        -overall.predictiveness if measure == "mse" else overall.predictiveness,
        len(sample.outcome.values),
        sample.rows_dropped,
        sample.readings,
        # In the form in which a saved result comes back: lists for tuples.
        json.loads(json.dumps(settings)),
        (*sample.warnings, *doubts),
    )
