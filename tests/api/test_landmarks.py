import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

import leftout
from benchmarks.risks import cohorts
from leftout import InputError, Survival
from leftout.data.outcomes.follow_up import FollowUp
from leftout.data.prepare import prepare

QUICK = {"folds": 3, "repeats": 1, "n_jobs": 1}


def visits(n=400):
    return cohorts.visits(n, np.random.default_rng(0))[0]


def test_late_entry_gives_the_risks_from_time_zero():
    table, arguments = cohorts.entering_late(3000, np.random.default_rng(0))
    fit = leftout.fit(table, **arguments, **QUICK)
    truth = cohorts.risk_of(table[list(cohorts.SLOPES)] @ pd.Series(cohorts.SLOPES))
    assert fit.predictions().iloc[:, -1].mean() == pytest.approx(truth.mean(), abs=0.025)
    found = fit.importance(["a"]).table(level=0.99).iloc[0]
    assert found.conf_low < cohorts.importance_after_late_entry("a") < found.conf_high
    columns = table[list(cohorts.SLOPES)].to_numpy()
    cox = sm.PHReg(table.time.to_numpy(), columns, table.y.to_numpy(), table.entry.to_numpy()).fit()
    ratio = fit.effects("a", scale="ratio").table().estimate[0]
    assert np.log(ratio) == pytest.approx(cox.params[0], abs=0.03)


@given(st.integers(0, 1000))
def test_the_product_limit_is_that_of_statsmodels(seed):
    rng = np.random.default_rng(seed)
    time, ended = rng.integers(1, 9, 100) + 0.0, rng.random(100) < 0.6
    follow_up, ends = FollowUp.of(time, 1 * ended, (6.0,), "risk"), np.arange(1, 7.0)
    theirs = sm.SurvfuncRight(time, ended)
    ours = follow_up.risk_sets(ends).product_limit(np.ones(100))[-1]
    assert ours == pytest.approx(theirs.surv_prob[theirs.surv_times <= 6][-1])


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_landmark_is_the_table_that_one_would_make_by_hand(shuffled):
    table = visits()
    last = table.groupby("subject")[["stop", "y"]].transform("last")
    by_hand = (
        table.assign(stop=last.stop - 1, y=last.y)
        .query("start == 1")
        .drop(columns=["start", "subject"])
    )
    table = table.sample(frac=1, random_state=0) if shuffled else table
    ours = prepare(table, Survival("stop", "y", 2, start="start", landmark=1), clusters="subject")
    theirs, order = prepare(by_hand, Survival("stop", "y", 2)), np.argsort(table.index[ours.used])
    assert [one.name for one in ours.columns] == ["age", "marker", "idle"]
    np.testing.assert_allclose(ours.outcome.follow_up.time[order], theirs.outcome.follow_up.time)
    np.testing.assert_array_equal(ours.outcome.targets[order], theirs.outcome.targets)
    np.testing.assert_allclose(ours.columns[1].values[order], theirs.columns[1].values)


def test_stacked_landmarks_meet_the_truth_and_serve_new_rows(tmp_path):
    table, arguments = cohorts.visits(900, np.random.default_rng(0))
    fit = leftout.fit(table, **arguments, **QUICK)
    result = fit.importance()
    found = result.table(level=0.99).set_index("term")
    for term, truth in cohorts.importance_at_landmarks().items():
        assert 0 < found.conf_low[term] < truth < found.conf_high[term]
    assert result.diagnostics.settings["n_clusters"] == table.subject.nunique()
    assert len(fit.predictions()) == table.start.isin(cohorts.LANDMARKS).sum()
    assert "once for each landmark" in repr(result)
    with pytest.raises(InputError, match="landmarks are 0, 1, 2"):
        fit.predict(table)
    new = cohorts.visits(900, np.random.default_rng(1))[0]
    fit.model().save(tmp_path / "a.leftout")
    ours, theirs = (
        one.validate(new).calibration() for one in (fit, leftout.load(tmp_path / "a.leftout"))
    )
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-3)
    assert ours.query("rows == 'new' and statistic == 'intercept'").estimate.abs().max() < 0.3


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("start", 0.5, "overlap in rows {0}, {1} "),
        ("stop", 0.7, "not before the time 'stop' in row {1} "),
        ("y", np.nan, "is missing in row {1} "),
    ],
)
def test_impossible_intervals_are_refused_with_their_rows(column, value, message):
    table = visits().astype({"start": float, "y": float})
    row = table.index[(table.start == 1) & (table.subject.diff() == 0)][0]
    table.loc[row, column] = value
    with pytest.raises(InputError, match=message.format(row, row + 1)):
        prepare(table, Survival("stop", "y", 1, start="start", landmark=1), clusters="subject")


def test_changing_columns_of_late_entrants_need_a_landmark():
    with pytest.raises(InputError, match=r"'marker' changes.*landmark="):
        prepare(visits(), Survival("stop", "y", 2, start="start"), clusters="subject")
    with pytest.raises(InputError, match="Nobody is under observation at the landmark 7"):
        prepare(visits(), Survival("stop", "y", 1, start="start", landmark=7), clusters="subject")


def test_cutting_follow_up_into_rows_changes_nothing():
    table = visits().drop(columns=["marker", "idle"])
    table = table[table.groupby("subject").start.transform("min") == 0]
    cut = prepare(table, Survival("stop", "y", 3, start="start"), clusters="subject")
    whole = prepare(
        table.groupby("subject").last().reset_index(drop=True).drop(columns="start"),
        Survival("stop", "y", 3),
    )
    np.testing.assert_allclose(cut.outcome.follow_up.time, whole.outcome.follow_up.time)
    np.testing.assert_array_equal(cut.outcome.targets, whole.outcome.targets)
