"""Which columns give the clusters of a table: those that were named, or ids that repeat."""

from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from leftout.arrays import Booleans
from leftout.data.design.subjects import repeating_ids
from leftout.data.outcomes.landmarks import SUBJECT, Followed, Given
from leftout.data.sources import Source
from leftout.notices import Cause, Notice


class Clustering(NamedTuple):
    sources: list[Source]
    named: list[Source]
    """Also those that only said which rows are one subject's."""
    is_vouched_for: bool
    """Whether the user has said how the rows were drawn."""
    notices: list[Notice]


def clusters_of(
    given: Given,
    followed: Followed | None,
    frame: pd.DataFrame,
    index: pd.Index,
    used: Booleans,
    spoken_for: Collection[str],
    is_independent: bool,
) -> Clustering:
    """A column that is `spoken_for` is no id, and the table's own `index` may hold one."""
    named = [one for use, one in given if use == "clusters"]
    is_vouched_for = is_independent or bool(named)
    found = followed.subjects if followed else []
    if not is_vouched_for and not followed:
        found = repeating_ids(frame, index, used, spoken_for)
    named = named + found
    # Subjects that are left with one row each are no clusters.
    sources = [one for one in named if not followed or one.series[used].duplicated().any()]
    ids = [
        one.name for one in sources if any(one is other for other in found) and one.name != SUBJECT
    ]
    notices = [Notice.of(Cause.CLUSTERS_FROM_COLUMN, ids)] * bool(ids)
    return Clustering(
        sources, named, is_vouched_for, notices + (followed.notices if followed else [])
    )
