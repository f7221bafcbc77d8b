"""Figure 4: one real study by the paper's procedure and by leftout's defaults, side by side."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

import leftout
from studies.simulation import write_table

PAPER = {"activation": "relu", "loss": "squared"}
AUGMENTED = PAPER | {"fill": "normal", "tasks": "uniform", "missing_bit": "shared"}


def compare(
    frame: pd.DataFrame, outcome: str, learners: dict[str, Any], stem: Path, **options: Any
) -> None:
    """Write a table and a figure for the paper's `learners`, and for the defaults."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "With `folds=1`")
        results = {
            title: leftout.importance(frame, outcome, learner=learner, folds=1, **options)
            for title, learner in learners.items()
        }
    defaults = leftout.fit(frame, outcome, **options)
    results["Defaults"] = defaults.importance()
    print(defaults.check().round(3).to_string(index=False))
    size = (7.2 * len(results), 1.8 + 0.3 * len(options["groups"]))
    figure, tables = Figure(figsize=size, layout="constrained"), []
    for ax, (title, result) in zip(
        figure.subplots(1, len(results), sharex=True), results.items(), strict=True
    ):
        interval = "plain" if title in learners else "robust"
        result.plot(ax, interval=interval, plug_in=True)
        ax.set_title(title, loc="left", y=1, pad=22)
        table = result.table(interval=interval)[
            ["term", "estimate", "conf_low", "conf_high", "plug_in"]
        ]
        tables.append(table.sort_values("estimate", ascending=False).assign(procedure=title))
    write_table(pd.concat(tables), stem.with_suffix(".csv"))
    figure.savefig(stem.with_suffix(".png"), dpi=90)
