import random

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

import leftout
from benchmarks.designs import designs
from benchmarks.oracle import oracle

QUICK = leftout.AugmentedNetwork(steps=300)
NUMBERS = ["estimate", "std_error", "conf_low", "conf_high", "p_value"]


def quick(frame, **options):
    return leftout.importance(frame, "y", **{"learner": QUICK, "repeats": 1} | options).table()


def covers(table, truth):
    return ((table.conf_low <= truth) & (truth <= table.conf_high)).all()


def test_the_seed_decides_the_table_and_the_cores_do_not(linear_table):
    one = quick(linear_table, n_jobs=1)
    pd.testing.assert_frame_equal(quick(linear_table, n_jobs=3), one, check_exact=True)
    assert not quick(linear_table, random_state=1).equals(one)
    assert covers(one, [4 / 9, 1 / 9, 0])


@pytest.mark.parametrize("shift", [5, 1e10])
def test_units_do_not_matter(linear_table, shift):
    rescaled = linear_table.assign(a=linear_table.a * 1e-6 + 3e-4, y=linear_table.y * 1e4 + shift)
    columns = ["estimate", "conf_low", "conf_high"]
    np.testing.assert_allclose(quick(rescaled)[columns], quick(linear_table)[columns], atol=5e-4)


@pytest.mark.parametrize("learner", [QUICK, RandomForestRegressor(3)])
def test_the_global_random_state_is_untouched(linear_table, learner):
    def state():
        return random.getstate(), repr(np.random.get_state())  # noqa: NPY002

    before = state()
    quick(linear_table, learner=learner)
    assert state() == before


def test_the_heart_study(shared):
    heart = pd.read_csv(shared / "data/heart/SAheart.data").drop(columns="row.names")
    singles = list(heart.columns[:-1])
    behavioral = ["tobacco", "alcohol", "typea"]
    groups = {name: [name] for name in singles} | {
        "behavioral": behavioral,
        "biological": [name for name in singles if name not in behavioral],
    }
    table = leftout.importance(heart, "chd", groups=groups).table().set_index("term")
    estimate = table.estimate
    assert (table.conf_low[["famhist", "age", "typea", "tobacco", "ldl"]] > 0).sum() >= 4
    assert estimate["behavioral"] < 0.09 < estimate["biological"] < 0.22
    assert "famhist" in estimate[singles].nlargest(2)


def test_a_column_that_matters_in_one_subgroup_only(linear_table):
    first = np.arange(600) % 2 == 0
    frame = linear_table.assign(y=linear_table.y - ~first * linear_table.a)
    result = leftout.importance(
        frame, "y", groups=["a"], by=np.where(first, "p", "q"), learner=QUICK, repeats=1
    )
    local = result.table().iloc[1:]
    assert local.subgroup.tolist() == ["p", "q"]
    assert covers(local, [4 / 9, 0])
    assert result.compare_subgroups().p_value.iloc[0] < 0.001


def test_a_subgroup_defined_by_the_column_that_is_left_out(linear_table):
    """Within either half, a keeps the variance of a half-normal."""
    within = 1 - 2 / np.pi
    local = quick(linear_table, groups=["a"], by=(linear_table.a > 0).to_numpy()).iloc[1:]
    assert covers(local, within / (within + 1.25))
    assert (local.std_error < 0.08).all()


def test_an_outcome_that_depends_only_on_a_cell_being_missing(linear_table):
    rng = np.random.default_rng(1)
    missing = rng.random(600) < 0.5
    frame = linear_table.assign(
        a=linear_table.a.mask(missing), y=2 * missing + rng.normal(size=600)
    )
    table = quick(frame)
    assert covers(table, [0.5, 0, 0])
    assert table.conf_low[0] > 0.35


@pytest.mark.parametrize("learner", [QUICK, LinearRegression()])
def test_a_normal_range_is_in_the_columns_own_units(linear_table, learner):
    """Normal values go unrecorded, so only the right range restores the column."""
    lab = 100 + 10 * linear_table.a
    frame = linear_table.assign(a=lab.mask(lab.between(103, 107)))
    right, wrong = (
        quick(frame, learner=learner, normal_ranges={"a": ends}).estimate[0]
        for ends in ((103, 107), (80, 120))
    )
    assert right == pytest.approx(quick(linear_table, learner=learner).estimate[0], abs=0.01)
    assert wrong < right - 0.005


def test_each_kind_answers_its_own_question(linear_table):
    """c is a noisy copy of a, and b is adjusted for."""
    frame = linear_table.assign(c=linear_table.a + linear_table.c)
    truths = {"conditional": [2 / 9, 0], "marginal": [4 / 9, 2 / 9], "shapley": [1 / 3, 1 / 9]}
    for kind, truth in truths.items():
        np.testing.assert_allclose(
            quick(frame, groups=["a", "c"], kind=kind).estimate, truth, atol=0.05
        )


