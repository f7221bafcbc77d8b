import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leftout import InputError
from leftout.data.design.subgroups import subgroup_notices
from leftout.data.prepare import prepare
from leftout.estimand.request import Request
from leftout.notices import Cause

pytestmark = pytest.mark.filterwarnings("error")


def request(X, y, each=False, **arguments):
    sample = prepare(X, y, **arguments)
    return Request.read(sample, arguments.get("groups"), arguments.get("by"), each=each)


def test_a_clean_table_gives_one_group_per_column_and_no_warning(table):
    before = table.copy()
    study = prepare(table, "y")
    assert request(table, "y").groups == {"age": (0,), "dose": (1,), "sex": (2,)}
    assert [reading.role for reading in study.readings] == ["numeric"] * 2 + ["factor", "outcome"]
    assert (study.notices, study.design.clusters, study.uses) == ((), None, {})
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": "Y"}, "Unknown column 'Y' in the outcome. Did you mean 'y'"),
        ({"groups": {"g": ["dos"]}}, "'dos' in group 'g'. Did you mean 'dose'"),
        ({"drop": "zzz"}, "The columns are 'age'"),
        ({"groups": {"g": [0]}}, "Unknown column '0'"),
        ({"groups": {"g": []}}, "'g' is empty"),
        ({"groups": {}}, "groups is empty"),
        ({"groups": ["age", "age"]}, "Duplicate group name"),
        ({"groups": {"age": ["dose"]}, "each": True}, "Rename the group"),
        ({"groups": ["y"]}, "is the outcome"),
        ({"groups": ["age"], "drop": "age"}, "dropped column"),
        ({"categorical": "y"}, "outcome_type"),
        ({"categorical": "age", "numeric": "age"}, "both categorical and numeric"),
        ({"weights": "y"}, "both the outcome and the weights"),
        ({"drop": ["age", "dose", "sex"]}, "No column is left"),
        ({"y": np.arange(199.0)}, "length 199, but there are 200 rows"),
        ({"y": np.ones((200, 2))}, "one outcome is analysed at a time"),
        ({"y": np.ones(200)}, "constant"),
        ({"y": [np.nan] * 181 + list(range(19))}, "Too few rows: 19 after dropping 181"),
        ({"weights": [1] * 19 + [0] * 181}, "Too few rows: 19"),
        ({"outcome_type": "ranked"}, "outcome_type must be one of"),
        ({"normal_ranges": {"age": (2, 1)}}, "the lower first"),
        ({"normal_ranges": {"age": 3}}, "two finite numbers"),
        ({"normal_ranges": {"age": (0, np.inf)}}, "two finite numbers"),
        ({"normal_ranges": {"sex": (0, 1)}}, "it is a factor"),
        ({"by": "age"}, "continuous.*Bin it"),
        ({"by": ["a"] * 200}, "has 1 value"),
        ({"by": ["a"] * 181 + ["b"] * 19}, "too small: 'b'"),
        ({"by": "sex", "y": [0, 0, 0, 1] * 50}, "constant in subgroup 'female'"),
        ({"by": [0] * 150 + [1] * 50, "clusters": np.arange(200) // 10}, "it has 5 clusters"),
    ],
)
def test_bad_arguments_are_refused(table, arguments, message):
    with pytest.raises(InputError, match=message):
        request(table, **({"y": "y"} | arguments))


def test_twenty_rows_are_the_fewest(table):
    assert len(prepare(table[:20], "y").outcome.values) == 20
    with pytest.raises(InputError, match="Too few rows: 19"):
        prepare(table[:19], "y")


def test_groups_point_at_features_and_each_follows_them(table):
    table.insert(0, "flat", 1)
    study = request(table, "y", groups=[["sex", "age"], "dose"], each=True)
    assert list(study.groups.items()) == [
        ("sex+age", (0, 2)),
        ("dose", (1,)),
        ("age", (0,)),
        ("sex", (2,)),
    ]


def test_an_array_takes_positions_and_is_copied_once():
    X = np.random.default_rng(0).normal(size=(30, 3))
    y = X.sum(axis=1)
    assert request(X, y, groups={"g": [0, "x2"], "h": 1.0}).groups == {"g": (0, 2), "h": (1,)}
    sample = prepare(X, y)
    assert np.shares_memory(sample.columns[1].values, sample.table["x1"].to_numpy())
    assert not np.shares_memory(sample.columns[1].values, X)
    assert not np.shares_memory(sample.outcome.values, y)


@pytest.mark.parametrize("argument", ["y", "weights", "clusters", "by"])
def test_a_series_in_another_order_is_refused(table, argument):
    with pytest.raises(InputError, match=f"index of {argument} differs"):
        prepare(table, **({"y": "y"} | {argument: table["age"].sort_values()}))


def test_an_outcome_passed_beside_its_own_table_is_no_feature(table):
    shuffled = table.sample(frac=1, random_state=0)
    assert list(request(shuffled, shuffled["y"]).groups) == ["age", "dose", "sex"]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sets(st.integers(0, 99), max_size=20), st.sets(st.integers(0, 99), max_size=20))
