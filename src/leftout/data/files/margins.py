"""Rows that would pass for data: empty ones, units above it, notes below it, and summaries."""

import re

import numpy as np
import pandas as pd

from leftout.arguments import argument
from leftout.arrays import Floats
from leftout.data.checks.far_rows import far_rows
from leftout.data.columns.spellings import fitting_marks
from leftout.data.phrases import counted, joined
from leftout.errors import InputError

_SUMMARY = re.compile(r"(grand |sub.?)?(totals?|sum|mean|average|median)\W*", re.IGNORECASE)
_EDGE_ROWS = 4
_ROUNDING = 0.05
"""How far, in standard deviations, a rounded summary may be from the exact one."""


def trim_margins(frame: pd.DataFrame, rows_above: int) -> tuple[pd.DataFrame, list[str]]:
    """Leave out the empty rows, and refuse the others that are no data."""
    suspects = frame[frame.iloc[:, 0].isna()]
    empty = suspects.index[suspects.isna().all(axis="columns")]
    frame = frame.drop(empty) if len(empty) else frame
    notes = empty_rows_note(len(empty))
    if len(frame) >= 3:
        _refuse_further_header(frame, rows_above)
        notes += _refuse_summaries(frame)
        _refuse_note(frame)
    return frame, notes


def empty_rows_note(count: int) -> list[str]:
    return [f"{counted(count, 'empty row')} skipped"] if count else []


def footer_error(row: int, evidence: str) -> InputError:
    return InputError(
        f"Row {row} of the file, at the end of the table, looks like a footer: it {evidence}. "
        "Delete the notes and totals below the data."
    )


def _refuse_further_header(frame: pd.DataFrame, rows_above: int) -> None:
    """Refuse first rows that have no number, and words above two columns of numbers."""
    top = frame.iloc[: min(_EDGE_ROWS, len(frame) - 2)]
    n_rows = int(np.cumprod([all(map(_is_word, row.dropna())) for _, row in top.iterrows()]).sum())
    above = frame.iloc[0].notna() if n_rows else ()
    units = [
        frame.iat[0, at] for at in np.flatnonzero(above) if _is_numeric(frame.iloc[n_rows:, at])
    ]
    if len(units) >= 2:
        raise InputError(
            f"Row {frame.index[0]} of the file holds words such as {units[0][:60]!r} above columns "
            "of numbers. If the header goes on with units or questions, give the number of rows "
            f"above the data: {argument('header_rows', rows_above + n_rows)}."
        )


def _refuse_summaries(frame: pd.DataFrame) -> list[str]:
    """Refuse rows that are a summary of the others, and note any that are only labelled so."""
    is_numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes.tolist()])
    numbers = frame.iloc[:, is_numeric].to_numpy(float, na_value=np.nan).T
    texts = frame.iloc[:, ~is_numeric]
    found = far_rows(list(numbers), len(frame))
    if found.any():
        n_sums = sum(np.isclose(one[found], np.nansum(one[~found])).any() for one in numbers)
        words = " ".join(filter(_is_word, texts[found].to_numpy().ravel())).split()
        found &= n_sums >= 2 or any(map(_SUMMARY.fullmatch, words))
    # A mean does not stand apart, so it is known by a label where people put one.
    edges = [] if is_numeric[0] else [0, *range(-min(_EDGE_ROWS, len(frame)), 0)]
    places = [*((row, 0) for row in edges), *((-1, at) for at in range(texts.shape[1]))]
    notes = []
    for row, column in places:
        cells = texts.iloc[:, column]
        label = cells.iloc[row]
        # An "average" that other rows have too is a level.
        if isinstance(label, str) and _SUMMARY.fullmatch(label) and (cells == label).sum() == 1:
            if _is_an_observation(numbers, texts, row):
                notes.append(f"row {frame.index[row]}, with {label!r}, read as data")
            else:
                found[row] = True
    if found.any():
        raise InputError(
            f"The file seems to hold totals or another summary in row{'s' * int(found.sum() > 1)} "
            f"{joined(frame.index[found])}. Delete every row that is not an observation."
        )
    return list(dict.fromkeys(notes))


def _is_an_observation(numbers: Floats, texts: pd.DataFrame, row: int) -> bool:
    """Whether the other cells of a row show that its label, such as the firm "Total", is a name.

    Most of those of a summary are missing, are in the middle of the other rows, or are sums.
    """
    own, others = numbers[:, row], pd.DataFrame(np.delete(numbers, row, axis=1).T)
    near = _ROUNDING * others.std().to_numpy()
    is_mean, is_sum = (abs(own - one.to_numpy()) <= near for one in (others.mean(), others.sum()))
    # In a column of a few values, many rows hold the median, so it proves nothing.
    is_median = (abs(own - others.median()) <= near) & (others.nunique() > 2)
    is_beyond = (own > others.max()) | (own < others.min())
    is_like_summary = np.isnan(own) | is_mean | is_sum | is_median | is_beyond
    n_like_summary = is_like_summary.sum() + texts.iloc[row].isna().sum()
    return bool(2 * n_like_summary < len(own) + texts.shape[1] - 1)


def _refuse_note(frame: pd.DataFrame) -> None:
    """Refuse a last row with nothing but a remark."""
    filled = np.flatnonzero(frame.iloc[-1].notna())
    text, above = frame.iat[-1, filled[0]], frame.iloc[:-1, filled[0]]
    is_alone = len(filled) == 1 and frame.shape[1] > 2 and _is_word(text)
    if is_alone and (" " in text or _is_numeric(above)) and not (above == text).any():
        raise footer_error(int(frame.index[-1]), f"begins {text[:60]!r}")


def _is_word(cell: object) -> bool:
    return isinstance(cell, str) and not fitting_marks(cell)


def _is_numeric(column: pd.Series) -> bool:
    sample = column.dropna().head(100).astype(str)
    return len(sample) > 0 and all(map(fitting_marks, sample))
