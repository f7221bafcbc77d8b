"""An upper limit of the signal that a fit has passed over in some columns.

A learner keeps only what pays the price of a search among all columns. Below that price an effect
leaves no trace in the fit, but it still shows in the held-out residuals, if only as the largest of
many chance matches. What it can be worth is therefore bounded by that largest match.
"""

import numpy as np
from scipy import linalg

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.caching import cached_property
from leftout.data.columns.encoding import InputKind
from leftout.inference.held_out import HeldOut
from leftout.regression.scores import curve_scores, line_scores, product_scores
from leftout.regression.screening import centred_within_range, leading_components
from leftout.regression.terms import Shape, Terms

_COLLINEAR = 1e-6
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
        if question.pairs is not None:
            return np.array(list(map(self._of_pair, held_out.on_inputs(question.pairs), noise)))
        larger = np.zeros(len(limits), dtype=int) if pairs is None else pairs[:, 0]
        for mask in np.unique(larger).tolist():
            terms, signals = np.flatnonzero(larger == mask), self._residuals(mask)
            members = held_out.on_inputs(question.members[terms]) & self._inputs.is_even
            asked, (best, lines) = np.asarray(members.any(axis=0)), np.zeros((2, members.shape[1]))
            values, weights = self._of(np.flatnonzero(asked)), self._design.relative_weights
            lines[asked] = (
                line_scores(values, signals, weights).sum(axis=1, dtype=float)
                * self._to_mean_square
            )
            curves = curve_scores(values, signals, weights, held_out.settings.regression)
            best[asked] = np.maximum(
                curves.sum(axis=1, dtype=float) * self._to_mean_square,
                self._products(asked, mask),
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

    def _of(self, inputs: Integers) -> Floats:
        """The values of some sorted inputs. All of a long table's are too many to copy."""
        return self._values if len(inputs) == self._values.shape[1] else self._values[:, inputs]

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
        """For each asked input, its column's best product with one that is visible under the mask.

        A product of factors is spread over those of their levels, so these are also judged
        together, by what they explain beyond chance.
        """
        held_out, weights, owner = self._held_out, self._design.relative_weights, self._inputs.owner
        visible = ~held_out.on_inputs(held_out.question.masks[mask]) & self._inputs.is_even
        ranked = self._ranked
        room = int(self._settings.multiplications / (len(weights) * max(asked.sum(), 1)))
        partners, inputs = np.sort(ranked[visible[ranked]][: max(room, 1)]), np.flatnonzero(asked)
        best = np.zeros(len(owner))
        if not len(partners) or not len(inputs):
            return best[asked]
        second, signals = self._of(partners), self._residuals(mask)
        by_chance = len(weights) * self._design.unclustered_variance(signals.T).sum()
        columns, sizes = np.unique(owner[inputs], return_counts=True)
        has_several_inputs = sizes.max() > 1 or (np.diff(owner[partners]) == 0).any()
        for some in slices(len(columns), _CELLS_AT_ONCE // (len(partners) * sizes.max())):
            own = inputs[np.isin(owner[inputs], columns[some])]
            scores = product_scores(self._of(own), second, signals, weights)
            scores *= owner[own, None] != owner[partners]
            best[own] = scores.max(axis=1)
            if has_several_inputs:
                together = self._of_columns(scores, own, partners, by_chance)
                best[own] = np.maximum(best[own], np.repeat(together, sizes[some]))
        return best[asked] * self._to_mean_square

    def _of_columns(
        self, scores: Floats, own: Integers, partners: Integers, by_chance: float
    ) -> Floats:
        """For each of the own columns, the best sum of the scores with one other's inputs."""
        freedom = []
        for axis, inputs in enumerate((own, partners)):
            _, starts, sizes = np.unique(
                self._inputs.owner[inputs], return_index=True, return_counts=True
            )
            # The indicators of a factor sum to one, so together they count its effect too often.
            n_levels = np.add.reduceat(1 * (self._inputs.role[inputs] == InputKind.LEVEL), starts)
            freedom.append(sizes - (n_levels > 2))
            shares = np.expand_dims(freedom[-1] / sizes, 1 - axis).astype(np.float32)
            scores = np.add.reduceat(scores, starts, axis) * shares
        count = np.outer(*freedom).astype(np.float32)
        beyond = scores - by_chance * count
        is_clear = beyond > self._settings.z_for_many_products * by_chance * np.sqrt(2 * count)
        return (beyond * is_clear).max(axis=1)

    def _of_pair(self, sides: Booleans, noise: float) -> float:
        """An interaction that is no plain product is spread over many, none of which pays its
        price. So they are judged together, by what they explain beyond each side's own terms."""
        own, products = self._terms_of_pair(sides)
        terms, signals, weights = (
            Terms.join([own, products]),
            self._residuals(0),
            self._design.weights,
        )
        gram = np.zeros((1 + len(terms) + len(signals),) * 2)
        for rows in slices(len(weights), _CELLS_AT_ONCE // len(gram)):
            features = terms(self._values[rows])
            columns = np.column_stack([np.ones(len(features)), features, signals[:, rows].T])
            gram += columns.T * weights[rows] @ columns

        def explained_by(count: int) -> Floats:
            inverse, rank = linalg.pinvh(gram[:count, :count], rtol=_COLLINEAR, return_rank=True)
            crossed = gram[:count, -len(signals) :]
            return np.array([self._scale**2 * np.sum(crossed * (inverse @ crossed)), rank])

        explained, count = explained_by(1 + len(terms)) - explained_by(1 + len(own))
        seen = max(explained - count * noise, 0)
        error = np.sqrt(2 * count * noise**2 + 4 * seen * noise)
        return float(seen + self._settings.z_for_missed * error)

    def _terms_of_pair(self, sides: Booleans) -> tuple[Terms, Terms]:
        """Each side's lines and squares; and their products, of which the first also has those
        with each leading other input, since a third column may change the interaction."""
        ranked, settings = self._ranked[self._inputs.is_even[self._ranked]], self._settings
        first, second = (
            Terms.join([Terms.of(shape, inputs) for shape in (Shape.LINEAR, Shape.SQUARE)])
            for inputs in (ranked[side[ranked]][: settings.inputs_of_a_side] for side in sides)
        )
        a, b = np.indices((len(first), len(second))).reshape(2, -1)
        products = first[a].times(second[b])
        third = Terms.of(
            Shape.LINEAR, ranked[~(sides[0] | sides[1])[ranked]][: settings.third_inputs]
        )
        triples = products[np.zeros(len(third), dtype=int)].times(third)
        return Terms.join([first, second]), Terms.join([products, triples])

    @cached_property
    def _ranked(self) -> Integers:
        return np.argsort(-self._held_out.search.screening.relevance, kind="stable")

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
