"""LightGBM's trees as arrays, which predict under many masks for little more than under one.

A row's *route* through a tree is one bit for each split: whether it would go left there. A split on
a hidden input is ignored, and its two sides are averaged by the training rows that they hold. So a
tree's value depends only on the route and on which of its splits are hidden. Masks that hide the
same splits share one *variant* of the tree, which is a table of its value for every route.
"""

import re
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.caching import cached_property

_ROWS_AT_ONCE, _TREES_AT_ONCE = 4096, 32
_CELLS_OF_TABLES = 2**24
_MISSING_GOES_LEFT, _KNOWS_MISSING = 2, 8


class _Paths(NamedTuple):
    """Arrays are trees by leaves."""

    splits: Integers
    """One bit for each split above the leaf."""
    lefts: Integers
    """The bits of those that have it on their left."""
    shares: Floats
    """Also by splits: the share of the rows that it sends towards the leaf, or else one."""


class _Change(NamedTuple):
    """What some masks do to one tree."""

    tree: int
    masks: Integers
    variants: Integers
    """That of each of those masks."""
    tables: Integers
    """Variants by routes, less the table of the whole tree."""


class _Questions(NamedTuple):
    """What the splits ask of a row. Many ask the same."""

    input: Integers
    threshold: Floats
    missing_left: Booleans
    of_split: Integers


