"""From the user's table and arguments to a checked `Sample`, before any training."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from leftout.arrays import Booleans
from leftout.data import limits
from leftout.data.copies import keep_copies_together
from leftout.data.design import SamplingDesign
from leftout.data.frames import as_frame, as_series, numbered_from_one, require_same_index
from leftout.data.misreadings import misreading_warnings
from leftout.data.names import ColumnNames
from leftout.data.normal_ranges import read_normal_ranges, with_normal_range
from leftout.data.outcome import is_missing, outcome_warnings, read_outcome_cells, type_outcome
from leftout.data.phrases import counted, quoted
from leftout.data.roles import Request, Role, assign_role
from leftout.data.sample import ColumnReading, Outcome, Sample
from leftout.data.sampling import code_clusters, sampling_warnings, scale_weights
from leftout.data.subgroups import read_subgroups
from leftout.errors import InputError
from leftout.estimand.groups import locate_groups, read_groups

_USE = {
    "outcome": "the outcome",
    "weights": "the weights",
    "clusters": "the clusters",
    "dropped": "a dropped column",
}


class _Source(NamedTuple):
    """An argument with one value per row, which may be a column of the table."""

    name: str
    series: pd.Series
    in_table: bool


def prepare(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    each: bool = False,
    by: Any = None,
    weights: Any = None,
    clusters: Any = None,
    keep: Any = None,
    drop: Any = None,
    categorical: Any = None,
    numeric: Any = None,
    outcome_type: str = "auto",
    normal_ranges: Any = None,
) -> Sample:
    """Check and read the arguments of `leftout.importance`.

    `each` adds every single feature after the named groups, and `keep` names the only features.
    Doubts go into `Sample.warnings`.
    Columns of floats are not copied, so their values may be read-only, strided or float32.
    """
    frame = as_frame(X)
    require_same_index(X=X, y=y, weights=weights, clusters=clusters, by=by)
    limits.require_enough_rows(len(frame))
    table, frame = frame, numbered_from_one(frame)
    names = ColumnNames(frame.columns)
    target = _source(y, "y", frame, names)
    weighting = None if weights is None else _source(weights, "weights", frame, names)
    clustering = None if clusters is None else _source(clusters, "clusters", frame, names)
    splitting = None if by is None else _source(by, "by", frame, names)
    named_groups = read_groups(groups, names)
    ranges = read_normal_ranges(normal_ranges, names)
    sources = {"outcome": target, "weights": weighting, "clusters": clustering}
    kept = names.find_all(keep, "keep")
    not_kept = [] if keep is None else frame.columns.difference(kept)
    reserved = _reserve(sources, [*names.find_all(drop, "drop"), *not_kept])
    requests: dict[str, Request] = dict.fromkeys(kept, "keep")
    requests |= _requests(names, reserved, named_groups, ranges, categorical, numeric)
    if splitting and splitting.in_table:
        requests.setdefault(splitting.name, "keep")

    cells = read_outcome_cells(target.series, target.name, outcome_type)
    used = ~is_missing(cells)
    n_missing = int((~used).sum())
    limits.require_enough_rows(int(used.sum()), n_missing)
    row_weights = None
    if weighting:
        row_weights = scale_weights(weighting.series[used])
        used[used] = row_weights > 0
        row_weights = row_weights[row_weights > 0]
    n_dropped = int((~used).sum())
    limits.require_enough_rows(int(used.sum()), n_dropped)
    outcome = type_outcome(cells, used, target.name, outcome_type)
    given_clusters = code_clusters(clustering.series[used]) if clustering else None
    subgroups = None
    if splitting:
        is_factor = splitting.in_table and requests[splitting.name] == "categorical"
        subgroups = read_subgroups(
            splitting.series[used], splitting.name, outcome, given_clusters, is_factor=is_factor
        )

    roles = _assign_roles(frame, used, reserved, requests, ranges)
    columns = tuple(role.column for role in roles.values() if role.column)
    features = [column.name for column in columns]
    located = locate_groups(named_groups, features, each=each or groups is None)
    limits.require_group_count(len(located), len(subgroups.labels) if subgroups else 0)
    row_clusters, copy_warnings = keep_copies_together(
        [outcome.values, *(column.values for column in columns)], given_clusters
    )

    readings = {name: ColumnReading(name, role) for name, role in reserved.items()}
    readings |= {name: role.reading for name, role in roles.items()}
    outcome_reading = ColumnReading(
        target.name, "outcome", n_missing, _describe(outcome, cells.note), cells.change
    )
    if target.in_table:
        readings[target.name] = outcome_reading
    return Sample(
        columns=columns,
        outcome=outcome,
        groups=located,
        design=SamplingDesign.of(
            np.ones(len(outcome.values)) if row_weights is None else row_weights, row_clusters
        ),
        table=table,
        used=used,
        subgroups=subgroups,
        readings=(
            *(readings[name] for name in frame.columns),
            *(() if target.in_table else (outcome_reading,)),
        ),
        rows_dropped=n_dropped,
        warnings=(
            *_dropped_row_warnings(target.name, n_missing, n_dropped - n_missing),
            *filter(None, [cells.doubt]),
            *outcome_warnings(outcome),
            *(warning for role in roles.values() for warning in role.warnings),
            *misreading_warnings(roles.values(), outcome, frame.index[used]),
            *(role.repeats for role in roles.values() if role.repeats and not clustering),
            *copy_warnings,
            *sampling_warnings(row_weights, row_clusters if clustering else None),
        ),
        weights_name=weighting.name if weighting else None,
        clusters_name=clustering.name if clustering else None,
    )


def asked_of(sample: Sample, groups: Any, by: Any) -> Sample:
    """The sample with the groups and subgroups of a later question, where they are given."""
    names, features = ColumnNames(sample.table.columns), [one.name for one in sample.columns]
    if groups is not None:
        named = read_groups(groups, names)
        for name, columns in named.items():
            positions_in(sample, columns, f"group {name!r}")
        sample = replace(sample, groups=locate_groups(named, features, each=False))
    if by is False:
        sample = replace(sample, subgroups=None)
    elif by is not None:
        require_same_index(X=sample.table, by=by)
        source = _source(by, "by", numbered_from_one(sample.table), names)
        is_factor = (source.name, "factor") in ((one.name, one.role) for one in sample.readings)
        subgroups = read_subgroups(
            source.series[sample.used],
            source.name,
            sample.outcome,
            sample.design.clusters,
            is_factor=is_factor and source.in_table,
        )
        sample = replace(sample, subgroups=subgroups)
    limits.require_group_count(
        len(sample.groups), len(sample.subgroups.labels) if sample.subgroups else 0
    )
    return sample


def positions_in(sample: Sample, columns: Any, where: str) -> list[int]:
    """The places among a sample's features of columns that the user names."""
    position = {one.name: at for at, one in enumerate(sample.columns)}
    names = ColumnNames(sample.table.columns).find_all(columns, where)
    for reading in sample.readings:
        if reading.name in names and reading.name not in position:
            raise InputError(
                f"Column {reading.name!r} cannot be in {where}: the fit did not use it "
                f"({reading.role}). To keep a column that was set aside, name it in fit's groups."
            )
    return [position[name] for name in names]


