"""The outcome and the design of rows that a fit has not seen."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from leftout.arguments import argument
from leftout.arrays import Booleans
from leftout.data.checks.limits import MIN_ROWS
from leftout.data.checks.new_values import require_same_units
from leftout.data.columns.names import ColumnNames
from leftout.data.design.copies import copies_among
from leftout.data.design.imputations import refuse_stacked_imputations
from leftout.data.design.reading import read_design
from leftout.data.design.subjects import repeating_ids
from leftout.data.frames import numbered_from_one, require_same_index
from leftout.data.outcomes.censored import TimeToEvent
from leftout.data.outcomes.outcome import Outcome
from leftout.data.outcomes.sources import known_classes, read_cells_of
from leftout.data.outcomes.survival import Survival
from leftout.data.phrases import quoted
from leftout.data.rows import Rows, rows_of
from leftout.data.sample import Sample
from leftout.data.schema import NewRows
from leftout.data.sources import by_argument, source_of
from leftout.errors import InputError
from leftout.notices import Cause, Notice, merged

DESIGN = ("weights", "clusters", "strata", "order")
_IMPOSSIBLE = 100
"""In ranges of the fit's outcome. A value so far away is a slip, and would decide every figure."""


def new_sample(fitted: Sample, new: NewRows, y: Any = None, **given_design: Any) -> Sample:
    """The new rows that have an outcome, with the fit's classes, event, cause and horizons.

    `y` and each part of the design default to the fit's own columns, and False stands for none.
    An exposure is always taken from the fit's column.
    """
    outcome = fitted.outcome
    y = _own_columns(fitted, new.table) if y is None else y
    if isinstance(y, Survival) != isinstance(outcome, TimeToEvent):
        wanted = "must not be" if isinstance(y, Survival) else "must be"
        raise InputError(
            f"The fit predicts {outcome.description.title()!r}, so y {wanted} a Survival."
        )
    exposure = fitted.uses.get("exposure")
    if exposure is not None and exposure not in new.table:
        raise InputError(
            f"The fit predicts a rate, and the new rows have no column {exposure!r}. Add their "
            "exposures under that name."
        )
    design, absent = _with_own_design(fitted, new.table, given_design)
    is_independent = design["clusters"] is False or design["order"] is False
    arguments = by_argument(y, design.pop("clusters"), None, **design, exposure=exposure)
    require_same_index(X=new.table, **dict(arguments))
    frame, names = numbered_from_one(new.table), ColumnNames(new.table.columns)
    given = [(use, source_of(value, use, frame, names)) for use, value in arguments]
    sources, clustering = dict(given), [one for use, one in given if use == "clusters"]

    if outcome.classes:
        cells = known_classes(sources["y"], outcome)
    else:
        kind = "auto" if isinstance(y, Survival) else outcome.type
        cells = read_cells_of(y, sources, kind, {*fitted.declared, exposure or ""})
    rows = rows_of(cells, sources.get("weights"))
    n_dropped = int((~rows.used).sum())
    _require_same_targets(outcome, rows.outcome)
    _require_same_units(outcome, rows.outcome)
    notices = [*new.notices, *rows.notices]
    for cause, find in (
        (Cause.IMPOSSIBLE_OUTCOMES, _impossible),
        (Cause.TRAINING_ROWS_LEFT_OUT, _known),
    ):
        if (is_out := find(fitted, new, rows)).any():
            missing = ~rows.used
            missing[rows.used] = is_out
            rows = rows_of(replace(cells, missing=missing), sources.get("weights"))
            notices.append(Notice.of(cause, n_rows=int(is_out.sum())))

    columns = tuple(replace(one, values=one.values[rows.used]) for one in new.columns)
    values, is_vouched_for = [one.values for one in columns], is_independent or bool(clustering)
    refuse_stacked_imputations(
        rows.outcome.values, values, frame, rows.used, is_vouched_for=is_vouched_for
    )
    spoken_for = {*(one.name for one in columns), *fitted.declared, *(x.name for _, x in given)}
    if not is_vouched_for and (
        clustering := repeating_ids(frame, new.table.index, rows.used, spoken_for)
    ):
        notices.append(Notice.of(Cause.CLUSTERS_FROM_COLUMN, (one.name for one in clustering)))
    drawn = read_design(rows, sources, clustering, None if is_independent else values)
    uses = {
        use: one.name for use, one in given if use in ("event", "exposure", "weights", "strata")
    }
    lacking = [name for use, name in absent.items() if use not in drawn.uses]
    notices += [Notice.of(Cause.DESIGN_NOT_IN_NEW_ROWS, [name]) for name in lacking]
    return replace(
        fitted,
        columns=columns,
        outcome=rows.outcome,
        design=drawn.design,
        table=new.table,
        used=rows.used,
        rows_dropped=n_dropped,
        notices=merged([*notices, *drawn.notices]),
        uses=uses | drawn.uses,
        folds=None,
        is_declared_independent=is_independent,
    )


