"""Finding a fit's columns in a table of new rows."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from leftout.data.columns.patterns import tidy_name
from leftout.data.frames import as_frame, as_series, has_column_names, require_same_index
from leftout.data.phrases import counted, quoted
from leftout.errors import InputError


def under_known_names(X: Any, layouts: Sequence[Sequence[str]]) -> pd.DataFrame:
    """New rows as a frame whose columns have the names that they had in the fit.

    `layouts` are the lists of columns that a table without names may hold, the longest first.
    """
    X = _as_table(X)
    frame = as_frame(X)
    if not len(frame):
        raise InputError("The new table has no rows.")
    known = layouts[0]
    if has_column_names(X) or (isinstance(X, pd.DataFrame) and set(frame) & set(known)):
        return frame.set_axis(_respelt(frame.columns.tolist(), known), axis=1)
    for layout in layouts:
        if len(layout) == frame.shape[1]:
            return frame.set_axis(list(layout), axis=1)
    raise InputError(
        f"The new rows have {counted(frame.shape[1], 'column')} without names, and the fit had "
        f"{len(known):,}: {quoted(known)}. Give the same columns in the same order, or a frame "
        "with names."
    )


def _as_table(X: Any) -> Any:
    """A single row may be a Series, a dict or a flat list, and several a dict or list of dicts."""
    if isinstance(X, pd.Series):
        return X.to_frame().T.infer_objects()
    if isinstance(X, Mapping):
        X = _aligned(X)
        columns = {name: _cells(name, cells) for name, cells in X.items()}
        if len(set(map(len, columns.values()))) > 1:
            raise InputError("The new columns differ in length. Give each one value for each row.")
        return pd.DataFrame(columns).reset_index(drop=True)
    if isinstance(X, list | tuple) and X and isinstance(X[0], Mapping):
        return pd.DataFrame(X)
    if isinstance(X, list | tuple) and X and np.ndim(X[0]) == 0:
        return [X]
    return X[None] if isinstance(X, np.ndarray) and X.ndim == 1 and not X.dtype.names else X


def _aligned(columns: Mapping[str, Any]) -> Mapping[str, Any]:
    """As in a frame, the index says which values of several Series belong to one row."""
    series = {name: one for name, one in columns.items() if isinstance(one, pd.Series)}
    first = next(iter(series.values()), None)
    if first is not None and first.index.is_unique and len(series) == len(columns):
        is_same = (
            len(one) == len(first) and first.index.isin(one.index).all() for one in series.values()
        )
        if all(is_same):
            return {name: one.loc[first.index] for name, one in series.items()}
    require_same_index(**{f"X[{name!r}]": one for name, one in series.items()})
    return columns


def _cells(name: str, cells: Any) -> pd.Series:
    return as_series([cells] if np.ndim(cells) == 0 else cells, f"Column {name!r}")


def _respelt(names: Collection[str], known: Collection[str]) -> list[str]:
    """A name that differs from an absent one only in case or padding stands for it."""
    absent = {_folded(name): name for name in set(known) - set(names)}
    if not absent:
        return list(names)
    ambiguous = Counter(map(_folded, names)) - Counter(absent.keys())
    ambiguous += Counter(map(_folded, known)) - Counter(absent.keys())
    return [
        name if _folded(name) in ambiguous else absent.get(_folded(name), name) for name in names
    ]


def _folded(name: str) -> str:
    return tidy_name(name).casefold()
