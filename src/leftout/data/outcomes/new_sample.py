"""The outcome and the design of rows that a fit has not seen."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats, Integers
from leftout.data.checks.limits import MIN_ROWS
from leftout.data.checks.new_values import require_same_units
from leftout.data.clustering import clusters_of
from leftout.data.columns.column import Column
from leftout.data.columns.names import ColumnNames
from leftout.data.columns.spellings import as_text
from leftout.data.design.copies import copies_among
from leftout.data.design.imputations import refuse_stacked_imputations
from leftout.data.design.reading import read_design
from leftout.data.frames import numbered_from_one, require_same_index
from leftout.data.outcomes.censored import TimeToEvent
from leftout.data.outcomes.endings import read_endings
from leftout.data.outcomes.landmarks import LANDMARK, followed_subjects
from leftout.data.outcomes.outcome import Outcome
from leftout.data.outcomes.overlap import require_comparable
from leftout.data.outcomes.reach import HorizonError, require_every_kind
from leftout.data.outcomes.sources import OutcomeCells, known_classes, read_cells_of
from leftout.data.outcomes.survival import Survival, in_unit_of, read_times
from leftout.data.outcomes.treatment import Effect, TreatmentEffect, read_effect, unwrapped
from leftout.data.phrases import quoted
from leftout.data.rows import Rows, rows_of
from leftout.data.sample import Sample
from leftout.data.schema import NewRows
from leftout.data.sources import Source, by_argument, source_of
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
    if isinstance(y, TreatmentEffect) and not isinstance(fitted.outcome, Effect):
        raise InputError(
            f"The fit predicts {fitted.outcome.description.title()!r}, so y must not be a "
            "TreatmentEffect."
        )
    if not isinstance(effect := fitted.outcome, Effect):
        return _new_sample(fitted, new, y, given_design)
    fitted = replace(fitted, outcome=effect.response)
    y = _own_treatment(effect, _own_columns(fitted, new.table), new.table) if y is None else y
    if not isinstance(y, TreatmentEffect):
        raise InputError(
            f"The fit predicts {effect.description.title()!r}, so y must be a TreatmentEffect."
        )
    sample = _new_sample(fitted, new, _with_arms_of(effect, y), given_design)
    assert isinstance(sample.outcome, Effect)
    if sample.outcome.probability is None and new.unavailable.any():
        raise InputError(
            "Confounding in the new rows is adjusted for by all columns, and they lack some. If "
            f"they come from a trial, give a TreatmentEffect with its {argument('probability')} as "
            f"{argument('y')}."
        )
    return sample


def _own_treatment(effect: Effect, y: Any, table: pd.DataFrame) -> TreatmentEffect:
    """With the fit's own probability, unless the new rows lack its column."""
    treatment = effect.treatment
    if treatment.column not in table:
        raise InputError(
            f"The new rows lack the treatment {treatment.column!r}. Add it, or give a "
            f"TreatmentEffect as {argument('y')}."
        )
    column = treatment.probability_column
    probability = column if column in table else treatment.probability
    return TreatmentEffect(y, treatment.column, probability=probability)


def _with_arms_of(effect: Effect, y: TreatmentEffect) -> TreatmentEffect:
    treated = effect.treatment.treated if y.treated is None else y.treated
    return TreatmentEffect(y.outcome, y.treatment, treated=treated, probability=y.probability)


