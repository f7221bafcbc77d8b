"""Section 5.1 and Figure 2: a non-additive function of six variables. `python -m studies.six`"""

from pathlib import Path
from typing import Annotated

import cyclopts
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import leftout
from benchmarks.runner import Record, run_missing
from benchmarks.scenarios import SIX
from leftout import AugmentedNetwork, SeparateNetworks
from studies.simulation import SIZES, papers_procedure, tidy, write_table

_LEARNERS = {"augmented": "o", "separate": "*", "zero fill": "s"}


# Larger samples reward longer training. The authors took up to 40,000 steps of 2,000 rows.
_STEPS = dict(zip(SIZES, (6000, 6000, 8000, 12_000, 16_000, 20_000), strict=True))


def replicate(learner: str, n: int, seed: int) -> Record:
    shared = {"hidden_layers": (40, 20, 20), "activation": "relu", "batch_size": 128}
    if learner == "separate":
        # Alone, a reduced network memorises the variance that it cannot explain.
        network = SeparateNetworks(**shared, penalty=1.5 / n, steps=_STEPS[n] // 2)
    else:
        network = AugmentedNetwork(
            **shared,
            penalty=0.2 / n,
            steps=_STEPS[n],
            learning_rate=0.01 if n < 4000 else 0.004,
            fill="normal" if learner == "augmented" else "constant",
            tasks="uniform",
        )
    return papers_procedure(SIX, network, n, seed)


def _authors_network(penalty: float | list[float], steps: int = 40_000) -> AugmentedNetwork:
    settings = {"fill": "normal", "tasks": "uniform", "learning_rate": 0.004, "batch_size": 2000}
    return AugmentedNetwork((40, 20, 20), "relu", penalty, steps=steps, **settings)


def chosen_penalty(n: int) -> Record:
    """Cross-validated once, on a sample of its own and with a quarter of the steps."""
    frame, learner = (
        SIX.draw(n, np.random.default_rng(n)),
        _authors_network([1e-4, 1e-6, 1e-8], 10_000),
    )
    result = leftout.importance(frame, "y", groups=SIX.groups, learner=learner, folds=1, n_jobs=1)
    return {"penalty": result.diagnostics.settings["learner_settings"]["penalty"][0]}


def with_authors_budget(n: int, penalty: float, seed: int) -> Record:
    return papers_procedure(SIX, _authors_network(penalty), n, seed)


app = cyclopts.App()


@app.command
def authors(
    replicates: int = 60,
    sizes: Annotated[tuple[int, ...], cyclopts.Parameter(consume_multiple=True)] = SIZES,
    folder: Path = Path("output"),
    workers: int | None = None,
) -> None:
    """Write six-authors.csv, from 40,000 steps of 2,000 rows. An interrupted run resumes."""
    path = folder / "six-authors.jsonl"
    chosen = run_missing(chosen_penalty, [{"n": n} for n in sizes], path, workers)
    cases = [
        one["case"] | {"penalty": one["penalty"], "seed": seed}
        for seed in range(replicates)
        for one in chosen
    ]
    rows = tidy(run_missing(with_authors_budget, cases, path, workers), SIX)
    rows["std_error"] = (rows.conf_high - rows.conf_low) / 3.92
    table = rows.groupby(["term", "n", "penalty"], as_index=False).agg(
        samples=("covered", "size"),
        coverage=("covered", "mean"),
        bias=("corrected", "mean"),
        **{name: (name, "mean") for name in ("from_full", "from_reduced", "std_error")},
    )
    write_table(table, folder / "six-authors.csv")


@app.default
def main(replicates: int = 30, folder: Path = Path("output")) -> None:
    """Write six.csv and six.png. An interrupted run resumes."""
    cases = [
        {"learner": learner, "n": n, "seed": seed}
        for seed in range(replicates)
        for n in SIZES
        for learner in _LEARNERS
    ]
    rows = tidy(run_missing(replicate, cases, folder / "six.jsonl"), SIX)
    scaled = rows.assign(
        **{name: rows[name] * np.sqrt(rows.n) for name in ("corrected", "plug_in")}
    )
    table = scaled.groupby(["term", "learner", "n"], as_index=False).agg(
        corrected_bias=("corrected", "mean"),
        plug_in_bias=("plug_in", "mean"),
        corrected_variance=("corrected", "var"),
        plug_in_variance=("plug_in", "var"),
        coverage=("covered", "mean"),
        fit_error=("fit_error", "mean"),
    )
    write_table(table, folder / "six.csv")
    _figure(table).savefig(folder / "six.png", dpi=90)


def _figure(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(13, 7.5), layout="constrained")
    axes = figure.subplots(3, 4)
    for (term, learner), rows in table[table.learner != "zero fill"].groupby(["term", "learner"]):
        column, marker = axes[:, list(SIX.groups).index(term)], _LEARNERS[learner]
        column[0].set_title(term)
        for ax, statistic in zip(column, ("bias", "variance"), strict=False):
            for estimator, colour in (("corrected", "black"), ("plug_in", "tab:red")):
                label = f"{learner}, {estimator.replace('_', '-')}"
                ax.semilogx(
                    rows.n,
                    rows[f"{estimator}_{statistic}"],
                    marker=marker,
                    color=colour,
                    linewidth=0.8,
                    label=label,
                )
        column[2].semilogx(rows.n, rows.coverage, marker=marker, color="black", linewidth=0.8)
        column[2].set(ylim=(-0.03, 1.03), xlabel="n")
        for ax, ideal in ((column[0], 0), (column[2], 0.95)):
            ax.axhline(ideal, color="0.6", linestyle="--", linewidth=1)
    for ax, label in zip(
        axes[:, 0], ("bias times √n", "variance times n", "coverage"), strict=True
    ):
        ax.set_ylabel(label)
    for learner, rows in table[table.term == "x1+x2"].groupby("learner"):
        axes[0, 3].loglog(rows.n, rows.fit_error, marker=_LEARNERS[learner], label=learner)
    axes[0, 3].set(title="Error of the fitted means / Var y", xlabel="n")
    axes[0, 3].legend()
    axes[1, 3].legend(*axes[0, 0].get_legend_handles_labels(), loc="center")
    for ax in axes[1:, 3]:
        ax.axis("off")
    return figure


if __name__ == "__main__":
    app()
