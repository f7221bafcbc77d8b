"""What all plots share: their colours, and their way to a screen or a file."""

import io
import warnings
from typing import Any, Protocol

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, told apart with colour blindness. Markers do the same in grey print,
# and their number shares no factor with that of the colours, so pairs repeat late.
COLOURS = ("#1b2a38", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
RULE, GRID, SOFT = "#7a8691", "#dde2e6", "#55626e"
FONT_POINTS = 9
_TALLEST_PIXELS = 20_000


class Drawing(Protocol):
    def figure_size(self) -> tuple[float, float]: ...

    def fill(self, figure: Figure) -> None: ...


class AxesDrawing(Drawing, Protocol):
    """One that can also go into the user's own axes."""

    def draw(self, ax: Axes) -> None: ...


class Stacked:
    """Drawings above each other, in one figure."""

    def __init__(self, *drawings: AxesDrawing) -> None:
        self._drawings = drawings
        self._widths, self._heights = zip(*(one.figure_size() for one in drawings), strict=True)

    def figure_size(self) -> tuple[float, float]:
        return max(self._widths), sum(self._heights)

    def fill(self, figure: Figure) -> None:
        grid = figure.add_gridspec(len(self._drawings), height_ratios=self._heights)
        for at, drawing in enumerate(self._drawings):
            drawing.draw(figure.add_subplot(grid[at]))

    def draw(self, ax: Axes) -> None:
        """One pair of axes has room for the first alone."""
        self._drawings[0].draw(ax)


class Noted:
    """A drawing with a line below it."""

    def __init__(self, drawing: Any, note: str) -> None:
        self._drawing, self._note = drawing, note

    def figure_size(self) -> tuple[float, float]:
        width, height = self._drawing.figure_size()
        return width, height + 0.3

    def fill(self, figure: Figure) -> None:
        self._drawing.fill(figure)
        figure.supxlabel(self._note, color=SOFT, fontsize=FONT_POINTS, wrap=True)

    def draw(self, ax: Axes) -> None:
        self._drawing.draw(ax)
        ax.set_xlabel(f"{ax.get_xlabel()}\n{self._note}")


def on_screen(drawing: Drawing) -> Figure:
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=drawing.figure_size(), layout="constrained")
    with mpl.rc_context({"text.usetex": False}):
        drawing.fill(figure)
    return figure


def without_tex(ax: Axes) -> None:
    """Ticks are made when a figure is drawn, like the first, which must not need LaTeX."""
    for axis in (ax.xaxis, ax.yaxis):
        if hasattr(formatter := axis.get_major_formatter(), "set_usetex"):
            formatter.set_usetex(False)
        axis.get_offset_text().set_usetex(False)
        for tick in axis.get_major_ticks():
            tick.label1.set_usetex(False)
            tick.label2.set_usetex(False)


def as_file(drawing: Drawing, file_format: str) -> bytes:
    """It needs no screen, leaves pyplot alone, and takes only fonts from the user's settings."""
    size, content = drawing.figure_size(), io.BytesIO()
    fonts = {key: mpl.rcParams[key] for key in mpl.rcParams if key.startswith("font.")}
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(file_format)
    # `rcdefaults` and `rc_context` leave the backend alone. Reading it would import pyplot.
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        # Text stays text, so that a journal can edit it; without a date or random ids, the same
        # result gives the same file.
        mpl.rcParams.update(fonts | {"svg.fonttype": "none", "svg.hashsalt": "leftout"})
        mpl.rcParams.update({"pdf.fonttype": 42, "font.size": 10})
        # Only an SVG still has such characters, and its viewer will set them.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        drawing.fill(figure := Figure(figsize=size, layout="constrained"))
        dpi = min(200, _TALLEST_PIXELS // size[1])
        figure.savefig(content, format=file_format, dpi=dpi, metadata=undated)
    return content.getvalue()
