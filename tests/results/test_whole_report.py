"""Reports and plots of a real analysis, with every part that made-up numbers lack."""

import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss

import leftout
from leftout.questions import report
from tests.results.test_report import Page, report_of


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
    finding = "The largest estimate is that of <b>Lactate: without it, the R² falls by"
    assert page.text.index(finding) < page.text.index("noise")
    assert "for predicting death " in page.text
    assert "b" not in page.tags
    brier = brier_score_loss(patients.died, fit.predictions().iloc[:, 1])
    assert f"This fit {1 - brier / patients.died.var(ddof=0):.2f}" in page.text
    for part in ("scaled Brier score", "A linear model", f"{patients.died.sum()}"):
        assert part in page.text
    assert len(page.addresses) == 5


def test_the_users_matplotlib_settings_break_nothing(fit, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with matplotlib.rc_context({"text.usetex": True, "figure.autolayout": True}):
        for answer in (fit.hierarchy(), fit.effects()):
            figure = np.ravel(answer.plot())[0].figure
            figure.savefig(tmp_path / "plot.png")
            assert not any(text.get_usetex() for text in figure.findobj(matplotlib.text.Text))
            matplotlib.pyplot.close(figure)
        assert report_of(fit.effects(), tmp_path).addresses


def test_a_fit_puts_all_that_it_can_say_on_one_page(patients, tmp_path):
    frame = patients.assign(copy=patients.strong * 2, weak=patients.weak.where(patients.noise < 1))
    fit = leftout.fit(frame, "died", learner=LogisticRegression(), repeats=1, folds=3)
    text = report_of(fit, tmp_path, measure="auc", include=[fit.select()]).text
    order = [
        "What predicts died = True",
        "without the whole set, the AUC falls",
        "Conditional importance for",
        "Selection of terms",
        "Effects on the",
        "Values and missingness in",
        "Groups of related columns that",
        "Interactions in",
        "Marginal importance for",
        "How well the outcome is predicted",
        "How to cite",
    ]
    places = [text.index(part) for part in order]
    assert places == sorted(places)
    assert text.count("The analysis used 600 rows.") == text.count("How well the outcome") == 1
    with pytest.raises(leftout.InputError, match="include takes answers"):
        fit.report(tmp_path / "a.html", include=[fit.check()])


def test_a_fit_and_its_answers_show_themselves_in_a_notebook(fit):
    assert "600 rows and 3 columns (3 numeric)" in Page(fit._repr_html_()).text
    for answer in (fit.importance(), fit.effects(), fit.select()):
        page = Page(answer._repr_html_())
        assert "died = True" in page.text
        assert "strong" in page.pieces


def test_a_report_leaves_the_users_backend_unsettled(fit, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    fit.importance().save(tmp_path / "a.leftout")
    code = (
        "import sys, leftout; leftout.load('a.leftout').report('a.html'); "
        "print({'jax', 'matplotlib.pyplot'} & set(sys.modules))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert loaded.strip() == "set()"


def test_a_reports_interactions_are_in_r_squared_whatever_its_measure(fit, tmp_path, monkeypatch):
    asked, interactions_of = [], report.interactions_of

    def recorded(*arguments):
        answer = interactions_of(*arguments)
        asked.append(answer.diagnostics.settings["measure"])
        return answer

    monkeypatch.setattr(report, "interactions_of", recorded)
    fit.report(tmp_path / "report.html", measure="auc")
    assert asked == ["r2"]