def _source(value: Any, argument: str, frame: pd.DataFrame, names: ColumnNames) -> _Source:
    # A tuple names a column of a MultiIndex, unless it is long enough to hold the values.
    is_label = isinstance(value, tuple) and len(value) < limits.MIN_ROWS
    if is_label or isinstance(value, str | int | np.integer):
        name = names.find(value, "the outcome" if argument == "y" else argument)
        return _Source(name, frame[name], in_table=True)
    series = as_series(value, argument, len(frame))
    if series.name is None:
        return _Source(argument, series, in_table=False)
    name = str(series.name)
    # In importance(table, table["outcome"]) the outcome must not predict itself.
    return _Source(name, series, in_table=name in frame and series.equals(frame[name]))


def _reserve(sources: Mapping[str, _Source | None], dropped: Iterable[str]) -> dict[str, str]:
    """Return the role of each column that is no feature because it has another use."""
    reserved: dict[str, str] = {}
    for role, source in sources.items():
        if source and source.in_table and reserved.setdefault(source.name, role) != role:
            raise InputError(
                f"Column {source.name!r} cannot be both {_USE[reserved[source.name]]} and "
                f"{_USE[role]}. Choose another column for one of them."
            )
    return dict.fromkeys(dropped, "dropped") | reserved


def _requests(
    names: ColumnNames,
    reserved: Mapping[str, str],
    groups: Mapping[str, list[str]],
    ranges: Iterable[str],
    categorical: Any,
    numeric: Any,
) -> dict[str, Request]:
    """Collect what the user asked of each column, and refuse contradictions."""
    factors = names.find_all(categorical, "categorical")
    numbers = names.find_all(numeric, "numeric")
    if both := sorted(set(factors) & set(numbers)):
        raise InputError(f"{quoted(both)} cannot be both categorical and numeric. Choose one.")
    mentions: list[tuple[str, Iterable[str], Request]] = [
        *((f"group {name!r}", columns, "keep") for name, columns in groups.items()),
        ("normal_ranges", ranges, "keep"),
        ("categorical", factors, "categorical"),
        ("numeric", numbers, "numeric"),
    ]
    requests: dict[str, Request] = {}
    for where, columns, request in mentions:
        for name in columns:
            if name in reserved:
                is_typed_outcome = reserved[name] == "outcome" and request != "keep"
                raise InputError(
                    f"Column {name!r} is {_USE[reserved[name]]}, so it cannot be in {where}. "
                    "Take it out of there"
                    + (", and use `outcome_type=` or --outcome-type." if is_typed_outcome else ".")
                )
            requests[name] = request
    return requests


