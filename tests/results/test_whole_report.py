"""Reports and plots of a real analysis, with every part that made-up numbers lack."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss

import leftout
from tests.results.test_report import report_of


@pytest.fixture(scope="module")
def patients():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 3)), columns=["noise", "weak", "strong"])
    return frame.assign(died=2 * frame.strong + frame.weak + rng.logistic(size=600) > 1)


@pytest.fixture(scope="module")
def fit(patients):
    return leftout.fit(patients, "died", learner=LogisticRegression(), repeats=1)


def test_a_report_opens_with_the_findings_and_gives_the_fit(fit, patients, tmp_path):
    page = report_of(fit.importance(), tmp_path, labels={"strong": "<b>Lactate", "died": "death"})
    finding = "2 add something to predicting death, after adjusting for multiple testing: <b>Lact"
    assert page.text.index(finding) < page.text.index("noise")
    assert "b" not in page.tags
    brier = brier_score_loss(patients.died, fit.predictions().iloc[:, 1])
    assert f"This fit {1 - brier / patients.died.var(ddof=0):.3f}" in page.text
    for part in ("scaled Brier score", "A linear model", f"{patients.died.sum()}"):
        assert part in page.text
    assert len(page.addresses) == 4


def test_the_users_matplotlib_settings_break_nothing(fit, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with matplotlib.rc_context({"text.usetex": True, "figure.autolayout": True}):
        for answer in (fit.hierarchy(), fit.effects()):
            figure = np.ravel(answer.plot())[0].figure
            figure.savefig(tmp_path / "plot.png")
            assert not any(text.get_usetex() for text in figure.findobj(matplotlib.text.Text))
            matplotlib.pyplot.close(figure)
        assert len(report_of(fit.importance(), tmp_path).addresses) == 4
