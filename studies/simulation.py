"""What the paper's two simulations share: the procedures, and their errors against the truth."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import cyclopts
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

import leftout
from benchmarks.runner import Record, markdown
from benchmarks.scenarios import Scenario
from leftout.arrays import Floats
from studies.networks import Layers
from studies.plain_training import fitted_means

Sizes = Annotated[tuple[int, ...], cyclopts.Parameter(consume_multiple=True)]
SIZES = (500, 2000, 8000, 16_000)
"""Of the paper's, which double from 500 to 16,000."""
_DEFAULT_SIZES = (500, 2000)
DEFAULTS, PLAIN = "defaults", "plain training"
_FIRST_SEED = 1000


def sample_of(scenario: Scenario, n: int, seed: int) -> pd.DataFrame:
    """Every procedure gets the same samples."""
    return scenario.draw(n, np.random.default_rng([seed, n]))


def cases_of(procedures: Iterable[str], sizes: Iterable[int], replicates: int) -> list[Record]:
    """The largest size gets half the samples, and the defaults run at the smaller sizes."""
    return [
        {"procedure": procedure, "n": n, "seed": _FIRST_SEED + at}
        for at in range(replicates)
        for procedure in procedures
        for n in sizes
        if (n < max(SIZES) or at < replicates / 2)
        and (procedure != DEFAULTS or n in _DEFAULT_SIZES)
    ]


def papers_procedure(scenario: Scenario, learner: Any, n: int, seed: int) -> Record:
    """This network, judged on its own training rows, with the plain interval."""
    return _analysed(scenario, n, seed, "plain", learner=learner, folds=1)


def with_separate_networks(scenario: Scenario, learners: list[Any], n: int, seed: int) -> Record:
    """The same, with one learner for all columns, and then one for each group that is left out."""
    frame, options = sample_of(scenario, n, seed), {"folds": 1, "random_state": seed, "n_jobs": 1}
    fitted = [
        leftout.fit(frame.drop(columns=group), "y", learner=learner, **options).predictions([]).y
        for learner, group in zip(learners, _left_out(scenario), strict=True)
    ]
    return _from_means(scenario, frame, np.array(fitted))


def with_plain_training(
    scenario: Scenario, layers: Layers, penalty: float, n: int, seed: int
) -> Record:
    frame = sample_of(scenario, n, seed)
    fitted = fitted_means(frame, _left_out(scenario), layers, penalty, seed)
    return _from_means(scenario, frame, fitted)


def default_procedure(scenario: Scenario, n: int, seed: int) -> Record:
    return _analysed(scenario, n, seed, "robust")


def _analysed(scenario: Scenario, n: int, seed: int, interval: str, **options: Any) -> Record:
    frame = sample_of(scenario, n, seed)
    fit = leftout.fit(frame, "y", groups=scenario.groups, random_state=seed, n_jobs=1, **options)
    table = fit.importance().table(interval=interval)
    fitted = np.array([fit.predictions(group).y for group in _left_out(scenario)])
    return _record(scenario, frame, table, fitted)


def _from_means(scenario: Scenario, frame: pd.DataFrame, fitted: Floats) -> Record:
    by_term = dict(zip(scenario.groups, fitted[1:], strict=True))
    table = leftout.from_predictions(frame.y, fitted[0], by_term).table(interval="plain")
    return _record(scenario, frame, table, fitted)


def _record(scenario: Scenario, frame: pd.DataFrame, table: pd.DataFrame, fitted: Floats) -> Record:
    true = np.array([scenario.mean(frame, group) for group in _left_out(scenario)])
    # Each fit's loss beyond the true mean's is what it adds to an estimate.
    y = frame.y.to_numpy()
    excess = np.mean(np.square(y - fitted) - np.square(y - true), axis=1) / y.var()
    columns = ("term", "estimate", "plug_in", "conf_low", "conf_high")
    return {name: table[name].tolist() for name in columns} | {
        "fit_error": float(np.mean(np.square(fitted - true)) / y.var()),
        "from_full": -excess[0],
        "from_reduced": excess[1:].tolist(),
    }


def _left_out(scenario: Scenario) -> list[list[str]]:
    return [[], *scenario.groups.values()]


def tidy(records: list[Record], scenario: Scenario) -> pd.DataFrame:
    """One row for each replicate and term. `corrected` and `plug_in` are errors of estimates."""
    rows = pd.concat(
        pd.DataFrame(
            {key: value for key, value in one.items() if key != "case"}
            | {key: one["case"][key] for key in ("procedure", "n", "seed")}
        )
        for one in records
    )
    truth, width = rows.term.map(scenario.truth), rows.conf_high - rows.conf_low
    sampling_error = rows.estimate - rows.from_full - rows.from_reduced - truth
    return rows.assign(
        corrected=rows.estimate - truth,
        plug_in=rows.plug_in - truth,
        covered=(rows.conf_low <= truth) & (truth <= rows.conf_high),
        covered_with_true_means=sampling_error.abs() <= width / 2,
        width=width,
    )


def label_sizes(ax: Axes, sizes: pd.Series) -> None:
    ax.set_xscale("log")
    ax.set_xticks(sizes.unique(), [f"{n:,}" for n in sizes.unique()])
    ax.set_xticks([], minor=True)


def write_table(table: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False)
    shown = table.map(lambda cell: f"{cell:.3g}" if isinstance(cell, float) else cell)
    print(markdown(shown.to_dict("records")))
