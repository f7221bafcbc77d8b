"""Small plots of a fit: the curves of its columns, and its calibration."""

from collections.abc import Sequence
from itertools import cycle, groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from leftout.arrays import Floats, Integers
from leftout.inference.calibration import Bin
from leftout.results.curves import Curve
from leftout.results.diagnostics import Diagnostics
from leftout.results.plots.drawing import COLOURS, FONT_POINTS, GRID, RULE, without_tex
from leftout.results.plots.lettering import lettering_for
from leftout.results.plots.ratios import as_ratios
from leftout.results.text import wording

_MOST_PANELS, _MOST_LEVELS = 24, 12
_IN_THE_ORDER_GIVEN = 6
"""Of more panels than these, those that move most come first."""
_BAND_SHOWN = np.log(3)
"""Beyond all ratios. A band without events is so wide that it would flatten every curve."""
_SPREAD_OF_TARGETS = 0.4
"""Of the distance between two levels: the points of several classes stand side by side."""


class Panels:
    """The curves share one scale, so that their sizes can be compared."""

    def __init__(
        self,
        curves: Sequence[Curve],
        diagnostics: Diagnostics,
        *,
        svg: bool,
        level: float = 0.95,
        most_across: int = 3,
    ) -> None:
        each = [list(own) for _, own in groupby(curves, lambda one: (one.term, one.shared_with))]
        moves = [max(_sure_move(one, level) for one in own) for own in each]
        largest = np.argsort(np.negative(moves), kind="stable")[:_MOST_PANELS]
        order = largest if len(largest) > _IN_THE_ORDER_GIVEN else np.sort(largest)
        self._panels, self._level = [each[at] for at in order], level
        across = 2 if len(self._panels) == 4 else len(self._panels)
        self._columns = int(np.clip(across, 1, most_across))
        self._rows = max(-(-len(self._panels) // self._columns), 1)
        self._axis_label = f"Change in {wording.predicted(diagnostics)}"
        self._is_ratio = bool(diagnostics.record.ratio)
        if self._is_ratio:
            self._axis_label = wording.ratio_name(diagnostics)
        texts = [
            str(text)
            for one in curves
            for text in (one.term, one.outcome_class, *one.values, *one.shared_with)
        ]
        self._lettering = lettering_for([self._axis_label, *texts], viewer_has_fonts=svg)

    def figure_size(self) -> tuple[float, float]:
        return max(0.8 + 2.3 * self._columns, 3.6), 0.4 + 2.2 * self._rows

    def fill(self, figure: Figure) -> None:
        label, style = self._lettering.label, self._lettering.style
        axes = figure.subplots(self._rows, self._columns, sharey=True, squeeze=False).ravel()
        for ax, curves in zip(axes, self._panels, strict=False):
            ax.axhline(0, color=RULE, linewidth=0.8)
            title = label(curves[0].term, 30, most_lines=2)
            if others := curves[0].shared_with:
                partners = others[0] if len(others) == 1 else f"{len(others)} other columns"
                title += f"\n{label(f'(with {partners})', 30, most_lines=2)}"
            if curves[0].is_factor:
                title += self._draw_levels(ax, curves)
            else:
                self._draw_numbers(ax, curves)
            ax.set_xlabel(title, fontsize=FONT_POINTS, **style)
            plain(ax)
        for ax in axes[len(self._panels) :]:
            ax.set_visible(False)
        if self._is_ratio:
            effects = [0, *(at for own in self._panels for one in own for at in one.effects)]
            reach = np.nanmin(effects) - _BAND_SHOWN, np.nanmax(effects) + _BAND_SHOWN
            axes[0].set_ylim(*np.clip(axes[0].get_ylim(), *reach))
            as_ratios(axes[0].yaxis, *axes[0].get_ylim())
        axis_label = label(self._axis_label, 30 * self._rows, most_lines=2)
        figure.supylabel(axis_label, fontsize=FONT_POINTS, **style)
        if self._panels and len(self._panels[0]) > 1:
            self._add_legend(figure, self._panels[0])

    def _add_legend(self, figure: Figure, curves: Sequence[Curve]) -> None:
        keys = [Line2D([], [], color=colour) for _, colour in zip(curves, cycle(COLOURS))]
        # A real name could start with an underscore, which matplotlib would leave out.
        legend = figure.legend(
            keys, ["key"] * len(keys), loc="outside upper center", ncols=1 + self._columns
        )
        legend.set_frame_on(False)
        for text, curve in zip(legend.get_texts(), curves, strict=True):
            prefix = "horizon " * (curve.target_kind == "horizon")
            name = self._lettering.label(prefix + curve.outcome_class, 20)
            text.set(text=name, fontsize=FONT_POINTS, **self._lettering.style)

    def _draw_levels(self, ax: Axes, curves: Sequence[Curve]) -> str:
        """In their own order. The answer is a line that says if some are left out."""
        levels = curves[0].values
        sizes = np.abs([one.effects for one in curves]).max(axis=0)
        surely = sizes - np.nan_to_num([one.margins(self._level) for one in curves]).max(axis=0)
        reference_first = np.where(sizes > 0, -surely, -np.inf)
        shown = np.sort(np.argsort(reference_first, kind="stable")[:_MOST_LEVELS])
        # Two lines of a name that is turned fit only between few levels.
        room = (14, 2) if len(shown) <= 5 else (18, 1)
        names = [self._lettering.label(levels[at], *room) for at in shown]
        turn = 90 if len(names) * (1 + max(map(len, names), default=0)) > 30 else 0
        ax.set_xticks(range(len(shown)), names, rotation=turn, **self._lettering.style)
        ax.set_xlim(-0.6, len(shown) - 0.4)
        for curve, colour, shift in zip(curves, cycle(COLOURS), _shifts(len(curves))):
            self._draw_points(ax, np.arange(len(shown)) + shift, curve, shown, colour)
        return f"\n({len(shown)} of {len(levels)} levels)" if len(shown) < len(levels) else ""

    def _draw_numbers(self, ax: Axes, curves: Sequence[Curve]) -> None:
        first = curves[0]
        values = np.array(first.values, dtype=float)
        is_point = np.array(first.is_point or [False] * len(values))
        step = np.diff(values).min() if is_point.all() else 0.0
        if first.is_date:
            values = values + date2num(np.datetime64("1970-01-01"))
            ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=5))
            ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))
        elif is_point.all() and len(values) <= 3:
            ax.set_xticks(values, [f"{value:g}" for value in values])
            ax.set_xlim(values[0] - 0.6 * step, values[-1] + 0.6 * step)
        else:
            whole = bool((values == values.round()).all())
            ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole))
        points, line = np.flatnonzero(is_point), np.flatnonzero(~is_point)
        for curve, colour, shift in zip(curves, cycle(COLOURS), _shifts(len(curves))):
            self._draw_points(ax, values[points] + shift * step, curve, points, colour)
            effects, margins = np.array(curve.effects)[line], curve.margins(self._level)[line]
            ax.plot(values[line], effects, color=colour, linewidth=1.4)
            low, high = effects - margins, effects + margins
            ax.fill_between(values[line], low, high, color=colour, alpha=0.18, linewidth=0)

    def _draw_points(
        self, ax: Axes, places: Floats, curve: Curve, shown: Integers, colour: str
    ) -> None:
        if len(shown):
            effects, margins = np.array(curve.effects)[shown], curve.margins(self._level)[shown]
            ax.errorbar(places, effects, margins, fmt="o", color=colour, markersize=4, linewidth=1)


