"""A forest plot of ratios, on a logarithmic scale."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator

from leftout.results.plots.drawing import COLOURS, FONT_POINTS, GRID, RULE, SOFT, without_tex
from leftout.results.plots.lettering import lettering_for

_WIDEST = np.log(50)
"""An interval that reaches further beyond all estimates is cut, and ends in an arrow."""


class RatioRow(NamedTuple):
    name: str
    contrast: str
    estimate: float
    low: float
    high: float
    """As logarithms."""
    text: str


class RatioForest:
    def __init__(self, rows: Sequence[RatioRow], axis_label: str, *, svg: bool) -> None:
        self._rows, self._axis_label = rows, axis_label
        texts = [axis_label, *(text for one in rows for text in (one.name, one.contrast))]
        self._lettering = lettering_for(texts, viewer_has_fonts=svg)

    def figure_size(self) -> tuple[float, float]:
        return 7.2, 1.0 + 0.32 * len(self._rows)

    def fill(self, figure: Figure) -> None:
        self.draw(figure.add_subplot())

    def draw(self, ax: Axes) -> None:
        label, places = self._lettering.label, np.arange(len(self._rows))
        style: dict[str, Any] = self._lettering.style | {"fontsize": FONT_POINTS}
        estimate, low, high = (
            np.array([one[2:5] for one in self._rows], dtype=float).reshape(-1, 3).T
        )
        sure = np.r_[0, estimate[high - low < 2 * _WIDEST]]
        ends = np.clip(
            np.nan_to_num(np.r_[0, low, high]), sure.min() - _WIDEST / 2, sure.max() + _WIDEST / 2
        )
        margin = 0.05 * np.ptp(ends) + 1e-9
        left, right = ends.min() - margin, ends.max() + margin
        ax.axvline(0, color=RULE, linewidth=0.8)
        ax.hlines(
            places, np.maximum(low, left), np.minimum(high, right), color=COLOURS[0], linewidth=1.2
        )
        ax.plot(estimate, places, "s", color=COLOURS[0], markersize=4.5)
        for end, is_cut, marker in (left, low < left, "<"), (right, high > right, ">"):
            ax.plot(
                [end] * is_cut.sum(),
                places[is_cut],
                marker,
                color=COLOURS[0],
                markersize=4,
                clip_on=False,
            )
        names = [f"{label(one.name, 28, 1)}, {label(one.contrast, 28, 1)}" for one in self._rows]
        ax.set_yticks(places, names, **style)
        ax.set(xlim=(left, right), ylim=(len(places) - 0.4, -0.6))
        as_ratios(ax.xaxis, left, right)
        ax.set_xlabel(label(self._axis_label, 50, 2), **style)
        numbers = ax.secondary_yaxis("right")
        numbers.set_yticks(places, [one.text for one in self._rows], color=SOFT, **style)
        numbers.tick_params(length=0)
        numbers.spines["right"].set_visible(False)
        ax.tick_params(axis="x", labelsize=FONT_POINTS - 1)
        ax.tick_params(axis="y", length=0)
        ax.grid(axis="x", color=GRID, linewidth=0.5)
        ax.spines[["left", "right", "top"]].set_visible(False)
        without_tex(ax)


def as_ratios(axis: Axis, low: float, high: float) -> None:
    """Label an axis of logarithms with round ratios."""
    decades = 10.0 ** np.arange(np.floor(low / np.log(10)), high / np.log(10) + 1)
    choices = [
        np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(np.exp(low), np.exp(high)))
    ]
    if high - low > np.log(3):
        steps = (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)
        choices = [
            *(np.outer(decades, one).ravel() for one in steps),
            decades[np.log10(decades) % 3 == 0],
        ]
    inside = [np.log(one[(one >= np.exp(low)) & (one <= np.exp(high))]) for one in choices]
    axis.set_major_locator(
        FixedLocator(next((one for one in inside if len(one) <= 7), inside[-1]).tolist())
    )
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{np.exp(value):.6g}"))
