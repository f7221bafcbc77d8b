import lightgbm
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor, VotingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    PolynomialFeatures,
    PowerTransformer,
    SplineTransformer,
)
from sklearn.svm import LinearSVC

import leftout


def test_no_rows_outcome_reaches_the_model_that_predicts_it(linear_table):
    """One nearest neighbour repeats any outcome that it has seen; unseen noise gives R² of -1."""
    noise = linear_table.assign(y=np.random.default_rng(1).normal(size=600))

    def explained(frame, **options):
        result = leftout.importance(frame, "y", learner=KNeighborsRegressor(1), **options)
        return result.diagnostics.predictiveness

    assert explained(noise, folds=1) == pytest.approx(1)
    assert explained(noise, repeats=1) < -0.7
    assert explained(pd.concat([noise, noise], ignore_index=True), repeats=1) < -0.7


def test_a_refitted_line_gives_the_difference_in_least_squares_r2(linear_table):
    def explained(columns):
        features = linear_table[columns]
        return LinearRegression().fit(features, linear_table.y).score(features, linear_table.y)

    groups = ["a", ["a", "b", "c"]]
    result = leftout.importance(
        linear_table, "y", groups=groups, learner=LinearRegression(), folds=1
    )
    whole = explained(["a", "b", "c"])
    np.testing.assert_allclose(
        result.table().estimate, [whole - explained(["b", "c"]), whole], atol=1e-6
    )


def test_a_pipeline_gets_imputed_cells_indicators_and_weights(linear_table):
    frame = linear_table.assign(
        c=linear_table.c.mask(linear_table.y > 1.5), w=np.arange(600) % 3 + 1
    )
    learner = make_pipeline(PolynomialFeatures(1), LinearRegression())
    table = (
        leftout.importance(frame, "y", learner=learner, weights="w", repeats=1)
        .table()
        .set_index("term")
    )
    assert table.conf_low["c"] > 0.05


@pytest.mark.parametrize(
    ("learner", "classes", "message"),
    [
        (LogisticRegression(), False, "classifier"),
        (LinearSVC(), True, "no probabilities"),
        (KNeighborsRegressor(), False, "sample_weight"),
        (LinearRegression, False, "an instance"),
        ("forest", False, "an instance"),
        (leftout.AugmentedNetwork(loss="log"), False, "classes"),
    ],
)
def test_an_unsuitable_learner_is_refused(linear_table, learner, classes, message):
    y = linear_table.pop("y")
    with pytest.raises(leftout.InputError, match=message):
        leftout.importance(
            linear_table, y > 0 if classes else y, learner=learner, weights=1 + y.abs()
        )


