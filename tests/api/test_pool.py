from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.linear_model import LinearRegression, Ridge

import leftout
from benchmarks import imputation
from leftout import InputError, ReliabilityWarning, Result
from leftout.notices import Cause, Notice

QUICK = {"learner": LinearRegression(), "repeats": 1, "n_jobs": 1}


def analysed(table, outcome="y", **options):
    return leftout.importance(table, outcome, **QUICK | options)


def with_notices(result, *notices):
    return Result(result._estimates, replace(result.diagnostics, notices=notices))


@pytest.fixture(scope="module")
def tables():
    rng = np.random.default_rng(0)
    observed = imputation.with_gaps(imputation.complete_table(400, rng), rng)
    return imputation.imputed_tables(observed, 5, rng)


@pytest.fixture(scope="module")
def results(tables):
    return [analysed(table) for table in tables]


@pytest.fixture(scope="module")
def pooled(results):
    return leftout.pool(results)


def test_gaps_cost_information_in_their_own_columns(pooled, results):
    table = pooled.table().set_index("term")
    assert table.missing_information["medium, gaps"] > 0.1
    assert table.missing_information["medium, gaps"] > table.missing_information["weak"]
    plain = [one.table(interval="plain").estimate for one in results]
    np.testing.assert_allclose(pooled.table(interval="plain").estimate, np.mean(plain, axis=0))
    assert pooled.diagnostics.settings["imputations"] == 5


def test_linear_scores_agree_with_pooled_least_squares(pooled, tables):
    fits = [sm.OLS(one.y, sm.add_constant(one.drop(columns="y"))).fit() for one in tables]
    slopes, within = np.array([one.params for one in fits]), np.mean([f.bse**2 for f in fits], 0)
    between = 1.2 * slopes.var(axis=0, ddof=1)
    t = np.abs(slopes.mean(axis=0)) / np.sqrt(within + between)
    z = stats.norm.isf(stats.t.sf(t, 4 * (1 + within / between) ** 2))
    own = np.sqrt(pooled._estimates.score_tests.linear_statistic)
    # A score test is the more cautious one far from zero, so the strong columns are left aside.
    np.testing.assert_allclose(own[2:], z[3:], rtol=0.2)


def test_files_pool_like_results_and_the_pooled_one_is_saved_whole(pooled, results, tmp_path):
    paths = [tmp_path / f"{number}.leftout" for number in range(len(results))]
    for result, path in zip(results, paths, strict=True):
        result.save(path)
    leftout.pool([str(paths[0]), results[1], *paths[2:]]).save(tmp_path / "pooled.leftout")
    loaded = leftout.load(tmp_path / "pooled.leftout")
    pd.testing.assert_frame_equal(loaded.table(), pooled.table())
    assert loaded.diagnostics == pooled.diagnostics
    with pytest.raises(InputError, match=r"0\.leftout' and .*0\.leftout'.*same table"):
        leftout.pool([paths[0], paths[1], paths[0]])


def test_a_pooled_result_has_every_view(pooled, results, tmp_path):
    assert "5 imputed tables" in pooled.summary()
    assert pooled.ranks().set_index("term").loc["strong", "rank"] == 1
    assert pooled.compare("strong", "useless").p_value[0] < 0.01
    errors = [one.predictiveness().std_error[0] for one in results]
    assert pooled.predictiveness().std_error[0] > np.mean(errors)
    assert (pooled.table(simultaneous=True).conf_high >= pooled.table().conf_high).all()
    pooled.report(tmp_path / "pooled.html")
    assert "Rubin" in (tmp_path / "pooled.html").read_text()


def test_curves_are_pooled_on_one_grid(pooled, results):
    def of(result):
        return next(one for one in result._appraisal.curves if one.term == "medium, gaps")

    curve = of(pooled)
    assert np.polyfit(curve.values, curve.effects, 1)[0] == pytest.approx(0.5, abs=0.15)
    errors = [np.interp(curve.values, of(one).values, of(one).std_errors) for one in results]
    assert (np.array(curve.std_errors) > np.mean(errors, axis=0)).all()


def test_terms_are_matched_by_name(tables):
    groups = {"first": ["strong"], "second": ["weak", "weak, gaps"]}
    backwards = dict(reversed(groups.items()))
    first, second = (analysed(table, groups=groups) for table in tables[:2])
    expected = leftout.pool([first, second]).table()
    found = leftout.pool([first, analysed(tables[1], groups=backwards)]).table()
    pd.testing.assert_frame_equal(found, expected, rtol=1e-3)
    other = analysed(tables[1], groups=groups | {"second": ["weak"]})
    with pytest.raises(InputError, match="columns of term 'second'"):
        leftout.pool([first, other])


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, {"outcome": "strong"}, r"outcome \('y' against 'strong'\)"),
        (lambda t: t.assign(y=t.y**3), {}, "outcome's values"),
        (lambda t: t[::-1], {}, "same order"),
        (lambda t: t[1:], {}, r"number of rows \(400 against 399\)"),
        (lambda t: t.drop(columns="weak"), {}, "columns .only one of them has 'weak'"),
        (None, {"groups": {"strong": ["strong"]}}, "terms .only one"),
        (None, {"measure": "mse"}, r"measure \('r2' against 'mse'\)"),
        (None, {"kind": "marginal"}, "kind of importance"),
        (None, {"clusters": np.arange(400) // 4}, "clusters"),
        (None, {"folds": 3}, r"number of folds \(5 against 3\)"),
        (None, {"random_state": 1}, r"seed .*0 against 1"),
        (None, {"learner": Ridge()}, "estimator"),
    ],
)
def test_results_that_do_not_belong_together_are_refused(tables, results, change, options, message):
    other = analysed(change(tables[1]) if change else tables[1], **options)
    with pytest.raises(InputError, match=f"result 1 and result 2: they differ in .*{message}"):
        leftout.pool([results[0], other])


