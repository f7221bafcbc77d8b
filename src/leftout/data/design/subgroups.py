"""The subgroups of rows within which importance is estimated."""

import numpy as np
import pandas as pd

from leftout.arguments import argument
from leftout.data.checks.limits import MAX_SUBGROUPS, MIN_ROWS
from leftout.data.columns.cells import Numbers, read_cells
from leftout.data.columns.identifiers import is_whole
from leftout.data.columns.labels import Labels, read_levels
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.design.units import MIN_CLUSTERS
from leftout.data.outcomes.outcome import Outcome
from leftout.data.outcomes.overlap import require_both_arms
from leftout.data.outcomes.treatment import Effect
from leftout.data.phrases import counted, quoted
from leftout.data.sample import Subgroups
from leftout.errors import InputError
from leftout.notices import Cause, Notice

_MOST_WHOLE_NUMBERS = 20
_MOST_OTHER_NUMBERS = 10
_FEWEST_BLOCKS = 4
"""Fewer than of clusters: a period, such as the years after a reform, has only some of them."""
_MERGE = "Merge it with another subgroup, or make its cells missing to leave it out of them."


def read_subgroups(
    series: pd.Series, name: str, outcome: Outcome, design: SamplingDesign, *, is_factor: bool
) -> Subgroups:
    """Read `by`, and check that each subgroup can be analysed by itself."""
    what = argument("by", name)
    labels = read_levels(series, what) if is_factor else _read_discrete(series, what)
    if not 2 <= len(labels.names) <= MAX_SUBGROUPS:
        raise InputError(
            f"{what} has {counted(len(labels.names), 'value')}, and must have from 2 to "
            f"{MAX_SUBGROUPS}. Choose a column that splits the rows into a few subgroups."
        )
    if small := labels.names[labels.counts < MIN_ROWS].tolist():
        raise InputError(
            f"{what} has a subgroup that is too small: {quoted(small)}, with as few as "
            f"{counted(labels.counts.min(), 'row')}. Each needs at least {MIN_ROWS}. {_MERGE}"
        )
    for code, label in enumerate(labels.names):
        inside = labels.codes == code
        if isinstance(outcome, Effect):
            require_both_arms(outcome, design.within(inside), f" in subgroup {label!r} of {what}")
        if np.ptp(outcome.summary[inside]) == 0:
            raise InputError(
                f"The outcome is constant in subgroup {label!r} of {what}, so there is nothing "
                f"to predict there. {_MERGE}"
            )
        for way in design.within(inside).ways:
            unit, needed = ("block", _FEWEST_BLOCKS) if way.ordered else ("cluster", MIN_CLUSTERS)
            if way.n_clusters is not None and way.n_clusters < needed:
                found = counted(way.n_clusters, unit) + " of the order" * way.ordered
                raise InputError(
                    f"Subgroup {label!r} of {what} is too small: it has {found}, and needs at "
                    f"least {needed}. {_MERGE}"
                )
    return Subgroups(name, labels.codes, tuple(labels.names))


def subgroup_notices(subgroups: Subgroups | None) -> list[Notice]:
    """Count the rows that are in no subgroup."""
    if subgroups is None or not (outside := int((subgroups.codes < 0).sum())):
        return []
    return [Notice.of(Cause.OUTSIDE_SUBGROUPS, [subgroups.name], n_rows=outside)]


def _read_discrete(series: pd.Series, what: str) -> Labels:
    cells = read_cells(series, what, "make it a column of labels")
    if not isinstance(cells, Numbers):
        return cells
    n_values = pd.Series(cells.values).nunique()
    if n_values > (_MOST_WHOLE_NUMBERS if is_whole(cells.values) else _MOST_OTHER_NUMBERS):
        raise InputError(
            f"{what} is continuous, with {n_values:,} values. Bin it into a few ranges first, "
            "such as 'under 65' and '65 and up'. If the numbers are "
            f"codes, declare the column a factor ({argument('categorical')})."
        )
    written = series.where(~np.isnan(cells.values)) if cells.is_date else pd.Series(cells.values)
    return read_levels(written, what)
