"""An upper limit of the signal that a fit has passed over in some columns.

A learner keeps only what pays the price of a search among all columns. Below that price an effect
leaves no trace in the fit, but it still shows in the held-out residuals, if only as the largest of
many chance matches. What it can be worth is therefore bounded by that largest match.
"""

import numpy as np

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.inference.held_out import HeldOut
from leftout.regression.scores import curve_scores, line_scores, product_scores
from leftout.regression.screening import centred_within_range, leading_components

_CELLS_AT_ONCE = 2**22
_ROWS_FOR_OVERLAP = 1000


class MissedSignal:
    """Every answer is a mean square, in the outcome's squared units."""

    def __init__(self, held_out: HeldOut) -> None:
        assert held_out.inputs is not None
        self._held_out, self._settings = held_out, held_out.settings.inference
        rows, inputs = held_out.inside, held_out.inputs
        self._design, self._inputs = held_out.population.design.take(rows), inputs
        own = inputs if len(rows) == len(inputs) else inputs.take(rows)
        # Single precision would overflow on the squares of an outcome in extreme units.
        self._scale = float(np.ptp(held_out.population.targets)) or 1.0
        self._to_mean_square = self._scale**2 / len(rows)
        self._values = centred_within_range(own, self._design, held_out.settings.regression)

    def of_terms(self, noise: Floats) -> Floats:
        """`noise` is the error that estimating one slope of each term would have."""
        held_out, question = self._held_out, self._held_out.question
        pairs, limits = question.contrast.pairs, np.zeros(len(question.members))
        if not self._settings.with_missed_signal:
            return limits
        larger = np.zeros(len(limits), dtype=int) if pairs is None else pairs[:, 0]
        for mask in np.unique(larger).tolist():
            terms, signals = np.flatnonzero(larger == mask), self._residuals(mask)
            members = held_out.on_inputs(question.members[terms]) & self._inputs.is_even
            asked, (best, lines) = np.asarray(members.any(axis=0)), np.zeros((2, members.shape[1]))
            values, weights = self._values[:, asked], self._design.relative_weights
            lines[asked] = (
                line_scores(values, signals, weights).sum(axis=1, dtype=float)
                * self._to_mean_square
            )
            curves = curve_scores(values, signals, weights, held_out.settings.regression)
            best[asked] = np.maximum(
                curves.sum(axis=1, dtype=float) * self._to_mean_square, self._products(asked, mask)
            )
            for term, own in zip(terms, members, strict=True):
                single = self._limit(np.maximum(best, lines)[own].max(initial=0), noise[term])
                limits[term] = np.maximum(single, self._of_many_lines(lines, own, noise[term]))
        return limits

    def of_products(self, columns: Integers, mask: int, noise: Floats) -> Floats:
        """For single columns, whose own curves are fitted apart."""
        owner = self._inputs.owner
        asked, best = np.isin(owner, columns) & self._inputs.is_even, np.zeros(owner.max() + 1)
        np.maximum.at(best, owner[asked], self._products(asked, mask))
        return self._limit(best[columns], noise)

    def _limit(self, best: Floats, noise: Floats) -> Floats:
        return np.square(np.sqrt(best) + self._settings.z_for_missed * np.sqrt(noise))

    def _residuals(self, mask: int) -> Floats:
        held_out = self._held_out
        residuals = held_out.population.targets[held_out.inside] - held_out.mean(
            mask, held_out.inside
        )
        most = held_out.settings.regression.most_signals
        return leading_components(residuals / self._scale, self._design, most)

    def _products(self, asked: Booleans, mask: int) -> Floats:
        """For each asked input, its best product with one that is visible under the mask."""
        held_out, weights, owner = self._held_out, self._design.relative_weights, self._inputs.owner
        visible = ~held_out.on_inputs(held_out.question.masks[mask]) & self._inputs.is_even
        ranked = np.argsort(-held_out.search.screening.relevance, kind="stable")
        room = int(self._settings.multiplications / (len(weights) * max(asked.sum(), 1)))
        partners, inputs = ranked[visible[ranked]][: max(room, 1)], np.flatnonzero(asked)
        second, signals, best = (
            self._values[:, partners],
            self._residuals(mask),
            np.zeros(len(inputs)),
        )
        for some in slices(len(inputs), _CELLS_AT_ONCE // len(partners)) if len(partners) else ():
            scores = product_scores(self._values[:, inputs[some]], second, signals, weights)
            best[some] = (scores * (owner[inputs[some], None] != owner[partners])).max(axis=1)
        return best * self._to_mean_square

    def _of_many_lines(self, lines: Floats, own: Booleans, noise: float) -> float:
        """By the moment estimator of Haseman and Elston (1972)."""
        if own.sum() < 2:
            return 0.0
        overlap = _overlap(self._values[:: 1 + len(self._values) // _ROWS_FOR_OVERLAP][:, own])
        count = own.sum() / overlap
        seen = max(lines[own].sum() / overlap - count * noise, 0)
        return float(seen + self._settings.z_for_missed * np.sqrt(2 * count) * noise)


def _overlap(values: Floats) -> float:
    """How many times a sum over correlated inputs counts each effect, on average."""
    n_rows, count = values.shape
    unit = values / np.sqrt(np.square(values).sum(axis=0) + 1e-9)
    products = unit @ unit.T if count > n_rows else unit.T @ unit
    # Any two inputs have a squared correlation of one over the rows by chance.
    return max(float(np.square(products, dtype=float).sum()) / count - (count - 1) / n_rows, 1.0)