def test_everything_stays_aligned_when_rows_are_dropped(missing, weightless):
    number = np.arange(100) + 0.5
    table = pd.DataFrame({"x": number, "y": number, "w": number, "c": np.arange(100) // 2})
    table.loc[list(weightless), "w"] = 0
    table.loc[list(missing), ["y", "w", "c"]] = np.nan
    kept = np.setdiff1d(np.arange(100), list(missing | weightless))
    study = prepare(table, "y", weights="w", clusters="c")
    asked = Request.read(study, None, np.arange(100) % 2 if len(kept) > 70 else None)
    np.testing.assert_array_equal(study.columns[0].values, number[kept])
    np.testing.assert_array_equal(study.outcome.values, number[kept])
    np.testing.assert_allclose(study.design.relative_weights, number[kept] / number[kept].mean())
    np.testing.assert_array_equal(study.design.clusters, pd.factorize(kept // 2)[0])
    if asked.subgroups:
        np.testing.assert_array_equal(asked.subgroups.codes, kept % 2)
    assert list(asked.groups) == ["x"]
    assert study.rows_dropped == 100 - len(kept)


def test_messages_count_rows_in_the_users_table(table):
    table.loc[:4, "y"] = np.nan
    table.loc[9, "dose"] = np.inf
    with pytest.raises(InputError, match="'dose' has infinite values in row 10 "):
        prepare(table.set_axis(table.index[::-1]), "y")


def test_by_stays_a_feature_and_keeps_the_order_of_its_bins(table):
    table["band"] = pd.cut(table["age"], [0, 50, 100], labels=["young", "old"])
    table.loc[:2, "band"] = np.nan
    study = request(table, "y", by="band")
    assert study.subgroups.labels == ("young", "old")
    np.testing.assert_array_equal(study.subgroups.codes, table["band"].cat.codes)
    assert "band" in study.groups
    assert subgroup_notices(study.subgroups)[0].facts == {"n_rows": 3}


def test_a_missing_date_is_no_subgroup(table):
    by = ["2020-02-01", "2020-01-01", "NA", "NA"] * 50
    assert request(table, "y", by=by).subgroups.codes[:3].tolist() == [1, 0, -1]


def test_a_normal_range_reaches_its_column_and_other_units_are_refused(table):
    ranges = {"age": [40, 60], "dose": (100, 200)}
    with pytest.raises(InputError, match=r"'dose'.*outside all its values.*numeric='dose'"):
        prepare(table, "y", normal_ranges=ranges)
    study = prepare(table, "y", normal_ranges=ranges, numeric="dose")
    assert [column.normal_range for column in study.columns] == [(40, 60), (100, 200), None]


def test_a_column_may_hold_only_abnormal_values(table):
    abnormal = table.assign(age=table.age.where(table.age > 50))
    assert prepare(abnormal, "y", normal_ranges={"age": (30, 50)}).columns[0].normal_range == (
        30,
        50,
    )


def test_few_clusters_draw_a_warning_and_very_uneven_weights_are_refused(table):
    (notice,) = prepare(table, "y", clusters=np.arange(200) % 29).notices
    assert (notice.cause, notice.facts["count"]) == (Cause.FEW_CLUSTERS, 29)
    assert not prepare(table, "y", clusters=np.arange(200) % 30).notices
    with pytest.raises(InputError, match="uneven"):
        prepare(table, "y", weights=[1000] + [1] * 199)


def test_limits_are_enforced(table, monkeypatch):
    with pytest.raises(InputError, match="65,001 columns"):
        prepare(np.zeros((20, 65_001)), np.arange(20))
    many = {f"g{i}": ["age", "dose"] for i in range(10_001)}
    with pytest.raises(InputError, match="10,001 groups"):
        prepare(table, "y", groups=many)
    many.popitem()
    with pytest.raises(InputError, match="30,000 estimates"):
        request(table, "y", groups=many, by="sex")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100))
    with pytest.raises(InputError, match="GB of memory"):
        prepare(table, "y")


def test_polars_needs_no_pyarrow_and_nothing_imports_jax():
    script = """
import sys
sys.modules["pyarrow"] = None
import polars as pl
from leftout.data.prepare import prepare
table = pl.DataFrame({"a": ["yes", "Yes ", "no", None] * 5, "d": ["13/01/2020", "1/2/2020"] * 10})
study = prepare(table, pl.Series([i / 3 for i in range(20)]))
assert [reading.role for reading in study.readings] == ["factor", "date", "outcome"]
assert study.columns[0].levels == ("Yes", "no")
assert "jax" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("is_kept", [True, False])
def test_a_long_table_is_copied_only_for_a_sample_that_is_kept(is_kept):
    cells = np.random.default_rng(0).normal(size=(3, 140_000))
    before, table = cells.copy(), pd.DataFrame(cells.T, columns=["y", "a", "b"], copy=False)
    sample = prepare(table, "y", is_kept=is_kept)
    assert np.shares_memory(sample.columns[0].values, cells) != is_kept
    np.testing.assert_array_equal(cells, before)
