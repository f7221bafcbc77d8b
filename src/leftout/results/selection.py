"""A path of ever larger sets of terms, and the choice of one."""

import warnings
from collections.abc import Mapping
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING

import pandas as pd

from leftout.errors import InputError, ReliabilityWarning
from leftout.inference.path_losses import PathLosses
from leftout.results.answer import Answer
from leftout.results.diagnostics import Diagnostics
from leftout.results.labels import DisplayNames
from leftout.results.options import TableOptions, check_level
from leftout.results.path import SelectionPath, Step
from leftout.results.section import Section, Table
from leftout.results.text.selection import PathText

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from leftout.results.plots.drawing import AxesDrawing


class Selection(Answer):
    """Which terms are enough, from `Fit.select`.

    It holds a path that adds one term at a time, and for each size what is lost against all
    columns. The tolerance and the confidence level are chosen afterwards, without training again.
    """

    def __init__(
        self,
        steps: tuple[Step, ...],
        losses: PathLosses,
        diagnostics: Diagnostics,
        tolerance: float | None = None,
    ) -> None:
        self._steps, self._losses = steps, losses
        self._diagnostics, self._tolerance = diagnostics, tolerance

    def table(self, level: float = 0.95) -> pd.DataFrame:
        """One row for each size, from no term to all.

        Parameters
        ----------
        level
            The confidence level. `loss_high` is the upper end of a two-sided interval.

        Returns
        -------
        DataFrame
            `size`; `term`, the one added; `cost`, of the whole set; `predictiveness`, on held-out
            rows; `loss`, against all columns; `loss_high`, its upper limit; and `stability`, the
            share of folds whose own path has the term by this size. With more than 20 terms, only
            some sizes above 12 are measured. Between them `predictiveness` and `loss` are
            interpolated, and `loss_high` is that of the smaller set.
        """
        check_level(level)
        return self._path.table(level)

    def choose(self, tolerance: float, level: float = 0.95) -> list[str]:
        """The first terms of the path that surely lose no more than a tolerance.

        Parameters
        ----------
        tolerance
            The loss that you accept, in the measure's units, such as 0.01 of R².
        level
            The confidence level, as in `table`.

        Returns
        -------
        list of str
            The shortest set whose `loss_high` is within the tolerance. If no smaller set is, that
            is all terms.

        Warns
        -----
        ReliabilityWarning
            If a smaller set than all terms may be enough, but the rows are too few to show it.
        """
        check_tolerance(tolerance)
        text = PathText(self._path, TableOptions(level), self._names())
        if text.rows_are_too_few(tolerance):
            warnings.warn(text.choice(tolerance), ReliabilityWarning, stacklevel=2)
        return [step.term for step in self._steps[: self._losses.size_within(tolerance, level)]]

    def summary(self, *, level: float = 0.95) -> str:
        """The printout without its warnings, at a confidence level."""
        return self._printout(TableOptions(level))

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        level: float = 0.95,
        tolerance: float | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> "Axes":
        """Draw predictiveness against size, or against cost if costs differ, and return the axes.

        The band shows how sure the distance to the line of all columns is. Its far edge is
        `loss_high` away from that line.

        Parameters
        ----------
        ax
            Where to draw. By default, a new pyplot figure.
        level
            The confidence level of the band.
        tolerance
            Draw this tolerance, and mark the set that `choose` returns for it.
        labels
            What to show for the names of terms and of the outcome.
        """
        from leftout.results.plots.drawing import on_screen

        selection = self if tolerance is None else self._with_tolerance(tolerance)
        drawing = selection._drawing(TableOptions(level), self._names(labels), svg=False)
        if ax is None:
            return on_screen(drawing).axes[0]
        drawing.draw(ax)
        return ax

    @property
    def _path(self) -> SelectionPath:
        measure = self._diagnostics.record.chosen_measure
        return SelectionPath(self._steps, self._losses, measure, self._tolerance)

    def _with_tolerance(self, tolerance: float) -> "Selection":
        """The same path, whose printout, plot and report show the choice for this tolerance."""
        check_tolerance(tolerance)
        return Selection(self._steps, self._losses, self._diagnostics, float(tolerance))

    def _section(self, options: TableOptions, names: DisplayNames) -> Section:
        return PathText(self._path, options, names).section(
            partial(self._drawing, options, names, svg=True)
        )

    def _paper_table(self, options: TableOptions, names: DisplayNames) -> Table:
        return PathText(self._path, options, names).table()

    def _drawing(self, options: TableOptions, names: DisplayNames, *, svg: bool) -> "AxesDrawing":
        from leftout.results.plots.path import PathPlot

        return self._noted(PathPlot(self._path, options, names, svg=svg), options)


def check_tolerance(tolerance: object) -> None:
    if isinstance(tolerance, bool) or not isinstance(tolerance, Real) or not float(tolerance) >= 0:
        raise InputError(
            f"tolerance must be a loss of zero or more, such as 0.01, not {tolerance!r}."
        )
