"""The outcome: its type, its classes and its values."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats, Integers
from leftout.data.checks.limits import MAX_CLASSES
from leftout.data.checks.missing_codes import sure_codes, without
from leftout.data.columns.cells import Numbers, read_cells, read_numbers
from leftout.data.columns.labels import Labels, read_levels, sort_labels
from leftout.data.columns.spellings import as_text, spells_missing
from leftout.data.frames import as_series
from leftout.data.outcomes.classes import Classes, OrderedClasses, TwoClasses
from leftout.data.outcomes.grades import leading_numbers, read_in_order, says_no_answer
from leftout.data.outcomes.outcome import Count, Outcome
from leftout.data.phrases import counted, quoted, rows
from leftout.errors import InputError, require_choice

_TYPES = ("auto", "continuous", "binary", "multiclass", "ordinal", "count")
_SYNONYMS = {"false": "0", "true": "1"}
_LOGARITHM = re.compile(r"(?<![A-Za-z])(?i:log|ln|offset)(?![a-z])|^(?i:log)(?!in|ged|on)")


def read_outcome(values: Any, name: str, outcome_type: str = "auto") -> Outcome:
    """Read an outcome that has a value in every row."""
    series = as_series(values, name)
    cells, _ = without_codes(read_outcome_cells(series, name, outcome_type), name, outcome_type)
    missing = is_missing(cells)
    if missing.any():
        raise InputError(
            f"The outcome {name!r} is missing in {rows(series.index[missing])}. Remove those rows."
        )
    return type_outcome(cells, ~missing, name, outcome_type)


def read_outcome_cells(series: pd.Series, name: str, outcome_type: str) -> Numbers | Labels:
    """Read the outcome's cells, of which some may be missing."""
    require_choice("outcome_type", outcome_type, _TYPES)
    what = f"The outcome {name!r}"
    otherwise = f"declare the outcome to be classes ({argument('outcome_type')})"
    if outcome_type == "ordinal":
        return read_in_order(series, what, is_declared=is_ordered(series))
    if outcome_type == "continuous" and is_ordered(series):
        return _read_as_scores(series, what)
    if outcome_type in ("continuous", "count"):
        return read_numbers(series, what, otherwise)
    if outcome_type == "auto" or series.dtype.kind == "f":
        return read_cells(series, what, otherwise)
    return read_levels(series, what)


def without_codes(
    cells: Numbers | Labels, name: str, outcome_type: str
) -> tuple[Numbers | Labels, list[str]]:
    """With the codes for missing made missing; and those codes."""
    what = f"The outcome {name!r}"
    if isinstance(cells, Numbers):
        is_class = outcome_type == "multiclass" or cells.is_date
        codes = () if is_class else sure_codes(cells.values, name, what)
        return replace(cells, values=without(cells.values, codes)), list(map(as_text, codes))
    is_code = spells_missing(cells.names)
    # Among countries or regions, NA is one of them.
    if len(cells.names) > 3 and cells.names.str.fullmatch("[A-Z]{2,4}").all():
        is_code = np.zeros_like(is_code)
    if outcome_type in ("ordinal", "binary") and len(cells.names) > 2:
        numbers = leading_numbers(cells.names)
        is_code = is_code | np.isin(numbers, sure_codes(cells.spread(numbers), name, what))
        is_code |= says_no_answer(cells.names)
    kept = cells.recode(np.where(is_code, -1, np.cumsum(~is_code) - 1), cells.names[~is_code])
    return kept, [repr(one) for one in cells.names[is_code]]


def is_ordered(series: pd.Series) -> bool:
    return isinstance(series.dtype, pd.CategoricalDtype) and bool(series.dtype.ordered)


def _read_as_scores(series: pd.Series, what: str) -> Numbers:
    """An ordered categorical as the numbers that its classes are, or else as their ranks."""
    names = series.cat.categories.astype(str)
    if not pd.to_numeric(names, errors="coerce").hasnans:
        return read_numbers(series, what, "choose another column")
    ranks = series.cat.codes.to_numpy(float) + 1
    note = f"its ordered classes, {quoted(names)}, are scored 1 to {len(names)}"
    return Numbers(np.where(ranks > 0, ranks, np.nan), note=note, change=note)


def is_missing(cells: Numbers | Labels) -> Booleans:
    """Mark the rows that have no outcome."""
    return np.isnan(cells.values) if isinstance(cells, Numbers) else cells.codes < 0


def type_outcome(
    cells: Numbers | Labels, used: Booleans, name: str, outcome_type: str, *, in_order: bool = False
) -> Outcome:
    """Decide the outcome's type from the rows in use. `in_order` keeps a declared order."""
    if isinstance(cells, Labels):
        seen = np.bincount(cells.codes[used], minlength=len(cells.names)) > 0
        classes = Labels(cells.codes[used], cells.names).recode(
            np.cumsum(seen) - 1, cells.names[seen]
        )
        keeps_order = outcome_type == "ordinal" or (in_order and seen.sum() > 2)
        return _classes(classes if keeps_order else sort_labels(classes), name, outcome_type)
    values = cells.values[used].astype(float, copy=False)
    n_distinct = len(pd.unique(values))
    if n_distinct > 1 and (
        outcome_type == "continuous" or (outcome_type == "auto" and n_distinct > 2)
    ):
        return Outcome(name, "continuous", values)
    return _classes(read_levels(pd.Series(values), name), name, outcome_type)


