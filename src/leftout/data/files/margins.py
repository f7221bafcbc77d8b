"""Rows that would pass for data: empty ones, units above it, and notes and totals below it."""

import re

import numpy as np
import pandas as pd

from leftout.data.phrases import counted
from leftout.data.spellings import fitting_marks
from leftout.errors import InputError

_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|median)\W*", re.IGNORECASE)


def trim_margins(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Leave out the empty rows, and refuse the others that are no data."""
    suspects = frame[frame.iloc[:, 0].isna()]
    empty = suspects.index[suspects.isna().all(axis="columns")]
    frame = frame.drop(empty) if len(empty) else frame
    if len(frame) >= 3:
        _refuse_units_row(frame)
        _refuse_footer(frame)
    return frame, empty_rows_note(len(empty))


def empty_rows_note(count: int) -> list[str]:
    return [f"{counted(count, 'empty row')} skipped"] if count else []


def _refuse_units_row(frame: pd.DataFrame) -> None:
    """Refuse a first row that has no number, and words above two columns of numbers."""
    first, below = frame.iloc[0], frame.iloc[1:]
    filled = np.flatnonzero(first.notna())
    if not all(isinstance(cell, str) and not fitting_marks(cell) for cell in first.iloc[filled]):
        return
    units = [first.iloc[position] for position in filled if _is_numeric(below.iloc[:, position])]
    if len(units) >= 2:
        raise InputError(
            f"Row {frame.index[0]} of the file holds words such as {units[0][:60]!r} above columns "
            "of numbers. If it is a row of units or a second header, delete it."
        )


def _refuse_footer(frame: pd.DataFrame) -> None:
    """Refuse a last row that is a note, or a summary of the rows above it."""
    last, above = frame.iloc[-1], frame.iloc[:-1]
    filled = np.flatnonzero(last.notna())
    for position in filled:
        text = last.iloc[position]
        if not isinstance(text, str) or fitting_marks(text):
            continue
        column = above.iloc[:, position]
        is_note = len(filled) == 1 and frame.shape[1] > 2 and (" " in text or _is_numeric(column))
        if (is_note or _SUMMARY.fullmatch(text)) and not (column == text).any():
            raise footer_error(int(frame.index[-1]), f"begins {text[:60]!r}")
    if _holds_totals(frame):
        raise footer_error(int(frame.index[-1]), "holds the totals of the rows above it")


def footer_error(row: int, evidence: str) -> InputError:
    return InputError(
        f"Row {row} of the file, at the end of the table, looks like a footer: it {evidence}. "
        "Delete the notes and totals below the data."
    )


def _is_numeric(column: pd.Series) -> bool:
    sample = column.dropna().head(100).astype(str)
    return len(sample) > 0 and all(map(fitting_marks, sample))


def _holds_totals(frame: pd.DataFrame) -> bool:
    """Whether two columns end in their own sum. One might do so by chance."""
    numbers = frame.select_dtypes("number")
    top, last = (
        rows.to_numpy(float, na_value=0) for rows in (numbers.iloc[:-1].head(100), numbers.tail(1))
    )
    stands_out = np.abs(last[0]) > np.abs(top).max(axis=0)
    above = numbers.iloc[:-1, stands_out].to_numpy(float, na_value=0)
    is_total = np.isclose(last[0, stands_out], above.sum(axis=0), rtol=1e-6, atol=0)
    return bool((is_total & (np.count_nonzero(above, axis=0) > 5)).sum() >= 2)