def _assign_roles(
    frame: pd.DataFrame,
    used: Booleans,
    reserved: Mapping[str, str],
    requests: Mapping[str, Request],
    ranges: Mapping[str, tuple[float, float]],
) -> dict[str, Role]:
    all_used = bool(used.all())
    n_copied = sum(
        name not in reserved and not (all_used and dtype in (np.float32, np.float64))
        for name, dtype in frame.dtypes.items()
    )
    limits.require_memory(8 * int(used.sum()) * n_copied, "Reading the table")
    roles = {}
    for name, series in frame.items():
        if name not in reserved:
            role = assign_role(
                name, series if all_used else series[used], requests.get(name, "auto")
            )
            roles[name] = with_normal_range(role, ranges[name]) if name in ranges else role
    if not any(role.column for role in roles.values()):
        reasons = "; ".join(f"{name!r} is {roles[name].reading.note}" for name in list(roles)[:5])
        raise InputError(
            f"No column is left to predict the outcome from{f' ({reasons})' if roles else ''}. "
            "Add columns, or keep one by naming it in a group (`groups=` or --group)."
        )
    return roles


def _describe(outcome: Outcome, note: str) -> str:
    classes = f": {quoted(outcome.classes)}" if outcome.classes else ""
    return f"{outcome.type}{classes}{f'; {note}' if note else ''}"


def _dropped_row_warnings(outcome: str, n_missing: int, n_weightless: int) -> list[str]:
    warnings = []
    if n_missing:
        warnings.append(
            f"Dropped {counted(n_missing, 'row')} with a missing outcome ({outcome!r}). The "
            "result describes the rows whose outcome is known."
        )
    if n_weightless:
        warnings.append(f"Dropped {counted(n_weightless, 'row')} with a weight of zero.")
    return warnings
