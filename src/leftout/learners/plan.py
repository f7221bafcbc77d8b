"""How a table is to be cross-fitted."""

from copy import deepcopy
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from leftout.data.design.folds import MOST_FOLDS
from leftout.data.sample import Sample
from leftout.errors import InputError, require_count
from leftout.learners.protocol import Learner
from leftout.settings import Settings


@dataclass(frozen=True)
class Plan:
    learner: Learner
    folds: int
    repeats: int
    seed: int
    n_jobs: int | None
    progress: bool | None
    settings: Settings

    @classmethod
    def read(
        cls,
        sample: Sample,
        settings: Settings,
        *,
        learner: Any = None,
        folds: Any = 5,
        repeats: Any = None,
        random_state: Any = 0,
        n_jobs: Any = None,
        progress: bool | None = None,
    ) -> "Plan":
        """From the user's arguments, which are checked against the sample."""
        n_rows, n_columns = len(sample.design), len(sample.columns)
        learner = _default_learner() if learner is None else _as_learner(learner, sample)
        learner._check(sample.outcome.type, bool(sample.uses.keys() & {"weights", "exposure"}))
        if sample.folds is not None:
            folds = int(sample.folds.max()) + 1
        most_folds = min(sample.design.n_clusters or n_rows, MOST_FOLDS)
        folds = require_count("folds", folds, most=most_folds)
        if repeats is None:
            # Crossed clusters take a model for each pair of folds already.
            once = folds == 1 or len(sample.design.ways) > 1
            repeats = 1 if once else settings.stack.repeats_for(n_rows, n_columns)
        if isinstance(n_jobs, float) and n_jobs.is_integer():
            n_jobs = int(n_jobs)
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
            raise InputError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}.")
        return cls(
            learner,
            folds,
            repeats=require_count("repeats", repeats, most=100),
            seed=require_count("random_state", random_state, least=0, most=2**63 - 1),
            n_jobs=None if n_jobs is None else int(n_jobs),
            progress=progress,
            settings=settings,
        )


def _default_learner() -> Learner:
    # JAX and scikit-learn each take longer to import than a small table to analyse.
    from leftout.learners.augmented import StackedNetwork

    return StackedNetwork()


def _as_learner(learner: Any, sample: Sample) -> Learner:
    if isinstance(learner, Learner):
        return deepcopy(learner)
    from leftout.learners.refit import Refit

    return Refit(learner, sample)