def with_event(outcome: Outcome, positive: Any) -> Outcome:
    """The outcome with the class that the user named as its event."""
    if positive is None:
        return outcome
    if not isinstance(outcome, TwoClasses):
        if outcome.classes:
            found = f"has {len(outcome.classes)}. Ask for each ({argument('by_class', True)})"
        elif outcome.follow_up:
            found = f"is a time to an event. Name the event as its cause ({argument('cause')})"
        else:
            found = f"is a number. Leave {argument('positive')} out"
        raise InputError(f"positive names one of two classes, but {outcome.name!r} {found}.")
    (position,) = positions_among(outcome.classes, [str(positive)])
    if position < 0:
        raise InputError(
            f"positive must be one of the classes of {outcome.name!r}, {quoted(outcome.classes)}, "
            f"not {positive!r}."
        )
    return replace(outcome, positive=int(position))


def positions_among(classes: tuple[str, ...], names: list[str]) -> Integers:
    """Each name's class, or -1. Failing an exact match, case is ignored, and 1 is 1.0 or True."""

    def key(name: str) -> str | float:
        folded = name.strip().casefold()
        number = pd.to_numeric(_SYNONYMS.get(folded, folded), errors="coerce")
        return folded if np.isnan(number) else float(number)

    exact = {name: at for at, name in enumerate(classes)}
    keys = [key(name) for name in classes]
    loose = {one: at for at, one in enumerate(keys) if keys.count(one) == 1}
    return np.array([exact.get(name, loose.get(key(name), -1)) for name in names], dtype=int)


def read_counts(counts: pd.Series, name: str, exposure: pd.Series | None, per: str | None) -> Count:
    """Both series are indexed by row number, and `per` is the exposure's name."""
    what = f"The outcome {name!r}"
    if (flawed := (counts < 0) | (counts % 1 != 0)).any():
        raise InputError(
            f"{what} is a count, but is negative or a fraction in {rows(counts.index[flawed])}. "
            f"Give the counts themselves, and what they are divided by as {argument('exposure')}."
        )
    lengths = np.ones(len(counts)) if exposure is None else _read_exposure(exposure, str(per))
    if not np.ptp(rates := counts.to_numpy(float) / lengths):
        raise InputError(f"{what} has the same rate in every row, so there is nothing to predict.")
    return Count(name, "count", rates, exposure=lengths, exposure_name=per)


def _read_exposure(series: pd.Series, name: str) -> Floats:
    what = f"The exposure {name!r}"
    numbers = read_numbers(series, what, "choose another column")
    if numbers.dates and numbers.dates.kind == "dates":
        raise InputError(
            f"{what} holds dates. Subtract each row's start, to give a length of time."
        )
    if (flawed := ~(numbers.values > 0)).any():
        raise InputError(
            f"{what} is missing, zero or negative in {rows(series.index[flawed])}. Give it as it "
            "is, not as a logarithm, or remove those rows."
        )
    return numbers.values.astype(float)


def refuse_logged_exposure(name: str) -> None:
    if _LOGARITHM.search(name):
        raise InputError(
            f"The exposure {name!r} is named like a logarithm. Unlike a regression's offset, it "
            "must not be logged, so give the lengths themselves. If these are they, give "
            f"{argument('numeric', name)}."
        )


def _classes(labels: Labels, name: str, outcome_type: str) -> Outcome:
    what, n_classes = f"The outcome {name!r}", len(labels.names)
    if n_classes < 2:
        found = f"constant (always {labels.names[0]!r})" if n_classes else "empty"
        raise InputError(f"{what} is {found}, so there is nothing to predict. Choose another.")
    if outcome_type == "binary" and n_classes > 2:
        raise InputError(
            f"{what} is declared binary, but has {n_classes:,} values: {quoted(labels.names)}. "
            f"Recode it as two, or change its type ({argument('outcome_type')})."
        )
    if n_classes > MAX_CLASSES:
        raise InputError(
            f"{what} has {n_classes:,} classes ({quoted(labels.names)}); the limit is "
            f"{MAX_CLASSES}. Merge classes, or read it as continuous ({argument('outcome_type')})."
        )
    is_lone = labels.counts < 2
    if outcome_type == "ordinal":
        # A class in the middle shares both its cut points with other classes.
        is_lone[1:-1] = False
    if lone := labels.names[is_lone].tolist():
        raise InputError(
            f"{what} has {counted(len(lone), 'value')} with only one row: {quoted(lone)}. Each "
            "class needs at least 2 rows. Merge it with another class, or remove its row."
        )
    values, classes = labels.codes.astype(float), tuple(labels.names)
    if n_classes == 2:
        return TwoClasses(name, "binary", values, classes)
    if outcome_type == "ordinal":
        return OrderedClasses(name, "ordinal", values, classes)
    return Classes(name, "multiclass", values, classes)
