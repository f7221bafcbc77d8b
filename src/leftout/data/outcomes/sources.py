"""From the arguments that give an outcome to its cells, before it is known which rows are used."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from leftout.arrays import Booleans
from leftout.data.columns.labels import Labels, read_levels
from leftout.data.columns.names import as_list
from leftout.data.columns.spellings import as_text, spells_missing
from leftout.data.outcomes import reading, survival
from leftout.data.outcomes.censored import TimeToEvent
from leftout.data.outcomes.endings import read_endings
from leftout.data.outcomes.follow_up import CENSORED, COMPETING, EVENT, FollowUp
from leftout.data.outcomes.landmarks import LANDMARK
from leftout.data.outcomes.outcome import Outcome
from leftout.data.outcomes.reach import require_follow_up
from leftout.data.phrases import quoted, rows
from leftout.data.sources import Source
from leftout.errors import InputError
from leftout.notices import Cause, Notice


@dataclass(frozen=True)
class OutcomeCells:
    missing: Booleans
    outcome_in: Callable[[Booleans], Outcome]
    """The outcome of the rows that are marked, none of which is missing."""
    note: str = ""
    change: str = ""
    notices: tuple[Notice, ...] = ()


def read_cells_of(
    y: Any, sources: Mapping[str, Source], outcome_type: str, real: Collection[str] = ()
) -> OutcomeCells:
    """The values of the columns in `real` are no codes, and an exposure among them no logarithm."""
    exposure = sources.get("exposure")
    if isinstance(y, survival.Survival):
        if exposure or outcome_type != "auto":
            raise InputError("A time to an event takes neither exposure nor outcome_type.")
        return _times(y, sources, real)
    if exposure and outcome_type not in ("auto", "count"):
        raise InputError(f"exposure is for a count, not for outcome_type={outcome_type!r}.")
    name, series = sources["y"].name, sources["y"].series
    outcome_type = "count" if exposure else outcome_type
    cells: Any = reading.read_outcome_cells(series, name, outcome_type)
    codes: list[str] = []
    if name not in real:
        cells, codes = reading.without_codes(cells, name, outcome_type)
    if exposure and exposure.name not in real:
        reading.refuse_logged_exposure(exposure.name)

    def outcome_in(used: Booleans) -> Outcome:
        if outcome_type != "count":
            in_order = reading.is_ordered(series)
            return reading.type_outcome(cells, used, name, outcome_type, in_order=in_order)
        counts = pd.Series(cells.values, series.index)[used]
        if exposure is None:
            return reading.read_counts(counts, name, None, None)
        return reading.read_counts(counts, name, exposure.series[used], exposure.name)

    missing = reading.is_missing(cells)
    return OutcomeCells(missing, outcome_in, cells.note, cells.change, code_notices(name, codes))


def code_notices(name: str, codes: Sequence[str]) -> tuple[Notice, ...]:
    return (Notice.of(Cause.MISSING_CODES, [name], code=codes[-1]),) if codes else ()


def known_classes(source: Source, fitted: Outcome) -> OutcomeCells:
    """New cells as the classes of a fit, in its order and with its event."""
    labels = read_levels(source.series, f"The outcome {source.name!r}")
    codes: list[str] = []
    if (reading.positions_among(fitted.classes, labels.names.tolist()) < 0).any():
        cells, codes = reading.without_codes(labels, source.name, fitted.type)
        labels = cast(Labels, cells)
    positions = reading.positions_among(fitted.classes, labels.names.tolist())
    if (unknown := (positions < 0) & ~spells_missing(labels.names)).any():
        raise InputError(
            f"The outcome {source.name!r} has {quoted(labels.names[unknown])} in "
            f"{rows(source.series.index[labels.rows_with(unknown)])}, but the fit knows only "
            f"{quoted(fitted.classes)}. Recode those rows, or remove them."
        )
    values = labels.spread(np.where(positions < 0, np.nan, positions))

    def outcome_in(used: Booleans) -> Outcome:
        if not np.ptp(values[used]):
            raise InputError(
                f"The outcome {source.name!r} has only one class in the new rows, so predictions "
                "cannot be judged there."
            )
        return replace(fitted, values=values[used])

    return OutcomeCells(np.isnan(values), outcome_in, notices=code_notices(source.name, codes))


def _times(
    y: survival.Survival, sources: Mapping[str, Source], real: Collection[str]
) -> OutcomeCells:
    time, event, start = sources["time"], sources["event"], sources.get("start")
    times, codes = survival.read_times(time.series, time.name, is_real=time.name in real)
    causes, cause, event_code = read_endings(
        event.series, event.name, y.cause, y.censored, trusts_zero=event.is_recoded
    )
    horizons = survival.in_unit_of(y.horizon, "horizon", times, time.name)
    origin = entry = np.zeros_like(times.values)
    if LANDMARK in sources:
        origin = sources[LANDMARK].series.to_numpy()
    if start is not None and not y.landmark:
        entry = survival.read_times(start.series, start.name, is_real=True)[0].values

    def outcome_in(used: Booleans) -> Outcome:
        lengths, late = (times.values - origin)[used], entry[used] if entry[used].any() else None
        follow_up = FollowUp.of(lengths, causes[used], horizons, y.target, cause, late)
        require_follow_up(follow_up, lengths, has_landmark=bool(y.landmark))
        kinds = [causes[used] == CENSORED, causes[used] == cause]
        return TimeToEvent(
            time.name,
            "risk" if y.target == "risk" else "restricted_mean",
            times.values[used],
            follow_up=follow_up,
            endings=np.select(kinds, [CENSORED, EVENT], COMPETING),
            event_column=event.name,
            cause_code=event_code,
            censored_codes=tuple(map(as_text, as_list(y.censored))),
            time_unit="day" if times.is_date else None,
            start_column=start and start.name,
            landmarks=survival.in_unit_of(y.landmark, "landmark", times, time.name),
        )

    return OutcomeCells(
        missing=np.isnan(times.values + causes + origin),
        outcome_in=outcome_in,
        note=times.note,
        notices=code_notices(time.name, list(map(as_text, codes))),
    )
