"""Which terms make up the basis, and which inputs lead. The order of the columns plays no part.

A line, a curve or a product is relevant if it goes with a target, or with what the best terms leave
of that target, as in iterated sure independence screening (Fan and Lv, 2008). The first finds
proxies, and the second effects that stronger ones drown. A narrow table loses no input.
"""

from dataclasses import dataclass

import numpy as np

from leftout.arrays import Floats, Integers
from leftout.data.columns.encoding import Encoded
from leftout.data.design.sampling_design import SamplingDesign
from leftout.regression.forward import Selector
from leftout.regression.scores import best_pairs, curve_scores, line_scores, product_scores
from leftout.regression.terms import Shape, Terms, curved_inputs, curves, prices_of
from leftout.settings.regression import RegressionSettings

_TURNS = {"line": 1, "square": 3, "product": 3, "curve": 12}
"""Lists are merged by rank times this, so that any start of the basis has terms of every kind."""


@dataclass(frozen=True)
class Screening:
    terms: Terms
    """The most relevant first."""
    relevance: Floats
    """For each input, the chi-squared of its best term, less what that costs beyond a line."""
    is_complete: bool
    """Whether every input kept its line and its curves."""

    def leading_inputs(self, count: int) -> Integers:
        return np.sort(_best(self.relevance, count))


