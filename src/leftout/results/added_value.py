"""What some terms add to a risk model: discrimination, calibration and net benefit."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from leftout.arrays import Floats
from leftout.inference.calibration import Bin
from leftout.inference.intervals import pointwise_quantile
from leftout.results.answer import Answer
from leftout.results.diagnostics import Diagnostics
from leftout.results.labels import DisplayNames
from leftout.results.options import TableOptions, check_level
from leftout.results.section import Section, Table
from leftout.results.text.added_value import AddedValueText

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from leftout.results.plots.drawing import Drawing

_MOST_CURVES = 4


class Change(NamedTuple):
    """One measure, without one term and with all."""

    term: str
    measure: str
    without: float
    with_all: float
    error_below: float
    error_above: float
    """Of the difference, with the bias bound for that end of its interval."""
    resolution: float = 0.0
    """How fast its variance grows with a larger gain. It is negative where a gain is a fall."""
    threshold: float | None = None
    horizon: float | None = None


class ModelCurves(NamedTuple):
    """At the last horizon."""

    without: str | None
    net_benefits: tuple[float, ...]
    bins: tuple[Bin, ...]


class AddedValue(Answer):
    """The model without each term beside the model with it, from `Fit.added_value`."""

    def __init__(
        self,
        changes: tuple[Change, ...],
        thresholds: Floats,
        curves: tuple[ModelCurves, ...],
        event_share: float,
        degrees_of_freedom: float,
        diagnostics: Diagnostics,
        internal_diagnostics: Diagnostics | None = None,
    ) -> None:
        """`internal_diagnostics` describe the fit, where the rows that judge it are new."""
        self._changes, self._thresholds, self._curves = changes, thresholds, curves
        self._event_share, self._degrees_of_freedom = event_share, degrees_of_freedom
        self._diagnostics, self._internal_diagnostics = diagnostics, internal_diagnostics

    def table(self, level: float = 0.95) -> pd.DataFrame:
        """One row for each term and measure.

        Parameters
        ----------
        level
            The confidence level.

        Returns
        -------
        DataFrame
            `term`; `measure`, which is "auc", "c_index" for a time to an event, "brier",
            "calibration_slope", "observed_to_expected" or "net_benefit"; the `threshold` of a net
            benefit; the value `without` the term and `with` it; their `difference`, the second
            minus the first; `conf_low` and `conf_high`; and `horizon` if there are several.
        """
        check_level(level)
        own = pd.DataFrame(self._changes, columns=Change._fields)
        quantile = float(pointwise_quantile(level, np.array(self._degrees_of_freedom)))

        def margin(error: pd.Series, growth: pd.Series) -> pd.Series:
            """Towards a larger gain the variance grows, so the end solves a quadratic equation."""
            reach = quantile * growth.clip(lower=0) / 2
            floor = own["resolution"].abs() * (growth <= 0)
            return quantile * (reach + np.sqrt(error**2 + reach**2 + floor**2 / 4))

        difference = own["with_all"] - own["without"]
        most = (1 - own["without"]).where(own["measure"].isin(["auc", "c_index"]))
        least = -own["without"].where(own["measure"] == "brier")
        table = own[["term", "measure"]].assign(
            threshold=own["threshold"].astype(float),
            without=own["without"],
            **{"with": own["with_all"]},
            difference=difference,
            conf_low=(difference - margin(own["error_below"], -own["resolution"])).clip(least),
            conf_high=(difference + margin(own["error_above"], own["resolution"])).clip(upper=most),
        )
        return table.assign(horizon=own["horizon"]) if own["horizon"].notna().any() else table

    def decision_curves(self) -> pd.DataFrame:
        """The net benefit over a range of thresholds, at the last horizon.

        Returns
        -------
        DataFrame
            `threshold`, `treat all`, `with all`, and for each term `without TERM`.
        """
        treating_all = (self._event_share - self._thresholds) / (1 - self._thresholds)
        curves = {
            "with all" if one.without is None else f"without {one.without}": one.net_benefits
            for one in self._curves
        }
        return pd.DataFrame({"threshold": self._thresholds, "treat all": treating_all, **curves})

    def plot(self, *, level: float = 0.95, labels: Mapping[str, str] | None = None) -> "Figure":
        """Draw decision curves and calibration at the last horizon, and return the pyplot figure.

        It shows the model with all columns, and without each of the four terms that add most.

        Parameters
        ----------
        level
            The confidence level of the observed risks.
        labels
            What to show for the names of columns, terms and classes.
        """
        from leftout.results.plots.drawing import on_screen

        return on_screen(self._drawing(TableOptions(level), self._names(labels), svg=False))

    @property
    def _fit_diagnostics(self) -> Diagnostics:
        return self._internal_diagnostics or self._diagnostics

    def _text(self, options: TableOptions, names: DisplayNames) -> AddedValueText:
        is_new = self._internal_diagnostics is not None
        return AddedValueText(self.table(options.level), options, names, is_new)

    def _section(self, options: TableOptions, names: DisplayNames) -> Section:
        return self._text(options, names).section(partial(self._drawing, options, names, svg=True))

    def _paper_table(self, options: TableOptions, names: DisplayNames) -> Table:
        return self._text(options, names).whole_table()

    def _drawing(self, options: TableOptions, names: DisplayNames, *, svg: bool) -> "Drawing":
        from leftout.results.plots.decisions import DecisionPlot, Model

        text, curves = self._text(options, names), {one.without: one for one in self._curves}
        shown = {None: "With all"} | {
            term: f"Without {names.of(term)}" for term in text.leading[:_MOST_CURVES]
        }
        models = [Model(name, *curves[term][1:]) for term, name in shown.items()]
        quantile = float(pointwise_quantile(options.level, np.array(self._degrees_of_freedom)))
        treating_all = self.decision_curves()["treat all"].to_numpy()
        return DecisionPlot(
            self._thresholds,
            treating_all,
            models,
            text.last_risk,
            quantile,
            marked=sorted({one.threshold for one in self._changes if one.threshold is not None}),
            rows="held-out rows" if self._internal_diagnostics is None else "new rows",
            svg=svg,
        )
