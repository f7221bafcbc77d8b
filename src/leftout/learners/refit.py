"""Any scikit-learn estimator as a learner, refitted for each mask."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import sklearn
from sklearn.base import clone, is_classifier, is_regressor

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.encoding import Encoded
from leftout.data.sample import Sample
from leftout.errors import InputError
from leftout.learners import estimator_needs as needs
from leftout.learners.estimator_inputs import NumericColumns, OwnColumns
from leftout.learners.fitted import Fitted
from leftout.learners.progress import checkpoint
from leftout.learners.protocol import Learner
from leftout.learners.training import Training
from leftout.notices import Cause, Notice

_TRIAL_ROWS = 500
_REFUSALS = (ValueError, TypeError, LookupError)
"""How estimators say that they cannot use their input."""


class EstimatorPair(NamedTuple):
    """For the command line, which names a kind of model before the outcome has been read."""

    regressor: Any
    classifier: Any


class Refit(Learner):
    """It holds its own copy of the estimator, and scikit-learn's configuration of that moment."""

    _name = "refit"
    _refits = True
    _learns_rates = False

    def __init__(self, estimator: Any, sample: Sample) -> None:
        if isinstance(estimator, EstimatorPair):
            estimator = estimator.classifier if sample.outcome.classes else estimator.regressor
        _require_suitable(estimator, sample)
        self._estimator = clone(estimator)
        # The configuration belongs to a thread, and would not reach those that do the fitting.
        # Weights and clusters are passed by the names of steps, which routing would refuse.
        self._config = sklearn.get_config() | {"enable_metadata_routing": False}
        self._given, self._notices = self._choose_input(sample)
        self._takes_frame = self._given.needs_frame

    def _fit(self, training: Training, seed: int) -> Fitted:
        return _Refits(self, training, seed)

    def _describe(self, chosen: list[dict[str, Any]]) -> dict[str, Any]:
        return {
            "estimator": repr(self._estimator),
            "given": [self._given.name],
            "standardised": not self._given.needs_frame,
        }

    def _choose_input(
        self, sample: Sample
    ) -> tuple[OwnColumns | NumericColumns, tuple[Notice, ...]]:
        estimator, is_array = self._estimator, sample.schema.is_array
        numeric = {reading.name for reading in sample.readings if reading.role == "numeric"}
        amounts = tuple(at for at, column in enumerate(sample.columns) if column.name in numeric)
        with_gaps = needs.accepts_missing(estimator)
        types = sample.table.dtypes[list(sample.schema.candidates)]
        has_categories = any(dtype.name == "category" for dtype in types)
        if needs.is_all_numerical(estimator, has_categories):
            in_own_units = amounts if is_array or needs.transforms_columns(estimator) else None
            return NumericColumns(with_gaps, in_own_units, needs.counts_columns(estimator)), ()

        own = OwnColumns(as_array=is_array)
        is_all_amounts = len(amounts) == len(sample.columns)
        is_complete = not any(reading.missing for reading in sample.readings)
        if needs.selects_columns(estimator) or (is_array and is_all_amounts and is_complete):
            return own, ()
        # Nothing says whether an unknown estimator reads frames, text or gaps, so it is tried.
        numbers = NumericColumns(with_gaps, amounts, keeps_places=True)
        failure = self._trial(own, sample)
        if failure is None or self._trial(numbers, sample) is not None:
            return own, ()
        facts = {"estimator": type(estimator).__name__, "form": own.name, "error": failure}
        return numbers, (Notice(Cause.NUMBERS_FOR_ESTIMATOR, facts=facts),)

    def _trial(self, given: OwnColumns | NumericColumns, sample: Sample) -> str | None:
        """The kind of error with which a fit to a few rows in this form fails, if it does.

        Its message may quote a cell, and so is not kept.
        """
        n_rows = len(sample.design)
        first_gaps = [np.argmax(np.isnan(column.values)) for column in sample.columns]
        rows = np.union1d(np.arange(0, n_rows, 1 + n_rows // _TRIAL_ROWS), first_gaps)
        inputs = sample.schema.encode(with_frame=True).take(rows)
        nothing = np.zeros(len(sample.columns), dtype=bool)
        features, _ = given(inputs, inputs, nothing, np.random.default_rng(0))
        outcome = sample.outcome
        y = (outcome.values if outcome.type == "multiclass" else outcome.targets[:, 0])[rows]
        try:
            with sklearn.config_context(**self._config), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self._fitted(features, y, np.ones(len(y)), np.arange(len(y)), seed=0)
        # An estimator may fail in any way. The failure is reported, here or by the real fit.
        except Exception as error:
            return type(error).__name__
        return None

    def _fitted(
        self, features: Any, y: Floats, weights: Floats, clusters: Integers | None, seed: int
    ) -> Any:
        """A copy that leaves the global random state alone, and keeps any seed the user set."""
        model = clone(self._estimator)
        unset = [
            name
            for name, value in model.get_params().items()
            if name.split("__")[-1] == "random_state" and value is None
        ]
        model.set_params(**dict.fromkeys(unset, seed))
        arguments: dict[str, Any] = {}
        if np.ptp(weights):
            arguments[str(needs.weight_argument(model))] = weights
        if name := needs.group_argument(model):
            arguments[name] = clusters
        model.fit(features, y.astype(int) if is_classifier(model) else y, **arguments)
        return model


@dataclass
class _Refits(Fitted):
    learner: Refit
    training: Training
    seed: int

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        means = []
        for mask in masks:
            checkpoint()
            try:
                with sklearn.config_context(**self.learner._config):
                    means.append(self._under(mask, rows))
            except _REFUSALS as error:
                raise self._failure(mask, error) from error
        return np.array(means)

    def _under(self, mask: Booleans, rows: Encoded) -> Floats:
        training, rng = self.training, np.random.default_rng(self.seed)
        means = np.tile(training.design.mean(training.targets), (len(rows), 1))
        varying = np.flatnonzero(np.ptp(training.targets, axis=0))
        if mask.all() or not len(varying):
            return means
        if training.has_exclusive_classes:
            features, tables = self.learner._given(training.inputs, rows, mask, rng)
            model = self._fitted(features, training.targets.argmax(axis=1))
            means[:, model.classes_] = np.mean([model.predict_proba(one) for one in tables], axis=0)
            return means
        for target in varying:
            # Anew for each target, since an estimator may change its input in place.
            features, tables = self.learner._given(training.inputs, rows, mask, rng)
            model = self._fitted(features, training.targets[:, target] + training.offset)
            means[:, target] = np.mean([_mean_by(model, one) for one in tables], axis=0)
            means[:, target] -= training.offset
        return np.clip(means, 0, 1) if training.has_classes else means

    def _fitted(self, features: Any, y: Floats) -> Any:
        design = self.training.design
        weights = design.relative_weights
        return self.learner._fitted(features, y, weights, design.clusters, self.seed)

    def _failure(self, mask: Booleans, error: Exception) -> InputError:
        is_own = isinstance(self.learner._given, OwnColumns)
        given = "the table's own columns" if is_own else "the table as an array of numbers"
        advice = "Check that it can be fitted to part of the rows, and predict the others."
        if mask.any():
            keeps_places = is_own or getattr(self.learner._given, "keeps_places", False)
            fate = "holds one value" if keeps_places else "is removed"
            advice = f"A column that is left out {fate}, which the learner must allow. {advice}"
        return InputError(f"The learner failed on {given} ({_described(error)}). {advice}")


def _mean_by(model: Any, features: Any) -> Floats:
    if is_classifier(model):
        return model.predict_proba(features)[:, list(model.classes_).index(1)]
    return np.ravel(model.predict(features))


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200].rstrip('.')}"


