import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import leftout
from leftout import InputError, Survival
from leftout.results.io.storage import MODEL, write_document

QUICK = {"folds": 2, "repeats": 1, "n_jobs": 1}


def patients(n, seed):
    rng = np.random.default_rng(seed)
    age, marker, noise = rng.normal(size=(3, n))
    ward = rng.choice(["east", "west", "north"], n)
    index = 0.7 * age + 0.6 * np.abs(marker) + 0.5 * age * marker + (ward == "east")
    times = rng.exponential(size=(3, n)) / [np.full(n, 0.3), np.exp(index) / 4, np.full(n, 0.1)]
    columns = {
        "age": 60 + 10 * age,
        "marker": np.where(rng.random(n) < 0.1, np.nan, marker),
        "ward": ward,
        "seen": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(900, size=n), "D"),
    }
    outcomes = {
        "time": times.min(axis=0),
        "status": times.argmin(axis=0),
        "score": index + noise,
        "ill": np.where(index + noise > 1, "yes", "no"),
        "grade": np.digitize(index + noise, [0, 1.5]),
        "visits": rng.poisson(np.exp(index / 3)),
    }
    return pd.DataFrame(columns | outcomes)


FEATURES = ["age", "marker", "ward", "seen"]
OUTCOMES = {
    "number": ("score", {}),
    "two classes": ("ill", {}),
    "classes": ("grade", {"outcome_type": "multiclass"}),
    "ordered classes": ("grade", {"outcome_type": "ordinal"}),
    "count": ("visits", {"outcome_type": "count"}),
    "restricted mean": (Survival("time", "status", 2, cause=1, target="restricted_mean"), {}),
}


def reloaded(model, folder):
    model.save(folder / "model.leftout")
    return leftout.load(folder / "model.leftout")


@pytest.mark.parametrize(("y", "options"), OUTCOMES.values(), ids=OUTCOMES)
def test_a_saved_model_gives_the_fits_predictions(y, options, tmp_path):
    table, new = patients(400, 0), patients(50, 1)[FEATURES]
    own = [y] if isinstance(y, str) else ["time", "status"]
    fit = leftout.fit(table[FEATURES + own], y, **options, **QUICK)
    model = reloaded(fit.model(), tmp_path)
    pd.testing.assert_frame_equal(model.predict(new), fit.predict(new), atol=1e-5)


@pytest.fixture(scope="module")
def fit():
    table = patients(1000, 0)[[*FEATURES, "time", "status"]]
    return leftout.fit(table, Survival("time", "status", [1, 2], cause=1), **QUICK)


@pytest.fixture(scope="module")
def saved(fit, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "risk.leftout"
    fit.model().save(path)
    return path


def test_a_model_predicts_and_is_validated_as_its_fit_is(fit, saved):
    model, new = leftout.load(saved), patients(600, 1)
    assert "age" in repr(model)
    ours, theirs = (one.validate(new, measure="c_index", by="ward") for one in (model, fit))
    pd.testing.assert_frame_equal(ours.table(), theirs.table(), atol=1e-3)
    pd.testing.assert_frame_equal(ours.calibration(), theirs.calibration(), atol=1e-3)
    new.loc[0, "age"], new.loc[1, "ward"] = np.nan, "south"
    pd.testing.assert_frame_equal(model.predict(new), fit.predict(new), atol=1e-5)
    new.loc[1, "age"] = np.nan
    with pytest.raises(InputError, match=r"predict row 1, .* without 'age'.* 'ward' together"):
        model.predict(new)


def test_a_model_without_a_column_does_not_need_it(fit, tmp_path):
    new = patients(50, 1).drop(columns="marker")
    model = reloaded(fit.model(without=["marker"]), tmp_path)
    pd.testing.assert_frame_equal(model.predict(new), fit.predict(new, ["marker"]), atol=1e-5)
    with pytest.raises(InputError, match="'age'"):
        model.predict(new.drop(columns="age"))


def test_a_model_is_not_validated_on_its_own_rows(saved):
    with pytest.raises(InputError, match="rows on which the model was trained"):
        leftout.load(saved).validate(patients(1000, 0).sample(frac=1, random_state=0))


def test_other_codes_for_the_event_are_refused_with_advice_that_works(saved):
    new = patients(300, 1)
    with pytest.raises(InputError, match=r"They have '1', '2', '3'\. Recode them"):
        leftout.load(saved).validate(new.assign(status=new.status + 1))


def test_a_model_refuses_other_units(saved):
    new = patients(300, 1)
    with pytest.raises(InputError, match="'age'"):
        leftout.load(saved).predict(new.assign(age=365 * new.age))


def test_no_part_of_a_model_has_an_entry_for_each_row(saved):
    def lengths(part):
        if isinstance(part, dict):
            yield from part.get("shape", ())
            part = list(part.values())
        if isinstance(part, list):
            yield len(part)
            for one in part:
                yield from lengths(one)

    assert not {500, 1000} & set(lengths(json.loads(saved.read_text())))
    kept, table = pickle.dumps(leftout.load(saved)), patients(1000, 0)
    for column in table.age, table.time:
        for cells in column.to_numpy(), column.to_numpy(np.float32):
            assert sum(cell.tobytes() in kept for cell in cells) <= 10


def test_a_damaged_model_is_refused(saved, tmp_path):
    text, path = saved.read_text(), tmp_path / "damaged.leftout"
    damaged = {
        "not complete JSON": text[: len(text) // 2],
        "does not match its checksum": text.replace('"seed": 0', '"seed": 1', 1),
        "newer leftout": text.replace('"version": 1', '"version": 9', 1),
    }
    for message, content in damaged.items():
        path.write_text(content)
        with pytest.raises(InputError, match=message):
            leftout.load(path)
    write_document(MODEL, {"model": {"is": "os.system", "value": "true"}}, path)
    with pytest.raises(InputError, match="unknown type"):
        leftout.load(path)


def test_a_model_and_a_result_do_not_replace_each_other(fit, saved):
    with pytest.raises(InputError, match=r"risk\.leftout"):
        fit.importance().save(saved)
    with pytest.raises(InputError, match="holds a model"):
        leftout.pool([saved, saved])


def test_a_learner_of_ones_own_is_refused_with_the_reason(linear_table):
    with pytest.raises(InputError, match="could only be pickled"):
        leftout.fit(linear_table, "y", learner=LinearRegression()).model()
