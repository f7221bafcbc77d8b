"""The test of zero importance: does anything in the group predict the smaller model's residuals?

At zero the influence values vanish, so a Wald test has no footing. This one looks along two
directions. The fixed one, the group's own inputs, needs no learning and has a regression's power.
The learned one, the larger model's departure from the smaller, finds curves and interactions.
Directions and residuals are first cleared of what the remaining columns explain, since a poor
smaller model would otherwise look like a real effect.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import linalg

from leftout.arrays import Booleans, Floats, Integers, runs
from leftout.data.design import SamplingDesign
from leftout.data.encoding import Role
from leftout.inference.held_out import HeldOut
from leftout.inference.settings import SETTINGS
from leftout.regression.terms import standardise

_BLOCK_CELLS = 2**24
_LONG_BLOCK = 20_000
# A direction that the other columns explain this fully holds nothing but rounding.
_COLLINEAR = 1e-5


@dataclass(frozen=True)
class _Case:
    larger: int
    smaller: int
    inputs: Integers
    rotation: Floats
    """From those inputs to the fixed directions."""
    clearing: Booleans
    """The terms of the basis by which it is cleared."""


def zero_tests(held_out: HeldOut, roughness: Floats) -> Floats:
    """Five rows, with one column for each term.

    They are the fixed direction's chi-squared, its degrees of freedom and the squared error that
    it explains; then the learned direction's z and the squared error that it explains.
    """
    pairs, design = held_out.question.contrast.pairs, held_out.population.design
    assert pairs is not None
    cases = [_case(held_out, *pair) for pair in pairs]
    used = np.any([case.clearing for case in cases], axis=0)
    inside = design.take(held_out.inside)

    def sums_in(block: Integers) -> list[dict[str, Floats]]:
        own, share = inside.take(block), inside.weights[block].sum()
        each = _cleared(held_out, held_out.inside[block], own, cases, used)
        return [_sums(own, share, *cleared) for cleared in each]

    # Clearing needs far fewer rows than a long table has, so it is done block by block.
    blocks = inside.blocks(max(_BLOCK_CELLS // (1 + used.sum()), 40 * int(used.sum())))
    totals = map(_Totals, zip(*held_out.map(sums_in, blocks), strict=True))
    return np.transpose(
        [
            (*one.fixed(inside), *one.learned(rough))
            for one, rough in zip(totals, roughness, strict=True)
        ]
    )


def _case(held_out: HeldOut, larger: int, smaller: int) -> _Case:
    inputs, masks = held_out.inputs, held_out.question.masks
    rows, population, basis = held_out.searched
    assert inputs is not None
    # The raw values of a skewed column would let a few rows decide.
    has_scores = np.isin(inputs.owner, inputs.owner[inputs.role == Role.NORMAL_SCORE])
    group = held_out.on_inputs(masks[smaller] & ~masks[larger])
    own = np.flatnonzero(group & ~(has_scores & (inputs.role == Role.VALUE)))
    values, units = inputs.only(own).take(rows).completed, population.design.effective_units
    values = values - population.design.mean(values)
    rotation = np.eye(len(own))
    most = int(np.clip(units // SETTINGS.units_per_direction, 2, SETTINGS.most_directions))
    if len(own) > most:
        rotation = np.linalg.eigh(values.T * population.design.weights @ values)[1][:, -most:]

    visible = basis.terms.visible(held_out.on_inputs(masks[smaller]))
    clearing = visible
    if held_out.population.design.effective_units < SETTINGS.rows_per_basis_term * visible.sum():
        # What predicts either side is removed from both (Belloni, Chernozhukov and Hansen, 2014).
        lines = visible & basis.terms.is_input
        clearing = lines & (lines.sum() * SETTINGS.units_per_term <= units)
        reduced = held_out.mean(smaller, rows)
        sides = [
            values @ rotation,
            population.targets - reduced,
            held_out.mean(larger, rows) - reduced,
        ]
        found = [held_out.search(side, smaller)[0] for side in np.hstack(sides).T]
        # The strongest term of every side goes before the second of any.
        order = np.argsort(np.concatenate([np.arange(len(one)) for one in found]), kind="stable")
        distinct = list(dict.fromkeys(np.concatenate(found)[order]))
        clearing[distinct[: int(units // SETTINGS.units_per_direction)]] = True
    return _Case(larger, smaller, own, rotation, clearing)


def _cleared(
    held_out: HeldOut, rows: Integers, design: SamplingDesign, cases: list[_Case], used: Booleans
) -> Iterator[tuple[Floats, Floats, Floats, float]]:
    """For each case: fixed directions, the learned one, residuals, and the share of units left."""
    assert held_out.inputs is not None
    values, targets = held_out.inputs.take(rows).completed, held_out.population.targets[rows]
    # Single precision halves the time, and its rounding is far below a long block's noise.
    kind, ridge = (np.float32, 1e-4) if len(rows) > _LONG_BLOCK else (float, 1e-9)
    features = np.ones((len(rows), 1 + used.sum()), dtype=kind, order="F")
    for some in runs(int(used.sum()), 32):
        part = held_out.searched[2].terms[used][some](values)
        standardise(part)
        features[:, 1:][:, some] = part
    sizes = design.shares(np.ones(len(rows)))
    if design.clusters is not None:
        between = (sums := design.shares(features)).T / sizes @ sums
    root = np.sqrt(design.weights).astype(kind)[:, None]
    features *= root
    gram = (features.T @ features).astype(float) + ridge * np.eye(features.shape[1])

    larger_of = lru_cache(1)(lambda mask: held_out.mean(mask, rows))

    def sides_of(case: _Case) -> Floats:
        reduced = held_out.mean(case.smaller, rows)
        learned = larger_of(case.larger) - reduced
        learned *= np.abs(learned).max() > 1e-6 * np.abs(reduced).max()
        sides = [values[:, case.inputs] @ case.rotation, learned, targets - reduced]
        return np.vstack([one.T for one in sides], dtype=kind) * root.T

    # Many cases in one product read the features once.
    widest = max(case.rotation.shape[1] for case in cases) + 2 * targets.shape[1]
    for some in runs(len(cases), _BLOCK_CELLS // (8 * len(rows) * widest)):
        each = list(map(sides_of, cases[some]))
        sides, ends = np.vstack(each), np.cumsum([len(one) for one in each])[:-1]
        slopes, spent = sides @ features, []
        for case, crossed in zip(cases[some], np.split(slopes, ends), strict=True):
            own = np.r_[True, case.clearing[used]]
            factor = linalg.cho_factor(gram[own][:, own], check_finite=False)
            crossed[:, own] = linalg.cho_solve(factor, crossed[:, own].T, check_finite=False).T
            crossed[:, ~own] = 0
            # Only terms that differ between clusters use any of them up.
            if design.clusters is None:
                spent.append(own.sum())
            else:
                spent.append(np.trace(linalg.cho_solve(factor, between[own][:, own])))
        sides = (sides - slopes @ features.T) / root.T
        for case, cleared, units in zip(cases[some], np.split(sides, ends), spent, strict=True):
            count = case.rotation.shape[1]
            parts = np.hsplit(cleared.T.astype(float), [count, count + targets.shape[1]])
            yield parts[0], parts[1], parts[2], max(1 - units / len(sizes), 1e-3)


def _sums(
    design: SamplingDesign,
    share: float,
    fixed: Floats,
    learned: Floats,
    residuals: Floats,
    left: float,
) -> dict[str, Floats]:
    along = share * design.shares(np.einsum("ij,ij->i", learned, residuals))
    # Probabilities sum to one, so one class says nothing new; and many would say too little.
    residuals = residuals[:, : max(1, min(residuals.shape[1] - 1, 10))]
    products = (fixed[:, :, None] * residuals[:, None, :]).reshape(len(fixed), -1)
    pulls, weights = share * design.shares(products), share * design.weights
    noise, weighted = np.dot(residuals.T * design.weights, residuals), fixed.T * weights
    return {
        "score": pulls.sum(axis=0),
        "sandwich": np.dot(pulls.T, pulls) / left,
        "modelled": np.kron(np.dot(weighted * weights, fixed), noise) / left,
        "spread": np.dot(weighted, fixed),
        "along": np.array([along.sum(), along @ along / left, len(along)]),
        "length": weights @ np.einsum("ij,ij->i", learned, learned),
    }


class _Totals:
    """The sums over blocks of rows from which one term's statistics follow."""

    def __init__(self, blocks: Sequence[dict[str, Floats]]) -> None:
        self._sums = {name: np.sum([one[name] for one in blocks], axis=0) for name in blocks[0]}

    def fixed(self, design: SamplingDesign) -> tuple[float, float, float]:
        sums = self._sums
        sizes, axes = np.linalg.eigh(sums["spread"])
        whitening = axes[:, sizes > _COLLINEAR] / np.sqrt(sizes[sizes > _COLLINEAR])
        whitening = np.kron(whitening, np.eye(len(sums["score"]) // len(sizes)))
        score, rank = sums["score"] @ whitening, whitening.shape[1]
        # The sandwich is too bold with rare levels or events, and the model with unequal noise.
        statistics = []
        for name, units in (("sandwich", sums["along"][2]), ("modelled", len(design))):
            inverse = np.linalg.pinv(whitening.T @ sums[name] @ whitening, 1e-10, hermitian=True)
            # As a share of the units, it is an R², whose chi-squared is Bartlett's.
            explained = min(float(score @ inverse @ score) / units, 1 - 1e-9)
            statistics.append(-np.maximum(units - rank / 2 - 1, 0) * np.log1p(-explained))
        return min(statistics), max(rank, 1), float(score @ score)

    def learned(self, roughness: float) -> tuple[float, float]:
        (mean, squares, units), length = self._sums["along"], float(self._sums["length"])
        variance = (squares - mean**2 / units) * SETTINGS.fold_dependence
        if variance <= 0:
            return -np.inf, 0.0
        # Noise in the smaller model enters both the direction and the residuals.
        mean -= roughness
        return mean / np.sqrt(variance), max(mean, 0) ** 2 / length
