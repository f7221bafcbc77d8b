"""Partially linear regression on the scale of the log odds, the log rate or the log hazard.

A column's functions are residualised on the other columns, with the weights that the link gives
the rows. The model then holds the functions, the part of them that the other columns explain, and
the fit's prediction with the column at a reference value. As on the outcome's own scale, the slopes
are right if either that prediction or that part is (Vansteelandt and Dukes, 2022).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leftout.arrays import Floats
from leftout.data.design.sampling_design import SamplingDesign
from leftout.inference.held_out import HeldOut
from leftout.inference.slopes import Functions, LeastSquares, PartiallyLinear, Residualised
from leftout.regression.likelihoods import Likelihood

_PRIOR = 0.3
"""The precision of a slope per standard deviation. It keeps a level without events finite."""


class _Output(NamedTuple):
    slopes: Floats
    influence: Floats
    modelled: Floats
    """Their covariance if the likelihood is right."""
    gain: float
    """About twice the logarithm of the likelihood ratio."""


class LogRatios(LeastSquares):
    """`references` is rows by outputs, on the link's scale."""

    def __init__(
        self, sides: Residualised, likelihoods: Sequence[Likelihood], references: Floats
    ) -> None:
        super().__init__(sides)
        axes = self._axes[:, self._known]
        own = sides.functions @ axes
        explained = own - sides.functions_left @ axes
        self._outputs = [
            self._fitted(likelihood, np.column_stack([own, explained, reference]), reference)
            for likelihood, reference in zip(likelihoods, references.T, strict=True)
        ]
        self._coefficients = np.column_stack([one.slopes for one in self._outputs])

    def information_criterion(self, price: float) -> float:
        return float(price * self._known.sum() - sum(one.gain for one in self._outputs))

    def _fitted(self, likelihood: Likelihood, features: Floats, offset: Floats) -> _Output:
        design, count = self.design, int(self._known.sum())
        weights, prior = design.relative_weights, np.full(features.shape[1], _PRIOR)
        fit = likelihood.fit((features - design.mean(features)).T, weights, prior, offset)
        inverse = np.linalg.inv(fit.information + np.diag(prior))
        influence = len(weights) * fit.scores @ inverse[:, :count]
        slopes, covariance = fit.slopes[:count], inverse[:count, :count]
        unequal_weights = np.average(weights, weights=weights * fit.residuals**2)
        gain = float(slopes @ np.linalg.solve(covariance, slopes))
        return _Output(
            slopes, influence - design.mean(influence), covariance * unequal_weights, gain
        )

    def _variances(self, loadings: Floats, further_influence: Floats) -> Floats:
        """The sandwich is blind to a level with few events, and the model to overdispersion."""
        variances = []
        for one, further in zip(self._outputs, further_influence.T, strict=True):
            sandwich = self.design.variance_of_mean(one.influence @ loadings.T + further[:, None])
            variances.append(np.maximum(sandwich, (loadings @ one.modelled * loadings).sum(axis=1)))
        return np.transpose(variances)


class PartiallyLogLinear(PartiallyLinear):
    """`held_out` has the working response and weights of the link, by which controls are chosen.

    Its reduced predictions are the references, on the link's scale. `design` is that of the rows.
    """

    def __init__(
        self,
        held_out: HeldOut,
        probes: Functions,
        likelihoods: Sequence[Likelihood],
        design: SamplingDesign,
    ) -> None:
        super().__init__(held_out, probes)
        self._likelihoods, self._design = likelihoods, design

    def _regression(self, term: int, sides: Residualised) -> LeastSquares:
        held_out, rows = self._held_out, sides.rows
        references = held_out.predictions.held_out[held_out.question.without[term], 0, rows]
        likelihoods = [one.take(rows) for one in self._likelihoods]
        unweighted = sides._replace(design=self._design.take(rows))
        return LogRatios(unweighted, likelihoods, references.astype(float))
