"""What a release shows to programs: names, arguments, flags, and the numbers of saved files.

Run with a release's own Python, this writes the files and records that later releases are held to.
"""

import inspect
import json
import re
import subprocess
import sys
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

import leftout

HERE = Path(__file__).parent
COMMANDS = ("run", "show", "pool", "predict", "validate", "example")
_NEW_ROWS = pd.DataFrame({"a": [-1, 0, 2], "b": [0.5, np.nan, -1], "c": [0, 1, 0], "half": 1})


def signatures():
    """For each public function, class and method: the name, kind and default of each argument."""
    found = {}
    for name in leftout.__all__:
        thing = getattr(leftout, name)
        if inspect.isclass(thing) and issubclass(thing, Exception):
            found[name] = [[base.__name__, "base", ""] for base in thing.__mro__[1:]]
            continue
        # A result is made by the library alone.
        callables = {} if name in ("Result", "Fit", "Model") else {name: thing}
        for member, function in inspect.getmembers(thing, inspect.isfunction):
            if not member.startswith("_") and function.__module__.startswith("leftout"):
                callables[f"{name}.{member}"] = function
        for label, function in callables.items():
            found[label] = [
                [one.name, one.kind.name, repr(one.default)]
                for one in inspect.signature(function).parameters.values()
            ]
    return found


@cache
def flags(command):
    arguments = [sys.executable, "-m", "leftout", command, "--help"]
    text = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
    return sorted(set(re.findall(r"--[a-z][a-z-]+[a-z]", text)))


def views(answer):
    """Every table of an answer, under several options, and its printout. A model predicts."""
    if hasattr(answer, "predict"):
        return _numbers({"predictions": answer.predict(_NEW_ROWS).rename(columns=str)})
    for further in ("fifths", "decision_curves"):
        if hasattr(answer, further):
            tables = {"table": answer.table(level=0.9), further: getattr(answer, further)()}
            return _numbers(tables) | {"summary": repr(answer)}
    if hasattr(answer, "curves"):
        tables = {"table": answer.table(level=0.9), "curves": answer.curves()}
        return _numbers(tables) | {"summary": repr(answer)}
    if hasattr(answer, "choose"):
        chosen = {"chosen": {"size": [len(answer.choose(tolerance=0.02))]}}
        return _numbers({"table": answer.table(level=0.9)}) | chosen | {"summary": repr(answer)}
    table = answer.table()
    first, second = table.term[:2]
    questions = {
        "table": answer.table,
        "bands": partial(answer.table, level=0.9, simultaneous=True, adjust="bh"),
        "plain": partial(answer.table, interval="plain", adjust="none"),
        "threshold": partial(answer.table, threshold=0.01),
        "compare": partial(answer.compare, first, second, level=0.8),
        "ranks": answer.ranks,
        "subgroups": answer.compare_subgroups,
        "horizons": answer.compare_horizons,
        "predictiveness": answer.predictiveness,
        "together": answer.together,
    }
    if hasattr(answer, "calibration"):
        questions["calibration"] = answer.calibration
    tables = {}
    for name, ask in questions.items():
        # What an answer refuses, such as horizons that it lacks, is no part of its record.
        with suppress(leftout.InputError):
            tables[name] = ask()
    return _numbers(tables) | {"summary": answer.summary()}


def printed_terms(summary):
    """The first word of each row of a printed table. The wording and the digits may change."""
    rows = [line for line in summary.splitlines() if re.search(r"\S  +[<-]?\d[\d.,]*( |$)", line)]
    return sorted(row.split()[0] for row in rows)


def save_examples():
    """One small answer of every kind, by a linear model unless the learner is the point."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(600, 3)), columns=["a", "b", "c"])
    signal = table.a + 0.5 * table.b + rng.normal(size=600)
    table = table.assign(copy=2 * table.a, half=np.arange(600) % 2)
    gaps = table.assign(b=table.b.where(table.c < 0.5))
    time = rng.exponential(np.exp(-table.a))
    follow_up = leftout.Survival(np.minimum(time, 3), time < 3, horizon=[0.5, 1.5])
    linear = {"learner": LinearRegression(), "repeats": 1}
    fit = leftout.fit(gaps, signal, **linear)
    imputed = [gaps.assign(b=gaps.b.fillna(pd.Series(rng.normal(size=600)))) for _ in range(3)]
    wide = pd.DataFrame(rng.normal(size=(100, 320))).add_prefix("g")
    classes = pd.qcut(signal, 3, labels=["low", "middle", "high"])
    risks = leftout.fit(gaps.drop(columns="copy"), follow_up, repeats=1)
    arm = rng.random(600) < 0.5
    effect = leftout.fit(table, leftout.TreatmentEffect(signal + arm * table.b, arm), repeats=1)
    answers = {
        "sets": leftout.importance(gaps, signal > 0, measure="auc", by="half", repeats=1),
        "hierarchy": fit.hierarchy(),
        "interactions": fit.interactions(),
        "effects": fit.effects(),
        "missingness": fit.missingness(),
        "selection": fit.select(costs={"a": 2}),
        "validation": fit.validate(table, signal + rng.normal(size=600)),
        "horizons": leftout.importance(table, follow_up, **linear),
        "ordinal": leftout.fit(table, classes, outcome_type="ordinal", **linear).importance(
            by_class=True
        ),
        "pooled": leftout.pool([leftout.importance(one, signal, **linear) for one in imputed]),
        "wide": leftout.importance(
            wide, wide.g0 + rng.normal(size=100), groups=list(wide)[:20], kind="marginal"
        ),
        "ratios": risks.effects(scale="ratio"),
        "added-value": risks.added_value(),
        "model": risks.model(),
        "modifiers": effect.importance(),
        "heterogeneity": effect.heterogeneity(),
    }
    for name, answer in answers.items():
        answer.save(HERE / f"{leftout.__version__}-{name}.leftout")


def _numbers(tables):
    return {name: table.select_dtypes("number").to_dict("list") for name, table in tables.items()}


if __name__ == "__main__":
    save_examples()
    record = {
        "signatures": signatures(),
        "flags": {command: flags(command) for command in COMMANDS},
        "views": {
            path.name: views(leftout.load(path))
            for path in sorted(HERE.glob(f"{leftout.__version__}-*.leftout"))
        },
    }
    (HERE / f"{leftout.__version__}.json").write_text(json.dumps(record) + "\n")
