import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, LogisticRegression

import leftout
from leftout.regression.splines import places_on, spline_basis
from leftout.settings.findings import CurveSettings

LINEAR = {"learner": LinearRegression(), "repeats": 1, "n_jobs": 1}


def effects_of(frame, columns=None, **options):
    return leftout.fit(frame, "y", **LINEAR | options).effects(columns)


def test_a_curve_and_its_band_are_those_of_least_squares_on_the_spline(linear_table):
    frame = linear_table.assign(y=linear_table.y + np.abs(linear_table.c) / 3)
    curve, cells = effects_of(frame, "c").curves(0.9), frame.c.to_numpy()
    basis = spline_basis(cells, CurveSettings())
    # The last function is the indicator of gaps, of which there are none.
    design = np.column_stack([basis(cells)[:, :-1], frame[["a", "b"]], np.ones(600)])
    contrasts = np.pad(basis(curve.value.to_numpy()) - basis(cells).mean(axis=0), [(0, 0), (0, 2)])
    plain = sm.OLS(frame.y, design).fit(cov_type="HC1").t_test(contrasts)
    assert (np.abs(curve.effect - plain.effect) < plain.sd / 2).all()
    np.testing.assert_allclose(curve.conf_high - curve.effect, 1.645 * plain.sd, rtol=0.15)


def test_bands_cover_curves_of_dependent_columns_even_with_little_noise():
    covered = []
    for seed in range(8):
        a, b, noise = np.random.default_rng(seed).normal(size=(3, 1500))
        b = 0.6 * a + 0.8 * b
        frame = pd.DataFrame({"a": a, "b": b, "y": np.sin(4 * a) + b + noise / 4})
        curve = effects_of(frame, "a", folds=2).curves()
        covered += np.sin(4 * curve.value).between(curve.conf_low, curve.conf_high).tolist()
    assert 0.9 < np.mean(covered) < 0.995


def test_a_mostly_zero_column_has_a_curve(linear_table):
    gain = np.where(np.arange(600) % 30, 0, np.random.default_rng(0).uniform(1, 9, 600))
    curve = effects_of(linear_table.assign(gain=gain, y=linear_table.y + gain), "gain").curves()
    assert len(curve) > 2
    np.testing.assert_allclose(curve.effect, curve.value - gain.mean(), atol=0.8)


