import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, PoissonRegressor, Ridge
from sklearn.tree import DecisionTreeRegressor

import leftout

LINEAR = {"learner": LinearRegression(), "repeats": 1, "n_jobs": 1}


def warnings_of(frame, **options):
    return " ".join(leftout.importance(frame, "y", **LINEAR | options).diagnostics.warnings)


def marks_of(result):
    return {(mark.term, mark.reason, mark.subgroup) for mark in result._annotations.marks}


def test_a_sound_fit_has_no_warning_and_no_mark(linear_table):
    result = leftout.importance(linear_table, "y", **LINEAR)
    assert (result.diagnostics.warnings, marks_of(result)) == ((), set())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"c": lambda f: np.exp(f.y), "b": lambda f: f.y + f.b / 3}, "'c' gives the outcome away"),
        ({"y": lambda f: f.a + f.b}, "together give the outcome away"),
        ({"y": lambda f: f.y > 2.5}, "too few events"),
        ({"y": lambda f: np.exp(2 * f.y)}, "Three rows hold"),
        ({"y": lambda f: f.y.to_numpy()[::-1]}, "no better than by a constant"),
        ({"y": lambda f: f.y + f.c**2}, "'c' could be much better"),
    ],
)
def test_each_warning_names_its_cause(linear_table, change, message):
    with pytest.warns(leftout.ReliabilityWarning):
        assert message in warnings_of(linear_table.assign(**change))


def test_rare_counts_are_too_few_events(linear_table):
    frame = linear_table.assign(y=np.random.default_rng(0).poisson(0.03 * np.exp(linear_table.a)))
    assert "too few events" in warnings_of(frame, outcome_type="count", learner=PoissonRegressor())


def test_a_small_bias_of_one_term_is_a_mark_and_no_warning():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(4000, 2)), columns=["a", "b"])
    frame["y"] = 2 * frame.a + frame.b**2 / 5 + rng.normal(size=4000)
    result = leftout.importance(frame, "y", **LINEAR)
    assert marks_of(result) == {("b", "may be too low", None)}
    assert not result.diagnostics.warnings


def test_a_mark_belongs_to_its_subgroup(linear_table):
    arm = np.where(np.arange(600) % 2, "bent", "straight")
    frame = linear_table.assign(y=linear_table.y + 2 * (arm == "bent") * linear_table.c**2)
    marks = marks_of(leftout.importance(frame, "y", by=arm, **LINEAR))
    assert ("c", "may be too low", "bent") in marks
    assert ("c", "may be too low", "straight") not in marks


@pytest.mark.parametrize("measure", ["r2", "mse"])
@pytest.mark.parametrize("learner", [DecisionTreeRegressor(min_samples_leaf=5), Ridge(2000)])
def test_a_learner_that_a_linear_model_beats_is_told_the_default(linear_table, learner, measure):
    warned = warnings_of(linear_table, learner=learner, measure=measure)
    assert "the linear baseline predicts clearly better" in warned
    assert "omitting `learner=`" in warned


def test_a_single_fold_is_warned_of(linear_table):
    assert "folds=1" in warnings_of(linear_table, folds=1)


def test_too_many_columns_for_the_rows_is_said():
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(120, 41)), columns=[*map(str, range(40)), "y"]
    )
    assert "too little data to learn from 40 columns" in warnings_of(frame, groups=["0"])


class Erratic(LinearRegression):
    """Shrinks its predictions by an amount that depends on the split."""

    def fit(self, X, y):
        super().fit(X, y)
        self.coef_ *= np.random.default_rng(int(abs(y.sum()) * 1000)).uniform(0, 1)
        return self


def test_dependence_on_the_seed_is_marked(linear_table):
    result = leftout.importance(linear_table, "y", learner=Erratic(), folds=2, repeats=4)
    assert ("a", "depends on the seed", None) in marks_of(result)
