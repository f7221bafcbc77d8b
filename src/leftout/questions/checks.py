"""Model checks: how the fit compares with the usual models, and how well it is calibrated."""

from functools import partial

import numpy as np
import pandas as pd

from leftout.arrays import Floats, Integers
from leftout.estimand.measures import measure_for
from leftout.estimand.predictions import Predictions
from leftout.inference.calibration import Bin, calibration_bins
from leftout.learners.baselines import cox_baseline, linear_baseline, tree_baseline
from leftout.learners.crossfit import CrossFit
from leftout.learners.workers import Workers
from leftout.results.checks import Baseline, ModelChecks


def model_checks(fit: CrossFit, measure: str, workers: Workers) -> ModelChecks:
    """For a report. Trees are compared only where the fit has grown them anyway."""
    rows = some_rows(len(fit.sample.design), fit.plan.settings.baselines.most_rows)
    with_trees = fit.plan.learner._is_stack_of_all
    return ModelChecks(
        _baselines(fit, measure, rows, with_trees, workers),
        len(rows),
        fit.once("calibration", partial(_calibration, fit, workers)),
        curves=(),
    )


def check(fit: CrossFit, measure: str) -> pd.DataFrame:
    rows = np.arange(len(fit.sample.design))
    with fit.working() as workers:
        return pd.DataFrame(_baselines(fit, measure, rows, True, workers))


def some_rows(count: int, most: int) -> Integers:
    """A sorted random sample, which is the same every time."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def full_predictions(fit: CrossFit, workers: Workers) -> Predictions:
    return fit.predict(np.zeros((1, len(fit.sample.columns)), dtype=bool), workers)


def _calibration(fit: CrossFit, workers: Workers) -> tuple[Bin, ...]:
    held_out = full_predictions(fit, workers.part(0)).held_out[0]
    return calibration_bins(fit.population, held_out.mean(axis=0, dtype=float), fit.table.offset)


def _baselines(
    fit: CrossFit, measure: str, rows: Integers, with_trees: bool, workers: Workers
) -> tuple[Baseline, ...]:
    """The fit, a linear or Cox model, and perhaps trees, on the same folds and held-out rows."""
    chosen = measure_for(measure, fit.sample.outcome.type)
    own, population = full_predictions(fit, workers.part(0)), fit.population
    if len(rows) < len(population.targets):
        population = population.take(rows)
    means = {"fit": own.held_out[:, :, rows]} | _usual_models(fit, rows, with_trees, workers)
    evaluated = {
        name: own.on(rows, held_out).evaluate(chosen, population, 0)
        for name, held_out in means.items()
    }
    own_value, own_influence = evaluated["fit"]
    # A mean squared error is shown as it is, where inference holds its negative.
    sign, variance = chosen.sign, population.design.variance_of_mean
    return tuple(
        Baseline(
            model=name,
            predictiveness=sign * value,
            std_error=float(np.sqrt(variance(influence))),
            difference=sign * (value - own_value),
            difference_error=float(np.sqrt(variance(influence - own_influence))),
        )
        for name, (value, influence) in evaluated.items()
    )


def _usual_models(
    fit: CrossFit, rows: Integers, with_trees: bool, workers: Workers
) -> dict[str, Floats]:
    """Their held-out predictions, which serve every measure."""
    is_survival = fit.sample.outcome.follow_up is not None
    tasks = {"Cox": cox_baseline} if is_survival else {"linear": linear_baseline}
    if with_trees:
        tasks["boosted trees"] = tree_baseline
    workers = workers.part(1 / len(tasks))
    return {
        name: fit.once(
            ("baseline", name, len(rows)), partial(fit.by_repeat, task, rows, None, workers)
        )
        for name, task in tasks.items()
    }
