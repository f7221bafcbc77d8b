"""Training examples: rows paired with tasks, as in the paper's equation 9."""

from collections.abc import Iterator
from dataclasses import dataclass

import jax
import numpy as np

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.data.columns.encoding import Encoded
from leftout.learners.network.inputs import Inputs
from leftout.learners.training import Training

_POOL_CELLS = 2**23
_CACHED_CELLS = 2**17
_RUN_STEPS = 256


@dataclass(frozen=True)
class Examples:
    """Makes examples: the network's input, then the target, then the row's weight."""

    training: Training
    kept: Integers
    rows: Encoded
    """With the inputs that are kept."""
    inputs: Inputs
    hidden: Booleans
    """The expected masks on the inputs, the full task first."""
    full_share: float
    random_share: float
    """Of the masked examples, those that get a random mask, for questions that come later."""
    masked_weight: float = 1.0

    @property
    def width(self) -> int:
        return 2 * self.inputs.width + self.training.targets.shape[1] + 1

    def make(self, rows: Integers, rng: np.random.Generator, out: Floats | None = None) -> Floats:
        """One example for each row."""
        n_full, width = max(1, round(self.full_share * len(rows))), 2 * self.inputs.width
        examples = np.zeros((len(rows), self.width), dtype=np.float32) if out is None else out
        examples[:, width:-1] = self.training.targets[rows]
        examples[:, -1] = self.training.design.relative_weights[rows]
        examples[n_full:, -1] *= self.masked_weight
        for part, hidden in self._tasks(n_full, len(rows), rng):
            for some in slices(part.stop - part.start, _CACHED_CELLS // width):
                values = self.rows.take(rows[part][some]).values
                uniform = self.inputs.fresh_draws(len(values), rng)
                own = hidden if hidden.ndim == 1 else hidden[some]
                self.inputs(self.inputs.clip(values), own, uniform, examples[part][some, :width])
        return examples

    def _tasks(
        self, n_full: int, total: int, rng: np.random.Generator
    ) -> Iterator[tuple[slice, Booleans]]:
        n_random = round(self.random_share * (total - n_full))
        edges = np.linspace(n_full, total - n_random, len(self.hidden)).astype(int)
        order = 1 + rng.permutation(len(self.hidden) - 1)
        yield slice(0, n_full), self.hidden[0]
        for start, end, position in zip(edges[:-1], edges[1:], order, strict=True):
            if end > start:
                yield slice(start, end), self.hidden[position]
        if n_random:
            # Small masks are the ones most often asked for, so they are drawn most often.
            share, owner = rng.random((n_random, 1)) ** 2, self.inputs.owner
            columns = np.unique(owner, return_inverse=True)[1]
            drawn = rng.random((n_random, columns.max() + 1), dtype=np.float32) < share
            yield slice(total - n_random, total), drawn[:, columns]


def batches(
    examples: Examples, rows: Integers, steps: int, size: int, rng: np.random.Generator
) -> Iterator[tuple[int, tuple[jax.Array, Integers]]]:
    """Runs of steps: their number, a pool of examples on the device, and each step's places in it.

    The shapes depend on the batch's size and width alone.
    """
    most = int(np.clip(_POOL_CELLS // (size * examples.width), 1, _RUN_STEPS))
    count, uses = size * min(most, steps), 1
    if not examples.inputs.is_random:
        # Without draws, a pool that holds every row many times over is as good as a new one.
        enough = examples.training.settings.network.examples_per_row * len(rows)
        count = min(count, size * -(-enough // size))
        uses = max(1, round((count / len(rows)) ** 2))
    drawn = _passes(rows, count, rng)
    while steps:
        pool = np.zeros((most * size, examples.width), dtype=np.float32)
        examples.make(next(drawn), rng, pool[:count])
        on_device = jax.device_put(pool)
        for _ in range(uses):
            if now := min(count // size, steps):
                order, steps = np.zeros((most, size), dtype=np.int32), steps - now
                order[:now] = rng.permutation(count)[: now * size].reshape(now, size)
                yield now, (on_device, order)


def _passes(rows: Integers, count: int, rng: np.random.Generator) -> Iterator[Integers]:
    """Lots of `count` rows from whole passes, so that chance does not weigh some above others."""
    waiting = rows[:0]
    while True:
        passes = -(-max(0, count - len(waiting)) // len(rows))
        waiting = np.concatenate([waiting, *(rng.permutation(rows) for _ in range(passes))])
        yield waiting[:count]
        waiting = waiting[count:]
