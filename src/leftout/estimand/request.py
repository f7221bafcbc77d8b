"""Which groups of a sample's columns are asked about, and in which subgroups of its rows."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from leftout.arguments import argument
from leftout.data.checks import limits
from leftout.data.columns.groups import named_groups
from leftout.data.columns.names import ColumnNames
from leftout.data.design.subgroups import read_subgroups
from leftout.data.frames import as_series, numbered_from_one, require_same_index
from leftout.data.sample import Sample, Subgroups
from leftout.data.sources import source_of
from leftout.errors import InputError
from leftout.estimand.groups import locate_groups


@dataclass(frozen=True)
class Request:
    groups: dict[str, tuple[int, ...]]
    """Each term's positions among the sample's columns."""
    subgroups: Subgroups | None = None

    def __post_init__(self) -> None:
        n_subgroups = len(self.subgroups.labels) if self.subgroups else 0
        n_groups = sum(len(positions) > 1 for positions in self.groups.values())
        limits.require_group_count(n_groups, n_subgroups)
        limits.require_estimate_count(len(self.groups), n_subgroups)

    @classmethod
    def read(cls, sample: Sample, groups: Any, by: Any, *, each: bool = False) -> "Request":
        """From the user's arguments. `each` adds every single column after the named groups."""
        subgroups = None if by is None else subgroups_of(sample, by)
        return cls(_groups(sample, groups, each=each or groups is None), subgroups)

    def changed(self, sample: Sample, groups: Any, by: Any) -> "Request":
        """With the arguments of a later question. None keeps a part, and `by=False` drops it."""
        request = self
        if by is not None:
            request = replace(request, subgroups=None if by is False else subgroups_of(sample, by))
        if groups is not None:
            request = replace(request, groups=_groups(sample, groups, each=False))
        return request


def positions_in(sample: Sample, columns: Any, where: str) -> list[int]:
    """The places among a sample's features of columns that the user names."""
    names = ColumnNames(sample.table.columns.tolist()).find_all(columns, where)
    position = {column.name: at for at, column in enumerate(sample.columns)}
    _require_features(sample, set(names) - position.keys(), where)
    return [position[name] for name in names]


def _require_features(sample: Sample, unused: set[str], where: str) -> None:
    for reading in sample.readings if unused else ():
        if reading.name in unused:
            raise InputError(
                f"Column {reading.name!r} cannot be in {where}: the fit did not use it "
                f"({reading.role}). To keep a column that was set aside, name it in fit's groups."
            )


def _groups(sample: Sample, groups: Any, *, each: bool) -> dict[str, tuple[int, ...]]:
    named = named_groups(groups, ColumnNames(sample.table.columns.tolist()))
    features = [column.name for column in sample.columns]
    known = set(features)
    for name, columns in named.items():
        _require_features(sample, set(columns) - known, f"group {name!r}")
    located = locate_groups(named, features, each=each)
    return {
        name: own
        for name, own in located.items()
        if name in named or name not in sample.adjusted_for
    }


def subgroups_of(sample: Sample, by: Any) -> Subgroups:
    if sample.source_rows is not None and not pd.api.types.is_scalar(by):
        count = int(sample.source_rows.max()) + 1
        require_same_index(X=sample.table[:count], by=by)
        by = as_series(by, "by", count).iloc[sample.source_rows].set_axis(sample.table.index)
    require_same_index(X=sample.table, by=by)
    source = source_of(
        by, "by", numbered_from_one(sample.table), ColumnNames(sample.table.columns.tolist())
    )
    dropped = {reading.name for reading in sample.readings if reading.role == "dropped"}
    if source.name in dropped and source.series.isna().all():
        raise InputError(
            f"The fit keeps nothing of {source.name!r}, which was dropped. Give the subgroups' "
            f"values themselves as {argument('by')}."
        )
    factors = {reading.name for reading in sample.readings if reading.role == "factor"}
    return read_subgroups(
        source.series[sample.used],
        source.name,
        sample.outcome,
        sample.design,
        is_factor=source.in_table and source.name in factors,
    )
