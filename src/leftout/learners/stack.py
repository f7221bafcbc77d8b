"""Stacking (Wolpert, 1992): unlike base learners, averaged by how well they predict."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np

from leftout.arrays import Booleans, Floats
from leftout.data.columns.encoding import Encoded
from leftout.data.design.sampling_design import SamplingDesign
from leftout.learners.fitted import Fitted
from leftout.learners.progress import advance, step_of
from leftout.learners.projection import KnownRows, Projected
from leftout.learners.training import Training
from leftout.learners.validation import BaseLearner, ValidationFit, ValidationSplit
from leftout.settings.stack import StackSettings

WORK_OF_VALIDATION = 0.6
"""The part of a fit's time that the validation fits take, for the progress bar."""


@dataclass(frozen=True)
class Average(Fitted):
    base_learners: dict[str, Fitted]
    weights: Floats
    """They stay the same under every mask. The base learners were trained on the known rows, so
    new weights would favour whichever has fitted most noise there."""
    baselines: dict[str, Fitted] = field(default_factory=dict)
    """The usual models, which are kept for comparison even where they have no weight."""

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        weighted = zip(self.base_learners.values(), self.weights, strict=True)
        return reduce(
            iadd, (weight * one.predict(rows, masks) for one, weight in weighted if weight)
        )

    def base_learner(self, name: str) -> Fitted | None:
        return (self.baselines | self.base_learners).get(name)

    def chosen(self) -> list[dict[str, Any]]:
        weights = {
            f"share_of_{name}": round(float(weight), 2)
            for name, weight in zip(self.base_learners, self.weights, strict=True)
            if weight
        }
        return [weights, *(entry for one in self.base_learners.values() for entry in one.chosen())]

    def portable(self, rows: Encoded, masks: Booleans) -> "Average":
        models = {name: one.portable(rows, masks) for name, one in self.base_learners.items()}
        return Average(models, self.weights)


def fit_stack(
    learners: Sequence[BaseLearner],
    training: Training,
    seed: int,
    fits: Sequence[ValidationFit] = (),
    with_trees: bool = False,
) -> Projected:
    """`fits` are any validation fits made elsewhere. Without trees, every learner is kept."""
    training, centre, scale = training.standardised()
    split, fits, settings = ValidationSplit(training, seed), list(fits), training.settings.stack
    for learner in learners[len(fits) :]:
        with step_of(0):
            fits.append(learner(split))
        advance(WORK_OF_VALIDATION / len(learners))
    with step_of(0):
        for at, fit in enumerate(fits):
            fits[at] = fit.improved(split, [one.predictions for one in fits if one is not fit])
        design = training.design.take(split.validation)
        errors = np.array([one.predictions for one in fits]) - training.targets[split.validation]
        weights = ensemble_weights(errors, design, settings, _prior(fits, errors, design, settings))
        if with_trees:
            weights = _without_needless(weights, errors, design, settings)
        kept = np.flatnonzero((weights > 0) | (not with_trees))
        models = {fits[at].name: fits[at].finished(split) for at in kept}

    baselines = {one.name: own for one in fits if (own := one.as_baseline(split)) is not None}
    average = Average(models, weights[kept], baselines)
    full = average.in_full(split.known.inputs)
    noise = float(design.mean(_squared_errors(weights, errors))) / len(training) + 1e-12
    known = KnownRows(split.known, full, noise, split.ridge.compact(), with_trees, split.screening)
    return Projected(average, known, centre, scale)


def ensemble_weights(
    errors: Floats, design: SamplingDesign, settings: StackSettings, prior: Floats | None = None
) -> Floats:
    """Weights that minimise the error, pulled towards a `prior` where the rows cannot tell.

    `errors` is models by rows by outputs. Without a prior, all models are alike.
    """
    loss = np.einsum("ano,bno,n->ab", errors, errors, design.weights)
    noise = np.diag(loss).min() / design.effective_rows
    loss += np.diag(
        (settings.pull_to_prior * noise + 1e-14) / (np.ones(len(loss)) if prior is None else prior)
    )
    loss += 1e-9 * np.diag(np.diag(loss))
    # A model leaves while the best weights of those that are in would give it too little.
    used = np.ones(len(loss), dtype=bool)
    while True:
        weights = np.zeros(len(loss))
        weights[used] = np.linalg.solve(loss[used][:, used], np.ones(used.sum()))
        weights /= weights.sum()
        if weights[used].min() >= settings.smallest_weight:
            return weights
        used[np.where(used, weights, np.inf).argmin()] = False


def _prior(
    fits: Sequence[ValidationFit], errors: Floats, design: SamplingDesign, settings: StackSettings
) -> Floats:
    """A poor learner gets less, or the linear ones would dilute every curve that others find."""
    losses, (name, factor) = (
        np.square(errors).sum(axis=2) @ design.weights + 1e-30,
        settings.favoured,
    )
    return np.where([one.name == name for one in fits], factor, 1) * (losses.min() / losses) ** 2


def _without_needless(
    weights: Floats, errors: Floats, design: SamplingDesign, settings: StackSettings
) -> Floats:
    """From the slowest base learner down, each goes if its gain is negligible even two standard
    errors up. That takes learners that agree, as they do once the rows are many."""
    noise = design.mean(_squared_errors(weights, errors))
    negligible = settings.negligible_gain * noise / np.sqrt(design.effective_rows)
    for at in range(len(weights) - 1, 0, -1):
        fewer = weights * (np.arange(len(weights)) != at)
        if not weights[at] or not fewer.any():
            continue
        fewer /= fewer.sum()
        gains = _squared_errors(fewer, errors) - _squared_errors(weights, errors)
        gain = design.mean(gains)
        if max(gain, 0) + 2 * np.sqrt(design.unclustered_variance(gains - gain)) < negligible:
            weights = fewer
    return weights


def _squared_errors(weights: Floats, errors: Floats) -> Floats:
    return np.square(np.tensordot(weights, errors, 1)).sum(axis=1)
