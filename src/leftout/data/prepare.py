"""From the user's table and arguments to a checked `Sample`, before any training."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from leftout.arrays import Booleans
from leftout.data.checks import limits
from leftout.data.checks.misreadings import refuse_misreadings
from leftout.data.checks.orientation import refuse_variables_in_rows
from leftout.data.clustering import clusters_of
from leftout.data.columns.baselines import baseline_columns
from leftout.data.columns.blocks import copy_by_columns, is_long_by_columns
from leftout.data.columns.declarations import read_declarations
from leftout.data.columns.identifiers import has_identifier_name
from leftout.data.columns.names import ColumnNames, as_list
from leftout.data.columns.roles import Role
from leftout.data.columns.spellings import as_text
from leftout.data.design.imputations import refuse_stacked_imputations
from leftout.data.design.reading import read_design
from leftout.data.features import (
    MOST_UNUSED,
    assign_roles,
    require_a_feature,
    roles_of_coarse,
    unused_columns,
    without_giveaways,
)
from leftout.data.frames import as_frame, has_column_names, numbered_from_one, require_same_index
from leftout.data.outcomes.censored import TimeToEvent, has_landmark_column
from leftout.data.outcomes.guards import refuse_other_follow_up
from leftout.data.outcomes.landmarks import LANDMARK, followed_subjects
from leftout.data.outcomes.overlap import require_comparable
from leftout.data.outcomes.reach import require_every_kind
from leftout.data.outcomes.sources import code_notices
from leftout.data.outcomes.survival import refuse_censored_time
from leftout.data.outcomes.treatment import TreatmentEffect, read_effect, unwrapped
from leftout.data.reticulate import refuse_lossy_logicals
from leftout.data.rows import read_rows
from leftout.data.sample import ColumnReading, Sample
from leftout.data.schema import Schema
from leftout.data.sources import by_argument, source_of
from leftout.notices import Cause, Notice, merged

_NAMED_USES = ("event", "weights", "strata", "exposure")


def prepare(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    by: Any = None,
    weights: Any = None,
    clusters: Any = None,
    strata: Any = None,
    order: Any = None,
    exposure: Any = None,
    folds: Any = None,
    keep: Any = None,
    drop: Any = None,
    categorical: Any = None,
    numeric: Any = None,
    outcome_type: str = "auto",
    positive: Any = None,
    normal_ranges: Any = None,
    is_kept: bool = True,
) -> Sample:
    """Check and read the arguments of `leftout.importance`.

    `keep` names the only features. A column in `groups`, and that of `by`, is never set aside.
    For a sample that `is_kept`, the table is copied, so that nothing the caller changes later
    reaches it. Columns of floats share the table's cells, so they may be read-only or float32.
    """
    asked, (y, of_treatment) = y, unwrapped(y)
    of_rows = {"weights": weights, "strata": strata, "order": order, "exposure": exposure, "by": by}
    arguments = by_argument(y, clusters, folds, **of_rows, **of_treatment)
    table = _own_table(X, arguments, is_kept)
    frame, names = numbered_from_one(table), ColumnNames(table.columns.tolist())
    given = [(use, source_of(value, use, frame, names)) for use, value in arguments]
    declarations = read_declarations(
        frame,
        names,
        given,
        groups=groups,
        keep=keep,
        drop=drop,
        categorical=categorical,
        numeric=numeric,
        normal_ranges=normal_ranges,
    )

    declared = {name for name, role in declarations.declared.items() if role != "keep"}
    real = {name for name in declared if declarations.declared[name] == "numeric"}
    real |= {str(name) for name in as_list(numeric)}
    is_independent, reserved = clusters is False or order is False, dict(declarations.reserved)
    dropped = [name for name, role in reserved.items() if role == "dropped"]
    spoken_for = {*declarations.declared, *(reserved.keys() - dropped)}

    subjects = [one.name for use, one in given if use == "clusters" and one.in_table]
    notices = []
    if baselines := baseline_columns(
        frame, [*subjects, *filter(has_identifier_name, frame)], reserved
    ):
        table = baselines.carried_forward(table)
        notices.append(Notice.of(Cause.CARRIED_FORWARD, baselines.names, subject=baselines.subject))
    if followed := followed_subjects(y, table, given, spoken_for, seeks_ids=not is_independent):
        table, given = followed.table, followed.given
    frame, sources = numbered_from_one(table), dict(given)
    rows = read_rows(y, sources, outcome_type, positive, real)
    used, outcome = rows.used, rows.outcome
    found = clusters_of(given, followed, frame, table.index, used, spoken_for, is_independent)
    clustering, is_vouched_for = found.sources, found.is_vouched_for
    reserved |= {one.name: "clusters" for one in found.named if one.in_table}
    notices = [*rows.notices, *notices, *found.notices]

    roles = assign_roles(frame, used, reserved, declarations)
    if isinstance(outcome, TimeToEvent):
        known = {one.name: one.series[used] for one in clustering}
        used_rows = _rows(frame, used)
        refuse_other_follow_up(outcome, used_rows, known, declared, dropped)
        roles = without_giveaways(roles, outcome, used_rows, declarations)
        require_every_kind(outcome.follow_up, [one.column for one in roles.values() if one.column])
    elif outcome.type == "continuous" and outcome_type == "auto":
        refuse_censored_time(outcome.name, outcome.values, frame, used)
    require_a_feature(roles)
    cells = [role.column.values for role in roles.values() if role.column]
    refuse_stacked_imputations(outcome.values, cells, frame, used, is_vouched_for=is_vouched_for)
    refuse_misreadings(roles.values(), outcome, frame.index[used], real)
    types = {name: dtype for name, dtype in frame.dtypes.items() if name in roles}
    refuse_lossy_logicals(types | {one.name: one.series.dtype for _, one in given})

    drawn = read_design(rows, sources, clustering, None if is_independent else cells, folds, frame)
    if adjusted := roles_of_coarse(drawn.too_coarse, sources.get("order"), frame, used, roles):
        reserved = {name: role for name, role in reserved.items() if name not in adjusted}
        roles = {name: role for name in frame if (role := adjusted.get(name) or roles.get(name))}
    notices += [Notice.of(Cause.TOO_COARSE, [name]) for name in drawn.too_coarse]
    for name, role in roles.items():
        notices += code_notices(name, list(map(as_text, role.codes)))

    unused = unused_columns(roles, _rows(frame[dropped[:MOST_UNUSED]], used))
    n_unused = followed.n_unused if followed else 0
    reading = replace(rows.reading, missing=rows.reading.missing - n_unused)
    readings = _readings(table, reserved, declarations.recoded, roles, reading)
    needed = {one.name for one in (*sources.values(), *found.named)}
    table = _without_cells(table, [name for name in dropped if name not in needed])
    columns = tuple(role.column for role in roles.values() if role.column)
    if isinstance(asked, TreatmentEffect):
        outcome, about_arms = read_effect(asked, outcome, sources, used)
        require_comparable(outcome, columns, drawn.design)
        notices += about_arms
    schema = Schema(
        table=table,
        used=used,
        columns=columns,
        readers=tuple(role.reader for role in roles.values() if role.reader),
        candidates=tuple(roles),
        is_array=not isinstance(X, pd.DataFrame) and not has_column_names(X),
        baselines=baselines,
    )
    return Sample(
        columns=columns,
        outcome=outcome,
        design=drawn.design,
        table=table,
        used=used,
        readings=readings,
        rows_dropped=int((~used).sum()) - n_unused,
        notices=merged([*notices, *drawn.notices]),
        uses={use: one.name for use, one in given if use in _NAMED_USES} | drawn.uses,
        design_columns={
            use: (one.name,) for use, one in given if use in ("weights", "strata", "order")
        }
        | {"clusters": tuple(one.name for one in found.named if one.in_table or not followed)},
        folds=drawn.folds,
        adjusted_for=frozenset([*adjusted, *[LANDMARK] * has_landmark_column(outcome)]),
        declared=frozenset(declared),
        is_declared_independent=is_independent,
        unused=unused,
        source_rows=followed and followed.source_rows,
        schema=schema,
    )


def _rows(frame: pd.DataFrame, used: Booleans) -> pd.DataFrame:
    return frame if used.all() else frame[used]


def _without_cells(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """A fit may be pickled, and what the user dropped has no place in it."""
    return table.drop(columns=names).reindex(columns=table.columns) if names else table


def _own_table(X: Any, arguments: Sequence[tuple[str, Any]], is_kept: bool) -> pd.DataFrame:
    """X as a frame. The first argument is the outcome."""
    frame = as_frame(X)
    refuse_variables_in_rows(frame, arguments[0][1])
    require_same_index(X=X, **dict(arguments))
    limits.require_enough_rows(len(frame))
    if not is_kept and is_long_by_columns(frame):
        return frame.copy(deep=False)
    limits.require_memory(8 * frame.size, "Reading the table")
    return copy_by_columns(frame)


def _readings(
    table: pd.DataFrame,
    reserved: Mapping[str, str],
    recoded: Collection[str],
    roles: Mapping[str, Role],
    outcome: ColumnReading,
) -> tuple[ColumnReading, ...]:
    """One for each column, in the table's order, and then any outcome that is not among them."""
    readings = {name: ColumnReading(name, role) for name, role in reserved.items()}
    change = "left out, since the time or the event was made from it"
    readings |= {name: ColumnReading(name, "dropped", change=change) for name in recoded}
    readings |= {name: role.reading for name, role in roles.items()}
    in_order = [readings[name] for name in table.columns.tolist()]
    if reserved.get(outcome.name) != "outcome":
        return (*in_order, outcome)
    return tuple(outcome if one.name == outcome.name else one for one in in_order)
