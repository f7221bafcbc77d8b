"""Rows that depend on each other although no argument says so: allow for it, or ask."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from leftout.arguments import argument
from leftout.arrays import Floats, Integers
from leftout.data.columns.identifiers import counts_time, has_counter_name, has_unit_name, is_whole
from leftout.data.design.order import wanders
from leftout.data.design.subjects import as_clusters
from leftout.data.sample import Sample
from leftout.errors import InputError
from leftout.inference.independence import Rows
from leftout.notices import Cause, Notice
from leftout.settings import Settings

ROW_NUMBER = "the row number"
_ONE_WAY = 0.6
"""Where the steps of an outcome lean so much to one side, the table was sorted by it."""
_LONG_RUN = 20


class _Candidate(NamedTuple):
    """A column that may say which rows belong together, in the examined rows."""

    name: str
    codes: Integers
    """In the order of the values, and -1 for a gap."""
    feature: int | None
    """Its place among the examined features, if it is one."""
    is_time: bool
    is_measured: bool
    """Whether its values are spread like amounts, and not like labels or running numbers."""


class _Reading(NamedTuple):
    design: dict[str, Any]
    notice: Notice


def allowing_for_dependence(read: Callable[..., Sample], settings: Settings) -> Sample:
    """The sample that `read` gives, if need be with the `clusters` or `order` that it shows."""
    sample = read()
    is_settled = sample.is_declared_independent or sample.uses.keys() & {"clusters", "order"}
    reading = None if is_settled else _reading(sample, settings)
    if reading is not None:
        sample = read(**reading.design)
        sample = replace(sample, notices=(reading.notice, *sample.notices))
    return replace(sample, unused={})


def _reading(sample: Sample, settings: Settings) -> _Reading | None:
    rows = Rows(sample, settings)
    candidates = list(_candidates(sample, rows))
    units = [
        one
        for one in candidates
        if not _is_a_category(one, rows, settings)
        and rows.depend_within(one.codes, one.feature, is_measured=one.is_measured)
    ]
    # Labels explain dependence best, then time, and a measurement that repeats least.
    units.sort(key=lambda one: (one.is_measured, one.is_time))
    if units and not units[0].is_measured:
        return _by_unit(sample, units[0])
    for one in candidates:
        if one.is_time and _depend_along(rows, _in_order(one.codes), [], [one]):
            return _by_time(sample, one)
    if units:
        return _by_unit(sample, units[0])
    ordered = [one for one in candidates if _is_sorted(one.codes)]
    key = next((one.feature for one in ordered if _has_few_ties(one.codes)), None)
    apart, times = [] if key is None else [key], [one for one in ordered if one.is_time]
    as_given = np.arange(len(rows.places))
    if not _is_sorted_by_outcome(rows) and _depend_along(rows, as_given, apart, times):
        return _by_row_number(sample)
    if rows.have_near_copies():
        raise InputError(
            "The rows come in small groups that are nearly alike in most columns and in the "
            "outcome, as the visits of one subject are. Give the column that says which belong "
            f"together ({argument('clusters')}). If the rows are independent, give "
            f"{argument('clusters', False)}."
        )
    return None


def _candidates(sample: Sample, rows: Rows) -> Iterator[_Candidate]:
    """What is no feature comes first. A column that the user has declared is taken at its word."""
    for name, (values, is_time) in sample.unused.items():
        own = values[rows.places]
        yield _Candidate(
            name, _codes(own), None, is_time, not (is_time or _may_be_labels(name, own))
        )
    for at, column in enumerate(rows.columns):
        if column.name not in sample.declared and column.name not in sample.unused:
            is_named = column.levels is None and counts_time(column.name, column.values)
            is_time = column.name in sample.dates or is_named
            yield _Candidate(
                column.name,
                _codes(column.values),
                at,
                is_time,
                not (is_time or _may_be_labels(column.name, column.values)),
            )


def _may_be_labels(name: str, values: Floats) -> bool:
    """Whole numbers that are named so, or that stand in runs, or that have about equally many
    rows each. Amounts have a middle and tails."""
    known = values[~np.isnan(values)]
    if not len(known) or not is_whole(known):
        return False
    sizes = np.unique(known, return_counts=True)[1]
    in_runs = 2 * np.count_nonzero(np.diff(known) == 0) > len(known) - len(sizes)
    is_even = sizes.var() < 1.5 * sizes.mean() and np.ptp(known) < 2 * len(sizes)
    return bool(has_unit_name(name) or has_counter_name(name) or in_runs or is_even)


def _codes(values: Floats) -> Integers:
    return np.asarray(pd.factorize(values, sort=True)[0])


def _is_a_category(candidate: _Candidate, rows: Rows, settings: Settings) -> bool:
    """Whether its levels are kinds of row, each with many rows, and no sample of units."""
    if candidate.feature is None:
        may_be_one = not (candidate.is_time or has_unit_name(candidate.name))
    else:
        may_be_one = rows.columns[candidate.feature].levels is not None
    rows_for_each = len(rows.places) / max(candidate.codes.max() + 1, 1)
    return may_be_one and bool(rows_for_each > settings.independence.rows_for_a_level)


def _depend_along(rows: Rows, order: Integers, apart: list[int], times: list[_Candidate]) -> bool:
    """Noise that lasts must not pass for an effect of a time, so the times themselves count.

    But records such as sales may follow a season or a trend, which is that column's true effect.
    Blocks would hide it from the fit, so the other columns must call for them too.
    """
    if not rows.depend_along(order, apart):
        return False
    with_effects = [
        one.feature
        for one in times
        if one.feature is not None and _has_an_effect(rows, one.feature, one.codes)
    ]
    return not with_effects or rows.depend_along(order, apart + with_effects)


def _has_an_effect(rows: Rows, time: int, codes: Integers) -> bool:
    order = _in_order(codes)
    return not _is_a_series(rows.columns[time].values[order]) and wanders(rows.outcome[order])


def _is_a_series(times: Floats) -> bool:
    """Whether most rows follow the one before by about the same step, as days or months do."""
    steps = np.diff(times)
    usual = np.median(steps) if len(steps) else 0
    return bool(usual > 0 and np.mean(np.abs(steps - usual) < usual / 4) > 0.5)


def _by_unit(sample: Sample, unit: _Candidate) -> _Reading:
    if unit.is_time:
        return _by_time(sample, unit)
    if unit.feature is None and not unit.is_measured:
        cells = np.full(len(sample.table), np.nan)
        cells[sample.used] = sample.unused[unit.name].values
        series = pd.Series(cells, sample.table.index)
        if source := as_clusters(unit.name, series, sample.used, in_table=False):
            notice = Notice.of(Cause.CLUSTERS_FROM_COLUMN, [unit.name])
            return _Reading({"clusters": source.series.rename(unit.name)}, notice)
    name = unit.name
    raise InputError(
        f"Rows that share a value of {name!r} are also alike in other columns and in the outcome, "
        "as the visits of a subject or the members of a site are. If that column says which rows "
        f"belong together, give {argument('clusters', name)}, or else the column that does. If it "
        f"holds the codes of a factor, give {argument('categorical', name)}. If the rows are "
        f"independent, give {argument('clusters', False)}."
    )


def _by_time(sample: Sample, time: _Candidate) -> _Reading:
    if "strata" in sample.uses or (time.codes < 0).any():
        raise InputError(
            f"Rows that are close in {time.name!r} depend on each other. Give every row its place "
            f"in that order ({argument('order', time.name)}), without strata. If the rows are "
            f"independent, give {argument('order', False)}."
        )
    return _Reading({"order": time.name}, Notice.of(Cause.ORDER_FROM_COLUMN, [time.name]))


def _by_row_number(sample: Sample) -> _Reading:
    """Blocks of rows suit both a series and groups that stand together, if they are short."""
    numbers = pd.Series(np.arange(len(sample.table)), sample.table.index, name=ROW_NUMBER)
    if "strata" in sample.uses or sample.folds is not None or wanders(sample.outcome.summary):
        raise InputError(
            "Neighbouring rows depend on each other. If they are in order of time or place, give a "
            f"column that says so, such as the row number ({argument('order')}). If they come in "
            f"groups, give those ({argument('clusters')}). If they are independent, and the table "
            f"was only sorted, give {argument('order', False)}."
        )
    return _Reading({"order": numbers}, Notice.of(Cause.ORDER_OF_ROWS))


def _in_order(codes: Integers) -> Integers:
    """Ties are shuffled, since the table may be sorted within them."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(codes >= 0))
    return rows[np.argsort(codes[rows], kind="stable")]


def _is_sorted(codes: Integers) -> bool:
    steps = np.diff(codes)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _has_few_ties(codes: Integers) -> bool:
    return bool(2 * codes.max() > len(codes))


def _is_sorted_by_outcome(rows: Rows) -> bool:
    """Perhaps within groups. A table of counts that was spread out into rows is sorted too."""
    steps = np.sign(np.diff(rows.outcome))
    is_repeated = ~np.diff(rows.features, axis=0).any(axis=1) & (steps == 0)
    n_steps = np.count_nonzero(steps)
    is_one_way = abs(steps.sum()) > _ONE_WAY * n_steps
    return bool(is_one_way or n_steps * _LONG_RUN < len(steps) or is_repeated.mean() > 0.5)