def test_sampled_shapley_values_sum_to_the_total_and_match_the_truth():
    scenario = designs()["correlated-shapley"]
    frame = scenario.draw(2000, np.random.default_rng(0))
    result = leftout.importance(frame, "y", kind="shapley", learner=QUICK, folds=2)
    table = result.table()
    assert table.estimate.sum() == pytest.approx(result.diagnostics.predictiveness)
    assert (abs(table.estimate - list(scenario.truth.values())) < 3 * table.std_error).all()
    assert table.subset_error.max() < 0.002


@pytest.mark.parametrize("name", ["classes", "weighted", "clustered"])
def test_designs_stay_near_the_oracle(name):
    scenario = designs()[name]
    frame = scenario.draw(2000, np.random.default_rng(0))
    table, best = quick(frame, **scenario.options), oracle(scenario, frame)
    assert (abs(table.estimate - best.estimate) < table.std_error).all()


@pytest.mark.parametrize("measure", ["deviance", "auc", "accuracy"])
@pytest.mark.parametrize("kind", ["marginal", "shapley"])
def test_options_combine_and_survive_saving(linear_table, kind, measure, tmp_path):
    rows = np.arange(600)
    result = leftout.importance(
        linear_table.assign(y=linear_table.y > 0, half=rows % 2, site=rows // 6, w=1 + rows % 3),
        "y",
        groups=["a", "c"],
        kind=kind,
        measure=measure,
        learner=LogisticRegression(),
        by="half",
        weights="w",
        clusters="site",
        repeats=1,
    )
    table = result.table()
    assert (table.estimate[table.term == "a"] > 0.05).all()
    assert covers(table[table.term == "c"], 0)
    result.save(tmp_path / "saved.leftout")
    loaded = leftout.load(tmp_path / "saved.leftout")
    pd.testing.assert_frame_equal(loaded.table(), table)
    assert loaded.diagnostics == result.diagnostics


def test_more_columns_than_rows():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(250, 400))
    values[:, 300] = values[:, 200] + values[:, 300]
    y = 2 * values[:, 200] + rng.normal(size=250)
    table = leftout.importance(values, y, learner=QUICK, repeats=1).table()
    assert covers(table[200:201], 0.4)
    assert (table.conf_low > 0).mean() < 0.05
    assert table.term[table.p_adjusted < 0.05].tolist() == ["x200"]


def test_the_smallest_and_emptiest_tables_give_numbers(linear_table):
    frame = linear_table.head(20).assign(b=1.0, c=np.nan)
    for outcome in (frame.y, np.arange(20) < 2):
        table = quick(frame.assign(y=outcome), groups=["a", "b", "c", ["a", "b", "c"]])
        assert np.isfinite(table[NUMBERS]).all(axis=None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "loco"}, "kind"),
        ({"measure": "auc"}, "classes"),
        ({"folds": 0}, "folds"),
        ({"repeats": 2.5}, "repeats"),
        ({"random_state": -1}, "random_state"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"kind": "shapley", "groups": ["a", ["a", "b"]]}, "overlap"),
    ],
)
def test_a_bad_option_is_refused_before_training(linear_table, options, message, monkeypatch):
    monkeypatch.setattr("leftout.learners.crossfit.training_table", None)
    with pytest.raises(leftout.InputError, match=message):
        leftout.importance(linear_table, "y", **options)


def test_the_marginal_resolution_follows_the_marginal_models_noise(linear_table):
    """The full model is nearly exact, but c alone is fitted amid all the outcome's variance."""
    frame = linear_table.assign(y=linear_table.a + linear_table.y / 50)
    assert quick(frame, kind="marginal", learner=LinearRegression()).conf_high[2] > 10 / 600


def test_heavy_weights_on_extreme_rows_are_no_divergence(linear_table):
    linear_table.loc[:19, "y"] += 30
    table = quick(linear_table, weights=np.where(np.arange(600) < 20, 500, 1))
    assert np.isfinite(table[NUMBERS]).all(axis=None)


def test_a_saved_result_quotes_no_cell(linear_table, tmp_path):
    disease = ["flu", "cold"] * 298 + ["Kuru", "Huntington", "FLU", "flu"]
    frame = linear_table.assign(disease=disease)
    leftout.importance(frame, "y", learner=LinearRegression()).save(tmp_path / "saved.leftout")
    saved = (tmp_path / "saved.leftout").read_text()
    assert "2 rare levels" in saved
    assert not [cell for cell in ("Kuru", "Huntington", "FLU") if cell in saved]


@pytest.mark.parametrize(("missing", "weightless"), [(0, 0), (1, 0), (0, 4), (3, 4)])
def test_the_printout_counts_the_rows_that_were_dropped(linear_table, missing, weightless):
    frame = linear_table.assign(y=linear_table.y.where(linear_table.index >= missing))
    weights = 1.0 * (frame.index < 600 - weightless)
    result = leftout.importance(frame, "y", weights=weights, learner=LinearRegression(), repeats=1)
    printed, count = " ".join(str(result).split()), missing + weightless
    assert (f"({count} without an outcome or a weight dropped)" in printed) == (count > 0)
    assert ("dropped" in printed) == (count > 0)
