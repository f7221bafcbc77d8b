"""The risks that the default learner takes from its hazards."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

import leftout
from leftout import InputError, Survival
from leftout.data.outcomes.follow_up import FollowUp
from leftout.data.prepare import prepare
from leftout.estimand.concordance import Incidence, concordance

QUICK = {"folds": 3, "repeats": 1, "n_jobs": 1}


def normal(n, names):
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(n, len(names))), columns=list(names)), rng


def observed(table, time, lost):
    return table.assign(time=np.minimum(time, lost), event=1 * (time <= lost))


def test_low_risks_are_above_zero_and_add_up_to_their_events():
    table, rng = normal(5000, "abc")
    hazard = 0.008 * np.exp(1.2 * table.a + 0.4 * table.b + 0.4 * table.c)
    table = observed(table, rng.exponential(1 / hazard), rng.uniform(1, 12, 5000))
    risk = leftout.fit(table, Survival("time", "event", 5), **QUICK).predictions().iloc[:, -1]
    lowest = risk.nsmallest(500).index
    assert risk.between(0, 1, "neither").all()
    assert 0.5 < risk[lowest].sum() / -np.expm1(-5 * hazard[lowest]).sum() < 2


def test_risks_rise_with_the_horizon_and_sum_to_at_most_one_over_the_causes():
    table, rng = normal(800, "ab")
    rates = np.array([np.full(800, 0.1), np.exp(1.5 * table.a), np.exp(1.5 * table.b)])
    times = rng.exponential(1 / rates)
    table = table.assign(time=times.min(axis=0), event=times.argmin(axis=0))
    horizons, new = np.array([0.3, 1]), 1.3 * table[["a", "b"]]
    fits = [
        leftout.fit(table, Survival("time", "event", horizons, cause=one), **QUICK)
        for one in (1, 2)
    ]
    first, second = (fit.predict(new).to_numpy() for fit in fits)
    assert (np.diff(first, prepend=0) >= 0).all()
    assert (np.diff(first, prepend=0) > 0)[first[:, 0] + second[:, 0] < 0.999].all()
    assert 0.99 < (first + second).max() <= 1 + 1e-6
    total = rates[1:].sum(axis=0)[:, None]
    truth = rates[1][:, None] / total * -np.expm1(-total * horizons)
    assert np.abs(fits[0].predictions().to_numpy() - truth).mean() < 0.045


def test_an_effect_that_ends_is_not_carried_on():
    table, rng = normal(3000, "ab")
    early, clock = 0.25 * np.exp(1.2 * table.a), rng.exponential(size=3000)
    time = np.where(clock < early, clock / early, 1 + (clock - early) / 0.25)
    fit = leftout.fit(
        observed(table, time, rng.uniform(2, 12, 3000)), Survival("time", "event", [1, 4]), **QUICK
    )
    truth = -np.expm1(-np.c_[early, early + 0.75])
    assert np.abs(fit.predictions().to_numpy() - truth).mean() < 0.03


def test_one_censored_row_makes_no_interaction():
    table, rng = normal(3000, "ab")
    died = rng.random(3000) < special.expit(-2 + 1.2 * table.a + 1.2 * table.b)
    table = table.assign(time=np.where(died, rng.uniform(0, 5, 3000), 6), event=1 * died)
    table.loc[table.index[~died][0], "time"] = 4.9
    fit = leftout.fit(table, Survival("time", "event", 5), **QUICK)
    assert fit.interactions([("a", "b")]).table().p_value[0] > 0.01


def test_a_horizon_that_one_site_never_reaches_is_refused_with_the_latest_that_works():
    table, rng = normal(1500, "a")
    table["site"] = rng.choice(["north", "south"], 1500)
    table = observed(table, rng.exponential(8, 1500), np.where(table.site == "north", 2.05, 6))
    with pytest.raises(InputError, match="'site' is 'north'") as refusal:
        prepare(table, Survival("time", "event", 5))
    assert re.search(r"horizon of (\S+) or less", str(refusal.value))[1] == "2"
    assert prepare(table, Survival("time", "event", 2)).outcome.follow_up.is_complete


def test_people_who_all_die_early_are_no_reason_to_refuse():
    table, rng = normal(1500, "a")
    table["stage"] = rng.choice(["early", "late"], 1500)
    time = rng.exponential(np.where(table.stage == "late", 0.5, 8))
    sample = prepare(observed(table, time, rng.uniform(0, 12, 1500)), Survival("time", "event", 5))
    assert not sample.outcome.follow_up.followed[table.stage == "late"].any()


@given(st.integers(0, 1000))
def test_without_censoring_the_c_index_counts_pairs(seed):
    rng = np.random.default_rng(seed)
    time, causes = rng.integers(1, 8, 60) + 0.0, rng.integers(1, 3, 60)
    scores, weights = rng.integers(6, size=60) + 0.0, rng.uniform(0.5, 2, 60)
    happened = FollowUp.of(time, causes, (1.0, 2.0, 3.0, 4.0, 5.0), "risk").outcomes
    incidence = Incidence(happened, np.ones(5, dtype=bool), np.array([5]))
    at = np.where((causes == 1) & (time <= 5), time, np.inf)
    pairs = np.outer(weights, weights) * (at[:, None] < at)
    expected = np.average((np.sign(scores[:, None] - scores) + 1) / 2, weights=pairs)
    assert concordance(incidence, scores, weights)[0] == pytest.approx(expected)


@given(st.integers(0, 1000))
def test_the_influence_on_the_c_index_is_its_derivative_towards_a_row(seed):
    rng = np.random.default_rng(seed)
    scores, weights = rng.normal(size=400), np.full(400, 1 / 400)
    happened = 1.0 * (rng.exponential(np.exp(-scores))[:, None] <= [0.3, 0.6, 1])
    incidence = Incidence(happened, np.zeros(3, dtype=bool), np.array([3]))
    direction = (np.arange(400) == 0) - weights
    up, down = (concordance(incidence, scores, weights + s * direction)[0] for s in (1e-6, -1e-6))
    influence = concordance(incidence, scores, weights)[1]
    assert influence[0] == pytest.approx((up - down) / 2e-6, abs=0.005)
