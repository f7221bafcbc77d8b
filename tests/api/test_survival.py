import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from sksurv import metrics
from sksurv.util import Surv

import leftout
from leftout import InputError, Survival
from leftout.api.analysis import untrained
from leftout.data.outcomes.follow_up import FollowUp
from leftout.data.prepare import prepare
from leftout.estimand.measures import MEASURES
from leftout.learners.pseudo_outcomes import of_rows
from leftout.learners.risks import worth_of_events

LINEAR = {"learner": LinearRegression(), "repeats": 1, "n_jobs": 1}


def cohort(n, dependence=0.0, seed=0):
    """The hazard of cause 1 is exp(a) / 2, and that of cause 2 a quarter. `true` is uncensored."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 2)), columns=["a", "z"])
    times = rng.exponential(size=(2, n)) / [np.exp(frame.a) / 2, np.full(n, 0.25)]
    lost = rng.exponential(2.5, n) / np.exp(dependence * (frame.a + frame.z))
    true, cause = times.min(axis=0), 1 + times.argmin(axis=0)
    frame = frame.assign(time=np.minimum(true, lost), code=cause * (true <= lost))
    return frame.assign(event=frame.code > 0), true, cause


def population_of(frame, outcome):
    return untrained(frame, outcome, keep=["a", "z"], folds=2, **LINEAR)[0].population


@pytest.mark.parametrize("target", ["risk", "restricted_mean"])
def test_pseudo_outcomes_recover_what_dependent_censoring_hides(target):
    frame, true, cause = cohort(12_000, dependence=0.5)
    horizons, event_time = np.array([0.4, 1]), np.where(cause == 1, true, np.inf)[:, None]
    hidden = event_time <= horizons if target == "risk" else np.minimum(event_time, horizons)
    population = population_of(frame, Survival("time", "code", horizons, cause=1, target=target))
    pseudo = population.targets
    for rows in (frame.a > 0.5, frame.z > 0.5, frame.a < 0):
        assert pseudo[rows].mean(axis=0) == pytest.approx(hidden[rows].mean(axis=0), abs=0.012)
    squares = (pseudo**2 - population.excess).mean(axis=0)
    assert squares == pytest.approx(np.mean(hidden**2, axis=0), abs=0.006)


def test_a_row_that_outlives_a_huge_modelled_hazard_has_a_modest_pseudo_outcome():
    frame = cohort(1500)[0]
    frame.loc[0, ["a", "time", "code", "event"]] = 8, 2, 0, False
    assert abs(population_of(frame, Survival("time", "event", 1)).targets[0, 0]) < 3


def test_brier_scores_and_auc_agree_with_scikit_survival():
    frame, horizons = cohort(8000)[0], [0.3, 0.6, 1]
    population = population_of(frame, Survival("time", "event", horizons))
    outcome = Surv.from_dataframe("event", "time", frame)
    risks = -np.expm1(-np.outer(np.exp(frame.a) / 2 + 0.25, horizons))
    brier = metrics.brier_score(outcome, outcome, 1 - risks, horizons)[1]
    area = metrics.cumulative_dynamic_auc(outcome, outcome, risks, horizons)[0]
    for measure, expected, tolerance in (("brier", -brier, 0.002), ("auc", area, 0.004)):
        for outputs in (slice(None), slice(0, 1), slice(2, 3)):
            found = MEASURES[measure].evaluate(population.of_outputs(outputs), risks[:, outputs])[0]
            assert found == pytest.approx(expected[outputs].mean(), abs=tolerance)


def as_if_uncensored(follow_up, ends, own, total):
    worths = [worth_of_events(follow_up, ends, power) for power in (1, 2)]
    return of_rows(follow_up, ends, own, total, np.ones_like(own), worths, np.arange(1))


@given(st.integers(0, 1000), st.sampled_from(["risk", "restricted_mean"]))
def test_without_censoring_any_hazards_give_the_outcome_itself(seed, target):
    rng = np.random.default_rng(seed)
    time = rng.exponential(size=200).round(seed % 4)
    follow_up = FollowUp.of(time, rng.integers(1, 3, 200), (0.7, 1.5), target)
    ends = follow_up.step_ends(30)
    event, competing = rng.random((2, 200, len(ends))) / 10
    pseudo = as_if_uncensored(follow_up, ends, event, event + competing)
    np.testing.assert_allclose(pseudo.first, follow_up.outcomes, atol=1e-9)
    np.testing.assert_allclose(pseudo.second, follow_up.outcomes**2, atol=1e-9)


def test_a_restricted_mean_of_coarse_times_needs_only_the_right_hazard_of_events():
    rng = np.random.default_rng(0)
    true, lost = rng.geometric([[0.2], [0.3]], size=(2, 100_000)).astype(float)
    follow_up = FollowUp.of(np.minimum(true, lost), 1 * (true <= lost), (5.0,), "restricted_mean")
    hazards = np.full((100_000, 5), -np.log(0.8))
    found = as_if_uncensored(follow_up, follow_up.step_ends(80), hazards, hazards).first.mean()
    assert found == pytest.approx((1 - 0.8**5) / 0.2, abs=0.015)


def test_several_horizons_come_after_their_average_and_predictions_never_fall():
    frame = cohort(500)[0].drop(columns="code")
    fit = leftout.fit(frame, Survival("time", "event", np.array([1, 0.3, 0.6])), folds=3, **LINEAR)
    table = fit.importance(["a"], measure="brier").table()
    assert table.horizon.tolist() == pytest.approx([np.nan, 0.3, 0.6, 1], nan_ok=True)
    assert table.estimate[0] == pytest.approx(table.estimate[1:].mean())
    alone = leftout.importance(
        frame, Survival("time", "event", 0.6), groups=["a"], measure="brier", folds=3, **LINEAR
    )
    assert table.estimate[2] == pytest.approx(alone.table().estimate[0], abs=0.005)
    risks = fit.predictions()
    assert risks.columns.tolist() == [0.3, 0.6, 1]
    assert (np.diff(risks, axis=1, prepend=0, append=1) >= 0).all()


@pytest.mark.parametrize("target", ["risk", "restricted_mean"])
def test_the_overall_test_has_the_evidence_of_a_cox_model(target):
    """The squared correlation of two scores is the efficiency of one relative to the other."""
    frame = cohort(1500, dependence=0.3)[0]
    outcome = Survival("time", "event", [0.25, 0.5, 1, 2], target=target)
    fit = untrained(frame, outcome, keep=["a", "z"], folds=3, **LINEAR)[0]
    with fit.working() as workers:
        means = fit.predict(np.zeros((1, 2), dtype=bool), workers).held_out[0, 0]
    population = fit.population
    pooled = population.tested_residuals(population.targets - means, means, np.arange(1500))
    ended = frame.event & (frame.time <= 2)
    cox = sm.PHReg(frame.time.clip(upper=2), frame[["a", "z"]], ended).fit()
    assert np.corrcoef(pooled[:, 0], cox.martingale_residuals)[0, 1] ** 2 > 0.85


def test_with_nobody_censored_the_answer_is_the_binary_one():
    frame, true, _ = cohort(400)
    options = {"learner": LinearRegression(), "repeats": 1, "measure": "auc"}
    timed = leftout.importance(frame[["a", "z"]], Survival(true, np.ones(400), 1), **options)
    binary = leftout.importance(frame[["a", "z"]], true <= 1, **options)
    # Only the test differs, since it also knows when each event came.
    ours, theirs = (one.table().drop(columns=["p_value", "p_adjusted"]) for one in (timed, binary))
    pd.testing.assert_frame_equal(ours, theirs)


def test_every_question_takes_a_censored_outcome_with_a_design(tmp_path):
    frame = cohort(900, dependence=0.4)[0].drop(columns="event")
    frame = frame.assign(w=1 + frame.index % 2, site=frame.index // 6, half=frame.index % 3 == 0)
    outcome, design = Survival("time", "code", 1, cause=1), {"weights": "w", "clusters": "site"}
    fit = leftout.fit(frame, outcome, by="half", folds=3, **LINEAR, **design)
    result = fit.importance()
    assert (result.table().p_value < 0.01).tolist() == [True, False, False] * 3
    followed, events = (frame.time > 1).sum(), ((frame.time <= 1) & (frame.code == 1)).sum()
    assert f"By the horizon: {events} events" in repr(result)
    assert f"{followed} still followed" in repr(result)
    assert fit.importance(kind="shapley", measure="auc").table().conf_low[0] > 0.1
    assert fit.hierarchy().table().p_adjusted[0] < 0.001
    assert fit.interactions().table().p_adjusted.min() > 0.05
    assert fit.effects("a").table().conf_low[0] > 0.1
    result.save(tmp_path / "a.leftout")
    leftout.load(tmp_path / "a.leftout").report(tmp_path / "a.html")
    assert "doubly robust" in (tmp_path / "a.html").read_text()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"event": lambda f: f.event + 1}, {}, "'1', '2', and no 0 .*censored="),
        ({"event": lambda f: np.where(f.event, "ill", "well")}, {}, "'ill', 'well'.*censored="),
        ({}, {"cause": 3}, "cause must be a code of 'event'"),
        ({"time": lambda f: f.time.where(f.index != 4, -1)}, {}, "negative in row 5 "),
        ({"time": pd.Timestamp("2020")}, {}, "holds dates. Subtract"),
        ({"time": lambda f: f.time + 2}, {}, "0 events by the horizon"),
    ],
)
def test_bad_follow_up_is_refused_with_its_fix(change, options, message):
    frame = cohort(200)[0].drop(columns="code").assign(**change)
    with pytest.raises(InputError, match=message):
        prepare(frame, Survival("time", "event", 1, **options))


def test_a_refused_horizon_comes_with_one_that_works():
    frame = cohort(200)[0]
    with pytest.raises(InputError, match="still followed") as refusal:
        prepare(frame, Survival("time", "event", 30))
    horizon = float(str(refusal.value).split("horizon of ")[2].split(",")[0])
    assert prepare(frame, Survival("time", "event", horizon)).outcome.follow_up.followed.sum() >= 30


def test_a_censored_time_is_not_taken_for_a_number_silently():
    frame = cohort(200)[0].drop(columns="code")
    with pytest.raises(InputError, match="Survival"):
        prepare(frame, "time")
    assert not prepare(frame.rename(columns={"time": "weight"}), "weight").notices
    with pytest.raises(InputError, match=r"Survival\(y\['time'\], y\['event'\]"):
        prepare(frame[["a"]], Surv.from_dataframe("event", "time", frame))


def test_events_and_horizons_as_people_have_them():
    frame = cohort(300)[0].drop(columns="code")
    plain = prepare(frame, Survival("time", "event", [0.5, 1])).outcome
    typed = frame.assign(
        time=pd.to_timedelta(frame.time * 100, unit="D"), event=np.where(frame.event, "Yes", "No")
    )
    worded = typed.assign(event=np.where(frame.event, "Dead", "Alive"))
    durations = [pd.Timedelta(days=50), np.timedelta64(100, "D")]
    for table, outcome in [
        (typed, Survival("time", "event", durations)),
        (typed, Survival("time", "event", pd.Series([100, 50.0]), cause="Yes")),
        (worded, Survival("time", "event", (50, 100), cause="dead")),
    ]:
        sample = prepare(table, outcome)
        np.testing.assert_array_equal(sample.outcome.targets, plain.targets)
        np.testing.assert_array_equal(sample.outcome.follow_up.lost, plain.follow_up.lost)
        assert not sample.notices
    with pytest.raises(InputError, match="plain numbers, whose unit is unknown"):
        prepare(frame, Survival("time", "event", durations))


@pytest.mark.parametrize(
    "horizon", [[], [1, -1], "5", [1, pd.Timedelta(days=1)], range(1, 30), True]
)
def test_impossible_horizons_are_refused(horizon):
    with pytest.raises(InputError, match="horizon"):
        Survival("time", "event", horizon)


def test_rows_with_a_missing_event_are_counted():
    frame = cohort(200)[0].drop(columns="code")
    frame["event"] = frame.event.astype(float).where(frame.index > 2)
    sample = prepare(frame, Survival("time", "event", 1))
    assert (sample.rows_dropped, len(sample.design)) == (3, 197)
