import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor

import leftout
from benchmarks.risks import cohorts
from benchmarks.risks.regressions import usual_regression
from leftout import InputError, Survival

LEARNERS = {
    "hazard": LinearRegression(),
    "odds": LogisticRegression(),
    "rate": PoissonRegressor(alpha=0),
}
QUICK = {"folds": 3, "repeats": 1, "n_jobs": 1}


def logarithms(effects):
    table = effects.table().set_index("term")
    return np.log(table[["estimate", "conf_low", "conf_high"]]).assign(std_error=table.std_error)


def linear(outcome, n=1500):
    rng = np.random.default_rng(0)
    columns, index = cohorts.linear_columns(n, rng)
    return cohorts.with_outcome(columns[list("abcde")], index, outcome, rng)


@pytest.mark.parametrize("outcome", LEARNERS)
def test_ratios_are_those_of_the_usual_regression_where_it_is_right(outcome):
    table, arguments = linear(outcome)
    fit = leftout.fit(table, **arguments, learner=LEARNERS[outcome], **QUICK)
    ours, usual = (
        logarithms(fit.effects(scale="ratio")),
        usual_regression(table, list("abcde"), outcome),
    )
    error = (usual.conf_high - usual.conf_low) / 3.92
    assert (abs(ours.estimate - (usual.conf_high + usual.conf_low) / 2) < 0.6 * error).all()
    assert (ours.std_error / error).between(0.95, 1.2).all()


@pytest.mark.parametrize("outcome", LEARNERS)
def test_a_confounder_that_acts_through_a_curve_does_not_bias_the_ratio(outcome):
    rng = np.random.default_rng(0)
    columns, index = cohorts.confounded_columns(2500, rng)
    table, arguments = cohorts.with_outcome(columns, index, outcome, rng)
    effects = leftout.fit(table, **arguments, **QUICK).effects(["marker", "age"], scale="ratio")
    marker = logarithms(effects).loc["marker"]
    assert abs(marker.estimate - cohorts.CURVED_SLOPE) < 2.5 * marker.std_error
    assert (
        usual_regression(table, list(columns), outcome).conf_low["marker"]
        > cohorts.CURVED_SLOPE + 0.1
    )
    curve = effects.curves(level=0.99).query("term == 'age'")
    truth = np.exp(cohorts.true_curves()["age"](curve.value))
    assert truth.between(curve.conf_low, curve.conf_high).mean() > 0.9
    assert curve.effect.max() > 3 * curve.effect.min()


def test_hazard_ratios_are_cause_specific_and_follow_weights_and_clusters():
    table, _ = linear("hazard", 1200)
    table["y"] *= 1 + (table.index % 3 == 0)
    table["weight"] = 1 + 2 * (table.y == 0) * (table.a > 0)
    outcome = Survival("time", "y", cohorts.HORIZON, cause=1)
    how = {"learner": LinearRegression(), **QUICK}
    weighted = logarithms(
        leftout.fit(table, outcome, weights="weight", **how).effects("a", scale="ratio")
    )
    copies = table.loc[table.index.repeat(table.weight)]
    cox = sm.PHReg(
        copies.time.to_numpy(), copies[list("abcde")].to_numpy(), copies.y.to_numpy() == 1
    ).fit()
    assert weighted.estimate["a"] == pytest.approx(cox.params[0], abs=0.05)
    copies = copies.assign(time=copies.time * (1 + 1e-9 * np.arange(len(copies))))
    copied = leftout.fit(
        copies.drop(columns="weight").reset_index(), outcome, clusters="index", **how
    )
    clustered = logarithms(copied.effects("a", scale="ratio"))
    assert clustered.std_error["a"] == pytest.approx(weighted.std_error["a"], rel=0.15)


@pytest.fixture(scope="module")
def fit():
    table, arguments = linear("odds", 800)
    table = table.assign(b=2**table.b, e=np.where(table.e > 0.3, "<i>yes", "no"))
    return leftout.fit(table, **arguments, learner=LogisticRegression(), **QUICK), table


