"""The commands, with a ready result in place of training."""

import inspect
import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from leftout import Fit, __version__, load
from leftout.cli.learners import network_settings
from leftout.cli.options import NetworkFlags
from leftout.data.prepare import prepare
from leftout.errors import TrainingError

RUN = "run clinic.csv --outcome y"


@pytest.fixture(autouse=True)
def analyses(monkeypatch, result):
    """What each call of `Fit.importance` was asked, and of which fit."""
    calls = []

    def importance(fit, **arguments):
        models = fit._fit
        calls.append(
            SimpleNamespace(
                sample=models.sample, plan=models.plan, request=fit._request, arguments=arguments
            )
        )
        return result

    monkeypatch.setattr(Fit, "importance", importance)
    return calls


def test_version(leftout):
    assert leftout("--version") == (0, f"{__version__}\n", "")


def test_every_argument_that_describes_the_study_has_a_flag(leftout):
    text = leftout("run --help").out
    for name in inspect.signature(prepare).parameters.keys() - {"X", "y", "is_kept"}:
        assert f"--{name.removesuffix('s').replace('_', '-')}" in text


def test_flags_reach_the_analysis(leftout, clinic, analyses):
    clinic.assign(w=np.arange(200) % 2 + 1).to_csv("clinic.csv", index=False)
    ending = leftout(
        f"{RUN} --group labs=lab_* --each --drop ag? --by sex --weights w --clusters id "
        "--normal-range lab_b=-1,1 --na -999 --kind marginal --measure mse --learner forest "
        "--folds 3 --repeats 2 --seed 7 --jobs 1 --no-progress"
    )
    assert ending.status == 0, ending.err
    [call] = analyses
    sample, plan, learner = call.sample, call.plan, call.plan.learner._estimator
    assert call.request.groups == {"labs": (0, 1), "lab_a": (0,), "lab_b": (1,), "sex": (2,)}
    assert (call.request.subgroups.name, sample.uses) == ("sex", {"weights": "w", "clusters": "id"})
    assert sample.columns[1].normal_range == (-1, 1)
    assert (type(learner).__name__, learner.random_state) == ("RandomForestRegressor", 7)
    assert call.arguments == {"kind": "marginal", "measure": "mse", "by_class": False}
    assert (plan.folds, plan.repeats, plan.seed, plan.n_jobs, plan.progress) == (3, 2, 7, 1, False)


@pytest.mark.parametrize("learner", ["linear", "forest", "boosting"])
def test_classes_get_a_classifier(leftout, clinic, analyses, learner):
    leftout(f"run clinic.csv --outcome sex --learner {learner}")
    leftout(f"{RUN} --learner {learner}")
    assert [hasattr(call.plan.learner._estimator, "predict_proba") for call in analyses] == [
        True,
        False,
    ]


def test_only_given_settings_reach_the_network_and_repeats_become_lists():
    one = NetworkFlags(hidden_layers=("20,10",), penalty=(0.0,))
    several = NetworkFlags(hidden_layers=("5", "5,5"), penalty=(0.1, 1.0), steps=9)
    assert network_settings(one, "augmented") == {"hidden_layers": (20, 10), "penalty": 0}
    assert network_settings(several, "separate") == {
        "hidden_layers": [(5,), (5, 5)],
        "penalty": [0.1, 1],
        "steps": 9,
    }


def test_results_go_to_standard_output_and_the_rest_to_standard_error(leftout, clinic, result):
    _, out, err = leftout(f"{RUN} --learner linear --level 0.9")
    assert out == result.summary(level=0.9) + "\n"
    assert err.splitlines() == [
        "Read 200 rows and 6 columns from clinic.csv (ascii text separated by commas).",
        "Outcome: y (continuous), in 200 rows.",
        "Features: 3 numeric, 1 factor (sex); 0 missing cells; 4 groups.",
        "Set aside: id.",
        "Warning: Mind the [bold]gap.",
    ]


