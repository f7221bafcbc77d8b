"""From an index and a normal noise to each kind of outcome, with its conditional mean."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

import leftout
from leftout.arrays import Floats

NUMBERS = ("even noise", "uneven noise", "heavy tails")
_CUT_POINTS = {
    "rare event": [2.9],
    "common event": [0.4],
    "ordered classes": [-1.3, 0.0, 1.5],
}
_ON_LOG_ODDS, _ON_LOG_RATE, _ON_LOG_HAZARD = 1.5, 0.45, 0.8
ON_THE_LINK = dict.fromkeys(_CUT_POINTS, _ON_LOG_ODDS) | {
    "count": _ON_LOG_RATE,
    "censored time": _ON_LOG_HAZARD,
}
"""The logarithm of the ratio for one unit of the index."""
RISKS = ("rare event", "common event", "censored time")
_EXPOSURES = 0.5, 2.5
_HAZARD, _HORIZON, _END_OF_STUDY = 0.45, 1.0, 1.2
_HEAVY_TAILED = stats.t(5, scale=np.sqrt(3 / 5))

NOISE_ON_THE_INDEX = {
    "rare event": 2.4,
    "common event": 1.5,
    "ordered classes": 1.25,
    "count": 1.35,
    "censored time": 2.3,
}
"""About the standard error of a slope, times the root of the rows. It is 1 for a number."""


def mean_of(outcome: str, index: Floats) -> Floats:
    """The last axis is that of the outputs."""
    index = index[..., None]
    if outcome in _CUT_POINTS:
        return special.expit(_ON_LOG_ODDS * index - np.float32(_CUT_POINTS[outcome]))
    if outcome == "count":
        return 2 * np.exp(_ON_LOG_RATE * np.clip(index, -5, 5))
    if outcome == "censored time":
        return -np.expm1(-_HORIZON * _hazard(index))
    return index


def variance_of(outcome: str, means: Floats) -> float:
    """The denominator of R², from the conditional means of many rows."""
    average, spread = means.mean(axis=0, dtype=float), means.var(axis=0, dtype=float)
    if outcome in (*_CUT_POINTS, "censored time"):
        return float(np.sum(average * (1 - average)))
    return float(spread[0] + (average[0] / np.mean(_EXPOSURES) if outcome == "count" else 1))


def deviance_of(outcome: str, means: Floats, predicted: Floats) -> float:
    """Half the mean deviance of some predictions, for classes or a count."""
    if outcome != "count":
        # In single precision, the largest chances are rounded to one.
        predicted = np.minimum(predicted, 1 - np.finfo(np.float32).eps)
        return float(-np.mean(means * np.log(predicted) + (1 - means) * np.log1p(-predicted)))
    years = np.random.default_rng(0).uniform(*_EXPOSURES, means.shape)
    counts = np.arange(2 * (years * means).max() + 20)
    chances = stats.poisson.pmf(counts, years * means)
    return float((chances * special.kl_div(counts, years * predicted)).sum() / years.sum())


def concordance_of(risks: Floats, predicted: Floats, n_times: int) -> float:
    """The chance that the earlier event has the higher prediction, if hazards are constant.

    Events are seen at so many times until the horizon. One time gives the AUC.
    """
    tie = np.unique(predicted, return_inverse=True)[1]
    surviving = (1 - risks.astype(float)) ** np.linspace(0, 1, n_times + 1)[:, None]
    concordant = pairs = 0.0
    for before, after in pairwise(surviving):
        cases, later = np.bincount(tie, before - after), np.bincount(tie, after)
        concordant += cases @ (np.cumsum(later) - later / 2)
        pairs += cases.sum() * later.sum()
    return float(concordant / pairs)


def draw_outcome(
    outcome: str, index: Floats, noise: Floats, driver: Floats, rng: np.random.Generator
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Its columns, and the arguments of `leftout.fit` that name them.

    The `driver` is a useless column that sets the size of uneven noise, or the censoring.
    """
    uniform = special.ndtr(noise).clip(1e-9, 1 - 1e-9)
    if outcome in _CUT_POINTS:
        y = (uniform[:, None] > 1 - mean_of(outcome, index)).sum(axis=1)
        declared = {"outcome_type": "ordinal"} if outcome == "ordered classes" else {}
        return pd.DataFrame({"y": y}), {"y": "y", **declared}
    if outcome == "count":
        years = rng.uniform(*_EXPOSURES, len(index))
        y = stats.poisson.ppf(uniform, years * mean_of(outcome, index)[:, 0])
        return pd.DataFrame({"y": y, "years": years}), {"y": "y", "exposure": "years"}
    if outcome == "censored time":
        event = -np.log(uniform) / _hazard(index)
        lost = np.minimum(rng.exponential(3 * np.exp(-0.4 * driver)), _END_OF_STUDY)
        table = pd.DataFrame({"time": np.minimum(event, lost), "died": (event <= lost) * 1})
        return table, {"y": leftout.Survival("time", "died", _HORIZON)}
    if outcome == "uneven noise":
        noise = noise * np.exp(0.4 * driver - 0.16)
    elif outcome == "heavy tails":
        noise = _HEAVY_TAILED.ppf(uniform)
    return pd.DataFrame({"y": index + noise}), {"y": "y"}


def _hazard(index: Floats) -> Floats:
    return _HAZARD * np.exp(_ON_LOG_HAZARD * np.clip(index, -8, 8))
