"""Arguments with one value for each row, which may be columns of the table."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from leftout.data.checks import limits
from leftout.data.columns.names import ColumnNames
from leftout.data.design.folds import gives_splits
from leftout.data.frames import as_series
from leftout.data.outcomes.survival import Survival, refuse_structured


class Source(NamedTuple):
    name: str
    series: pd.Series
    """Indexed by row number."""
    in_table: bool
    is_recoded: bool = False
    """Whether it has the name of a column, and other values."""


def source_of(value: Any, argument: str, frame: pd.DataFrame, names: ColumnNames) -> Source:
    # A tuple names a column of a MultiIndex, unless it is long enough to hold the values.
    is_label = isinstance(value, tuple) and len(value) < limits.MIN_ROWS
    if is_label or isinstance(value, str | int | float | np.integer):
        name = names.find(value, "the outcome" if argument == "y" else argument)
        return Source(name, frame[name], in_table=True)
    series = as_series(value, argument, len(frame))
    if series.name is None:
        return Source(argument, series, in_table=False)
    name = str(series.name)
    # In importance(table, table["outcome"]) the outcome must not predict itself.
    is_same = name in frame and series.equals(frame[name])
    return Source(name, series, is_same, is_recoded=name in frame and not is_same)


def by_argument(y: Any, clusters: Any, folds: Any, **others: Any) -> list[tuple[str, Any]]:
    """Every argument that gives a value for each row. Several may give the clusters."""
    refuse_structured(y)
    given = [("time", y.time), ("event", y.event)] if isinstance(y, Survival) else [("y", y)]
    if isinstance(y, Survival) and y.start is not None:
        given.append(("start", y.start))
    if isinstance(clusters, pd.DataFrame):
        given += [("clusters", cells) for _, cells in clusters.items()]
    elif isinstance(clusters, list) and 0 < len(clusters) < limits.MIN_ROWS:
        given += [("clusters", one) for one in clusters]
    else:
        others["clusters"] = clusters
    has_labels = hasattr(folds, "__len__") and not (hasattr(folds, "split") or gives_splits(folds))
    if isinstance(folds, str) or has_labels:
        others["folds"] = folds
    return given + [
        (argument, value)
        for argument, value in others.items()
        if value is not None and value is not False
    ]
