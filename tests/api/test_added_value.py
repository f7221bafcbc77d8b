import docx
import numpy as np
import pandas as pd
import pytest
from dcurves import dca
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sksurv.metrics import brier_score, concordance_index_ipcw
from sksurv.util import Surv

import leftout
from benchmarks.risks import cohorts
from leftout import InputError, Survival
from leftout.results.text.added_value import _row

QUICK = {"folds": 3, "repeats": 1, "n_jobs": 1}
THRESHOLDS = [0.2, 0.4]


def cohort(n, seed):
    """Censoring does not depend on the columns, as the other packages assume."""
    rng = np.random.default_rng(seed)
    columns, index = cohorts.linear_columns(n, rng)
    time, lost = rng.exponential(np.exp(-index) / cohorts.HAZARD), rng.uniform(1, 15, n)
    return columns.assign(time=np.minimum(time, lost), died=time <= lost)


@pytest.fixture(scope="module")
def fit():
    return leftout.fit(cohort(2500, 0), Survival("time", "died", 5), **QUICK)


def test_new_rows_are_scored_as_by_scikit_survival_and_dcurves(fit):
    new = cohort(5000, 1)
    table = fit.added_value(["a"], thresholds=THRESHOLDS, new_rows=new).table().set_index("measure")
    outcome = Surv.from_dataframe("died", "time", new)
    for side, without in ("with", []), ("without", ["a"]):
        risk, ours = fit.predict(new, without).iloc[:, -1], table[side]
        assert ours["c_index"] == pytest.approx(
            concordance_index_ipcw(outcome, outcome, risk, 5)[0], abs=0.003
        )
        assert ours["brier"] == pytest.approx(
            brier_score(outcome, outcome, 1 - risk, 5)[1][0], abs=0.002
        )
        curve = dca(
            new.assign(risk=risk), "died", ["risk"], THRESHOLDS, time=5, time_to_outcome_col="time"
        )
        benefits = curve.query("model == 'risk'").net_benefit.tolist()
        assert ours["net_benefit"].tolist() == pytest.approx(benefits, abs=0.004)


def test_two_classes_are_scored_exactly_as_by_scikit_learn_and_dcurves():
    rng = np.random.default_rng(0)
    table, new = (
        cohorts.with_outcome(*cohorts.linear_columns(600, rng), "odds", rng)[0] for _ in "ab"
    )
    fit = leftout.fit(table, "y", learner=LogisticRegression(), **QUICK)
    added, risk = (
        fit.added_value(["a"], thresholds=THRESHOLDS, new_rows=new),
        fit.predict(new).iloc[:, -1],
    )
    ours = added.table().set_index("measure")["with"]
    assert "c_index" not in ours
    assert ours["auc"] == pytest.approx(metrics.roc_auc_score(new.y, risk), abs=1e-4)
    assert ours["brier"] == pytest.approx(metrics.brier_score_loss(new.y, risk), abs=1e-5)
    assert ours["observed_to_expected"] == pytest.approx(new.y.mean() / risk.mean(), abs=1e-4)
    curves = added.decision_curves()
    theirs = (
        dca(new.assign(risk=risk), "y", ["risk"], curves.threshold.tolist())
        .groupby("model")
        .net_benefit
    )
    np.testing.assert_allclose(curves["with all"], theirs.get_group("risk"), atol=1e-6)
    np.testing.assert_allclose(curves["treat all"], theirs.get_group("all"), atol=1e-6)


def test_held_out_differences_meet_the_truth(fit):
    table = fit.added_value(["a", "e"], thresholds=THRESHOLDS).table(level=0.99)
    judged = table[table.measure.isin(["c_index", "net_benefit"])]
    truths = [*cohorts.true_added_value("a").values(), 0, 0, 0]
    assert pd.Series(truths, judged.index).between(judged.conf_low, judged.conf_high).all()
    assert judged.conf_low.iloc[0] > 0.02
    assert table.query("term == 'a' and measure == 'brier'").conf_high.item() < 0
    importance = fit.importance(["a"], measure="c_index").table()
    assert importance.estimate[0] == pytest.approx(judged.difference.iloc[0], abs=0.002)


