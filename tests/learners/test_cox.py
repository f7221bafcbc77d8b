import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from leftout import Survival
from leftout.api.analysis import untrained
from leftout.learners.cox import fit_cox

HORIZONS = np.array([0.5, 1.0])


def followed(n, competing=0.0, width=2):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n, width))).add_prefix("x")
    rate = np.exp(0.7 * frame.x0.to_numpy())
    times = rng.exponential(size=(3, n)) / [np.full(n, 0.3), rate, np.full(n, competing + 1e-9)]
    return frame.assign(time=times.min(axis=0), event=times.argmin(axis=0)), rate[:, None]


def predicted(frame, weights=None, **how):
    y = Survival("time", "event", HORIZONS.tolist(), **how)
    table = untrained(frame, y, weights=weights, learner=LinearRegression())[0].table
    return fit_cox(table).in_full(table.inputs)


def test_risks_are_those_of_scikit_survivals_slopes_with_kalbfleisch_and_prentices_baseline():
    sksurv = pytest.importorskip("sksurv.linear_model")
    frame, _ = followed(190)
    y = np.rec.fromarrays([(frame.event == 1) & (frame.time <= 1), frame.time.clip(upper=1)])
    model = sksurv.CoxPHSurvivalAnalysis().fit(frame[["x0", "x1"]], y)
    relative, time = np.exp(model.predict(frame[["x0", "x1"]])), frame.time.to_numpy()
    jumps = -np.log1p(-relative * y.f0 / ((time >= time[:, None]) @ relative)) / relative
    risks = -np.expm1(-np.outer(relative, jumps @ (time[:, None] <= HORIZONS)))
    assert predicted(frame) == pytest.approx(risks, abs=0.002)


def test_competing_events_and_restricted_means_meet_the_truth():
    frame, rate = followed(3000, competing=0.6)
    incidence = rate / (rate + 0.6) * (1 - np.exp(-(rate + 0.6) * HORIZONS))
    assert np.abs(predicted(frame, cause=1) - incidence).mean() < 0.015
    frame, rate = followed(3000)
    mean = (1 - np.exp(-rate * HORIZONS)) / rate
    assert np.abs(predicted(frame, target="restricted_mean") - mean).mean() < 0.01


def test_a_weight_counts_like_copies_of_its_row():
    frame, _ = followed(300)
    copies = 1 + 3 * ((frame.x0 > 0) & (frame.event == 0)).to_numpy()
    repeated = predicted(frame.loc[frame.index.repeat(copies)].reset_index(drop=True))
    expected = repeated[np.cumsum(copies) - 1]
    assert np.abs(predicted(frame, weights=copies) - expected).mean() < 0.005
    assert np.abs(predicted(frame) - expected).mean() > 0.04


def test_more_columns_than_rows_are_penalised():
    frame, rate = followed(150, width=200)
    truth = 1 - np.exp(-rate * HORIZONS)
    assert np.square(predicted(frame) - truth).mean() < 1.5 * truth.var(axis=0).mean()
