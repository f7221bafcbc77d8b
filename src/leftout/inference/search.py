"""Forward selection in the basis, on held-out rows, for residualisation and the bias bounds."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.caching import cached_property
from leftout.data.columns.encoding import Encoded
from leftout.data.design.sampling_design import SamplingDesign
from leftout.estimand.population import Population
from leftout.regression.basis import Basis
from leftout.regression.forward import Selector
from leftout.regression.scores import indicators
from leftout.regression.screening import screen
from leftout.regression.terms import WAVES, Shape, Terms, knotted
from leftout.settings import Settings
from leftout.settings.regression import RegressionSettings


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
        adjusted_for: Booleans,
        settings: Settings,
    ) -> None:
        """`full` is the held-out prediction of those rows. No mask hides the inputs that are
        `adjusted_for`."""
        self.rows, self.population, self.inputs = rows, population.take(rows), inputs.take(rows)
        self._design, self._settings = self.population.design, settings.inference
        targets, regression = self.population.targets, settings.regression
        self.screening = screen(self.inputs, targets, self._design, regression, targets - full)
        terms = self.screening.terms
        if len(adjusted_for) > max(regression.most_curved_inputs, 2 * adjusted_for.sum()):
            terms = self._with_own_screening(terms, adjusted_for, regression)
        self.basis = Basis(self.inputs, terms, regression)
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

    def _with_own_screening(
        self, terms: Terms, few: Booleans, settings: RegressionSettings
    ) -> Terms:
        """Many columns that a confounder drives would otherwise crowd it out of the basis."""
        if not (places := np.flatnonzero(few)).size:
            return terms
        own = screen(
            self.inputs.only(places), self.population.targets, self._design, settings
        ).terms
        return Terms.join([replace(own, input=places[own.input]), terms[~terms.visible(~few)]])

    @cached_property
    def curved_inputs(self) -> Integers:
        """Those that have all their curves in the basis, the most relevant first."""
        terms = self.basis.terms
        return np.array(list(dict.fromkeys(terms.input[terms.is_of(*WAVES), 0])), dtype=int)

    @cached_property
    def terms(self) -> Terms:
        """Those of the basis, and then fine ones, which are controls only all together.

        A hinge beside each step gives every bin a slope of its own, unless it holds one value.
        """
        hinges = [
            Terms.of(Shape.ABOVE, steps.input[:, 0], steps.knot[:, 0])
            for steps, at in zip(self._fine_steps, self.curved_inputs, strict=True)
            if not self.has_few_values(at)
        ]
        return Terms.join([self.basis.terms, *self._fine_steps, *hinges])

    def has_few_values(self, at: int) -> bool:
        """Whether an input has so few that it can have a step at each."""
        cells, settings = self.basis.values[:, at], self._settings
        return len(np.unique(cells)) <= min(
            len(cells) // settings.rows_per_value, settings.most_values
        )

    def still_uneven(self, residuals: Floats) -> Floats:
        """Residuals by curved inputs: the z of the differences between that input's fine bins.

        Dates that are really batches, and cycles, have more detail than a few terms can follow.
        """
        if not self._fine_steps:
            return np.empty((len(residuals), 0))
        design, z = self._design, []
        pulls, noise = residuals * design.weights, design.mean(np.square(residuals).T)
        for steps, cells in zip(
            self._fine_steps, self.basis.values.T[self.curved_inputs], strict=True
        ):
            codes, count = np.searchsorted(steps.knot[:, 0], cells), len(steps) + 1
            bins = indicators(codes[:, None], count)
            # Where a level never occurs, the residuals are all alike, and too small to matter.
            even = np.outer(noise, np.square(design.weights) @ bins)
            variances = [
                even,
                *(_variance_in_bins(pulls, codes, count, way) for way in design.ways),
            ]
            chi_squared = (np.square(pulls @ bins) / (np.max(variances, axis=0) + 1e-300)).sum(
                axis=1
            )
            z.append((chi_squared - count) / np.sqrt(2 * count))
        return np.transpose(z)

    @cached_property
    def _fine_steps(self) -> list[Terms]:
        """At every value of an input that has few, and otherwise at quantiles."""
        values, settings, steps = self.basis.values, self._settings, []
        count = min(len(values) // settings.rows_per_bin, settings.most_bins)
        for at in self.curved_inputs:
            if self.has_few_values(at):
                distinct = np.unique(values[:, at])
                steps.append(Terms.of(Shape.STEP, np.full(len(distinct) - 1, at), distinct[:-1]))
            else:
                steps.append(knotted(Shape.STEP, values, np.array([at]), count))
        return steps


def _variance_in_bins(pulls: Floats, codes: Integers, count: int, way: SamplingDesign) -> Floats:
    """Of each bin's sum. What one cluster alone shows, such as a day within a month, is no detail
    of the input: new clusters would not share it."""
    if way.clusters is not None:
        cells, place = np.unique(way.clusters * count + codes, return_inverse=True)
        pulls, codes = pulls @ indicators(place[:, None], len(cells)), cells % count
    return np.square(pulls) @ indicators(codes[:, None], count)
