"""Feature selection by the test of zero importance."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, is_regressor
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from leftout.api.analysis import untrained
from leftout.arrays import Booleans
from leftout.data.frames import as_frame
from leftout.errors import InputError, ReliabilityWarning, require_choice
from leftout.notices import Notice
from leftout.questions.importance import importance_of
from leftout.results.text.notices import advised, is_warning, sentence

_ADJUSTMENTS = {"fdr": "bh", "fwer": "holm"}
_MOST_CODED_CLASSES = 10


class ImportanceSelector(SelectorMixin, BaseEstimator):
    """Keeps the groups whose conditional importance is significantly above zero.

    Columns in no group are adjusted for, and are kept. Of a set of redundant columns all are kept,
    unless one of them is chosen by itself. An integer outcome with up to ten values is taken as
    classes, unless the learner is a regressor.

    Parameters
    ----------
    groups, learner, random_state, n_jobs
        As in `importance`. `random_state` may also be None or a `RandomState`.
    order, clusters
        As in `importance`, for rows that depend on each other. Name a column of `X`, which is then
        not selected, so that the values follow the rows through cross-validation.
    alpha
        The error rate to control.
    control
        "fdr" for the false discovery rate, or "fwer" for the family-wise error rate.

    Attributes
    ----------
    result_ : Result
        The importances behind the choice.
    """

    def __init__(
        self,
        groups: Any = None,
        alpha: float = 0.05,
        control: str = "fdr",
        *,
        learner: Any = None,
        order: Any = None,
        clusters: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.groups = groups
        self.alpha = alpha
        self.control = control
        self.learner = learner
        self.order = order
        self.clusters = clusters
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Test each group's importance for `y`, and choose the columns of `X` to keep."""
        require_choice("control", self.control, _ADJUSTMENTS)
        if not isinstance(self.alpha, float) or not 0 < self.alpha < 1:
            raise InputError(f"alpha must lie between 0 and 1, not {self.alpha!r}.")
        frame = as_frame(X)
        validate_data(self, X, skip_check_array=True)
        seed: Any = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        models, request = untrained(
            X,
            y,
            groups=self.groups,
            outcome_type=self._outcome_type(y),
            learner=self.learner,
            order=self.order,
            clusters=self.clusters,
            random_state=int(seed),
            n_jobs=self.n_jobs,
            progress=False,
        )
        self.result_ = importance_of(models, request, "conditional", "r2")
        for notice in filter(is_warning, self.result_.diagnostics.notices):
            warnings.warn(self._with_own_advice(notice), ReliabilityWarning, stacklevel=2)
        table = self.result_.table(adjust=_ADJUSTMENTS[self.control])
        settings = self.result_.diagnostics.settings
        chosen = table.term[table.p_adjusted <= self.alpha]
        kept = {name for term in chosen for name in settings["groups"][term]}
        kept = kept.union(*(own for own in settings["hidden_together"] if kept.isdisjoint(own)))
        self._support = np.asarray(frame.columns.isin(kept.union(settings["adjusted_for"])))
        return self

    def _with_own_advice(self, notice: Notice) -> str:
        """The warnings of an analysis may advise arguments that the selector does not have."""
        message = sentence(notice)
        lacking = " or ".join(
            f"{name}=" for name in advised(notice) if name not in self.get_params()
        )
        if not lacking:
            return message
        return (
            f"{message} ImportanceSelector has no {lacking}: prepare the columns in an earlier "
            "step, or use leftout.importance."
        )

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
