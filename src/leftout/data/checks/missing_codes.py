"""Numbers such as 999 or -9, which stand for a missing value and pass for a measurement."""

import re

import numpy as np

from leftout.arguments import argument, is_on_the_command_line
from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.spellings import as_text
from leftout.data.phrases import counted
from leftout.errors import InputError

_CUSTOMARY = re.compile(r"-?(9*[6-9]|9+\.9+|66+|77+|88+|9{3,}0)|-[1-5]")
_ALL_NINES = re.compile(r"-?9+(\.9+)?")
_MOST_DECIMALS = 8
_MOST_CODES = 4
_FEWEST_ROWS = 3
_MANY_VALUES = 10
_THIN_TAIL = 0.02
_FAR_FOR_A_SPIKE = 30
"""In widths of the other values. Nearer than this, a repeated value may well be a dose or a cap."""


def may_hold_codes(block: Floats) -> Booleans:
    """For columns by rows: False where `find_codes` would find none, judged by the extremes."""
    suspect = np.zeros(len(block), dtype=bool)
    low, high = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
    for end, other_end, side in ((high, low, -1), (low, high, 1)):
        is_round = np.flatnonzero(end == np.round(end, _MOST_DECIMALS))
        suspect[is_round] |= np.array(list(map(_is_customary, end[is_round].tolist())), dtype=bool)
        is_end = block == end[:, None]
        is_repeated = np.flatnonzero(is_end.sum(axis=1) >= _FEWEST_ROWS)
        others = np.where(is_end[is_repeated], np.nan, side * block[is_repeated])
        nearest = side * np.fmin.reduce(others, axis=1)
        gap, width = abs(end[is_repeated] - nearest), abs(nearest - other_end[is_repeated])
        suspect[is_repeated] |= (gap > width) & (width > 0)
    return suspect


def _is_customary(value: float) -> bool:
    return _CUSTOMARY.fullmatch(as_text(value)) is not None


def find_codes(values: Floats) -> dict[float, int]:
    """The values that stand far apart from all the rest like codes, and the rows with each."""
    # Most measured columns are cleared by their two extremes, without being sorted.
    if not len(values) or not any(
        _is_customary(float(end)) or np.count_nonzero(values == end) >= _FEWEST_ROWS
        for end in (np.fmin.reduce(values), np.fmax.reduce(values))
    ):
        return {}
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if counts[0] > 1 and not np.ptp(counts) and np.abs(distinct).max() < 9:
        # Equally many rows at each of a few small values are the levels of an experiment.
        return {}
    found = _at_one_end(distinct.astype(float), counts)
    kept = ~np.isin(distinct, list(found))
    found |= _at_one_end(distinct[kept][::-1].astype(float), counts[kept][::-1])
    # A code at the other end, or a larger one, hides those that are nearer.
    return found | find_codes(values[~np.isin(values, list(found))]) if found else {}


def _at_one_end(ordered: Floats, rows: Integers) -> dict[float, int]:
    """Those among the last values. Customary ones at the far end do not count for the width."""
    first = int(_is_customary(float(ordered[0])) and abs(ordered[0]) > 90) if len(ordered) else 0
    for count in range(min(_MOST_CODES, len(ordered) - 2 - first), 0, -1):
        # A count such as 8 follows a thin tail, and a code such as 8 the last point of a scale.
        if 0 < ordered[-1] <= 9 and rows[-count - 1] < _THIN_TAIL * rows.sum():
            continue
        if _are_codes(ordered[-count:], ordered[first:-count], rows[-count:], rows.sum()):
            return dict(zip(ordered[-count:].tolist(), rows[-count:].tolist(), strict=True))
    return {}


def _are_codes(ends: Floats, rest: Floats, rows: Integers, n_rows: int) -> bool:
    """Judge the outermost values. The more they look like codes, the nearer they may stand."""
    gap, width = abs(ends[0] - rest[-1]), abs(rest[-1] - rest[0])
    is_repeated = rows.sum() >= _FEWEST_ROWS
    if not all(_is_customary(float(end)) for end in ends):
        is_spike = is_repeated and len(ends) == 1 and ends[0] != 0 and rows[0] < n_rows / 4
        return bool(is_spike and len(rest) > _MANY_VALUES and gap > _FAR_FOR_A_SPIKE * width)
    if not is_repeated:
        return bool(gap > 3 * width and abs(ends[0]) >= 9)
    # In a long tail, or among a few chosen doses, gaps are to be expected.
    if gap < 3 * np.abs(np.diff(rest[-_MANY_VALUES:])).max():
        return False
    is_only_negative = ends[0] < 0 <= rest[-1]
    return bool(is_only_negative or gap >= width / (4 if abs(ends[0]) > 90 else 2))


def sure_codes(values: Floats, name: str, what: str) -> tuple[float, ...]:
    """The codes for missing among some values. Those that could as well be real are refused."""
    if not (codes := find_codes(values)):
        return ()
    rest = values[~np.isin(values, list(codes))]
    low, high = float(np.nanmin(rest)), float(np.nanmax(rest))
    sides = ([one for one in codes if one < low], [one for one in codes if one > high])
    if all(_are_sure({one: codes[one] for one in own}, low, high) for own in sides if own):
        return tuple(sorted(codes))
    texts = [as_text(code) for code in sorted(codes)]
    how = "make those cells missing"
    if is_on_the_command_line():
        how = "give " + " ".join(argument("na", f"{name}={text}") for text in texts)
    raise InputError(
        f"{what} has {' or '.join(texts)} in {counted(sum(codes.values()), 'row')}, far from its "
        f"other values ({low:g} to {high:g}). If that is a code for missing, {how}. If it is a "
        f"real value, give {argument('numeric', name)}."
    )


def _are_sure(codes: dict[float, int], low: float, high: float) -> bool:
    """For the codes on one side of the other values, which run from `low` to `high`."""
    if not all(map(_is_customary, codes)):
        return False
    if max(codes) < 0 <= low:
        return True
    farthest = max(codes, key=abs)
    gap = min(max(low - code, code - high) for code in codes)
    is_repeated = sum(codes.values()) >= _FEWEST_ROWS
    has_nines = any(_ALL_NINES.fullmatch(as_text(code)) for code in codes)
    is_plain = (has_nines and is_repeated) or abs(farthest) > 900 or farthest < -90
    return is_plain and gap > 2 * (high - low)


def without(values: Floats, codes: tuple[float, ...]) -> Floats:
    return np.where(np.isin(values, codes), np.nan, values) if codes else values
