"""A cheap regression of the full prediction on any set of terms.

One Gram matrix of lines, curves and products serves every set. A set may use the features whose
columns it shows, and its loss is the generalised cross-validation error of their least squares.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import linalg

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.encoding import Encoded, InputKind
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.links import Link
from leftout.regression.basis import Basis
from leftout.regression.directions import own_directions
from leftout.regression.screening import leading_components, screen
from leftout.regression.search import Search
from leftout.regression.stepwise import Response
from leftout.regression.subsets.candidates import SelectableTerms, TermSet
from leftout.regression.terms import WAVES, Shape, Terms
from leftout.settings import Settings

_RIDGE = 1e-7
"""Enough for a factorisation, and too little to hide the difference of two close columns."""
_LEAST_FREEDOM = 0.1


class Surrogate:
    """Losses are shares of the prediction's variance."""

    def __init__(
        self,
        inputs: Encoded,
        targets: Floats,
        design: SamplingDesign,
        candidates: SelectableTerms,
        settings: Settings,
        wanted: Iterable[int] = (),
    ) -> None:
        """The terms in `wanted` go through the screen first, so that sets of them can be judged."""
        weights, tuning, owner = design.weights, settings.selection, inputs.owner
        targets = leading_components(targets, design, tuning.most_outputs).T
        targets /= np.sqrt(design.mean(np.square(targets)).sum() + 1e-300)
        screening = screen(inputs, targets, design, settings.regression)
        shorter = replace(
            settings.regression,
            most_terms=tuning.found_terms,
            rounds_of_products=tuning.product_rounds,
        )
        search = Search(Basis(inputs, screening.terms, shorter))
        found = Terms.join([search(Response(one, Link.IDENTITY, design))[0] for one in targets.T])
        ranked = _ranked(owner[found.input], screening.relevance, owner, candidates.column_costs)
        first = [*ranked[: tuning.refined_terms], *owner[found.input].ravel()]
        ranked = np.array(
            list(dict.fromkeys([*first, *ranked[candidates.columns_of(wanted)[ranked]], *ranked]))
        )

        values, holders = _own_features(inputs, ranked, design, candidates, settings)
        found = found[~found.is_input & ~found.is_of(Shape.SQUARE, *WAVES)]
        kept = np.union1d(holders, owner[found.input])
        values = np.column_stack([values, Basis(inputs, found, settings.regression).features])
        values = (values - weights @ values) * np.sqrt(weights)[:, None]
        self._gram = values.T @ values + _RIDGE * np.eye(values.shape[1])
        self._crossed = values.T @ (targets * np.sqrt(weights)[:, None])
        self._n_rows = 1 / np.square(weights).sum()
        self._saturation = tuning.saturated * self._n_rows
        needs = [holders[:, None] == kept, (owner[found.input][..., None] == kept).any(axis=1)]
        self._needs = np.vstack(needs).astype(np.float32)
        self._shows = candidates.members[:, kept].toarray()
        self._always = candidates.always_present[kept]
        self._known: dict[TermSet, float] = {}

        self.screened = candidates.by_best_column(ranked)
        """All terms, the most promising first."""
        is_seen = self._shows.any(axis=1)
        self.terms = [term for term in self.screened if is_seen[term]]
        """Those that the surrogate can see."""
        self.bundles = set(map(candidates.cheapest_showing, owner[found.input[found.degree > 1]]))
        """The sets of terms that together show a product."""

    def loss(self, terms: Iterable[int]) -> float:
        if (key := frozenset(terms)) not in self._known:
            self._known[key] = self._penalised(self.explained(key), self._usable(key).sum())
        return self._known[key]

    def explained(self, terms: Iterable[int]) -> float:
        """In the rows at hand, with no penalty for the number of features."""
        used = np.flatnonzero(self._usable(frozenset(terms)))
        return _explained(self._gram[used][:, used], self._crossed[used])

    def losses_with(self, terms: TermSet, additions: Sequence[TermSet]) -> Floats:
        """The loss after each addition. The set's own features are factorised only once."""
        keys = [terms | one for one in additions]
        if unknown := [key for key in keys if key not in self._known]:
            self._extend(self._usable(terms), unknown)
        return np.array([self._known[key] for key in keys])

    def _extend(self, usable: Booleans, larger: list[TermSet]) -> None:
        """A block of the Cholesky factor, and then one Schur complement for each larger set."""
        is_new = np.array([self._usable(key) for key in larger]) & ~usable
        used, needed = np.flatnonzero(usable), np.flatnonzero(is_new.any(axis=0))
        rows = self._gram[used]
        sides = np.hstack([rows[:, needed], self._crossed[used]])
        if len(used):
            root = np.linalg.cholesky(rows[:, used])
            sides = linalg.solve_triangular(root, sides, lower=True, check_finite=False)
        shared, fitted = np.split(sides.T, [len(needed)])
        left, explained = self._crossed[needed] - shared @ fitted.T, float(np.square(fitted).sum())
        for key, own in zip(larger, is_new[:, needed], strict=True):
            new, overlap = needed[own], shared[own]
            gain = _explained(self._gram[new[:, None], new] - overlap @ overlap.T, left[own])
            self._known[key] = self._penalised(explained + gain, len(used) + len(new))

    @property
    def tried(self) -> Mapping[TermSet, float]:
        """The loss of every set so far."""
        return self._known

    def is_saturated(self, terms: Iterable[int]) -> bool:
        return bool(self._usable(frozenset(terms)).sum() > self._saturation)

    def _usable(self, terms: TermSet) -> Booleans:
        visible = self._always | self._shows[list(terms)].any(axis=0)
        return np.asarray(self._needs @ ~visible == 0)

    def _penalised(self, explained: float, n_features: int) -> float:
        freedom = max(1 - n_features / self._n_rows, _LEAST_FREEDOM)
        return max(1 - explained, 0) / freedom**2


