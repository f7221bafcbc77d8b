import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge

import leftout
from leftout import InputError, ReliabilityWarning


def table(n, seed=0):
    """R² is 0.6: 0.4 from a, 0.15 from b and 0.05 from c."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 6)), columns=["d", "c", "a2", "b", "a", "e"])
    frame["a2"] = frame.a + 0.3 * frame.a2
    mean = frame[["a", "b", "c"]] @ np.sqrt([0.4, 0.15, 0.05])
    return frame.assign(y=mean + 0.4**0.5 * rng.normal(size=n))


def fitted(frame, y="y", learner=None, **how):
    how = {"repeats": 1, "n_jobs": 1} | how
    return leftout.fit(frame, y, learner=learner or LinearRegression(), **how)


@pytest.fixture(scope="module")
def fit():
    return fitted(table(2000))


@pytest.fixture(scope="module")
def path(fit):
    return fit.select()


def test_the_path_has_the_true_order_and_losses(fit, path):
    rows = path.table()
    names = ["size", "term", "cost", "predictiveness", "loss", "loss_high", "stability"]
    assert list(rows) == names
    assert rows.term[1:4].tolist() == ["a", "b", "c"]
    truth = [0.6, 0.2, 0.05, 0, 0, 0, 0]
    assert rows.loss.tolist() == pytest.approx(truth, abs=0.03)
    assert (rows.loss_high >= truth).all()
    assert rows.stability[1:4].tolist() == [1, 1, 1]
    assert rows.predictiveness.iloc[-1] == pytest.approx(fit.check().predictiveness[0])
    assert [len(path.choose(most)) for most in (0.01, 0.1, 0.3, 0.9)] == [3, 2, 1, 0]
    assert "replaced: a by a2." in repr(path)


def test_costs_favour_a_cheap_proxy_and_columns_in_no_group_stay(fit):
    rows = fit.select(["a", "a2", "c", "d"], costs={"a": 50, "c": 2, "d": 0}).table()
    assert [term for term in rows.term[1:] if term != "d"] == ["a2", "c", "a"]
    assert rows.cost.iloc[-1] == 53
    assert rows.predictiveness[0] == pytest.approx(0.15, abs=0.03)


def test_overlapping_groups_count_a_column_once(fit):
    rows = fit.select({"ab": ["a", "a2", "b"], "b": ["b"], "c": ["c"]}, measure="mse").table()
    assert rows.term[1:].tolist() == ["ab", "c", "b"]
    assert rows.predictiveness[1:].tolist() == pytest.approx([0.45, 0.4, 0.4], abs=0.03)
    assert rows.loss[2] == pytest.approx(0, abs=1e-7)


def test_too_few_rows_are_said_plainly_and_the_named_tolerance_is_met():
    path = fitted(table(60)).select()
    with pytest.warns(ReliabilityWarning, match="rows are too few") as caught:
        assert len(path.choose(0.005)) == 6
    least = float(str(caught[0].message).split()[-1].rstrip("."))
    assert len(path.choose(least)) < 6


def test_terms_that_are_all_needed_get_no_warning(fit, recwarn):
    assert fit.select(["b", "c"]).choose(0.01) == ["b", "c"]
    assert not recwarn.list


def test_a_search_through_noise_does_not_flatter_itself():
    values = np.random.default_rng(1).normal(size=(200, 301))
    path = fitted(values[:, 1:], values[:, 0], Ridge(100), folds=3).select()
    rows = path.table()
    assert len(rows) == 301
    assert rows.notna().iloc[1:].all(axis=None)
    assert rows.predictiveness[1:11].max() < 0.02
    assert "No set of these terms is shown to predict" in repr(path)


def test_a_product_that_the_learner_misses_is_kept_and_named():
    frame = table(1000)
    with pytest.warns(ReliabilityWarning, match="misses some signal in 'd', 'e'"):
        path = fitted(frame.assign(y=frame.y + 0.5 * frame.d * frame.e)).select()
    assert {"d", "e"} <= set(path.choose(0.1))


def test_repeats_that_choose_different_terms_are_not_credited_with_both():
    a, b, noise = np.random.default_rng(3).normal(size=(3, 300))
    frame = pd.DataFrame({"a": np.r_[a, b], "b": np.r_[b, a], "y": np.tile(a + b + noise / 9, 2)})
    assert fitted(frame, repeats=4).select().table().predictiveness[1] < 0.55


def test_weights_decide_the_order():
    frame = table(800)
    counts = np.arange(800) < 200
    frame["y"] = np.where(counts, frame.d, frame.e) + frame.c / 3
    assert fitted(frame).select().table().term[1] == "e"
    assert fitted(frame, weights=1 + 30 * counts).select().table().term[1] == "d"


def test_clusters_widen_the_limit():
    frame = table(100).loc[np.repeat(np.arange(100), 6)].reset_index(names="site")
    frame += np.random.default_rng(0).normal(size=frame.shape) * (frame.columns != "site") / 20
    together = fitted(frame, clusters="site").select(["a", "b"])._losses
    apart = fitted(frame.drop(columns="site"), clusters=False).select(["a", "b"])._losses
    assert together.margin(0.95)[0] > 1.7 * apart.margin(0.95)[0]


@pytest.mark.parametrize("kind", ["binary", "multiclass", "ordinal", "count", "survival"])
def test_every_outcome_finds_its_strongest_terms(kind):
    frame, rng = table(500).drop(columns="a2"), np.random.default_rng(0)
    y, how, score = "y", {"outcome_type": kind}, frame.pop("y")
    if kind == "survival":
        time, lost = np.exp(-score), rng.exponential(5, 500)
        y, how = leftout.Survival(np.minimum(time, lost), time <= lost, [0.7, 1.5]), {}
    elif kind == "count":
        frame["y"] = rng.poisson(np.exp(score / 2 + 1))
    else:
        frame["y"] = np.digitize(score, [0] if kind == "binary" else [-0.5, 0.5])
        how["learner"] = LogisticRegression()
    measure = "auc" if kind in ("binary", "survival") else "r2"
    rows = fitted(frame, y, **how).select(measure=measure).table()
    assert rows.term[1:3].tolist() == ["a", "b"]
    assert rows.loss_high[1] > rows.loss[1] > 0.02


@pytest.mark.parametrize(
    ("costs", "message"),
    [({"z": 1}, "'z'"), ({"a": -1}, "from zero up"), ({"a": "9"}, "'a'"), ([1], "must map")],
)
def test_wrong_costs_are_refused(fit, costs, message):
    with pytest.raises(InputError, match=message):
        fit.select(costs=costs)


def test_one_fold_and_a_wrong_tolerance_are_refused(path):
    with pytest.raises(InputError, match="folds=1"):
        fitted(table(100), folds=1).select()
    with pytest.raises(InputError, match="tolerance"):
        path.choose(np.nan)


def test_a_selection_is_saved_exported_plotted_and_reported(path, tmp_path):
    path.save(tmp_path / "path.leftout")
    loaded = leftout.load(tmp_path / "path.leftout")
    pd.testing.assert_frame_equal(loaded.table(0.9), path.table(0.9))
    labels = {"a": "<b>$x^$"}
    path.export(tmp_path / "path.md")
    assert "Loss, at most" in (tmp_path / "path.md").read_text()
    path.report(tmp_path / "path.html", labels=labels)
    assert "&lt;b&gt;$x^$" in (tmp_path / "path.html").read_text()
    line, *_, chosen = path.plot(tolerance=0.01, labels=labels).lines
    assert line.get_ydata().tolist() == path.table().predictiveness.tolist()
    assert list(chosen.get_xdata()) == [3]
