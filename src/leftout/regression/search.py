"""A stepwise search that starts from the basis, moves its knots, and forms higher products."""

import numpy as np

from leftout.arrays import Booleans, Floats
from leftout.caching import cached_property
from leftout.regression.basis import Basis
from leftout.regression.scores import best_pairs, product_scores
from leftout.regression.stepwise import Regression, Response, select
from leftout.regression.terms import (
    KNOTTED,
    MOST_FACTORS,
    WAVES,
    Shape,
    Terms,
    knotted,
    prices_of,
    standardise,
)

_OFFSETS = np.linspace(-1, 1, 17)
_WINDOWS = (0.16, 0.02, 0.0025)
"""Shares of the rows on either side of a knot, within which it is moved, one after another."""


class Search:
    """As in multivariate adaptive regression splines (Friedman, 1991), with steps beside hinges."""

    def __init__(self, basis: Basis) -> None:
        self.basis, self._values, self._settings = basis, basis.values, basis.settings
        is_factor = (basis.terms.degree == 1) & ~basis.terms.is_of(*WAVES)
        self._factors, self._features = basis.terms[is_factor], basis.features[:, is_factor]
        self._curved = basis.terms.input[basis.terms.shape[:, 0] == Shape.SQUARE, 0]

    def __call__(self, response: Response, known: Terms | None = None) -> tuple[Terms, Regression]:
        """The terms that pay for themselves, strongest first, and the fit on them.

        Terms that are `known` from most of the same rows leave one round to do.
        """
        basis, settings = self.basis, self._settings
        limit = settings.terms_for(len(self._values))
        if known is None:
            chosen, _ = select(response, basis.features, basis.prices, limit * 3 // 4)
            terms = self._try_steps(response, self._sharpen(response, basis.terms[chosen]))
        else:
            terms = self._sharpen(response, known)
        fit = Regression(response, self._evaluate(terms))
        for _ in range(settings.rounds_of_products if known is None else 1):
            profit = fit.gains(basis.features) - self._prices(basis.terms, terms)
            runners_up = basis.terms[np.argsort(-profit)[: settings.products_tried]]
            pool = Terms.join([terms, self._products(terms, fit), runners_up])
            before = np.arange(len(terms))
            prices = np.r_[self._own_prices(terms), self._prices(pool[len(terms) :], terms)]
            chosen, _ = select(response, self._evaluate(pool), prices, limit, before)
            if np.array_equal(chosen, before):
                break
            terms = self._sharpen(response, pool[chosen], chosen >= len(before))
            fit = Regression(response, self._evaluate(terms))
        return terms[np.argsort(-fit.evidence())], fit

    def _prices(self, offered: Terms, found: Terms) -> Floats:
        """An input that has a term already is one of a few, and no longer one of all."""
        in_use = np.unique(found.input)
        among = np.where(np.isin(offered.input, in_use), 2 * len(in_use), np.inf)
        return prices_of(offered, np.minimum(among, self._values.shape[1]), self._settings)

    def _own_prices(self, found: Terms) -> Floats:
        """Each term's price beside the others, since none may vouch for itself."""
        places = np.arange(len(found))
        each = [self._prices(found[at : at + 1], found[places != at]) for at in places]
        return np.ravel(each)

    def _evaluate(self, terms: Terms) -> Floats:
        features = terms(self._values)
        standardise(features)
        return features

    def _sharpen(self, response: Response, terms: Terms, new: Booleans | None = None) -> Terms:
        """Move each knot, or those of the `new` terms, to the best place nearby."""
        movable = np.isin(terms.shape, KNOTTED) & (True if new is None else new[:, None])
        if not movable.any():
            return terms
        features, knots = self._evaluate(terms), terms.knot.copy()
        fit = Regression(response, features)
        for term, factor in np.argwhere(movable):
            others = fit.without(term)
            ordered = self._ordered[:, terms.input[term, factor]]
            margin = min(10, len(ordered) // 4)
            # A hinge that is a little off costs far less than a step that is.
            is_step = terms.shape[term, factor] in (Shape.STEP, Shape.DROP)
            windows = [one for one in _WINDOWS if one * len(ordered) > 1]
            for window in windows if is_step else _WINDOWS[:1]:
                here = np.searchsorted(ordered, knots[term, factor], side="right") - 1
                places = here + np.round(_OFFSETS * window * len(ordered)).astype(int)
                trials = Terms(terms.shape, terms.input, knots)[np.full(len(places), term)]
                trials.knot[:, factor] = ordered[np.clip(places, margin, len(ordered) - 1 - margin)]
                tried = self._evaluate(trials)
                best = others.gains(tried).argmax()
                knots[term], features[:, term] = trials.knot[best], tried[:, best]
            if (knots[term] != terms.knot[term]).any():
                fit = Regression(response, features, fit.coefficients)
        return Terms(terms.shape, terms.input, knots)

    @cached_property
    def _ordered(self) -> Floats:
        return np.sort(self._values, axis=0)

    def _try_steps(self, response: Response, factors: Terms) -> Terms:
        """Exchange each single factor for a step in the same input, if that fits clearly better.

        A threshold between two of the basis's knots loses to a line or a hinge at first.
        """
        features, exchanged = self._evaluate(factors), np.zeros(len(factors), dtype=bool)
        fit = Regression(response, features)
        single = np.isin(factors.input[:, 0], self._curved) & (factors.degree == 1)
        for term in np.flatnonzero(single).tolist():
            steps = knotted(
                Shape.STEP, self._values, factors.input[term, :1], self._settings.fine_knots
            )
            trials = Terms.join([factors[term : term + 1], steps])
            tried = self._evaluate(trials)
            # At the usual price, one of so many knots often beats a true line in a small table.
            profit = fit.without(term).gains(tried) - 2 * self._prices(trials, trials[:0])
            if best := profit.argmax():
                factors = Terms.join([factors[:term], trials[best : best + 1], factors[term + 1 :]])
                features[:, term], exchanged[term] = tried[:, best], True
                fit = Regression(response, features)
        return self._sharpen(response, factors, exchanged)

    def _products(self, terms: Terms, fit: Regression) -> Terms:
        """The products of a parent and a factor that best match what the fit leaves over."""
        inputs = self._factors.input[self._factors.is_input, 0]
        in_use_first = inputs[np.argsort(~np.isin(inputs, terms.input), kind="stable")]
        parents = _with_other_sides(terms[~terms.is_input & (terms.degree < MOST_FACTORS)], 0)
        parents = Terms.join(
            [parents, Terms.of(Shape.LINEAR, in_use_first[: self._settings.inputs_as_parents])]
        )
        residuals = fit.score / fit.curvature / np.sqrt(fit.dispersion)
        match = product_scores(
            parents(self._values), self._features, residuals[None], fit.curvature
        )
        match -= self._prices(parents, terms)[:, None] + self._prices(self._factors, terms)
        match[(parents.input[:, :, None] == self._factors.input[:, 0]).any(axis=1)] = -np.inf
        parent, factor = best_pairs(match, self._settings.products_tried)
        products = parents[parent].times(self._factors[factor])
        return _with_other_sides(products, parents.degree[parent])


def _with_other_sides(terms: Terms, factor: np.ndarray | int) -> Terms:
    """Add the mirror image of each term whose given factor is a step; in a product they differ."""
    mirrored, place = terms[np.arange(len(terms))], (np.arange(len(terms)), factor)
    shapes = mirrored.shape[place]
    mirrored.shape[place] = np.where(shapes == Shape.STEP, Shape.DROP, Shape.STEP)
    return Terms.join([terms, mirrored[np.isin(shapes, (Shape.STEP, Shape.DROP))]])
