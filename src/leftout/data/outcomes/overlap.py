"""Whether both arms can be learned, for every large kind of people.

The effect for people who have no chance of one arm is not identified, whatever the model.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.column import Column
from leftout.data.columns.encoding import encode
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.treatment import Effect
from leftout.data.phrases import counted, quoted
from leftout.errors import InputError

_FEWEST_ROWS, _FEWEST_CLUSTERS = 20, 5
"""Of an arm."""
_MOST_ROWS, _MOST_CELLS = 20_000, 10_000_000
_UNLIKELY_COUNT = 15
"""Where so many rows of an arm are expected, seeing none is no chance."""
_BESIDE_AN_EDGE = 20
"""The same among the next rows of a range, where a gradient makes the end's count smaller."""
_LEAST_SHARE_OF_A_KIND = 0.02
"""Of the rows. A smaller kind borrows its effect from the others at little cost."""
_STRAY_SHARE = 0.01
_ROWS_FOR_A_VALUE = 5
_LEAST_CHANCE = 0.02
"""Of an arm, relative to its share of all rows. Its inverse limits a row's weight."""
_MOST_WITHOUT_A_CHANCE = 0.05
_FALSE_ALARMS = 1e-4
_LEAVE_OUT = (
    "Otherwise their effect cannot be known, for lack of overlap. Leave those rows out, and "
    "describe the people who could have had either arm."
)
_NO_NOISE = 1e-4
"""Of the crude scores' variance."""


def require_both_arms(effect: Effect, design: SamplingDesign, where: str = "") -> None:
    treatment = effect.treatment
    for arm, inside in _arms(effect):
        weights = design.weights[inside & (design.weights > 0)]
        count = round(weights.sum() ** 2 / (weights @ weights)) if len(weights) else 0
        found, needed = counted(count, "row"), _FEWEST_ROWS
        if count >= needed and design.clusters is not None and not design.ordered:
            count, needed = design.within(inside).n_clusters or 0, _FEWEST_CLUSTERS
            found = f"rows in {counted(count, 'cluster')}"
        if count < needed:
            raise InputError(
                f"The arm {arm!r} of {treatment.column!r} is too small to learn from{where}: it "
                f"has in effect {found}, and needs at least {needed}."
            )


def require_comparable(effect: Effect, columns: Sequence[Column], design: SamplingDesign) -> None:
    """All that shows without a model of the treatment."""
    require_both_arms(effect, design)
    rows = _assignments(effect, design, len(columns))
    some, columns = effect.take(rows), [replace(one, values=one.values[rows]) for one in columns]
    for column in columns:
        if _tells_the_arm(column, some.is_treated):
            raise InputError(
                f"Column {column.name!r} gives the treatment away, so the arms have no overlap in "
                "it. If it was recorded after the treatment or derived from it, drop it "
                f"({argument('drop', column.name)}). If whole sites were assigned to an arm, give "
                f"them as {argument('clusters')}."
            )
    for column in columns:
        for arm, inside in _arms(some):
            for words, share in _kinds_without(inside, column):
                raise InputError(
                    f"The rows in which {column.name!r} is {words}, {share:.0%} of all, have no "
                    f"chance of the arm {arm!r}: next to none of them is in it. If the column was "
                    f"recorded after the treatment, drop it ({argument('drop', column.name)}), and "
                    f"all others that were. {_LEAVE_OUT}"
                )
    if effect.probability is not None:
        _require_as_stated(some, columns, design.take(rows))


def least_chances(share: float) -> tuple[float, float]:
    """The limits of an estimated chance of treatment, where this share of the rows is treated."""
    return _LEAST_CHANCE * share, 1 - _LEAST_CHANCE * (1 - share)


def require_overlap(
    effect: Effect, chances: Floats, columns: Sequence[Column], design: SamplingDesign
) -> None:
    """By the held-out, estimated chances of the treatment, which several columns may decide."""
    low, high = least_chances(float(design.weights @ effect.is_treated))
    rows = _assignments(effect, design, 1)
    for (arm, inside), is_out in zip(_arms(effect), (chances < low, chances > high), strict=True):
        # A smooth model blurs a sharp edge, which the rows at its end still show.
        ends = [own for _, own in _ends_without(inside[rows], chances[rows])]
        if (share := max([float(design.weights @ is_out), *ends])) > _MOST_WITHOUT_A_CHANCE:
            raise InputError(
                f"About {share:.0%} of the rows have next to no chance of the arm "
                f"{arm!r}, to judge by columns such as {quoted(_deciding(chances, columns))}. "
                f"Drop any column that was recorded after the treatment ({argument('drop')}). "
                f"{_LEAVE_OUT}"
            )


def require_noise(effect: Effect, scores: Floats) -> None:
    """A column that was measured after the treatment, such as a final weight, hides its effect."""
    if np.square(scores).mean() < _NO_NOISE * effect.targets.var():
        raise InputError(
            f"The columns give the outcome {effect.name!r} away, in both arms alike, which leaves "
            "nothing for the treatment to change. Drop those that were recorded after the "
            f"treatment or derived from the outcome ({argument('drop')})."
        )


