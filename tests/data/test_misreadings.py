"""Nothing is set aside, merged or retyped in silence, and what is no data is named."""

import numpy as np
import pandas as pd
import pytest

from leftout import InputError
from leftout.data.columns.changes import changes_made
from leftout.data.prepare import prepare
from leftout.data.sample import ColumnReading
from leftout.notices import Cause, Notice

pytestmark = pytest.mark.filterwarnings("error")
AGES = np.random.default_rng(1).integers(18, 81, 200)


def with_column(table, cells):
    return prepare(table.assign(x=np.resize(np.array(cells, dtype=object), len(table))), "y")


def test_a_clean_table_has_no_changes(table):
    assert changes_made(prepare(table, "y").readings) == []


def test_each_kind_of_change_is_said_with_its_columns(table):
    table = table.assign(
        text=table["age"].astype(str),
        y=["yes", "YES", "no", "no"] * 50,
        rare=["a", "b"] + ["c", "d"] * 99,
        arm_id=[1, 2] * 100,
        flat=1,
        same="a",
        id=range(200),
    )
    assert changes_made(prepare(table, "y").readings) == [
        "Set aside as constant: 'flat', 'same'.",
        "Set aside as an id: 'id'.",
        "Spellings that differ only in case merged: 'y'.",
        "Text read as numbers: 'text'.",
        "Rare levels pooled as '(other)': 'rare'.",
        "Read as labels, being named like an id: 'arm_id'.",
    ]


def test_a_reading_saved_without_its_change_says_nothing():
    assert changes_made([ColumnReading("id", "set aside", 0, "an id")]) == []


@pytest.mark.parametrize(
    ("cells", "n_levels"),
    [
        (["aa", "Aa", "AA"], 3),
        (["AABB", "Aabb", "aabb"], 3),
        (["AbCd", "abcd"], 2),
        (["A", "a", "B"], 3),
        (["CO", "Co"], 2),
        (["Yes", "yes", "NO", "no"], 2),
        (["M", "m", "F"], 2),
        (["New York", "new\xa0york", "Bern"], 2),
    ],
)
def test_case_is_ignored_in_words_but_not_in_symbols(table, cells, n_levels):
    sample = with_column(table, cells)
    assert len(sample.columns[-1].levels) == n_levels
    assert "only in case" in changes_made(sample.readings)[0]


def test_a_column_that_is_set_aside_but_predicts_is_refused(table):
    table["rank"] = (table["y"] + table["dose"] / 2).rank().astype(int)
    for outcome in ("y", np.where(table["y"] > 0, "up", "down")):
        with pytest.raises(
            InputError, match=r"'rank' was set aside as an id.*numeric='rank'.*drop='rank'"
        ):
            prepare(table, outcome)
    assert prepare(table, "y", numeric="rank").columns[-1].name == "rank"
    table["rank"] = np.random.default_rng(0).permutation(table["rank"])
    assert prepare(table, "y").readings[-1].role == "set aside"


@pytest.mark.parametrize("name", ["id", "X", "position"])
def test_the_running_number_of_a_sorted_table_passes(table, name):
    sample = prepare(table.sort_values("y").assign(**{name: range(200)}), "y")
    assert (sample.readings[-1].role, sample.notices) == ("set aside", ())


def test_a_stray_full_stop_makes_no_level(table):
    sample = with_column(table, ["Yes", "No", "No.", "St. Ives", "etc."])
    assert sample.columns[-1].levels == ("No", "St. Ives", "Yes", "etc.")
    assert "full stop" in changes_made(sample.readings)[0]


@pytest.mark.parametrize("cells", [[f"10.0.{k}.7" for k in range(200)], ["1", "1, 3", "2, 4, 5"]])
def test_addresses_and_lists_are_no_numbers(table, cells):
    assert with_column(table, cells).readings[-1].role in ("set aside", "factor")


@pytest.mark.parametrize(
    "form",
    ["{}kg", "{} mg/L", "{}°C", "CHF {}", "({})", "{}*", "{}/80", "~{}", "{} ± 2.1", "{} kg/m^2"],
)
@pytest.mark.parametrize("numbers", [AGES, AGES + 0.5])
def test_numbers_with_something_around_them_are_refused(table, form, numbers):
    with pytest.raises(InputError, match="'x' should hold plain numbers"):
        with_column(table, [form.format(number) for number in numbers])


