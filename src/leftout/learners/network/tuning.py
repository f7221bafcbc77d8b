"""The self-tuning network: two unlike ones, and longer ones where they beat all other models.

No single penalty suits all data: too weak a one memorises the noise, and too strong a one prunes
the hidden layers before they have found anything.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.caching import cached_property
from leftout.learners.network.model import Architecture
from leftout.learners.network.training import Candidate, Trainer, errors, losses
from leftout.learners.stack import ensemble_weights
from leftout.settings.network import Recipe

_EXAMPLES_FOR_NOISE = 4096


class Tuner:
    """Trains on some rows, and judges on the others."""

    def __init__(self, trainer: Trainer, validation: Booleans) -> None:
        self._trainer, self._n_rows = trainer, trainer.training.table_rows
        self._held_out, self._kept = np.flatnonzero(validation), np.flatnonzero(~validation)
        self._design = trainer.training.design.take(validation)
        self._tuning, self._stack = trainer.tuning, trainer.training.settings.stack
        self._steps = trainer.options.steps_for(self._n_rows)

    def first(self) -> list[Candidate]:
        given = self._trainer.options
        shapes = product(given.layers_for(self._n_rows), given.activations or ("sine",))
        architectures = [self._trainer.architecture(*shape) for shape in shapes]
        options = list(product(self._tuning.recipes * given.restarts, architectures))
        rows = self._kept
        if len(rows) > self._stack.rows_for_a_first_fit and not given.steps:
            rows = self._trainer.rng.choice(rows, self._stack.rows_for_a_first_fit, replace=False)
        return self._trained(self._trainer, options, rows, given.steps)

    def longer(self, newest: list[Candidate], others: Sequence[Floats]) -> list[Candidate]:
        """Networks that are trained for longer, as long as the newest beat everything before."""
        trainer, n_rows, added = self._trainer, self._n_rows, []
        recipes = {one.name: one for one in self._tuning.recipes}
        targets = trainer.training.targets[self._held_out]
        beaten = np.array(others).reshape(-1, *targets.shape) - targets
        for stage in range(0 if trainer.options.steps else self._tuning.stages(n_rows)):
            own = errors(newest, self._validation)
            lead = self._design.z(self._lowest(beaten) - self._lowest(own))
            hopeful = lead >= self._tuning.promising or self._may_hide(np.vstack([beaten, own]))
            if not (lead >= self._stack.clearly if stage else hopeful):
                break
            options = [(recipes[one.notes["recipe"]], one.architecture) for one in newest]
            if stage:
                best = newest[int(losses(newest, self._validation).argmin())]
                beaten, larger = np.vstack([beaten, own]), best.architecture
                if (
                    not trainer.options.hidden_layers
                    and n_rows >= self._tuning.rows_for_larger_layers
                ):
                    larger = larger._replace(hidden_layers=self._tuning.larger_layers)
                options = [
                    (recipes[best.notes["recipe"]], one) for one in (best.architecture, larger)
                ]
                trainer = self._with_lighter_masks(best)
            steps = int(self._steps * self._tuning.lengthening**stage)
            newest = self._trained(trainer, options, self._kept, steps)
            added += newest
        return added

    def blend(self, candidates: list[Candidate]) -> tuple[Floats, Floats]:
        """Each network's weight, and their joint prediction of the held-out rows."""
        each = errors(candidates, self._validation)
        ensemble = ensemble_weights(each, self._design, self._stack)
        return ensemble, self._trainer.training.targets[self._held_out] + np.tensordot(
            ensemble, each, 1
        )

    def finish(self, candidates: list[Candidate]) -> list[Candidate]:
        """A little more training, with the held-out rows back in."""
        longest = max(candidates, key=lambda one: one.steps)
        finishing = [
            replace(
                one,
                learning_rate=one.learning_rate * self._tuning.finishing,
                early_penalty=1.0,
                steps=max(1, int(min(longest.steps, self._steps) * self._tuning.finishing)),
            )
            for one in candidates
        ]
        trainer = (
            self._with_lighter_masks(longest) if longest.steps > self._steps else self._trainer
        )
        trainer.train(finishing, np.arange(len(trainer.training)), 1)
        return finishing

    def _may_hide(self, each: Floats) -> bool:
        """Where no model has found anything, a pattern without main effects may be waiting."""
        training = self._trainer.training
        if training.outcome is not None and training.outcome.is_mostly_noise:
            return False
        # Screening would have dropped its inputs, if it dropped many.
        sees_all = 2 * len(self._trainer.examples.kept) > len(training.inputs.owner)
        explained = 1 - self._design.mean(self._lowest(each)) / self._variance
        share = (1 - self._tuning.nothing_found) * training.share_without_event
        return bool(sees_all and explained < share)

    def _trained(
        self,
        trainer: Trainer,
        options: list[tuple[Recipe, Architecture]],
        rows: Integers,
        steps: int | None,
    ) -> list[Candidate]:
        share = self._tuning.first_share_in_stack if trainer.options.in_full_stack else 1
        candidates = [
            _candidate(trainer, recipe, shape, steps or round(share * recipe.first_steps))
            for recipe, shape in options
        ]

        def scale_penalties(active: Sequence[Candidate]) -> None:
            # The noise is measured on held-out rows: overfitting then raises the penalty.
            scales = np.ones(len(active))
            if trainer.loss == "squared" or not trainer.training.has_classes:
                noise = losses(active, self._validation[:_EXAMPLES_FOR_NOISE])
                scales = np.minimum(noise, 2 * max(self._variance, 1))
            for candidate, scale in zip(active, scales, strict=True):
                candidate.penalty_scale = (
                    scale * len(self._kept) / (len(rows) * self._independent_rows)
                )

        trainer.train(candidates, rows, 1, scale_penalties)
        return candidates

    def _with_lighter_masks(self, best: Candidate) -> Trainer:
        """Masked examples are noisier, and a penalty set by the full task lets them overfit."""
        trainer = self._trainer
        if trainer.loss != "squared":
            return trainer
        masked = replace(trainer.examples, full_share=0).make(self._held_out, trainer.rng)
        weight = losses([best], self._validation)[0] / (losses([best], masked)[0] + 1e-9)
        lightened = np.clip(weight, self._tuning.lightest_mask, 1)
        return replace(trainer, examples=replace(trainer.examples, masked_weight=lightened))

    def _lowest(self, each: Floats) -> Floats:
        return min(np.square(each).sum(axis=2), key=self._design.mean)

    @cached_property
    def _variance(self) -> float:
        """Of the targets in the held-out rows."""
        targets = self._trainer.training.targets[self._held_out]
        return float(
            self._design.mean(np.square(targets - self._design.mean(targets))).sum() + 1e-9
        )

    @cached_property
    def _validation(self) -> Floats:
        return replace(self._trainer.examples, full_share=1).make(self._held_out, self._trainer.rng)

    @cached_property
    def _independent_rows(self) -> float:
        """Where even the inputs are shared by a cluster, rows count for less, or a network would
        learn the clusters."""
        training = self._trainer.training
        design, targets = training.design, training.targets
        if design.clusters is None:
            return design.effective_rows
        shared = design.shared_by_clusters(np.nan_to_num(self._trainer.examples.rows.values))
        return design.effective_rows / (1 + (design.design_effect(targets).mean() - 1) * shared)


def _candidate(trainer: Trainer, recipe: Recipe, shape: Architecture, steps: int) -> Candidate:
    # A useless input has one weight for each unit, and each of them can fit some noise.
    strictness = shape.hidden_layers[0] / 32
    return Candidate(
        shape,
        trainer.start(shape, recipe.frequency),
        recipe.penalty._replace(input_sparsity=recipe.penalty.input_sparsity * strictness),
        trainer.options.learning_rate or trainer.tuning.rate(steps),
        steps,
        recipe.early_penalty,
        notes={"recipe": recipe.name, "steps": steps},
    )
