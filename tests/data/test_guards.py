"""Tables that no analysis here can describe are noticed, and ordinary ones are left alone."""

import numpy as np
import pandas as pd
import pytest

from leftout import InputError, Survival
from leftout.data.columns.changes import changes_made
from leftout.data.prepare import prepare

OUTCOME = Survival("time", "event", 3)


def cohort(seed=0, n=400):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"age": rng.uniform(40, 80, n), "stage": rng.integers(4, size=n)})
    death, end = rng.exponential(6 * np.exp(-0.4 * frame.stage)), rng.uniform(2, 9, n)
    return frame.assign(time=np.minimum(death, end), event=1 * (death <= end))


def passes(frame, outcome=OUTCOME, **options):
    sample = prepare(frame, outcome, **options)
    return not sample.notices and not any(one.role == "set aside" for one in sample.readings)


@pytest.mark.parametrize("seed", range(5))
def test_an_ordinary_cohort_with_families_passes(seed):
    frame = cohort(seed).assign(family=np.arange(400) // 3, dose=lambda f: f.stage + f.age / 99)
    assert passes(frame, clusters="family")


@pytest.mark.parametrize("options", [{}, {"clusters": "id"}, {"drop": "id"}])
def test_start_and_stop_rows_are_refused(options):
    people = cohort().rename_axis("id").reset_index()
    years = people.loc[people.index.repeat(np.ceil(people.time))]
    stop = np.minimum(years.groupby("id").cumcount() + 1, years.time)
    years = years.assign(event=years.event * (stop == years.time), time=stop).reset_index(drop=True)
    with pytest.raises(InputError, match="Give the column of their starts"):
        prepare(years, OUTCOME, **options)


@pytest.mark.parametrize("options", [{}, {"drop": "entry"}])
def test_late_entry_is_refused_until_a_landmark_removes_it(options):
    frame = cohort(n=1000).assign(entry=np.random.default_rng(1).uniform(0, 2, 1000))
    frame = frame[frame.time > frame.entry]
    with pytest.raises(InputError, match="'entry', which suggests late entry"):
        prepare(frame, OUTCOME, **options)
    assert passes(frame, numeric="entry")
    at_risk = frame[(frame.entry <= 1) & (frame.time > 1)]
    assert passes(at_risk.assign(time=at_risk.time - 1), **options)


@pytest.mark.parametrize(
    "column",
    [
        lambda f: np.where(f.event, "dead", "alive"),
        lambda f: (f.age + f.time).where(f.event == 1),
        lambda f: (f.time * 12).round(),
        lambda f: np.minimum(f.time, f.age % 7),
        lambda f: f.start + pd.to_timedelta(f.time * 365, unit="D"),
    ],
)
def test_a_column_that_gives_the_outcome_away_is_set_aside(column):
    start = pd.Timestamp("2000") + pd.to_timedelta(np.arange(400) * 37 % 4001, unit="D")
    frame = cohort().assign(start=start).assign(late=column)
    assert [one.name for one in prepare(frame, OUTCOME).columns] == ["age", "stage", "start"]
    assert passes(frame, drop="late")
    with pytest.raises(InputError, match="'late' gives away"):
        prepare(frame, OUTCOME, groups=["late"])


def test_a_cause_of_death_is_set_aside_beside_competing_events():
    frame = cohort().assign(event=lambda f: f.event * (1 + (f.age > 60)))
    frame["cause"] = (frame.age // 2).map("C{:.0f}".format).where(frame.event > 0)
    sample = prepare(frame, Survival("time", "event", 3, cause=1))
    assert sample.readings[-1].role == "set aside"


@pytest.mark.parametrize(
    ("name", "censored", "died", "options"),
    [
        ("CNSR", 1, 0, {"censored": 1}),
        ("cens", 0, 1, {"censored": 0}),
        ("status", 1, 2, {"censored": 1}),
        ("OS_STATUS", "0:LIVING", "1:DECEASED", {}),
        ("OS_STATUS", "0:LIVING", "1:DECEASED", {"cause": "1:DECEASED"}),
        ("DFS_STATUS", "0:DiseaseFree", "1:Recurred/Progressed", {}),
        ("vital", "1 = Alive", "0 = Dead", {}),
        ("censored", "Censored", "Event", {}),
    ],
)
def test_every_way_to_write_the_event_gives_the_same_follow_up(name, censored, died, options):
    frame = cohort()
    written = frame.drop(columns="event").assign(**{name: frame.event.map({0: censored, 1: died})})
    sample = prepare(written, Survival("time", name, 3, **options))
    np.testing.assert_array_equal(sample.outcome.endings, prepare(frame, OUTCOME).outcome.endings)


@pytest.mark.parametrize(
    ("name", "shift", "cause"), [("CNSR", 0, None), ("is_alive", 0, 1), ("status", 1, 2)]
)
def test_an_event_column_that_could_be_read_either_way_is_refused(name, shift, cause):
    frame = cohort().assign(event=lambda f: f.event + shift).rename(columns={"event": name})
    with pytest.raises(InputError, match=rf"'{name}'.*`censored="):
        prepare(frame, Survival("time", name, 3, cause=cause))


def test_a_censored_time_as_a_plain_outcome_is_refused_until_its_type_is_given():
    with pytest.raises(InputError, match=r"Survival.*outcome_type='continuous'"):
        prepare(cohort(), "time")
    assert passes(cohort(), "time", outcome_type="continuous")


def test_columns_that_were_recoded_in_the_call_are_left_out():
    frame = cohort().assign(event=lambda f: f.event + 1)
    sample = prepare(frame, Survival(frame.time * 12, frame.event == 2, 36))
    assert [column.name for column in sample.columns] == ["age", "stage"]
    assert "was made from it: 'time', 'event'" in changes_made(sample.readings)[0]


@pytest.mark.parametrize("y", [["time", "event"], np.ones((400, 3)), cohort()[["time", "event"]]])
def test_several_outcomes_at_once_are_refused(y):
    with pytest.raises(InputError, match="one outcome is analysed at a time"):
        prepare(cohort(), y)


def test_stacked_imputations_are_pointed_to_pool():
    frame, rng = cohort(), np.random.default_rng(0)
    gaps = rng.random(400) < 0.3
    tables = [frame.assign(age=frame.age.mask(gaps, rng.uniform(40, 80, 400))) for _ in range(5)]
    stacked = pd.concat(tables)
    for one in (stacked, stacked.sort_index(kind="stable")):
        with pytest.raises(InputError, match=r"look like 5 imputed tables.*leftout\.pool"):
            passes(one)
    assert passes(stacked, clusters=False)
    with pytest.raises(InputError, match=r"'\.imp' numbers 5 imputed tables.*leftout\.pool"):
        passes(stacked.assign(**{".imp": np.repeat(np.arange(5), 400)}))
    assert passes(frame.assign(imp=np.arange(400) % 2))


def test_a_time_beside_a_flag_of_censoring_is_no_plain_number():
    frame = cohort().rename(columns={"time": "AVAL", "event": "CNSR"})
    with pytest.raises(InputError, match="'CNSR' marks as censored"):
        prepare(frame, "AVAL")


@pytest.mark.parametrize("options", [{}, {"clusters": "id"}])
def test_visits_that_repeat_their_subjects_time_are_refused(options):
    people = cohort().rename_axis("id").reset_index()
    visits = people.loc[people.index.repeat(np.ceil(people.time))].reset_index(drop=True)
    visits["lab"] = np.random.default_rng(0).normal(size=len(visits))
    with pytest.raises(InputError, match="also share their time"):
        prepare(visits, OUTCOME, **options)


def test_stacked_endpoints_are_refused():
    both = pd.concat([cohort(0).assign(PARAMCD="OS"), cohort(1).assign(PARAMCD="PFS")])
    with pytest.raises(InputError, match=r"which endpoint.*'OS', 'PFS'|'OS' and 'PFS'"):
        prepare(both, OUTCOME)
    assert passes(both, categorical="PARAMCD")


def test_the_status_of_another_endpoint_is_set_aside_with_its_time():
    frame, rng = cohort(n=1000), np.random.default_rng(1)
    relapse = rng.exponential(6, 1000)
    frame = frame.assign(
        male=rng.integers(2, size=1000),
        os_time=frame.time,
        os_status=frame.event,
        event=frame.event | (relapse < frame.time),
        time=np.minimum(relapse, frame.time),
    )
    aside = [one.name for one in prepare(frame, OUTCOME).readings if one.role == "set aside"]
    assert aside == ["os_time", "os_status"]
