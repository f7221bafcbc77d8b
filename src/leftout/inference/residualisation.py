"""Residualisation: taking out of some values what the remaining columns explain of them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.data.design.sampling_design import SamplingDesign
from leftout.inference.held_out import HeldOut
from leftout.regression.gram import gram_matrix
from leftout.regression.terms import standardise

COLLINEAR = 1e-5
"""A direction that the other columns explain this fully holds nothing but rounding."""

_BLOCK_CELLS = 2**24
_LONG_BLOCK = 20_000
_COMMON = 0.1
"""A term that fewer of the regressions hold is multiplied with their sides alone. The fine steps of
a few inputs can outnumber all other terms."""


class Residuals(NamedTuple):
    sides: list[Floats]
    """Each is rows by columns."""
    units_left: float
    """The share of the independent units that the regression has not used up."""


def orthonormal(features: Floats, weights: Floats) -> Floats:
    """Rows by directions that span some centred features, with mean squares of one."""
    features = features.astype(float)
    sizes = np.sqrt(weights @ np.square(features))
    features /= np.where(sizes > 1e-9 * sizes.max(initial=0), sizes, np.inf)
    variances, axes = np.linalg.eigh(features.T * weights @ features)
    return features @ (axes[:, variances > COLLINEAR] / np.sqrt(variances[variances > COLLINEAR]))


def units_used(directions: Floats, design: SamplingDesign) -> float:
    """By a regression on some orthonormal directions by rows. Only what differs between clusters
    uses any of them up."""
    if design.clusters is None:
        return len(directions)
    sizes = design.shares(np.ones(len(design)))
    return float(np.square(design.shares(directions.T)).sum(axis=1) @ (1 / sizes))


def blocks_for(held_out: HeldOut, controls: Sequence[Booleans]) -> list[Integers]:
    """The regressions need far fewer rows than a long table has, so each block gets its own."""
    count = 1 + int(np.any(controls, axis=0).sum())
    inside = held_out.population.design.take(held_out.inside)
    return [held_out.inside[one] for one in inside.blocks(max(_BLOCK_CELLS // count, 40 * count))]


def residualised(
    held_out: HeldOut,
    rows: Integers,
    controls: Sequence[Booleans],
    sides_of: Callable[[int, Floats], list[Floats]],
) -> Iterator[Residuals]:
    """For each set of controls, the residuals of its sides on one block of rows.

    `sides_of` is given the set's number and the inputs of those rows.
    """
    block = _Block(held_out, rows, np.mean(controls, axis=0))
    # Many sides in one product read the features once.
    batch, cells = [], 0
    for number, own in enumerate(controls):
        sides = sides_of(number, block.values)
        batch.append((own, sides))
        cells += sum(side.size for side in sides)
        if cells > _BLOCK_CELLS // 8 or number == len(controls) - 1:
            yield from block.residuals(batch)
            batch, cells = [], 0


class _Block:
    """Weighted least squares on any subset of some terms, from their one Gram matrix."""

    def __init__(self, held_out: HeldOut, rows: Integers, usage: Floats) -> None:
        """`usage` is the share of the regressions that hold each term. The common ones go first."""
        assert held_out.inputs is not None
        common = np.flatnonzero(usage >= _COMMON)
        self._used = np.r_[common, np.flatnonzero((usage > 0) & (usage < _COMMON))]
        self._n_common, self.values = 1 + len(common), held_out.inputs.take(rows).completed
        design, terms = held_out.population.design.take(rows), held_out.search.terms[self._used]
        # Single precision halves the time, and its rounding is far below a long block's noise.
        precision, penalty = (np.float32, 1e-4) if len(rows) > _LONG_BLOCK else (np.float64, 1e-9)
        features: Floats = np.ones((len(rows), 1 + len(terms)), precision, "F")
        for some in slices(len(terms), 32):
            part = terms[some](self.values)
            standardise(part)
            features[:, 1:][:, some] = part
        unit_weights = design.shares(np.ones(len(rows)))
        self._n_units, self._between = len(unit_weights), None
        if self._n_units < len(rows):
            sums = design.shares(features)
            self._between = sums.T / unit_weights @ sums
        self._root: Floats = np.sqrt(design.weights).astype(precision)
        features *= self._root[:, None]
        self._features = features
        self._gram = gram_matrix(features, penalty) + penalty * np.eye(features.shape[1])

    def residuals(self, batch: list[tuple[Booleans, list[Floats]]]) -> Iterator[Residuals]:
        stacked = np.vstack([side.T for _, own in batch for side in own], dtype=self._root.dtype)
        stacked *= self._root
        ends = np.cumsum([sum(side.shape[1] for side in own) for _, own in batch])[:-1]
        common = self._features[:, : self._n_common]
        slopes = stacked @ common
        each = zip(batch, np.split(stacked, ends), np.split(slopes, ends), strict=True)
        spent = [self._regress(controls, sides, crossed) for (controls, _), sides, crossed in each]
        stacked -= slopes @ common.T
        stacked /= self._root
        for (_, sides), left, units in zip(batch, np.split(stacked, ends), spent, strict=True):
            cuts = np.cumsum([side.shape[1] for side in sides])[:-1]
            yield Residuals(
                np.hsplit(left.T.astype(float), cuts), max(1 - units / self._n_units, 1e-3)
            )

    def _regress(self, controls: Booleans, sides: Floats, crossed: Floats) -> float:
        """The units that it uses up. In place, the rare terms' part is taken out of the `sides`,
        and their products with the common terms become slopes."""
        own = np.r_[True, controls[self._used]]
        common, rare = np.split(own, [self._n_common])
        features = self._features[:, self._n_common :][:, rare]
        factor = linalg.cho_factor(self._gram[np.ix_(own, own)], check_finite=False)
        products = np.hstack([crossed[:, common], sides @ features])
        slopes = linalg.cho_solve(factor, products.T, check_finite=False).T.astype(sides.dtype)
        crossed[:, ~common] = 0
        crossed[:, common], of_rare = np.hsplit(slopes, [common.sum()])
        if rare.any():
            sides -= of_rare @ features.T
        if self._between is None:
            return float(own.sum())
        # Only terms that differ between clusters use any of them up.
        return float(np.trace(linalg.cho_solve(factor, self._between[np.ix_(own, own)])))
