import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

import leftout as library
from benchmarks.risks import cohorts


def write_cohort(name, n, seed):
    rng = np.random.default_rng(seed)
    columns, index = cohorts.linear_columns(n, rng)
    table = cohorts.with_outcome(columns[["a", "b", "e"]], index, "hazard", rng)[0].round(4)
    table.to_csv(name, index=False)
    return table


def test_a_reference_level_may_hold_an_equals_sign(leftout):
    table = write_cohort("ours.csv", 300, 0)
    table.assign(age=np.where(table.pop("a") > 0.5, ">=65", "<65")).to_csv("ours.csv", index=False)
    run = "run ours.csv --outcome b --keep age --learner linear --repeats 1 --output a.leftout"
    assert leftout(f"{run} --reference age=>=65").status == 0
    assert library.load("a-effects.leftout").table().contrast.tolist() == ["<65 - >=65"]
    assert "COLUMN=LEVEL" in leftout(f"{run} --reference stage=I").err


def test_a_paper_and_a_model_that_another_process_uses(leftout):
    table, new = write_cohort("ours.csv", 700, 0), write_cohort("theirs.csv", 400, 1)
    ending = leftout(
        "run ours.csv --outcome time --event y --horizon 5 --folds 2 --repeats 1 --scale ratio "
        "--per a=10 --added-value --risk-threshold 0.25 --validate theirs.csv "
        "--model risk.leftout --output a.leftout --report a.html"
    )
    assert ending.status == 0, ending.err
    fit = library.fit(table, library.Survival("time", "y", 5), folds=2, repeats=1)
    expected = {
        "effects": fit.effects(scale="ratio", per={"a": 10}),
        "added-value": fit.added_value(thresholds=[0.25]),
        "added-value-validation": fit.added_value(thresholds=[0.25], new_rows=new),
    }
    for name, answer in expected.items():
        pd.testing.assert_frame_equal(library.load(f"a-{name}.leftout").table(), answer.table())
    page = Path("a.html").read_text()
    assert all(words in page for words in ("Hazard ratios", "net benefit at 25%"))

    command = [sys.executable, "-m", "leftout", "predict", "risk.leftout", "theirs.csv"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    np.testing.assert_allclose(pd.read_csv(io.StringIO(printed)), fit.predict(new), atol=1e-5)
    assert leftout("validate risk.leftout theirs.csv --output b.leftout").status == 0
    ours, theirs = (library.load(name).table() for name in ("a-validation.leftout", "b.leftout"))
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-4)

    refusals = {
        "predict risk.leftout theirs.csv --output theirs.csv": "it is an input",
        "predict risk.leftout theirs.csv --output ours.csv": "ours.csv",
        "predict a.leftout theirs.csv": "holds a result",
        "show risk.leftout": "holds a model",
        "run ours.csv --outcome a --learner linear --model m.leftout": "--learner",
    }
    for command, message in refusals.items():
        status, out, err = leftout(command)
        assert (status, out) == (2, "")
        assert message in err


def test_landmarks_from_a_file_of_visits(leftout):
    table, arguments = cohorts.visits(400, np.random.default_rng(0))
    table.to_csv("visits.csv", index=False)
    ending = leftout(
        "run visits.csv --outcome stop --event y --start start --horizon 1 --landmark 0 "
        "--landmark 1 --landmark 2 --learner linear --repeats 1 --output a.leftout"
    )
    assert ending.status == 0, ending.err
    expected = library.importance(table, **arguments, learner=LinearRegression(), repeats=1)
    pd.testing.assert_frame_equal(library.load("a.leftout").table(), expected.table(), rtol=1e-3)
