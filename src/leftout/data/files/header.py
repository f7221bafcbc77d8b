"""Find the row of column names, and put the names on the columns."""

from collections.abc import Sequence
from difflib import get_close_matches
from itertools import takewhile

import pandas as pd

from leftout.arguments import argument
from leftout.data.checks.limits import MIN_ROWS
from leftout.data.checks.orientation import TRANSPOSE_HINT, variables_in_rows
from leftout.data.columns.patterns import tidy_name
from leftout.data.columns.spellings import fitting_marks
from leftout.data.files.table import ReadOptions
from leftout.errors import InputError

HEAD_ROWS = 100
"""How far down the header is looked for."""


def find_header(rows: Sequence[Sequence[object]], outcome: str | None) -> int | None:
    """The position of the row that names the outcome, or without one, of the first full row.

    A line such as "Outcome, chd" above the table names it too, and so may a cell of the data.
    The header has more words than either.
    """
    if n_comments := _comments_above(rows):
        position = find_header(rows[n_comments:], outcome)
        if position == 0:
            return n_comments
    if outcome is None:
        filled = [sum(map(bool, map(tidy_name, row))) for row in rows[:HEAD_ROWS]]
        first = next((at for at, count in enumerate(filled) if 2 * count > max(filled)), None)
        return first if first is not None and _words(rows[first]) else None
    wanted = tidy_name(outcome).casefold()
    naming = [
        position
        for position, row in enumerate(rows[:HEAD_ROWS])
        if wanted in (tidy_name(cell).casefold() for cell in row)
    ]
    return max(naming, key=lambda position: len(_words(rows[position])), default=None)


def _comments_above(rows: Sequence[Sequence[object]]) -> int:
    """As in cBioPortal's files. A single such row may be the header itself."""
    is_comment = (bool(row) and str(row[0]).startswith("#") for row in rows)
    count = sum(takewhile(bool, is_comment))
    return count if 1 < count < len(rows) and _words(rows[count]) else 0


def take_header(
    rows: Sequence[Sequence[object]], numbers: Sequence[int], request: ReadOptions
) -> tuple[list[str], int, list[str]]:
    """The names, if there is a header; how many rows stand above the data; and notes."""
    if not request.header:
        return [], 0, []
    # Counted from the top, so that no row of data is lost whichever of them holds the names.
    searched = rows[: request.header_rows] if request.header_rows > 1 else rows
    position = find_header(searched, request.outcome)
    if position is None:
        raise outcome_not_found(searched, request.outcome)
    if request.outcome and _is_a_variable(rows[position], rows[:position], request.outcome):
        raise variables_in_rows(request.outcome)
    n_above = max(position + 1, request.header_rows)
    # Qualtrics puts each column's question and its id below the names.
    if any(str(cell).startswith('{"ImportId"') for row in rows[position + 2 :][:1] for cell in row):
        n_above = max(n_above, position + 3)
    if n_above >= len(rows):
        raise InputError("The file has no rows of data below its header.")
    notes = [f"header in row {numbers[position]}"] if numbers[position] > 1 else []
    notes += [f"data from row {numbers[n_above]}"] * (n_above > position + 1)
    return [tidy_name(cell) for cell in rows[position]], n_above, notes


def _is_a_variable(row: Sequence[object], above: Sequence[Sequence[object]], outcome: str) -> bool:
    """Whether a row is the outcome's name and then its values, below a row of other names."""
    name, *cells = map(tidy_name, row)
    if name.casefold() != outcome.casefold() or len(cells) < MIN_ROWS:
        return False
    names = [one for one in above if len(set(_words(one))) >= len(cells)]
    return bool(names) and 2 * len(set(_words(cells))) < len(cells)


def outcome_not_found(rows: Sequence[Sequence[object]], outcome: str | None) -> InputError:
    names = max(map(_words, rows[:HEAD_ROWS]), key=len, default=[])
    problem = f"No column is named {outcome!r}." if outcome else "No row of names was found."
    if not "".join([outcome or "", *names]).isascii():
        problem += f" If the file is not UTF-8, UTF-16 or cp1252 text, give {argument('encoding')}."
    if near := get_close_matches(outcome or "", names, n=1):
        return InputError(f"{problem} Did you mean {near[0]!r}?")
    if outcome and _has_named_rows(rows):
        return InputError(f"{problem} {TRANSPOSE_HINT}")
    listed = ", ".join(repr(name[:60]) for name in names[:12]) + ", ..." * (len(names) > 12)
    return InputError(
        f"{problem}{f' The header seems to hold {listed}.' if names else ''} If the file has no "
        f"header, give {argument('no_header', True)}; if it is below row {HEAD_ROWS}, give "
        f"{argument('skip_rows')}."
    )


def _has_named_rows(rows: Sequence[Sequence[object]]) -> bool:
    """Whether the last rows are each a name, perhaps a description, and then many numbers."""
    last = rows[-3:]
    return len({tidy_name(row[0]) for row in last if row and _words(row[:1])}) == 3 and all(
        len(row) > MIN_ROWS and all(map(fitting_marks, row[2:])) for row in last
    )


def numbered_names(width: int) -> list[str]:
    return [f"x{position}" for position in range(width)]


def settle_unnamed(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Leave out the unnamed columns that are empty or hold row names, and name the others."""
    kept, notes = {}, []
    for position, name in enumerate(frame.columns.tolist()):
        if name:
            kept[position] = name
            continue
        cells = frame.iloc[:, position]
        if cells.isna().all():
            continue
        if not kept and _holds_row_names(cells):
            # Anything but a running number may tell something, so the analysis has to judge it.
            if cells.dtype.kind in "iuf" and cells.is_monotonic_increasing:
                notes.append("row names in the unnamed first column left out")
            else:
                kept[position] = "row names"
        else:
            kept[position] = f"x{position}"
            notes.append(f"unnamed column {position + 1} called x{position}")
    return frame.iloc[:, list(kept)].set_axis(list(kept.values()), axis="columns"), notes


def _holds_row_names(cells: pd.Series) -> bool:
    is_measured = pd.api.types.is_float_dtype(cells) and (cells % 1 != 0).any()
    return cells.is_unique and not is_measured


def _words(row: Sequence[object]) -> list[str]:
    return [
        tidy_name(cell) for cell in row if isinstance(cell, str) and any(map(str.isalpha, cell))
    ]
