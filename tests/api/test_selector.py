import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline

from leftout import ImportanceSelector, InputError


@pytest.mark.parametrize("control", ["fdr", "fwer"])
def test_keeps_the_real_columns_in_a_pipeline(linear_table, control):
    y = linear_table.pop("y")
    selector = ImportanceSelector(control=control, learner=LinearRegression())
    pipeline = make_pipeline(selector, LinearRegression()).fit(linear_table, y)
    assert selector.get_feature_names_out().tolist() == ["a", "b"]
    assert pipeline[-1].coef_ == pytest.approx([1, 0.5], abs=0.1)


def test_keeps_whole_groups_and_ungrouped_columns_of_an_array(linear_table):
    values = linear_table.to_numpy()
    for groups, kept in (({"g": [0, 2]}, [True, True, True]), ({"g": [2]}, [True, True, False])):
        selector = ImportanceSelector(groups, learner=LinearRegression())
        assert selector.fit(values[:, :3], values[:, 3]).get_support().tolist() == kept


@pytest.mark.parametrize("settings", [{"alpha": 5}, {"control": "bonferroni"}])
def test_a_bad_setting_is_named(linear_table, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        ImportanceSelector(**settings).fit(linear_table[["a"]], linear_table.y)


def test_integer_codes_are_classes(linear_table):
    """b decides only whether the class is 1, which leaves the mean of the codes unchanged."""
    codes = (linear_table.y > 0).astype(int).mul(2).mask(linear_table.b > 0.5, 1)
    selector = ImportanceSelector(learner=LogisticRegression()).fit(linear_table[["a", "b"]], codes)
    assert selector.result_.diagnostics.settings["outcome_type"] == "multiclass"
    assert selector.get_support().all()


@pytest.mark.parametrize("random_state", [None, np.random.RandomState(0)])
def test_the_random_state_may_be_any_of_scikit_learns(linear_table, random_state):
    selector = ImportanceSelector(alpha=1e-6, learner=LinearRegression(), random_state=random_state)
    y = linear_table.pop("y")
    assert selector.fit(linear_table, y).get_support().tolist() == [True, True, False]


@pytest.mark.parametrize("order", [None, "day"])
def test_dependent_rows_are_allowed_for(linear_table, order):
    drift, noise = lfilter([1], [1, -0.8], np.random.default_rng(1).normal(size=(2, 600)))
    y = linear_table.pop("y") + drift
    X = linear_table.assign(c=noise, day=np.arange(600))
    selector = ImportanceSelector(learner=LinearRegression(), order=order).fit(X, y)
    decisions = selector.result_.diagnostics.decisions
    assert any("in blocks" in one for one in decisions) == (order is None)
    assert selector.get_feature_names_out()[0] == "a"
    assert "day" not in selector.get_feature_names_out()
