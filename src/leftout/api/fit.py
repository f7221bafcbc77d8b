"""`Fit`: models that are trained once, and the questions that they answer."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from leftout.api.model import Model
from leftout.estimand.measures import DEFAULT_MEASURE, measure_name
from leftout.estimand.request import Request
from leftout.learners.crossfit import CrossFit
from leftout.questions.added_value import AddingValue
from leftout.questions.checks import check
from leftout.questions.diagnostics import warned
from leftout.questions.effects import effects_of
from leftout.questions.heterogeneity import heterogeneity_of
from leftout.questions.hierarchy import hierarchy_of
from leftout.questions.importance import importance_of
from leftout.questions.interactions import interactions_of
from leftout.questions.missingness import missingness_of
from leftout.questions.models import Portable
from leftout.questions.prediction import held_out_predictions, mask_of, new_predictions
from leftout.questions.report import fit_html, write_report
from leftout.questions.selection import selection_of
from leftout.questions.trained import TrainedFit
from leftout.questions.validation import Validating
from leftout.results.added_value import AddedValue
from leftout.results.answer import Answer
from leftout.results.effects import Effects
from leftout.results.heterogeneity import Heterogeneity
from leftout.results.io.files import PathLike
from leftout.results.result import Result
from leftout.results.selection import Selection
from leftout.results.validation import Validation


class Fit:
    """The trained models of one table, from `leftout.fit`, and the questions that they answer.

    No answer depends on what was asked before. With the default learner no question trains the
    models again, unless it has a new `by`. A scikit-learn estimator, `SeparateNetworks` and the
    paper's plain network are trained again for new groups.

    A `Fit` holds the rows and the models, so it lives in memory, or in a pickle of your own. What
    you share is an answer, such as a `Result`, or a `Model`, neither of which holds a row.
    """

    def __init__(self, fit: CrossFit, request: Request) -> None:
        self._fit, self._request = fit, request

    def importance(
        self,
        groups: Mapping[str, Any] | Sequence[Any] | None = None,
        *,
        kind: str = "conditional",
        measure: str = DEFAULT_MEASURE,
        by: Any = None,
        by_class: bool = False,
    ) -> Result:
        """How much worse the outcome is predicted without each group of columns.

        Parameters
        ----------
        groups
            What to leave out, as in `leftout.importance`. By default, the groups that were given
            to `leftout.fit`, or else each column.
        kind
            "conditional", "marginal" or "shapley", as in `leftout.importance`.
        measure
            How predictions are judged, as in `leftout.importance`.
        by
            Subgroups; by default those of `leftout.fit`, and False for none. Each new `by` needs
            models of its own, which are then kept too.
        by_class
            Also give rows for each class against the rest, or for each cut point of ordered
            classes.
        """
        request = self._request.changed(self._fit.sample, groups, by)
        return warned(importance_of(self._fit, request, kind, self._measure(measure), by_class))

    def heterogeneity(self, *, by: Any = None) -> Heterogeneity:
        """A treatment's average effect, how much the effect varies, and its size in each fifth.

        The outcome is a `TreatmentEffect`.

        Parameters
        ----------
        by
            Also give the average and the variance in each of these subgroups; by default those of
            `leftout.fit`, and False for none.
        """
        request = self._request.changed(self._fit.sample, None, by)
        return warned(heterogeneity_of(self._fit, request.subgroups))

    def hierarchy(self, *, measure: str = DEFAULT_MEASURE) -> Result:
        """The importance of nested groups of dependent columns, from all of them down to each one.

        The groups are found without the outcome, and tested from the root down. The table also has
        each group's `parent` and `columns`, and its `p_adjusted` holds for the whole tree.
        """
        return warned(hierarchy_of(self._fit, self._request, self._measure(measure)))

    def interactions(self, pairs: Any = None, *, measure: str = DEFAULT_MEASURE) -> Result:
        """How much worse the outcome is predicted when two columns may not interact.

        Without their interaction, the two columns' effects add up: on the scale of the log odds for
        classes, of the logarithm for counts, and of the outcome itself otherwise. Each may still
        interact with any other column. The terms are named ``a:b``.

        Parameters
        ----------
        pairs
            A list such as ``[("a", "b")]``. By default, the pairs among the five most important
            columns, with each set of redundant columns as one.
        measure
            How predictions are judged, as in `leftout.importance`.
        """
        return warned(interactions_of(self._fit, self._request, pairs, self._measure(measure)))

    def effects(
        self,
        columns: Any = None,
        *,
        scale: str = "difference",
        per: Any = None,
        reference: Any = None,
    ) -> Effects:
        """In which direction columns act on the outcome: a slope and a curve for each.

        Effects are those of the whole table, whatever `by` the fit was given.

        Parameters
        ----------
        columns
            A name or a list of names; by default, all columns.
        scale
            "difference", on the outcome's own scale, or "ratio": hazard ratios for a time to an
            event, which are cause-specific and hold until the last horizon, odds ratios for
            classes, and rate ratios for counts.
        per
            What a slope is given for, such as ``{"age": 10, "crp": "doubling", "bmi": "sd"}``. One
            of those words alone holds for all columns with more than two values.
        reference
            The level that a factor's others are compared with, such as ``{"stage": "I"}``. By
            default it is the commonest.
        """
        return warned(effects_of(self._fit, columns, scale, per, reference))

    def missingness(self, columns: Any = None, *, measure: str = DEFAULT_MEASURE) -> Result:
        """What a column's values are worth, apart from the fact that they were measured.

        Each column with gaps, or each of `columns`, has two terms. "x (value)" is what its values
        add to knowing whether it was measured, and "x (missing)" is what that knowledge adds to
        the other columns.
        """
        return warned(missingness_of(self._fit, self._request, columns, self._measure(measure)))

    def select(
        self,
        groups: Mapping[str, Any] | Sequence[Any] | None = None,
        *,
        costs: Mapping[str, float] | None = None,
        measure: str = DEFAULT_MEASURE,
    ) -> Selection:
        """A path of ever larger sets of terms, with what each set loses against all columns.

        Parameters
        ----------
        groups
            The terms to choose from, by default those of `leftout.fit`. Columns in no group are
            always present.
        costs
            What each term costs to measure, in any one unit. A term without an entry costs 1.
        measure
            How predictions are judged, as in `leftout.importance`.
        """
        request = self._request.changed(self._fit.sample, groups, False)
        return warned(selection_of(self._fit, request, costs, self._measure(measure)))

    def predict(self, X: Any, without: Any = ()) -> pd.DataFrame:
        """Predictions for new rows, in a frame like that of `predictions`.

        Parameters
        ----------
        X
            The new rows, which are read as the fit's own were. Columns may come in any order, and
            others are ignored. A row with a gap or a level that the fit never saw is predicted
            without that column. A column in other units or codes is refused.
        without
            Columns to treat as unavailable. They need not be in `X`.
        """
        return new_predictions(TrainedFit(self._fit), X, without)

    def validate(
        self,
        X: Any,
        y: Any = None,
        *,
        groups: Mapping[str, Any] | Sequence[Any] | None = None,
        measure: str = DEFAULT_MEASURE,
        without: Any = (),
        by: Any = None,
        weights: Any = None,
        clusters: Any = None,
        strata: Any = None,
        order: Any = None,
    ) -> Validation:
        """How the fitted models do on new rows: predictiveness, calibration and importance.

        Nothing is trained on the new rows. The result describes these models in the new
        population, so its estimates and the ends of its intervals can be negative.

        Parameters
        ----------
        X
            The new rows, with the columns of the fit in the same units.
        y
            Their outcome. By default it is read from the columns of `X` that are named as the
            fit's own outcome was. Horizons that they are not followed to are left out.
        groups
            What to leave out, by default as in `leftout.fit`.
        measure
            How predictions are judged, as in `leftout.importance`.
        without
            Columns that the new rows do not have. Every prediction, also the internal ones that
            they are compared with, is made without them.
        by
            Also judge the models in each subgroup of the new rows, such as each centre.
        weights, clusters, strata, order
            The design of the new rows, as in `leftout.fit`. Each part defaults to the fit's own
            column, where the new rows have it. False stands for none.
        """
        request = self._request.changed(self._fit.sample, groups, False)
        design = {"weights": weights, "clusters": clusters, "strata": strata, "order": order}
        trained = TrainedFit(self._fit, mask_of(self._fit.sample, without))
        return warned(
            Validating.read(
                trained, request.groups, X, y, self._measure(measure), by, **design
            ).validation()
        )

    def added_value(
        self,
        groups: Mapping[str, Any] | Sequence[Any] | None = None,
        *,
        thresholds: Any = None,
        new_rows: Any = None,
    ) -> AddedValue:
        """Discrimination, calibration and net benefit without each term and with it.

        The outcome is two classes, or the risk of a time to an event.

        Parameters
        ----------
        groups
            The terms whose value is judged, by default those of `leftout.fit`.
        thresholds
            The risks from which one would treat, such as ``[0.1, 0.2]``. By default, three round
            ones around the share of events.
        new_rows
            Another cohort with its outcome, read as `validate` reads it. By default the models are
            judged on the fit's own held-out rows.
        """
        request = self._request.changed(self._fit.sample, groups, False)
        return warned(AddingValue.read(self._fit, request, thresholds, new_rows).added_value())

    def model(self, without: Any = ()) -> Model:
        """The fitted models without the rows, to save and to hand on.

        Parameters
        ----------
        without
            Columns that the model is not to need.

        Raises
        ------
        InputError
            If the learner is one that is trained anew for each set of columns, as your own is.
        """
        return Model(Portable.of(self._fit, self._request, mask_of(self._fit.sample, without)))

    def report(
        self,
        path: PathLike,
        *,
        measure: str = DEFAULT_MEASURE,
        level: float = 0.95,
        labels: Mapping[str, str] | None = None,
        include: Sequence[Answer] = (),
    ) -> None:
        """Write one self-contained HTML page with all that the fit can say.

        Parameters
        ----------
        path
            The file to write.
        measure
            How predictions are judged, as in `leftout.importance`.
        level
            The confidence level.
        labels
            What to show for the names of columns, classes and levels.
        include
            Further answers that need input of yours, such as a selection with costs or a
            validation.
        """
        write_report(self._fit, self._request, path, self._measure(measure), level, labels, include)

    def _repr_html_(self) -> str:
        return fit_html(self._fit, self._request)

    def predictions(self, without: Any = ()) -> pd.DataFrame:
        """Each row's prediction by the models that were not trained on it.

        Parameters
        ----------
        without
            A column or columns to leave out.

        Returns
        -------
        DataFrame
            It has the rows' own index, and one column named after the outcome, or one column for
            each class or horizon.
        """
        return held_out_predictions(self._fit, without)

    def check(self, *, measure: str = DEFAULT_MEASURE) -> pd.DataFrame:
        """How well this fit predicts held-out rows, beside a regression and boosted trees.

        The regression is linear in the columns, and is Cox's for a time to an event. All three use
        the same folds.

        Parameters
        ----------
        measure
            How predictions are judged, as in `leftout.importance`.

        Returns
        -------
        DataFrame
            `model`, its `predictiveness` with a `std_error`, and its `difference` from this fit
            with that difference's standard error, `difference_error`.
        """
        return check(self._fit, self._measure(measure))

    def _measure(self, asked: str) -> str:
        return measure_name(asked, self._fit.sample.outcome.type)

    def __repr__(self) -> str:
        sample, plan = self._fit.sample, self._fit.plan
        shape = f"{len(sample.design):,} rows by {len(sample.columns):,} columns"
        title = sample.outcome.description.title({})
        return f"<Fit of {title!r}: {shape}, {plan.repeats} x {plan.folds} folds>"