def _arms(effect: Effect) -> tuple[tuple[str, Booleans], ...]:
    treatment = effect.treatment
    return (treatment.treated, effect.is_treated), (treatment.control, ~effect.is_treated)


def _assignments(effect: Effect, design: SamplingDesign, n_columns: int) -> Integers:
    """Some rows. Where whole clusters were assigned, one of each, since the rest repeat it."""
    rows = np.random.default_rng(0).permutation(len(design))
    if (clusters := design.clusters) is not None:
        shares = np.bincount(clusters, effect.is_treated) / np.maximum(np.bincount(clusters), 1)
        if np.isin(shares[clusters], (0, 1)).mean() > 0.5:
            rows = rows[np.sort(np.unique(clusters[rows], return_index=True)[1])]
    return np.sort(rows[: np.clip(_MOST_CELLS // n_columns, 500, _MOST_ROWS)])


def _tells_the_arm(column: Column, is_treated: Booleans) -> bool:
    """By its few values, or by a threshold."""
    codes = pd.factorize(column.values, sort=True, use_na_sentinel=False)[0]
    treated, others = (np.bincount(codes, side) for side in (is_treated, ~is_treated))
    rarer = min(treated.sum(), others.sum())
    below = np.cumsum(treated - others)
    errors = min(others.sum() + below.min(), treated.sum() - below.max())
    if len(treated) * _ROWS_FOR_A_VALUE <= len(codes):
        errors = np.minimum(treated, others).sum()
    return bool(rarer >= _UNLIKELY_COUNT and errors <= _STRAY_SHARE * rarer)


def _kinds_without(in_arm: Booleans, column: Column) -> Iterator[tuple[str, float]]:
    """In words and with their shares: the values, and the ends of a range, that lack an arm."""
    codes, values = pd.factorize(column.values, use_na_sentinel=False)
    sizes, counts = np.bincount(codes), np.bincount(codes, in_arm)
    expected = sizes * (counts.sum() - counts) / np.maximum(len(codes) - sizes, 1)
    lacks = (expected >= _UNLIKELY_COUNT) & (counts <= _STRAY_SHARE * expected)
    if (share := sizes[lacks].sum() / len(codes)) >= _LEAST_SHARE_OF_A_KIND:
        yield " or ".join(_spelt(column, one) for one in values[lacks][:5]), share
    if column.levels is None:
        yield from _ends_without(in_arm, column.values)


def _ends_without(in_arm: Booleans, values: Floats) -> Iterator[tuple[str, float]]:
    """A chance that fades smoothly leaves few of the arm among the next rows too."""
    known = ~np.isnan(values)
    if not (in_arm & known).any():
        return
    for sign, side in (1, "below"), (-1, "above"):
        own, members = sign * values[known], in_arm[known]
        edge = own[members].min()
        count = int((own < edge).sum())
        next_rows = members[np.argsort(own, kind="stable")][count : 2 * count]
        if count >= _LEAST_SHARE_OF_A_KIND * len(values) and next_rows.sum() >= _BESIDE_AN_EDGE:
            yield f"{side} {sign * edge:.4g}", count / len(values)


def _spelt(column: Column, value: float) -> str:
    if np.isnan(value):
        return "missing"
    return f"{value:g}" if column.levels is None else repr(column.levels[int(value)])


def _deciding(chances: Floats, columns: Sequence[Column]) -> list[str]:
    inputs = encode(columns)
    z = np.abs(inputs.completed.T @ (chances - chances.mean()))
    leading = inputs.owner[np.argsort(-z)[: np.count_nonzero(z >= z.max() / 2)]]
    return [columns[at].name for at in list(dict.fromkeys(leading))[:3]]


def _require_as_stated(effect: Effect, columns: Sequence[Column], design: SamplingDesign) -> None:
    """With a wrong probability, only the model of the outcome would keep off confounding."""
    assert effect.probability is not None
    treatment, surprise = effect.treatment, effect.is_treated - effect.probability
    inputs = encode(columns)
    values = np.column_stack([np.ones(len(design)), inputs.completed])
    errors = np.sqrt(design.variance_of_products(values, surprise, values**2)) + 1e-300
    z = np.abs((design.weights * surprise) @ values) / errors
    limits = -special.ndtri(_FALSE_ALARMS / 2 / np.r_[1, [len(z)] * (len(z) - 1)])
    instead = f"leave out {argument('probability')}, so that the chance is estimated"
    if z[0] > limits[0]:
        raise InputError(
            f"The arm {treatment.treated!r} of {treatment.column!r} has "
            f"{design.weights @ effect.is_treated:.0%} of the rows with an outcome, and the "
            f"probability says {design.mean(effect.probability):.0%}. Check which arm is "
            f"{argument('treated')}, or {instead}."
        )
    if (z > limits).any():
        name = columns[inputs.owner[z[1:].argmax()]].name
        raise InputError(
            f"The treatment {treatment.column!r} depends on column {name!r} more than "
            f"randomisation allows. Unless this is a trial, {instead}. In a trial, drop any column "
            f"that was recorded after the treatment ({argument('drop')})."
        )
