"""Ids that repeat, which say that rows belong together."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from leftout.arrays import Booleans
from leftout.data.columns.identifiers import has_identifier_name, is_whole
from leftout.data.columns.labels import read_labels
from leftout.data.design.units import MIN_CLUSTERS
from leftout.data.sources import Source

_LARGEST_SHARE = 0.25
"""A label with more of the rows stands for "none", or for a kind of row, and not for a subject."""


def repeating_ids(
    frame: pd.DataFrame, index: pd.Index, used: Booleans, spoken_for: Collection[str]
) -> list[Source]:
    """Among the columns, also the dropped ones, and the levels of the table's own `index`."""
    named = {name: frame[name] for name in frame if has_identifier_name(name)}
    for level, name in enumerate(index.names):
        if name is not None and has_identifier_name(str(name)) and str(name) not in frame:
            named[str(name)] = pd.Series(index.get_level_values(level), frame.index)
    found = (
        as_clusters(name, cells, used, in_table=name in frame)
        for name, cells in named.items()
        if name not in spoken_for and _may_be_labels(cells) and not _counts_within_units(cells)
    )
    return [one for one in found if one is not None]


def as_clusters(name: str, cells: pd.Series, used: Booleans, *, in_table: bool) -> Source | None:
    """None unless some rows share a label, among enough labels. A row without one stands alone."""
    codes = read_labels(cells, f"Column {name!r}").codes
    sizes = np.bincount(codes[used & (codes >= 0)], minlength=1)
    if np.count_nonzero(sizes) < MIN_CLUSTERS or not 1 < sizes.max() <= _LARGEST_SHARE * used.sum():
        return None
    alone = codes.max() + 1 + np.arange(len(codes))
    return Source(name, pd.Series(np.where(codes < 0, alone, codes), cells.index), in_table)


def _may_be_labels(cells: pd.Series) -> bool:
    if cells.dtype.kind == "f":
        return is_whole(cells.to_numpy(float, na_value=np.nan))
    return cells.dtype != object or bool(cells.head(100).map(pd.api.types.is_scalar).all())


def _counts_within_units(cells: pd.Series) -> bool:
    """As a child's number in its family does: many rows have the first, and ever fewer the next."""
    if cells.dtype.kind not in "iuf" or cells.isna().all():
        return False
    sizes = cells.value_counts().sort_index().to_numpy()
    return bool((np.diff(sizes) <= 0).all() and sizes[0] > max(len(sizes), 2 * sizes[-1]))