def _require_suitable(estimator: Any, sample: Sample) -> None:
    outcome_type, name = sample.outcome.type, type(estimator).__name__
    usable = not isinstance(estimator, type) and hasattr(estimator, "__sklearn_tags__")
    is_survival_model = hasattr(estimator, "predict_survival_function")
    if is_survival_model or not usable or not (is_classifier(estimator) or is_regressor(estimator)):
        hint = (
            " A time to an event needs no survival model: leftout deals with the censoring, and "
            "an ordinary regressor, such as RandomForestRegressor(), learns the result."
        ) * (is_survival_model or outcome_type in ("risk", "restricted_mean"))
        raise InputError(
            "learner must be AugmentedNetwork(), SeparateNetworks() or an instance of a "
            f"scikit-learn regressor or classifier, not {estimator!r}.{hint}"
        )
    if is_classifier(estimator) and outcome_type not in ("binary", "multiclass", "ordinal"):
        kind = outcome_type if outcome_type == "continuous" else "fitted as a number"
        raise InputError(f"{name} is a classifier, and the outcome is {kind}. Use a regressor.")
    if is_classifier(estimator) and not hasattr(estimator, "predict_proba"):
        raise InputError(f"{name} gives no probabilities. Wrap it in CalibratedClassifierCV.")
    if is_regressor(estimator) and outcome_type == "multiclass":
        raise InputError(f"{name} is a regressor, and the outcome has several classes.")
    if sample.uses.keys() & {"weights", "exposure"} and needs.weight_argument(estimator) is None:
        raise InputError(
            f"{name} takes no sample_weight, so it cannot be used with weights or an exposure."
        )
    if needs.group_argument(estimator) and sample.design.clusters is None:
        raise InputError(
            f"{name} cross-validates by groups, and the rows have none. Give "
            f"{argument('clusters')}, or "
            "another `cv`."
        )
