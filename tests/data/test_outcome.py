import numpy as np
import pandas as pd
import pytest

from leftout import InputError
from leftout.data.outcomes.reading import read_outcome
from leftout.data.prepare import prepare


@pytest.mark.parametrize(
    ("cells", "declared", "kind", "classes", "values"),
    [
        ([10, 2], "auto", "binary", ("2", "10"), [1, 0]),
        ([1.0, 0.0], "binary", "binary", ("0", "1"), [1, 0]),
        ([True, False], "auto", "binary", ("False", "True"), [1, 0]),
        ([True, False], "continuous", "continuous", (), [1, 0]),
        (["yes", "no", "yes ", "YES"], "auto", "binary", ("no", "yes"), [1, 0, 1, 1]),
        (["c", "a", "b"], "auto", "multiclass", ("a", "b", "c"), [2, 0, 1]),
        ([3, 10, 2], "auto", "continuous", (), [3, 10, 2]),
        (["3", "10", "2"], "auto", "continuous", (), [3, 10, 2]),
        ([3, 10, 2], "multiclass", "multiclass", ("2", "3", "10"), [1, 2, 0]),
    ],
)
def test_outcome_types(cells, declared, kind, classes, values):
    outcome = read_outcome(cells * 2, "y", declared)
    assert (outcome.type, outcome.classes, outcome.values.tolist()) == (kind, classes, values * 2)


def test_classes_are_sorted_whatever_the_order_of_the_categories():
    cells = pd.Categorical(["b", "a"] * 2, categories=["c", "b", "a"])
    outcome = read_outcome(cells, "y")
    assert (outcome.classes, outcome.values.tolist()) == (("a", "b"), [1, 0, 1, 0])


@pytest.mark.parametrize(
    ("cells", "declared", "message"),
    [
        ([1, 1, 1], "continuous", "constant"),
        ([0, 0, 1], "auto", "only one row: '1'"),
        ([0, 1, 2] * 2, "binary", "declared binary, but has 3"),
        (["a", "b"] * 2, "continuous", "'a', 'b' in rows 1, 2"),
        ([*range(30), "pending"], "auto", "'pending' in row 31"),
        ([0, 1, np.inf], "multiclass", "infinite"),
        ([0, 1, None, 2], "auto", "missing in row 3"),
        (list(range(101)) * 2, "multiclass", "101 classes"),
    ],
)
def test_bad_outcomes_are_refused(cells, declared, message):
    with pytest.raises(InputError, match=message):
        read_outcome(cells, "y", declared)


def test_a_class_with_no_weight_is_gone(table):
    study = prepare(table, ["a", "b", "c", "c"] * 50, weights=[1, 0, 1, 1] * 50)
    assert (study.outcome.type, study.outcome.classes) == ("binary", ("a", "c"))
    assert study.outcome.values[:3].tolist() == [0, 1, 1]


def test_a_class_that_spells_missing_is_missing_unless_it_is_a_region(table):
    assert prepare(table, ["yes", "no", "no", "?"] * 50).outcome.classes == ("no", "yes")
    assert "NA" in prepare(table, ["EU", "NA", "AS", "AF"] * 50).outcome.classes


@pytest.mark.parametrize(
    ("grades", "no_answer"),
    [
        (["0-499", "500-999", "1,000-9,999", "10,000+"], []),
        (["0-499", "500-999", "1 000-9 999", "10 000+"], []),
        (["1", "2", "3", "4", "5"], ["99"]),
        (["1 poor", "2 fair", "3 good"], ["8 Don't know", "9 Refused"]),
        (["1 day", "2 weeks", "3 months"], []),
    ],
)
def test_grades_have_the_order_of_their_numbers(table, grades, no_answer):
    cells = np.resize([*grades[::-1], *no_answer], 200)
    assert list(prepare(table, cells, outcome_type="ordinal").outcome.classes) == grades


@pytest.mark.parametrize(
    "grades",
    [["3 months", "6 months", "1 year"], ["500", "10k", "50k"], ["500-999", "1.000+", "0-499"]],
)
def test_grades_whose_numbers_may_mislead_are_refused(table, grades):
    with pytest.raises(InputError, match="nothing gives the order"):
        prepare(table, np.resize(grades, 200), outcome_type="ordinal")
