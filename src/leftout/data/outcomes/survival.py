"""A time to an event, which may be censored, as an outcome."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from leftout.arguments import argument, is_called_from_r, is_on_the_command_line
from leftout.arrays import Booleans, Floats
from leftout.data.checks.limits import MIN_ROWS
from leftout.data.checks.missing_codes import sure_codes, without
from leftout.data.columns.cells import Numbers, read_numbers
from leftout.data.phrases import counted, quoted, rows
from leftout.errors import InputError, require_choice

_MOST_HORIZONS = 20
_DAY = pd.Timedelta(days=1)
_TIME_NAME = re.compile(
    r"time|surv|follow|fu_|^fu|days|week|month|year|durat|^tte|^os$|^pfs$|^aval$", re.I
)
_STATUS_NAME = re.compile(
    r"status|event|cens|cnsr|dead|death|died|fail|relaps|recur|arrest|^delta", re.I
)


@dataclass(frozen=True, eq=False)
class Survival:
    """An outcome that is a time to an event, for the `y` of `importance` and `fit`.

    Parameters
    ----------
    time, event : column name, or array of shape (rows,)
        The length of follow-up, and how it ended: 0, False or "no" if censored, and 1, True or
        "yes" by the event. Words such as "alive" and "dead", or "0:LIVING", are understood too.
    horizon : float, duration, or a list of up to 20
        The time, in the unit of `time`, by which the event is predicted. With several, a result
        has rows for each, after the overall rows, which use the Brier score averaged over them.
        At least 15 rows, and 3% of all, must still be followed at the last horizon.
    cause : int or str
        The code of the event of interest. All other codes but that of censoring are competing
        events, after which the event cannot happen.
    censored : int or str, or a list of them
        The code that means censored, such as 1 for CDISC's CNSR. By default it is 0, or a word such
        as "censored" or "alive". A column that is named for censoring needs it.
    target : {"risk", "restricted_mean"}
        Whether the event happens by the horizon, or the time that is free of it until then.
    start : column name, or array of shape (rows,)
        When each row's observation begins, on the clock of `time`. A subject, named by `clusters`,
        may have several rows that follow each other, and may enter late.
    landmark : float, duration, or a list of up to 20
        Those who are under observation at this time are followed from there, with the columns that
        they had then, and the horizons count from it. Several landmarks are stacked.

    Notes
    -----
    Titles are made from the columns' names or labels:
    `labels={"status": "death", "time": "years"}` gives "death within 5 years".
    """

    time: Any
    event: Any
    horizon: Any
    cause: Any = None
    target: str = "risk"
    censored: Any = None
    start: Any = None
    landmark: Any = ()

    def __init__(
        self,
        time: Any,
        event: Any,
        horizon: Any,
        *,
        cause: Any = None,
        censored: Any = None,
        target: str = "risk",
        start: Any = None,
        landmark: Any = None,
    ) -> None:
        require_choice("target", target, ("risk", "restricted_mean"))
        horizons = _checked_times(horizon, "horizon")
        has_landmark = landmark is not None and not (isinstance(landmark, tuple) and not landmark)
        vars(self).update(
            time=time,
            event=event,
            horizon=horizons if len(horizons) > 1 else horizons[0],
            cause=cause,
            censored=censored,
            target=target,
            start=start,
            landmark=_checked_times(landmark, "landmark") if has_landmark else (),
        )

    def _until(self, horizons: Any) -> "Survival":
        """The same outcome, with other horizons."""
        return Survival(**vars(self) | {"horizon": horizons})


def _checked_times(given: Any, what: str) -> tuple[Any, ...]:
    """Sorted, as floats or as durations."""
    if isinstance(given, np.ndarray):
        given = given.ravel()
    several = hasattr(given, "__iter__") and not isinstance(given, str)
    times = [_checked_time(one, what) for one in (given if several else [given])]
    if not 1 <= len(times) <= _MOST_HORIZONS:
        raise InputError(
            f"{what} has {counted(len(times), 'value')}, and must have from 1 to {_MOST_HORIZONS}."
        )
    if len({type(one) for one in times}) > 1:
        raise InputError(f"{what} mixes numbers and durations. Give all in one way.")
    return tuple(sorted(set(times)))


def _checked_time(given: Any, what: str) -> float | pd.Timedelta:
    time: Any = None
    if isinstance(given, timedelta | np.timedelta64):
        time = pd.Timedelta(given)
    elif isinstance(given, Real) and not isinstance(given, bool):
        time = float(given)
    length = time / _DAY if isinstance(time, pd.Timedelta) else time
    if isinstance(length, float) and (0 < length < np.inf or (length == 0 and what == "landmark")):
        return time
    least = "of zero or more" if what == "landmark" else "above zero"
    raise InputError(f"{what} must be a number {least}, in the unit of the times, not {given!r}.")


def in_unit_of(given: Any, what: str, times: Numbers, name: str) -> tuple[float, ...]:
    """Horizons or landmarks in the unit of the times, which is days where they are durations."""
    own = given if isinstance(given, tuple) else (given,)
    if not own or isinstance(own[0], float):
        return own
    if not times.is_date:
        raise InputError(
            f"{what} is a duration, but the time {name!r} holds plain numbers, whose unit is "
            f"unknown. Give the {what} as a number in that unit."
        )
    return tuple(one / _DAY for one in own)


def read_times(series: pd.Series, name: str, *, is_real: bool) -> tuple[Numbers, tuple[float, ...]]:
    """The times, and any codes among them that were read as missing."""
    what = f"The time {name!r}"
    numbers = read_numbers(series, what, "choose another column")
    if numbers.dates and numbers.dates.kind != "durations":
        raise InputError(
            f"{what} holds dates. Subtract each row's start, to give a length of time."
        )
    codes = () if is_real or numbers.is_date else sure_codes(numbers.values, name, what)
    numbers = replace(numbers, values=without(numbers.values, codes).astype(float))
    if (negative := numbers.values < 0).any():
        raise InputError(
            f"{what} is negative in {rows(series.index[negative])}. Correct those times, or make "
            "them missing."
        )
    return numbers, codes


def refuse_structured(y: Any) -> None:
    """Refuse several outcomes at once, and scikit-survival's array of events and times."""
    shape: tuple[int, ...] = getattr(y, "shape", ())
    are_names = isinstance(y, list) and len(y) < MIN_ROWS and all(isinstance(n, str) for n in y)
    count = shape[1] if len(shape) == 2 else len(y) if are_names else 1
    if count > 1:
        raise InputError(
            f"y has {count:,} columns, but one outcome is analysed at a time. Make one call for "
            f"each, and drop the others ({argument('drop')}). If the columns indicate classes, "
            f"give one column of labels; if they are a time and an event, use {_as_survival()}."
        )
    if names := getattr(getattr(y, "dtype", None), "names", None):
        raise InputError(
            f"y is a structured array with the fields {quoted(names)}. For a time to an event, "
            f"pass leftout.Survival(y[{names[-1]!r}], y[{names[0]!r}], horizon)."
        )


def refuse_censored_time(name: str, values: Floats, table: pd.DataFrame, used: Booleans) -> None:
    """Refuse a numeric outcome that is a time, beside a column that tells how it ended."""
    if values.min() < 0:
        return
    last = values == values.max()
    for other in filter(_STATUS_NAME.search, table.columns):
        cells = table[other][used].astype(str)
        if other == name or _is_about_a_person(other) or not 2 <= cells.nunique() <= 4:
            continue
        # A study that ends censors many rows at its longest time.
        ends_together = last.sum() >= 10 and cells[last].nunique() == 1
        if ends_together or _TIME_NAME.search(name):
            raise InputError(
                f"The outcome {name!r} looks like a time that {other!r} marks as censored or not. "
                f"If so, use {_as_survival()}. If it is a plain number, give "
                f"{argument('outcome_type', 'continuous')}."
            )


def _as_survival() -> str:
    if is_on_the_command_line():
        return f"{argument('event')} and {argument('horizon')}"
    return f"leftout{'$' if is_called_from_r() else '.'}Survival(time, event, horizon)"


def _is_about_a_person(name: str) -> bool:
    return bool(re.search(r"marit|smok|employ|insur|econom", name, re.I))