def _new_sample(fitted: Sample, new: NewRows, y: Any, given_design: Mapping[str, Any]) -> Sample:
    outcome = fitted.outcome
    asked, (y, of_treatment) = y, unwrapped(_own_columns(fitted, new.table) if y is None else y)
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
    arguments = by_argument(
        y, design.pop("clusters"), None, **design, exposure=exposure, **of_treatment
    )
    require_same_index(X=new.table, **dict(arguments))
    frame, names = numbered_from_one(new.table), ColumnNames(new.table.columns)
    given = [(use, source_of(value, use, frame, names)) for use, value in arguments]
    spoken_for = {*(one.name for one in new.columns), *fitted.declared, *(x.name for _, x in given)}
    if followed := followed_subjects(y, new.table, given, spoken_for, seeks_ids=not is_independent):
        given, frame = followed.given, numbered_from_one(followed.table)
        new = at_landmarks(new, followed.table, followed.source_rows)
    sources, notices = dict(given), list(new.notices)

    if outcome.classes:
        cells = known_classes(sources["y"], outcome)
    elif isinstance(y, Survival):
        cells, cut = _within_reach(fitted, new, y, sources)
        notices += cut
    else:
        cells = read_cells_of(y, sources, outcome.type, {*fitted.declared, exposure or ""})
    rows = rows_of(cells, sources.get("weights"))
    n_dropped = int((~rows.used).sum()) - (followed.n_unused if followed else 0)
    if outcome.type == "continuous":
        _require_same_units(outcome, rows.outcome.values, f"outcome {rows.outcome.name!r}")
    notices += rows.notices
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
    values = [one.values for one in columns]
    found = clusters_of(
        given, followed, frame, new.table.index, rows.used, spoken_for, is_independent
    )
    refuse_stacked_imputations(
        rows.outcome.values, values, frame, rows.used, is_vouched_for=found.is_vouched_for
    )
    clustering, notices = found.sources, notices + found.notices
    drawn = read_design(rows, sources, clustering, None if is_independent else values)
    outcome = rows.outcome
    if isinstance(asked, TreatmentEffect):
        outcome, _ = read_effect(asked, outcome, sources, rows.used)
        require_comparable(outcome, list(compress(columns, ~new.unavailable)), drawn.design)
    uses = {
        use: one.name for use, one in given if use in ("event", "exposure", "weights", "strata")
    }
    # Subjects who have one row each need no clusters.
    needless = {"clusters"} if followed and not fitted.uses.get("clusters") else set()
    lacking = [name for use, name in absent.items() if use not in drawn.uses.keys() | needless]
    notices += [Notice.of(Cause.DESIGN_NOT_IN_NEW_ROWS, [name]) for name in lacking]
    return replace(
        fitted,
        columns=columns,
        outcome=outcome,
        design=drawn.design,
        table=new.table,
        used=rows.used,
        rows_dropped=n_dropped,
        notices=merged([*notices, *drawn.notices]),
        uses=uses | drawn.uses,
        folds=None,
        source_rows=followed and followed.source_rows,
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


def at_landmarks(new: NewRows, table: pd.DataFrame, source_rows: Integers | None) -> NewRows:
    """The rows of a `table` that landmarks have lengthened, and perhaps given a column."""
    if source_rows is None:
        return new

    def taken(column: Column) -> Column:
        is_added = column.name == LANDMARK and np.isnan(column.values).all() and LANDMARK in table
        return replace(
            column,
            values=table[LANDMARK].to_numpy(float) if is_added else column.values[source_rows],
        )

    columns, recorded = tuple(map(taken, new.columns)), tuple(map(taken, new.recorded))
    unavailable = new.unavailable & [np.isnan(one.values).all() for one in columns]
    return NewRows(table, columns, recorded, unavailable, new.unknown[source_rows], new.notices)


def _within_reach(
    fitted: Sample, new: NewRows, y: Survival, sources: Mapping[str, Source]
) -> tuple[OutcomeCells, list[Notice]]:
    """With as many of the horizons as the new rows are followed to."""
    assert isinstance(fitted.outcome, TimeToEvent)
    time, outcome = sources["time"], fitted.outcome
    times = read_times(time.series, time.name, is_real=time.name in fitted.declared)[0]
    is_origin = sources[LANDMARK].series.notna().to_numpy() if LANDMARK in sources else slice(None)
    _require_same_units(outcome, times.values[is_origin], f"time {time.name!r}")
    horizons = in_unit_of(y.horizon, "horizon", times, time.name)
    _require_same_targets(
        outcome, y.target, horizons, in_unit_of(y.landmark, "landmark", times, time.name)
    )
    for count in range(len(horizons), 0, -1):
        cells = read_cells_of(y._until(horizons[:count]), sources, "auto", fitted.declared)
        try:
            rows = rows_of(cells, sources.get("weights"))
            assert rows.outcome.follow_up is not None
            columns = [replace(one, values=one.values[rows.used]) for one in new.columns]
            require_every_kind(rows.outcome.follow_up, columns)
        except HorizonError as error:
            if count == 1:
                raise InputError(
                    f"The new rows reach none of the fit's horizons. {error.finding} Check the "
                    "unit of the times, or fit with an earlier horizon."
                ) from error
        else:
            break
    return cells, [
        Notice.of(Cause.HORIZONS_NOT_REACHED, horizon=one) for one in horizons[count:][:1]
    ]


def _require_same_units(fitted: Outcome, values: Floats, what: str) -> None:
    otherwise = "its predictions cannot be judged there"
    require_same_units(fitted.values, values, f"The {what} of the new rows", otherwise)


def _impossible(fitted: Sample, new: NewRows, rows: Rows) -> Booleans:
    known, values = fitted.outcome.values, rows.outcome.values
    is_far = np.abs(values - np.median(known)) > _IMPOSSIBLE * np.ptp(known)
    return np.asarray(is_far & (fitted.outcome.follow_up is None))


def _known(fitted: Sample, new: NewRows, rows: Rows) -> Booleans:
    """The new rows on which the models were trained, and which would flatter them."""
    if not fitted.used.any():
        return np.zeros(len(rows.weights), dtype=bool)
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
            start=outcome.start_column if outcome.start_column in table else None,
            landmark=outcome.landmarks or None,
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
    if isinstance(y, Survival):
        _require_same_codes(y, table[y.event])
    return y


def _require_same_codes(y: Survival, events: pd.Series) -> None:
    """The usual advice is an argument of the fit, which no longer helps."""
    try:
        read_endings(events, y.event, y.cause, y.censored, trusts_zero=False)
    except InputError as error:
        raise InputError(
            f"The new rows do not code {y.event!r} as the fit's did. They have "
            f"{quoted(sorted(map(as_text, events.dropna().unique())))}. Recode them."
        ) from error


def _require_same_targets(
    fitted: TimeToEvent, target: str, horizons: tuple[float, ...], landmarks: tuple[float, ...]
) -> None:
    own = fitted.follow_up
    if target != own.target or not set(horizons) <= set(own.horizons):
        raise InputError(
            f"The fit has target={own.target!r} and horizon={list(own.horizons)}, but y has "
            f"target={target!r} and horizon={list(horizons)}. Give some of the fit's, in the same "
            "unit of time."
        )
    if (any(landmarks) or any(fitted.landmarks)) and landmarks != fitted.landmarks:
        raise InputError(
            f"The fit has landmark={list(fitted.landmarks)}, but y has {list(landmarks)}. Give the "
            "fit's, in the same unit of time."
        )
