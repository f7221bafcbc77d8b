"""The paper's network: a ridge penalty, cross-validation over a list, and several starts."""

from itertools import product

import numpy as np

from leftout.arrays import Floats, Integers
from leftout.learners.network.examples import Stream
from leftout.learners.network.model import Architecture, Penalty, initial_weights
from leftout.learners.network.problem import Ensemble, Problem
from leftout.learners.network.training import Candidate, Fitting, errors, mean_squares, train

CROSS_VALIDATION_FOLDS = 3
_LEARNING_RATE = 0.01
_MOST_EXAMPLES = 2**16

Option = tuple[Architecture, float]


def fit_plain(problem: Problem) -> Fitting[Ensemble]:
    settings, rows = problem.settings, problem.rows
    shapes = product(settings.layers_for(problem.table_rows), settings.activations or ("relu",))
    options = list(product((problem.architecture(*shape) for shape in shapes), settings.penalties))
    work = 0.9
    if len(options) > 1:
        work /= CROSS_VALIDATION_FOLDS + 1
        losses = np.zeros(len(options))
        for part in range(CROSS_VALIDATION_FOLDS):
            held_out = problem.parts == part
            candidates = yield from _trained(problem, options, rows[~held_out], work)
            losses += _losses(problem, candidates, rows[held_out])
        options = [options[int(losses.argmin())]]
    starts = yield from _trained(problem, options * settings.restarts, rows, work)
    best = int(_losses(problem, starts, rows).argmin()) if len(starts) > 1 else 0
    return Ensemble([starts[best]], np.ones(1))


def _trained(
    problem: Problem, options: list[Option], rows: Integers, work: float
) -> Fitting[list[Candidate]]:
    settings = problem.settings
    steps = settings.steps_for(problem.table_rows)
    candidates = [
        Candidate(
            architecture,
            initial_weights(architecture, 1.0, problem.intercept(), problem.rng),
            Penalty(ridge, ridge, ridge),
            settings.learning_rate or _LEARNING_RATE,
            notes={"penalty": ridge, "steps": steps},
        )
        for architecture, ridge in options
    ]
    stream = Stream(problem.examples, rows, problem.rng)
    batch_size = settings.batch_for(problem.table_rows)
    yield from train(
        candidates, stream, steps, batch_size, lambda n: problem.report(n / steps * work)
    )
    return candidates


def _losses(problem: Problem, candidates: list[Candidate], rows: Integers) -> Floats:
    """The multi-task squared error."""
    drawn = np.resize(problem.rng.permutation(rows), min(8 * len(rows), _MOST_EXAMPLES))
    return mean_squares(errors(candidates, problem.examples.make(drawn, problem.rng)[0]))
