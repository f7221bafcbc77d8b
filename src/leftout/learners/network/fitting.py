"""From training rows to a network that predicts under masks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats, Integers, distinct, slices
from leftout.data.columns.encoding import Encoded, InputKind
from leftout.errors import TrainingError
from leftout.learners.fitted import Fitted
from leftout.learners.network.examples import Examples
from leftout.learners.network.inputs import Inputs
from leftout.learners.network.options import NetworkOptions
from leftout.learners.network.plain import train_plain
from leftout.learners.network.training import Candidate, Trainer, losses, predictions
from leftout.learners.network.tuning import Tuner
from leftout.learners.progress import checkpoint
from leftout.learners.training import Training
from leftout.learners.validation import ValidationFit, ValidationSplit

_CHUNK_CELLS = 2**20


@dataclass(frozen=True)
class Network(Fitted):
    kept: Integers
    """The inputs that the network uses."""
    inputs: Inputs
    networks: list[Candidate]
    ensemble_weights: Floats
    batch_size: int
    centre: float = 0.0
    scale: float = 1.0

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        first, which = distinct(hidden := masks[:, rows.owner[self.kept]])
        hidden = hidden[first]
        draws, width = self.inputs.fixed_draws(), 2 * self.inputs.width
        means = np.zeros((len(hidden), len(rows), self.networks[0].architecture.n_outputs), "f4")
        for part in slices(len(rows), _CHUNK_CELLS // (width * len(draws))):
            values = self.inputs.clip(rows.values[part][:, self.kept])
            for some in slices(len(hidden), _CHUNK_CELLS // (width * len(draws) * len(values))):
                checkpoint()
                shape = len(hidden[some]), len(draws), len(values)
                entering = np.zeros((*shape, width), dtype=np.float32)
                for mask, draw in np.ndindex(shape[:2]):
                    self.inputs(values, hidden[some][mask], draws[draw], entering[mask, draw])
                each = predictions(self.networks, entering.reshape(-1, width))
                blend = sum(
                    weight * one for weight, one in zip(self.ensemble_weights, each, strict=True)
                )
                means[some, part] = np.reshape(blend, (*shape, -1)).sum(axis=1)
        return self.centre + self.scale / len(draws) * means[which]

    def chosen(self) -> list[dict[str, Any]]:
        shape = ("hidden_layers", "activation", "loss")
        return [
            {name: getattr(one.architecture, name) for name in shape}
            | {"batch_size": self.batch_size, **one.notes}
            for one in self.networks
        ]


@dataclass(frozen=True)
class _NetworkFit(ValidationFit):
    options: NetworkOptions
    kept: Integers
    inputs: Inputs
    candidates: list[Candidate]
    ensemble_weights: Floats

    name = "network"

    def improved(self, split: ValidationSplit, others: Sequence[Floats]) -> ValidationFit:
        tuner = Tuner(self._trainer(split, "longer networks"), split.validation)
        if not (longer := tuner.longer(self.candidates, others)):
            return self
        ensemble_weights, predictions = tuner.blend(self.candidates + longer)
        return replace(
            self,
            predictions=predictions,
            candidates=self.candidates + longer,
            ensemble_weights=ensemble_weights,
        )

    def finished(self, split: ValidationSplit) -> Fitted:
        trainer = self._trainer(split, "finished networks")
        used = [
            one
            for one, weight in zip(self.candidates, self.ensemble_weights, strict=True)
            if weight
        ]
        networks = Tuner(trainer, split.validation).finish(used)
        return _checked(trainer, networks, self.ensemble_weights[self.ensemble_weights > 0])

    def _trainer(self, split: ValidationSplit, purpose: str) -> Trainer:
        return _trainer(self.options, split.training, self.kept, self.inputs, split.rng(purpose))


def validate_network(options: NetworkOptions, split: ValidationSplit) -> ValidationFit:
    training, validation, rng = split.training, split.validation, split.rng("networks")
    room = training.settings.network.room(training.table_rows)
    kept = np.intersect1d(_usable(training.inputs, options), split.screening.leading_inputs(room))
    inputs = _inputs(options, training, kept, rng)
    tuner = Tuner(_trainer(options, training, kept, inputs, rng), validation)
    candidates = tuner.first()
    ensemble_weights, predictions = tuner.blend(candidates)
    return _NetworkFit(predictions, options, kept, inputs, candidates, ensemble_weights)


def fit_plain(options: NetworkOptions, training: Training, seed: int) -> Network:
    rng = np.random.default_rng(seed)
    parts = training.folds(training.settings.network.plain_folds, rng)
    training, centre, scale = training.standardised()
    kept = _usable(training.inputs, options)
    inputs = _inputs(options, training, kept, rng)
    trainer = _trainer(options, training, kept, inputs, rng)
    return _checked(trainer, [train_plain(trainer, parts)], np.ones(1), centre, scale)


def _usable(inputs: Encoded, options: NetworkOptions) -> Integers:
    unused = [InputKind.NOT_MEASURED] * (options.missing_bit == "shared")
    return np.flatnonzero(
        ~np.isin(inputs.role, unused + [InputKind.NORMAL_SCORE] * (not options.tuned))
    )


def _inputs(
    options: NetworkOptions, training: Training, kept: Integers, rng: np.random.Generator
) -> Inputs:
    rows = training.settings.stack.regression_rows(np.arange(len(training)), len(kept), rng)
    inputs, weights = (
        training.inputs.take(rows).only(kept),
        training.design.take(rows).relative_weights,
    )
    return Inputs.fit(inputs, weights, options, training.settings.network)


def _trainer(
    options: NetworkOptions,
    training: Training,
    kept: Integers,
    inputs: Inputs,
    rng: np.random.Generator,
) -> Trainer:
    tuning = training.settings.network
    # In sorted order, the mask that hides nothing comes first.
    hidden = training.expected[:, inputs.owner]
    hidden = np.unique(np.vstack([np.zeros(len(kept), bool), hidden]), axis=0)
    full_share = 1 / len(hidden) if options.tasks == "uniform" else tuning.full_share
    random_share = tuning.random_share if options.tuned else 0.0
    if len(hidden) == 1:
        # With nothing expected, any mask may be asked for, unless each gets a network of its own.
        full_share, random_share = tuning.full_share if options.masked else 1.0, 1.0
    used = training.inputs.only(kept)
    examples = Examples(training, kept, used, inputs, hidden, full_share, random_share)
    return Trainer(training, examples, options, rng)


def _checked(
    trainer: Trainer, networks: list[Candidate], ensemble_weights: Floats, *units: float
) -> Network:
    rows = trainer.rng.permutation(len(trainer.training))[:512]
    examples = trainer.examples.make(rows, trainer.rng)
    # A few heavy rows or outliers can make even a constant's loss large.
    constant = max(1, np.average(np.square(examples[:, -2]), weights=examples[:, -1]))
    leaves = jax.tree.leaves([network.weights for network in networks])
    finite = all(np.isfinite(leaf).all() for leaf in leaves)
    if not finite or losses(networks, examples).max() > trainer.tuning.diverged * constant:
        raise TrainingError(
            f"Training diverged. Lower {argument('learning_rate')}, or leave it out."
        )
    batch_size = trainer.options.batch_for(trainer.training.table_rows)
    return Network(
        trainer.examples.kept,
        trainer.examples.inputs,
        networks,
        ensemble_weights,
        batch_size,
        *units,
    )
