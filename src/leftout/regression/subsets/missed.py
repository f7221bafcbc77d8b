"""The signal that a fit has missed, as far as a search of its residuals can show it."""

import numpy as np

from leftout.arrays import Booleans, Floats
from leftout.data.columns.encoding import Encoded
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.links import Link
from leftout.regression.basis import Basis
from leftout.regression.forward import Selector
from leftout.regression.glm import solve_glm, with_intercept
from leftout.regression.screening import leading_components
from leftout.settings.selection import SelectionSettings


class ResidualSignal:
    def __init__(
        self,
        basis: Basis,
        inputs: Encoded,
        residuals: Floats,
        design: SamplingDesign,
        settings: SelectionSettings,
    ) -> None:
        self._weights, self._residuals = design.weights, residuals - design.mean(residuals)
        signals = leading_components(residuals, design, settings.most_outputs)
        prices, limit = (
            basis.prices + settings.price_of_a_miss,
            basis.settings.terms_for(len(design)),
        )
        selector = Selector(basis.features, design.relative_weights, design)
        chosen = selector(design.relative_weights * signals, prices, limit).chosen
        chosen = np.array(list(dict.fromkeys(chosen[chosen >= 0])), dtype=int)
        self._columns, self._features = (
            inputs.owner[basis.terms.input[chosen]],
            basis.features[:, chosen],
        )
        self.fitted = self._fitted(np.zeros(inputs.owner.max() + 1, dtype=bool))
        """Rows by outputs."""

    def hidden_by(self, mask: Booleans) -> float:
        """The mean square of what is lost of it without the masked columns."""
        return float(self._weights @ np.square(self.fitted - self._fitted(mask)).sum(axis=1))

    @property
    def columns(self) -> list[int]:
        return list(dict.fromkeys(np.sort(self._columns).ravel().tolist()))

    def _fitted(self, mask: Booleans) -> Floats:
        visible = with_intercept(self._features.T[~mask[self._columns].any(axis=1)])
        each = np.broadcast_to(visible, (self._residuals.shape[1], *visible.shape))
        fit = solve_glm(each, self._residuals.T, self._weights, Link.IDENTITY, np.full(1, 1e-9))
        return (fit.coefficients @ visible).T
