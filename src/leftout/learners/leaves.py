"""LightGBM's trees as arrays, which predict under many masks for little more than under one.

A row's path is a set of bits, one for each leaf: every split on a visible input rules out the
leaves on its other side (Lucchese et al., 2015). A split on a hidden input rules out nothing, and
its two sides are averaged by the training rows that they hold.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leftout.arrays import Booleans, Floats, Integers, slices

_CELLS_AT_ONCE = 2**18
_MISSING_GOES_LEFT, _KNOWS_MISSING = 2, 8


class _MaskEffect(NamedTuple):
    touched: Integers
    """The trees that split on a hidden input."""
    untouched: Floats
    """One for each tree that keeps its full value, and zero for the others."""
    splits: Integers
    """Splits by touched trees: each one's place, or -1 where its input is hidden."""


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
        """Masks by rows: the sum of the trees. `hidden` is masks by inputs."""
        (table, offset), effects = self._table, [self._effect_of(mask) for mask in hidden]
        sums = np.empty((len(hidden), len(values)), dtype=np.float32)
        for rows in slices(len(values), max(_CELLS_AT_ONCE // (1 + self.input.size), 256)):
            ruled_out = self._ruled_out(values[rows])
            by_split = ruled_out[:-1].reshape(*self.input.shape, -1)
            full = table.take(np.bitwise_or.reduce(by_split) + offset, mode="clip")
            for total, (touched, untouched, splits) in zip(sums, effects, strict=True):
                total[rows] = np.dot(untouched, full)
                if len(touched):
                    own = ruled_out[splits[0]]
                    for split in splits[1:]:
                        own |= ruled_out[split]
                    total[rows] += table.take(own + offset[touched], mode="clip").sum(axis=0)
        return sums

    def _effect_of(self, mask: Booleans) -> _MaskEffect:
        is_hidden = mask[self.input] & (self._sides[0] > 0)
        is_touched = is_hidden.any(axis=0)
        splits = np.where(is_hidden, -1, np.arange(self.input.size).reshape(self.input.shape))
        return _MaskEffect(
            np.flatnonzero(is_touched), (~is_touched).astype(np.float32), splits[:, is_touched]
        )

    def _ruled_out(self, values: Floats) -> Integers:
        """Splits by rows: the leaves that each rules out. One more, at the end, rules out none."""
        (left, right), cells = self._sides, np.ascontiguousarray(values.T)
        goes_left = cells[self.input] <= self.threshold[..., None]
        if (gaps := np.isnan(cells)).any():
            goes_left |= gaps[self.input] & self.missing_left[..., None]
        ruled_out = np.zeros((self.input.size + 1, len(values)), dtype=np.uint16)
        by_split = ruled_out[:-1].reshape(goes_left.shape)
        np.multiply(goes_left, (left ^ right)[..., None], out=by_split)
        by_split ^= left[..., None]
        return ruled_out

    @cached_property
    def _sizes(self) -> Integers:
        """Nodes by trees: the leaves under each, or zero for padding."""
        return self._summed_upwards(np.ones(self.value.shape, dtype=int))

    def _summed_upwards(self, of_leaves: np.ndarray) -> np.ndarray:
        """Nodes are the splits and then the leaves backwards, so a child's code is its place."""
        sums = np.vstack([np.zeros_like(of_leaves[1:]), of_leaves[::-1]])
        for split in reversed(range(len(self.input))):
            sums[split] = sums[self.children[:, split], np.arange(len(self))].sum(axis=0)
        return sums

    @cached_property
    def _sides(self) -> Integers:
        """The leaves to the left and to the right of each split. Bits count them from the left."""
        sides, first = np.zeros(self.children.shape, dtype=np.uint16), np.zeros_like(self._sizes)
        for split in range(len(self.input)):
            trees = np.flatnonzero(self._sizes[split])
            child = self.children[:, split, trees]
            sizes = self._sizes[child, trees]
            first[child, trees] = first[split, trees] + sizes.cumsum(axis=0) - sizes
            sides[:, split, trees] = (2**sizes - 1) << first[child, trees]
        return sides

    @cached_property
    def _table(self) -> tuple[Floats, Integers]:
        """Expected values, for each set of leaves that is ruled out; and where each tree's start.

        Every node has such a list, which is an outer sum of those of its two children.
        """
        sizes, weights = self._sizes, self._summed_upwards(self.weight)
        lengths, count = 2**sizes, len(self.input)
        starts = (lengths.cumsum() - lengths.ravel()).reshape(sizes.shape)
        table = np.zeros(lengths.sum(), dtype=np.float32)
        table[starts[count:]] = self.value[::-1]
        split, tree = np.nonzero(sizes[:count])
        child = self.children[:, split, tree]
        shapes = sizes[split, tree] * len(sizes) + sizes[child[0], tree]
        for shape in np.unique(shapes):
            own = shapes == shape
            nodes, trees = child[:, own], tree[own]
            left, right = (
                table[starts[side, trees, None] + np.arange(lengths[side[0], trees[0]])]
                for side in nodes
            )
            shares = weights[nodes, trees, None] / weights[nodes, trees, None].sum(axis=0)
            joint = (shares[0] * left)[:, None] + (shares[1] * right)[..., None]
            # The last entry of a list has all its leaves ruled out.
            joint[:, -1], joint[..., -1] = left, right
            joint = joint.reshape(len(joint), -1)
            table[starts[split[own], trees, None] + np.arange(joint.shape[1])] = joint
        return table[: starts[1, 0]].copy(), starts[0, :, None].astype(np.int32)