@dataclass(frozen=True)
class Leaves:
    """Arrays are splits, or leaves, by trees. A tree with fewer is padded."""

    input: Integers
    threshold: Floats
    missing_left: Booleans
    children: Integers
    """Left and right: a later split, or with its bits inverted a leaf. Zero is padding."""
    value: Floats
    weight: Floats

    @classmethod
    def read(cls, model: str) -> "Leaves":
        """From the text of a booster with numerical splits, and at most 16 leaves in a tree."""
        counts = np.array(re.findall(r"\nnum_leaves=(\d+)", model), dtype=int)

        def field(name: str, lengths: Integers, kind: type) -> np.ndarray:
            # A tree without a split has a value, but no count of rows.
            lines = re.findall(rf"\n{name}=(.*)", model)
            cells = " ".join(one for one, n in zip(lines, counts, strict=True) if n > 1).split()
            table = np.zeros((len(counts), max(counts.max(initial=0), 2)), dtype=kind)
            table[np.arange(table.shape[1]) < (lengths * (counts > 1))[:, None]] = cells
            return table.T

        def of_splits(name: str, kind: type = int) -> np.ndarray:
            return field(name, counts - 1, kind)[:-1]

        exact, decision = of_splits("threshold", float), of_splits("decision_type")
        # Rounded down, a threshold sorts single-precision values just as the exact one does.
        threshold = np.clip(exact, -3e38, 3e38).astype(np.float32)
        threshold = np.where(threshold > exact, np.nextafter(threshold, -np.inf), threshold)
        return cls(
            of_splits("split_feature"),
            threshold,
            np.where(decision & _KNOWS_MISSING, decision & _MISSING_GOES_LEFT > 0, exact >= 0),
            np.array([of_splits("left_child"), of_splits("right_child")]),
            field("leaf_value", counts, float),
            field("leaf_count", counts, float),
        )

    def __len__(self) -> int:
        return self.input.shape[1]

    def __call__(self, values: Floats, hidden: Booleans) -> Floats:
        """Masks by rows: the sum of the trees. `hidden` is masks by inputs.

        A mask adds its changes to the full sum. Tables hold whole numbers of a tiny unit, so not
        even rounding keeps a trace of a hidden input.
        """
        sums = np.empty((len(hidden), len(values)), dtype=np.float32)
        for some in slices(len(hidden), _CELLS_OF_TABLES // self._full_tables.size):
            changes = self._changes(hidden[some])
            for rows in slices(len(values), _ROWS_AT_ONCE):
                routes = self._routes(values[rows])
                own = np.tile(self._full(routes), (len(hidden[some]), 1))
                for tree, masks, variants, tables in changes:
                    own[masks] += tables.take(routes[tree], axis=1, mode="clip")[variants]
                sums[some, rows] = own * self._unit
        return sums

    def _full(self, routes: Integers) -> Integers:
        tables, total = self._full_tables, np.zeros(routes.shape[1], dtype=np.int32)
        starts = tables.shape[1] * np.arange(len(self), dtype=np.int32)[:, None]
        for some in slices(len(self), _TREES_AT_ONCE):
            total += tables.take(routes[some] + starts[some], mode="clip").sum(0, np.int32)
        return total

    def _changes(self, hidden: Booleans) -> list[_Change]:
        count = len(self.input)
        is_hidden = (hidden[:, self.input.T] & (self.children[0].T != 0)).swapaxes(0, 1)
        trees, masks = np.nonzero(is_hidden.any(axis=2))
        keys = trees << count | is_hidden[trees, masks] @ (1 << np.arange(count))
        keys, variants = np.unique(keys, return_inverse=True)
        tables = self._tables(keys >> count, keys % 2**count)
        tables -= self._full_tables[keys >> count]
        pairs, own = (
            list(starmap(slice, pairwise(np.searchsorted(one, range(len(self) + 1)).tolist())))
            for one in (trees, keys >> count)
        )
        return [
            _Change(at, masks[pairs[at]], variants[pairs[at]] - own[at].start, tables[own[at]])
            for at in np.unique(trees).tolist()
        ]

    def _tables(self, trees: Integers, hidden: Integers) -> Integers:
        """Variants by routes. `hidden` has a bit for each hidden split.

        A route reaches a leaf if both its halves do, which makes a table a product of matrices.
        """
        paths, count = self._paths, len(self.input)
        is_hidden = (hidden[:, None, None] >> np.arange(count)) % 2 > 0
        values = self.value.T[trees] * paths.shares[trees].prod(axis=2, where=is_hidden)
        splits = (paths.splits[trees] & ~hidden[:, None]).astype(np.uint16)[..., None]
        lefts = paths.lefts[trees].astype(np.uint16)[..., None]

        def reaches(first_bit: int, n_bits: int) -> Floats:
            halves = np.arange(2**n_bits, dtype=np.uint16) << first_bit
            return ((halves ^ lefts) & (splits & halves[-1]) == 0).astype(np.float32)

        low, high = reaches(0, count // 2), reaches(count // 2, count - count // 2)
        high *= np.round(values[..., None] / self._unit).astype(np.float32)
        return (high.mT @ low).astype(np.int32).reshape(len(trees), 2**count)

    def _routes(self, values: Floats) -> Integers:
        """Trees by rows."""
        questions = self._questions
        cells = np.ascontiguousarray(values.T)
        goes_left = cells[questions.input] <= questions.threshold[:, None]
        if (gaps := np.isnan(cells)).any():
            goes_left |= gaps[questions.input] & questions.missing_left[:, None]
        answers, routes = goes_left.astype(np.uint16), np.zeros((len(self), len(values)), np.uint16)
        for own in questions.of_split[::-1]:
            routes += routes
            routes |= answers[own]
        return routes

    @cached_property
    def _unit(self) -> np.float32:
        """No sum of the trees has more than 2**30 of them, and no leaf more than 2**23.

        Single precision then adds a tree's leaves exactly, in whatever order a processor takes.
        """
        largest = np.abs(self.value).max(axis=0)
        return np.float32(max(largest.sum() / 2**30, largest.max(initial=0) / 2**23) + 1e-30)

    @cached_property
    def _full_tables(self) -> Integers:
        return self._tables(np.arange(len(self)), np.zeros(len(self), dtype=int))

    @cached_property
    def _questions(self) -> _Questions:
        keys = (2 * self.input + self.missing_left << 32) | self.threshold.view(np.uint32)
        _, first, of_split = np.unique(keys.ravel(), return_index=True, return_inverse=True)
        distinct = self.input.take(first), self.threshold.take(first), self.missing_left.take(first)
        return _Questions(*distinct, of_split.reshape(self.input.shape))

    @cached_property
    def _paths(self) -> _Paths:
        """Nodes are the splits and then the leaves backwards, so a child's code is its place."""
        count, weights = len(self.input), np.vstack([np.zeros(self.input.shape), self.weight[::-1]])
        for split in reversed(range(count)):
            weights[split] = weights[self.children[:, split], np.arange(len(self))].sum(axis=0)
        splits, lefts = np.zeros((2, *weights.shape), dtype=int)
        shares = np.ones((*weights.shape, count))
        for split in range(count):
            trees = np.flatnonzero(self.children[0, split])
            children = self.children[:, split, trees], trees
            splits[children] = splits[split, trees] | 1 << split
            lefts[children] = lefts[split, trees] | [[1 << split], [0]]
            shares[children] = shares[split, trees]
            shares[..., split][children] = weights[children] / weights[split, trees]
        return _Paths(*(one[: count - 1 : -1].swapaxes(0, 1) for one in (splits, lefts, shares)))
