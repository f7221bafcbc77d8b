"""A validation beside the internal results: importance, predictiveness and calibration."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from leftout.arrays import Floats
from leftout.inference.intervals import pointwise_quantile
from leftout.results.plots.drawing import COLOURS, FONT_POINTS, GRID, MARKERS, RULE, without_tex
from leftout.results.plots.lettering import lettering_for
from leftout.results.text import wording
from leftout.results.text.formatting import sentence_case

if TYPE_CHECKING:
    from leftout.results.text.validation import Comparison

_STYLES: tuple[dict[str, Any], ...] = (
    {"color": RULE, "marker": MARKERS[0], "markerfacecolor": "white"},
    {"color": COLOURS[1], "marker": MARKERS[1]},
    {"color": COLOURS[2], "marker": MARKERS[2]},
)
"""In the order of the performances."""
_MOST_SUBGROUPS = 12
_POINTS: dict[str, Any] = {"linestyle": "none", "markersize": 4.5, "elinewidth": 1.2}


class ValidationPlot:
    def __init__(self, comparison: "Comparison", *, svg: bool) -> None:
        self._comparison, self._terms = comparison, comparison.leading_terms
        self._level, view = comparison.new.options.level, comparison.new
        self._predicted = wording.predicted(view.diagnostics)
        if view.estimates.targets:
            self._predicted = wording.target_name(view.record, view.estimates.targets[-1])
        sizes = view.record.subgroup_rows
        largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:_MOST_SUBGROUPS]
        self._within = [one for one in comparison.within if one.subgroup in largest]
        self._subgroups = list(map(comparison.subgroup_name, self._within))
        texts = [self._predicted, *self._terms["name"], *self._subgroups]
        self._lettering = lettering_for(texts, svg)
        self._text: dict[str, Any] = self._lettering.style | {"fontsize": FONT_POINTS}

    def figure_size(self) -> tuple[float, float]:
        return 7.6, max(4.6 + 0.2 * len(self._within), 1.3 + 0.3 * len(self._terms))

    def fill(self, figure: Figure) -> None:
        grid = figure.add_gridspec(2, 2, height_ratios=(1 + 0.25 * len(self._within), 3.2))
        self._importance(figure.add_subplot(grid[:, 0]))
        self._predictiveness(ax := figure.add_subplot(grid[0, 1]))
        self._calibration(figure.add_subplot(grid[1, 1]))
        figure.legend(
            *ax.get_legend_handles_labels(),
            loc="outside upper center",
            ncols=3,
            frameon=False,
            fontsize=FONT_POINTS,
        )

    def draw(self, ax: Axes) -> None:
        """One axes has room for the importance alone."""
        self._importance(ax)
        ax.legend(loc="lower right", frameon=False, fontsize=FONT_POINTS - 1)

    def _importance(self, ax: Axes) -> None:
        terms, places = self._terms, np.arange(len(self._terms))
        ax.axvline(0, color=RULE, linewidth=0.8)
        for at, suffix in enumerate(("_internal", "")):
            columns = [f"{name}{suffix}" for name in ("estimate", "conf_low", "conf_high")]
            self._intervals(ax, terms[columns].to_numpy(), places - 0.16 + 0.32 * at, at)
        names = [self._lettering.label(name, 24, most_lines=2) for name in terms["name"]]
        ax.set_yticks(places, names, **self._lettering.style)
        ax.set_ylim(len(terms) - 0.4, -0.6)
        what = wording.measure_of(self._comparison.new.diagnostics)
        label = f"{sentence_case(what.when_removed)} in {what.label} without the term"
        if (count := len(self._comparison.terms)) > len(terms):
            label += f"\n(the leading {len(terms)} of {count:,})"
        ax.set_xlabel(label, **self._text)
        _plain(ax, "x")

    def _predictiveness(self, ax: Axes) -> None:
        comparison = self._comparison
        for at, one in enumerate(comparison.performances):
            interval = np.array([one.measure(self._level, comparison.measure)])
            self._intervals(ax, interval, np.array([at]), at)
        places = len(comparison.performances) + np.arange(len(self._within))
        if self._within:
            intervals = [one.measure(self._level, comparison.measure) for one in self._within]
            self._intervals(ax, np.array(intervals), places, 1, is_in_legend=False)
        names = [self._lettering.label(name, 30, most_lines=1) for name in self._subgroups]
        ax.set_yticks(places, names, **self._lettering.style)
        ax.set_ylim(len(comparison.performances) + len(places) - 0.4, -0.6)
        label = f"{sentence_case(comparison.measure_name)} of the model"
        if len(self._within) < len(comparison.within):
            label += f"\n(the {len(self._within)} largest of {len(comparison.within):,} subgroups)"
        ax.set_xlabel(label, **self._text)
        _plain(ax, "x")
        ax.spines["left"].set_visible(False)

    def _calibration(self, ax: Axes) -> None:
        for one, style in zip(self._comparison.performances, _STYLES, strict=False):
            if one.bins:
                predicted, observed, error = np.array(one.bins).T
                margin = pointwise_quantile(self._level, np.array(one.degrees_of_freedom)) * error
                thin: dict[str, Any] = _POINTS | style | {"elinewidth": 0.7}
                ax.errorbar(predicted, observed, margin, **thin)
        start = ax.get_xlim()[0]
        ax.axline((start, start), slope=1, color=RULE, linewidth=0.8, zorder=0)
        ax.set_xlabel(self._lettering.label(f"Predicted {self._predicted}", 44, 2), **self._text)
        ax.set_ylabel("Observed", **self._text)
        _plain(ax, "both")

    def _intervals(
        self,
        ax: Axes,
        intervals: Floats,
        places: np.ndarray,
        which: int,
        *,
        is_in_legend: bool = True,
    ) -> None:
        estimate, low, high = intervals.T
        # An internal estimate below zero lies outside its interval, and is drawn at its end.
        estimate = np.clip(estimate, low, high)
        label = self._comparison.performances[which].name if is_in_legend else None
        errors = [estimate - low, high - estimate]
        ax.errorbar(estimate, places, xerr=errors, label=label, **_POINTS | _STYLES[which])


def _plain(ax: Axes, grid: Any) -> None:
    ax.locator_params(axis="x", nbins=5)
    ax.tick_params(labelsize=FONT_POINTS - 1)
    ax.grid(axis=grid, color=GRID, linewidth=0.5)
    ax.spines[["right", "top"]].set_visible(False)
    without_tex(ax)
