"""A treatment's effect, and the outcome under each arm, in each fifth of the predicted effect."""

from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from leftout.results.plots.drawing import COLOURS, FONT_POINTS, MARKERS, RULE
from leftout.results.plots.lettering import lettering_for
from leftout.results.plots.panels import plain
from leftout.results.text.formatting import sentence_case

if TYPE_CHECKING:
    from leftout.results.text.heterogeneity import HeterogeneityText


class FifthsPlot:
    def __init__(self, text: "HeterogeneityText", *, svg: bool) -> None:
        self._text, self._fifths = text, text.last_fifths
        self._lettering = lettering_for([text.last_outcome, *text.arms], svg)
        self._style: dict[str, Any] = self._lettering.style | {"fontsize": FONT_POINTS}

    def figure_size(self) -> tuple[float, float]:
        return 7.6, 3.7

    def fill(self, figure: Figure) -> None:
        axes = figure.subplots(1, 2)
        self._effects(axes[0])
        self._outcomes(axes[1])
        for ax in axes:
            ax.set_xticks(self._fifths["fifth"], ["Lowest", "2", "3", "4", "Highest"])
            ax.set_xlim(0.5, len(self._fifths) + 0.5)
            ax.set_xlabel("Fifth of the predicted effect", **self._style)
            legend = ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
            for label in legend.get_texts():
                label.set(**self._style)
            plain(ax)

    def _effects(self, ax: Axes) -> None:
        fifths, average = self._fifths, self._text.last_average
        ax.axhline(0, color=RULE, linewidth=0.8)
        band = average["conf_low"], average["conf_high"]
        ax.axhspan(*band, color=COLOURS[1], alpha=0.15, linewidth=0)
        ax.axhline(average["estimate"], color=COLOURS[1], linewidth=1, label="Average")
        ax.errorbar(
            fifths["fifth"],
            fifths["estimate"],
            fifths["conf_high"] - fifths["estimate"],
            fmt="o",
            color=COLOURS[0],
            markersize=4.5,
            elinewidth=1.2,
            label=f"Fifth, with {self._text.options.percent} interval",
        )
        label = f"Difference in {self._text.last_outcome}"
        ax.set_ylabel(self._lettering.label(label, 38, 3), **self._style)

    def _outcomes(self, ax: Axes) -> None:
        each = zip(("treated", "untreated"), self._text.arms, COLOURS[2:], MARKERS, strict=False)
        for column, arm, colour, marker in each:
            label = self._lettering.label(arm, 22, 1)
            values = self._fifths["fifth"], self._fifths[column]
            ax.plot(*values, color=colour, marker=marker, markersize=4.5, linewidth=1, label=label)
        label = sentence_case(self._text.last_outcome)
        ax.set_ylabel(self._lettering.label(label, 38, 3), **self._style)
