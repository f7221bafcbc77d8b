"""Wide tables with a known truth, on which a weaker engine is confidently wrong."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import leftout

pytestmark = pytest.mark.filterwarnings("ignore::leftout.ReliabilityWarning")

QUICK = {"folds": 3, "repeats": 1}


def genes(rng, n_rows, count):
    return pd.DataFrame(rng.normal(size=(n_rows, count))).add_prefix("g")


@pytest.mark.parametrize("confounder", ["batch dates", "a step", "a cycle"])
def test_a_confounder_with_fine_detail_makes_no_discoveries(confounder):
    rng = np.random.default_rng(0)
    day = rng.integers(360, size=320)
    if confounder == "batch dates":
        shared = np.eye(15)[day // 24]
        day = pd.Timestamp("2023-03-01") + pd.to_timedelta(day // 24 * 5, unit="D")
    else:
        shared = 2.0 * (day > 133) if confounder == "a step" else 1.5 * np.sin(day / 9)
        shared = shared[:, None]
    X = genes(rng, 320, 200) + shared @ rng.normal(size=(shared.shape[1], 200))
    y = shared @ rng.choice([-1, 1], shared.shape[1]) + rng.normal(size=320)
    result = leftout.importance(X.assign(day=day), y, groups=list(X), kind="marginal", **QUICK)
    table = result.table(adjust="bh")
    assert (table.p_adjusted < 0.05).sum() <= 1
    assert (table.p_value < 0.05).mean() < 0.1


def test_a_wave_and_a_product_are_found_and_covered_among_many_columns():
    rng = np.random.default_rng(1)
    X = genes(rng, 500, 600)
    y = 2**0.5 * np.cos(3.3 * X.g77) + X.g400 * X.g5 + X.g599 + rng.normal(size=500)
    table = leftout.importance(X, y, groups=["g77", "g400", "g5"], **QUICK).table()
    assert (table.p_value < 1e-4).all()
    assert ((table.conf_low < 0.25) & (table.conf_high > 0.25)).all()
    assert (table.conf_high - table.conf_low).max() < 0.25


def test_a_product_that_is_too_weak_to_be_found_is_still_under_the_upper_limit():
    rng = np.random.default_rng(2)
    X = genes(rng, 250, 800)
    y = 0.3 * X.g1 * X.g2 + X.g0 + rng.normal(size=250)
    table = leftout.importance(X, y, **QUICK).table().set_index("term")
    assert (table.conf_high[["g1", "g2"]] > 0.09 / 2.09).all()


def test_without_all_of_a_dense_signal_the_prediction_is_nearly_a_constant():
    rng = np.random.default_rng(3)
    X = genes(rng, 1300, 350)
    signal = list(X.columns[::2])
    y = X[signal].sum(axis=1) / len(signal) ** 0.5 + 0.3 * rng.normal(size=1300)
    predicted = leftout.fit(X[:300], y[:300], **QUICK).predict(X[300:], signal).iloc[:, 0]
    assert np.mean((y[300:] - predicted) ** 2) < 1.08 * y[300:].var()


def variants(rng, n_rows, count, carriers, among):
    rows = [rng.choice(among, carriers, replace=False) for _ in range(count)]
    return pd.DataFrame({f"v{at}": np.isin(range(n_rows), own) for at, own in enumerate(rows)})


def test_carriers_whose_outcome_is_only_noisier_are_no_discoveries():
    rng = np.random.default_rng(4)
    X = variants(rng, 400, 600, carriers=7, among=25)
    y = rng.normal(size=400) * np.where(np.arange(400) < 25, 4, 1)
    assert leftout.importance(X, y, kind="marginal", **QUICK).table().p_adjusted.min() > 0.05


def test_variants_with_two_carriers_are_ordinary_input():
    rng = np.random.default_rng(5)
    X = variants(rng, 300, 320, carriers=2, among=300).join(genes(rng, 300, 1))
    row = leftout.importance(X, X.g0 + rng.normal(size=300), groups=["g0"], **QUICK).table().iloc[0]
    assert 0.35 < row.conf_low < 0.5 < row.conf_high


def test_pure_noise_is_called_no_better_than_a_constant_however_many_terms_there_are():
    rng = np.random.default_rng(6)
    result = leftout.importance(genes(rng, 200, 150), rng.normal(size=200), **QUICK)
    assert result.table().p_value.min() < 0.05
    assert any("no better than by a constant" in one for one in result.diagnostics.warnings)


@pytest.mark.parametrize("width", [12, 60])
def test_separable_classes_do_not_widen_the_marginal_intervals_of_noise(width):
    rng, classes = np.random.default_rng(7), np.arange(240) % 4
    X = genes(rng, 240, width)
    X[["g0", "g1", "g2", "g3"]] += 7 * np.eye(4)[classes]
    result = leftout.importance(X, classes, outcome_type="multiclass", kind="marginal", **QUICK)
    assert result.table().conf_high[4:].median() < 0.1


def test_the_upper_limit_allows_for_a_missed_product_of_two_factors():
    """The linear learner misses it all, and no two levels hold more than a fifth of it."""
    rng = np.random.default_rng(0)
    codes = rng.integers(6, size=(1500, 4))
    table = pd.DataFrame(np.array(list("uvwxyz"))[codes], columns=list("abcd"))
    signs = 2 * (codes % 2) - 1
    y = 0.25 * signs[:, 0] * signs[:, 1] + rng.normal(size=1500)
    rows = leftout.importance(table, y, learner=LinearRegression(), repeats=1).table()
    assert (rows.conf_high[:2] > 1 / 17).all()
    assert (rows.conf_high[2:] < 0.04).all()
