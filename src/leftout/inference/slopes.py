"""Partially linear regression: linear in some functions of one column, and free in the others.

Both the functions and the outcome are residualised on the other columns (Robinson, 1988). From
the outcome, the fit's prediction with the column at a reference value is taken off first, so the
coefficients are right if either that prediction or the residualisation of the functions is.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.data.design.sampling_design import SamplingDesign
from leftout.inference.controls import Sides, controls_for
from leftout.inference.held_out import HeldOut
from leftout.inference.residualisation import Residuals, blocks_for, residualised

Functions = Callable[[int, Integers], Floats]
"""For a term and some rows: rows by functions of its column."""

_DETERMINED = 1e-3
"""A direction with less of its variance left by the other columns holds only their error."""
_NEGLIGIBLE_PART = 0.01
_ROWS_FOR_A_SANDWICH = 20
_TERMS_AT_ONCE = 64
_CELLS_AT_ONCE = 2**20


class Contrasts(NamedTuple):
    estimate: Floats
    std_error: Floats
    """Contrasts by outputs. NaN where the other columns determine the contrast."""
    own_variance: Floats
    """For each contrast, the inverse of its variance inflation factor."""


class Residualised(NamedTuple):
    """Both sides of one column's regression."""

    rows: Integers
    design: SamplingDesign
    functions: Floats
    functions_left: Floats
    outcome: Floats
    """These two are residualised."""
    units_left: float
    """The share of the units that this has left."""


