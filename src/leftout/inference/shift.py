"""Which columns are distributed differently in new rows, by standardised differences."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from leftout.arrays import Floats
from leftout.data.columns.column import Column
from leftout.data.design.sampling_design import SamplingDesign
from leftout.inference.intervals import standardised, two_sided_p
from leftout.settings.validation import ValidationSettings


class Shift(NamedTuple):
    """The way in which one column differs most."""

    column: str
    statistic: str
    """"mean", "spread" (the mean distance from the median), or the share "missing" or "level"."""
    level: str | None
    internal: float
    new: float
    difference: float
    """New less internal, in pooled standard deviations."""
    p_adjusted: float


class Moments(NamedTuple):
    """Of one way in which a column can differ."""

    statistic: str
    level: str | None
    mean: float
    variance: float
    variance_of_mean: float


class Distributions(NamedTuple):
    columns: dict[str, list[Moments]]
    degrees_of_freedom: float


def distributions_of(columns: Sequence[Column], design: SamplingDesign) -> Distributions:
    each = {
        one.name: [
            Moments(statistic, level, *_moments(values, design))
            for statistic, level, values in _views(one, design)
        ]
        for one in columns
    }
    return Distributions(each, float(design.degrees_of_freedom))


def shifted_columns(
    internal: Distributions, new: Distributions, settings: ValidationSettings
) -> tuple[Shift, ...]:
    """The differences that are sure and not small, the largest first."""
    freedom = np.array(min(internal.degrees_of_freedom, new.degrees_of_freedom))
    shifts = []
    for name, before in internal.columns.items():
        found = []
        for one, other in zip(before, new.columns[name], strict=True):
            if np.isnan(change := np.array(other.mean - one.mean)):
                continue
            pooled = np.sqrt(np.array(one.variance + other.variance) / 2)
            error = np.sqrt(np.array(one.variance_of_mean + other.variance_of_mean))
            # Bonferroni's adjustment, with an equal part of the error rate for each column.
            p_value = (
                two_sided_p(standardised(change, error), freedom) * len(before) * len(new.columns)
            )
            size = float(standardised(change, pooled + 1e-9 * abs(one.mean)))
            if p_value < settings.shift_error_rate and abs(size) >= settings.least_shift:
                found.append(
                    Shift(
                        name, one.statistic, one.level, one.mean, other.mean, size, float(p_value)
                    )
                )
        # A skewed or two-valued column's spread follows its mean, which says it more plainly.
        plain = [shift for shift in found if shift.statistic != "spread"]
        shifts += sorted(plain or found, key=_largest_first)[:1]
    return tuple(sorted(shifts, key=_largest_first))


def _largest_first(shift: Shift) -> float:
    return -abs(shift.difference)


def _views(column: Column, design: SamplingDesign) -> Iterator[tuple[str, str | None, Floats]]:
    """The values whose means are compared. A gap is NaN in all but the first."""
    values = column.values.astype(float)
    gaps = np.isnan(values)
    yield "missing", None, gaps.astype(float)
    if column.levels is None:
        yield "mean", None, values
        yield "spread", None, values if gaps.all() else _distances(values, design)
    levels = list(enumerate(column.levels or ()))
    for code, level in levels[len(levels) == 2 :]:
        yield "level", level, np.where(gaps, np.nan, values == code)


def _distances(values: Floats, design: SamplingDesign) -> Floats:
    """From the median, whose own error then plays no part (Brown and Forsythe, 1974)."""
    seen = ~np.isnan(values)
    median = np.quantile(values[seen], 0.5, weights=design.weights[seen], method="inverted_cdf")
    return np.abs(values - median)


def _moments(values: Floats, design: SamplingDesign) -> tuple[float, float, float]:
    if not (seen := ~np.isnan(values)).any():
        return np.nan, np.nan, np.nan
    share = design.mean(seen.astype(float))
    mean = design.mean(np.where(seen, values, 0)) / share
    deviations = np.where(seen, values - mean, 0)
    variance = design.mean(deviations**2) / share
    return float(mean), float(variance), float(design.variance_of_mean(deviations / share))
