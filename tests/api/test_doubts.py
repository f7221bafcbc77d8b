import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import leftout


def doubts(frame, **options):
    result = leftout.importance(frame, "y", **{"learner": LinearRegression()} | options)
    return " ".join(result.diagnostics.warnings)


def test_a_sound_fit_raises_no_doubt(linear_table):
    assert doubts(linear_table) == ""


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"c": lambda f: f.a + f.c / 20}, "'a', 'c' hide each other"),
        ({"c": lambda f: np.exp(f.y), "b": lambda f: f.y + f.b / 3}, "'c' gives the outcome away"),
        ({"y": lambda f: f.a + f.b}, "together give the outcome away"),
        ({"y": lambda f: f.y > 2.5}, "too few events"),
        ({"y": lambda f: np.exp(2 * f.y)}, "Three rows hold"),
        ({"y": lambda f: f.y.to_numpy()[::-1]}, "no better than by a constant"),
        ({"y": lambda f: f.y + f.c**2}, "predictions with 'c' could be better"),
    ],
)
def test_each_doubt_names_its_cause(linear_table, change, message):
    with pytest.warns(leftout.ReliabilityWarning):
        assert message in doubts(linear_table.assign(**change))


def test_grouping_near_duplicates_or_adjusting_for_one_settles_the_doubt(linear_table):
    frame = linear_table.assign(c=linear_table.a + linear_table.c / 20)
    assert doubts(frame, groups=[["a", "c"], "b"]) == ""
    assert doubts(frame, groups=["c", "b"]) == ""


def test_overfitting_and_a_single_fold_are_doubted(linear_table):
    assert "could be better" in doubts(
        linear_table, learner=DecisionTreeRegressor(min_samples_leaf=5)
    )
    assert "folds=1" in doubts(linear_table, folds=1)


def test_too_many_columns_for_the_rows_is_said():
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(120, 41)), columns=[*map(str, range(40)), "y"]
    )
    assert "too little data to learn from 40 columns" in doubts(frame, groups=["0"])


class Erratic(LinearRegression):
    """Shrinks its predictions by an amount that depends on the split."""

    def fit(self, X, y):
        super().fit(X, y)
        self.coef_ *= np.random.default_rng(int(abs(y.sum()) * 1000)).uniform(0, 1)
        return self


def test_dependence_on_the_seed_is_doubted(linear_table):
    assert "depends on the seed for 'a'" in doubts(linear_table, learner=Erratic(), folds=2)
