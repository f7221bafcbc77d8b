"""The arguments of an analysis that are not about the table, checked before any training."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

from leftout.data.limits import require_memory
from leftout.data.sample import Sample
from leftout.errors import InputError, require_choice
from leftout.estimand.masks import KINDS
from leftout.estimand.measures import Measure, measure_for
from leftout.learners.augmented import AugmentedNetwork
from leftout.learners.crossfit import MOST_PROBE_ROWS
from leftout.learners.network.settings import require_count
from leftout.learners.protocol import Learner
from leftout.learners.refit import Refit


@dataclass(frozen=True)
class Options:
    kind: str
    measure_name: str
    measure: Measure
    learner: Learner
    folds: int
    repeats: int
    seed: int
    n_jobs: int | None


def read_options(
    sample: Sample,
    *,
    kind: str = "conditional",
    measure: str = "r2",
    learner: Any = None,
    folds: int = 5,
    repeats: int | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Options:
    require_choice("kind", kind, KINDS)
    if not isinstance(learner, Learner):
        learner = AugmentedNetwork() if learner is None else Refit(learner)
    learner._check(sample.outcome.type, sample.weights is not None)
    n_rows = len(sample.outcome.values)
    units = n_rows if sample.clusters is None else int(sample.clusters.max()) + 1
    folds = require_count("folds", folds, most=min(units, 100))
    if repeats is None:
        # The split matters on a small table, where a fit is also cheap.
        repeats = 1 if folds == 1 or n_rows >= 1500 else 2 if n_rows >= 750 else 3
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}.")
    repeats = require_count("repeats", repeats, most=100)
    return Options(
        kind,
        measure,
        measure_for(measure, sample.outcome.type),
        learner,
        folds,
        repeats,
        require_count("random_state", random_state, least=0, most=2**63 - 1),
        n_jobs,
    )


def require_room(sample: Sample, options: Options, n_masks: int) -> None:
    """Refuse, before training, an analysis whose predictions and covariance would not fit."""
    n_rows, classes = len(sample.outcome.values), len(sample.outcome.classes)
    populations = 1 + (0 if sample.subgroups is None else len(sample.subgroups.labels))
    predicted = (n_rows + min(n_rows, MOST_PROBE_ROWS)) * (classes if classes > 2 else 1)
    per_mask = (options.repeats + 1) * predicted + populations * n_rows
    covariance = 4 * (populations * len(sample.groups)) ** 2
    require_memory(4.0 * n_masks * per_mask + 8.0 * covariance, "The analysis")