class LeastSquares:
    """The regression of the residualised outcome on one column's residualised functions."""

    def __init__(self, sides: Residualised) -> None:
        rows, design, functions, functions_left, outcome, units_left = sides
        self.rows, self.design, self.functions = rows, design, functions
        self._units_left = units_left
        # On these axes the functions have unit variance, and their residuals are uncorrelated.
        whitening = _whitening(functions - design.mean(functions), design)
        whitened = functions_left @ whitening
        variances, rotation = np.linalg.eigh(whitened.T * design.weights @ whitened)
        self._axes, self._own = whitening @ rotation, variances / units_left
        self._known = known = self._own > _DETERMINED
        scores = whitened @ rotation[:, known]
        self._leverage = scores / variances[known]
        self._coefficients = self._leverage.T * design.weights @ outcome
        self._residuals = outcome - scores @ self._coefficients

    @property
    def n_outputs(self) -> int:
        return self._coefficients.shape[1]

    def information_criterion(self, price: float) -> float:
        """Akaike's, where a coefficient has a price of two. Less is better."""
        misfit = np.log(self.design.mean(np.square(self._residuals)).sum() + 1e-300)
        return float(self.design.effective_rows * misfit + price * self._known.sum())

    def own_variance(self, values: Floats) -> Floats:
        """For each column of values that the functions span, the share that the others leave."""
        centred = values - self.design.mean(values)
        squares = np.square(centred.T * self.design.weights @ self.functions @ self._axes)
        return np.asarray(squares @ self._own / (squares.sum(axis=1) + 1e-300))

    def contrasts(self, weights: Floats) -> Contrasts:
        """`weights` is contrasts by functions."""
        return self._contrasts(weights, np.zeros((1, self._residuals.shape[1])))

    def centred(self, functions: Floats, among: Floats) -> Contrasts:
        """The fitted values at some `functions`, less their mean `among` the rows with a one.

        The errors include that of the mean.
        """
        share = self.design.mean(among)
        centre = self.design.mean(self.functions * among[:, None]) / share
        fitted = (self.functions - centre) @ self._axes[:, self._known] @ self._coefficients
        return self._contrasts(functions - centre, -fitted * (among / share)[:, None])

    def _contrasts(self, weights: Floats, further_influence: Floats) -> Contrasts:
        known, loadings = self._known, weights @ self._axes
        estimate = loadings[:, known] @ self._coefficients
        error = np.sqrt(self._variances(loadings[:, known], further_influence) / self._units_left)

        parts = np.square(loadings) / (np.square(loadings).sum(axis=1, keepdims=True) + 1e-300)
        determined = parts[:, ~known].sum(axis=1) > _NEGLIGIBLE_PART
        inflation = np.maximum(parts[:, known] @ (1 / self._own[known]), 1)
        estimate[determined] = error[determined] = np.nan
        return Contrasts(estimate, error, np.where(determined, 0, 1 / inflation))

    def _variances(self, loadings: Floats, further_influence: Floats) -> Floats:
        """Contrasts by outputs."""
        design, residuals, leverage = self.design, self._residuals, self._leverage @ loadings.T
        sandwich = np.zeros((len(loadings), residuals.shape[1]))
        for some in slices(len(loadings), _CELLS_AT_ONCE // residuals.size):
            influence = leverage[:, some, None] * residuals[:, None] + further_influence[:, None]
            variances = design.variance_of_mean(influence.reshape(len(influence), -1))
            sandwich[some] = variances.reshape(-1, residuals.shape[1])
        modelled = design.model_covariance(leverage, residuals).diagonal().reshape(sandwich.shape)
        # The sandwich sees nothing of the noise in a level with a row or two.
        squares = np.square(leverage)
        rows_behind = squares.sum(axis=0) ** 2 / (np.square(squares).sum(axis=0) + 1e-300)
        doubt = np.exp(-rows_behind / _ROWS_FOR_A_SANDWICH)[:, None]
        return sandwich + doubt * np.maximum(modelled - sandwich, 0)


class PartiallyLinear:
    """The regressions of all terms of `held_out`.

    A term's reduced predictions are the full ones with its columns at their reference values.
    The controls are the functions of the other columns that predict the outcome or the `probes`,
    of which the most telling come first.
    """

    def __init__(self, held_out: HeldOut, probes: Functions) -> None:
        self._held_out = held_out
        terms, self._controls = range(len(held_out.question.without)), []
        for some in slices(len(terms), _TERMS_AT_ONCE):
            self._controls += self._controls_of(terms[some], probes)

    def fit(self, functions: Functions, terms: Sequence[int]) -> Iterator[LeastSquares]:
        held_out, controls = self._held_out, [self._controls[term] for term in terms]

        def residuals_in(rows: Integers) -> list[Residuals]:
            def sides(at: int, _: Floats) -> list[Floats]:
                return [functions(terms[at], rows), self._outcome(terms[at], rows)]

            return list(residualised(held_out, rows, controls, sides))

        blocks = blocks_for(held_out, controls)
        rows = np.concatenate(blocks)
        design = held_out.population.design.take(rows)
        for term, *parts in zip(terms, *map(residuals_in, blocks), strict=True):
            left, outcome = (np.vstack([part.sides[side] for part in parts]) for side in (0, 1))
            units_left = float(np.mean([part.units_left for part in parts]))
            sides = Residualised(rows, design, functions(term, rows), left, outcome, units_left)
            yield self._regression(term, sides)

    def _regression(self, term: int, sides: Residualised) -> LeastSquares:
        return LeastSquares(sides)

    def _controls_of(self, terms: Sequence[int], probes: Functions) -> list[Booleans]:
        held_out, settings = self._held_out, self._held_out.settings.findings.curves
        search, each, lines = held_out.search, [], []
        for term in terms:
            hidden, probed = (
                held_out.hidden(held_out.question.without[term]),
                probes(term, search.rows),
            )
            own = search.terms.visible(hidden[0]) & search.terms.is_input
            own &= own.sum() * settings.units_per_line <= search.units
            # Beside all lines only curves are left to find, and a search for each level costs much.
            probed = probed[:, : settings.probes_beside_lines] if own.any() else probed
            each.append(Sides(hidden, probed.T, self._outcome(term, search.rows).T))
            lines.append(own)
        return [
            own | one.terms for own, one in zip(lines, controls_for(held_out, each), strict=True)
        ]

    def _outcome(self, term: int, rows: Integers) -> Floats:
        held_out = self._held_out
        at_reference = held_out.mean(held_out.question.without[term], rows)
        return np.asarray(held_out.population.targets[rows] - at_reference)


def _whitening(centred: Floats, design: SamplingDesign) -> Floats:
    """Functions by axes of unit variance. A constant function has no part in any."""
    covariance = centred.T * design.weights @ centred
    scales = np.sqrt(covariance.diagonal())
    scales = np.where(scales > 1e-12, scales, np.inf)
    variances, axes = np.linalg.eigh(covariance / scales / scales[:, None])
    varies = variances > 1e-8
    return np.asarray(axes[:, varies] / np.sqrt(variances[varies]) / scales[:, None])
