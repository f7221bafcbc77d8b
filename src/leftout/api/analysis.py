"""`importance`: table -> design -> masks -> held-out predictions -> estimates -> Result."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from leftout.api.doubts import doubts_about
from leftout.api.options import Options, read_options, require_room
from leftout.api.prepare import prepare
from leftout.api.progress import progress_bar
from leftout.api.record import record
from leftout.arrays import Floats
from leftout.data.encoding import Role
from leftout.data.sample import Sample
from leftout.errors import ReliabilityWarning
from leftout.estimand.masks import Plan, plan_masks
from leftout.estimand.population import Population
from leftout.inference.bias import cluster_exposure
from leftout.inference.covariance import gather
from leftout.inference.estimation import Assessment, Question, assess
from leftout.inference.predictions import Predictions
from leftout.inference.surrogate import fit_surrogate
from leftout.inference.zero_test import zero_scores
from leftout.learners.audit import missed_error
from leftout.learners.crossfit import cross_fit
from leftout.learners.task import Task, plan_fits
from leftout.learners.workers import Workers
from leftout.results.result import Result


def importance(
    X: Any,
    y: Any,
    *,
    groups: Mapping[str, Any] | Sequence[Any] | None = None,
    kind: str = "conditional",
    measure: str = "r2",
    learner: Any = None,
    folds: int = 5,
    repeats: int | None = None,
    by: Any = None,
    weights: Any = None,
    clusters: Any = None,
    drop: Any = None,
    categorical: Any = None,
    numeric: Any = None,
    outcome_type: str = "auto",
    normal_ranges: Mapping[Any, Any] | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Result:
    """Estimate how much worse the outcome is predicted without each group of columns.

    Parameters
    ----------
    X : pandas or polars frame, or array of shape (rows, columns)
        Text, booleans, dates and missing cells are fine.
    y : column name, or array of shape (rows,)
        Numbers, booleans or class labels.
    groups : dict of name to columns, or list of columns and lists of columns
        Each column by default. Columns in no group are always present.
    kind : {"conditional", "marginal", "shapley"}
    measure : {"r2", "mse", "deviance", "auc", "accuracy"}
    learner : AugmentedNetwork, SeparateNetworks or scikit-learn estimator
        `AugmentedNetwork()` by default.
    folds : int
        Cross-fitting folds. 1 fits and evaluates on all rows, as the paper does.
    repeats : int
        Repetitions of the cross-fit; by default more on small tables.
    by, weights, clusters : column name, or array of shape (rows,)
        Subgroups, known sampling weights, and rows that belong together.
    drop, categorical, numeric : columns
        Columns whose role you decide.
    outcome_type : {"auto", "continuous", "binary", "multiclass"}
    normal_ranges : dict of column to (low, high)
        A missing cell in such a column is presumed to lie in the range.
    random_state : int
        The same seed gives the same result, whatever `n_jobs` is.
    n_jobs : int
        All cores by default. `joblib.parallel_config(backend="dask")` uses a cluster.
    progress : bool
        By default a bar is shown on a terminal and in a notebook.

    Raises
    ------
    InputError
        Before any training, if the data or an argument cannot be used.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(1000, 3))
    >>> y = X[:, 0] + np.random.default_rng(1).normal(size=1000)
    >>> importance(X, y).table()["estimate"].abs().round(1).tolist()
    [0.5, 0.0, 0.0]
    """
    sample = prepare(
        X,
        y,
        groups=groups,
        by=by,
        weights=weights,
        clusters=clusters,
        drop=drop,
        categorical=categorical,
        numeric=numeric,
        outcome_type=outcome_type,
        normal_ranges=normal_ranges,
    )
    result = analyse(
        sample,
        kind=kind,
        measure=measure,
        learner=learner,
        folds=folds,
        repeats=repeats,
        random_state=random_state,
        n_jobs=n_jobs,
        progress=progress,
    )
    for message in result.diagnostics.warnings:
        warnings.warn(message, ReliabilityWarning, stacklevel=2)
    return result


def analyse(sample: Sample, *, progress: bool | None = None, **arguments: Any) -> Result:
    """Run a prepared sample. Doubts go into the diagnostics, and are not raised as warnings."""
    options = read_options(sample, **arguments)
    plan = plan_masks(sample, options.kind, np.random.default_rng(options.seed))
    require_room(sample, options, len(plan.masks))
    assessments: list[Assessment] = []
    chosen = []
    # The folds are the threads, and sums in a fixed order keep results the same for any n_jobs.
    with progress_bar(progress) as advance, threadpool_limits(1, user_api="blas"):
        fits = plan_fits(sample, plan.masks)
        workers = Workers(options.n_jobs, lambda share: advance(share / len(fits)))
        for task, weightings in fits:
            repeats, settings = cross_fit(
                options.learner, task, options.folds, options.repeats, options.seed, workers
            )
            chosen += settings
            assessments += _assess(task, weightings, repeats, plan, options)
        subgroups = () if sample.subgroups is None else sample.subgroups.labels
        estimates = gather(tuple(sample.groups), subgroups, plan.contrast, assessments)
        doubts = doubts_about(sample, options, fits[0][0].design, estimates, assessments)
    return Result(estimates, record(sample, options, plan, assessments[0], chosen, doubts))


def _assess(
    task: Task, weightings: list[Floats], repeats: list[Predictions], plan: Plan, options: Options
) -> Iterator[Assessment]:
    """The importances in each population that one fit serves."""
    assert task.masks is not None
    design, full, cross_fitted = task.design, repeats[0].held_out[0], options.folds > 1
    # The padding is for the subgroup's indicator, which is in no group.
    members = np.pad(plan.members, [(0, 0), (0, 1)])[:, design.owner]
    question = Question(
        options.measure,
        plan.contrast,
        empty=np.asarray(plan.masks.all(axis=1)),
        n_inputs=members[:, design.role != Role.NORMAL_SCORE].sum(axis=1),
        n_columns=plan.masks.shape[1],
    )
    for weights in weightings:
        population = Population.of(task.targets, weights, task.clusters)
        surrogate = fit_surrogate(design, members, plan.contrast, population, full)
        missed = (
            missed_error(replace(task, weights=weights), full, members, options.seed)
            if cross_fitted
            else 0.0
        )
        exposure = cluster_exposure(design, members, population, full)
        assessment = assess(
            replace(question, cluster_exposure=exposure, missed_error=missed),
            population,
            repeats,
            surrogate,
        )
        if cross_fitted and plan.contrast.pairs is not None:
            score = zero_scores(question, population, repeats, design, task.masks)
            assessment = replace(assessment, score=score)
        yield assessment
