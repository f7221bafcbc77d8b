"""Signs of survival data that a `Survival` cannot describe, and of columns that give it away."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from leftout.arguments import argument, is_on_the_command_line
from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.column import Column
from leftout.data.columns.dates import read_dates
from leftout.data.outcomes.censored import TimeToEvent
from leftout.data.outcomes.follow_up import CENSORED, COMPETING, EVENT
from leftout.data.phrases import quoted
from leftout.data.sources import Source
from leftout.errors import InputError

_SAMPLED_ROWS = 5000
_MOST_CELLS = 5_000_000
"""Past this size, only the clusters are searched for repeated subjects."""
_FEW_CODES = 12
_MOST_DATES = 10
_UNLIKELY_COUNT = 15
"""Where so many cases are expected, seeing none is no chance: the odds are one in three million."""
_NEARLY_ALL = 0.99
_MANY_TIES = 0.2
_ENTRY_NAME = re.compile(r"entry|enter|enrol|start|begin|trunc|left|^t(ime)?_?0$", re.I)
_ENDPOINT_NAME = re.compile(r"param(cd|n)?|etype|end_?point", re.I)


def recoded_columns(sources: Mapping[str, Source], frame: pd.DataFrame) -> list[str]:
    """The columns that a time or an event was recoded from in the call."""
    recoded = []
    for use in ("time", "event"):
        source = sources.get(use)
        if source is None or not source.is_recoded:
            continue
        pairs = pd.DataFrame({"from": frame[source.name], "to": source.series}).dropna()
        if use == "event":
            n_codes = pairs["from"].nunique()
            is_recoded = n_codes <= _FEW_CODES and len(pairs.drop_duplicates()) == n_codes
        else:
            is_recoded = pairs.rank().corr().iloc[0, 1] > _NEARLY_ALL
        if is_recoded:
            recoded.append(source.name)
    return recoded


def refuse_other_follow_up(
    outcome: TimeToEvent,
    table: pd.DataFrame,
    clusters: Mapping[str, pd.Series],
    declared: Collection[str],
    dropped: Collection[str],
) -> None:
    """Refuse rows that are not each one subject, followed from time zero or from its start.

    `table` has the rows in use. A `declared` column is taken for what the user says it is, and a
    `dropped` one for a time of entry only if its name says so too.
    """
    subjects, others = dict(clusters), [name for name in table if name not in declared]
    _refuse_stacked_endpoints(table[[name for name in others if name not in dropped]])
    if len(outcome.landmarks) < 2:
        if table.size <= _MOST_CELLS:
            subjects |= {name: table[name] for name in others if _may_be_subjects(table[name])}
        _refuse_repeated_subjects(outcome, subjects)
    if outcome.start_column is not None:
        return
    if len(outcome.landmarks) < 2:
        _refuse_visits(outcome, clusters)
    others = [name for name in others if name not in dropped or _ENTRY_NAME.search(name)]
    rows = _sampled(len(table))
    _refuse_late_entry(outcome.take(rows), table.iloc[rows][others])


def _start(name: str | None = None) -> str:
    return argument("start", name) + " to Survival" * (not is_on_the_command_line())


def _sampled(n_rows: int) -> Integers:
    return np.random.default_rng(0).permutation(n_rows)[:_SAMPLED_ROWS]


def _may_be_subjects(cells: pd.Series) -> bool:
    if cells.dtype == object:
        cells = cells.astype(str)
    return _UNLIKELY_COUNT <= cells.nunique() <= cells.count() - _UNLIKELY_COUNT


def _refuse_repeated_subjects(outcome: TimeToEvent, candidates: Mapping[str, pd.Series]) -> None:
    """In start and stop rows, only a subject's last row can end in an event."""
    time, ended = pd.Series(outcome.values), outcome.endings != CENSORED
    for name, cells in candidates.items():
        by_subject = time.groupby(cells.astype(str).where(cells.notna()).to_numpy())
        is_earlier = (time < by_subject.transform("max")).to_numpy()
        is_last = (time > by_subject.transform("min")).to_numpy() & ~is_earlier
        if not is_last.any():
            continue
        expected = is_earlier.sum() * ended[is_earlier | is_last].mean()
        if expected >= _UNLIKELY_COUNT and ended[is_earlier].sum() <= (1 - _NEARLY_ALL) * expected:
            raise InputError(
                f"Several rows share each value of {name!r}, and only the last of them ever has an "
                "event, as in start and stop rows. As separate subjects they would lower the "
                f"risks. Give the column of their starts ({_start()}), and the subjects "
                f"({argument('clusters', name)})."
            )


def _refuse_visits(outcome: TimeToEvent, clusters: Mapping[str, pd.Series]) -> None:
    """Each row repeats its subject's time, so those who live long have more rows."""
    time = pd.Series(outcome.values)
    for name, cells in clusters.items():
        times = time.groupby(pd.factorize(cells)[0]).agg(["size", "nunique", "first"])
        times = times[times["size"] > 1]
        is_repeated = times["nunique"] == 1
        if times["first"][is_repeated].nunique() >= _UNLIKELY_COUNT and is_repeated.mean() > 0.9:
            raise InputError(
                f"The rows that share a value of {name!r} also share their time, as a subject's "
                "visits do. Later visits are not known at time zero, and only survivors have them. "
                "Keep each subject's first row, or let each row stop where the next starts, and "
                f"give {_start()} and {argument('landmark')}. If each row is a subject, give "
                f"{argument('clusters', False)}."
            )


