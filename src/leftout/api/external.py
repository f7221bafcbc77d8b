"""`from_predictions`: the same inference, for predictions that were made elsewhere."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from leftout.arrays import Floats
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.design.units import few_clusters, read_clusters, read_weights, require_even_enough
from leftout.data.frames import as_series, require_same_index
from leftout.data.outcomes.outcome import Outcome
from leftout.data.outcomes.reading import read_outcome
from leftout.data.phrases import quoted
from leftout.data.sample import Sample
from leftout.errors import InputError
from leftout.estimand.contrast import Contrast
from leftout.estimand.measures import measure_for
from leftout.estimand.population import Population
from leftout.estimand.predictions import Predictions
from leftout.estimand.question import Question
from leftout.inference.assessment import assess, gather
from leftout.inference.held_out import HeldOut
from leftout.questions.diagnostics import scarce_data, warned, worse_than_constant
from leftout.questions.record import diagnostics_of
from leftout.results.result import Result
from leftout.settings.findings import DiagnosticSettings

_FEWEST_ROWS = 20


def from_predictions(
    y: Any,
    full: Any,
    reduced: Mapping[str, Any],
    *,
    measure: str = "r2",
    folds: Any = None,
    weights: Any = None,
    clusters: Any = None,
) -> Result:
    """Importance from out-of-fold predictions with and without each group.

    The models are not at hand, so the interval has no bias bound for their error.

    Parameters
    ----------
    y : array of shape (rows,)
        The outcome.
    full : array of shape (rows,) or (rows, classes)
        The predictions from all columns. For two classes, the probability of the later one in
        sorted order. For more, one column for each class in sorted order.
    reduced : dict or frame
        For each group's name, the predictions made without that group.
    measure : str
        How predictions are judged, as in `importance`.
    folds : array of shape (rows,)
        The fold of each row. The AUC is then computed within folds.
    weights, clusters : array of shape (rows,)
        Sampling weights, and which rows belong together.

    Returns
    -------
    Result

    Examples
    --------
    >>> x = np.linspace(-1, 1, 200)
    >>> y = x + np.random.default_rng(0).normal(0, 0.5, 200)
    >>> from_predictions(y, x, {"x": 0 * x}).table()["estimate"].round(1).tolist()
    [0.6]
    """
    if not isinstance(reduced, Mapping | pd.DataFrame) or not len(reduced.keys()):
        raise InputError("reduced must map each group's name to the predictions made without it.")
    terms = tuple(str(name) for name in reduced)
    if len(set(terms)) < len(terms):
        raise InputError("The names in reduced are not distinct. Rename them.")
    named = {"full": full} | {f"reduced[{name!r}]": reduced[name] for name in reduced}
    require_same_index(y=y, folds=folds, weights=weights, clusters=clusters, **named)
    by_class = np.ndim(full) == 2 and np.shape(full)[1] > 1
    outcome = read_outcome(
        y, str(getattr(y, "name", "") or "y"), "multiclass" if by_class else "auto"
    )
    chosen = measure_for(measure, outcome.type)
    n_rows = len(outcome.values)
    held_out = np.array(
        [_read(values, name, outcome, not chosen.squared) for name, values in named.items()]
    )
    all_weights = np.ones(n_rows) if weights is None else read_weights(weights, n_rows)
    used = np.flatnonzero(all_weights)
    if len(used) < _FEWEST_ROWS or not np.ptp(outcome.values[used]):
        raise InputError(
            f"Intervals need at least {_FEWEST_ROWS} rows, and an outcome that varies."
        )
    require_even_enough(all_weights[used])
    codes = None if clusters is None else read_clusters(clusters, n_rows)
    population = Population(outcome.targets, SamplingDesign.of(all_weights, codes)).take(used)
    fold_codes = None if folds is None else _read_folds(folds, n_rows)[used]

    # Each group counts as a column, and one more stands for whatever is in no group.
    masks, without = np.eye(len(held_out), k=-1, dtype=bool), 1 + np.arange(len(terms))
    contrast = Contrast.of_pairs(np.column_stack([0 * without, without]), len(masks))
    question = Question(masks, contrast, masks[1:], without, chosen)
    assessment = assess(
        HeldOut(question, population, Predictions(held_out[:, None, used], [fold_codes]))
    )
    sample = Sample(
        (),
        outcome.take(used),
        population.design,
        pd.DataFrame(),
        all_weights > 0,
        rows_dropped=n_rows - len(used),
        notices=tuple(few_clusters(population.design.clusters)),
        uses={
            use: use
            for use, given in (("weights", weights), ("clusters", clusters))
            if given is not None
        },
    )
    hint = f" Classes are taken in the order {quoted(outcome.classes)}." * bool(outcome.classes)
    doubts = [
        *scarce_data(sample, assessment, DiagnosticSettings()),
        *worse_than_constant(assessment, np.array(terms), hint),
    ]
    settings = {
        "kind": "conditional",
        "folds": None if fold_codes is None else len(np.unique(fold_codes)),
        "repeats": 1,
        "seed": None,
        "learner": "predictions",
    }
    diagnostics = diagnostics_of(
        sample, None, measure, assessment.evidence.full[0], settings, doubts
    )
    return warned(Result(gather(terms, (), question, [assessment]), diagnostics))


def _read(values: Any, argument: str, outcome: Outcome, probabilities: bool) -> Floats:
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{argument} must hold numbers: {error}.") from error
    n_rows, n_classes = len(outcome.values), len(outcome.classes)
    if array.shape == (n_rows, 2) and outcome.type == "binary":
        array = array[:, 1]
    shape = (n_rows, n_classes if outcome.type == "multiclass" else 1)
    array = array[:, None] if array.ndim == 1 else array
    if array.shape != shape:
        raise InputError(
            f"{argument} has shape {np.shape(values)}, but the outcome needs {shape[0]:,} rows "
            f"and {'one column' if shape[1] == 1 else 'a column for each class'}."
        )
    if not np.isfinite(array).all():
        raise InputError(
            f"{argument} has missing or infinite values. Every row needs a prediction."
        )
    # A linear model may stray a little outside 0 to 1, and squared error does not mind.
    zero_and_one = outcome.classes in (("0", "1"), ("False", "True"))
    slack = 0.5 if zero_and_one and not probabilities else 1e-6
    if n_classes and (array.min() < -slack or array.max() > 1 + slack or array.mean() > 1):
        raise InputError(
            f"The outcome has classes, so {argument} must hold probabilities from 0 to 1, "
            f"not values from {array.min():.3g} to {array.max():.3g}."
        )
    return array


def _read_folds(folds: Any, n_rows: int) -> np.ndarray:
    if np.ndim(folds) != 1:
        raise InputError("folds must give the fold of each row, not the number of folds.")
    codes = pd.factorize(as_series(folds, "folds", n_rows))[0]
    if codes.min() < 0:
        raise InputError("folds has missing values. Every row needs a fold.")
    return codes