def test_a_code_is_a_point_apart_from_the_curve(linear_table):
    days = np.full(600, 999.0)
    days[::15] = np.random.default_rng(0).permutation(np.arange(40) // 2)
    y = linear_table.y + np.where(days < 999, 5 - 0.6 * days, 0)
    effects = effects_of(linear_table.assign(days=days, y=y), "days", numeric="days")
    *line, code = effects.curves().itertuples()
    assert code.value == 999
    expected = [5 - 0.6 * row.value for row in line]
    assert [row.effect - code.effect for row in line] == pytest.approx(expected, abs=0.7)


def test_points_agree_with_slopes_and_keep_their_order(linear_table):
    rng, order = np.random.default_rng(0), ["mild", "moderate", "severe", "fatal"]
    grade, dose = pd.Categorical(rng.choice(order, 600), order, True), rng.integers(2, size=600)
    frame = linear_table.assign(grade=grade, dose=dose, y=linear_table.y + grade.codes + dose)
    effects = effects_of(frame, ["grade", "dose"])
    curves, slopes = effects.curves(), effects.table()
    assert curves.level.dropna().tolist() == order
    levels, numbers = curves.query("term == 'grade' and effect != 0"), ["conf_low", "conf_high"]
    np.testing.assert_allclose(levels[numbers], slopes[numbers][:3], atol=1e-6)
    assert np.diff(curves.effect[-2:]) == pytest.approx(slopes.estimate[3])
    for ax in effects.plot().axes:
        assert len(ax.containers) == 1
        assert ax.containers[0].lines[0].get_linestyle() == "None"


@pytest.mark.parametrize(
    ("twin", "without_curve"),
    [
        (lambda f: f.a + f.c / 30, {"a", "twin"}),
        (lambda f: np.exp(f.a), {"a", "twin"}),
        (lambda f: pd.cut(f.a, [-9, -1, 0, 1, 9]), {"twin"}),
    ],
)
def test_a_copy_has_no_curve_of_its_own_but_shares_a_panel(linear_table, twin, without_curve):
    effects = effects_of(linear_table.assign(twin=twin).drop(columns="c"))
    assert set(effects.curves().term) == {"a", "b", "twin"} - without_curve
    assert "cannot be told from" in repr(effects)
    assert "with twin" in repr(effects)
    assert effects.table().term.tolist()[:3] == ["a", "b", "twin"]
    assert effects.table().term.value_counts()["a"] == 1
    shared = [ax for ax in effects.plot().axes if ax.get_visible()][-1]
    assert shared.get_xlabel() == "a\n(with twin)"
    assert np.polyfit(*shared.lines[-1].get_data(), 1)[0] == pytest.approx(1, abs=0.15)


def test_gaps_bend_neither_slope_nor_curve(linear_table):
    gaps = np.arange(600) % 3 == 0
    frame = linear_table.assign(b=linear_table.b.mask(gaps), y=linear_table.y + 5 * gaps)
    effects = effects_of(frame, "b")
    curve = effects.curves()
    assert effects.table().estimate[0] == pytest.approx(0.5, abs=0.12)
    assert (curve.value / 2).between(curve.conf_low, curve.conf_high).mean() > 0.8


def test_a_slope_says_when_its_curve_turns(linear_table):
    effects = effects_of(linear_table.assign(y=linear_table.y + linear_table.c**2))
    noted = [line[0] for line in repr(effects).splitlines() if line.endswith("rises and falls")]
    assert noted == ["c"]


def test_a_slope_names_the_relative_that_it_holds_fixed(linear_table):
    effects = effects_of(linear_table.assign(high=linear_table.a > 0.3), "a")
    assert "high held fixed" in repr(effects)


def test_a_long_printout_leads_with_the_clearest_slopes(linear_table, tmp_path):
    sites = [f"site {at % 40}" for at in range(600)]
    effects = effects_of(linear_table.assign(site=sites)[["site", "c", "b", "a", "y"]])
    rows = [line.split()[0] for line in repr(effects).splitlines() if " to " in line]
    assert (rows[:2], rows.count("site")) == (["a", "b"], 4)
    effects.export(tmp_path / "all.md")
    assert (tmp_path / "all.md").read_text().count(" against site ") == 39


def test_each_cut_point_and_each_horizon_has_a_curve(linear_table):
    features = linear_table.drop(columns="y")
    grade = pd.qcut(linear_table.y, 3, labels=["low", "mid", "top"])
    options = LINEAR | {"outcome_type": "ordinal", "learner": LogisticRegression()}
    by_cut = leftout.fit(features, grade, **options).effects("a").curves()
    assert by_cut["class"].unique().tolist() == ["above low", "above mid"]
    outcome = leftout.Survival(np.exp(-linear_table.y), np.ones(600), [0.5, 2])
    effects = leftout.fit(features, outcome, **LINEAR).effects("a")
    ends = effects.curves().groupby("horizon").conf_low.last()
    assert ends.index.tolist() == [0.5, 2]
    assert (ends > 0).all()
    assert effects.table().contrast[0] == "per unit, at horizon 0.5"


@given(
    st.integers(20, 600),
    st.floats(0, 0.99),
    st.sampled_from([1e-9, 1, 1e12]),
    st.sampled_from([0, 1, 12]),
)
def test_any_column_gets_a_basis_that_holds_its_line(n, zeros, scale, decimals):
    rng = np.random.default_rng(n)
    cells = scale * np.where(rng.random(n) < zeros, 0, rng.lognormal(size=n).round(decimals))
    basis = spline_basis(cells, CurveSettings())
    functions = np.column_stack([basis(cells), np.ones(n)])
    fitted = functions @ np.linalg.lstsq(functions, cells / scale, rcond=None)[0]
    np.testing.assert_allclose(fitted, cells / scale, atol=1e-6)
    places = places_on(basis, cells, CurveSettings())
    assert ((places >= cells.min()) & (places <= cells.max())).all()
    if decimals == 12:
        assert not np.isin(places, cells[cells != 0]).any()
