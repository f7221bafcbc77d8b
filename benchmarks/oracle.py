"""The oracle: the same estimator, given the true conditional means."""

import numpy as np
import pandas as pd

from benchmarks.scenarios import Scenario
from leftout.api.prepare import prepare
from leftout.data.encoding import encode
from leftout.estimand.masks import plan_masks
from leftout.estimand.measures import MEASURES
from leftout.estimand.population import Population
from leftout.inference.covariance import gather
from leftout.inference.estimates import Estimates
from leftout.inference.estimation import Question, assess
from leftout.inference.predictions import Predictions
from leftout.inference.surrogate import fit_surrogate
from leftout.learners.task import targets_of

_ROWS_FOR_TRUTH = 500_000


def oracle(scenario: Scenario, frame: pd.DataFrame, seed: int = 0) -> Estimates:
    options = dict(scenario.options)
    kind, measure = options.pop("kind", "conditional"), options.pop("measure", "r2")
    study = prepare(frame, "y", groups=scenario.groups, **options)
    plan = plan_masks(study, kind, np.random.default_rng(seed))
    columns = np.array([column.name for column in study.columns])
    means = np.array([scenario.mean(frame, columns[mask].tolist()) for mask in plan.masks])
    weights = np.ones(len(frame)) if study.weights is None else study.weights
    population = Population.of(targets_of(study.outcome), weights, study.clusters)
    sizes = np.ones(len(study.groups), dtype=int)
    question = Question(MEASURES[measure], plan.contrast, plan.masks.all(axis=1), sizes, 1)
    predictions = Predictions(means.reshape(len(means), len(frame), -1))
    design, full = encode(study.columns), predictions.held_out[0]
    surrogate = fit_surrogate(
        design, plan.members[:, design.owner], plan.contrast, population, full
    )
    assessment = assess(question, population, [predictions], surrogate)
    return gather(tuple(study.groups), (), plan.contrast, [assessment])


def true_importance(scenario: Scenario) -> dict[str, float]:
    """The exact values where they are known, or else the oracle's on a very large sample."""
    if scenario.truth is not None:
        return scenario.truth
    large = oracle(scenario, scenario.draw(_ROWS_FOR_TRUTH, np.random.default_rng(2018)))
    # With the true means the plug-in estimate is unbiased, and free of the outcome's noise.
    values = large.estimate if large.plug_in is None else large.plug_in
    return dict(zip(large.terms, np.where(abs(values) < 1e-12, 0, values).tolist(), strict=True))
