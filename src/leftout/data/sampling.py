"""How the rows were sampled: their weights and their clusters."""

from typing import Any

import numpy as np
import pandas as pd

from leftout.arrays import Floats, Integers
from leftout.data.cells import read_numbers
from leftout.data.frames import as_series
from leftout.data.labels import read_labels
from leftout.data.limits import MIN_ROWS
from leftout.data.phrases import rows
from leftout.errors import InputError

MIN_CLUSTERS = 10
_ENOUGH_CLUSTERS = 30


def read_weights(values: Any, n_rows: int) -> Floats:
    """Return sampling weights. Zeros stay, and the other weights have a mean of 1."""
    return scale_weights(as_series(values, "weights", n_rows))


def read_clusters(values: Any, n_rows: int) -> Integers:
    """Return each row's cluster as a code from 0 up, in order of first appearance."""
    return code_clusters(as_series(values, "clusters", n_rows))


def scale_weights(series: pd.Series) -> Floats:
    """Do the work of `read_weights` on a series that is indexed by row number."""
    numbers = read_numbers(series, "The column of weights", "choose another column")
    if numbers.is_date:
        raise InputError("The weights are dates or times. Choose a column of numbers.")
    weights = numbers.values.astype(float, copy=False)
    for flaw, flawed in (("missing", np.isnan(weights)), ("negative", weights < 0)):
        if flawed.any():
            raise InputError(
                f"The weights are {flaw} in {rows(series.index[flawed])}. Give each row a "
                "positive sampling weight, or 0 to leave it out."
            )
    if not weights.any():
        raise InputError("The weights are all zero. Give rows positive sampling weights.")
    # The sum of very large weights would overflow.
    weights = weights / weights.max()
    return weights / weights[weights > 0].mean()


def code_clusters(series: pd.Series) -> Integers:
    """Do the work of `read_clusters` on a series that is indexed by row number."""
    labels = read_labels(series, "The column of clusters")
    missing = labels.codes < 0
    if missing.any():
        raise InputError(
            f"The clusters are missing in {rows(series.index[missing])}. Give each row a "
            "cluster; a row that stands alone gets a label of its own."
        )
    if len(labels.names) < MIN_CLUSTERS:
        raise InputError(
            f"Too few clusters: {len(labels.names)}. Standard errors need at least "
            f"{MIN_CLUSTERS}. Use a finer unit, or make the column an ordinary factor."
        )
    return pd.factorize(labels.codes)[0]


def sampling_warnings(weights: Floats | None, clusters: Integers | None) -> list[str]:
    """Doubt a design that leaves little independent information."""
    warnings = []
    if weights is not None:
        effective = weights.sum() ** 2 / np.square(weights).sum()
        if effective < min(MIN_ROWS, len(weights) / 2):
            warnings.append(
                f"The weights are so uneven that the rows count as only {effective:.0f}, and the "
                "intervals may be too narrow. Check or trim the largest weights."
            )
    if clusters is not None and (n_clusters := clusters.max() + 1) < _ENOUGH_CLUSTERS:
        warnings.append(
            f"There are only {n_clusters} clusters. With fewer than {_ENOUGH_CLUSTERS} the "
            "intervals may be too narrow: read them as rough."
        )
    return warnings