def _with_own_design(
    fitted: Sample, table: pd.DataFrame, given: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, str]]:
    """Each part of the design; and the names of the fit's parts that the new rows lack."""
    design, absent = {use: given.get(use) for use in DESIGN}, {}
    is_independent = design["clusters"] is False or design["order"] is False
    for use in DESIGN:
        names = fitted.design_columns.get(use, ())
        if (
            design[use] is not None
            or not names
            or (is_independent and use in ("clusters", "order"))
        ):
            continue
        if set(names) <= set(table.columns):
            design[use] = list(names) if len(names) > 1 else names[0]
        else:
            absent[use] = " and ".join(names)
    if fitted.is_declared_independent and design["clusters"] is None:
        design["clusters"] = False
    return design, absent


def _require_same_units(fitted: Outcome, new: Outcome) -> None:
    if fitted.classes or fitted.type == "count":
        return
    what = f"The {'time' if fitted.follow_up else 'outcome'} {new.name!r} of the new rows"
    require_same_units(fitted.values, new.values, what, "its predictions cannot be judged there")


def _impossible(fitted: Sample, new: NewRows, rows: Rows) -> Booleans:
    known, values = fitted.outcome.values, rows.outcome.values
    is_far = np.abs(values - np.median(known)) > _IMPOSSIBLE * np.ptp(known)
    return np.asarray(is_far & (fitted.outcome.follow_up is None))


def _known(fitted: Sample, new: NewRows, rows: Rows) -> Booleans:
    """The new rows on which the models were trained, and which would flatter them."""
    own = [*(one.values for one in fitted.columns), *fitted.outcome.recorded]
    others = [*(one.values[rows.used] for one in new.columns), *rows.outcome.recorded]
    is_known = copies_among(others, own)
    if len(is_known) - is_known.sum() < MIN_ROWS:
        raise InputError(
            f"{is_known.sum():,} of the {len(is_known):,} new rows are rows of the fit, on which "
            "its models were trained. Validate on other rows. The fit's own importances are "
            "already judged on held-out rows."
        )
    return is_known


def _own_columns(fitted: Sample, table: pd.DataFrame) -> Any:
    """The `y` that names the fit's outcome columns."""
    outcome = fitted.outcome
    roles = {one.name: one.role for one in fitted.readings[: fitted.table.shape[1]]}
    needed = {outcome.name: "outcome"}
    y: str | Survival = outcome.name
    if isinstance(outcome, TimeToEvent):
        needed[outcome.event_column] = "event"
        horizons, cause = outcome.follow_up.horizons, outcome.cause_code
        y = Survival(
            outcome.name,
            outcome.event_column,
            horizons,
            cause=cause,
            censored=list(outcome.censored_codes) or None,
            target=outcome.type,
        )
    if any(roles.get(name) != role for name, role in needed.items()):
        raise InputError(
            "The fit's outcome was given apart from its table, so give that of the new rows too "
            f"({argument('y')})."
        )
    if absent := [name for name in needed if name not in table]:
        raise InputError(
            f"The new rows lack the outcome: {quoted(absent)}. Add it, or give it as "
            f"{argument('y')}."
        )
    return y


def _require_same_targets(fitted: Outcome, new: Outcome) -> None:
    if fitted.follow_up is None or new.follow_up is None:
        return
    asked, given = ((one.target, list(one.horizons)) for one in (fitted.follow_up, new.follow_up))
    if asked != given:
        raise InputError(
            f"The fit has target={asked[0]!r} and horizon={asked[1]}, but y has "
            f"target={given[0]!r} and horizon={given[1]}. Give the fit's, in the same unit of time."
        )
