"""Tables with more columns than are left out one by one."""

import numpy as np
import pandas as pd
import pytest

import leftout

pytestmark = pytest.mark.filterwarnings("ignore::leftout.ReliabilityWarning")

N, WIDTH = 240, 130


def wide_fit(X, y, **arguments):
    return leftout.fit(X, y, folds=3, repeats=1, n_jobs=1, **arguments)


def table(seed=0, width=WIDTH):
    """x0 acts along a line, x1 in a U, and x3 with a near copy in x2. Each is worth a quarter."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(N, width))).add_prefix("x")
    X["x2"] = X.x3 + 0.1 * X.x2
    return X, X.x0 + X.x1**2 / 2**0.5 + X.x3 + rng.normal(size=N)


@pytest.fixture(scope="module")
def fit():
    return wide_fit(*table())


def test_marginal_importance_of_every_column_finds_lines_and_u_shapes(fit):
    rows = fit.importance(kind="marginal").table(adjust="bh").set_index("term")
    real = ["x0", "x1", "x2", "x3"]
    assert set(rows.index[rows.p_adjusted < 0.01]) == set(real)
    assert ((rows.conf_low[real] < 0.25) & (rows.conf_high[real] > 0.25)).all()
    assert rows.conf_high.drop(real).median() < 0.1
    assert 0.35 < rows.p_value.drop(real).mean() < 0.65


def test_conditional_importance_credits_no_proxy_and_clears_no_dropped_column(fit, tmp_path):
    result = fit.importance()
    rows = result.table().set_index("term")
    assert list(rows.index) == [f"x{at}" for at in range(WIDTH)]
    assert rows.p_value[["x0", "x1"]].max() < 0.005
    assert rows.p_value[["x2", "x3"]].min() >= 0.005
    # Uniform p-values put 0.6 of these 128 below that level.
    assert (rows.p_value.drop(["x0", "x1"]) < 0.005).sum() <= 1
    assert rows.p_adjusted.drop(["x0", "x1"]).min() > 0.2
    assert rows.estimate[["x2", "x3"]].max() < 0.04
    useless = rows.drop(["x0", "x1", "x2", "x3"])
    assert (useless.p_value == 1).mean() < 0.05
    assert 0.35 < useless.p_value.mean() < 0.65
    # The upper limit of a line that has a z of zero.
    unexplained = 1 - result.diagnostics.predictiveness
    assert useless.conf_high.min() > unexplained * 1.96**2 / N
    result.save(tmp_path / "saved.leftout")
    pd.testing.assert_frame_equal(leftout.load(tmp_path / "saved.leftout").table(), result.table())


def test_overlapping_sets_and_single_columns_mix_in_one_marginal_table(fit):
    groups = {"pair": ["x0", "x1"], "copies": ["x2", "x3", "x1"]}
    groups |= {f"x{at}": [f"x{at}"] for at in range(WIDTH)}
    rows = fit.importance(groups, kind="marginal").table().set_index("term")
    alone = fit.importance(kind="marginal").table().set_index("term")
    assert rows.estimate[alone.index].to_numpy() == pytest.approx(alone.estimate)
    assert rows.estimate[["pair", "copies"]].to_numpy() == pytest.approx(0.5, abs=0.15)


def test_marginal_importance_is_adjusted_for_the_columns_in_no_group(fit):
    groups = [f"x{at}" for at in range(WIDTH) if at != 3]
    rows = fit.importance(groups, kind="marginal").table().set_index("term")
    assert set(rows.index[rows.p_adjusted < 0.05]) == {"x0", "x1"}
    assert rows.conf_low["x0"] < 0.25 < rows.conf_high["x0"]
    few = fit.importance(groups[:45], kind="marginal").table().set_index("term")
    assert set(few.index[few.p_adjusted < 0.05]) == {"x0", "x1"}


def test_a_set_of_many_weak_columns_is_not_declared_useless():
    X = table(1)[0]
    weak = [f"x{at}" for at in range(10, 70)]
    y = X[weak].sum(axis=1) / 60**0.5 + 1.5 * np.random.default_rng(2).normal(size=N)
    row = wide_fit(X, y).importance({"weak": weak}).table().iloc[0]
    assert row.conf_low < 1 / (1 + 1.5**2) < row.conf_high


def test_screening_never_sees_the_held_out_rows():
    X, _ = table(3, width=1000)
    noise = np.random.default_rng(4).normal(size=N)
    predicted = wide_fit(X, noise).predictions().iloc[:, 0]
    assert -0.12 < 1 - np.mean((noise - predicted) ** 2) / noise.var() < 0.02


def test_no_prediction_depends_on_a_hidden_cell(fit):
    X, _ = table(5)
    hidden = ["x0", "x3", "x7"]
    changed = X.assign(**dict.fromkeys(hidden, 1e6))
    pd.testing.assert_frame_equal(fit.predict(X, hidden), fit.predict(changed, hidden))
    cross_fit, masks = fit._fit, np.isin(np.arange(WIDTH), [0, 3, 7])[None]
    model, rows = cross_fit._models[0], cross_fit.table.inputs
    altered = rows.with_values(np.where(masks[0, rows.owner], np.float32(1e6), rows.values))
    assert np.array_equal(*(model.predict(one, masks) for one in (rows, altered)))


@pytest.mark.parametrize("kind", ["classes", "count", "survival"])
def test_every_outcome_gets_marginal_importances_of_factors_and_gaps(kind):
    rng = np.random.default_rng(6)
    X = table(6, width=44)[0].assign(site=rng.choice(list("abc"), N))
    X.loc[rng.random(N) < 0.2, ["x0", "x5"]] = np.nan
    risk = 1.2 * X.x0.fillna(0) + 2.0 * (X.site == "b")
    arguments, question = {"clusters": np.arange(N) // 2}, {}
    if kind == "classes":
        y = pd.cut(risk + rng.logistic(size=N) / 2, [-9, 0, 1.5, 19], labels=list("lmh")).astype(
            str
        )
        question = {"measure": "auc", "by_class": True}
    elif kind == "count":
        y, arguments = rng.poisson(np.exp(risk / 2)), {"outcome_type": "count"}
        question = {"measure": "deviance"}
    else:
        time, end = rng.exponential(np.exp(-risk)), rng.exponential(4, N)
        X = X.assign(time=np.minimum(time, end), dead=time < end)
        y = leftout.Survival("time", "dead", horizon=[0.3, 1])
    rows = wide_fit(X, y, **arguments).importance(kind="marginal", **question).table()
    assert np.isfinite(rows[["estimate", "conf_high", "p_value"]]).all(axis=None)
    overall = rows.head(45).set_index("term")
    assert set(overall.index[overall.p_adjusted < 0.01]) == {"x0", "site"}
    assert set(overall.estimate.nlargest(2).index) == {"x0", "site"}


def test_the_ridge_finds_a_signal_in_a_direction_of_tiny_variance():
    rng = np.random.default_rng(7)
    signal, common = rng.normal(size=(2, N))
    spectra = common[:, None] + 1e-3 * np.outer(signal, np.linspace(-1, 1, 30))
    spectra += 1e-5 * rng.normal(size=spectra.shape)
    fit = wide_fit(spectra[:200], (signal + 0.1 * rng.normal(size=N))[:200])
    for without in ([], [f"x{at}" for at in range(5)]):
        predicted = fit.predict(spectra[200:], without).iloc[:, 0]
        assert np.abs(predicted - signal[200:]).max() < 0.15


def test_the_slopes_of_all_columns_hold_their_level(fit):
    rows = fit.effects().table().set_index("term")
    assert rows.conf_low["x0"] < 1 < rows.conf_high["x0"]
    useless = rows.drop(["x0", "x1", "x2", "x3"])
    assert ((useless.conf_low > 0) | (useless.conf_high < 0)).mean() < 0.1


def test_missingness_tells_gaps_from_values_among_many_columns():
    X, y = table(8, width=320)
    gaps = np.random.default_rng(9).random((2, N)) < 0.4
    X = X.assign(x0=X.x0.mask(gaps[0]), x300=X.x300.mask(gaps[1]))
    rows = wide_fit(X, y + 2.5 * gaps[1]).missingness().table().set_index("term")
    assert set(rows.index[rows.p_value < 0.01]) == {"x0 (value)", "x300 (missing)"}
    worth = 2.5**2 * 0.24
    assert rows.conf_low["x300 (missing)"] < worth / (4 + worth) < rows.conf_high["x300 (missing)"]
