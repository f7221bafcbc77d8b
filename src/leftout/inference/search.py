"""Forward selection in the basis, on held-out rows, for residualisation and the bias bounds."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.encoding import Encoded
from leftout.estimand.population import Population
from leftout.regression.basis import Basis
from leftout.regression.forward import Selector
from leftout.regression.scores import indicators
from leftout.regression.screening import screen
from leftout.regression.terms import WAVES, Shape, Terms, knotted
from leftout.settings import Settings


class Found(NamedTuple):
    """The first axis is that of the targets."""

    chosen: Integers
    """Places in the basis, the strongest first, and then -1."""
    fitted: Floats
    explained: Floats
    """The mean square of the fitted values, less what fitting noise would give."""
    curved: Floats
    """What the chosen curves and products explain."""


class HeldOutSearch:
    """One basis on some of a population's rows, which serves every target and mask."""

    def __init__(
        self,
        inputs: Encoded,
        population: Population,
        rows: Integers,
        full: Floats,
        settings: Settings,
    ) -> None:
        """`full` is the held-out prediction of those rows."""
        self.rows, self.population, self.inputs = rows, population.take(rows), inputs.take(rows)
        self._design, self._settings = self.population.design, settings.inference
        targets, regression = self.population.targets, settings.regression
        self.screening = screen(self.inputs, targets, self._design, regression, targets - full)
        self.basis = Basis(self.inputs, self.screening.terms, regression)
        self._selector = Selector(self.basis.features, self._design.relative_weights, self._design)
        self.units = population.design.effective_units
        """Those of the whole population."""
        affordable = self._design.effective_rows // self._settings.units_per_term
        self.limit = int(np.clip(affordable, 2, self._settings.most_selected))

    def __call__(self, targets: Floats, allowed: Booleans, limit: int | None = None) -> Found:
        """For each of some targets by rows, the terms that it allows and that predict it."""
        design, prices = self._design, np.where(allowed, self.basis.prices, np.inf)
        found = self._selector(design.relative_weights * targets, prices, limit or self.limit)
        of_intercept = design.variance_of_mean((targets - found.fitted).T)
        explained = design.mean(np.square(found.fitted).T) - found.noise_fitted / len(design)
        curved = (found.gains * ~self.basis.terms.is_input[found.chosen]).sum(axis=1) / len(design)
        return Found(found.chosen, found.fitted, explained - of_intercept, curved)

    @cached_property
    def curved_inputs(self) -> Integers:
        """Those that have all their curves in the basis, the most relevant first."""
        terms = self.basis.terms
        return np.array(list(dict.fromkeys(terms.input[terms.is_of(*WAVES), 0])), dtype=int)

    @cached_property
    def terms(self) -> Terms:
        """Those of the basis, and then fine steps, which are controls only all together."""
        return Terms.join([self.basis.terms, *self._fine_steps])

    def still_uneven(self, residuals: Floats) -> Floats:
        """Residuals by curved inputs: the z of the differences between that input's fine bins.

        Dates that are really batches, and cycles, have more detail than a few terms can follow.
        """
        if not self._fine_steps:
            return np.empty((len(residuals), 0))
        pulls, counts = residuals * self._design.weights, np.array(list(map(len, self._fine_steps)))
        sums, squares = pulls @ self._bins, np.square(pulls) @ self._bins
        each = (np.square(sums) / (squares + 1e-300)).reshape(len(residuals), len(counts), -1)
        chi_squared = each.sum(axis=2) / self._design.design_effect(residuals.T)[:, None]
        return (chi_squared - counts - 1) / np.sqrt(2 * counts + 2)

    @cached_property
    def _fine_steps(self) -> list[Terms]:
        """At every value of an input that has few, and otherwise at quantiles."""
        values, settings, steps = self.basis.values, self._settings, []
        most = min(len(values) // settings.rows_per_value, settings.most_values)
        count = min(len(values) // settings.rows_per_bin, settings.most_bins)
        for at in self.curved_inputs:
            if len(distinct := np.unique(values[:, at])) <= most:
                steps.append(Terms.of(Shape.STEP, np.full(len(distinct) - 1, at), distinct[:-1]))
            else:
                steps.append(knotted(Shape.STEP, values, np.array([at]), count))
        return steps

    @cached_property
    def _bins(self) -> Floats:
        each = zip(self._fine_steps, self.basis.values.T[self.curved_inputs], strict=True)
        codes = np.column_stack([np.searchsorted(one.knot[:, 0], cells) for one, cells in each])
        return indicators(codes, 1 + max(map(len, self._fine_steps)))