def _refuse_stacked_endpoints(table: pd.DataFrame) -> None:
    for name in filter(_ENDPOINT_NAME.fullmatch, table):
        if 1 < len(endpoints := table[name].dropna().astype(str).unique()) <= _FEW_CODES:
            raise InputError(
                f"Column {name!r} seems to say which endpoint a row is about: {quoted(endpoints)}. "
                "Keep the rows of one. If it is an ordinary factor, give "
                f"{argument('categorical', name)}."
            )


def _refuse_late_entry(outcome: TimeToEvent, table: pd.DataFrame) -> None:
    """No row ends before its entry, though many end before the entry of others."""
    for name, cells in table.select_dtypes(["number", "timedelta"], exclude="complex").items():
        days = read_dates(cells)
        entry = cells.to_numpy(float, na_value=np.nan) if days is None else days.values
        known = ~np.isnan(entry)
        entry, time = entry[known], outcome.values[known]
        if len(entry) and (entry >= 0).all() and _always_precedes(entry, time):
            raise InputError(
                f"No row ends before its {name!r}, which suggests late entry (left truncation), or "
                "start and stop rows. If rows are at risk only from then, give "
                f"{_start(str(name))}. If the column was known at time zero, give "
                f"{argument('numeric', str(name))}; if it was recorded later, drop it "
                f"({argument('drop', str(name))})."
            )


def _always_precedes(entry: Floats, time: Floats) -> bool:
    if (entry > time).any() or np.mean(entry == time) > _MANY_TIES or len(np.unique(entry)) < 3:
        return False
    # The time in a larger unit also always precedes it.
    if _rank_correlation(entry, time) > _NEARLY_ALL:
        return False
    by_chance = np.searchsorted(np.sort(time), entry).mean()
    return bool(by_chance >= _UNLIKELY_COUNT)


def giveaways(outcome: TimeToEvent, columns: Sequence[Column], table: pd.DataFrame) -> list[str]:
    """The features that tell how or when follow-up ended, and so were not known at its start."""
    rows = _sampled(len(table))
    time, endings = outcome.values[rows], outcome.endings[rows]
    features = {one.name: one.values[rows] for one in columns}
    kinds = [endings == EVENT, endings != CENSORED, endings == COMPETING]
    kinds = kinds if kinds[-1].any() else kinds[:1]
    telling = [
        name
        for name, values in features.items()
        if _tells_time(values, time) or any(_tells_event(values, one) for one in kinds)
    ]
    for other in [features[name] for name in telling if _tells_time(features[name], time)]:
        # Which of the two times came first, and whether a shared one was an ending.
        order = np.sign(other - time) + (other == time) * (endings != CENSORED) / 2
        telling += [name for name, values in features.items() if _is_status(values, order)]
    return list(dict.fromkeys([*telling, *_dates_that_span(time, features, table.iloc[rows])]))


def _tells_event(values: Floats, is_event: Booleans) -> bool:
    """By its few codes, or by where it is missing, as a date of death does."""
    codes: Integers = pd.factorize(values, use_na_sentinel=False)[0]
    if codes.max() >= _FEW_CODES:
        codes = np.isnan(values).astype(int)
    events, sizes = np.bincount(codes, is_event), np.bincount(codes)
    errors = np.minimum(events, sizes - events).sum()
    rarer = min(is_event.sum(), (~is_event).sum())
    return bool(rarer >= _UNLIKELY_COUNT and errors <= (1 - _NEARLY_ALL) * rarer)


def _is_status(values: Floats, order: Floats) -> bool:
    """That of another endpoint: one of its codes never occurs with some order of the times."""
    if not 2 <= len(pd.unique(values[~np.isnan(values)])) <= 3:
        return False
    counts = pd.crosstab(values, order).to_numpy()
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    return bool(((expected >= _UNLIKELY_COUNT) & (counts <= (1 - _NEARLY_ALL) * expected)).any())


def _tells_time(values: Floats, time: Floats) -> bool:
    """The same time in another unit, or that of another event, which ends when follow-up does."""
    known = ~np.isnan(values)
    values, time = values[known], time[known]
    if len(pd.unique(values)) < _FEW_CODES:
        return False
    is_tied = values == time
    is_another_time = is_tied.mean() > _MANY_TIES and len(pd.unique(time[is_tied])) >= _FEW_CODES
    return is_another_time or abs(_rank_correlation(values, time)) > _NEARLY_ALL


def _dates_that_span(
    time: Floats, features: Mapping[str, Floats], table: pd.DataFrame
) -> Iterator[str]:
    """The later of two dates whose difference is the time."""
    dates = table.select_dtypes(["datetime", "datetimetz"]).iloc[:, :_MOST_DATES]
    days = {str(name): one.values for name in dates if (one := read_dates(dates[name]))}
    for first, second in combinations(days, 2):
        correlation = _rank_correlation(days[second] - days[first], time)
        later = second if correlation > 0 else first
        if abs(correlation) > _NEARLY_ALL and later in features:
            yield later


def _rank_correlation(first: Floats, second: Floats) -> float:
    pairs = pd.DataFrame({"first": first, "second": second})
    return float(pairs.corr("spearman", min_periods=_UNLIKELY_COUNT).iloc[0, 1])
