"""How fitted models do on new rows."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from leftout.inference.estimates import Estimates
from leftout.inference.shift import Shift
from leftout.results.annotations import Annotations
from leftout.results.diagnostics import Diagnostics
from leftout.results.labels import DisplayNames
from leftout.results.options import TableOptions, check_level
from leftout.results.performance import Performance
from leftout.results.result import Result
from leftout.results.section import Section, Table
from leftout.results.text.validation import Comparison
from leftout.results.variation import may_be_chance
from leftout.results.view import View

if TYPE_CHECKING:
    from leftout.results.plots.drawing import AxesDrawing


class Validation(Result):
    """The fitted models on new rows, from `Fit.validate`.

    `table` and `predictiveness` are those of any `Result`, and describe these models in the new
    population, so estimates and the ends of intervals can be negative. The printout, `plot` and
    `report` set them beside the internal ones, which come from the fit's own held-out rows.
    """

    def __init__(
        self,
        estimates: Estimates,
        diagnostics: Diagnostics,
        annotations: Annotations,
        internal: Estimates,
        internal_annotations: Annotations,
        internal_diagnostics: Diagnostics,
        performances: tuple[Performance, ...],
        shifts: tuple[Shift, ...],
    ) -> None:
        super().__init__(estimates, diagnostics, None, annotations)
        self._internal, self._internal_annotations = internal, internal_annotations
        self._internal_diagnostics = internal_diagnostics
        self._performances, self._shifts = performances, shifts

    def calibration(self, *, level: float = 0.95) -> pd.DataFrame:
        """The calibration intercept and slope, internally and on the new rows.

        Both are on the scale of the log odds for classes and risks, of the logarithm for counts,
        and of the outcome itself otherwise. The intercept is that with the slope held at 1: above
        0, the predictions are too low. A slope below 1 says that they are too extreme.

        Parameters
        ----------
        level
            The confidence level.

        Returns
        -------
        DataFrame
            `model` ("fit", and for survival "Cox"), `rows` ("internal" or "new"), `statistic`
            ("intercept" or "slope"), `estimate, std_error, conf_low, conf_high`, and `subgroup`,
            `horizon` or `class` if there are several.
            A number is missing where the rows do not determine it.
        """
        check_level(level)
        target_column = "horizon" if self._diagnostics.record.description.follow_up else "class"
        rows = []
        for one in self._performances:
            for target, intercept, slope in one.calibration:
                for name, statistic in ("intercept", intercept), ("slope", slope):
                    _, low, high = one.interval(statistic, level)
                    rows.append(
                        (one.model, one.rows, name, *statistic, low, high, one.subgroup, target)
                    )
        columns = ["model", "rows", "statistic", "estimate", "std_error", "conf_low", "conf_high"]
        table = pd.DataFrame(rows, columns=[*columns, "subgroup", target_column])
        return table[columns + [name for name in table.columns[-2:] if table[name].notna().any()]]

    def shifts(self) -> pd.DataFrame:
        """The columns that are distributed differently in the new rows, the largest shift first.

        A column is listed if it differs by at least 0.2 standard deviations, and beyond chance for
        so many comparisons.

        Returns
        -------
        DataFrame
            `column`; the `statistic` in which it differs most: "mean", "spread" (the mean distance
            from the median), or the share that is "missing" or has one "level"; that `level`; the
            statistic's `internal` and `new` values; their standardised `difference`; and
            `p_adjusted`, by Bonferroni's method. Dates are in days since 1970.
        """
        return pd.DataFrame(self._shifts, columns=Shift._fields)

    @property
    def _fit_diagnostics(self) -> Diagnostics:
        return self._internal_diagnostics

    def _verdict(self, options: TableOptions, names: DisplayNames) -> list[str]:
        if not may_be_chance(self._internal_diagnostics.record.variation, options.level):
            return []
        return ["In the fit's own rows, nothing showed that the effect varies."]

    def _comparison(
        self, options: TableOptions, names: DisplayNames, sort: bool = True
    ) -> Comparison:
        internal = View(self._internal, self._internal_annotations, options, names, sort)
        new = self._view(options, names, sort)
        overall = [one for one in self._performances if one.subgroup is None]
        within = [one for one in self._performances if one.subgroup is not None]
        return Comparison(new, internal, overall, self._shifts, within)

    def _paper_table(self, options: TableOptions, names: DisplayNames) -> Table:
        return self._comparison(options, names).paper_table()

    def _section(self, options: TableOptions, names: DisplayNames) -> Section:
        return self._comparison(options, names).around(super()._section(options, names))

    def _report_section(self, options: TableOptions, names: DisplayNames) -> Section:
        section = super()._report_section(options, names)
        brief = replace(section, blocks=super()._section(options, names).blocks)
        return self._comparison(options, names).around(
            brief, partial(self._drawing, options, names, svg=True)
        )

    def _chosen_drawing(
        self,
        options: TableOptions,
        names: DisplayNames,
        kind: str | None = None,
        sort: bool = True,
        plug_in: bool = False,
        svg: bool = False,
    ) -> "AxesDrawing":
        if kind is not None or plug_in:
            return super()._chosen_drawing(options, names, kind, sort, plug_in, svg)
        from leftout.results.plots.validation import ValidationPlot

        return ValidationPlot(self._comparison(options, names, sort), svg=svg)