def test_a_dry_run_shows_the_roles_as_text_and_stops(leftout, clinic, analyses):
    clinic.rename(columns={"age": "[red]age\x1b[2J"}).to_csv("clinic.csv", index=False)
    status, out, _ = leftout(f"{RUN} --dry-run --group labs=lab_* --output table.csv")
    rows = [line.split() for line in out.splitlines()]
    assert (status, analyses, os.listdir()) == (0, [], ["clinic.csv"])
    assert ["[red]age\\x1b[2J", "numeric"] in rows
    assert ["sex", "factor", "2", "levels"] in rows
    assert ["labs", "lab_a,", "lab_b"] in rows


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--output clinic.csv", "is an input"),
        ("--output link.csv", "is an input"),
        ("--groups groups.json --output groups.json", "is an input"),
        ("--output short.csv", "perhaps data"),
        ("--output rows.json", "perhaps data"),
        ("--output a.csv --output ./a.csv", "named twice"),
        ("--output a.xls", ".xlsx or .leftout"),
        ("--plot absent/a.png", "does not exist"),
        ("--report a.pdf", ".html"),
        ("--level 95", "between 0 and 1"),
        ("--plug-in", "--plot"),
        ("--plug-in --plot a.png --measure auc", "r2 and mse"),
        ("--compare age lab_c", "no term 'lab_c'"),
        ("--compare age age", "two different terms"),
        ("--compare-subgroups", "--by"),
        ("--drop agee", "Did you mean 'age'"),
        ("--drop z*", "matches no column"),
        ("--groups absent.toml", "No such file"),
        ("--learner linear --steps 5", "--steps does not apply"),
        ("--learner separate --missing-bit shared", "--missing-bit does not apply"),
        ("--hidden-layers 20x20", "such as 20,20"),
        ("--kind total", "conditional"),
        ("--folds agee", "Did you mean 'age'"),
        ("--sed 1", "--seed"),
        ("--horizon 5", "--event"),
        ("--event sex --horizon 1", "'y'"),
        ("--exposure age", "'y'"),
        ("--threshold -1", "threshold"),
        ("--hierarchy --output a.csv --output a-hierarchy.csv", "named twice"),
        ("--keep age --interactions --output r.csv", "needs two columns"),
        ("--measure auc", "auc"),
        ("--by-class", "with classes"),
        ("--missingness", "missing cells"),
        ("--cost age=3", "Add --select"),
        ("--select --cost age", "NAME=VALUE"),
        ("--select --cost age=-1", "zero or more"),
        ("--select --cost agee=1", "'agee'"),
        ("--select --tolerance -1", "tolerance"),
        ("--select --folds 1", "folds=1"),
        ("--validate absent.csv", "No such file"),
        ("--validate short.csv", "'lab_a'"),
        ("--validate short.csv --output short.csv", "is an input"),
        ("--compare-horizons", "Repeat --horizon"),
        ("--label age", "NAME=TEXT"),
        ("--positive F", "positive"),
    ],
)
def test_bad_input_exits_with_2_before_training(leftout, clinic, analyses, flags, message):
    os.link("clinic.csv", "link.csv")
    clinic.drop(columns="lab_a").to_csv("short.csv", index=False)
    clinic.to_json("rows.json", orient="records", indent=2)
    status, out, err = leftout(f"{RUN} {flags}")
    assert (status, out, analyses) == (2, "", [])
    assert message in err


def test_failed_training_exits_with_1_and_writes_nothing(leftout, clinic, monkeypatch):
    def diverge(*arguments, **options):
        raise TrainingError("It diverged.")

    monkeypatch.setattr(Fit, "importance", diverge)
    status, out, err = leftout(f"{RUN} --learner linear --output a.csv")
    assert (status, out, os.listdir()) == (1, "", ["clinic.csv"])
    assert err.endswith("Error: It diverged.\n")


def test_a_saved_run_can_be_shown_at_another_level(leftout, clinic, result):
    leftout(f"{RUN} --learner linear --output a.leftout --output a.csv")
    ending = leftout(
        "show a.leftout --level 0.8 --interval plain --adjust bh --output b.json "
        "--plot b.svg --plug-in --no-sort --report b.html"
    )
    expected = result.table(level=0.8, interval="plain", adjust="bh")
    assert ending.status == 0
    pd.testing.assert_frame_equal(load("a.leftout").table(), result.table())
    np.testing.assert_allclose(pd.read_csv("a.csv")["conf_low"], result.table()["conf_low"])
    assert json.loads(Path("b.json").read_text())[0]["conf_low"] == expected["conf_low"][0]
    assert "Plug-in" in Path("b.svg").read_text(encoding="utf-8")
    assert "80%" in Path("b.html").read_text(encoding="utf-8")
    assert leftout("show a.leftout --output a.leftout").status == 2


def test_comparisons_and_ranks_are_printed_as_text(leftout, result):
    result.save("a.leftout")
    out = leftout("show a.leftout --ranks --compare-subgroups --compare", "[red]a", "b\x1b[2J").out
    rows = [" ".join(line.split()) for line in out.splitlines()]
    assert "\x1b" not in out
    assert any(row.startswith("[red]a - b\\x1b[2J -0.20 -0.26 to -0.14") for row in rows)
    between = next(at for at, row in enumerate(rows) if row.endswith("F - M"))
    assert rows[between + 1].startswith("[red]a 0.10 0.04 to 0.16")
    assert "[red]a 2 2" in rows


def test_a_scheduler_needs_the_extra(leftout, clinic, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = leftout(f"{RUN} --scheduler tcp://127.0.0.1:8786")
    assert status == 2
    assert "dask[distributed]" in err


@pytest.mark.parametrize(
    ("file", "outcome", "rows", "features", "set_aside"),
    [
        ("heart/SAheart.data", "chd", 462, 9, ["row.names"]),
        ("support2.csv", "hospdead", 9105, 46, []),
        ("winequality-red.csv", "quality", 1599, 11, []),
        ("real_estate.xlsx", "Y house price of unit area", 414, 6, ["No"]),
        (
            "penguins_raw.csv",
            "Species",
            344,
            11,
            ["Region", "Stage", "Comments"],
        ),
    ],
)
def test_real_tables_need_only_the_outcome(
    leftout, shared, analyses, file, outcome, rows, features, set_aside
):
    leftout("run --learner linear --outcome", outcome, shared / "data" / file)
    study = analyses[0].sample
    assert (len(study.outcome.values), len(study.columns)) == (rows, features)
    assert [one.name for one in study.readings if one.role == "set aside"] == set_aside
