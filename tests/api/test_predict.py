import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold

import leftout
from leftout import InputError, ReliabilityWarning


def table(n, seed):
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, n))
    ward = rng.choice(["east", "west"], n)
    frame = pd.DataFrame({"a": a, "b": 0.8 * a + 0.6 * b, "ward": ward})
    return frame.assign(y=a + frame.b + (ward == "west") + noise / 2)


@pytest.fixture(scope="module")
def fit():
    frame = table(300, 0)
    how = {"learner": LinearRegression(), "folds": KFold(3), "repeats": 1, "n_jobs": 1}
    return leftout.fit(frame.assign(y=frame.y + 1e8), "y", **how)


@pytest.mark.parametrize("without", [[], ["b"]])
def test_new_rows_get_the_average_of_the_folds_models(fit, without):
    own, new = table(300, 0), table(20, 1).set_axis(range(100, 120))
    x, asked = (
        one.assign(ward=one.ward == "west").drop(columns=["y", *without]) for one in (own, new)
    )
    models = [LinearRegression().fit(x.iloc[rows], own.y[rows]) for rows, _ in KFold(3).split(x)]
    predicted = fit.predict(new.drop(columns=without).iloc[:, ::-1].assign(other=1), without)
    assert predicted.index.equals(new.index)
    expected = np.mean([model.predict(asked) for model in models], axis=0)
    assert (predicted.y - 1e8).tolist() == pytest.approx(expected, abs=1e-4)


def test_the_default_learner_averages_over_a_column_that_is_unavailable():
    fit, new = leftout.fit(table(400, 0), "y", folds=2, repeats=1, n_jobs=1), table(200, 1)
    predicted = fit.predict(new, without="b")
    assert np.abs(predicted.y - 1.8 * new.a - (new.ward == "west")).mean() < 0.2
    pd.testing.assert_frame_equal(fit.predict(new.assign(b=99), without="b"), predicted)
    assert fit.predict(new.head(1), "b").y[0] == pytest.approx(predicted.y[0], abs=1e-4)


def test_an_absent_column_is_refused_and_strange_cells_are_reported(fit):
    new = table(50, 1)
    with pytest.raises(InputError, match="'b'"):
        fit.predict(new.drop(columns="b"))
    with pytest.warns(ReliabilityWarning, match="never saw occur in 1 row .* 'ward'") as caught:
        fit.predict(new.assign(ward=new.ward.mask(new.index == 0, "north")))
    assert caught[0].filename == __file__
    with pytest.warns(ReliabilityWarning, match="far outside"):
        fit.predict(new.assign(a=new.a.mask(new.index == 0, 20)))


@pytest.mark.parametrize("kind", ["binary", "ordinal", "survival"])
def test_the_frame_is_like_that_of_the_held_out_predictions(kind):
    frame = table(300, 0)
    score, learner = frame.pop("y"), LogisticRegression()
    y, how = np.digitize(score, [0] if kind == "binary" else [0, 1]), {"outcome_type": kind}
    if kind == "survival":
        y = leftout.Survival(np.exp(-score / 3), np.arange(300) % 7 > 0, [0.7, 1.2])
        how, learner = {}, LinearRegression()
    fit = leftout.fit(frame, y, learner=learner, repeats=1, n_jobs=1, **how)
    held_out, predicted = fit.predictions(), fit.predict(frame)
    assert predicted.columns.equals(held_out.columns)
    assert np.abs(predicted - held_out).mean(axis=None) < 0.03