@pytest.mark.parametrize(
    "settings",
    [
        {"hidden_layers": (0,)},
        {"hidden_layers": []},
        {"penalty": -1},
        {"fill": "zero"},
        {"steps": 1.5},
    ],
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(leftout.InputError, match=next(iter(settings))):
        leftout.AugmentedNetwork(**settings)


def test_separate_networks_find_the_truth(linear_table):
    learner = leftout.SeparateNetworks(steps=300)
    table = leftout.importance(linear_table, "y", learner=learner, repeats=1).table()
    np.testing.assert_allclose(table.estimate, [4 / 9, 1 / 9, 0], atol=0.05)


def test_a_pipelines_own_imputer_sees_the_missing_cells(linear_table):
    frame = linear_table.assign(a=linear_table.a.mask(np.arange(600) % 5 == 0))
    spoiling = make_pipeline(SimpleImputer(strategy="constant", fill_value=100), LinearRegression())
    assert (
        leftout.importance(frame, "y", learner=spoiling, repeats=1)
        .table(interval="plain")
        .estimate[0]
        < 0.02
    )


@pytest.mark.parametrize("levels", ["from_dtype", []], ids=["numbers", "frame"])
def test_a_refit_gets_the_outcome_as_it_is_and_survives_an_empty_column(linear_table, levels):
    frame = linear_table.assign(y=linear_table.y + 1000, c=np.r_[1.0, np.full(599, np.nan)])
    learner = HistGradientBoostingRegressor(
        loss="poisson", max_iter=30, max_depth=2, categorical_features=levels
    )
    table = leftout.importance(frame, "y", groups=["a", "c"], learner=learner, repeats=1).table()
    np.testing.assert_allclose(table.estimate, [4 / 9, 0], atol=0.08)


@pytest.fixture
def curved_table():
    """Of a variance of 4.25, a explains 1, b 2, and sex a quarter."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1500, 2)), columns=["a", "b"])
    frame["sex"] = rng.choice(["f", "m"], 1500)
    return frame.assign(y=frame.a + frame.b**2 + (frame.sex == "f") + rng.normal(size=1500))


@pytest.mark.parametrize(("curved", "factor"), [("b", "sex"), (2, 3)], ids=["name", "position"])
def test_a_pipeline_finds_its_columns_whichever_is_left_out(curved_table, curved, factor):
    # A constant is set aside, and must still keep its place.
    curved_table.insert(0, "wave", 1)
    steps = [("curve", SplineTransformer(), [curved]), ("levels", OneHotEncoder(), [factor])]
    learner = make_pipeline(ColumnTransformer(steps, remainder="passthrough"), Ridge(0.01))
    table = leftout.importance(curved_table, "y", learner=learner, by="sex", repeats=1).table()
    assert table.estimate[:3].tolist() == pytest.approx(np.array([1, 2, 0.25]) / 4.25, abs=0.04)
    assert table.estimate[table.term == "sex"][1:].abs().max() < 0.005


def test_a_pipeline_that_cannot_read_the_table_is_not_given_other_columns(curved_table):
    selector = ColumnTransformer([("curve", SplineTransformer(), [1])], remainder="passthrough")
    with pytest.raises(leftout.InputError, match="failed on the table's own columns"):
        leftout.importance(curved_table, "y", learner=make_pipeline(selector, Ridge()))


class ForArrays(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.line_ = LinearRegression().fit(X[:, ::-1], y)
        return self

    def predict(self, X):
        return self.line_.predict(X[:, ::-1])


@pytest.mark.parametrize(
    ("learner", "kind", "given"),
    [
        (lightgbm.LGBMRegressor(num_leaves=6, verbose=-1, n_jobs=1), "category", "frame"),
        (HistGradientBoostingRegressor(max_iter=40, categorical_features=["sex"]), "str", "frame"),
        (lightgbm.LGBMRegressor(num_leaves=6, verbose=-1, n_jobs=1), "str", "numbers"),
        (ForArrays(), "str", "numbers"),
    ],
)
def test_an_estimator_gets_the_frame_or_the_user_is_told(curved_table, learner, kind, given):
    frame = curved_table.astype({"sex": kind})
    result = leftout.importance(frame, "y", groups=["sex"], learner=learner, folds=3)
    assert result.diagnostics.settings["learner_settings"]["given"] == [given]
    assert any("array of numbers" in one for one in result.diagnostics.decisions) == (
        given != "frame"
    )
    assert result.table().estimate[0] == pytest.approx(0.25 / 4.25, abs=0.025)


def test_weights_reach_the_members_of_an_ensemble(linear_table):
    def table(learner):
        weights = np.exp(linear_table.y.to_numpy() / 2)
        return leftout.importance(
            linear_table, "y", weights=weights, learner=learner, repeats=1
        ).table()

    ensemble = VotingRegressor([("one", LinearRegression()), ("two", LinearRegression())])
    pd.testing.assert_frame_equal(table(ensemble), table(LinearRegression()))


class NoGaps(LinearRegression):
    """Not scikit-learn's own, so it is offered the frame."""

    def fit(self, X, y):
        super().fit(X, y)
        FITTED_ON.add(type(X))
        return self


FITTED_ON = set()


def test_every_mask_gets_the_same_form_even_if_it_hides_the_only_gaps(linear_table):
    frame = linear_table.assign(c=linear_table.c.mask(linear_table.c > 1))
    leftout.importance(frame, "y", learner=NoGaps(), repeats=1)
    assert {np.ndarray} == FITTED_ON


ONCE = {"repeats": 1, "folds": 3, "n_jobs": 1}


@pytest.fixture
def positive():
    """Four positive columns in different units."""
    rng = np.random.default_rng(0)
    X = np.exp(rng.normal(size=(300, 4)) / 3) * [1, 10, 100, 1000]
    return X, 100 * X[:, 1] / X[:, 2] + rng.normal(size=300)


def ratio(Z):
    return Z[:, [1]] / Z[:, [2]]


@pytest.mark.parametrize(
    "learner",
    [
        Ridge(500),
        make_pipeline(FunctionTransformer(ratio), LinearRegression()),
        make_pipeline(PowerTransformer("box-cox"), LinearRegression()),
        make_pipeline(PCA(2), LinearRegression()),
    ],
)
def test_an_array_gives_scikit_learns_own_predictions_and_serves_any_mask(positive, learner):
    (X, y), folds = positive, np.arange(300) % 3
    fit = leftout.fit(X, y, learner=learner, **ONCE | {"folds": folds})
    expected = cross_val_predict(learner, X, y, cv=PredefinedSplit(folds))
    np.testing.assert_allclose(fit.predictions().y, expected, rtol=1e-5)
    assert fit.predictions(without=[1, 2, 3]).y.std() < 0.2 * y.std()


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame])
def test_a_step_that_indexes_finds_its_columns_whichever_is_left_out(positive, convert):
    learner = make_pipeline(FunctionTransformer(ratio), LinearRegression())
    fit = leftout.fit(convert(positive[0]), positive[1], learner=learner, **ONCE)
    first = "0" if convert is pd.DataFrame else "x0"
    pd.testing.assert_frame_equal(fit.predictions(without=first), fit.predictions())
    assert np.std(fit.predictions().y - positive[1]) < 1.1


