"""The result of an analysis."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from leftout.errors import require_choice
from leftout.inference.estimates import Estimates
from leftout.results import fit_sections, importance_sections, tables
from leftout.results.annotations import Annotations
from leftout.results.answer import Answer
from leftout.results.checks import ModelChecks
from leftout.results.diagnostics import Diagnostics
from leftout.results.io.files import PathLike
from leftout.results.labels import DisplayNames
from leftout.results.options import TableOptions, check_level
from leftout.results.section import Section, Table
from leftout.results.text.display import ranks_table
from leftout.results.text.printout import table_text
from leftout.results.view import View

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from leftout.results.plots.drawing import AxesDrawing, Drawing


class Result(Answer):
    """Importance estimates with their uncertainty, from `importance` or `from_predictions`.

    It holds estimates, covariances and test statistics, and no value of any single row. The
    confidence level and the adjustment are chosen afterwards, without training again.
    """

    def __init__(
        self,
        estimates: Estimates,
        diagnostics: Diagnostics,
        appraisal: ModelChecks | None = None,
        annotations: Annotations | None = None,
    ) -> None:
        self._annotations = annotations or Annotations()
        self._estimates = _normalised(estimates)
        self._diagnostics, self._appraisal = diagnostics, appraisal

    def table(
        self,
        *,
        level: float = 0.95,
        simultaneous: bool = False,
        adjust: str = "holm",
        interval: str = "robust",
        threshold: float = 0.0,
    ) -> pd.DataFrame:
        """One row per term, in the order given.

        The overall rows come first, and then those of each subgroup, horizon or class. Each of
        these families of rows is adjusted by itself.

        Parameters
        ----------
        level
            The confidence level.
        simultaneous
            Widen the intervals so that they hold for all terms together.
        adjust
            "holm", "bh" (Benjamini-Hochberg) or "none".
        interval
            "robust" inverts the test, and also holds near zero importance. "plain" is the paper's
            estimate with its symmetric interval, which does not. The p-values are the same.
        threshold
            The p-values test whether the importance exceeds this.

        Returns
        -------
        DataFrame
            `term, estimate, std_error, conf_low, conf_high, p_value, p_adjusted`, followed where
            they apply by `plug_in`, `subset_error`, `missing_information`, `parent`, `columns`,
            `subgroup`, and `horizon` or `class`. The last three are missing in the overall rows.
            A robust 95% interval lies above the threshold exactly when p is below 0.05.
        """
        options = TableOptions(level, simultaneous, adjust, interval, threshold)
        return tables.importance_table(self._estimates, options)

    def together(self, *, level: float = 0.95) -> pd.DataFrame:
        """The sets of columns that can replace each other, each left out as one term.

        Each column of such a set can have no importance of its own, however much the set has.
        Only conditional importance looks for sets.

        Parameters
        ----------
        level
            The confidence level.

        Returns
        -------
        DataFrame
            The columns of `table`, and `columns`. It is empty where there is no set. `p_adjusted`
            is Holm's adjustment over the sets and the terms that are in none.
        """
        return tables.sets_table(self._estimates, self._annotations, TableOptions(level))

    def summary(
        self,
        *,
        level: float = 0.95,
        simultaneous: bool = False,
        adjust: str = "holm",
        interval: str = "robust",
        threshold: float = 0.0,
        labels: Mapping[str, str] | None = None,
    ) -> str:
        """The printout without its warnings.

        It ranks the terms, with each set of redundant columns above its terms, and of a long table
        it shows the leading rows. `labels` is that of `plot`, and the other arguments are those of
        `table`.
        """
        options = TableOptions(level, simultaneous, adjust, interval, threshold)
        return self._printout(options, labels)

    def predictiveness(self, *, level: float = 0.95) -> pd.DataFrame:
        """The measure itself on held-out rows: first with all columns, then without each term.

        The columns are `term` (missing for all columns), `estimate, std_error, conf_low,
        conf_high`, and those that name subgroups, horizons or classes. The intervals are about
        the fitted models, which the best possible prediction may exceed.
        """
        check_level(level)
        measure = self._diagnostics.record.chosen_measure
        return tables.predictiveness_table(self._estimates, level, measure)

    def compare(self, a: str, b: str, *, level: float = 0.95) -> pd.DataFrame:
        """The importance of term `a` minus that of term `b`, with a two-sided p-value.

        It has the columns of `table`, in one row and one more for each subgroup, horizon or class.
        """
        check_level(level)
        return tables.term_comparison(self._estimates, a, b, level)

    def compare_subgroups(self, *, level: float = 0.95) -> pd.DataFrame:
        """Each term's difference in importance between every two subgroups.

        `subgroup` reads "first - second". The p-values are two-sided, and `p_adjusted` is Holm's
        adjustment over all rows.
        """
        check_level(level)
        return tables.subgroup_comparison(self._estimates, level)

    def compare_horizons(self, *, level: float = 0.95) -> pd.DataFrame:
        """Each term's difference in importance between every two horizons.

        `horizon` reads "first - second", so a term that matters less as time passes has a positive
        estimate. The p-values are two-sided, and `p_adjusted` is Holm's adjustment over all rows.
        """
        check_level(level)
        return tables.horizon_comparison(self._estimates, level)

    def ranks(self, *, level: float = 0.95) -> pd.DataFrame:
        """`term, rank, rank_low, rank_high`, and the columns that name families of rows.

        Rank 1 is the most important. The intervals hold for all terms of a family together. These
        are the ranks of the terms in `table`; the report ranks each set in place of its terms.
        """
        check_level(level)
        return tables.rank_table(self._estimates, level)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        level: float = 0.95,
        simultaneous: bool = False,
        interval: str = "robust",
        sort: bool = True,
        plug_in: bool = False,
        labels: Mapping[str, str] | None = None,
        kind: str | None = None,
    ) -> "Axes":
        """Draw the estimates with their intervals, and return the axes.

        Parameters
        ----------
        ax
            Where to draw. By default, a new pyplot figure that is sized to fit the terms.
        level, simultaneous, interval
            As in `table`.
        sort
            Put the largest overall estimate on top, instead of keeping the order given.
        plug_in
            Mark the plug-in estimate beside the corrected one.
        labels
            What to show for the names of columns, terms, classes and levels. A class or level is
            named as ``"column=level"``, or by itself. By default, the variable labels of a Stata,
            SPSS or SAS file.
        kind
            "forest", "time" for importance against the horizon, or "qq" for a QQ plot of the
            p-values. By default it is a forest plot, or "time" where there are horizons and no
            subgroups. Past 200 terms, the leading ones are drawn above a QQ plot.
        """
        from leftout.results.plots.drawing import on_screen

        if kind is not None:
            require_choice("kind", kind, importance_sections.PLOT_KINDS)
        options = TableOptions(level, simultaneous, interval=interval)
        drawing = self._chosen_drawing(options, self._names(labels), kind, sort, plug_in)
        if ax is None:
            return on_screen(drawing).axes[0]
        drawing.draw(ax)
        return ax

    def report(
        self,
        path: PathLike,
        *,
        level: float = 0.95,
        simultaneous: bool = False,
        adjust: str = "holm",
        interval: str = "robust",
        threshold: float = 0.0,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        """Write one self-contained HTML file, with the plot, the tables and a methods paragraph.

        `labels` is that of `plot`, and the other arguments are those of `table`.
        """
        from leftout.results.html.report import write_page

        options = TableOptions(level, simultaneous, adjust, interval, threshold)
        write_page([self], path, options, labels)

    def export(
        self,
        path: PathLike,
        *,
        level: float = 0.95,
        simultaneous: bool = False,
        adjust: str = "holm",
        interval: str = "robust",
        threshold: float = 0.0,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        """Write the table as a paper prints it: ranked and rounded, with a caption and notes.

        `path` ends in ``.docx``, ``.tex``, ``.md`` or ``.xlsx``. `labels` is that of `plot`, and
        the other arguments are those of `table`.
        """
        self._export(path, TableOptions(level, simultaneous, adjust, interval, threshold), labels)

    def _differences_text(
        self, table: pd.DataFrame, options: TableOptions, labels: Mapping[str, str] | None = None
    ) -> str:
        """For the command line: a table from the `compare` methods, rounded."""
        view = self._view(options, self._names(labels))
        return table_text(importance_sections.comparison_table(view, table, options))

    def _ranks_text(self, options: TableOptions, labels: Mapping[str, str] | None = None) -> str:
        """For the command line, with each set in place of its terms."""
        view = self._view(options, self._names(labels))
        return table_text(ranks_table(view, importance_sections.with_ranks(view)))

    def _view(self, options: TableOptions, names: DisplayNames, sort: bool = True) -> View:
        return View(self._estimates, self._annotations, options, names, sort)

    def _section(self, options: TableOptions, names: DisplayNames) -> Section:
        return importance_sections.brief_section(self._view(options, names))

    def _report_section(self, options: TableOptions, names: DisplayNames) -> Section:
        return importance_sections.report_section(self._view(options, names))

    def _fit_sections(
        self, options: TableOptions, names: DisplayNames, *, with_curves: bool
    ) -> list[Section]:
        return fit_sections.sections(self._view(options, names), self._appraisal, with_curves)

    def _paper_table(self, options: TableOptions, names: DisplayNames) -> Table:
        return importance_sections.paper_table(self._view(options, names))

    def _drawing(self, options: TableOptions, names: DisplayNames, *, svg: bool) -> "Drawing":
        return self._chosen_drawing(options, names, svg=svg)

    def _chosen_drawing(
        self,
        options: TableOptions,
        names: DisplayNames,
        kind: str | None = None,
        sort: bool = True,
        plug_in: bool = False,
        svg: bool = False,
    ) -> "AxesDrawing":
        view = self._view(options, names, sort)
        return importance_sections.drawing(view, kind, plug_in=plug_in, svg=svg)


def _normalised(estimates: Estimates) -> Estimates:
    """A copy in double precision with an exactly symmetric covariance, as a saved file has it."""
    arrays: dict[str, Any] = {
        field.name: np.array(values, dtype=np.float64)
        for field in fields(estimates)
        if isinstance(values := getattr(estimates, field.name), np.ndarray)
    }
    arrays["covariance"] = (arrays["covariance"] + arrays["covariance"].T) / 2
    return replace(estimates, **arrays)
