"""From the arguments that say how rows were drawn to their design and their folds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from leftout.arrays import Floats, Integers
from leftout.data.design import folds as given_folds
from leftout.data.design.copies import keep_copies_together
from leftout.data.design.factors import Factor, read_factors
from leftout.data.design.order import blocks_in_order, blocks_of_periods, read_order, spans_time
from leftout.data.design.sampling_design import SamplingDesign, coded
from leftout.data.design.two_way import TwoWayDesign
from leftout.data.design.units import (
    MIN_CLUSTERS,
    code_strata,
    few_clusters,
    require_clusters,
    stratum_notices,
)
from leftout.data.rows import Rows
from leftout.data.sources import Source
from leftout.errors import InputError
from leftout.notices import Notice


class DesignReading(NamedTuple):
    design: SamplingDesign
    uses: dict[str, str]
    """The names of the clusters and of the order, as far as the design rests on them."""
    notices: list[Notice]
    too_coarse: tuple[str, ...] = ()
    """Clusters or an order with too few levels, for which the models must adjust instead."""
    folds: Integers | None = None


def read_design(
    rows: Rows,
    sources: Mapping[str, Source],
    clustering: Sequence[Source],
    cells: Sequence[Floats] | None,
    folds: Any = None,
    frame: pd.DataFrame | None = None,
) -> DesignReading:
    """`cells` are the features' values, by which copied rows are found, or None if
    no row is a copy. `frame` is for `folds`."""
    order, stratifying = sources.get("order"), sources.get("strata")
    if stratifying and order:
        raise InputError(
            "strata and order cannot be combined. Leave the strata out, which is safe."
        )
    strata = code_strata(stratifying.series[rows.used]) if stratifying else None
    factors, too_coarse, notices = read_factors(clustering, rows.used, strata, rows.outcome.summary)
    clusters = factors[0].codes if factors else None
    if clusters is not None:
        require_clusters(clusters, has_strata=strata is not None)
        notices += few_clusters(min(factors, key=lambda one: one.n_levels).codes)
    if stratifying and strata is not None:
        notices += stratum_notices(strata, clusters, stratifying.name)

    plain = SamplingDesign.of(rows.weights, clusters, strata, precision=rows.precision)
    if order:
        read = _in_order(plain, factors, order, rows)
    else:
        read = _unordered(plain, factors, cells and [*rows.outcome.recorded, *cells])
    read = read._replace(notices=read.notices + notices, too_coarse=(*read.too_coarse, *too_coarse))
    if frame is None:
        return read
    codes, fold_notices = _read_folds(folds, sources.get("folds"), frame, rows, factors, read)
    return read._replace(folds=codes, notices=read.notices + fold_notices)


def _unordered(
    plain: SamplingDesign, factors: list[Factor], cells: Sequence[Floats] | None
) -> DesignReading:
    joined, notices = keep_copies_together(cells, plain.clusters) if cells else (None, [])
    design = plain if joined is None else replace(plain, clusters=coded(joined))
    if len(factors) == 2:
        design = TwoWayDesign.crossing(design, factors[1].codes, ordered=False)
    return DesignReading(design, _named(factors), notices)


def _in_order(
    plain: SamplingDesign, factors: list[Factor], order: Source, rows: Rows
) -> DesignReading:
    """Clusters that last through time make a panel. Brief ones stay whole within blocks."""
    places, outcome = read_order(order.series[rows.used], order.name), rows.outcome.summary
    lasting = [one for one in factors if spans_time(one.codes, places)]
    if not lasting:
        blocks, notices = blocks_in_order(places, outcome, plain.clusters)
        design = replace(plain, clusters=coded(blocks), ordered=True)
        return DesignReading(design, _named(factors) | {"order": order.name}, notices)
    if len(lasting) > 1:
        raise InputError(
            f"The crossed clusters and the order {order.name!r} make three ways in which rows "
            "depend on each other, and the limit is two. Leave out the one that matters least."
        )
    design = replace(plain, clusters=lasting[0].codes)
    if len(pd.unique(places)) < MIN_CLUSTERS:
        return DesignReading(design, _named(lasting), [], (order.name,))
    blocks, notices = blocks_of_periods(places, outcome)
    panel = TwoWayDesign.crossing(design, blocks, ordered=True)
    return DesignReading(panel, _named(lasting) | {"order": order.name}, notices)


def _named(factors: list[Factor]) -> dict[str, str]:
    return {"clusters": " and ".join(one.name for one in factors)} if factors else {}


def _read_folds(
    folds: Any,
    labels: Source | None,
    frame: pd.DataFrame,
    rows: Rows,
    factors: list[Factor],
    read: DesignReading,
) -> tuple[Integers | None, list[Notice]]:
    """Each row's fold, unless only their number was given."""
    design, numbers = read.design, frame.index[rows.used]
    clusters = factors[0].codes if factors else None
    if labels is not None:
        codes = given_folds.folds_from_labels(labels.series[rows.used])
    elif hasattr(folds, "split"):
        table, outcome = frame[rows.used], rows.outcome.summary
        codes = given_folds.folds_from_splitter(folds, table, outcome, clusters)
    elif given_folds.gives_splits(folds):
        codes = given_folds.folds_from_pairs(folds, frame.index, rows.used)
    else:
        return None, []
    if isinstance(design, TwoWayDesign) and given_folds.keeps_whole(codes, design.crossed):
        clusters = design.crossed
    elif not design.ordered and design.clusters is not None:
        given_folds.checked_folds(codes, numbers, clusters)
        # What is still split are copied rows, which follow the first of their kind.
        codes = given_folds.of_first_rows(codes, design.clusters)
    codes = given_folds.checked_folds(codes, numbers, clusters)
    return codes, given_folds.class_notices(codes, rows.outcome)
