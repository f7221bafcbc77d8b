"""From rows that each cover an interval to one row for each subject and landmark.

A subject who is under observation at a landmark is followed from there, with the columns of the
row that covers it, until an event, a gap in its rows, or their end (van Houwelingen, 2007).
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats, Integers
from leftout.data.design.subjects import repeating_ids
from leftout.data.frames import numbered_from_one
from leftout.data.outcomes.endings import read_endings
from leftout.data.outcomes.follow_up import CENSORED
from leftout.data.outcomes.survival import Survival, in_unit_of, read_times
from leftout.data.phrases import rows as row_numbers
from leftout.data.sources import Source
from leftout.errors import InputError
from leftout.notices import Cause, Notice

LANDMARK = "landmark"
"""The column that says which of several landmarks a row starts at."""
SUBJECT = "the subject"
_ROUNDING = 1e-9
_FEW = 0.2

Given = list[tuple[str, Source]]


class Followed(NamedTuple):
    """The given rows keep their places, and a row that covers further landmarks is added again."""

    table: pd.DataFrame
    given: Given
    """With each subject's last time and event, and with each row's landmark, or NaN if unused."""
    source_rows: Integers
    n_unused: int
    """The rows that have an outcome, and start no follow-up."""
    subjects: list[Source]
    """Those that were not given as clusters."""
    notices: list[Notice]


class _Intervals(NamedTuple):
    """The rows that have an outcome, in the order of their subjects and their starts."""

    rows: Integers
    subject: Integers
    start: Floats
    stop: Floats
    ended: Booleans

    @property
    def has_previous(self) -> Booleans:
        return np.r_[False, np.diff(self.subject) == 0]

    @property
    def gap(self) -> Floats:
        """From the end of the row before. It is negative where they overlap."""
        gap = self.start - np.roll(self.stop, 1)
        return np.where(np.abs(gap) > _ROUNDING * self.stop.max(), gap, 0)

    @property
    def last(self) -> Integers:
        """For each, the row in which unbroken follow-up from it ends."""
        goes_on = np.roll(self.has_previous & (self.gap == 0), -1) & ~self.ended
        ends = np.flatnonzero(~goes_on)
        return ends[np.searchsorted(ends, np.arange(len(self.rows)))]


def followed_subjects(
    y: object, table: pd.DataFrame, given: Given, spoken_for: Collection[str], *, seeks_ids: bool
) -> Followed | None:
    """None unless the outcome has a start or a landmark. Columns `spoken_for` are no ids."""
    if not isinstance(y, Survival) or (y.start is None and not y.landmark):
        return None
    frame, sources = numbered_from_one(table), dict(given)
    clustering, found = [one for use, one in given if use == "clusters"], []
    if seeks_ids and not clustering:
        clustering = found = repeating_ids(
            frame, table.index, np.ones(len(frame), bool), spoken_for
        )
    intervals, landmarks = _intervals(y, sources, clustering)
    notices: list[Notice] = []
    if landmarks:
        places, origins = _at_landmarks(intervals, landmarks)
        outside = len(np.unique(intervals.subject)) - len(np.unique(intervals.subject[places]))
        notices += [Notice.of(Cause.NOT_AT_A_LANDMARK, n_subjects=outside)] * bool(outside)
    else:
        places = np.flatnonzero(~intervals.has_previous)
        origins = np.zeros(len(places))
        notices += _about_later_rows(intervals, frame.drop(columns=_names_in(given, clustering)))

    first, is_again = intervals.rows[places], pd.Index(places).duplicated()
    source_rows = np.r_[np.arange(len(table)), first[is_again]]
    own = np.where(is_again, len(table) + np.cumsum(is_again) - 1, first)
    last, origin = source_rows.copy(), np.full(len(source_rows), np.nan)
    last[own], origin[own] = intervals.rows[intervals.last[places]], origins
    index = pd.RangeIndex(1, len(source_rows) + 1)

    def moved(source: Source, rows: Integers) -> Source:
        return source._replace(series=source.series.iloc[rows].set_axis(index))

    given = [
        (use, moved(one, last if use in ("time", "event") else source_rows)) for use, one in given
    ]
    given.append((LANDMARK, Source(LANDMARK, pd.Series(origin, index), in_table=False)))
    found = [moved(one, source_rows) for one in found]
    table = table.iloc[source_rows]
    if len(landmarks) > 1:
        if LANDMARK in table:
            raise InputError(
                f"Several landmarks add a column {LANDMARK!r}. Rename the table's own."
            )
        table = table.assign(**{LANDMARK: origin})
        found += [] if clustering else [Source(SUBJECT, pd.Series(source_rows, index), False)]
    n_unused = len(intervals.rows) - int((~is_again).sum())
    return Followed(table, given, source_rows, n_unused, found, notices)


def _names_in(given: Given, clustering: Sequence[Source]) -> list[str]:
    sources = [*(one for _, one in given), *clustering]
    return list({one.name for one in sources if one.in_table or one.is_recoded})


def _intervals(
    y: Survival, sources: dict[str, Source], clustering: Sequence[Source]
) -> tuple[_Intervals, tuple[float, ...]]:
    """Also the landmarks, in the unit of the times."""
    time, event = sources["time"], sources["event"]
    times = read_times(time.series, time.name, is_real=False)[0]
    stop, start = times.values, np.zeros_like(times.values)
    if "start" in sources:
        start = read_times(sources["start"].series, sources["start"].name, is_real=True)[0].values
    endings = read_endings(
        event.series, event.name, y.cause, y.censored, trusts_zero=event.is_recoded
    )
    if (is_reversed := (start >= stop) & (start > 0)).any():
        raise InputError(
            f"The start is not before the time {time.name!r} in "
            f"{row_numbers(time.series.index[is_reversed])}. Correct those rows, or remove them."
        )
    is_known = ~np.isnan(start + stop + endings.causes)
    if not is_known.any():
        raise InputError("No row has a start, a time and an event.")

    def in_order(subject: Integers) -> _Intervals:
        rows = np.lexsort([stop, start, subject])
        rows = rows[is_known[rows]]
        ended = endings.causes[rows] != CENSORED
        return _Intervals(rows, subject[rows], start[rows], stop[rows], ended)

    intervals = in_order(np.arange(len(stop)))
    if "start" in sources and clustering:
        subject = _subject_codes(clustering)
        if _are_subjects(together := in_order(subject)):
            _require_whole(together, is_known, subject, time.series.index)
            intervals = together
    elif "start" in sources and np.mean((start[1:] == stop[:-1]) & (start[1:] > 0)) > _FEW:
        raise InputError(
            "Many rows start where the row before them stops, as a subject's do. Give the column "
            f"that names the subjects ({argument('clusters')})."
        )
    return intervals, in_unit_of(y.landmark, "landmark", times, time.name)


def _subject_codes(clustering: Sequence[Source]) -> Integers:
    """Rows that agree in all the clusters. A row without a label stands alone."""
    labels = pd.DataFrame(dict(enumerate(one.series for one in clustering)))
    codes = labels.groupby(list(labels.columns), observed=True).ngroup().to_numpy(float)
    return np.where(codes >= 0, codes, len(codes) + np.arange(len(codes))).astype(int)


def _are_subjects(intervals: _Intervals) -> bool:
    """In a cluster such as a hospital most rows overlap, and each has its own end."""
    if not (later := intervals.has_previous).any():
        return True
    shares_an_end = intervals.stop == np.roll(intervals.stop, 1)
    is_own = (intervals.gap < 0) & ~shares_an_end
    return bool(is_own[later].mean() < 2 * _FEW or np.mean(intervals.gap[later] == 0) > _FEW)


def _require_whole(
    intervals: _Intervals, is_known: Booleans, subject: Integers, numbers: pd.Index
) -> None:
    if (overlaps := intervals.has_previous & (intervals.gap < 0)).any():
        both = np.sort(intervals.rows[overlaps | np.roll(overlaps, -1)])
        raise InputError(
            f"The intervals of one subject overlap in {row_numbers(numbers[both])}. Each row must "
            "stop no later than the subject's next one starts, and only the last may have its "
            "event."
        )
    if (is_hole := ~is_known & np.isin(subject, intervals.subject)).any():
        raise InputError(
            f"The start, the time or the event is missing in {row_numbers(numbers[is_hole])}, of "
            "subjects who have other rows. Fill them in, or remove those rows."
        )


def _at_landmarks(intervals: _Intervals, landmarks: tuple[float, ...]) -> tuple[Integers, Floats]:
    """The places of the intervals that cover each, and its time for each of them."""
    times = np.array(landmarks)[:, None]
    # Someone whose follow-up ends at time zero was under observation then.
    covers = (intervals.start <= times) & ((times < intervals.stop) | (times == 0))
    covers &= (intervals.stop > 0) | ~np.roll(intervals.has_previous, -1)
    if not covers.any(axis=1).all():
        raise InputError(
            "Nobody is under observation at the landmark "
            f"{landmarks[covers.any(axis=1).argmin()]:g}. The rows run from "
            f"{intervals.start.min():g} to {intervals.stop.max():g}."
        )
    which, places = np.nonzero(covers)
    return places, times[which, 0]


def _about_later_rows(intervals: _Intervals, columns: pd.DataFrame) -> list[Notice]:
    """Without a landmark, a subject is followed from its first row."""
    later = np.flatnonzero(intervals.has_previous)
    after, before = (columns.iloc[intervals.rows[one]].astype(str) for one in (later, later - 1))
    is_changed = (after.fillna("").to_numpy() != before.fillna("").to_numpy()).any(axis=0)
    if not (changing := columns.columns[is_changed].tolist()):
        return []
    if (intervals.start[~intervals.has_previous] > 0).any():
        raise InputError(
            f"Some subjects enter late, and {changing[0]!r} changes between their rows, so its "
            "value at time zero is unknown. Choose a time to predict from "
            f"({argument('landmark')})."
        )
    return [Notice.of(Cause.FIRST_ROWS, changing)]
