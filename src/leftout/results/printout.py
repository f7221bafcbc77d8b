"""A result as plain text."""

import textwrap
from collections.abc import Sequence
from functools import partial

from rich.cells import cell_len

from leftout.inference.estimates import Estimates
from leftout.results import wording
from leftout.results.diagnostics import Diagnostics
from leftout.results.display import Display, display_estimates
from leftout.results.options import TableOptions
from leftout.results.tables import importance_table
from leftout.results.text import printable

_LINE_WIDTH = 100
_WIDEST_NAME = 36


def summary_text(estimates: Estimates, diagnostics: Diagnostics, options: TableOptions) -> str:
    """The title, the table and the notes on how to read it."""
    table = importance_table(estimates, options)
    heading = partial(wording.subgroup_heading, diagnostics=diagnostics)
    blocks = [
        _paragraphs([wording.title(diagnostics), *wording.introduction(diagnostics)]),
        _aligned(display_estimates(table, options, heading)),
        _paragraphs(wording.notes(table, diagnostics, options, estimates)),
    ]
    return "\n\n".join(blocks)


def warnings_text(diagnostics: Diagnostics) -> str:
    return _paragraphs([f"Warning: {warning}" for warning in diagnostics.warnings])


def _paragraphs(sentences: Sequence[str]) -> str:
    wrapper = textwrap.TextWrapper(
        _LINE_WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(wrapper.fill(printable(sentence)) for sentence in sentences)


def _aligned(display: Display) -> str:
    rows = [display.header, *(row for section in display.sections for row in section.rows)]
    # Measured in terminal cells, since a Chinese character takes two.
    name_width = max(width for row in rows if (width := cell_len(row[0])) <= _WIDEST_NAME)
    widths = [max(map(len, column)) for column in list(zip(*rows, strict=True))[1:]]

    def line(row: tuple[str, ...]) -> str:
        name, *numbers = row
        spare = name_width - cell_len(name)
        # A long name gets a line of its own: cutting it could make two terms look alike.
        start = name + " " * spare if spare >= 0 else f"{name}\n{' ' * name_width}"
        return "  ".join([start, *map(str.rjust, numbers, widths)])

    lines = [line(display.header)]
    for section in display.sections:
        if section.heading:
            lines += ["", section.heading]
        lines += map(line, section.rows)
    return "\n".join(lines)
