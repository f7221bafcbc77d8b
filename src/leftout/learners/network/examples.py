"""Training examples: rows paired with tasks, as in the paper's equation 9."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.learners.network.inputs import Inputs, Mask

_POOL_CELLS = 2**24
_EXAMPLES_PER_ROW = 30


@dataclass(frozen=True)
class Examples:
    """Makes examples: the network's input, then the target, then the row's weight."""

    values: Floats
    kept: Integers
    targets: Floats
    weights: Floats
    inputs: Inputs
    masks: Sequence[Mask] | None
    """The full task first. None draws a random mask of any size for each example."""
    full_share: float

    @property
    def width(self) -> int:
        return self.inputs.width + self.targets.shape[1] + 1

    def make(self, rows: Integers, rng: np.random.Generator) -> tuple[Floats, int]:
        """One example for each row, and how many at the start are of the full task."""
        n_full = len(rows) if self.masks and len(self.masks) == 1 else self.full_share * len(rows)
        n_full = max(1, round(n_full))
        examples = np.zeros((len(rows), self.width), dtype=np.float32)
        examples[:, self.inputs.width : -1] = self.targets[rows]
        examples[:, -1] = self.weights[rows]
        for part, mask in self._tasks(n_full, len(rows), rng):
            examples[part, -1] *= mask.weight
            values = self.values.take(rows[part], axis=0)
            if len(self.kept) < values.shape[1]:
                values = values.take(self.kept, axis=1)
            values = self.inputs.clip(values)
            uniform = self.inputs.fresh_draws(len(values), rng)
            self.inputs(values, mask, uniform, out=examples[part, : self.inputs.width])
        return examples, n_full

    def _tasks(self, n_full: int, total: int, rng: np.random.Generator) -> list[tuple[slice, Mask]]:
        if self.masks is None:
            full = Mask(np.zeros(len(self.kept), dtype=bool))
            random = Mask(self._random_masks(total - n_full, rng))
            return [(slice(n_full), full), (slice(n_full, total), random)]
        edges = np.linspace(n_full, total, len(self.masks)).astype(int)
        order = 1 + rng.permutation(len(self.masks) - 1)
        reduced = [
            (slice(start, end), self.masks[position])
            for start, end, position in zip(edges[:-1], edges[1:], order, strict=True)
            if end > start
        ]
        return [(slice(n_full), self.masks[0]), *reduced]

    def _random_masks(self, count: int, rng: np.random.Generator) -> Booleans:
        # Small masks are the ones most often asked for, so they are drawn most often.
        share = rng.random((count, 1)) ** 2
        return (rng.random((count, self.inputs.owner.max() + 1)) < share)[:, self.inputs.owner]


class Stream:
    """Shuffled examples from some rows, made a pool at a time."""

    def __init__(self, examples: Examples, rows: Integers, rng: np.random.Generator) -> None:
        self._examples, self._rows, self._rng = examples, rows, rng
        wanted = _EXAMPLES_PER_ROW * len(rows)
        self._pool_size = min(wanted, max(4096, _POOL_CELLS // examples.width))
        if self._pool_size < wanted // 3:
            self._pool_size //= 4
        # A pool that holds every row many times over is as good as a new one, unless it was drawn.
        self._reusable = self._pool_size >= wanted // 3 and not examples.inputs.is_random
        self._pool = np.empty((0, examples.width), dtype=np.float32)
        self._order = self._waiting = np.empty(0, dtype=int)

    def take(self, count: int) -> Floats:
        parts = []
        while count:
            if not len(self._order):
                self._refill()
            now, self._order = self._order[:count], self._order[count:]
            parts.append(self._pool.take(now, axis=0))
            count -= len(now)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _refill(self) -> None:
        if not (self._reusable and len(self._pool)):
            # Whole passes over the rows, so that chance does not weigh some above others.
            passes = -(-max(0, self._pool_size - len(self._waiting)) // len(self._rows))
            rows = np.concatenate(
                [self._waiting, *(self._rng.permutation(self._rows) for _ in range(passes))]
            )
            self._pool = self._examples.make(rows[: self._pool_size], self._rng)[0]
            self._waiting = rows[self._pool_size :]
        self._order = self._rng.permutation(len(self._pool))
