"""The correctly specified regression, and EconML's causal forest."""

import numpy as np
import pandas as pd
from scipy import special
from statsmodels.duration.survfunc import SurvfuncRight

from benchmarks.treatments.studies import COLUMNS, HORIZON, Study
from leftout.arrays import Floats


def p_of_the_weak_modifier(study: Study, table: pd.DataFrame) -> float:
    """By the efficient regression, told the shapes of all means, and each row's true information.

    Like an importance, the test allows every other column to modify the effect too. Each
    interaction has its main effect beside it. With the information at fitted risks instead, the
    test would reject too often.
    """
    others = [name for name in COLUMNS if name != "weak"]
    shape = [study.strong_part(table)] * (study.shape not in ("line", "none"))
    modifiers = np.column_stack([np.ones(len(table)), table[others], *shape, table["weak"]])
    arm = table[["arm"]].to_numpy()
    terms = np.column_stack([study.baseline(table), modifiers, arm * modifiers])
    mean = study.baseline(table) + table["arm"].to_numpy() * study.effect(table)
    score, information = _score_and_information(study, table, mean)
    inverse = np.linalg.inv(terms.T * information @ terms)
    slopes = inverse @ terms.T @ (information * mean + score)
    return float(special.chdtrc(1, slopes[-1] ** 2 / inverse[-1, -1]))


def _score_and_information(
    study: Study, table: pd.DataFrame, mean: Floats
) -> tuple[Floats, Floats]:
    y = table["y"].to_numpy()
    if study.outcome == "number":
        return y - mean, np.ones(len(y))
    if study.outcome == "two classes":
        return (y - mean) / (mean * (1 - mean)), 1 / (mean * (1 - mean))
    # Both methods have the follow-up until the horizon.
    time, events = table["time"].clip(upper=HORIZON).to_numpy(), y * (table["time"] <= HORIZON)
    hazard, slope = -np.log1p(-mean) / HORIZON, 1 / (1 - mean) / HORIZON
    return (events.to_numpy() / hazard - time) * slope, time * slope**2 / hazard


def causal_forest(study: Study, table: pd.DataFrame, new: pd.DataFrame, seed: int) -> Floats:
    """Its effects for the new rows, after a fit and its importances with default settings."""
    from econml.dml import CausalForestDML
    from sklearn.dummy import DummyClassifier

    forest = CausalForestDML(
        model_t="auto" if study.probability is None else DummyClassifier(),
        discrete_treatment=True,
        discrete_outcome=study.outcome == "two classes",
        random_state=seed,
        n_jobs=1,
    )
    y = _weighted_events(table) if study.outcome == "censored time" else table["y"]
    forest.fit(y, table["arm"], X=table[list(COLUMNS)])
    forest.feature_importances()
    return np.ravel(forest.effect(new))


def _weighted_events(table: pd.DataFrame) -> Floats:
    """The forest has no censoring, so it gets events over the chance of seeing them, by arm."""
    weighted = np.zeros(len(table))
    for _, arm in table.groupby("arm"):
        curve = SurvfuncRight(arm["time"], 1 - arm["y"])
        seen = np.r_[1, curve.surv_prob][np.searchsorted(curve.surv_times, arm["time"])]
        weighted[arm.index] = arm["y"] * (arm["time"] <= HORIZON) / np.maximum(seen, 1e-9)
    return weighted
