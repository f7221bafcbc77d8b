"""The one basis of the inputs, from which every regression picks what it needs."""

from dataclasses import dataclass

import numpy as np

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.data.columns.encoding import Encoded
from leftout.regression.terms import Terms, prices_of, standardise, trusted_range
from leftout.settings.regression import RegressionSettings

_CELLS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Standardised:
    """Terms in standard units, each kept, as are its inputs, near their range in training."""

    terms: Terms
    centre: Floats
    scale: Floats
    limits: Floats
    input_limits: Floats

    def __getitem__(self, some: Integers | Booleans | slice) -> "Standardised":
        own = self.terms[some], self.centre[some], self.scale[some], self.limits[:, some]
        return Standardised(*own, self.input_limits)

    def __call__(self, values: Floats) -> Floats:
        """Rows by terms."""
        features = self.terms(values, self.input_limits)
        np.clip(features, *self.limits, out=features)
        # In single precision, a sum of them would depend on the other rows and masks of its batch.
        centred = np.subtract(features, self.centre, dtype=float)
        return np.multiply(centred, 1 / self.scale, out=centred)

    def sums(self, values: Floats, slopes: Floats) -> Floats:
        """Sums by rows, for some sets of slopes. A slope of zero leaves its term at its mean."""
        used = np.flatnonzero(slopes.any(axis=0))
        own, slopes = self[used], slopes[:, used]
        sums = np.empty((len(slopes), len(values)))
        for rows in slices(len(values), _CELLS_AT_ONCE // (1 + len(own.terms))):
            sums[:, rows] = slopes @ own(values[rows]).T
        return sums


class Basis:
    """Some terms, evaluated on some rows and standardised, each with its price of entry."""

    def __init__(self, inputs: Encoded, terms: Terms, settings: RegressionSettings) -> None:
        self.values, self.terms, self.settings = inputs.completed, terms, settings
        self.features = terms(self.values)
        limits = trusted_range(self.features), trusted_range(self.values)
        self.standardised = Standardised(terms, *standardise(self.features), *limits)
        self.prices = prices_of(terms, self.values.shape[1], settings)

    def allowed(self, hidden: Booleans) -> Booleans:
        """The terms that are visible under at least one of some masks on the inputs.

        Those alternatives are the last axis but one of `hidden`.
        """
        return np.asarray(self.terms.visible(hidden).any(axis=-2))

    def prices_under(self, hidden: Booleans) -> Floats:
        """Masks by terms. With fewer inputs to choose from, a term is cheaper."""
        n_visible = (~hidden.all(axis=1)).sum(axis=1)
        prices = prices_of(self.terms, n_visible[:, None, None], self.settings)
        return np.where(self.allowed(hidden), prices, np.inf)
