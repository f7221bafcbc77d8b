"""Decision curves and calibration of a few models, side by side."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from leftout.arrays import Floats
from leftout.inference.calibration import Bin
from leftout.results.plots.drawing import COLOURS, FONT_POINTS, GRID, MARKERS, RULE
from leftout.results.plots.lettering import lettering_for
from leftout.results.plots.panels import plain

_MOST_MARKED = 6
_DASHES = ("-", "--", "-.", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)))
_TREATING_ALL: dict[str, Any] = {"color": RULE, "linestyle": ":", "linewidth": 1.2}
_TREATING_NONE: dict[str, Any] = {"color": RULE, "linewidth": 0.8}


class Model(NamedTuple):
    name: str
    net_benefits: Sequence[float]
    bins: Sequence[Bin]


class DecisionPlot:
    """`quantile` turns the standard error of an observed risk into its margin.

    `marked` are the thresholds of the table, and `rows` says on which the models are judged.
    """

    def __init__(
        self,
        thresholds: Floats,
        treating_all: Floats,
        models: Sequence[Model],
        risk: str,
        quantile: float,
        *,
        marked: Sequence[float],
        rows: str,
        svg: bool,
    ) -> None:
        self._thresholds, self._treating_all, self._models = thresholds, treating_all, models
        self._risk, self._quantile, self._marked, self._rows = risk, quantile, marked, rows
        self._lettering = lettering_for([risk, *(one.name for one in models)], svg)
        self._text: dict[str, Any] = self._lettering.style | {"fontsize": FONT_POINTS}
        self._styles: list[dict[str, Any]] = [
            {"color": colour, "linestyle": dashes, "marker": marker, "markersize": 3.5}
            for _, colour, dashes, marker in zip(
                models, cycle(COLOURS), cycle(_DASHES), cycle(MARKERS)
            )
        ]

    def figure_size(self) -> tuple[float, float]:
        return 7.6, 3.9

    def fill(self, figure: Figure) -> None:
        left, right = figure.subplots(1, 2, width_ratios=(1.25, 1))
        self._decisions(left)
        self._calibration(right)
        keys = [Line2D([], [], **style) for style in (*self._styles, _TREATING_ALL, _TREATING_NONE)]
        names = [self._lettering.label(one.name, 28, 1) for one in self._models]
        legend = figure.legend(
            keys,
            [*names, "Treat all", "Treat none"],
            loc="outside upper center",
            ncols=4,
            frameon=False,
        )
        for text in legend.get_texts():
            text.set(**self._text)

    def _decisions(self, ax: Axes) -> None:
        ax.axhline(0, **_TREATING_NONE)
        for threshold in self._marked if len(self._marked) <= _MOST_MARKED else ():
            ax.axvline(threshold, color=RULE, linewidth=4, alpha=0.15, zorder=0)
        ax.plot(self._thresholds, self._treating_all, **_TREATING_ALL)
        for model, style in zip(self._models, self._styles, strict=True):
            line: dict[str, Any] = style | {"marker": "", "linewidth": 1.3}
            ax.plot(self._thresholds, model.net_benefits, **line)
        highest = max(self._treating_all[0], *(max(one.net_benefits) for one in self._models), 1e-3)
        ax.set(xlim=(0, self._thresholds[-1]), ylim=(-0.15 * highest, 1.08 * highest))
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.set_xlabel("Threshold of risk from which to treat", **self._text)
        ax.set_ylabel(f"Net benefit, on {self._rows}", **self._text)
        plain(ax)

    def _calibration(self, ax: Axes) -> None:
        ax.axline((0, 0), slope=1, color=GRID, linewidth=2, zorder=0)
        for model, style in zip(self._models, self._styles, strict=True):
            if model.bins:
                predicted, observed, error = np.array(model.bins).T
                ax.errorbar(
                    predicted,
                    observed,
                    self._quantile * error,
                    **style,
                    linewidth=0.9,
                    elinewidth=0.6,
                )
        highest = min(max(ax.get_xlim()[1], ax.get_ylim()[1]), 1)
        ax.set(xlim=(0, highest), ylim=(0, highest))
        ax.locator_params(nbins=5)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        ax.set_xlabel(self._lettering.label(f"Predicted {self._risk}", 40, 2), **self._text)
        ax.set_ylabel("Observed", **self._text)
        plain(ax)
