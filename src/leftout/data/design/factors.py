"""Whether several columns of clusters are nested or crossed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats, Integers
from leftout.data.design.units import MIN_CLUSTERS, cells_of, code_cluster_column
from leftout.data.phrases import quoted
from leftout.data.sources import Source
from leftout.errors import InputError
from leftout.notices import Cause, Notice

_LEVEL = 0.05
_ROWS_IN_A_CLUSTER = 1.5
"""Cells with fewer rows on average are single rows, which nobody would give as clusters."""


class Factor(NamedTuple):
    """One way in which rows belong together."""

    name: str
    codes: Integers

    @property
    def n_levels(self) -> int:
        return int(self.codes.max()) + 1


class Factors(NamedTuple):
    ways: list[Factor]
    """None, one, or two that are crossed."""
    too_coarse: list[str]
    """The columns that have too few levels to be one."""
    notices: list[Notice]


def read_factors(
    columns: Sequence[Source], used: Booleans, strata: Integers | None, outcome: Floats
) -> Factors:
    given = [Factor(one.name, code_cluster_column(one.series[used])) for one in columns]
    if not given:
        return Factors([], [], [])
    names = " and ".join(one.name for one in given)
    cells = Factor(names, cells_of([one.codes for one in given], strata))
    finest = _finest(given)
    if len(finest) == 1:
        outer = [] if strata is not None else _with_own_shocks(given, cells, outcome)
        notices = [Notice.of(Cause.OUTER_CLUSTERS, [one.name]) for one in outer]
        return Factors(outer or [cells], [], notices)
    many = [one for one in finest if one.n_levels >= MIN_CLUSTERS]
    few = [one.name for one in finest if one.n_levels < MIN_CLUSTERS]
    if len(many) == 2 and strata is None:
        return Factors(many, few, [])
    if len(many) < 3 and (len(cells.codes) >= _ROWS_IN_A_CLUSTER * cells.n_levels or not many):
        return Factors([cells], [], [Notice.of(Cause.NUMBERED_WITHIN, (x.name for x in finest))])
    if len(many) == 1:
        return Factors([Factor(many[0].name, cells_of([many[0].codes], strata))], few, [])
    raise InputError(
        f"The clusters {quoted([one.name for one in many])} are crossed. Rows can depend on each "
        "other in at most two ways, and with strata in only one. Give the two that matter most "
        f"({argument('clusters')}), and leave any strata out, which is safe."
    )


def _with_own_shocks(nested: list[Factor], cells: Factor, outcome: Floats) -> list[Factor]:
    """The coarsest factor whose units differ by more than the finest ones within them explain."""
    means = np.bincount(cells.codes, outcome) / np.bincount(cells.codes)
    first_rows = np.unique(cells.codes, return_index=True)[1]
    for outer in sorted(nested, key=lambda one: one.n_levels):
        if MIN_CLUSTERS <= outer.n_levels < cells.n_levels:
            codes = outer.codes[first_rows]
            fitted = (np.bincount(codes, means) / np.bincount(codes))[codes]
            between, within = outer.n_levels - 1, cells.n_levels - outer.n_levels
            ratio = fitted.var() / between / ((means - fitted).var() / within + 1e-300)
            if fdtrc(between, within, ratio) < _LEVEL:
                return [outer]
    return []


def _finest(factors: list[Factor]) -> list[Factor]:
    """Without those that another is nested in."""
    finest: list[Factor] = []
    for factor in sorted(factors, key=lambda one: -one.n_levels):
        if not any(_is_nested(finer.codes, factor.codes) for finer in finest):
            finest.append(factor)
    return [one for one in factors if any(one is kept for kept in finest)]


def _is_nested(inner: Integers, outer: Integers) -> bool:
    return len(pd.unique(inner * (outer.max() + 1) + outer)) == np.max(inner) + 1
