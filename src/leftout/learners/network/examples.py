"""Training examples: rows paired with tasks, as in the paper's equation 9."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.learners.network.inputs import Inputs
from leftout.learners.protocol import Training

_POOL_CELLS = 2**24
_EXAMPLES_PER_ROW = 30


@dataclass(frozen=True)
class Examples:
    """Makes examples: the network's input, then the target, then the row's weight."""

    training: Training
    kept: Integers
    inputs: Inputs
    hidden: Booleans
    """The expected masks on the inputs, the full task first."""
    full_share: float
    random_share: float
    """Of the masked examples, those that get a random mask, for questions that come later."""
    masked_weight: float = 1.0

    @property
    def width(self) -> int:
        return 2 * len(self.kept) + self.training.targets.shape[1] + 1

    def make(self, rows: Integers, rng: np.random.Generator) -> Floats:
        """One example for each row."""
        n_full, width = max(1, round(self.full_share * len(rows))), 2 * len(self.kept)
        examples = np.empty((len(rows), self.width), dtype=np.float32)
        examples[:, width:-1] = self.training.targets[rows]
        examples[:, -1] = self.training.design.relative_weights[rows]
        examples[n_full:, -1] *= self.masked_weight
        for part, hidden in self._tasks(n_full, len(rows), rng):
            values = self.training.inputs.values.take(rows[part], axis=0)
            if len(self.kept) < values.shape[1]:
                values = values.take(self.kept, axis=1)
            uniform = self.inputs.fresh_draws(len(values), rng)
            self.inputs(self.inputs.clip(values), hidden, uniform, examples[part, :width])
        return examples

    def _tasks(
        self, n_full: int, total: int, rng: np.random.Generator
    ) -> Iterator[tuple[slice, Booleans]]:
        n_random = round(self.random_share * (total - n_full))
        edges = np.linspace(n_full, total - n_random, len(self.hidden)).astype(int)
        order = 1 + rng.permutation(len(self.hidden) - 1)
        yield slice(n_full), self.hidden[0]
        for start, end, position in zip(edges[:-1], edges[1:], order, strict=True):
            if end > start:
                yield slice(start, end), self.hidden[position]
        if n_random:
            # Small masks are the ones most often asked for, so they are drawn most often.
            share, owner = rng.random((n_random, 1)) ** 2, self.inputs.owner
            columns = np.unique(owner, return_inverse=True)[1]
            drawn = rng.random((n_random, columns.max() + 1), dtype=np.float32) < share
            yield slice(total - n_random, total), drawn[:, columns]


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
            self._pool = self._examples.make(rows[: self._pool_size], self._rng)
            self._waiting = rows[self._pool_size :]
        self._order = self._rng.permutation(len(self._pool))
