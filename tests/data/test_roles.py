import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import leftout
from leftout import InputError
from leftout.data.prepare import prepare

pytestmark = pytest.mark.filterwarnings("error")
NAN = np.nan


def read(cells, name="x", dtype=None, n_rows=200, **arguments):
    """Repeat the cells down a column, and return its reading, its values and the notices."""
    rng = np.random.default_rng(0)
    cells = list(cells)
    column = pd.Series([cells[i % len(cells)] for i in range(n_rows)], dtype=dtype)
    table = pd.DataFrame({name: column, "other": rng.normal(size=n_rows)})
    study = prepare(table, rng.normal(size=n_rows), **arguments)
    return study.readings[0], study.columns[0], study.notices


@pytest.mark.parametrize(
    ("name", "cells", "note"),
    [
        ("x", range(1, 201), "row number"),
        ("x", np.random.default_rng(0).permutation(260) + 1000, "row number"),
        ("RecordID", np.random.default_rng(0).integers(10**9, size=200), "id"),
        ("x", [f"P{i}" for i in range(200)], "id"),
        ("x", [f"Seen on ward {i} by the nurse" for i in range(20)] + [None] * 180, "free text"),
        ("x", [3.5], "constant"),
        ("x", ["all", " All"], "constant"),
        ("x", [NAN], "empty"),
        ("x", [None, " "], "empty"),
    ],
)
def test_useless_columns_are_set_aside_unless_named(name, cells, note):
    reading, column, _ = read(cells, name)
    assert (reading.role, column.name) == ("set aside", "other")
    assert note in reading.note
    assert read(cells, name, groups=[name])[1].name == name
    assert read(cells, name, categorical=name)[0].role == "factor"


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("lipid", range(40), "numeric"),
        ("copy number", range(40), "numeric"),
        ("income", np.random.default_rng(0).integers(10**6, size=200), "numeric"),
        ("arm_id", [1, 2, 3], "factor"),
        ("answer", [f"I agree with statement {i}" for i in range(7)], "factor"),
        ("ticked", ["yes", None], "factor"),
        ("band", ["0-9", "10-19", "20-29"], "factor"),
        ("month", ["May", "June"], "factor"),
    ],
)
def test_lookalikes_stay_features(name, cells, role):
    reading, _, notices = read(cells, name)
    assert (reading.role, notices) == (role, ())


@pytest.mark.parametrize(
    ("cells", "dtype", "values"),
    [
        ([" 1.5", "2e3", "NA", "", "?"], None, [1.5, 2000, NAN, NAN, NAN]),
        ([1, None, 3], "Int64", [1, NAN, 3]),
        ([1.5, None, 3], "Float32", [1.5, NAN, 3]),
        ([1.5, NAN, 3], "float16", [1.5, NAN, 3]),
        ([1, None, 2.5, pd.NA], object, [1, NAN, 2.5, NAN]),
        ([1, "2", 2.5], object, [1, 2, 2.5]),
        ([Decimal("1.5"), None, Decimal(2)], object, [1.5, NAN, 2]),
        ([0.0, 1.0], "Sparse[float]", [0, 1]),
    ],
)
def test_numbers_in_any_form(cells, dtype, values):
    reading, column, _ = read(cells, dtype=dtype)
    assert (reading.role, column.levels) == ("numeric", None)
    np.testing.assert_array_equal(column.values[: len(values)], values)


@pytest.mark.parametrize(
    ("cells", "dtype", "levels", "values"),
    [
        (["Yes", "no", "yes ", "yes", None], None, ("no", "yes"), [1, 0, 1, 1, NAN]),
        (["None", "Mild", ""], None, ("Mild", "None"), [1, 0, NAN]),
        ([True, False], None, ("False", "True"), [1, 0]),
        ([True, None, False], "boolean", ("False", "True"), [1, NAN, 0]),
        ([True, None, False], object, ("False", "True"), [1, NAN, 0]),
        ([10, 2], "category", ("2", "10"), [1, 0]),
        (["hi", "lo"], pd.CategoricalDtype(["lo", "unused", "hi"]), ("lo", "hi"), [1, 0]),
    ],
)
def test_factors_in_any_form(cells, dtype, levels, values):
    _, column, _ = read(cells, dtype=dtype)
    assert column.levels == levels
    np.testing.assert_array_equal(column.values[: len(values)], values)


def test_declared_roles_win():
    assert read([10.0, 2.0, NAN], categorical="x")[1].levels == ("2", "10")
    assert read([2, 1], dtype=">i4", categorical="x")[1].levels == ("1", "2")
    assert read(range(200), numeric="x")[0].role == "numeric"
    assert read([True, None, False], numeric="x")[1].values[[0, 2]].tolist() == [1, 0]
    with pytest.raises(InputError, match="'low'"):
        read(["low", "high"], numeric="x")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2"] * 99 + ["<0.5", "pending"], "'x'.*'<0.5', 'pending' in rows 199, 200 .*na="),
        ([*map(str, range(30)), *["<LOD"] * 70], "'<LOD' in rows 31, 32"),
        ([f"{i},5" for i in range(200)], "'0,5'"),
        (["1", "inf"], "infinite values in rows 2, 4"),
        (["2020-01-01"] * 199 + ["soon"], "dates, but has 'soon' in row 200"),
        (["2020-01-01"] * 199 + ["2020-02-31"], "'2020-02-31' in row 200"),
        (["01/02/2020", "03/04/2020"], "day or the month first"),
        (["13/02/2020", "02/13/2020"], "day or the month first"),
        ([[1], [2]], "nested"),
        ([1j, 2], "complex"),
        ([b"a", b"\xff"], "not UTF-8"),
    ],
)
def test_unreadable_columns_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        read(cells)