def _sure_move(curve: Curve, level: float) -> float:
    """How far a curve moves beyond its band, so that noise does not take a panel."""
    if not curve.effects:
        return -np.inf
    effects, margins = np.array(curve.effects), np.nan_to_num(curve.margins(level))
    return float((effects - margins).max() - (effects + margins).min())


def _shifts(count: int) -> Floats:
    return (np.arange(count) - (count - 1) / 2) * _SPREAD_OF_TARGETS / count


class Calibration:
    def __init__(self, bins: Sequence[Bin], diagnostics: Diagnostics) -> None:
        self._bins, self._what = np.array(bins), wording.predicted(diagnostics)
        self._lettering = lettering_for([self._what], viewer_has_fonts=True)

    def figure_size(self) -> tuple[float, float]:
        return 3.8, 3.6

    def fill(self, figure: Figure) -> None:
        ax, (predicted, observed, error) = figure.add_subplot(), self._bins.T
        ax.axline((predicted[0], predicted[0]), slope=1, color=RULE, linewidth=0.8)
        ax.errorbar(predicted, observed, 1.96 * error, fmt="o", color=COLOURS[0], markersize=4)
        style: dict[str, Any] = self._lettering.style | {"fontsize": FONT_POINTS}
        ax.set_xlabel(self._lettering.label(f"Predicted {self._what}", 48), **style)
        ax.set_ylabel("Observed", **style)
        ax.locator_params(nbins=5)
        plain(ax)


def plain(ax: Axes) -> None:
    ax.tick_params(labelsize=FONT_POINTS - 1)
    ax.grid(axis="y", color=GRID, linewidth=0.5)
    ax.spines[["right", "top"]].set_visible(False)
    without_tex(ax)
