"""The flags for further questions, outcomes and designs give what Python gives."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import leftout as library

RUN = "run study.csv --learner linear --repeats 1"
QUICK = {"learner": LinearRegression(), "repeats": 1}


@pytest.fixture
def study(linear_table):
    rng, rows = np.random.default_rng(1), np.arange(600)
    time, lost = rng.exponential(np.exp(-linear_table.a)), rng.exponential(3, 600)
    frame = linear_table.assign(
        time=np.minimum(time, lost),
        status=(time < lost) * rng.integers(1, 3, 600),
        visits=rng.poisson(np.exp(linear_table.a / 2)),
        years=rng.uniform(1, 2, 600),
        region=rows // 60,
        town=rows // 10 % 6,
        day=rows,
        part=rows % 4,
    )
    frame.to_csv("study.csv", index=False)
    return frame


@pytest.mark.parametrize(
    ("flags", "y", "options"),
    [
        (
            "time --event status --horizon 1 --cause 2",
            library.Survival("time", "status", 1, cause=2),
            {},
        ),
        (
            "time --event status --horizon 1 --cause 1 --target restricted_mean",
            library.Survival("time", "status", 1, cause=1, target="restricted_mean"),
            {},
        ),
        ("visits --exposure years", "visits", {"exposure": "years"}),
        ("y --strata region --clusters town", "y", {"strata": "region", "clusters": "town"}),
        ("y --clusters region,town", "y", {"clusters": ["region", "town"]}),
        ("y --order day", "y", {"order": "day"}),
        ("y --folds part", "y", {"folds": "part"}),
    ],
)
def test_an_outcome_or_a_design(leftout, study, flags, y, options):
    ending = leftout(f"{RUN} --keep a,b,c --output a.leftout --report a.html --outcome {flags}")
    assert ending.status == 0
    named = [name for name in study if name in flags.replace(",", " ").split()]
    expected = library.importance(study[["a", "b", "c", *named]], y, **QUICK, **options)
    pd.testing.assert_frame_equal(library.load("a.leftout").table(), expected.table(), rtol=1e-4)
    for name in named:
        assert name in Path("a.html").read_text(encoding="utf-8")


def test_no_folds_are_refused(leftout, study):
    status, out, err = leftout(f"{RUN} --outcome y --folds 0")
    assert (status, out) == (2, "")
    assert "folds must be a whole number from 1" in err


def test_further_questions_are_printed_saved_and_shown(leftout, study):
    ending = leftout(
        f"{RUN} --outcome y --keep a,b,c --hierarchy --interactions --effects --output a.leftout"
    )
    fit = library.fit(study[["a", "b", "c", "y"]], "y", **QUICK)
    for name in ("hierarchy", "interactions", "effects"):
        saved = library.load(f"a-{name}.leftout").table()
        pd.testing.assert_frame_equal(saved, getattr(fit, name)().table(), rtol=1e-3, atol=1e-6)
        shown = leftout(f"show a-{name}.leftout --plot {name}.svg")
        assert shown.out in ending.out
        assert ">a" in Path(f"{name}.svg").read_text(encoding="utf-8")
