"""A trained network, which predicts any rows under its masks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, product

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.encoding import complete
from leftout.learners.network import step
from leftout.learners.network.correction import Correction
from leftout.learners.network.inputs import Inputs, Mask
from leftout.learners.network.problem import Ensemble
from leftout.learners.network.training import networks

_CHUNK_CELLS = 2**20
_MANY_ROWS = 1024
# Masks within this many adjacent inputs share the first layer's product with all the others.
_WINDOW = 16
_SHARE_OF_WORK = 0.1


@dataclass(frozen=True)
class FittedNetwork:
    kept: Integers
    """The design's inputs that the network uses."""
    inputs: Inputs
    ensemble: Ensemble
    masks: Sequence[Mask]
    """The distinct masks on the kept inputs, the full task first."""
    mask_position: Integers
    """The place in `masks` of each mask that was asked for."""
    centre: float
    scale: float
    corrections: dict[tuple[int, int], Correction] = field(default_factory=dict)
    """By mask and output."""

    def predict(self, values: Floats, rows: Integers, report: Callable[[float], None]) -> Floats:
        """Masks by rows by outputs, on the outcome's own scale."""
        outputs = self.ensemble.members[0].architecture.n_outputs
        result = np.empty((len(self.mask_position), len(rows), outputs), dtype=np.float32)
        size = _MANY_ROWS * max(1, _CHUNK_CELLS // (_MANY_ROWS * self.inputs.width))
        for start in range(0, len(rows), size):
            chunk = self.inputs.clip(values[rows[start : start + size]][:, self.kept])
            report(_SHARE_OF_WORK * len(chunk) / len(rows))
            completed = complete(chunk, self.inputs.normal_range)
            for position, means in enumerate(self.raw_means(chunk, self.masks)):
                for output in range(outputs):
                    if correction := self.corrections.get((position, output)):
                        means[:, output] = correction(completed, means[:, output])
                if outputs > 1:
                    means /= means.sum(axis=1, keepdims=True)
                result[self.mask_position == position, start : start + size] = means
        result *= self.scale
        result += self.centre
        return result

    def predict_without(self, values: Floats, hidden: Booleans) -> Floats:
        """Rows by outputs under any one mask, for a network that trained on random masks."""
        mask, size = Mask(hidden[self.kept]), max(1024, _CHUNK_CELLS // self.inputs.width)
        chunks = np.split(self.inputs.clip(values[:, self.kept]), range(size, len(values), size))
        means = np.concatenate([next(self.raw_means(chunk, [mask])) for chunk in chunks])
        return self.centre + self.scale * means.astype(float)

    def raw_means(self, values: Floats, masks: Sequence[Mask]) -> Iterator[Floats]:
        """For each mask, the ensemble's output on clipped values of the kept inputs."""
        return map(self.average, masks, self.member_means(values, masks))

    def average(self, mask: Mask, each: Floats) -> Floats:
        shares = (self.ensemble.shares if mask.shares is None else mask.shares).astype(np.float32)
        return np.sum([share * member for share, member in zip(shares, each, strict=True)], axis=0)

    def member_means(self, values: Floats, masks: Sequence[Mask]) -> Iterator[Floats]:
        """For each mask, members by rows by outputs."""
        # A few rows are better joined across masks, to fill the compiled program's shape.
        many = len(values) >= _MANY_ROWS
        for start, alike in groupby(masks, lambda mask: self._window(mask) if many else None):
            if start is None:
                yield from self._whole_means(values, list(alike))
                continue
            variants = (self.inputs(values, mask) for mask in alike)
            window = np.arange(start, start + _WINDOW)
            yield from step.predict_variants(networks(self.ensemble.members), variants, window)

    def _window(self, mask: Mask) -> int | None:
        """Where the window of inputs starts outside which the mask changes nothing, if one does."""
        count, hidden = len(mask.hidden), np.flatnonzero(mask.hidden)
        if count < 3 * _WINDOW or not len(hidden) or not self.inputs.masks_act_alone:
            return None
        start = min(int(hidden[0]) // _WINDOW * _WINDOW, count - _WINDOW)
        return start if hidden[-1] < start + _WINDOW else None

    def _whole_means(self, values: Floats, masks: Sequence[Mask]) -> Iterator[Floats]:
        draws = self.inputs.fixed_draws()
        together = max(1, _CHUNK_CELLS // (len(values) * len(draws) * self.inputs.width))
        for start in range(0, len(masks), together):
            some = masks[start : start + together]
            rows = np.zeros((len(some) * len(draws), len(values), self.inputs.width), np.float32)
            for own, (mask, draw) in zip(rows, product(some, draws), strict=True):
                self.inputs(values, mask, draw, out=own)
            each = step.predict(networks(self.ensemble.members), rows.reshape(-1, rows.shape[2]))
            means = np.reshape(each, (len(each), len(some), len(draws), len(values), -1))
            yield from means.mean(axis=2).swapaxes(0, 1)