def test_per_gives_units_a_spread_or_a_doubling(fit):
    fit, table = fit
    plain = logarithms(fit.effects(scale="ratio"))
    effects = fit.effects(scale="ratio", per={"a": 10, "b": "doubling", "c": "sd"})
    found = logarithms(effects).estimate
    assert found["a"] == pytest.approx(10 * plain.estimate["a"], rel=1e-3)
    assert found["c"] == pytest.approx(table.c.std() * plain.estimate["c"], rel=1e-3)
    logged = table.assign(b=np.log2(table.b), e=1 * (table.e != "no"))
    usual = usual_regression(logged, list("abcde"), "odds")
    assert found["b"] == pytest.approx((usual.conf_low + usual.conf_high)["b"] / 2, abs=0.05)
    assert effects.table().contrast.tolist()[:2] == ["per 10 units", "per doubling"]


@pytest.mark.parametrize(
    ("per", "message"),
    [
        ({"a": "doubling"}, "'a' has values of zero or less"),
        ({"e": 2}, "'e' is a factor"),
        ({"a": -1}, "a number above zero"),
        ({"q": 1}, "'q'"),
        (10, "per must be 'sd'"),
    ],
)
def test_a_unit_that_means_nothing_is_refused(fit, per, message):
    with pytest.raises(InputError, match=message):
        fit[0].effects(scale="ratio", per=per)


def test_a_number_has_no_ratio(linear_table):
    with pytest.raises(InputError, match="'y' is a number"):
        leftout.fit(linear_table, "y", learner=LinearRegression()).effects(scale="ratio")


def test_ratios_are_saved_drawn_exported_and_reported(fit, tmp_path):
    effects = fit[0].effects(scale="ratio")
    effects.save(tmp_path / "a.leftout")
    loaded = leftout.load(tmp_path / "a.leftout")
    pd.testing.assert_frame_equal(loaded.table(), effects.table())
    assert repr(loaded).startswith("Odds ratios")
    assert "Odds ratio" in loaded.plot().axes[0].get_xlabel()
    assert len(loaded.plot(kind="curves").axes) >= 5
    loaded.export(tmp_path / "a.tex")
    assert f"{effects.table().estimate[0]:.2f}" in (tmp_path / "a.tex").read_text()
    loaded.report(tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text()
    assert "Vansteelandt" in page
    assert "<i>yes" not in page


def test_the_printout_sets_an_indicator_against_zero():
    table, arguments = linear("odds")
    table = table.assign(treated=np.arange(len(table)) % 2)
    fit = leftout.fit(table, **arguments, learner=LEARNERS["odds"], **QUICK)
    printout = str(fit.effects(["treated", "b"], scale="ratio"))
    assert re.search(r"^treated +1 against 0 .*^b +per unit ", printout, re.M | re.S)


def test_another_reference_level_gives_the_same_comparisons():
    table, arguments = linear("odds")
    stage = pd.cut(table.pop("a"), [-np.inf, -0.8, 0.6, np.inf], labels=[1, 2, 3])
    stage = stage.cat.add_categories(4).mask(stage.index < 2, 4)
    fit = leftout.fit(table.assign(stage=stage), **arguments, learner=LEARNERS["odds"], **QUICK)
    usual, chosen = (
        fit.effects("stage", scale="ratio", reference=one) for one in (None, {"stage": 1})
    )
    before, after = (one.table().set_index("contrast").estimate for one in (usual, chosen))
    assert after["2 / 1"] == pytest.approx(1 / before["1 / 2"])
    assert after["3 / 1"] == pytest.approx(before["3 / 2"] / before["1 / 2"])
    curve = chosen.curves().set_index("level").effect
    assert curve[["1", "3"]].tolist() == pytest.approx([1, after["3 / 1"]])
    for wrong, cause in ({"stage": "I"}, "no level"), ({"b": 0}, "a number"), ("stage", "a dict"):
        with pytest.raises(InputError, match=cause):
            fit.effects(reference=wrong)
    with pytest.raises(InputError, match="too few"):
        fit.effects(reference={"stage": 4})
