"""Predictiveness along a path of sets."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from leftout.results.labels import DisplayNames
from leftout.results.options import TableOptions
from leftout.results.path import SelectionPath
from leftout.results.plots.drawing import COLOURS, FONT_POINTS, GRID, RULE, without_tex
from leftout.results.plots.lettering import lettering_for
from leftout.results.text import wording
from leftout.results.text.formatting import sentence_case

_MOST_SIZES = 20
_NAMES_ACROSS = 36
"""How many turned names fit side by side."""


class PathPlot:
    """The start of a long path, up to the set that is chosen."""

    def __init__(
        self, path: SelectionPath, options: TableOptions, names: DisplayNames, *, svg: bool
    ) -> None:
        losses, self._tolerance = path.losses, path.tolerance
        table = path.table(options.level)
        self._chosen = None
        if self._tolerance is not None:
            self._chosen = losses.size_within(self._tolerance, options.level)
        last = np.searchsorted(losses.sizes, max(_MOST_SIZES, self._chosen or 0))
        sizes = losses.sizes[: last + 1]
        self._rows = table.loc[sizes].assign(margin=losses.margin(options.level)[: last + 1])
        self._full, self._n_terms = table["predictiveness"].iloc[-1], len(table) - 1
        self._worse = 1 if path.measure.is_error else -1
        """The direction in which a loss moves the measure."""
        self._by_cost = len({step.cost for step in path.steps}) > 1
        is_single = np.diff(sizes) == 1
        self._names = {int(at): names.of(table["term"][at]) for at in sizes[1:][is_single]}
        self._measure = sentence_case(wording.measure_of(names.diagnostics()).label)
        self._band = f"{options.interval_name} of the loss"
        self._lettering = lettering_for(self._names.values(), viewer_has_fonts=svg)

    def figure_size(self) -> tuple[float, float]:
        longest = min(max(map(len, self._names.values()), default=0), 24)
        return 6.4, 3.5 + 0.055 * longest

    def fill(self, figure: Figure) -> None:
        self.draw(figure.add_subplot())

    def draw(self, ax: Axes) -> None:
        rows, worse, full = self._rows, self._worse, self._full
        x, y = rows["cost" if self._by_cost else "size"], rows["predictiveness"]
        ax.plot(x, y, "o-", color=COLOURS[0], markersize=3.5, linewidth=1.2, label="Held out")
        far, near = full + worse * rows["loss_high"], y - worse * rows["margin"]
        ax.fill_between(x, far, near, color=COLOURS[1], alpha=0.2, linewidth=0, label=self._band)
        ax.axhline(full, color=RULE, linewidth=1, label="All columns")
        if self._tolerance is not None:
            edge = full + worse * self._tolerance
            style: dict[str, Any] = {"color": COLOURS[2], "linewidth": 1}
            ax.axhline(edge, linestyle="--", label=f"Tolerance of {self._tolerance:g}", **style)
            chosen = x[self._chosen], y[self._chosen]
            ax.plot(*chosen, "o", markersize=10, fillstyle="none", label="Chosen", **style)
        self._name_terms(ax, x)
        what = "Cost" if self._by_cost else "Number of terms"
        if (shown := rows["size"].iloc[-1]) < self._n_terms:
            what += f" (the first {shown:,} of {self._n_terms:,} terms)"
        text: dict[str, Any] = self._lettering.style | {"fontsize": FONT_POINTS}
        ax.set_xlabel(what, **text)
        ax.set_ylabel(self._measure, **text)
        ax.xaxis.set_major_locator(MaxNLocator(integer=not self._by_cost, steps=[1, 2, 5, 10]))
        place: Any = "lower right" if worse < 0 else "upper right"
        ax.legend(loc=place, frameon=False, fontsize=FONT_POINTS - 1)
        ax.tick_params(labelsize=FONT_POINTS - 1)
        ax.grid(axis="y", color=GRID, linewidth=0.5)
        ax.spines[["right", "top"]].set_visible(False)
        without_tex(ax)

    def _name_terms(self, ax: Axes, x: Any) -> None:
        """Above the points. Where cheap terms crowd, a name moves right, on a line to its point."""
        room, place = (x.max() or 1) / _NAMES_ACROSS, -np.inf
        for size, name in self._names.items():
            place = max(x[size], place + room)
            if place > x.max() + room:
                break
            ax.annotate(
                self._lettering.label(name, 24, most_lines=1),
                (x[size], self._rows["predictiveness"][size]),
                (place, 1.02),
                textcoords=("data", "axes fraction"),
                arrowprops={"arrowstyle": "-", "color": GRID, "relpos": (0.5, 0), "zorder": 0},
                rotation=90,
                ha="center",
                va="bottom",
                fontsize=FONT_POINTS - 1,
                zorder=0,
                **self._lettering.style,
            )
