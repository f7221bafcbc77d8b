"""What learners hand to inference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from leftout.arrays import Floats, Integers
from leftout.data.outcomes.links import Link
from leftout.estimand.measure import Measure
from leftout.estimand.population import Population


@dataclass(frozen=True)
class Predictions:
    """Arrays of predictions are masks by repeats by rows by outputs."""

    held_out: Floats
    folds: Sequence[Integers | None]
    """For each repeat, the fold of each row."""
    probe_rows: Integers | None = None
    second: Floats | None = None
    """For `probe_rows`, by the model of another fold, which was trained on them. None where
    there is no such model: with one fold, or where the predictions were made elsewhere."""
    levels: Floats | None = None
    """Repeats by rows by outputs: the mean target of each row's training rows, less that of all.
    It is given where folds are not alike, so that a ranking has to compare rows across them."""

    def joined(self, other: "Predictions") -> "Predictions":
        """With another's masks after these."""
        second = None if other.second is None else np.concatenate([self.second, other.second])
        return replace(
            self, held_out=np.concatenate([self.held_out, other.held_out]), second=second
        )

    def of_outputs(self, outputs: slice | Integers) -> "Predictions":
        second, levels = (
            None if one is None else one[..., outputs] for one in (self.second, self.levels)
        )
        return replace(self, held_out=self.held_out[..., outputs], second=second, levels=levels)

    def on(self, rows: Integers, held_out: Floats) -> "Predictions":
        """Other predictions, of some of the rows, from the same folds."""
        folds = [None if one is None else one[rows] for one in self.folds]
        return Predictions(
            held_out, folds, levels=None if self.levels is None else self.levels[:, rows]
        )

    def evaluate(self, measure: Measure, population: Population, mask: int) -> tuple[float, Floats]:
        """No repeat's model has seen a row, so their average has not either, and errs less."""
        if not measure.ranks_only:
            return measure.evaluate(population, self.held_out[mask].mean(axis=0, dtype=float))
        each = map(partial(self._in_repeat, measure, population, mask), range(len(self.folds)))
        values, pulls = zip(*each, strict=True)
        return float(np.mean(values)), np.mean(pulls, axis=0)

    def by_repeat(self, measure: Measure, population: Population) -> Floats:
        """Masks by repeats: the predictiveness of each alone, or zero if there is only one."""
        values = np.zeros(self.held_out.shape[:2])
        for mask, repeat in np.ndindex(values.shape) if len(self.folds) > 1 else ():
            values[mask, repeat] = self._in_repeat(measure, population, mask, repeat)[0]
        return values

    def _in_repeat(
        self, measure: Measure, population: Population, mask: int, repeat: int
    ) -> tuple[float, Floats]:
        own = self.held_out[mask, repeat]
        if self.levels is None or not measure.ranks_only:
            return measure.evaluate(population, own, self.folds[repeat])
        # A fold with many events has a model of fewer, which would rank all its rows too low.
        average = np.clip(population.constant[0], 1e-3, 1 - 1e-3)
        shift = Link.LOGIT.of(average + self.levels[repeat]) - Link.LOGIT.of(average)
        return measure.evaluate(population, Link.LOGIT.of(own.astype(float)) - shift)
