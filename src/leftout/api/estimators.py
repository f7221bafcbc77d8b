"""The augmented network as scikit-learn estimators that predict with any columns missing."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from leftout.arrays import Floats
from leftout.data.columns.column import Column
from leftout.data.columns.encoding import Encoder
from leftout.data.columns.names import as_list
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.links import Link
from leftout.errors import InputError
from leftout.learners.augmented import AugmentedNetwork, network_of
from leftout.learners.threads import single_threaded_blas
from leftout.learners.training import Training
from leftout.settings import Settings

# Tuning holds some rows out, and needs some left to train on.
_FEWEST_ROWS = 6


class _AugmentedEstimator(BaseEstimator):
    def __init__(
        self,
        hidden_layers: Any = None,
        activation: Any = None,
        penalty: Any = None,
        *,
        fill: str = "conditional",
        steps: int | None = None,
        batch_size: int | None = None,
        restarts: int = 1,
        learning_rate: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.hidden_layers = hidden_layers
        self.activation = activation
        self.penalty = penalty
        self.fill = fill
        self.steps = steps
        self.batch_size = batch_size
        self.restarts = restarts
        self.learning_rate = learning_rate
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _read(self, X: Any, y: Any, *, numeric: bool) -> tuple[Floats, Any]:
        return validate_data(
            self,
            X,
            y,
            dtype=float,
            ensure_all_finite="allow-nan",
            ensure_min_samples=_FEWEST_ROWS,
            y_numeric=numeric,
        )

    def _fit(self, X: Floats, targets: Floats, link: Link) -> Self:
        arguments = self.get_params()
        seed = check_random_state(arguments.pop("random_state")).randint(2**31)
        self._encoder, self._was_complete = Encoder.of(_columns(X)), ~np.isnan(X).any(axis=0)
        design, nothing = SamplingDesign.of(np.ones(len(X))), np.zeros((1, X.shape[1]), dtype=bool)
        inputs = self._encoder(_columns(X))
        training = Training(inputs, targets, link, design, nothing, len(X), Settings())
        with single_threaded_blas():
            self._model = AugmentedNetwork(**arguments)._fit(training, seed)
        return self

    def _means(self, X: Any, without: Sequence[int | str] | str) -> Floats:
        check_is_fitted(self, "_model")
        X = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        left_out = [self._position(one) for one in as_list(without)]
        rows, mask = self._encoder(_columns(X)), np.isin(np.arange(X.shape[1]), left_out)
        means = self._model.in_full(rows).astype(float)
        # Only the network takes a pattern of its own in every row, so it answers for all gaps that
        # training has not seen.
        partial = np.isnan(X[:, self._was_complete]).any(axis=1) | mask.any()
        if partial.any():
            means[partial] = network_of(self._model).predict(rows.take(partial), mask[None])[0]
        return means

    def _position(self, column: int | str) -> int:
        names = list(getattr(self, "feature_names_in_", ()))
        if column in names:
            return names.index(column)
        if isinstance(column, int | np.integer) and 0 <= column < self.n_features_in_:
            return int(column)
        raise InputError(
            f"without holds {column!r}, which is neither a column's name nor a position from 0 to "
            f"{self.n_features_in_ - 1}."
        )


class AugmentedRegressor(RegressorMixin, _AugmentedEstimator):
    """A scikit-learn regressor that predicts with any columns missing or left out.

    The columns must be numbers, and NaN is a missing cell. The network trains on random masks of
    all sizes. A gap in a column that had none in training is treated as left out.

    Parameters
    ----------
    hidden_layers, activation, penalty, fill, steps, batch_size, restarts, learning_rate
        As in `AugmentedNetwork`, which chooses those that are not given.
    random_state : int, RandomState or None
        Seeds the fit.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Train on a table of numbers `X` and a numeric outcome `y`."""
        X, y = self._read(X, y, numeric=True)
        # The network predicts in single precision, which a large mean would use up.
        self._offset = float(np.mean(y, dtype=float))
        return self._fit(X, y.astype(float)[:, None] - self._offset, Link.IDENTITY)

    def predict(self, X: Any, without: Sequence[int | str] = ()) -> Floats:
        """The conditional mean given all columns but those in `without` (names or positions)."""
        return self._means(X, without)[:, 0] + self._offset


class AugmentedClassifier(ClassifierMixin, _AugmentedEstimator):
    """A scikit-learn classifier that predicts with any columns missing or left out.

    The columns must be numbers, and NaN is a missing cell. The network trains on random masks of
    all sizes. A gap in a column that had none in training is treated as left out.

    Parameters
    ----------
    hidden_layers, activation, penalty, fill, steps, batch_size, restarts, learning_rate
        As in `AugmentedNetwork`, which chooses those that are not given.
    random_state : int, RandomState or None
        Seeds the fit.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Train on a table of numbers `X` and class labels `y`."""
        X, y = self._read(X, y, numeric=False)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y has only one class, so there is nothing to predict.")
        if len(self.classes_) == 2:
            return self._fit(X, codes.astype(float)[:, None], Link.LOGIT)
        return self._fit(X, np.eye(len(self.classes_))[codes], Link.MULTINOMIAL)

    def predict_proba(self, X: Any, without: Sequence[int | str] = ()) -> Floats:
        """Each class's probability given all columns but those in `without` (as in `predict`)."""
        means = self._means(X, without)
        if means.shape[1] == 1:
            return np.column_stack([1 - means, means])
        return means / means.sum(axis=1, keepdims=True)

    def predict(self, X: Any, without: Sequence[int | str] = ()) -> Any:
        """The most probable class, without the columns in `without` (names or positions)."""
        best = self.predict_proba(X, without).argmax(axis=1)
        return self.classes_[best]


def _columns(X: Floats) -> list[Column]:
    return [Column(str(position), cells) for position, cells in enumerate(X.T)]