def test_added_value_is_saved_drawn_exported_and_reported(fit, tmp_path):
    added = fit.added_value({"<b>both": ["a", "b"]})
    added.save(tmp_path / "a.leftout")
    loaded = leftout.load(tmp_path / "a.leftout")
    pd.testing.assert_frame_equal(loaded.table(), added.table())
    assert repr(loaded) == repr(added)
    assert loaded.plot().axes[0].get_ylabel() == "Net benefit, on held-out rows"
    loaded.export(tmp_path / "a.docx")
    cells = [row.cells[0].text for row in docx.Document(tmp_path / "a.docx").tables[0].rows]
    assert {"C-index", "net benefit at 30%"} <= set(cells)
    loaded.report(tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text()
    assert "Vickers" in page
    assert "<b>both" not in page


def test_competing_causes_weights_clusters_and_horizons_are_served():
    table = cohort(2400, 2)[["a", "e", "time", "died"]]
    table = table.assign(
        died=table.died * (1 + (table.index % 3 == 0)), w=1 + table.index % 2, site=table.index // 4
    )
    outcome, design = (
        Survival("time", "died", [2, 5], cause=1),
        {"weights": "w", "clusters": "site"},
    )
    found = (
        leftout.fit(table, outcome, **design, **QUICK)
        .added_value()
        .table()
        .query("measure == 'c_index'")
    )
    assert found.horizon.tolist() == [2, 5, 2, 5]
    assert (found.conf_low > 0).tolist() == [True, True, False, False]


def test_an_interval_ends_at_perfect_discrimination():
    table = cohort(120, 6)[["a", "time", "died"]]
    found = leftout.fit(table, Survival("time", "died", 1), **QUICK).added_value().table(0.9999)
    assert (found.without + found.conf_high)[:2].max() == pytest.approx(1)


@pytest.mark.parametrize("thresholds", [[10, 20], [0], [], "0.1"])
def test_thresholds_are_risks(fit, thresholds):
    with pytest.raises(InputError, match="risks between 0 and 1"):
        fit.added_value(thresholds=thresholds)


def test_a_number_has_no_added_value(linear_table):
    with pytest.raises(InputError, match="needs two classes"):
        leftout.fit(linear_table, "y", learner=LinearRegression()).added_value()


def test_validation_does_without_columns_and_judges_each_centre(fit, tmp_path):
    new = cohort(3000, 3).assign(centre=["north", "south"] * 1500)
    south = new.centre == "south"
    new.loc[south, "a"] = new.a[south].sample(frac=1, random_state=0).to_numpy()
    validation = fit.validate(
        new.drop(columns="b"), groups=["a", "b"], without="b", by="centre", measure="brier"
    )
    table = validation.table()
    assert set(table.term) == {"a"}
    assert validation.diagnostics.settings["adjusted_for"] == list("cdefgh")
    assert "With all columns" not in repr(validation)
    assert (
        table.set_index("subgroup").conf_low["north"]
        > 0
        > table.set_index("subgroup").conf_high["south"]
    )
    outcome, risk = Surv.from_dataframe("died", "time", new), fit.predict(new, "b").iloc[:, -1]
    expected = brier_score(outcome, outcome, 1 - risk, 5)[1][0]
    assert validation.predictiveness().estimate[0] == pytest.approx(expected, abs=0.003)
    slopes = validation.calibration().query("statistic == 'slope'").dropna().set_index("subgroup")
    assert slopes.conf_high["south"] < slopes.conf_low["north"]
    validation.export(tmp_path / "a.md")
    assert "slope" in (tmp_path / "a.md").read_text()


def test_validation_takes_the_horizons_that_the_new_rows_reach():
    fit = leftout.fit(
        cohort(800, 4), Survival("time", "died", [1, 3, 5]), learner=LinearRegression(), **QUICK
    )
    new = cohort(800, 5)
    validation = fit.validate(
        new.assign(time=new.time.clip(upper=3.5), died=new.died & (new.time < 3.5))
    )
    assert validation.table().horizon.dropna().unique().tolist() == [1, 3]
    assert "5" in validation.diagnostics.decisions[0]


@pytest.mark.parametrize(
    ("low", "printed"), [(0.0002, "<0.001 to 0.013"), (-0.0002, "0.000 to 0.013")]
)
def test_a_printed_interval_reaches_zero_only_if_the_true_one_does(low, printed):
    row = {"measure": "auc", "threshold": np.nan, "without": 0.686, "with": 0.691}
    row |= {"difference": 0.005, "conf_low": low, "conf_high": 0.013}
    assert _row(row).cells[-1] == printed
