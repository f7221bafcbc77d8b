"""How the rows were sampled: their weights and their clusters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from leftout.arguments import argument
from leftout.arrays import Floats, Integers
from leftout.data.checks.limits import MIN_ROWS
from leftout.data.columns.cells import read_numbers
from leftout.data.columns.labels import read_labels
from leftout.data.frames import as_series
from leftout.data.phrases import rows
from leftout.errors import InputError
from leftout.notices import Cause, Notice

MIN_CLUSTERS = 10
_ENOUGH_CLUSTERS = 30


def read_weights(values: Any, n_rows: int) -> Floats:
    """Return sampling weights. Zeros stay, and the other weights have a mean of 1."""
    return scale_weights(as_series(values, "weights", n_rows))


def read_clusters(values: Any, n_rows: int) -> Integers:
    """Return each row's cluster as a code from 0 up, in order of first appearance."""
    clusters = cells_of([code_cluster_column(as_series(values, "clusters", n_rows))])
    require_clusters(clusters, has_strata=False)
    return clusters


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


def code_strata(series: pd.Series) -> Integers:
    return _codes(series, "strata", "Give each row its stratum.")


def code_cluster_column(series: pd.Series) -> Integers:
    advice = "Give each row a cluster; a row that stands alone gets a label of its own."
    return _codes(series, "clusters", advice)


def cells_of(columns: Sequence[Integers], strata: Integers | None = None) -> Integers:
    """Rows are in one cell if they agree in their stratum and in all the columns of codes."""
    cells = np.zeros(len(columns[0]), dtype=int) if strata is None else strata
    for codes in columns:
        cells = pd.factorize(cells * (codes.max() + 1) + codes)[0]
    return cells


def require_clusters(clusters: Integers, *, has_strata: bool) -> None:
    if (count := clusters.max() + 1) < MIN_CLUSTERS:
        nested = f" If they are numbered within strata, give those ({argument('strata')})."
        raise InputError(
            f"Too few clusters: {count}. Standard errors need at least {MIN_CLUSTERS}."
            f"{nested * (not has_strata)} Otherwise use a finer unit, or make the column an "
            f"ordinary factor, and give {argument('clusters', False)}."
        )


def stratum_notices(strata: Integers, clusters: Integers | None, name: str) -> list[Notice]:
    units = np.bincount(
        strata if clusters is None else strata[np.unique(clusters, return_index=True)[1]]
    )
    if (units - 1).sum() < MIN_CLUSTERS - 1:
        raise InputError(
            f"The {len(units):,} strata of {name!r} hold {units.sum():,} sampling units, which "
            "leaves too few to compare within strata. Merge strata, or leave them out."
        )
    if not (lone := int((units == 1).sum())):
        return []
    return [Notice.of(Cause.LONE_STRATA, [name], count=lone, total=len(units))]


def _codes(series: pd.Series, what: str, advice: str) -> Integers:
    codes = read_labels(series, f"The column of {what}").codes
    if (missing := codes < 0).any():
        named = "" if series.name is None else f" ({series.name!r})"
        raise InputError(
            f"The {what} are missing in {rows(series.index[missing])}{named}. {advice}"
        )
    return codes


def require_even_enough(weights: Floats) -> None:
    effective = weights.sum() ** 2 / np.square(weights).sum()
    if effective < min(MIN_ROWS, len(weights) / 2):
        raise InputError(
            f"The weights are so uneven that the rows count as only {effective:.0f}, and at least "
            f"{MIN_ROWS} are needed. Check or trim the largest weights."
        )


def few_clusters(clusters: Integers | None) -> list[Notice]:
    if clusters is None or (count := int(clusters.max()) + 1) >= _ENOUGH_CLUSTERS:
        return []
    return [Notice.of(Cause.FEW_CLUSTERS, count=count, enough=_ENOUGH_CLUSTERS)]
