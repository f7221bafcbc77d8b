import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from leftout.results.text.formatting import number_format, printable


def test_the_printout_of_a_small_result(make_result):
    result = make_result(score=[5, 3, -np.inf], adjusted_for=["age", "sex"], warnings=["Be wary."])
    assert str(result).splitlines() == [
        "Conditional importance for predicting chd = yes",
        "Each estimate is the fall in R² when the term is left out.",
        "Adjusted for age and sex.",
        "462 rows.",
        "With all columns, the R² (scaled Brier score) is 0.210.",
        "",
        "2 of 3 terms add something that the other columns do not give, after adjusting for "
        "multiple testing.",
        "The largest estimate is that of x0: without it, the R² falls by 0.120 (95% interval "
        "0.081 to 0.159).",
        "Next is x1 at 0.030 (-0.009 to 0.069).",
        "The importance of x2 could still be up to 0.039.",
        "",
        "term  estimate     95% interval       p  adjusted p",
        "x0       0.120   0.081 to 0.159  <0.001      <0.001",
        "x1       0.030  -0.009 to 0.069   0.001       0.003",
        "x2      -0.004  -0.043 to 0.039   1.000       1.000",
        "",
        "p: score test of zero importance; adjusted by Holm.",
        "",
        "Warning: Be wary.",
    ]
    assert "wary" not in result.summary()


@pytest.mark.parametrize(
    ("settings", "options", "phrase"),
    [
        ({}, {"level": 0.975}, "97.5% interval"),
        ({}, {"adjust": "bh"}, "Benjamini-Hochberg"),
        ({}, {"adjust": "none"}, "not adjusted"),
        ({}, {"simultaneous": True}, "all terms together"),
        ({}, {"interval": "plain"}, "too narrow"),
        ({"score": None}, {}, "Wald test"),
        ({"score": [5, 0, 3]}, {"interval": "plain"}, "A small p"),
        ({"measure": "auc"}, {}, "changes the predicted"),
        ({"measure": "accuracy"}, {}, "changes the predicted"),
        ({"measure": "mse"}, {}, "rise in mean squared error"),
        ({"kind": "marginal"}, {}, "only this term is added"),
        ({"folds": 1}, {}, "in sample"),
        ({"weights": "w"}, {}, "weighted by w"),
        ({"subgroups": ["F", "M"]}, {}, "sex = M (100 rows)"),
    ],
)
def test_a_note_appears_when_it_applies_and_not_otherwise(make_result, settings, options, phrase):
    usual = {"score": [5, 0, 0]}
    assert phrase in make_result(**usual | settings).summary(**options)
    assert phrase not in make_result(**usual).summary()


def test_names_stay_text_and_columns_stay_aligned(make_result, awkward_names):
    long_name = "question " * 9 + "end"
    result = make_result([0.1] * 7, terms=[*awkward_names, long_name], warnings=["\x1b[31m"])
    text = str(result)
    assert "\x1b" not in text
    assert all(printable(name) in text for name in [*awkward_names, long_name])
    rows = [line for line in text.splitlines() if line.endswith("<0.001")]
    assert len(rows) == 7
    assert len(set(map(cell_len, rows))) == 1


@given(st.text(st.characters()))
def test_printable_text_is_one_encodable_line(text):
    shown = printable(text + "\x1b\u202e\ud800\n")
    assert shown.endswith(r"\x1b\u202e\ud800\n")
    assert len(shown.encode().decode().splitlines()) == 1


def test_printable_leaves_ordinary_names_alone():
    name = "Größe\u00a0(cm) 年齢 می\u200cرود C:\\data"
    assert printable(name) == name


@given(st.integers(-15, 15))
def test_numbers_keep_their_digits_in_any_unit(exponent):
    unit = 10.0**exponent
    shown = number_format(np.array([2 * unit]))(12.3 * unit)
    assert float(shown.replace(",", "")) == pytest.approx(12.3 * unit, rel=0.005, abs=0)
    assert len(shown) <= 11


def test_showing_a_table_waits_for_neither_jax_nor_matplotlib():
    code = "import sys, leftout.results.io.export; print({'jax', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
