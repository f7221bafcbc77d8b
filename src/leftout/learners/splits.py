"""Which rows each model of a cross-fit is trained on, and which it predicts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats, Integers
from leftout.data.design.folds import keeps_whole
from leftout.data.design.sampling_design import SamplingDesign, coded
from leftout.errors import InputError
from leftout.learners.fitted import Fitted
from leftout.learners.projection import Projected
from leftout.learners.risks import Risks, learn_risks
from leftout.learners.training import Training

MOST_PROBE_ROWS = 10_000
_MOST_CROSSED_FOLDS = 10
"""Of each factor, since every pair of folds needs a model."""


class Censored(NamedTuple):
    """What a fold knows of a time to an event before its learner starts."""

    risks: Risks
    ends: Floats
    pseudo_outcomes: Floats
    """Of the training rows."""


@dataclass(frozen=True)
class Split:
    repeat: int
    training: Integers
    held_out: Integers
    probed: Integers
    """Places among the probe rows: those of a nearby fold that this model trains on."""
    seed: int
    targets: Floats | None = None
    """Of the training rows, where the outcome makes them fold by fold."""
    censored: Censored | None = None
    precision: Floats | None = None
    """Of those targets, where it differs between the rows."""

    def for_regression(self, table: Training) -> Integers:
        """The places of as many training rows as a regression gains from."""
        places, rng = np.arange(len(self.training)), np.random.default_rng(self.seed)
        return table.settings.stack.regression_rows(places, len(table.inputs.owner), rng)

    def taken_from(self, table: Training, some: Integers | slice = slice(None)) -> Training:
        """The training rows, or some of them by their places."""
        training = table.view(self.training[some])
        return training if self.targets is None else replace(training, targets=self.targets[some])

    def learned_precisely(
        self, learn: Callable[[Training, int], Fitted], table: Training
    ) -> Fitted:
        """Rows count by their precision in the full fit, as in the R-learner (Nie and Wager, 2021).

        The reduced means are about the population, so their projection has its weights alone.
        """
        assert self.precision is not None
        training = self.taken_from(table)
        design = training.design.with_precision(self.precision)
        model = learn(replace(training, design=design), self.seed)
        assert isinstance(model, Projected)
        return replace(model, known=model.known.without_precision())

    def learned(
        self, learn: Callable[[Training, int], Fitted], table: Training, *, as_rates: bool
    ) -> Fitted:
        """A time to an event is learned as its hazards' rates, or else as its pseudo-outcomes."""
        training = self.taken_from(table)
        if self.censored is None:
            return learn(training, self.seed)
        risks, ends, pseudo_outcomes = self.censored
        if not as_rates:
            return learn(replace(training, targets=pseudo_outcomes), self.seed)
        return learn_risks(lambda rates: learn(rates, self.seed), training, risks, ends, self.seed)


@dataclass(frozen=True)
class Partition:
    """In each repeat, every row is held out by one split, and every probe row probed by one."""

    splits: list[Split]
    folds: list[Integers]
    """For each repeat, the fold of each row."""
    probe_rows: Integers
    """The rows on which two folds' models are compared. There are none with a single fold."""


def partition(
    table: Training, n_folds: int, n_repeats: int, seed: int, given_folds: Integers | None
) -> Partition:
    """With two crossed factors, each is cut into folds, and every pair of folds is held out.

    Its model is trained on the rows that are in neither (Chiang, Kato, Ma and Sasaki, 2022).
    """
    rng, rows, ways = np.random.default_rng(seed), np.arange(len(table)), table.design.ways
    repeats, all_folds, probe_rows = [], [], rows[:0]
    for repeat in range(n_repeats):
        by_way = _folds_of_each_way(table, n_folds, given_folds, rng)
        order = rng.permutation(rows)
        if repeat == 0 and n_folds > 1:
            probe_rows = np.sort(order[:MOST_PROBE_ROWS])
        folds = np.empty(len(rows), dtype=int)
        splits: list[Split] = []
        for cell in product(*map(np.unique, by_way)):
            sides = [own == fold for own, fold in zip(by_way, cell, strict=True)]
            if not (held_out := np.all(sides, axis=0)).any():
                continue
            apart = np.all(list(map(apart_from, ways, sides)), axis=0)
            training = rows[apart] if n_folds > 1 else rows
            _require_something_to_learn(table.targets[training])
            folds[held_out] = len(splits)
            splits.append(
                Split(repeat, training, rows[held_out], rows[:0], seed=int(rng.integers(2**31)))
            )
        repeats.append(splits)
        all_folds.append(folds)
    probers = np.array(
        [_probers(own, folds, probe_rows) for own, folds in zip(repeats, all_folds, strict=True)]
    )
    is_probed = (probers >= 0).all(axis=0)
    splits = [
        replace(split, probed=np.flatnonzero(prober[is_probed] == at))
        for own, prober in zip(repeats, probers, strict=True)
        for at, split in enumerate(own)
    ]
    return Partition(splits, all_folds, probe_rows[is_probed])


def apart_from(way: SamplingDesign, held_out: Booleans) -> Booleans:
    """The rows to train on. With an order, the blocks next to held-out ones are left as a gap."""
    if not way.ordered or way.clusters is None:
        return ~held_out
    blocks = np.unique(way.clusters[held_out])
    apart = ~np.isin(way.clusters, np.r_[blocks - 1, blocks, blocks + 1])
    # Folds that alternate quickly would leave little but gaps.
    return apart if apart.sum() > (~held_out).sum() / 2 else ~held_out


def _folds_of_each_way(
    table: Training, count: int, given: Integers | None, rng: np.random.Generator
) -> list[Integers]:
    """Given folds belong to the factor whose clusters they keep whole."""
    ways = table.design.ways
    if len(ways) == 1:
        return [_folds(ways[0], count, table.balanced, rng) if given is None else given]
    count = min(count, _MOST_CROSSED_FOLDS)
    folds = [_folds(way, count, table.balanced, rng) for way in ways]
    if given is not None:
        assert ways[1].clusters is not None
        folds[1 if keeps_whole(given, ways[1].clusters) else 0] = given
    return folds


def _folds(
    way: SamplingDesign, count: int, balanced: Integers, rng: np.random.Generator
) -> Integers:
    """They are contiguous where rows are ordered."""
    if not way.ordered or way.clusters is None:
        return way.folds(count, balanced, rng)
    return coded(way.clusters * count // (way.clusters.max() + 1))


def _probers(splits: list[Split], folds: Integers, probe_rows: Integers) -> Integers:
    """For each probe row, the nearest split before its own that trains on it, or -1."""
    trains = np.array([np.isin(probe_rows, split.training) for split in splits])
    steps_back = (folds[probe_rows] - np.arange(len(splits))[:, None]) % len(splits)
    nearest = np.where(trains, steps_back, len(splits)).argmin(axis=0)
    return np.where(trains.any(axis=0), nearest, -1)


def _require_something_to_learn(targets: Floats) -> None:
    if len(targets) and np.ptp(targets, axis=0).any():
        return
    raise InputError(
        "The outcome varies only within one fold, which leaves that fold's model nothing to learn "
        "from. All events may lie in a few clusters, or in one stretch of the order. Use more "
        f"folds ({argument('folds')}), or collect more events."
    )
