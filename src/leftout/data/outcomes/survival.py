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
from leftout.data.outcomes.follow_up import FollowUp
from leftout.data.phrases import counted, quoted, rows
from leftout.errors import InputError, require_choice

_MOST_HORIZONS = 20
_FEWEST_EVENTS = 5
_FEWEST_FOLLOWED, _LEAST_SHARE_FOLLOWED = 15, 0.03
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

    Notes
    -----
    Each row must be one subject, followed from time zero. Titles are made from the columns' names
    or labels: `labels={"status": "death", "time": "years"}` gives "death within 5 years".
    """

    time: Any
    event: Any
    horizon: Any
    cause: Any = None
    target: str = "risk"
    censored: Any = None

    def __init__(
        self,
        time: Any,
        event: Any,
        horizon: Any,
        *,
        cause: Any = None,
        censored: Any = None,
        target: str = "risk",
    ) -> None:
        require_choice("target", target, ("risk", "restricted_mean"))
        horizons = _checked_horizons(horizon)
        horizon = horizons if len(horizons) > 1 else horizons[0]
        vars(self).update(
            time=time, event=event, horizon=horizon, cause=cause, censored=censored, target=target
        )


def _checked_horizons(given: Any) -> tuple[Any, ...]:
    """Sorted, as floats or as durations."""
    if isinstance(given, np.ndarray):
        given = given.ravel()
    several = hasattr(given, "__iter__") and not isinstance(given, str)
    horizons = [_checked_horizon(one) for one in (given if several else [given])]
    if not 1 <= len(horizons) <= _MOST_HORIZONS:
        raise InputError(
            f"horizon has {counted(len(horizons), 'value')}, and must have from 1 to "
            f"{_MOST_HORIZONS}."
        )
    if len({type(one) for one in horizons}) > 1:
        raise InputError("horizon mixes numbers and durations. Give all in one way.")
    return tuple(sorted(set(horizons)))


def _checked_horizon(given: Any) -> float | pd.Timedelta:
    if isinstance(given, timedelta | np.timedelta64):
        if (duration := pd.Timedelta(given)) > pd.Timedelta(0):
            return duration
    elif isinstance(given, Real) and not isinstance(given, bool) and 0 < float(given) < np.inf:
        return float(given)
    raise InputError(
        f"horizon must be a number above zero, in the unit of the times, not {given!r}."
    )


def horizons_of(survival: Survival, times: Numbers, name: str) -> tuple[float, ...]:
    """In the unit of the times, which is days where they are durations."""
    horizons = _checked_horizons(survival.horizon)
    if isinstance(horizons[0], float):
        return horizons
    if not times.is_date:
        raise InputError(
            f"horizon is a duration, but the time {name!r} holds plain numbers, whose unit is "
            "unknown. Give the horizon as a number in that unit."
        )
    return tuple(one / pd.Timedelta(days=1) for one in horizons)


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


def require_follow_up(follow_up: FollowUp, time: Floats) -> None:
    """Enough rows must reach the last horizon, and enough events precede the first."""
    needed = max(_FEWEST_FOLLOWED, round(_LEAST_SHARE_FOLLOWED * len(time)))
    first, last = follow_up.until(follow_up.horizons[0]).counts, follow_up.counts
    if last.followed < needed:
        raise InputError(
            f"Only {counted(last.followed, 'row')} {'is' if last.followed == 1 else 'are'} still "
            f"followed at the horizon of {last.horizon:g}, and {needed:,} are needed. "
            f"{_usable(time, 2 * needed)}"
        )
    if first.events < _FEWEST_EVENTS:
        raise InputError(
            f"There {'is' if first.events == 1 else 'are'} {counted(first.events, 'event')} by the "
            f"horizon of {first.horizon:g}, which is too few. Check the unit: the times run to "
            f"{time.max():g}."
        )


def _usable(time: Floats, count: int) -> str:
    limit = np.sort(time)[-min(count, len(time) // 2)]
    if limit <= 0:
        return "Check the times."
    unit = 10.0 ** (np.floor(np.log10(limit)) - 1)
    horizon = (np.ceil(limit / unit - 1e-9) - 1) * unit
    return f"Use a horizon of {horizon:g}, which {int((time > horizon).sum()):,} reach."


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