def test_a_few_numbers_with_a_common_word_are_a_factor():
    reading, column, _ = read(["1", "2", "3+"])
    assert (column.levels, "words beside" in reading.change) == (("1", "2", "3+"), True)


def test_rare_levels_are_pooled_apart_from_a_level_of_the_same_name():
    reading, column, _ = read(["a", "b", "b"] + ["(other)"] * 97 + ["c"] * 100)
    assert column.levels == ("(other)", "c", "((other))")
    assert column.values[:4].tolist() == [2, 2, 2, 0]
    assert "2 rare levels in 3 rows" in reading.note


def test_too_many_levels_are_refused():
    with pytest.raises(InputError, match="1,001 levels"):
        read([f"L{i}" for i in range(1001)], n_rows=5005)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (pd.to_datetime(["1970-01-02", None, "1970-01-04"]), [1, NAN, 3]),
        (pd.to_datetime(["1970-01-02 06:00+06:00", "1970-01-03 18:00+06:00"]), [1, 2.5]),
        ([datetime.date(1970, 1, 2), datetime.date(1969, 12, 31)], [1, -1]),
        (pd.period_range("1970-01", periods=2, freq="M"), [0, 31]),
        (pd.to_timedelta(["12h", "2D"]), [0.5, 2]),
        (["1970-01-02T12:00:00Z", "1970-01-03", "NA"], [1.5, 2, NAN]),
        (["1/13/1970 6:00 PM", "2/1/1970"], [12.75, 31]),
        (["1970 Q1", "1970-q2", "Q3 1970", "NA"], [0, 90, 181, NAN]),
        (["1970 Jan", "1970-Feb", "1970M03", "4/1970"], [0, 31, 59, 90]),
        (["06:30", "6:00 PM"], [6.5, 18]),
    ],
)
def test_dates_become_numbers(cells, values):
    reading, column, notices = read(cells)
    assert (reading.role, notices) == ("date", ())
    np.testing.assert_allclose(column.values[: len(values)], values)


@given(
    st.lists(st.dates(datetime.date(1980, 1, 1), datetime.date(2029, 12, 31)), max_size=10),
    st.sampled_from(
        ["%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d%b%Y", "%B %d, %Y", "%m/%d/%y", "%d-%b-%y"]
    ),
)
def test_written_dates_are_read_back(dates, layout):
    dates = [*dates, datetime.date(2001, 3, 25), datetime.date(2001, 4, 5)]
    reading, column, _ = read([date.strftime(layout) for date in dates])
    expected = [(date - datetime.date(1970, 1, 1)).days for date in dates]
    assert column.values[: len(dates)].tolist() == expected
    assert ("two-digit" in reading.change) == ("%y" in layout)


@pytest.mark.parametrize("years", [range(1931, 1999), range(1925, 1961), range(1950, 2012)])
def test_births_with_two_digit_years_keep_their_century(years):
    dates = pd.to_datetime([f"{year}-03-25" for year in years])
    column = read(dates.strftime("%m/%d/%y"))[1]
    np.testing.assert_array_equal(column.values, read(dates)[1].values)


def test_dates_that_may_have_the_year_first_are_refused():
    with pytest.raises(InputError, match="year first or last"):
        read(pd.date_range("2023-01-01", periods=200).strftime("%y-%m-%d"))


@pytest.mark.parametrize(
    ("file", "outcome", "set_aside", "factors"),
    [
        ("heart/SAheart.data", "chd", "row.names", "famhist"),
        ("support2.csv", "hospdead", "", "sex,dzgroup,dzclass,income,race,ca,dnr,sfdm2"),
        (
            "penguins_raw.csv",
            "Species",
            "Region,Stage,Comments",
            "studyName,Island,Clutch Completion,Sex",
        ),
        ("real_estate.xlsx", "Y house price of unit area", "No", ""),
    ],
)
def test_roles_in_real_tables(shared, file, outcome, set_aside, factors):
    path = shared / "data" / file
    table = leftout.read(path) if path.suffix == ".xlsx" else pd.read_csv(path)
    study = prepare(table, outcome)
    for role, expected in [("set aside", set_aside), ("factor", factors)]:
        assert ",".join(r.name for r in study.readings if r.role == role) == expected
    assert (study.design.clusters is None) == ("Individual ID" not in study.table)


def test_a_letter_makes_labels_of_a_units_numbers_and_is_a_slip_in_a_measurement():
    cells = [*map(str, range(15)), "14A"]
    assert read(cells, "family")[0].role == "factor"
    with pytest.raises(InputError, match="'14A'"):
        read(cells, "family income")


def test_a_number_within_each_family_gives_no_clusters():
    rng = np.random.default_rng(0)
    numbers = np.concatenate([1 + np.arange(size) for size in rng.integers(1, 15, 60)])
    frame = pd.DataFrame(rng.normal(size=(len(numbers), 2)), columns=["a", "y"])
    assert prepare(frame.assign(child_no=numbers), "y").design.clusters is None
    assert prepare(frame.assign(child_no=frame.index % 14), "y").design.n_clusters == 14
