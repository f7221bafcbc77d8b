"""From training rows to a network that predicts under masks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import jax
import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.encoding import Encoded, Role
from leftout.errors import TrainingError
from leftout.learners.network.examples import Examples
from leftout.learners.network.inputs import Inputs
from leftout.learners.network.plain import train_plain
from leftout.learners.network.settings import TUNING, Settings
from leftout.learners.network.training import Candidate, Trainer, losses, predictions
from leftout.learners.network.tuning import tune
from leftout.learners.protocol import Fitted, Member, Report, Training
from leftout.learners.settings import SETTINGS
from leftout.regression.dictionary import Dictionary

_CHUNK_CELLS = 2**18


@dataclass(frozen=True)
class Network(Fitted):
    kept: Integers
    """The inputs that the network uses."""
    inputs: Inputs
    members: list[Candidate]
    shares: Floats
    batch_size: int
    centre: float = 0.0
    scale: float = 1.0

    def predict(self, rows: Encoded, masks: Booleans, report: Report) -> Floats:
        hidden, which = np.unique(masks[:, self.inputs.owner], axis=0, return_inverse=True)
        draws, width = self.inputs.fixed_draws(), 2 * len(self.kept)
        means = np.zeros((len(hidden), len(rows), self.members[0].architecture.n_outputs), "f4")
        size = 1024 * max(1, _CHUNK_CELLS // (1024 * width))
        for part in (slice(start, start + size) for start in range(0, len(rows), size)):
            report(0)
            values = self.inputs.clip(rows.values[part][:, self.kept])
            entering = np.empty((len(values), width), dtype=np.float32)
            for (mean, mask), draw in product(zip(means, hidden, strict=True), draws):
                self.inputs(values, mask, draw, entering)
                mean[part] += np.tensordot(self.shares, predictions(self.members, entering), 1)
        return self.centre + self.scale / len(draws) * means[which]

    def chosen(self) -> list[dict[str, Any]]:
        shape = ("hidden_layers", "activation", "loss")
        return [
            {name: getattr(one.architecture, name) for name in shape}
            | {"batch_size": self.batch_size, **one.notes}
            for one in self.members
        ]


def fit_tuned(
    settings: Settings,
    training: Training,
    tuning: Booleans,
    earlier: Sequence[Member],
    rng: np.random.Generator,
    report: Report,
) -> Member:
    kept = _usable(training.inputs, settings)
    if len(kept) > (room := TUNING.room(training.table_rows)):
        sample = training.take(SETTINGS.regression_rows(np.flatnonzero(~tuning), len(kept), rng))
        kept = kept[Dictionary(sample.inputs.only(kept).completed).screen(sample.responses(), room)]
    trainer = _trainer(settings, training, kept, rng, report)
    members, shares, rehearsal = tune(trainer, tuning, [one.rehearsal for one in earlier])
    return Member("network", _checked(trainer, members, shares), rehearsal)


def fit_plain(settings: Settings, training: Training, seed: int, report: Report) -> Network:
    rng = np.random.default_rng(seed)
    parts = training.folds(TUNING.plain_folds, rng)
    # Nothing uses this draw. It keeps each seed's result that of release 0.1.
    rng.permutation(np.count_nonzero(parts))
    training, centre, scale = training.standardised()
    trainer = _trainer(settings, training, _usable(training.inputs, settings), rng, report)
    return _checked(trainer, [train_plain(trainer, parts)], np.ones(1), centre, scale)


def _usable(inputs: Encoded, settings: Settings) -> Integers:
    unused = [Role.NOT_MEASURED] * (settings.missing_bit == "shared")
    return np.flatnonzero(
        ~np.isin(inputs.role, unused + [Role.NORMAL_SCORE] * (not settings.tuned))
    )


def _trainer(
    settings: Settings, training: Training, kept: Integers, rng: np.random.Generator, report: Report
) -> Trainer:
    sample = training.take(SETTINGS.regression_rows(np.arange(len(training)), len(kept), rng))
    inputs = Inputs.fit(sample.inputs.only(kept), sample.design.relative_weights, settings.fill)
    # In sorted order, the mask that hides nothing comes first.
    hidden = training.expected[:, inputs.owner]
    hidden = np.unique(np.vstack([np.zeros(len(kept), bool), hidden]), axis=0)
    full_share = 1 / len(hidden) if settings.tasks == "uniform" else TUNING.full_share
    random_share = TUNING.random_share if settings.tuned else 0.0
    if len(hidden) == 1:
        # With nothing expected, any mask may be asked for, unless each gets a network of its own.
        full_share, random_share = TUNING.full_share if settings.masked else 1.0, 1.0
    examples = Examples(training, kept, inputs, hidden, full_share, random_share)
    return Trainer(training, examples, settings, rng, report)


def _checked(trainer: Trainer, members: list[Candidate], shares: Floats, *units: float) -> Network:
    rows = trainer.rng.permutation(len(trainer.training))[:2048]
    examples = trainer.examples.make(rows, trainer.rng)
    # A few heavy rows or outliers can make even a constant's loss large.
    constant = max(1, np.average(np.square(examples[:, -2]), weights=examples[:, -1]))
    for member in members:
        member.weights = jax.device_get(member.weights)
    leaves = jax.tree.leaves([member.weights for member in members])
    finite = all(np.isfinite(leaf).all() for leaf in leaves)
    if not finite or losses(members, examples).max() > TUNING.diverged * constant:
        raise TrainingError(
            "Training diverged. Lower learning_rate (--learning-rate), or leave it out."
        )
    batch_size = trainer.settings.batch_for(trainer.training.table_rows)
    return Network(
        trainer.examples.kept, trainer.examples.inputs, members, shares, batch_size, *units
    )
