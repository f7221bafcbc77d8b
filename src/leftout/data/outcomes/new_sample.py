"""The outcome and the design of rows that a fit has not seen."""

from dataclasses import replace
from typing import Any

import pandas as pd

from leftout.data.columns.names import ColumnNames
from leftout.data.design.reading import read_design
from leftout.data.frames import numbered_from_one, require_same_index
from leftout.data.outcomes.censored import TimeToEvent
from leftout.data.outcomes.outcome import Outcome
from leftout.data.outcomes.sources import known_classes, read_cells_of
from leftout.data.outcomes.survival import Survival
from leftout.data.phrases import quoted
from leftout.data.rows import rows_of
from leftout.data.sample import Sample
from leftout.data.schema import NewRows
from leftout.data.sources import by_argument, source_of
from leftout.errors import InputError


def new_sample(
    fitted: Sample, new: NewRows, y: Any = None, weights: Any = None, clusters: Any = None
) -> Sample:
    """The new rows that have an outcome, with the fit's classes, event, cause and horizons.

    `y` defaults to the fit's own columns. An exposure is always taken from the fit's column.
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
    arguments = by_argument(y, clusters, None, weights=weights, exposure=exposure)
    require_same_index(X=new.table, **dict(arguments))
    frame, names = numbered_from_one(new.table), ColumnNames(new.table.columns)
    given = [(use, source_of(value, use, frame, names)) for use, value in arguments]
    sources, clustering = dict(given), [one for use, one in given if use == "clusters"]

    if outcome.classes:
        cells = known_classes(sources["y"], outcome)
    else:
        cells = read_cells_of(y, sources, "auto" if isinstance(y, Survival) else outcome.type)
    rows = rows_of(cells, sources.get("weights"))
    _require_same_targets(outcome, rows.outcome)

    columns = tuple(replace(one, values=one.values[rows.used]) for one in new.columns)
    drawn = read_design(rows, sources, clustering, [one.values for one in columns])
    uses = {use: one.name for use, one in given if use not in ("y", "time")} | drawn.uses
    ignored = [
        f"The fit had {use} ({fitted.uses[use]!r}), and the new rows were analysed without any. If "
        f"they have {use} too, give them (`{use}=`)."
        for use in ("weights", "clusters")
        if use in fitted.uses and use not in uses
    ]
    return replace(
        fitted,
        columns=columns,
        outcome=rows.outcome,
        design=drawn.design,
        table=new.table,
        used=rows.used,
        rows_dropped=int((~rows.used).sum()),
        warnings=(*new.warnings, *rows.warnings, *drawn.warnings, *ignored),
        uses=uses,
        folds=None,
    )


def _own_columns(fitted: Sample, table: pd.DataFrame) -> Any:
    """The `y` that names the fit's outcome columns."""
    outcome = fitted.outcome
    roles = {one.name: one.role for one in fitted.readings[: fitted.table.shape[1]]}
    needed = {outcome.name: "outcome"}
    y: str | Survival = outcome.name
    if isinstance(outcome, TimeToEvent):
        needed[outcome.event_column] = "event"
        horizons, cause = outcome.follow_up.horizons, outcome.cause_code
        y = Survival(outcome.name, outcome.event_column, horizons, cause=cause, target=outcome.type)
    if any(roles.get(name) != role for name, role in needed.items()):
        raise InputError(
            "The fit's outcome was given apart from its table, so give that of the new rows too "
            "(`y=`)."
        )
    if absent := [name for name in needed if name not in table]:
        raise InputError(
            f"The new rows lack the outcome: {quoted(absent)}. Add it, or give it as `y=`."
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
