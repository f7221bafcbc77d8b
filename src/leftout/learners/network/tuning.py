"""The self-tuning network: two unlike ones, and longer ones where they beat the other members.

No single penalty suits all data: too weak a one memorises the noise, and too strong a one prunes
the hidden layers before they have found anything.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from leftout.arrays import Booleans, Floats
from leftout.learners.network.examples import Stream
from leftout.learners.network.model import Architecture
from leftout.learners.network.settings import TUNING, Recipe
from leftout.learners.network.training import Candidate, Trainer, errors, losses
from leftout.learners.settings import SETTINGS
from leftout.learners.stack import best_shares

_EXAMPLES_FOR_NOISE = 4096
_MOST_STEPS_BETWEEN_CHECKS = 250


def tune(
    trainer: Trainer, tuning: Booleans, rivals: Sequence[Floats]
) -> tuple[list[Candidate], Floats, Floats]:
    """Networks, their shares, and their rehearsal. `rivals` holds other models' rehearsals."""
    settings, n_rows, rng = trainer.settings, trainer.training.table_rows, trainer.rng
    held_out, kept = np.flatnonzero(tuning), np.flatnonzero(~tuning)
    design, targets = trainer.training.design.take(tuning), trainer.training.targets[tuning]
    validation = replace(trainer.examples, full_share=1).make(held_out, rng)
    # Rows that share much with their cluster count for less, or a network learns the clusters.
    whole, centred = (
        trainer.training.design,
        trainer.training.targets - trainer.training.design.mean(trainer.training.targets),
    )
    counted = whole.mean(centred**2).sum() / (whole.variance_of_mean(centred).sum() + 1e-30)
    independent_rows = np.clip(counted, whole.effective_units, whole.effective_rows)

    def trained(options: list[tuple[Recipe, Architecture]], work: float) -> list[Candidate]:
        candidates = [_candidate(trainer, *option, steps) for option in options]
        # Overfitting needs another pass over the rows, which on a long table is many blocks.
        between = min(len(kept) // settings.batch_for(n_rows), _MOST_STEPS_BETWEEN_CHECKS)
        unchecked = between

        def scale_penalties(count: int) -> None:
            nonlocal unchecked
            if unchecked >= between:
                # The noise is measured on held-out rows: overfitting then raises the penalty.
                unchecked, scales = 0, np.ones(len(candidates))
                if trainer.loss == "squared":
                    scales = np.minimum(losses(candidates, validation[:_EXAMPLES_FOR_NOISE]), 2)
                for candidate, scale in zip(candidates, scales, strict=True):
                    candidate.penalty_scale = scale / independent_rows
            unchecked += count

        trainer.train(candidates, Stream(examples, kept, rng), steps, work, scale_penalties)
        return candidates

    def lowest(each: Floats) -> Floats:
        return min(np.square(each).sum(axis=2), key=design.mean)

    steps, examples = settings.steps_for(n_rows), trainer.examples
    shapes = product(settings.layers_for(n_rows), settings.activations or ("sine",))
    architectures = [trainer.architecture(*shape) for shape in shapes]
    candidates = newest = trained(
        list(product(TUNING.recipes * settings.restarts, architectures)), 0.6
    )
    beaten = np.array(rivals) - targets
    for _ in range(0 if settings.steps else 2 if 3000 <= n_rows < 50_000 else 1):
        own = errors(newest, validation)
        if design.z(lowest(beaten) - lowest(own)) < SETTINGS.clearly:
            break
        best, beaten = newest[int(losses(newest, validation).argmin())], np.vstack([beaten, own])
        (recipe,) = (one for one in TUNING.recipes if one.name == best.notes["recipe"])
        larger = best.architecture
        if not settings.hidden_layers and n_rows >= 3000:
            larger = larger._replace(hidden_layers=TUNING.larger_layers)
        if trainer.loss == "squared":
            # Masked examples are noisier, and a penalty set by the full task lets them overfit.
            masked = replace(trainer.examples, full_share=0).make(held_out, rng)
            weight = losses([best], validation)[0] / (losses([best], masked)[0] + 1e-9)
            examples = replace(examples, masked_weight=np.clip(weight, TUNING.lightest_mask, 1))
        steps = 250 * round(steps * TUNING.lengthening / 250)
        newest = trained([(recipe, best.architecture), (recipe, larger)], 0.15)
        candidates = candidates + newest

    each = errors(candidates, validation)
    shares = best_shares(each, design)
    members = [one for one, share in zip(candidates, shares, strict=True) if share]
    for member in members:
        member.learning_rate *= TUNING.finishing
        member.early_penalty = 1.0
    stream = Stream(examples, np.arange(len(tuning)), rng)
    trainer.train(members, stream, max(1, int(settings.steps_for(n_rows) * TUNING.finishing)), 0.1)
    return members, shares[shares > 0], targets + np.tensordot(shares, each, 1)


def _candidate(trainer: Trainer, recipe: Recipe, shape: Architecture, steps: int) -> Candidate:
    # A useless input has one weight for each unit, and each of them can fit some noise.
    strictness = shape.hidden_layers[0] / 32 * TUNING.strictness(trainer.training.table_rows)
    return Candidate(
        shape,
        trainer.start(shape, recipe.frequency),
        recipe.penalty._replace(input_sparsity=recipe.penalty.input_sparsity * strictness),
        trainer.settings.learning_rate or TUNING.rate(steps),
        recipe.early_penalty,
        notes={"recipe": recipe.name, "steps": steps},
    )
