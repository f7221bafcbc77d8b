"""A stepwise search among lines, curves, hinges and steps of the inputs, and their products."""

import numpy as np
from scipy import stats

from leftout.arrays import Floats, Integers
from leftout.regression.stepwise import Regression, Response, select
from leftout.regression.terms import (
    KNOTTED,
    MOST_FACTORS,
    Shape,
    Terms,
    curved_inputs,
    knotted,
    standardise,
)

_CELLS = 2**23
_MOST_TERMS = 40
_ROUNDS_OF_PRODUCTS = 4
_PRODUCTS_TRIED = 64
_RUNNERS_UP = 64
_FINE_KNOTS = 63
_INPUTS_AS_PARENTS = 64
# By shape, what a factor costs beyond 2 log(inputs): about twice the log of how many there are.
_EXTRA_PRICE = np.array([0.0, 2.0, 3.0, 4.0, 4.0, 5.0, 5.0, 5.0, 0.0])


class Dictionary:
    """The single factors of every input, with as many knots as memory allows."""

    def __init__(self, values: Floats) -> None:
        self._values = values
        self._curved = curved = curved_inputs(values)
        knots = int(np.clip(_CELLS // (5 * values.size), 1, 5))
        self._factors = Terms.join(
            [
                Terms.of(Shape.LINEAR, np.arange(values.shape[1])),
                Terms.of(Shape.SQUARE, curved),
                Terms.of(Shape.CUBE, curved),
                knotted(Shape.ABOVE, values, curved, knots),
                knotted(Shape.BELOW, values, curved, knots),
                knotted(Shape.STEP, values, curved, 2 * knots + 1),
            ]
        )
        self._features = self._evaluate(self._factors)
        self._squares = np.square(self._features)

    def _best_gain(self, fit: Regression) -> Floats:
        """For each input, the most that one of its factors would add to the fit."""
        best = np.zeros(self._values.shape[1])
        gains = fit.gains(self._features, self._squares) - _EXTRA_PRICE[self._factors.shape[:, 0]]
        np.maximum.at(best, self._factors.input[:, 0], gains)
        return best

    def screen(self, responses: list[Response], count: int) -> Integers:
        """The `count` inputs most worth keeping: for what they add, or for what they say alone."""
        added, alone = np.zeros((2, self._values.shape[1]))
        for response in responses:
            terms, fit = self.search(response)
            np.maximum(added, self._best_gain(fit), out=added)
            np.maximum(alone, self._best_gain(Regression(response, self._values[:, :0])), out=alone)
            added[terms.input] = np.inf
        ranks = np.minimum(*(stats.rankdata(-score, method="max") for score in (added, alone)))
        return np.sort(np.argsort(np.where(np.isinf(added), 0, ranks), kind="stable")[:count])

    def search(self, response: Response) -> tuple[Terms, Regression]:
        """The terms that pay for themselves, strongest first, and the fit on them."""
        limit = max(2, min(_MOST_TERMS, len(self._values) // 8))
        prices = self._prices(self._factors)
        chosen, fit = select(response, self._features, prices, limit * 3 // 4)
        terms = self._try_steps(response, self._sharpen(response, self._factors[chosen]))
        for _ in range(_ROUNDS_OF_PRODUCTS):
            fit = Regression(response, self._evaluate(terms))
            profit = fit.gains(self._features, self._squares) - prices
            runners_up = self._factors[np.argsort(-profit)[:_RUNNERS_UP]]
            pool = Terms.join([terms, self._products(terms, fit), runners_up])
            before = np.arange(len(terms))
            chosen, fit = select(response, self._evaluate(pool), self._prices(pool), limit, before)
            if np.array_equal(chosen, before):
                break
            terms = self._sharpen(response, pool[chosen])
        fit = Regression(response, self._evaluate(terms))
        return terms[np.argsort(-fit.evidence())], fit

    def _evaluate(self, terms: Terms) -> Floats:
        features = terms(self._values)
        standardise(features)
        return features

    def _prices(self, terms: Terms) -> Floats:
        base = 2 * np.log(max(self._values.shape[1], 4))
        return base * terms.degree + _EXTRA_PRICE[terms.shape].sum(axis=1)

    def _sharpen(self, response: Response, terms: Terms) -> Terms:
        """Move each knot to the best place nearby, given the other terms."""
        features, knots = self._evaluate(terms), terms.knot.copy()
        for term, factor in np.argwhere(np.isin(terms.shape, KNOTTED)):
            others = Regression(response, np.delete(features, term, axis=1))
            ordered = np.sort(self._values[:, terms.input[term, factor]])
            margin = min(10, len(ordered) // 4)
            for reach in (0.16, 0.02, 0.0025) if len(ordered) > 1000 else (0.16, 0.02):
                here = np.searchsorted(ordered, knots[term, factor], side="right") - 1
                places = here + np.round(np.linspace(-reach, reach, 17) * len(ordered)).astype(int)
                trials = Terms(terms.shape, terms.input, knots)[np.full(len(places), term)]
                trials.knot[:, factor] = ordered[np.clip(places, margin, len(ordered) - 1 - margin)]
                tried = self._evaluate(trials)
                # A robust variance would count the term's own effect as noise, and blur the edge.
                best = others.gains(tried, robust=False).argmax()
                knots[term], features[:, term] = trials.knot[best], tried[:, best]
        return Terms(terms.shape, terms.input, knots)

    def _try_steps(self, response: Response, factors: Terms) -> Terms:
        """Exchange each single factor for a step in the same input, if that fits clearly better.

        A threshold between two of the dictionary's knots loses to a line or a hinge at first.
        """
        features, exchanged = self._evaluate(factors), False
        for term in np.flatnonzero(np.isin(factors.input[:, 0], self._curved)):
            steps = knotted(Shape.STEP, self._values, factors.input[term, :1], _FINE_KNOTS)
            trials = Terms.join([factors[term : term + 1], steps])
            tried = self._evaluate(trials)
            others = Regression(response, np.delete(features, term, axis=1))
            # At the usual price, one of so many knots often beats a true line in a small table.
            profit = others.gains(tried, robust=False) - 2 * self._prices(trials)
            if best := profit.argmax():
                factors = Terms.join([factors[:term], trials[best : best + 1], factors[term + 1 :]])
                features[:, term], exchanged = tried[:, best], True
        return self._sharpen(response, factors) if exchanged else factors

    def _products(self, terms: Terms, fit: Regression) -> Terms:
        """The products of a parent and a factor that best match what the fit leaves over."""
        inputs = np.arange(self._values.shape[1])
        in_use_first = np.argsort(~np.isin(inputs, terms.input), kind="stable")
        parents = _with_other_sides(terms[~terms.is_input & (terms.degree < MOST_FACTORS)], 0)
        parents = Terms.join([parents, Terms.of(Shape.LINEAR, in_use_first[:_INPUTS_AS_PARENTS])])
        weighted = parents(self._values) * fit.score[:, None].astype(np.float32)
        match = np.square(weighted.T @ self._features)
        match /= np.square(weighted).T @ self._squares + 1e-9
        match -= self._prices(parents)[:, None] + self._prices(self._factors)
        match[(parents.input[:, :, None] == self._factors.input[:, 0]).any(axis=1)] = -np.inf
        best = np.argsort(-match, axis=None)[: min(_PRODUCTS_TRIED, int(np.isfinite(match).sum()))]
        parent, factor = np.unravel_index(best, match.shape)
        products = parents[parent].times(self._factors[factor])
        return _with_other_sides(products, parents.degree[parent])


def _with_other_sides(terms: Terms, factor: np.ndarray | int) -> Terms:
    """Add the mirror image of each term whose given factor is a step; in a product they differ."""
    mirrored, place = terms[np.arange(len(terms))], (np.arange(len(terms)), factor)
    shapes = mirrored.shape[place]
    mirrored.shape[place] = np.where(shapes == Shape.STEP, Shape.DROP, Shape.STEP)
    return Terms.join([terms, mirrored[np.isin(shapes, (Shape.STEP, Shape.DROP))]])
