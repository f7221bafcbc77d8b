"""Rows that depend on their neighbours in some order, such as time.

They are cut into blocks that are long beside the range of the dependence, and each block counts as
a cluster. The variance is then that of batch means, which estimates the long-run variance.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from leftout.arrays import Floats, Integers
from leftout.data.columns.cells import read_numbers
from leftout.data.design.units import MIN_CLUSTERS
from leftout.data.phrases import rows
from leftout.errors import InputError
from leftout.notices import Cause, Notice

_RANGES_IN_A_BLOCK = 6
"""A block of this many loses about a twelfth of the variance at its ends, or less."""
_FEWEST_BLOCKS = 15
_STRAYING_ROWS = 0.1
"""Clusters are brief if no larger a share of the rows lies a block or more from their middle."""


def read_order(series: pd.Series, name: str) -> Floats:
    what = f"The order {name!r}"
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    values = read_numbers(series, what, "choose a column of dates or numbers").values
    if (missing := np.isnan(values)).any():
        raise InputError(
            f"{what} is missing in {rows(series.index[missing])}. Give each row its place, or "
            "remove those rows."
        )
    return values.astype(float)


def spans_time(clusters: Integers, order: Floats) -> bool:
    """Whether clusters last through much of the order, as the firms of a panel do."""
    places = centred_ranks(order)
    middles = np.bincount(clusters, places) / np.bincount(clusters)
    return bool(np.mean(np.abs(places - middles[clusters]) > 1 / _FEWEST_BLOCKS) > _STRAYING_ROWS)


def blocks_in_order(
    order: Floats, outcome: Floats, clusters: Integers | None
) -> tuple[Integers, list[Notice]]:
    """Each row's block. Ties stay together, and so does a cluster, at the mean of its places."""
    if clusters is not None:
        places = np.bincount(clusters, order) / np.maximum(np.bincount(clusters), 1)
        order = np.argsort(np.argsort(places, kind="stable"))[clusters].astype(float)
    steps = _Steps.of(order, outcome)
    return steps.in_blocks(steps.n_blocks), steps.notices


def blocks_of_periods(order: Floats, outcome: Floats) -> tuple[Integers, list[Notice]]:
    """Those of a panel. Its periods are few, so uneven blocks would waste many of them."""
    steps = _Steps.of(order, outcome)
    length = steps.count // steps.n_blocks
    if length == 1 and steps.range > 2 and steps.count >= 2 * MIN_CLUSTERS:
        length = 2
    return steps.in_blocks(steps.count // length), steps.notices


@dataclass(frozen=True)
class _Steps:
    """The distinct values of an order."""

    of_rows: Integers
    count: int
    range: float
    """Of the outcome's dependence, in steps."""

    @classmethod
    def of(cls, order: Floats, outcome: Floats) -> "_Steps":
        step, sizes = np.unique(order, return_inverse=True, return_counts=True)[1:]
        if len(sizes) < MIN_CLUSTERS:
            raise InputError(
                f"The order has only {len(sizes)} different values, and standard errors need at "
                f"least {MIN_CLUSTERS}. Use a finer one, or make the column an ordinary factor."
            )
        return cls(step, len(sizes), _range(np.bincount(step, centred_ranks(outcome)) / sizes))

    @property
    def n_long_blocks(self) -> float:
        """How many there is room for that are long enough."""
        return min(self.count / (_RANGES_IN_A_BLOCK * self.range), 2 * np.sqrt(len(self.of_rows)))

    @property
    def n_blocks(self) -> int:
        return int(np.clip(self.n_long_blocks, min(_FEWEST_BLOCKS, self.count), self.count))

    def in_blocks(self, n_blocks: int) -> Integers:
        return self.of_rows * n_blocks // self.count

    @property
    def wanders(self) -> bool:
        return self.n_long_blocks < _FEWEST_BLOCKS / 2 and self.range >= 3

    @property
    def notices(self) -> list[Notice]:
        return [Notice(Cause.WANDERING)] if self.wanders else []


def wanders(outcome: Floats) -> bool:
    """Whether the dependence, in the order of the rows, lasts too long for enough blocks."""
    return _Steps.of(np.arange(len(outcome), dtype=float), outcome).wanders


def centred_ranks(values: Floats) -> Floats:
    """From -0.5 to 0.5 in each column. A gap is in the middle."""
    ranked = pd.DataFrame(values).rank(pct=True).to_numpy().reshape(values.shape)
    return np.nan_to_num(ranked - 0.5)


def _range(series: Floats) -> float:
    """The sum of the autocorrelations at all lags, up to where they die out (Geyer, 1992)."""
    power = np.abs(np.fft.rfft(series - series.mean(), 2 * len(series))) ** 2
    covariance = np.fft.irfft(power)[: len(series) // 2 * 2]
    pairs = covariance.reshape(-1, 2).sum(axis=1) / (covariance[0] + 1e-300)
    return float(max(2 * pairs[: np.argmax(np.r_[pairs, 0] <= 0)].sum() - 1, 1))
