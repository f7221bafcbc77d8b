"""New cells in the type and the spelling of the fit's own, which a user's estimator expects."""

from typing import Any

import numpy as np
import pandas as pd

from leftout.arrays import Floats
from leftout.data.columns.column import Column
from leftout.data.columns.identifiers import is_whole
from leftout.data.columns.labels import read_labels
from leftout.data.columns.rereading import match_labels


def typed_like(own: pd.Series, fitted: Column, given: pd.Series, values: Floats) -> Any:
    """The cells `given`, which were read as `values`, in the form of `own`, the fit's cells.

    Where the fit had no gaps, its typical cell fills them, since the estimator may refuse them.
    """
    gaps = np.isnan(values)
    cells = _levels_like(own, fitted, given, values) if fitted.levels else None
    if cells is None:
        cells = _numbers_like(own, given, values)
    if not gaps.any():
        return _narrowed(cells, own).array
    if np.isnan(fitted.values).any():
        filler = np.argmax(np.isnan(fitted.values))
    elif fitted.levels:
        filler = np.argmax(fitted.values == np.bincount(fitted.values.astype(int)).argmax())
    else:
        filler = np.argsort(fitted.values)[len(own) // 2]
    return _narrowed(cells.mask(gaps, own.iloc[filler]), own).array


def _levels_like(own: pd.Series, fitted: Column, given: pd.Series, values: Floats) -> pd.Series:
    """Each cell is one of the fit's: with the same label, or else with the same level."""
    known, labels = read_labels(own, fitted.name), read_labels(given, fitted.name)
    donors = _first_rows(fitted.values, values)
    matches = np.append(match_labels(labels.names, known.names), -1)[labels.codes]
    donors[matches >= 0] = _first_rows(known.codes, matches[matches >= 0])
    return own.iloc[donors].reset_index(drop=True)


def _first_rows(column: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    distinct, first = np.unique(column, return_index=True)
    return first[np.searchsorted(distinct, wanted).clip(max=len(distinct) - 1)]


def _numbers_like(own: pd.Series, given: pd.Series, values: Floats) -> pd.Series:
    given = given.reset_index(drop=True)
    if own.dtype.kind in "biuf":
        return pd.Series(values, dtype=float)
    if own.dtype.kind not in "mM" or given.dtype == own.dtype:
        return given.astype(object) if given.dtype != own.dtype else given
    elapsed = pd.to_timedelta(pd.Series(values), unit="D").dt.round("ms")
    if own.dtype.kind == "m":
        return elapsed
    return (pd.Timestamp(0, tz="UTC") + elapsed).dt.tz_convert(own.dt.tz)


def _narrowed(cells: pd.Series, own: pd.Series) -> pd.Series:
    """In the fit's type, unless that is one of whole numbers and would change a value."""
    if own.dtype.kind in "biu" and cells.dtype.kind == "f":
        limits = (
            np.iinfo(getattr(own.dtype, "numpy_dtype", own.dtype))
            if own.dtype.kind != "b"
            else None
        )
        low, high = (limits.min, limits.max) if limits else (0, 1)
        if not (is_whole(cells.to_numpy()) and cells.dropna().between(low, high).all()):
            return cells
    return cells.astype(own.dtype)
