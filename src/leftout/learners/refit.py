"""Any scikit-learn estimator as a learner, refitted for each mask."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from leftout.arrays import Floats, Integers
from leftout.data.encoding import Encoded, Role
from leftout.errors import InputError
from leftout.learners.protocol import Answer, Learner, Split
from leftout.learners.task import Task
from leftout.learners.workers import Report, Workers

_PREDICTION_DRAWS = 6


class Refit(Learner):
    _name = "refit"

    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator

    def _check(self, outcome_type: str, weighted: bool) -> None:
        estimator = self._estimator
        usable = not isinstance(estimator, type) and hasattr(estimator, "__sklearn_tags__")
        if not usable or not (is_classifier(estimator) or is_regressor(estimator)):
            raise InputError(
                "learner must be AugmentedNetwork(), SeparateNetworks() or an instance of a "
                f"scikit-learn regressor or classifier, not {estimator!r}."
            )
        name = type(estimator).__name__
        if is_classifier(estimator) and outcome_type == "continuous":
            raise InputError(f"{name} is a classifier, and the outcome is continuous.")
        if is_classifier(estimator) and not hasattr(estimator, "predict_proba"):
            raise InputError(f"{name} gives no probabilities. Wrap it in CalibratedClassifierCV.")
        if is_regressor(estimator) and outcome_type == "multiclass":
            raise InputError(f"{name} is a regressor, and the outcome has several classes.")
        if weighted and _weight_argument(estimator) is None:
            raise InputError(f"{name} takes no sample_weight, so it cannot be used with weights.")

    def _answer(self, task: Task, splits: Sequence[Split], workers: Workers) -> Iterator[Answer]:
        assert task.masks is not None
        pieces = list(product(enumerate(splits), range(len(task.masks))))
        return workers.map(_answer_mask, (task, self._estimator), pieces)

    def _describe(self, chosen: list[dict[str, Any]]) -> dict[str, Any]:
        return {"estimator": repr(self._estimator)}


def _answer_mask(
    shared: tuple[Task, Any], piece: tuple[tuple[int, Split], int], report: Report
) -> Answer:
    (task, estimator), ((position, split), mask) = shared, piece
    assert task.masks is not None
    report(0)
    rng = np.random.default_rng(split.seed)
    design = task.design
    design = design.only(~task.masks[mask][design.owner] & (design.role != Role.NORMAL_SCORE))
    classes = is_classifier(estimator)
    y = task.strata(split.training) if classes else task.targets[split.training, 0] + task.offset
    if not len(design.owner) or not np.ptp(y):
        estimator = DummyClassifier() if classes else DummyRegressor()
        design = task.design.blanked(np.ones_like(task.masks[0]))
    unseen = np.isnan(design.values[split.training]).all(axis=0) & np.isnan(
        design.normal_range[:, 0]
    )
    design = replace(design, values=np.where(unseen, 0, design.values)) if unseen.any() else design
    accepts_missing = _accepts_missing(estimator)
    if accepts_missing:
        design = design.only(design.role != Role.NOT_MEASURED)
    training = _features(design, split.training, rng)
    imputer = SimpleImputer(keep_empty_features=True).fit(training)
    prepared = (lambda features: features) if accepts_missing else imputer.transform

    model = _seeded(estimator, split.seed)
    weights = task.weights[split.training]
    arguments = {str(_weight_argument(model)): weights} if np.ptp(weights) else {}
    model.fit(prepared(training), y, **arguments)
    draws = 1 if np.isnan(design.normal_range).all() else _PREDICTION_DRAWS
    predictions = [
        _predict(model, prepared(_features(design, split.predicted, rng)), task)
        for _ in range(draws)
    ]
    return Answer(position, np.array([mask]), np.mean(predictions, axis=0)[None])


def _features(design: Encoded, rows: Integers, rng: np.random.Generator) -> Floats:
    values = design.values[rows].astype(float)
    # Rounded centred indicators would be nearly collinear, which is worse than exactly so.
    levels = values[:, design.role == Role.LEVEL]
    values[:, design.role == Role.LEVEL] = np.where(np.isnan(levels), np.nan, levels > 0)
    low, high = design.normal_range.T
    if np.isnan(low).all():
        return values
    return np.where(np.isnan(values), low + rng.random(values.shape) * (high - low), values)


def _predict(model: Any, features: Floats, task: Task) -> Floats:
    if not is_classifier(model):
        predictions = np.reshape(model.predict(features), (-1, 1))
        return (
            predictions - task.offset
            if task.outcome_type == "continuous"
            else np.clip(predictions, 0, 1)
        )
    probabilities = np.zeros((len(features), max(2, task.targets.shape[1])))
    probabilities[:, model.classes_] = model.predict_proba(features)
    return probabilities[:, -task.targets.shape[1] :]


def _seeded(estimator: Any, seed: int) -> Any:
    """A copy that leaves the global random state alone, and keeps any seed the user set."""
    model = clone(estimator)
    unset = [
        name
        for name, value in model.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    return model.set_params(**dict.fromkeys(unset, seed))


def _accepts_missing(estimator: Any) -> bool:
    # A pipeline's own tag does not look at its steps.
    steps = (
        [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else [estimator]
    )
    for step in steps:
        if isinstance(step, SimpleImputer | KNNImputer) or hasattr(step, "imputation_order"):
            return True
        if not (step is None or isinstance(step, str) or get_tags(step).input_tags.allow_nan):
            return False
    return True


def _weight_argument(estimator: Any) -> str | None:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = _weight_argument(last)
        return inner and f"{name}__{inner}"
    # A search passes what it is given on to the estimator inside.
    if hasattr(estimator, "param_grid") or hasattr(estimator, "param_distributions"):
        return _weight_argument(estimator.estimator)
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
