"""Turning labels into a factor that a learner can use."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from leftout.arguments import argument
from leftout.data.checks.limits import MAX_LEVELS
from leftout.data.columns.column import Column
from leftout.data.columns.labels import Labels
from leftout.data.phrases import counted, drop_it, quoted
from leftout.errors import InputError

_POOLED = "(other)"
_RARE_ROWS = 5
_RARE_SHARE = 0.05


def pool_rare_levels(labels: Labels, what: str) -> Labels:
    """Join the levels that are too rare to learn from into one, placed last."""
    rare = labels.counts < min(_RARE_ROWS, _RARE_SHARE * len(labels.codes))
    if rare.sum() > 1:
        common = labels.names[~rare]
        pooled = _POOLED
        while pooled in common:
            pooled = f"({pooled})"
        labels = labels.recode(
            np.where(rare, len(common), np.cumsum(~rare) - 1),
            common.append(pd.Index([pooled])),
            f"{rare.sum():,} rare levels in {counted(labels.counts[rare].sum(), 'row')} pooled",
            f"rare levels pooled as {pooled!r}",
        )
    if len(labels.names) > MAX_LEVELS:
        raise InputError(
            f"{what} has {len(labels.names):,} levels; the limit is {MAX_LEVELS:,}. Merge them "
            f"into broader ones, {drop_it()}, or, if it says which rows belong together, use it as "
            f"the clusters ({argument('clusters')})."
        )
    return labels


def require_learnable(columns: Sequence[Column]) -> None:
    """A factor whose levels were all pooled would get an importance of zero, whatever it holds."""
    if names := [one.name for one in columns if one.levels == (_POOLED,)]:
        raise InputError(
            f"The levels of {quoted(names)} are all too rare to learn from, so it could not show "
            f"any importance. Merge them into broader ones, {drop_it()}, or, if it says which rows "
            f"belong together, use it as the clusters ({argument('clusters')})."
        )
