"""Whether a column of new rows is in the units and the codes of the fit's own."""

from contextlib import suppress

import numpy as np
import pandas as pd

from leftout.arrays import Booleans, Floats
from leftout.data.checks.missing_codes import sure_codes
from leftout.errors import InputError

_FAR = 0.5
"""A value is far outside the training range if it is beyond it by this part of its width."""
_ROUNDING = 1e-6
_FEWEST_ROWS, _ENOUGH_ROWS = 5, 20
"""Fewer rows may all be extreme by chance, and their spread says nothing."""
_SMALLEST_FACTOR = 1.5
"""Degrees Fahrenheit vary 1.8 times as much as Celsius, and most other units differ by more."""
_HUGE_FACTOR = 4
_COLLAPSED = 0.1
_FEW_CODES = 6
_EXPECTED_ROWS = 10
"""A code that so many new rows should have is not absent by chance."""


def usual_range(cells: Floats) -> Floats:
    """The ends beyond which a value is far outside those of a column, or of each of several."""
    low, high = np.fmin.reduce(cells, axis=-1), np.fmax.reduce(cells, axis=-1)
    margin = _FAR * (high - low) + _ROUNDING * abs(high)
    return np.array([low - margin, high + margin])


def are_usual(fitted: Floats, new: Floats) -> Booleans:
    """For many columns by rows at once: those that have no gap, and would pass every check."""
    low, high = usual_range(fitted)[..., None]
    is_within = ((new >= low) & (new <= high)).all(axis=1)
    is_within &= (np.fmin.reduce(fitted, axis=1) < 0) | (new >= 0).all(axis=1)
    fitted, new = fitted[is_within], new[is_within]
    centre, spread = np.nanmean(fitted, axis=1), np.nanstd(fitted, axis=1)
    is_alike = (np.abs(new.mean(axis=1) - centre) < spread / 2) & (new.std(axis=1) > spread / 4)
    is_within[is_within] = is_alike & (new != np.round(new)).any(axis=1)
    return np.asarray(is_within)


def require_same_units(fitted: Floats, new: Floats, what: str, otherwise: str) -> None:
    fitted, new = (one[~np.isnan(one)].astype(float) for one in (fitted, new))
    if not len(new) or not len(fitted):
        return
    if len(pd.unique(fitted)) <= _FEW_CODES and has_other_codes(fitted, new):
        found, known = (", ".join(f"{x:g}" for x in np.unique(one)[:8]) for one in (new, fitted))
        raise InputError(
            f"{what} has the values {found}, and the fit's had {known}. If these are other codes "
            f"for the same thing, recode them. Otherwise {otherwise}."
        )
    if _is_rescaled(fitted, new):
        raise InputError(
            f"{what} seems to be in other units: its median is {np.median(new):.3g}, and the fit's "
            f"values ran from {fitted.min():.3g} to {fitted.max():.3g}. Convert it. If the units "
            f"are right, the fit has seen nothing like these values, so {otherwise}."
        )


def new_codes(fitted: Floats, new: Floats) -> tuple[float, ...]:
    """Codes for missing that only the new rows have. A doubtful one counts as an extreme value."""
    high = usual_range(fitted)[1]
    is_outside = (new < np.fmin.reduce(fitted)) | (new > high)
    if not is_outside.any():
        return ()
    with suppress(InputError):
        codes = sure_codes(np.r_[fitted, new], "", "")
        return tuple(one for one in codes if one not in fitted)
    return ()


def has_other_codes(fitted: Floats, new: Floats) -> bool:
    """Whether unknown codes have taken the place of known ones."""
    codes, counts = np.unique(fitted, return_counts=True)
    is_absent, is_unknown = ~np.isin(codes, new), ~np.isin(new, codes)
    expected = counts[is_absent].sum() / len(fitted) * len(new)
    is_most = len(new) >= _FEWEST_ROWS and is_unknown.mean() > 0.5
    return bool(is_most or min(expected, 3 * is_unknown.sum()) >= _EXPECTED_ROWS)


def _is_rescaled(fitted: Floats, new: Floats) -> bool:
    low, high = fitted.min(), fitted.max()
    if len(new) < _FEWEST_ROWS:
        # Only where zero is out of the question does a ratio say anything about a single value.
        is_off = (new < low / _HUGE_FACTOR) | (new > high * _HUGE_FACTOR)
        return bool(low > _COLLAPSED * (high - low) and is_off.all())
    lowest, highest = usual_range(fitted)
    if np.mean((new < lowest) | (new > highest)) > 0.5:
        return True
    # Some of the rows may come from a laboratory with other units.
    n_tiny = np.count_nonzero((new > 0) & (new < low / _HUGE_FACTOR))
    if low > _COLLAPSED * (high - low) and n_tiny >= max(_FEWEST_ROWS, _COLLAPSED * len(new)):
        return True
    # A zero is the same in most units.
    fitted, new = fitted[fitted != 0], new[new != 0]
    if len(pd.unique(new)) < _FEWEST_ROWS or len(pd.unique(fitted)) <= _FEW_CODES:
        return False
    # Another population moves the middle. Other units change the spread with it.
    size, spread = _size_and_spread(new) / (_size_and_spread(fitted) + 1e-300)
    first, last = np.quantile(fitted, [0.01, 0.99])
    if np.mean((new < first) | (new > last)) > (0.5 if len(new) >= _ENOUGH_ROWS else 0.9):
        return min(size, spread) > _SMALLEST_FACTOR or max(size, spread) < 1 / _SMALLEST_FACTOR
    is_off = max(size, spread) < _COLLAPSED or min(size, spread) > 1 / _COLLAPSED
    return len(new) >= _ENOUGH_ROWS and is_off


def _size_and_spread(values: Floats) -> Floats:
    return np.array([np.median(np.abs(values)), np.ptp(np.quantile(values, [0.1, 0.9]))])
