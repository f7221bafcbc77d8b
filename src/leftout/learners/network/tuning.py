"""The default: train a few unlike networks, and average them by how well they predict.

Only the fold's own training rows take part, so tuning cannot flatter the rows on which
importance is evaluated. No single penalty suits all data: too weak a one memorises the noise,
and too strong a one prunes the hidden layers before they have found anything.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy import optimize

from leftout.arrays import Floats, Integers
from leftout.inference.resolution import selection_strictness
from leftout.learners.network.examples import Stream
from leftout.learners.network.model import Architecture, Penalty, initial_weights
from leftout.learners.network.problem import Ensemble, Problem
from leftout.learners.network.training import Candidate, Fitting, errors, mean_squares, train

_LEARNING_RATE = 0.035
_MOST_VALIDATION_EXAMPLES = 2**16
_EXAMPLES_FOR_NOISE = 4096
_MOST_STEPS_BETWEEN_CHECKS = 250
_SMALLEST_SHARE = 0.12
_PULL_TO_EQUAL_SHARES = 3.0
_LENGTHENING = 2.5
_LIGHTEST_TASK = 0.2


@dataclass(frozen=True)
class Recipe:
    """Penalties are in units of the noise variance per row, as minus twice a log prior would be."""

    name: str
    penalty: Penalty
    frequency: float
    early_penalty: float
    starts_additive: bool = False
    nearly_linear: bool = False
    """The hidden layers are expected to add little, so half the steps are enough."""


RECIPES = (
    Recipe("additive", Penalty(3, 20, 1, 1, 30, 2, 1.5, 1), 1.0, 0.3, True, True),
    Recipe("dense", Penalty(20, 30, 1, 1, 10), 0.5, 1.0, False, True),
    Recipe("smooth", Penalty(3, 20, 1, 1, 15, 1.5, 2), 0.7, 0.2),
    Recipe("wiggly", Penalty(1.5, 10, 0.5, 1, 30, 2, 4), 1.5, 0.03),
)


def tune(problem: Problem) -> Fitting[Ensemble]:
    tuner = _Tuner(problem)
    settings, n_rows = problem.settings, problem.table_rows
    steps = settings.steps_for(n_rows)
    shapes = product(settings.layers_for(n_rows), settings.activations or ("sine",))
    options = list(product(RECIPES * settings.restarts, [problem.architecture(*s) for s in shapes]))
    short = steps if settings.steps else 250 * -(-steps // 500)
    rivals = yield from tuner.train([o for o in options if o[0].nearly_linear], short, 0.2)
    newest = yield from tuner.train([o for o in options if not o[0].nearly_linear], steps, 0.35)

    # Where hidden layers beat the simple models, longer and larger ones usually do better still.
    for work in () if settings.steps else (0.2, 0.05) if 3000 <= n_rows < 50_000 else (0.2,):
        if not tuner.clearly_beats(newest, rivals):
            break
        best = newest[int(mean_squares(tuner.errors(newest)).argmin())]
        (recipe,) = (one for one in RECIPES if one.name == best.notes["recipe"])
        larger = best.architecture
        if not settings.hidden_layers and n_rows >= 3000:
            larger = larger._replace(hidden_layers=(64, 48, 32))
        steps = 250 * round(steps * _LENGTHENING / 250)
        tuner.weigh_tasks(best)
        rivals += newest
        newest = yield from tuner.train(
            [(recipe, best.architecture), (recipe, larger)], steps, work
        )

    candidates = rivals + newest
    shares = stack(tuner.errors(candidates), tuner.noise_per_row(candidates))
    members = [one for one, share in zip(candidates, shares, strict=True) if share]
    yield from tuner.finish(members, max(1, settings.steps_for(n_rows) // 4))
    return Ensemble(members, shares[shares > 0])


def stack(errors: Floats, noise_per_row: float) -> Floats:
    """Shares that minimise the held-out error, pulled towards equal ones where it cannot tell."""
    flat = errors.reshape(len(errors), -1)
    loss = flat @ flat.T / errors.shape[1] + _PULL_TO_EQUAL_SHARES * noise_per_row * np.eye(
        len(flat)
    )
    loss /= np.diag(loss).min()
    # Minimising a quadratic form over the simplex is a non-negative least squares problem.
    root = np.linalg.cholesky(loss + 1e-9 * np.diag(np.diag(loss))).T
    shares = optimize.nnls(np.vstack([root, np.ones(len(root))]), np.r_[np.zeros(len(root)), 1])[0]
    shares[shares < min(_SMALLEST_SHARE * shares.sum(), shares.max())] = 0
    return shares / shares.sum()


class _Tuner:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        held_out, rng = problem.rows[problem.parts == 0], problem.rng
        self._held_out = len(held_out)
        self._stream = Stream(problem.examples, problem.rows[problem.parts != 0], rng)
        self._batch_size = problem.settings.batch_for(problem.table_rows)
        rows: Integers = rng.permutation(held_out)[:_MOST_VALIDATION_EXAMPLES]
        # Given masks get a correction of their own later, so the full task is what counts here.
        judged = problem.examples
        if judged.masks is not None:
            judged = replace(judged, masks=judged.masks[:1])
        else:
            rows = np.resize(rows, min(5 * len(rows), _MOST_VALIDATION_EXAMPLES))
        self._validation = judged.make(rows, rng)[0]

    def _candidate(self, recipe: Recipe, architecture: Architecture, steps: int) -> Candidate:
        problem = self._problem
        weights = initial_weights(architecture, recipe.frequency, problem.intercept(), problem.rng)
        shortcuts = problem.examples.inputs.shortcuts
        if recipe.starts_additive and shortcuts is not None:
            direct = np.array(weights.direct)
            direct[: len(shortcuts.slopes)] = shortcuts.slopes
            weights = weights._replace(direct=direct, intercept=shortcuts.intercept)  # type: ignore[arg-type]
        penalty = recipe.penalty
        if not penalty.direct_sparsity:
            # The prior of a signal of about unit variance, spread evenly over all inputs.
            penalty = penalty._replace(direct_ridge=2.0 * architecture.n_inputs)
        # A useless input has one weight for each unit, and each of them can fit some noise.
        strictness = architecture.hidden_layers[0] / 32 * selection_strictness(problem.table_rows)
        penalty = penalty._replace(input_sparsity=penalty.input_sparsity * strictness)
        rate = problem.settings.learning_rate or _LEARNING_RATE * min(1, (3000 / steps) ** 0.35)
        notes = {"recipe": recipe.name, "steps": steps}
        return Candidate(architecture, weights, penalty, rate, recipe.early_penalty, notes=notes)

    def train(
        self, options: list[tuple[Recipe, Architecture]], steps: int, work: float
    ) -> Fitting[list[Candidate]]:
        candidates = [self._candidate(*option, steps) for option in options]
        # Overfitting needs another pass over the rows, which on a long table is many blocks.
        between = min(len(self._problem.rows) // self._batch_size, _MOST_STEPS_BETWEEN_CHECKS)
        unchecked = between

        def before_block(count: int) -> None:
            nonlocal unchecked
            self._problem.report(count / steps * work)
            if unchecked < between:
                unchecked += count
                return
            unchecked = count
            # The noise is measured on held-out rows: overfitting then raises the penalty.
            scales = np.ones(len(candidates))
            if self._problem.loss == "squared":
                sample = self._validation[:_EXAMPLES_FOR_NOISE]
                scales = np.minimum(mean_squares(errors(candidates, sample)), 2)
            for candidate, scale in zip(candidates, scales, strict=True):
                candidate.penalty_scale = scale / self._problem.effective_rows

        yield from train(candidates, self._stream, steps, self._batch_size, before_block)
        return candidates

    def weigh_tasks(self, candidate: Candidate) -> None:
        """Give noisy tasks less weight, or a penalty set by the full task lets them overfit."""
        problem, examples = self._problem, self._problem.examples
        if examples.masks is None or problem.loss != "squared":
            return
        rows = problem.rows[problem.parts == 0][:512]
        samples = (replace(examples, masks=[m]).make(rows, problem.rng)[0] for m in examples.masks)
        noise = np.concatenate([mean_squares(errors([candidate], one)) for one in samples]) + 1e-9
        weights = np.clip(noise[0] / noise, _LIGHTEST_TASK, 1)
        masks = [replace(mask, weight=w) for mask, w in zip(examples.masks, weights, strict=True)]
        self._problem = replace(problem, examples=replace(examples, masks=masks))
        self._stream = Stream(self._problem.examples, problem.rows[problem.parts != 0], problem.rng)

    def finish(self, members: list[Candidate], steps: int) -> Fitting[None]:
        """Go on gently, with the held-out rows back in."""
        problem = self._problem
        for member in members:
            member.learning_rate /= 4
            member.early_penalty = 1.0
        stream = Stream(problem.examples, problem.rows, problem.rng)
        yield from train(
            members, stream, steps, self._batch_size, lambda n: problem.report(n / steps / 10)
        )

    def errors(self, candidates: list[Candidate]) -> Floats:
        return errors(candidates, self._validation)

    def noise_per_row(self, candidates: list[Candidate]) -> float:
        return float(mean_squares(self.errors(candidates)).min() + 1e-12) / self._held_out

    def clearly_beats(self, candidates: list[Candidate], rivals: list[Candidate]) -> bool:
        """Whether the best candidate beats the best rival by three standard errors."""
        best, rival = (
            min(np.square(self.errors(side)).sum(axis=2), key=np.mean)
            for side in (candidates, rivals)
        )
        gain = rival - best
        return bool(gain.mean() > 3 * gain.std() / np.sqrt(min(len(gain), self._held_out)))
