"""Feature selection by the test of zero importance."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, is_regressor
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from leftout.api.analysis import importance
from leftout.arrays import Booleans
from leftout.data.frames import as_frame
from leftout.errors import InputError, require_choice

_ADJUSTMENTS = {"fdr": "bh", "fwer": "holm"}
_MOST_CODED_CLASSES = 10


class ImportanceSelector(SelectorMixin, BaseEstimator):
    """Keeps the groups whose conditional importance is significantly above zero.

    Columns in no group are adjusted for, and are kept. Columns that hide each other are all kept,
    unless one of them is chosen by itself. An integer outcome with up to ten values is taken as
    classes, unless the learner is a regressor.

    Parameters
    ----------
    groups, learner, random_state, n_jobs
        As in `importance`. `random_state` may also be None or a `RandomState`.
    alpha
        The error rate to control.
    control
        "fdr" for the false discovery rate, or "fwer" for the family-wise error rate.

    Attributes
    ----------
    result_ : Result
    """

    def __init__(
        self,
        groups: Any = None,
        alpha: float = 0.05,
        control: str = "fdr",
        *,
        learner: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.groups = groups
        self.alpha = alpha
        self.control = control
        self.learner = learner
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        require_choice("control", self.control, _ADJUSTMENTS)
        if not isinstance(self.alpha, float) or not 0 < self.alpha < 1:
            raise InputError(f"alpha must lie between 0 and 1, not {self.alpha!r}.")
        frame = as_frame(X)
        validate_data(self, X, skip_check_array=True)
        seed: Any = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        self.result_ = importance(
            frame,
            y,
            groups=self.groups,
            outcome_type=self._outcome_type(y),
            learner=self.learner,
            random_state=int(seed),
            n_jobs=self.n_jobs,
            progress=False,
        )
        table = self.result_.table(adjust=_ADJUSTMENTS[self.control])
        settings = self.result_.diagnostics.settings
        chosen = table.term[table.p_adjusted <= self.alpha]
        kept = {name for term in chosen for name in settings["groups"][term]}
        kept = kept.union(*(own for own in settings["hidden_together"] if kept.isdisjoint(own)))
        self._support = np.asarray(frame.columns.isin(kept.union(settings["adjusted_for"])))
        return self

    def _outcome_type(self, y: Any) -> str:
        # In scikit-learn, classes usually come as integer codes.
        labels = np.asarray(y)
        coded = labels.dtype.kind in "iu" and len(np.unique(labels)) <= _MOST_CODED_CLASSES
        regressor = isinstance(self.learner, BaseEstimator) and is_regressor(self.learner)
        return "multiclass" if coded and not regressor else "auto"

    def _get_support_mask(self) -> Booleans:
        check_is_fitted(self, "result_")
        return self._support

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags
