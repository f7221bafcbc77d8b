"""New rows keep the fit's design, and what the fit never saw cannot spoil a figure."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import leftout
from leftout import InputError
from leftout.notices import Cause

LINEAR = {"learner": LinearRegression(), "n_jobs": 1, "repeats": 1}


def rows(seed, count=600):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(count, 2)), columns=["a", "b"])
    table["proxy"] = table.a + rng.normal(size=count) / 5
    return table.assign(y=table.a + table.b + rng.normal(size=count) / 2)


@pytest.fixture(scope="module")
def kept():
    return leftout.fit(rows(0), "y", **LINEAR)


def r_squared(validation):
    return validation.predictiveness().estimate[0]


@pytest.mark.parametrize(
    "design",
    [
        {"clusters": "ward"},
        {"order": "when"},
        {"weights": "w", "strata": "area", "clusters": "ward"},
    ],
)
def test_the_design_defaults_to_the_fits_own_columns(design):
    at = np.arange(600)
    columns = {"ward": at // 10, "when": at, "w": 1 + at % 3, "area": at // 200}
    own, new = (
        rows(seed).assign(**{name: columns[name] for name in design.values()}) for seed in (0, 1)
    )
    fit = leftout.fit(own, "y", **design, **LINEAR)
    found, explicit, none = (
        fit.validate(new, **given).table() for given in ({}, design, dict.fromkeys(design, False))
    )
    pd.testing.assert_frame_equal(found, explicit)
    assert not np.allclose(found.std_error, none.std_error)
    lacking = fit.validate(rows(1))
    pd.testing.assert_frame_equal(lacking.table(), none)
    assert [one.cause for one in lacking.diagnostics.notices] == [Cause.DESIGN_NOT_IN_NEW_ROWS]


def test_each_row_is_predicted_without_the_columns_that_it_lacks(kept):
    new, lacking = rows(1, 90), [[], ["a"], ["a", "b"]]
    gappy = new.assign(a=new.a.mask(new.index % 3 > 0), b=new.b.mask(new.index % 3 > 1))
    with pytest.warns(leftout.ReliabilityWarning, match="60 rows") as caught:
        found = kept.predict(gappy)
    assert len(caught) == 1
    for at, without in enumerate(lacking):
        np.testing.assert_allclose(found[at::3], kept.predict(new, without)[at::3], atol=1e-6)
    errors = (new.y - found.y) ** 2
    assert kept.validate(gappy, measure="mse").predictiveness().estimate[0] == pytest.approx(
        errors.mean(), rel=1e-4
    )


@pytest.mark.parametrize("columns", [["a"], ["a", "b", "proxy"], ["y"]])
def test_a_few_absurd_values_wreck_nothing_and_make_one_line(kept, columns):
    new = rows(1, 4000)
    wanted = r_squared(kept.validate(new))
    new.loc[:1, columns] = [[1e25], [3e20]] * np.ones(len(columns))
    validation = kept.validate(new)
    assert r_squared(validation) == pytest.approx(wanted, abs=0.03)
    assert len(validation.diagnostics.notices) == 1


def test_an_outcome_in_other_units_is_refused(kept):
    with pytest.raises(InputError, match="'y' of the new rows seems to be in other units"):
        kept.validate(rows(1).assign(y=lambda table: 100 * table.y))


def test_training_rows_are_left_out_of_a_validation(kept):
    mixed = pd.concat([rows(1), rows(0)[:100]], ignore_index=True)
    pd.testing.assert_frame_equal(kept.validate(mixed).table(), kept.validate(rows(1)).table())
    with pytest.raises(InputError, match="600 of the 600 new rows are rows of the fit"):
        kept.validate(rows(0))


def test_a_stack_of_imputed_tables_is_refused(kept):
    people = rows(1, 200)
    tables = [people.assign(b=people.b.mask(people.index < 60, at / 9), imp=at) for at in range(5)]
    with pytest.raises(InputError, match="5 imputed tables"):
        kept.validate(pd.concat(tables))


def test_an_auc_needs_some_rows_of_every_class():
    own, new = (rows(seed).assign(y=lambda t: np.digitize(t.y, [-1, 1])) for seed in (0, 1))
    fit = leftout.fit(own, "y", outcome_type="multiclass", learner=LogisticRegression(), repeats=1)
    for count in (0, 1):
        some = pd.concat([new[new.y < 2], new[new.y == 2][:count]])
        with pytest.raises(InputError, match=rf"Class '2' has {count} row.*AUC"):
            fit.validate(some, measure="auc")
        assert r_squared(fit.validate(some, measure="accuracy")) > 0.7


def test_a_pickled_fit_holds_nothing_of_a_dropped_column():
    table = rows(0).assign(name=[f"Person {at:04d}" for at in range(600)], pay=rows(2).y)
    stored = pickle.dumps(leftout.fit(table, "y", drop=["name", "pay"], **LINEAR))
    assert b"Person" not in stored
    assert not any(one.tobytes() in stored for one in table.pay.to_numpy())


def test_no_slope_reveals_the_outcome_of_a_single_row():
    table = rows(0).assign(
        site=["island", *["north", "south"] * 299, "north"], flag=[0, 1] + [0] * 598
    )
    slopes = leftout.fit(table, "y", **LINEAR).effects(["site", "flag"]).table()
    assert slopes.estimate.isna().tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("write", "name"), [("report", "study.csv"), ("save", "study.sav"), ("export", "study.xlsx")]
)
def test_no_output_replaces_a_file_of_data(kept, tmp_path, write, name):
    path, result = tmp_path / name, kept.importance()
    rows(0, 5).to_excel(path) if write == "export" else rows(0, 5).to_csv(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match="perhaps data"):
        getattr(result, write)(path)
    assert path.read_bytes() == before
    path.unlink()
    for _ in range(2):
        getattr(result, write)(path)


def test_a_reversed_outcome_is_not_taken_for_poor_calibration(kept):
    new = rows(1)
    assert "wrong way" in repr(kept.validate(new.assign(y=-new.y)))
    assert "wrong way" not in repr(kept.validate(new))


def test_the_plot_has_the_largest_subgroups(kept):
    new = rows(1, 3000)
    centre = np.repeat(range(14), [*[230] * 12, 120, 120])
    validation = kept.validate(new.assign(centre=centre), by="centre")
    ax = validation.plot().figure.axes[1]
    names = [one.get_text() for one in ax.get_yticklabels()]
    assert names == [f"centre = {at} (230 rows)" for at in range(12)]
    assert "12 largest of 14" in ax.get_xlabel()
