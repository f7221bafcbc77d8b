"""The terms that a search chooses from. Nothing here grows with terms times columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from leftout.arrays import Booleans, Floats, Integers
from leftout.caching import cached_property

TermSet = frozenset[int]


@dataclass(frozen=True)
class SelectableTerms:
    members: sparse.csc_array
    """Terms by columns. A column in no term is always present."""
    costs: Floats
    """Above zero."""

    @classmethod
    def of(
        cls, groups: Sequence[Sequence[int]], n_columns: int, costs: Floats
    ) -> "SelectableTerms":
        terms = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        entries = np.ones(len(terms), dtype=bool), (terms, np.concatenate(groups))
        return cls(sparse.csc_array(entries, shape=(len(groups), n_columns)), costs)

    @cached_property
    def always_present(self) -> Booleans:
        return np.diff(self.members.indptr) == 0

    @cached_property
    def column_costs(self) -> Floats:
        """That of the cheapest term that shows the column; the least of all if it needs none."""
        return self._least_by_column(self.costs, self.costs.min())

    def terms_with(self, column: int) -> Integers:
        start, end = self.members.indptr[column : column + 2]
        return self.members.indices[start:end]

    def columns_of(self, terms: Iterable[int]) -> Booleans:
        is_listed = np.isin(np.arange(len(self.costs)), list(terms))
        return self._least_by_column(1 - is_listed, 1) == 0

    def cheapest_showing(self, columns: Iterable[int]) -> TermSet:
        showing = (own for own in map(self.terms_with, columns) if len(own))
        return frozenset(int(own[self.costs[own].argmin()]) for own in showing)

    def entry_sizes(self, order: Integers | list[int]) -> Integers:
        """For each column, the size from which a path in this order shows it."""
        return self._least_by_column(1 + np.argsort(order), 0)

    def by_best_column(self, ranked: Integers) -> list[int]:
        """The terms, in the order in which a ranking of all columns first meets them."""
        terms, columns = self.members.nonzero()
        best = np.full(len(self.costs), len(ranked))
        np.minimum.at(best, terms, np.argsort(ranked)[columns])
        return np.argsort(best, kind="stable").tolist()

    def _least_by_column(self, by_term: np.ndarray, otherwise: float) -> np.ndarray:
        terms, columns = self.members.nonzero()
        least = np.where(self.always_present, otherwise, by_term.max())
        np.minimum.at(least, columns, by_term[terms])
        return least