def test_weights_are_compared_by_their_values(tables):
    weights = np.linspace(1, 2, 400)
    each = [analysed(tables[0], weights=weights), analysed(tables[1], weights=weights[::-1])]
    with pytest.raises(InputError, match="rows' weights"):
        leftout.pool(each)


def test_what_is_no_result_of_one_imputed_table_is_refused(results, pooled, tables):
    first = results[0]
    old = Path(__file__).parents[1] / "results" / "version-1.leftout"
    validation = Result(replace(first._estimates, signed=True), first.diagnostics)
    for given, message in [
        ([], "at least two"),
        ([first], "at least two"),
        (first, "at least two"),
        ([first, first], "same table"),
        ([first, pooled], "already pooled, from 5"),
        ([first, old], "earlier release"),
        ([first, validation], "validation"),
        (tables, "DataFrame"),
        ([first, "absent.leftout"], "Cannot read"),
    ]:
        with pytest.raises(InputError, match=message):
            leftout.pool(given)


def test_each_warning_is_given_once_and_says_how_many_tables_had_it(results):
    giveaway = Notice.of(Cause.GIVEAWAY, ["x1"])
    each = [
        with_notices(results[0], Notice.of(Cause.DOMINANT_ROWS, share=0.41), giveaway),
        with_notices(results[1], Notice.of(Cause.DOMINANT_ROWS, share=0.38)),
    ]
    with pytest.warns(ReliabilityWarning) as caught:
        leftout.pool(each)
    in_both, in_one = (str(one.message) for one in caught)
    assert in_both.startswith("Three rows hold 41%")
    assert "imputed tables" not in in_both
    assert in_one.startswith("Column 'x1' gives")
    assert in_one.endswith("(This was so in 1 of the 2 imputed tables.)")


@pytest.fixture(scope="module")
def fits_with_copies():
    """In all three tables b copies a. In the first two d copies c, and in the third e does."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(400, 6)), columns=list("abcdef"))
    frame = frame.assign(
        y=frame.a + frame.c + frame.f + rng.normal(size=400), site=["p", "q"] * 200
    )

    def with_copy(name):
        noise = 0.05 * rng.normal(size=(2, 400))
        return frame.assign(b=frame.a + noise[0], **{name: frame.c + noise[1]})

    return [leftout.fit(with_copy(name), "y", by="site", **QUICK) for name in "dde"]


def test_the_sets_that_all_tables_have_are_pooled(fits_with_copies):
    each = [one.importance() for one in fits_with_copies]
    assert set(leftout.pool(each[:2]).together().term) == {"a + b", "c + d"}
    with pytest.warns(ReliabilityWarning, match=r"only some .*'c \+ d', 'c \+ e'"):
        pooled = leftout.pool(each)
    # Tables name a set after its leading column, which is b in the second.
    own = [one.together().query("term in ('a + b', 'b + a')").estimate for one in each]
    np.testing.assert_allclose(pooled.together().estimate, np.mean(own, axis=0), rtol=0.02)
    # The terms of the sets that were given up are ranked one by one again, in every subgroup.
    joint, alone = pooled._annotations.with_sets, pooled._estimates
    assert joint.terms[:5] == ("a + b", "c", "d", "e", "f")
    for a, b in zip(joint.families, alone.families, strict=True):
        np.testing.assert_allclose(joint.estimate[a.rows][1:], alone.estimate[b.rows][2:])
        np.testing.assert_allclose(joint.variance[a.rows][1:], alone.variance[b.rows][2:])
    assert "a + b" in pooled.summary()


def test_a_hierarchy_keeps_the_groups_that_all_tables_have(fits_with_copies):
    with pytest.warns(ReliabilityWarning, match="hierarchy differs"):
        pooled = leftout.pool([one.hierarchy() for one in fits_with_copies[1:]])
    table = pooled.table().query("subgroup.isna()").set_index("term")
    assert {"a + b", *"abcdef"} <= set(table.index)
    assert not {"c + d", "c + e"} & set(table.index)
    assert table.parent["a"] == "a + b"
    for term, parent in table.parent.dropna().items():
        assert set(table["columns"][term]) < set(table["columns"][parent])
    assert table.p_value["a + b"] < 0.001
    assert "a + b" in pooled.summary()


def test_predictions_made_elsewhere_are_pooled(tables):
    each = [
        leftout.from_predictions(one.y, one.strong + one["medium, gaps"] / 2, {"m": one.strong})
        for one in tables
    ]
    assert leftout.pool(each).table().missing_information[0] > 0
    with pytest.raises(InputError, match="same table"):
        leftout.pool([each[0], each[0]])


def test_the_benchmarks_truth_is_that_of_least_squares_on_a_long_table():
    n = 100_000
    frame = imputation.complete_table(n, np.random.default_rng(0))
    X, y = frame.drop(columns="y"), frame.y

    def r_squared(own):
        return LinearRegression().fit(own, y).score(own, y)

    losses = [r_squared(X) - r_squared(X.drop(columns=name)) for name in X]
    np.testing.assert_allclose(losses, imputation.true_importance(n), atol=0.003)
    gaps = imputation.with_gaps(frame, np.random.default_rng(1)).isna().mean()
    np.testing.assert_allclose(gaps[gaps > 0], 0.3, atol=0.01)
