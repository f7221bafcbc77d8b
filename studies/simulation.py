"""What the paper's two simulations share: its procedure, and the error of the fitted means."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import leftout
from benchmarks.runner import Record, markdown
from benchmarks.scenarios import Scenario

SIZES = (500, 1000, 2000, 4000, 8000, 16_000)


def papers_procedure(scenario: Scenario, learner: Any, n: int, seed: int) -> Record:
    """The table of `importance(folds=1)` with the plain interval, and the fits' error."""
    frame = scenario.draw(n, np.random.default_rng([seed, n]))
    options = {"groups": scenario.groups, "folds": 1, "random_state": seed, "n_jobs": 1}
    fit = leftout.fit(frame, "y", learner=learner, **options)
    table = fit.importance().table(interval="plain")
    fits = np.array([fit.predictions(group).y for group in [(), *scenario.groups.values()]])
    means = np.array([scenario.mean(frame, group) for group in [(), *scenario.groups.values()]])
    # Each fit's loss on its own rows, beyond the true mean's, is what it adds to an estimate.
    y = frame.y.to_numpy()
    excess = np.mean(np.square(y - fits) - np.square(y - means), axis=1) / y.var()
    columns = ("term", "estimate", "plug_in", "conf_low", "conf_high")
    return {name: table[name].tolist() for name in columns} | {
        "fit_error": float(np.mean(np.square(fits - means)) / frame.y.var()),
        "from_full": -excess[0],
        "from_reduced": excess[1:].tolist(),
    }


def tidy(records: list[Record], scenario: Scenario) -> pd.DataFrame:
    """One row for each replicate and term, with its errors."""
    rows = pd.concat(
        pd.DataFrame({key: value for key, value in one.items() if key != "case"} | one["case"])
        for one in records
    )
    truth = rows.term.map(scenario.truth)
    return rows.assign(
        corrected=rows.estimate - truth,
        plug_in=rows.plug_in - truth,
        covered=(rows.conf_low <= truth) & (truth <= rows.conf_high),
    )


def write_table(table: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False)
    shown = table.map(lambda cell: f"{cell:.3g}" if isinstance(cell, float) else cell)
    print(markdown(shown.to_dict("records")))
