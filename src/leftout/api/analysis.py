"""`fit` and `importance`: table -> Sample -> Fit -> held-out predictions -> Result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from leftout.api.fit import Fit
from leftout.data.columns.factors import require_learnable
from leftout.data.prepare import prepare
from leftout.estimand.measures import DEFAULT_MEASURE, measure_name
from leftout.estimand.request import Request
from leftout.learners.crossfit import CrossFit
from leftout.learners.plan import Plan
from leftout.questions.diagnostics import warned
from leftout.questions.importance import importance_of
from leftout.questions.independence import allowing_for_dependence
from leftout.results.result import Result
from leftout.settings import Settings

_HOW = ("learner", "repeats", "random_state", "n_jobs", "progress")


def importance(
    X: Any,
    y: Any,
    *,
    groups: Mapping[str, Any] | Sequence[Any] | None = None,
    kind: str = "conditional",
    measure: str = DEFAULT_MEASURE,
    learner: Any = None,
    folds: Any = 5,
    repeats: int | None = None,
    by: Any = None,
    weights: Any = None,
    clusters: Any = None,
    strata: Any = None,
    order: Any = None,
    exposure: Any = None,
    drop: Any = None,
    categorical: Any = None,
    numeric: Any = None,
    outcome_type: str = "auto",
    positive: Any = None,
    normal_ranges: Mapping[Any, Any] | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Result:
    """Estimate how much worse the outcome is predicted without each group of columns.

    This trains the models and asks one question. To ask several, use `fit`.

    Parameters
    ----------
    X : pandas or polars frame, or array of shape (rows, columns)
        Text, booleans, dates and missing cells are fine. An array's columns are named `x0`, `x1`
        and so on.
    y : column name, array of shape (rows,), Survival, or TreatmentEffect
        The outcome: numbers, booleans, class labels, a time to an event, or a treatment's effect.
    groups : dict of name to columns, or list of columns and lists of columns
        What to leave out; by default, each column in turn. Columns in no group are always
        present, so the analysis adjusts for them.
    kind : {"conditional", "marginal", "shapley"}
        What a group adds to all other columns; what it adds to the columns that are in no group;
        or its average gain over all orders of adding the groups, for up to 100 groups that do
        not overlap.
    measure : str
        How predictions are judged. The default is "r2", and for a treatment's effect "mse", which
        is its only one. Both suit every other outcome. Classes and risks also have
        "brier" and "auc", the risk of a time to an event has "c_index", classes and counts
        have "deviance", and classes have "accuracy" and
        "average_precision".
    learner : AugmentedNetwork, SeparateNetworks or scikit-learn estimator
        By default, an ensemble of the masked network, boosted trees and regressions, which tunes
        itself. A scikit-learn estimator is refitted for each group.
    folds : int, one label for each row, scikit-learn splitter, or list of (train, test) pairs
        The rows are split into up to 100 folds, and each fold is predicted by models that were
        trained on the others. Of a splitter, only the test sets are used. 1 fits and evaluates
        on all rows, as the paper does.
    repeats : int
        How often the rows are split afresh. By default 3 times under 750 rows, twice under 1,500,
        and otherwise once. A table of many columns gets fewer, since it costs more.
    by : column name, or array of shape (rows,)
        Also estimate importance within each of these subgroups. The column stays a predictor.
    weights : column name, or array of shape (rows,)
        Known sampling weights. They are not counts of rows.
    clusters : column name, list of names, or array of shape (rows,)
        Which rows belong together, such as a patient's visits. Several columns may be nested or
        crossed. With `order`, the clusters make a panel. By default, an id that repeats gives the
        clusters. False says that the rows are independent, whatever they look like.
    strata : column name, or array of shape (rows,)
        A survey's strata. The column is a predictor only if a group names it.
    order : column name, or array of shape (rows,)
        What puts dependent rows in order, such as dates. The column is a predictor only if a
        group names it. By default, rows that clearly depend on their neighbours are put in order.
        False says that the rows are independent.
    exposure : column name, or array of shape (rows,)
        What a count is divided by to give a rate, such as years of follow-up.
    drop : columns
        Columns to ignore.
    categorical : columns
        Columns whose values are levels, even if they look like numbers.
    numeric : columns
        Columns, or the outcome, whose values are real numbers, even if they look like ids or like
        codes for missing.
    outcome_type : {"auto", "continuous", "binary", "multiclass", "ordinal", "count"}
        What the outcome is. By default, two values or text make it classes.
    positive : class label
        Which of two classes counts as the event; by default the later one in sorted order.
    normal_ranges : dict of column to (low, high)
        A missing cell in such a column is presumed to lie in the range, in the column's units.
    random_state : int
        The same seed gives the same result on one machine, whatever `n_jobs` is.
    n_jobs : int
        How many threads to use; by default, all cores. `joblib.parallel_config` sets the default,
        and with ``backend="dask"`` uses a cluster.
    progress : bool
        Show a bar with the time left. By default it is shown on a terminal and in a notebook.

    Returns
    -------
    Result

    Raises
    ------
    InputError
        Before any training, if the data or an argument cannot be used.
    RuntimeError
        If the training diverges.

    Warns
    -----
    ReliabilityWarning
        For each reason to doubt the result. The result keeps them, and prints them.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(1000, 3))
    >>> y = X[:, 0] + np.random.default_rng(1).normal(size=1000)
    >>> importance(X, y).table()["estimate"].abs().round(1).tolist()
    [0.5, 0.0, 0.0]
    """
    arguments = {name: value for name, value in locals().items() if name not in ("kind", "measure")}
    # Training waits for the question, so that a wrong one is refused at once.
    cross_fit, request = untrained(**arguments, is_kept=False)
    measure = measure_name(measure, cross_fit.sample.outcome.type)
    return warned(importance_of(cross_fit, request, kind, measure))


def fit(
    X: Any,
    y: Any,
    *,
    groups: Mapping[str, Any] | Sequence[Any] | None = None,
    learner: Any = None,
    folds: Any = 5,
    repeats: int | None = None,
    by: Any = None,
    weights: Any = None,
    clusters: Any = None,
    strata: Any = None,
    order: Any = None,
    exposure: Any = None,
    drop: Any = None,
    categorical: Any = None,
    numeric: Any = None,
    outcome_type: str = "auto",
    positive: Any = None,
    normal_ranges: Mapping[Any, Any] | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Fit:
    """Train once, and keep the models for any number of questions.

    The arguments are those of `importance`, except that `kind` and `measure` belong to each
    question. `groups` and `by` are the defaults of later questions, and tell training what will be
    asked first. Ctrl-C stops the training after the models that are in progress.

    Returns
    -------
    Fit

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(1000, 3))
    >>> kept = fit(X, X[:, 0] + np.random.default_rng(1).normal(size=1000), repeats=1)
    >>> kept.importance([["x0", "x1"]], measure="mse").table()["estimate"].round().tolist()
    [1.0]
    """
    cross_fit, request = untrained(**locals())
    fits = list(dict.fromkeys([cross_fit, cross_fit.knowing(request.subgroups)]))
    with cross_fit.working() as workers:
        for one in fits:
            one.train(workers.part(1 / len(fits)))
    return Fit(cross_fit, request)


def untrained(
    X: Any, y: Any, *, each: bool = False, settings: Settings | None = None, **arguments: Any
) -> tuple[CrossFit, Request]:
    """Read and check the arguments of `fit`. The models are trained when first asked.

    The command line also has `each` and `keep`, and the benchmarks vary the `settings`.
    """
    how = {name: arguments.pop(name) for name in _HOW if name in arguments}
    settings = settings or Settings()
    sample = allowing_for_dependence(partial(prepare, X, y, **arguments), settings)
    request = Request.read(sample, arguments.get("groups"), arguments.get("by"), each=each)
    plan = Plan.read(sample, settings, folds=arguments.get("folds", 5), **how)
    sample = replace(sample, notices=(*sample.notices, *plan.learner._notices))
    if not plan.learner._takes_frame:
        require_learnable(sample.columns)
    # A network that sees few of the columns gains nothing from expecting a mask for each.
    is_many = plan.learner._screens and len(request.groups) > plan.settings.network.most_expected
    expected = [] if is_many else list(request.groups.values())
    return CrossFit(sample, plan, expected), request
