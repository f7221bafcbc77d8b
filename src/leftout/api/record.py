"""What a result keeps about how it was made."""

import json
import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from leftout.data.sample import Sample
from leftout.data.subgroups import subgroup_warnings
from leftout.estimand.question import Question
from leftout.inference.assessment import Assessment
from leftout.results.diagnostics import Diagnostics

if TYPE_CHECKING:
    from leftout.learners.crossfit import CrossFit

_PACKAGES = ("leftout", "jax", "lightgbm", "numpy", "scipy", "scikit-learn", "pandas")


def settings_of(
    sample: Sample, kind: str, question: Question, models: "CrossFit"
) -> dict[str, Any]:
    names = [column.name for column in sample.columns]
    grouped = {position for group in sample.groups.values() for position in group}
    subgroups = sample.subgroups
    chosen = [entry for split in sorted(models.chosen) for entry in models.chosen[split]]
    return {
        "kind": kind,
        "folds": models.n_folds,
        "repeats": models.n_repeats,
        "seed": models.seed,
        "learner": models.learner._name,
        "learner_settings": models.learner._describe(chosen),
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
        "shapley_subsets": None if (drawn := question.contrast.sampled) is None else len(drawn),
    }


def diagnostics_of(
    sample: Sample,
    measure: str,
    overall: Assessment,
    settings: dict[str, Any],
    doubts: Sequence[str],
) -> Diagnostics:
    """Add what every result records, however its predictions were made."""
    clustered = sample.design.clusters is not None
    settings = {
        "outcome": sample.outcome.name,
        "outcome_type": sample.outcome.type,
        "classes": sample.outcome.classes,
        "measure": measure,
        **settings,
        "weights": sample.weights_name,
        "clusters": sample.clusters_name,
        "n_clusters": sample.design.n_clusters,
        "copied_rows": clustered and sample.clusters_name is None,
        "versions": {"python": platform.python_version()} | {n: version(n) for n in _PACKAGES},
    }
    return Diagnostics(
        float(overall.evidence.full[0]) * (-1 if measure == "mse" else 1),
        len(sample.outcome.values),
        sample.rows_dropped,
        sample.readings,
        # In the form in which a saved result comes back: lists for tuples.
        json.loads(json.dumps(settings)),
        (*sample.warnings, *subgroup_warnings(sample.subgroups), *doubts),
    )