def test_a_search_by_groups_gets_the_clusters(positive):
    search = GridSearchCV(Ridge(), {"alpha": [1e-6, 1e12]}, cv=GroupKFold(2))
    fit = leftout.fit(*positive, learner=search, clusters=np.arange(300) // 5, **ONCE)
    assert np.corrcoef(fit.predictions().y, positive[1])[0, 1] > 0.8
    with pytest.raises(leftout.InputError, match="clusters="):
        leftout.fit(*positive, learner=search)


def test_a_fit_keeps_the_table_the_learner_and_the_configuration_of_its_moment(linear_table):
    by_name = ColumnTransformer([("a", "passthrough", ["a"])], remainder="passthrough")
    learner = make_pipeline(SimpleImputer(), by_name, Ridge(1))
    cells = linear_table.to_numpy(copy=True)
    frame = pd.DataFrame(cells, columns=linear_table.columns, copy=False)
    with sklearn.config_context(transform_output="pandas"):
        fit, twin = (leftout.fit(frame, "y", learner=learner, repeats=1, n_jobs=2) for _ in "12")
        before = twin.predictions()
    cells[:] = 0
    learner.set_params(ridge__alpha=1e9)
    pd.testing.assert_frame_equal(fit.predictions(), before)


@pytest.mark.parametrize("learner", [LogisticRegression(), LinearRegression()])
def test_each_cut_point_gets_a_fit_of_its_own(linear_table, learner):
    X, grade = linear_table[["a"]].to_numpy(), np.digitize(linear_table.y, [-2, 2])
    fit = leftout.fit(X, grade, outcome_type="ordinal", learner=learner, folds=1)
    model = sklearn.clone(learner).fit(X, grade > 0)
    above = model.predict_proba(X)[:, 1] if sklearn.base.is_classifier(model) else model.predict(X)
    np.testing.assert_allclose(fit.predictions().iloc[:, 0], 1 - above.clip(0, 1), atol=1e-4)


@pytest.mark.parametrize("selects", [True, False])
def test_new_rows_reach_the_estimator_in_the_form_of_the_fits_own(curved_table, selects):
    levels = ColumnTransformer([("sex", OneHotEncoder(), ["sex"])], remainder="passthrough")
    learner = make_pipeline(levels, LinearRegression()) if selects else LinearRegression()
    fit = leftout.fit(curved_table, "y", learner=learner, folds=1)
    new = curved_table[:5].assign(sex=curved_table.sex.str.upper(), a=curved_table.a.astype(str))
    np.testing.assert_allclose(fit.predict(new.iloc[:, ::-1]), fit.predictions()[:5], rtol=1e-4)
    without = fit.predict(new.drop(columns="sex"), without="sex")
    np.testing.assert_allclose(without, fit.predictions("sex")[:5], rtol=1e-4)
    with pytest.warns(leftout.ReliabilityWarning):
        assert fit.predict(new.assign(sex=["x", *"ffmm"], b=np.nan)).notna().all().all()


def test_a_survival_model_is_refused_with_what_works(linear_table):
    cox = pytest.importorskip("sksurv.linear_model").CoxPHSurvivalAnalysis()
    y = leftout.Survival(np.exp(linear_table.y), linear_table.c > -1, 1)
    with pytest.raises(leftout.InputError, match="ordinary regressor"):
        leftout.importance(linear_table[["a", "b"]], y, learner=cox)