@pytest.mark.parametrize("cells", [["5mg", "10mg", "20mg"], [f"{k}K" for k in range(20)]])
def test_labels_that_might_be_numbers_are_said_to_be_labels(table, cells):
    (change,) = changes_made(with_column(table, cells).readings)
    assert change == "Read as labels, though they hold numbers: 'x'."


@pytest.mark.parametrize("form", ["E{}.9", "{}-{}", "ward {}", "{}A"])
def test_codes_and_bands_with_digits_stay_factors(table, form):
    assert with_column(table, [form.format(k, k + 4) for k in range(20)]).columns[-1].levels


def with_code(table, values, code):
    return table.assign(x=np.where(np.arange(200) < 6, code, values))


@pytest.mark.parametrize(
    ("values", "code"),
    [(AGES, -99), (AGES, -1), (AGES, 999), (AGES - 50.5, -999), (AGES % 5 + 1, 99), (AGES % 2, 9)],
)
def test_a_plain_code_is_read_as_missing_unless_the_values_are_real(table, values, code):
    coded, clean = with_code(table, values, code), with_code(table, values, np.nan)
    for outcome in ("y", "x"):
        found, wanted = prepare(coded, outcome), prepare(clean, outcome)
        np.testing.assert_array_equal(found.columns[-1].values, wanted.columns[-1].values)
        np.testing.assert_array_equal(found.outcome.targets, wanted.outcome.targets)
        assert found.notices == (Notice.of(Cause.MISSING_CODES, ["x"], code=str(code)),)
    assert prepare(coded, "y", numeric="x").columns[-1].values[0] == code
    assert prepare(coded, "x", numeric="x").outcome.values[0] == code


def test_codes_at_both_ends_of_many_columns_make_one_notice(table):
    cells = np.r_[[-999] * 4, [9999] * 4, [998] * 3, AGES[11:]]
    sample = prepare(table.assign(a=cells, b=cells[::-1]), "y")
    assert [np.isnan(one.values).sum() for one in sample.columns[-2:]] == [11, 11]
    assert [one.names for one in sample.notices] == [("a", "b")]


@pytest.mark.parametrize(("values", "code"), [(AGES, 99), (AGES % 5 + 1, 9), (AGES, 65535)])
def test_a_value_that_may_be_a_code_is_refused_with_both_readings(table, values, code):
    for outcome in ("y", "x"):
        with pytest.raises(InputError, match=rf"{code} in 6 rows.*missing.*numeric='x'"):
            prepare(with_code(table, values, code), outcome)


@pytest.mark.parametrize(
    "cells",
    [
        [-1, 0, 1],
        [1, 2, 4, 8],
        [1, 2, 3, 6],
        range(10),
        [0] * 10 + list(range(100, 170)),
        [*range(1, 30), 200, 200],
        [*range(20, 81), *range(20, 81), 99] + [50] * 77,
        range(60, 100),
    ],
)
def test_ordinary_values_are_no_codes(table, cells):
    sample = with_column(table, cells)
    assert (sample.notices, np.isnan(sample.columns[-1].values).sum()) == ((), 0)


def test_a_code_is_a_class_where_the_outcome_is_declared_to_have_several(table):
    table["y"] = [9] * 8 + [0, 1] * 96
    assert prepare(table, "y").outcome.classes == ("0", "1")
    assert prepare(table, "y", outcome_type="multiclass").outcome.classes == ("0", "1", "9")


def test_a_row_of_totals_is_refused_and_a_giant_is_not(table):
    table["y"] += 5
    totals = table.drop(70)[["age", "dose", "y"]].sum()
    table.loc[70, totals.index] = totals / 3
    assert not prepare(table, "y").notices
    table.loc[70, totals.index] = totals
    with pytest.raises(InputError, match=r"row 71 .* sums of other rows"):
        prepare(table, "y")


@pytest.mark.parametrize("huge", [1e50, 10**400], ids=["float", "integer"])
def test_huge_numbers_are_refused(table, huge):
    table["x"] = pd.Series([huge, *range(199)], dtype=object)
    for outcome in ("y", "x"):
        with pytest.raises(InputError, match=r"'x' has (values beyond|numbers that are too)"):
            prepare(table, outcome)
