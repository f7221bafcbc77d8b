"""Dependent rows are recognised or asked about, and sound tables pass untouched."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from sklearn.linear_model import LinearRegression

import leftout
from leftout import InputError
from leftout.api.analysis import untrained
from leftout.notices import Cause

LINEAR = {"learner": LinearRegression(), "n_jobs": 1, "repeats": 1}


def sample_of(table, **options):
    return untrained(table, "y", **LINEAR, **options)[0].sample


def noise(rng, n_rows, n_columns=4):
    return (
        pd.DataFrame(rng.normal(size=(n_rows, 1 + n_columns)))
        .rename(columns=str)
        .rename(columns={"0": "y"})
    )


def visits(n_columns=4, n_subjects=60, each=5):
    """Everything is noise that belongs to the subject, so nothing predicts a new one."""
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(n_subjects), each)
    own = noise(rng, n_subjects, n_columns).iloc[subject].reset_index(drop=True)
    return own + 0.3 * noise(rng, len(subject), n_columns), subject


def series(memory, n_rows=600):
    table = noise(np.random.default_rng(0), n_rows)
    return table.apply(lambda cells: lfilter([1], [1, -memory], cells))


def shuffled(table):
    return table.sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    ("name", "form", "options"),
    [
        ("subject_id", int, {}),
        ("USUBJID", "S-{}".format, {}),
        ("record_id", float, {"drop": "record_id"}),
        ("who", "P{}".format, {"drop": "who"}),
    ],
)
def test_a_repeating_id_gives_the_result_of_its_clusters(name, form, options):
    table, subject = visits()
    table = shuffled(table.assign(**{name: list(map(form, subject))}))
    found = leftout.importance(table, "y", **LINEAR, **options)
    wanted = leftout.importance(table, "y", clusters=name, **LINEAR)
    pd.testing.assert_frame_equal(found.table(), wanted.table())
    assert f"share a value of {name!r} were analysed as clusters" in " ".join(str(found).split())


def test_an_id_in_the_index_gives_the_clusters_and_rows_without_one_stand_alone():
    table, subject = visits()
    ids = pd.Index(np.where(subject < 2, np.nan, subject), name="patient")
    assert sample_of(table.set_axis(ids)).design.n_clusters == 58 + 10


@pytest.mark.parametrize("argument", ["clusters", "order"])
def test_the_user_can_say_that_the_rows_are_independent(argument):
    table, subject = visits()
    sample = sample_of(table.assign(subject_id=subject), **{argument: False})
    assert (sample.design.clusters, sample.notices) == (None, ())


@pytest.mark.parametrize(("name", "form"), [("clinic", int), ("bird", "B{}".format)])
def test_a_feature_that_may_be_a_unit_is_asked_about(name, form):
    table, subject = visits()
    table = shuffled(table.assign(**{name: list(map(form, subject))}))
    with pytest.raises(
        InputError, match=rf"clusters='{name}'.*categorical='{name}'.*clusters=False"
    ):
        sample_of(table)
    assert sample_of(table, categorical=name).design.clusters is None


def test_near_copies_without_any_id_are_asked_about():
    with pytest.raises(InputError, match="small groups that are nearly alike"):
        sample_of(shuffled(visits(n_columns=40)[0]))


@pytest.mark.parametrize("table", [series(0.6), visits(n_subjects=200)[0]])
def test_neighbours_that_depend_on_each_other_are_analysed_in_blocks(table):
    sample = sample_of(table)
    assert sample.notices[0].cause is Cause.ORDER_OF_ROWS
    wanted = sample_of(table, order=np.arange(len(table))).design.clusters
    np.testing.assert_array_equal(sample.design.clusters, wanted)


@pytest.mark.parametrize(
    "time", [{"date": pd.date_range("2020-01-01", periods=600)}, {"day": np.arange(600)}]
)
def test_shuffled_days_are_put_in_order(time):
    table = shuffled(series(0.9).assign(**time))
    found, wanted = (
        leftout.importance(table, "y", **LINEAR, **one) for one in ({}, {"order": next(iter(time))})
    )
    pd.testing.assert_frame_equal(found.table(), wanted.table())


def test_random_walks_without_a_time_are_asked_about():
    with pytest.raises(InputError, match=r"`order=`.*`clusters=`.*`order=False`"):
        sample_of(series(1))


def sound(rng, n_rows):
    table = noise(rng, n_rows).assign(
        site=rng.choice(list("abcd"), n_rows),
        age=rng.integers(20, 100, n_rows),
        dose=rng.choice(np.arange(12) * 2.5, n_rows),
        date=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(730, size=n_rows), "D"),
    )
    season = np.sin(table.date.dt.day_of_year / 58)
    mean = table["1"] + np.sin(table.age / 8) + table.dose / 10 + (table.site == "a") + season
    return table.assign(y=table.y + mean, band=table.age // 10, warmth=season + table["2"])


@given(
    st.integers(0, 1000),
    st.sampled_from([60, 300, 1500]),
    st.sampled_from([["3"], ["y"], ["site", "y"], ["date"], ["age"], ["site", "dose"], ["1"]]),
)
def test_a_sound_table_passes_however_it_is_sorted(seed, n_rows, keys):
    sample = sample_of(sound(np.random.default_rng(seed), n_rows).sort_values(keys))
    assert (sample.design.clusters, sample.notices) == (None, ())


def test_the_replicates_of_a_factorial_design_pass():
    rng = np.random.default_rng(0)
    cells = pd.MultiIndex.from_product([range(4), range(5), range(10)]).to_frame(index=False)
    table = cells.iloc[:, :2].assign(y=rng.normal(size=20).repeat(10) + rng.normal(size=200) / 3)
    assert not sample_of(table).notices


def test_baseline_columns_of_an_export_with_events_reach_the_later_rows():
    table, subject = visits()
    clean = table.assign(record_id=subject, age=20.5 + subject % 41)
    is_baseline = ~clean.record_id.duplicated()
    clean["y"] = clean.y.mask(is_baseline)
    fits = [
        leftout.fit(one, "y", **LINEAR)
        for one in (clean.assign(age=clean.age.where(is_baseline)), clean)
    ]
    pd.testing.assert_frame_equal(*(one.importance().table() for one in fits))
    new = clean.assign(age=clean.age.where(is_baseline))
    pd.testing.assert_frame_equal(fits[0].predict(new), fits[1].predict(clean))


def test_the_outer_clusters_count_where_their_rows_share_shocks():
    table, school = visits(n_subjects=30, each=20)
    table = table.assign(school=school, room=np.arange(600) // 5)
    assert sample_of(table, clusters=["school", "room"]).design.n_clusters == 30
    table["y"] = np.random.default_rng(1).normal(size=600)
    assert sample_of(table, clusters=["school", "room"]).design.n_clusters == 120


def test_the_shocks_of_a_few_periods_are_adjusted_for():
    rng = np.random.default_rng(0)
    firm, year = np.divmod(np.arange(1000), 5)
    shocks = np.array([0, 2, -1, 1, 3])[year]
    table = pd.DataFrame({"firm": firm, "year": year, "x": shocks + rng.normal(size=1000)})
    table["y"] = shocks + rng.normal(size=1000)
    result = leftout.importance(table, "y", clusters="firm", order="year", repeats=1).table()
    assert result.term.tolist() == ["x"]
    assert result.p_value[0] > 0.05


def test_one_dependent_column_among_many_is_enough():
    table = noise(np.random.default_rng(1), 600, 12)
    table[["y", "1"]] = series(0.85)[["y", "1"]]
    assert sample_of(table).notices[0].cause is Cause.ORDER_OF_ROWS


def test_noise_that_lasts_is_not_taken_for_an_effect_of_the_date():
    table = noise(np.random.default_rng(1), 600).assign(
        y=series(0.9).y, date=pd.date_range("2020-01-01", periods=600)
    )
    assert sample_of(shuffled(table)).uses["order"] == "date"


@pytest.mark.parametrize("unit", ["D", "s"])
def test_a_season_in_dated_records_is_an_effect_of_the_date(unit):
    """Prices follow the year, and each week has a level of its own."""
    rng = np.random.default_rng(0)
    table, day = noise(rng, 2000), rng.uniform(0, 420, 2000)
    table["y"] += 6 * np.sin(day / 58) + 1.5 * rng.normal(size=60)[(day // 7).astype(int)]
    table["date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D").floor(unit)
    assert not sample_of(table).notices
    assert not sample_of(table.sort_values("date")).notices
    # Where other columns change with the weeks too, their tests need the blocks.
    for name in "123":
        table[name] += 2 * rng.normal(size=60)[(day // 7).astype(int)]
    assert sample_of(table).uses["order"] == "date"


def test_series_that_stand_below_each_other_are_no_dated_records():
    day = np.tile(np.arange(150), 4)
    table = pd.DataFrame({"y": series(0.9).y + day / 10, "day": day})
    with pytest.raises(InputError, match="Neighbouring rows"):
        sample_of(table.assign(country=np.repeat(list("abcd"), 150)))


def test_families_that_are_too_small_to_be_levels_give_the_clusters():
    rng = np.random.default_rng(0)
    family = np.repeat(np.arange(200), rng.integers(1, 8, 200))
    table = noise(rng, 200).iloc[family].reset_index(drop=True)
    table = table.assign(y=table.y + 1.5 * rng.normal(size=len(table)), kin=family)
    table["kin"] = table.kin.map("F{}".format)
    assert sample_of(shuffled(table)).design.n_clusters == 200


def test_an_amount_with_few_ties_is_no_label():
    """As the areas of lots are, of which a builder has made a few alike."""
    rng = np.random.default_rng(0)
    table, _ = visits(n_subjects=100, each=4)
    table = pd.concat([table, noise(rng, 600)], ignore_index=True)
    areas = rng.choice(np.arange(2000, 40_000), 700, replace=False)
    table["area"] = np.r_[areas[:100].repeat(4), areas[100:]]
    assert sample_of(shuffled(table)).design.clusters is None