def _explained(gram: Floats, crossed: Floats) -> float:
    if not len(gram):
        return 0.0
    _, slopes, failed = linalg.lapack.dposv(gram, crossed, lower=1)
    if failed:
        slopes = np.linalg.lstsq(gram, crossed, rcond=_RIDGE)[0]
    return float(np.vdot(slopes, crossed))


def _ranked(found: Integers, relevance: Floats, owner: Integers, costs: Floats) -> Integers:
    """All columns: those of the found terms, and the others by their relevance, alone or per cost.

    That keeps the substitutes of a found column, which gain nothing once it is in.
    """
    by_column = np.zeros(len(costs))
    np.maximum.at(by_column, owner, relevance)
    ranks = [
        np.argsort(np.argsort(-merit, kind="stable")) for merit in (by_column, by_column / costs)
    ]
    others = np.argsort(np.minimum(*ranks), kind="stable")
    return np.array(list(dict.fromkeys([*found.ravel(), *others])))


def _own_features(
    inputs: Encoded,
    ranked: Integers,
    design: SamplingDesign,
    candidates: SelectableTerms,
    settings: Settings,
) -> tuple[Floats, Integers]:
    """Rows by the directions of the best columns for which there is room, in all and within one of
    their terms; and the column of each."""
    tuning = settings.selection
    n_curves = 1 + 2 * len(settings.regression.own_frequencies(len(design)))
    counts = np.bincount(inputs.owner, 1 + n_curves * (inputs.role == InputKind.VALUE))
    # The columns that are always present count as one more term, the last.
    held, total, kept = np.zeros(len(candidates.costs) + 1), 0, []
    for column in ranked.tolist():
        if total >= tuning.most_features:
            break
        own = [-1] if candidates.always_present[column] else candidates.terms_with(column)
        if held[own].min() < tuning.share_for_a_term * len(design):
            kept.append(column)
            held[own] += counts[column]
            total += counts[column]
    each = [
        one.orthonormal(design.weights)
        for one in own_directions(inputs, np.array(kept), settings.regression)
    ]
    values = np.vstack([one.values.reshape(-1, len(design)) for one in each])
    holders = np.concatenate([np.repeat(one.columns, one.values.shape[1]) for one in each])
    return values[values.any(axis=1)].T, holders[values.any(axis=1)]
