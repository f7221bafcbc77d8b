import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leftout import InputError
from leftout.data.prepare import prepare
from leftout.notices import Cause, Notice


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 400, 200), unit="D")
    return pd.DataFrame(
        {
            "id": np.arange(200),
            "age": rng.integers(20, 80, 200),
            "lactate": np.where(rng.random(200) < 0.2, np.nan, rng.lognormal(size=200)),
            "ward": ["Rare", "Odd", *rng.choice(["Medical ICU", "Surgical"], 198)],
            "smoker": rng.random(200) < 0.4,
            "grade": pd.Categorical(rng.integers(1, 4, 200)),
            "seen": days,
            "born": days.strftime("%d/%m/%Y"),
            "y": rng.normal(size=200),
        }
    )


@pytest.fixture(scope="module")
def schema(table):
    return prepare(table, "y").schema


def assert_read_like_its_own(schema, X, rows=slice(None)):
    new = schema.read(X)
    own, found = schema.encode(with_frame=True), schema.encode(new, with_frame=True)
    assert not new.notices
    np.testing.assert_array_equal(found.values, own.values[rows])
    wanted = own.frame.iloc[rows].drop(columns="id").reset_index(drop=True)
    pd.testing.assert_frame_equal(found.frame.drop(columns="id").reset_index(drop=True), wanted)


def test_other_spellings_and_types_are_read_as_the_fits_own(schema, table):
    respelt = table.assign(
        age=table.age.astype(str),
        lactate=[f" {value!r}" if value > 0 else "NA" for value in table.lactate],
        ward=" " + table.ward.str.upper(),
        smoker=table.smoker.astype(float),
        grade=table.grade.astype(float).astype(str),
        seen=table.seen.astype(str),
        extra=1,
    )
    respelt = respelt.drop(columns=["id", "y"]).rename(columns={"age": "Age "}).iloc[:, ::-1]
    assert_read_like_its_own(schema, respelt)


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda table: table.to_numpy(),
        lambda table: table.drop(columns=["id", "y"]).to_numpy(),
        lambda table: table.to_dict("records"),
        lambda table: table.to_dict("list"),
    ],
)
def test_any_kind_of_table(schema, table, convert):
    assert_read_like_its_own(schema, convert(table.astype({"grade": int})))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 199), st.sampled_from([lambda row: row, dict, list]))
def test_a_single_row_is_read_as_it_was_among_the_others(schema, table, row, convert):
    assert_read_like_its_own(schema, convert(table.iloc[row]), [row])


def test_a_missing_column_is_refused_by_name_unless_it_is_left_out(schema, table):
    with pytest.raises(InputError, match=r"lack 1 column .*'age'.*without"):
        schema.read(table.drop(columns="age"))
    new = schema.read(table.drop(columns="age"), without="age")
    assert new.unavailable.tolist() == [column.name == "age" for column in schema.columns]
    assert not new.notices
    with pytest.raises(InputError, match="3 columns without names"):
        schema.read(np.ones((4, 3)))
    with pytest.raises(InputError, match=r"'seen'.*plain numbers.*dates"):
        schema.read(table.assign(seen=5))


def test_what_the_fit_never_saw_is_reported(schema, table):
    strange = table[:3].assign(
        ward="Burns", grade=[1, 2, 9], lactate=2 * table.lactate.max(), age=[50, None, 50]
    )
    new = schema.read(strange)
    assert new.notices == (
        Notice.of(Cause.UNKNOWN_CELLS, ["age", "grade"], n_rows=2),
        Notice.of(Cause.EXTRAPOLATION, ["lactate"], n_rows=3),
    )
    assert np.argwhere(new.unknown).tolist() == [[1, 0], [2, 4]]
    assert new.columns[1].values.max() < 2 * table.lactate.max()
    ward, grade = new.columns[2], new.columns[4]
    assert ward.levels[int(ward.values[0])] == "(other)"
    assert np.isnan(grade.values[2])
    frame = schema.frame(new)
    assert frame.dtypes.equals(schema.frame().dtypes)
    assert frame.notna().all().all()


@pytest.mark.parametrize(
    "changed",
    [
        {"age": lambda t: t.age * 12},
        {"age": lambda t: t.age * 2.2},
        {"age": lambda t: t.age / 100},
        {"age": lambda t: (t.age - 50) / 17},
        {"lactate": lambda t: t.lactate * 88.4},
        {"lactate": lambda t: t.lactate / 100},
        {"lactate": lambda t: t.lactate * 17.1},
        {"age": lambda t: t.age.where(np.arange(len(t)) % 3 > 0, t.age / 18)},
        {"grade": lambda t: t.grade.astype(int) - 1},
        {"smoker": lambda t: t.smoker.map({True: "current", False: "never"})},
    ],
)
def test_a_column_in_other_units_or_codes_is_refused(schema, table, changed):
    with pytest.raises(InputError, match=rf"'{next(iter(changed))}' of the new rows.*without"):
        schema.read(table.assign(**changed))


def test_another_population_and_later_dates_pass_untouched(schema, table):
    older = table[table.age > 70].assign(age=lambda t: t.age + 8, seen=pd.Timestamp("2021-06-01"))
    new = schema.read(older)
    assert not new.notices
    np.testing.assert_array_equal(new.columns[0].values, older.age)


def test_a_code_that_only_the_new_rows_have_is_missing(schema, table):
    new = schema.read(table.assign(age=table.age.mask(table.index < 5, -999)))
    assert new.unknown[:, 0].sum() == 5


def test_series_are_matched_by_their_index(schema, table):
    assert_read_like_its_own(schema, {**table, "age": table.age.sort_values()})
    with pytest.raises(InputError, match="index"):
        schema.read({**table, "age": table.age.set_axis(table.index + 1)})


def test_the_encoding_does_not_depend_on_the_order_of_columns(schema, table):
    turned = prepare(table.iloc[:, ::-1], "y").schema.encode()
    inputs = schema.encode()
    order = np.argsort(-turned.owner, kind="stable")
    np.testing.assert_array_equal(turned.values[:, order], inputs.values)