def screen(
    inputs: Encoded,
    targets: Floats,
    design: SamplingDesign,
    settings: RegressionSettings,
    residuals: Floats | None = None,
) -> Screening:
    """`targets` is rows by outputs, and so are any `residuals` that a fit has left of them."""
    rows = np.arange(0, len(inputs), -(-len(inputs) // settings.rows_for_relevance))
    screen = _Screen(
        inputs.take(rows) if len(rows) < len(inputs) else inputs, design.take(rows), settings
    )
    signals = leading_components(targets[rows], screen.design, settings.most_signals)
    signals /= np.abs(signals).max() or 1
    others = (
        signals[:0] if residuals is None else leading_components(residuals[rows], screen.design, 1)
    )

    left, lines = screen.without_best(signals, Terms.of(Shape.LINEAR, np.arange(len(inputs.owner))))
    each = screen.tamed(np.vstack([signals, left, others]))
    lines = np.maximum(lines, line_scores(screen.values, each, screen.weights).max(axis=1))
    bent = curve_scores(screen.values, each, screen.weights, settings).max(axis=1)
    curved = curved_inputs(inputs.completed)
    relevance, n_even = lines.copy(), int(inputs.is_even[curved].sum())
    relevance[curved] = np.maximum(lines, bent - settings.price_of_a_curve)[curved]

    curved = curved[_best(relevance[curved], settings.most_squares)]
    bending = curved[inputs.is_even[curved]][: settings.most_curved_inputs]
    own_curves = curves(inputs.completed, bending, settings)
    left, _ = screen.without_best(left, Terms.join([Terms.of(Shape.SQUARE, curved), own_curves]))
    products, gains = screen.products(screen.tamed(np.vstack([signals, left, others])), relevance)
    np.maximum.at(relevance, products.input, gains[:, None])

    ranked, curve_rank = _best(relevance, settings.most_lines), np.zeros(len(relevance))
    curve_rank[bending] = 1 + np.arange(len(bending))
    terms = [Terms.of(Shape.LINEAR, ranked), Terms.of(Shape.SQUARE, curved), products, own_curves]
    turn = np.r_[
        _TURNS["line"] * (1 + np.arange(len(ranked))),
        _TURNS["square"] * (1 + np.arange(len(curved))),
        _TURNS["product"] * (1 + np.arange(len(products))),
        _TURNS["curve"] * curve_rank[own_curves.input[:, 0]],
    ]
    is_complete = len(ranked) == len(relevance) and len(bending) == n_even
    return Screening(Terms.join(terms)[np.argsort(turn, kind="stable")], relevance, is_complete)


def leading_components(targets: Floats, design: SamplingDesign, count: int) -> Floats:
    """Components by rows. Those that are small beside the first hold little but noise."""
    centred = targets - design.mean(targets)
    unit = centred / (np.abs(centred).max() or 1)
    variances, axes = np.linalg.eigh(unit.T * design.weights @ unit)
    return (centred @ axes[:, variances >= variances[-1] / 3][:, : -count - 1 : -1]).T


class _Screen:
    """Values and signals are held within a range, or some outlier would match any target."""

    def __init__(
        self, inputs: Encoded, design: SamplingDesign, settings: RegressionSettings
    ) -> None:
        self.design, self.weights, self._settings = design, design.relative_weights, settings
        self.values, self._inputs = centred_within_range(inputs, design, settings), inputs

    def tamed(self, signals: Floats) -> Floats:
        """With a variance of one, so that a sum of squares is a chi-squared."""
        signals = signals / (np.abs(signals).max(axis=1, keepdims=True) + 1e-300)
        limit = self._settings.largest_value * signals.std(axis=1, keepdims=True)
        signals = np.clip(signals, -limit, limit)
        signals -= self.design.mean(signals.T)[:, None]
        return signals / np.sqrt(self.design.mean(np.square(signals).T) + 1e-30)[:, None]

    def without_best(self, signals: Floats, terms: Terms) -> tuple[Floats, Floats]:
        """What selected terms leave of the signals; and each term's chi-squared if it is one."""
        gains = np.zeros(len(terms))
        if not len(terms):
            return signals, gains
        features = self.values if terms.is_input.all() else terms(self._inputs.completed)
        prices = prices_of(terms, self.values.shape[1], self._settings)
        limit = self._settings.terms_for(len(features))
        found = Selector(features, self.weights, self.design)(signals * self.weights, prices, limit)
        left = signals - found.fitted
        np.maximum.at(gains, found.chosen, found.gains / (left.var(axis=1, keepdims=True) + 1e-30))
        return left, gains

    def products(self, signals: Floats, relevance: Floats) -> tuple[Terms, Floats]:
        """The best products of two and of three columns, and their relevance."""
        settings, owner, count = self._settings, self._inputs.owner, len(relevance)
        inputs = self._multiplied(signals, relevance)
        lines, factors = Terms.of(Shape.LINEAR, inputs), self.values[:, inputs]
        scores = product_scores(factors, factors, signals, self.weights)
        scores[owner[inputs, None] >= owner[inputs]] = -np.inf
        first, second = best_pairs(scores, settings.most_products)
        # In the order of their relevance, whatever that of the columns.
        pairs = lines[np.minimum(first, second)].times(lines[np.maximum(first, second)])
        triples = self._triples(lines[: settings.most_tripled], signals)
        terms = Terms.join([pairs, triples])
        features = terms(self.values)
        features -= self.design.mean(features).astype(np.float32)
        # A product that rests on a few rows has little evidence, however well it fits them.
        pulls = (signals * self.weights).astype(np.float32)
        noise = np.maximum(
            np.square(pulls) @ np.square(features), self.weights @ np.square(features)
        )
        gains = (np.square(pulls @ features) / (noise + 1e-9)).max(axis=0)
        gains -= (terms.degree - 1) * 2 * np.log(max(count, 4))
        order = np.argsort(-gains, kind="stable")
        return terms[order], gains[order]

    def _multiplied(self, signals: Floats, relevance: Floats) -> Integers:
        """Of too many inputs, the relevant ones and those along which the signals' spread grows."""
        ranked = _best(relevance, len(relevance))
        if len(ranked) <= (room := self._settings.multiplied_inputs(len(self.values))):
            return ranked
        squares = np.square(self.values)
        squares -= squares.mean(axis=0)
        growth = (np.square(signals) @ squares).max(axis=0) / (squares.std(axis=0) + 1e-6)
        growth[ranked[: room // 4]] = np.inf
        return ranked[np.isin(ranked, _best(growth, room))]

    def _triples(self, lines: Terms, signals: Floats) -> Terms:
        owner = self._inputs.owner[lines.input[:, 0]]
        first, second = np.nonzero(np.triu(owner[:, None] != owner))
        pairs = lines[first].times(lines[second])
        scores = product_scores(pairs(self.values), lines(self.values), signals, self.weights)
        is_new = (owner != owner[first, None]) & (owner != owner[second, None])
        scores[~is_new | (np.arange(len(lines)) <= second[:, None])] = -np.inf
        pair, third = best_pairs(scores, self._settings.most_triples)
        return pairs[pair].times(lines[third])


def centred_within_range(
    inputs: Encoded, design: SamplingDesign, settings: RegressionSettings
) -> Floats:
    values = inputs.completed_copy()
    np.clip(values, -settings.largest_value, settings.largest_value, out=values)
    values -= design.weights.astype(np.float32) @ values
    return values


def _best(scores: Floats, count: int) -> Integers:
    return np.argsort(-scores, kind="stable")[:count]
