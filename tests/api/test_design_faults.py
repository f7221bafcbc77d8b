"""A design widens an interval. It does not change what the learners can find."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, special
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score

import leftout

pytestmark = pytest.mark.filterwarnings("ignore::leftout.ReliabilityWarning")


def first_row(X, y, term, **options):
    return leftout.importance(X, y, groups=[term], repeats=1, **options).table().iloc[0]


def test_naming_few_clusters_in_independent_rows_keeps_a_product():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(720, 70))).add_prefix("x")
    y = 0.7 * X.x8 * X.x61 + X.x2 + rng.normal(size=720)
    row = first_row(X, y, "x8", clusters=np.arange(720) % 12, folds=3)
    assert row.p_value < 0.01
    assert row.conf_low < 0.49 / 2.49 < row.conf_high < 0.4


@pytest.mark.parametrize("design", ["clusters", "order"])
def test_a_level_that_no_column_tells_does_not_hide_an_interaction(design):
    """Calls peak twice on workdays and once at weekends, and average the same."""
    rng, hours = np.random.default_rng(1), np.arange(24 * 7 * 24)
    hour, workday = hours % 24, hours // 24 % 7 < 5
    peaks = np.exp(-((hour[:, None] - [7, 18, 12]) ** 2) / [2, 2, 8])
    busy, free = 4 + 25 * (peaks[:, 0] + peaks[:, 1]), 4 + 25 * peaks[:, 2]
    if design == "clusters":
        labels = hours // (24 * 14)
        level = rng.normal(size=12)[labels]
    else:
        labels, level = hours, signal.lfilter([1], [1, -0.998], rng.normal(size=len(hours)))
    level = np.exp(0.5 * level / level.std())
    y = rng.poisson(np.where(workday, busy, free) * level / level.mean())
    X = pd.DataFrame({"hour": hour, "workday": workday, "noise": rng.normal(size=len(y))})
    row = first_row(X, y, "workday", outcome_type="count", **{design: labels})
    truth = workday.var() * np.mean((busy - free) ** 2) / y.var()
    assert row.estimate == pytest.approx(truth, rel=0.25)


@pytest.mark.parametrize("design", ["folds", "clusters"])
def test_the_auc_credits_a_column_that_is_constant_within_sites(design):
    rng, site = np.random.default_rng(2), np.arange(4000) % 16
    X = pd.DataFrame({"age": rng.normal(size=4000), "beds": np.linspace(-1.5, 1.5, 16)[site]})
    y = rng.random(4000) < special.expit(0.7 * X.age + X.beds)
    truth = roc_auc_score(y, 0.7 * X.age + X.beds) - roc_auc_score(y, X.age)
    row = first_row(X, y, "beds", measure="auc", learner=LogisticRegression(), **{design: site})
    assert row.estimate == pytest.approx(truth, abs=0.03)


@pytest.mark.parametrize("design", ["clusters", "order"])
def test_a_useless_value_for_each_day_does_not_stand_in_for_being_a_workday(design):
    rng, day = np.random.default_rng(3), np.arange(1400) // 10
    X = pd.DataFrame({"workday": day % 7 < 5, "pollen": rng.normal(size=140)[day]})
    y = X.workday + rng.normal(size=1400)
    fit = leftout.fit(X, y, learner=LinearRegression(), repeats=1, **{design: day // 10})
    assert fit.importance().table().conf_low[0] > 0.08
    assert fit.effects("workday").table().estimate.abs()[0] == pytest.approx(1, abs=0.15)
