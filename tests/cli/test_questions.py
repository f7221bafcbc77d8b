"""The flags for further questions, outcomes and designs give what Python gives."""

import html
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import leftout as library
from leftout.results.options import TableOptions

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
        (
            "time --event status --horizon 0.5 --horizon 1 --cause 1 --compare-horizons",
            library.Survival("time", "status", [0.5, 1], cause=1),
            {},
        ),
        ("status --outcome-type ordinal", "status", {"outcome_type": "ordinal"}),
        ("visits --exposure years", "visits", {"exposure": "years"}),
        ("y --strata region --clusters town", "y", {"strata": "region", "clusters": "town"}),
        ("y --clusters region,town", "y", {"clusters": ["region", "town"]}),
        ("y --order day", "y", {"order": "day"}),
        ("y --folds part", "y", {"folds": "part"}),
    ],
)
def test_an_outcome_or_a_design(leftout, study, flags, y, options):
    ending = leftout(f"{RUN} --keep a,b,c --output a.leftout --outcome {flags}")
    assert ending.status == 0
    named = [name for name in study if name in flags.replace(",", " ").split()]
    learner = LogisticRegression(max_iter=1000) if "ordinal" in flags else LinearRegression()
    table = study[["a", "b", "c", *named]]
    expected = library.importance(table, y, learner=learner, repeats=1, **options)
    pd.testing.assert_frame_equal(library.load("a.leftout").table(), expected.table(), rtol=1e-4)


def test_no_folds_are_refused(leftout, study):
    status, out, err = leftout(f"{RUN} --outcome y --folds 0")
    assert (status, out) == (2, "")
    assert "folds must be a whole number from 1" in err


def test_every_question_is_printed_saved_shown_and_on_one_page(leftout, study):
    table = study[["a", "b", "c", "y"]].assign(b=study.b.mask(study.day % 4 == 0))
    table[:400].to_csv("study.csv", index=False)
    table[400:].iloc[:, ::-1].to_csv("other.csv", index=False, sep=";", decimal=",")
    Path("terms.toml").write_text('[labels]\na = "Albumin"\n[costs]\na = 5\nb = 9')
    ending = leftout(
        f"{RUN} --outcome y --groups terms.toml --hierarchy --interactions --effects --missingness "
        "--select --cost b=2 --tolerance 0.1 --validate other.csv --label c=Calcium "
        "--output a.leftout --output a.md --report a.html"
    )
    assert ending.status == 0
    fit = library.fit(table[:400], "y", **QUICK)
    expected = {
        "hierarchy": fit.hierarchy(),
        "interactions": fit.interactions(),
        "effects": fit.effects(),
        "missingness": fit.missingness(),
        "selection": fit.select(costs={"a": 5, "b": 2}),
        "validation": fit.validate(table[400:]),
    }
    page = html.unescape(Path("a.html").read_text(encoding="utf-8"))
    for name, answer in expected.items():
        saved = library.load(f"a-{name}.leftout")
        pd.testing.assert_frame_equal(saved.table(), answer.table(), rtol=1e-3, atol=1e-6)
        assert (
            leftout(f"show a-{name}.leftout --label a=Albumin --label c=Calcium").out in ending.out
        )
        assert saved._section(TableOptions(), saved._names()).title in page
    assert {"Albumin", "Calcium"} <= set(Path("a.md").read_text(encoding="utf-8").split())
    assert list(map(str, Path().glob("*.html"))) == ["a.html"]


def test_the_event_and_the_classes(leftout, study):
    study.assign(loan=np.where(study.y > 1, "bad", "good")).to_csv("study.csv", index=False)
    run = f"{RUN} --keep a,b --output a.csv"
    assert "loan = bad" in leftout(f"{run} --outcome loan --positive bad --measure brier").out
    assert leftout(f"{run} --outcome status --outcome-type multiclass --by-class").status == 0
    assert set(pd.read_csv("a.csv")["class"].dropna()) == {0, 1, 2}


def test_gene_sets_stand_for_the_columns_that_the_table_has(leftout, study):
    Path("sets.gmt").write_text("one\thttp://x\ta\tb\tTP53\t\ntwo\t\tEGFR\ty\n")
    status, out, err = leftout(f"{RUN} --outcome y --groups sets.gmt --dry-run")
    assert status == 0
    assert out.splitlines()[-1].split() == ["one", "a,", "b"]
    assert "lacks 3 of the 5" in err


def test_imputed_tables_are_pooled(leftout, study):
    names = []
    for seed in range(3):
        noise = np.random.default_rng(seed).normal(size=600) * (study.day % 5 == 0)
        study.assign(a=study.a + noise).to_csv("study.csv", index=False)
        names.append(f"{seed}.leftout")
        leftout(f"{RUN} --outcome y --keep a,b --output", names[-1])
    assert leftout("pool --output pooled.leftout", *names).status == 0
    expected = library.pool([library.load(name) for name in names]).table()
    pd.testing.assert_frame_equal(library.load("pooled.leftout").table(), expected)
    assert leftout("pool").status == 2
