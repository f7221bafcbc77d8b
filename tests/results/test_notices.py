from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import leftout
from leftout.arguments import on_the_command_line
from leftout.notices import Cause, Notice, merged
from leftout.results.text.notices import _DECISIONS, _WARNINGS, sentence

LINEAR = {"learner": LinearRegression(), "n_jobs": 1, "repeats": 1}


def test_every_cause_is_either_a_decision_or_a_warning():
    assert sorted([*_DECISIONS, *_WARNINGS]) == sorted(Cause)


def test_one_cause_gives_one_notice_and_the_whole_stands_for_its_subgroups():
    few = Notice.of(Cause.FEW_ROWS, n_rows=30, enough=100)
    in_a, in_b = (replace(few, subgroups=(label,)) for label in "ab")
    assert merged([in_a, in_b]) == (replace(few, subgroups=("a", "b")),)
    assert merged([few, in_a]) == (few,)


def test_a_saved_notice_is_worded_for_whoever_opens_it(linear_table, tmp_path):
    table = linear_table.assign(id=np.arange(600) // 2)
    result = leftout.importance(table, "y", **LINEAR)
    result.save(tmp_path / "a.leftout")
    (notice,) = leftout.load(tmp_path / "a.leftout").diagnostics.notices
    assert sentence(notice).endswith("give `clusters=False`.")
    with on_the_command_line():
        assert sentence(notice).endswith("give --independent.")


@pytest.mark.parametrize("name", ["goals away", "{names} {0}"])
def test_a_columns_name_neither_silences_nor_breaks_a_warning(linear_table, name):
    table = linear_table.assign(
        leak=linear_table.y, **{name: np.r_[[-999] * 5, np.ones(595).cumsum() % 9]}
    )
    diagnostics = leftout.importance(table, "y", **LINEAR).diagnostics
    assert repr(name) in diagnostics.decisions[0]
    assert "'leak' gives the outcome away" in diagnostics.warnings[0]


@pytest.mark.parametrize(
    ("design", "is_proved"), [({}, True), ({"clusters": np.arange(600) // 5}, False)]
)
def test_the_methods_claim_a_proof_only_where_there_is_one(
    linear_table, tmp_path, design, is_proved
):
    leftout.importance(linear_table, "y", **design, **LINEAR).report(tmp_path / "a.html")
    assert ("coverage is proved" in (tmp_path / "a.html").read_text()) == is_proved
