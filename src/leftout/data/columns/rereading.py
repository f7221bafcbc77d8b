"""Reading a column of new rows as the same column of the fit's rows was read."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from leftout.arguments import argument, is_on_the_command_line
from leftout.arrays import Booleans, Floats
from leftout.data.checks.missing_codes import without
from leftout.data.checks.new_values import (
    has_other_codes,
    new_codes,
    require_same_units,
    usual_range,
)
from leftout.data.columns.cells import read_numbers
from leftout.data.columns.column import Column
from leftout.data.columns.identifiers import has_time_name
from leftout.data.columns.labels import read_labels
from leftout.data.columns.spellings import TRUTH_VALUES, DateFormat, spells_missing, to_numbers
from leftout.data.phrases import quoted
from leftout.errors import InputError

_SLIP = 2
"""In widths of the usual range. A value so far outside it says nothing about its row."""


class Reread(NamedTuple):
    values: Floats
    is_unknown: Booleans
    """The rows with a level or a number that the fit knows nothing like. It is made missing."""
    is_far: Booleans
    """Those far outside the training range."""
    recorded: Floats | None = None
    """The values before far ones were held nearer, if any were."""


@dataclass(frozen=True)
class NumberReader:
    """Reads plain numbers, or the kind of dates that `dates` describes."""

    dates: DateFormat | None = None
    codes: tuple[float, ...] = ()
    """Those that meant missing in the fit's rows."""
    is_real: bool = False
    """Whether no value may be taken for a code."""

    def __call__(self, series: pd.Series, fitted: Column) -> Reread:
        what, nothing = f"Column {fitted.name!r} of the new rows", np.zeros(len(series), dtype=bool)
        if series.isna().all():
            return Reread(np.full(len(series), np.nan), nothing, nothing)
        numbers = read_numbers(series, what, _leave_it_out(), like=self.dates)
        found, wanted = _described(numbers.dates), _described(self.dates)
        if found != wanted and not np.isnan(numbers.values).all():
            raise InputError(f"{what} holds {found}, and the fit's held {wanted}. Convert it.")
        values, (low, high) = without(numbers.values, self.codes), usual_range(fitted.values)
        if not self.is_real:
            values = without(values, new_codes(fitted.values, values))
        is_far = (values < low) | (values > high)
        # Time goes on, so new rows are often later than all that the fit has seen.
        if wanted == "dates" or (has_time_name(fitted.name) and not (values < low).any()):
            return Reread(values, nothing, is_far)
        require_same_units(fitted.values, values, what, _leave_it_out())
        held = np.clip(values, low, high)
        is_slip = np.abs(values - held) > _SLIP * (high - low)
        held, values = np.where(is_slip, np.nan, [held, values])
        return Reread(held, is_slip, is_far, values if is_far.any() else None)


def _leave_it_out() -> str:
    if is_on_the_command_line():
        return "make its cells empty, and it is left out"
    return f"leave it out, by {argument('without')} or by making its cells missing"


def _described(dates: DateFormat | None) -> str:
    return "plain numbers" if dates is None else dates.kind


@dataclass(frozen=True)
class LevelReader:
    """Finds each cell's level among those of a factor, however it is spelt or typed."""

    levels: dict[str, int]
    """The position of the level of each label that the fit saw. Rare labels share one."""
    pooled: int | None = None
    """The level that holds the rare labels, if there is one."""

    def __call__(self, series: pd.Series, fitted: Column) -> Reread:
        what = f"Column {fitted.name!r} of the new rows"
        labels, known = read_labels(series, what), pd.Index(list(self.levels))
        matches = match_labels(labels.names, known)
        positions = np.append(np.array(list(self.levels.values()), dtype=float), np.nan)[matches]
        unseen = (matches < 0) & ~spells_missing(labels.names)
        if self.pooled is not None:
            # The fit had rare levels too, and has learned what to expect of one.
            positions[unseen], unseen = self.pooled, np.zeros_like(unseen)
        new, old = labels.spread(np.where(unseen, -1, positions)), fitted.values
        if unseen.any() and has_other_codes(old[~np.isnan(old)], new[~np.isnan(new)]):
            raise InputError(
                f"{what} has {quoted(labels.names[unseen])}, and the fit's levels are "
                f"{quoted(known)}. If these are other codes for the same thing, recode them. "
                f"Otherwise {_leave_it_out()}."
            )
        return Reread(labels.spread(positions), labels.rows_with(unseen), np.zeros(len(new), bool))


def match_labels(labels: pd.Index, known: pd.Index) -> np.ndarray:
    """Each label's position in `known`, or -1.

    A label also matches one that differs only in case, spacing, a full stop or type (1, "1.0" and
    True), unless two known labels differ only in that way.
    """
    is_binary = set(_meanings(known, TRUTH_VALUES)) <= {0.0, 1.0}
    truth_values = TRUTH_VALUES if is_binary else {}
    meanings = _meanings(known, truth_values)
    counts = Counter(meanings)
    by_meaning = {one: at for at, one in enumerate(meanings) if counts[one] == 1}
    loose = [by_meaning.get(one, -1) for one in _meanings(labels, truth_values)]
    exact = known.get_indexer(labels)
    return np.where(exact >= 0, exact, loose).astype(int)


def _meanings(labels: pd.Index, truth_values: dict[str, str]) -> list[str | float]:
    texts = [" ".join(label.casefold().split()).removesuffix(".") for label in labels]
    texts = [truth_values.get(text, text) for text in texts]
    return [
        text if np.isnan(number) else float(number)
        for text, number in zip(texts, to_numbers(texts), strict=True)
    ]
