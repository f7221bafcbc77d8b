"""Simulated cohorts whose hazards are known, and what their true risks are worth."""

from collections.abc import Callable
from functools import cache
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

import leftout
from leftout.arrays import Floats

Outcome = Literal["hazard", "odds", "rate"]
HAZARD, HORIZON, THRESHOLDS = 0.07, 5.0, (0.2, 0.4)
SLOPES = {"a": 0.6, "b": 0.3, "c": 0.17, "d": -0.12, "e": 0.0, "f": 0.0, "g": 0.0, "h": 0.0}
"""In 1,000 rows, Cox's model finds the last two real columns about 75% and 50% of the time."""
_COVARIANCE = 0.3 + 0.7 * np.eye(len(SLOPES))
_MANY = 400_000
_NODES, _WEIGHTS = special.roots_hermitenorm(24)
_LATE, _LAST_ENTRY = 0.6, 3.0
LANDMARKS, _VISITS, _YEARLY_HAZARD = (0.0, 1.0, 2.0), 4, 0.15


def risk_of(index: Floats) -> Floats:
    return -np.expm1(-HAZARD * HORIZON * np.exp(index))


def with_outcome(
    table: pd.DataFrame, index: Floats, outcome: Outcome, rng: np.random.Generator
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Also the arguments of a fit. Censoring depends on the first column."""
    if outcome == "odds":
        return table.assign(y=rng.binomial(1, special.expit(index - 0.8))), {"y": "y"}
    if outcome == "rate":
        years = rng.uniform(0.3, 1, len(table))
        counts = rng.poisson(0.5 * years * np.exp(index))
        return table.assign(y=counts, years=years), {"y": "y", "exposure": "years"}
    time = rng.exponential(np.exp(-index) / HAZARD)
    lost = np.minimum(rng.exponential(10 * np.exp(-0.3 * table.iloc[:, 0])), HORIZON + 0.01)
    table = table.assign(time=np.minimum(time, lost), y=1 * (time <= lost))
    return table, {"y": leftout.Survival("time", "y", HORIZON)}


def linear_columns(n: int, rng: np.random.Generator) -> tuple[pd.DataFrame, Floats]:
    """With their index."""
    # The default method turns the same seed into other rows on another processor.
    cells = rng.multivariate_normal(np.zeros(len(SLOPES)), _COVARIANCE, n, method="cholesky")
    return pd.DataFrame(cells, columns=list(SLOPES)), cells @ list(SLOPES.values())


CURVED_SLOPE = 0.3


def curve_of_age(age: Floats) -> Floats:
    return 0.5 * np.minimum(age**2, 4) + 0.3 * age


def confounded_columns(n: int, rng: np.random.Generator) -> tuple[pd.DataFrame, Floats]:
    """Both the marker and the index are high in the young and in the old."""
    age, own, weight, idle = rng.normal(size=(4, n))
    marker = 0.7 * (np.abs(age) - 0.8) / 0.6 + 0.7 * own
    table = pd.DataFrame({"age": age, "marker": marker, "weight": weight, "idle": idle})
    return table, CURVED_SLOPE * marker + curve_of_age(age) + 0.4 * np.tanh(2 * weight) - 0.5


@cache
def true_curves() -> dict[str, Callable[[Floats], Floats]]:
    """Each less its mean."""
    centre = curve_of_age(np.random.default_rng(0).normal(size=10 * _MANY)).mean()
    return {
        "age": lambda age: curve_of_age(age) - centre,
        "marker": lambda marker: CURVED_SLOPE * marker,
        "weight": lambda weight: 0.4 * np.tanh(2 * weight),
        "idle": np.zeros_like,
    }


def worth(predicted: Floats, index: Floats) -> dict[str, float]:
    """The C-index and the net benefits of some risks, expected over the events of these rows.

    Of two people, the one with the hazard `h` is first with a chance of `h` over their sum.
    """
    risk, own, pairs, concordant = risk_of(index), np.exp(index), 0.0, 0.0
    for shift in range(1, 6):
        other, theirs = np.roll(own, shift), np.roll(predicted, shift)
        either = risk_of(np.log(own + other))
        ranked_first = (np.sign(predicted - theirs) + 1) / 2
        concordant += either @ ((ranked_first * own + (1 - ranked_first) * other) / (own + other))
        pairs += either.sum()
    benefits = {
        f"net_benefit {one}": np.mean((predicted >= one) * (risk - one)) / (1 - one)
        for one in THRESHOLDS
    }
    return {"c_index": concordant / pairs, **benefits}


def _given_the_rest(table: pd.DataFrame, index: Floats, term: str) -> Floats:
    """Rows by nodes: the index, with this column at its conditional law."""
    at = list(SLOPES).index(term)
    precision = np.linalg.inv(_COVARIANCE)[at]
    own = table.to_numpy() @ precision / precision[at]
    return index[:, None] + SLOPES[term] * (_NODES / np.sqrt(precision[at]) - own[:, None])


@cache
def true_added_value(term: str) -> dict[str, float]:
    table, index = linear_columns(_MANY, np.random.default_rng(0))
    reduced = np.average(risk_of(_given_the_rest(table, index, term)), 1, _WEIGHTS)
    with_all, without = worth(risk_of(index), index), worth(reduced, index)
    return {name: with_all[name] - without[name] for name in with_all}


def entering_late(n: int, rng: np.random.Generator) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Those who have their event before they would enter are never seen."""
    table, arguments = with_outcome(*linear_columns(2 * n, rng), "hazard", rng)
    table["entry"] = rng.uniform(0, _LAST_ENTRY, 2 * n) * (rng.random(2 * n) < _LATE)
    seen = table[table.time > table.entry].head(n).reset_index(drop=True)
    return seen, arguments | {"y": leftout.Survival("time", "y", HORIZON, start="entry")}


@cache
def importance_after_late_entry(term: str) -> float:
    """Among people who have the columns of those that were seen."""
    table, index = linear_columns(_MANY, np.random.default_rng(0))
    nodes = _given_the_rest(table, index, term)
    first = table.a.to_numpy()[:, None] + (term == "a") * (nodes - index[:, None]) / SLOPES["a"]
    leaving = _LAST_ENTRY * (HAZARD * np.exp(nodes) + np.exp(0.3 * first) / 10)
    weights, risks = _WEIGHTS * (1 - _LATE - _LATE * np.expm1(-leaving) / leaving), risk_of(nodes)
    return _share_explained(risks, np.average(risks, 1, weights)[:, None], weights)


def _share_explained(risks: Floats, reduced: Floats, weights: Floats) -> float:
    mean = np.average(risks, weights=weights)
    return float(np.average(np.square(risks - reduced), weights=weights) / (mean * (1 - mean)))


def _yearly_hazard(age: Floats, marker: Floats) -> Floats:
    return _YEARLY_HAZARD * np.exp(0.6 * age + 0.5 * marker)


def visits(n: int, rng: np.random.Generator) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A row for each subject and year. The marker is drawn anew each year, and some join late."""
    age, (marker, idle) = rng.normal(size=(n, 1)), rng.normal(size=(2, n, _VISITS))
    event, lost = rng.exponential(1 / _yearly_hazard(age, marker)), rng.exponential(8, idle.shape)
    length, year = np.minimum(np.minimum(event, lost), 1), np.arange(_VISITS)
    has_ended = np.cumsum(length < 1, axis=1) - (length < 1) > 0
    cells = {
        "subject": np.arange(n)[:, None],
        "age": age,
        "marker": marker,
        "idle": idle,
        "start": year,
        "stop": year + length,
        "y": 1 * (event == length),
    }
    seen = ~has_ended & (year >= (rng.random((n, 1)) < 0.25))
    table = pd.DataFrame(
        {name: np.broadcast_to(own, seen.shape)[seen] for name, own in cells.items()}
    )
    outcome = leftout.Survival("stop", "y", 1, start="start", landmark=LANDMARKS)
    return table, {"y": outcome, "clusters": "subject"}


@cache
def importance_at_landmarks() -> dict[str, float]:
    """At a landmark, the marker is independent of the age of those who are left."""
    rng = np.random.default_rng(0)
    rows = visits(_MANY, rng)[0].query("start in @LANDMARKS")
    ages = {"marker": rows.age, "age": rows.groupby("start").age.transform(rng.permutation)}
    markers = {"marker": rng.permutation(rows.marker), "age": rows.marker}
    risks = -np.expm1(-_yearly_hazard(rows.age, rows.marker).to_numpy())
    # A second draw is twice as far from the first as their conditional mean is, in squares.
    return {
        term: _share_explained(
            risks,
            -np.expm1(-_yearly_hazard(ages[term], markers[term]).to_numpy()),
            np.ones(len(rows)),
        )
        / 2
        for term in ages
    }
