"""Section 5.2 and Figure 3: 162 groups in a sum of eight functions. `python -m studies.eight`"""

from pathlib import Path

import cyclopts
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.runner import Record, run_missing
from benchmarks.scenarios import EIGHT
from studies.networks import Procedure, network
from studies.simulation import (
    DEFAULTS,
    PLAIN,
    SIZES,
    Sizes,
    cases_of,
    default_procedure,
    label_sizes,
    papers_procedure,
    sample_of,
    tidy,
    with_plain_training,
    write_table,
)

_NETWORKS = {
    500: ((20, 20, 2), 1e-2),
    2000: ((20, 20, 2), 1e-4),
    8000: ((20, 20, 20), 1e-5),
    16_000: ((20, 20, 20), 1e-6),
}
"""The authors' layers and penalty for each number of rows."""
_TITLES = {
    PLAIN: "The authors' training",
    "augmented": "AugmentedNetwork",
    DEFAULTS: "leftout's defaults",
}


def replicate(procedure: Procedure, n: int, seed: int) -> Record:
    if procedure == DEFAULTS:
        return default_procedure(EIGHT, n, seed)
    if procedure == PLAIN:
        return with_plain_training(EIGHT, *_NETWORKS[n], n, seed)
    learner = network(procedure, sample_of(EIGHT, n, seed), *_NETWORKS[n])
    return papers_procedure(EIGHT, learner, n, seed)


def main(
    *,
    replicates: int = 60,
    sizes: Sizes = SIZES,
    folder: Path = Path("output"),
    workers: int | None = None,
) -> None:
    """Write eight.csv and eight.png. An interrupted run resumes.

    Parameters
    ----------
    replicates
        Samples of each size. There are half as many of 16,000 rows, and a quarter as many
        with a zero fill, as in the paper.
    sizes
        The numbers of rows, from the four of the default.
    """
    path = folder / "eight.jsonl"
    cases = cases_of(_TITLES, sizes, replicates) + cases_of(["zero fill"], sizes, replicates // 4)
    # This shows how far the full mean's share of the training moves the estimates.
    cases += cases_of(["balanced tasks"], [max(sizes)], replicates)
    table = summary(tidy(run_missing(replicate, cases, path, workers), EIGHT))
    write_table(table, folder / "eight.csv")
    figure_of(table).savefig(folder / "eight.png", dpi=90)


def summary(rows: pd.DataFrame) -> pd.DataFrame:
    """By size of group, with 0 for all sizes alike. Monte Carlo errors are between samples."""
    rows = rows.assign(
        size=rows.term.str.count("x"),
        bias=rows.corrected,
        corrected=rows.corrected**2,
        plug_in=rows.plug_in**2,
    )
    means = ["bias", "from_full", "covered_with_true_means", "width"]
    measured = ["corrected", "plug_in", "covered", "fit_error", *means]
    by_size = rows.groupby(["procedure", "n", "seed", "size"], as_index=False)[measured].mean()
    overall = by_size.groupby(["procedure", "n", "seed"], as_index=False)[measured].mean()
    samples = pd.concat([overall.assign(size=0), by_size])
    return samples.groupby(["procedure", "size", "n"], as_index=False).agg(
        samples=("covered", "size"),
        squared_error=("corrected", "mean"),
        plug_in_squared_error=("plug_in", "mean"),
        coverage=("covered", "mean"),
        coverage_error=("covered", "sem"),
        fit_error=("fit_error", "mean"),
        fit_error_error=("fit_error", "sem"),
        **{name: (name, "mean") for name in means},
    )


def figure_of(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(11, 6), layout="constrained")
    axes = figure.subplots(2, len(_TITLES), sharex=True, sharey="row")
    for (error, coverage), (procedure, title) in zip(axes.T, _TITLES.items(), strict=True):
        for size, own in table[table.procedure == procedure].groupby("size"):
            if size == 0:
                label = "All, ± 1 MC error"
                coverage.errorbar(own.n, own.coverage, own.coverage_error, color="k", label=label)
                continue
            style = {"color": f"C{size - 1}", "linewidth": 1, "markersize": 4}
            error.semilogy(own.n, own.squared_error, "o-", label=f"Groups of {size}", **style)
            if procedure != DEFAULTS:
                error.semilogy(own.n, own.plug_in_squared_error, "x:", **style)
            coverage.plot(own.n, own.coverage, "o-", **style)
        error.set_title(title)
        coverage.axhline(0.95, color="0.6", linestyle="--", linewidth=1)
        coverage.set_xlabel("n")
        label_sizes(coverage, table.n)
    axes[0, 0].set_ylabel("Squared error (dotted: plug-in)")
    axes[1, 0].set_ylabel("Coverage")
    axes[0, 0].legend(frameon=False)
    axes[1, -1].legend(frameon=False, loc="lower right")
    return figure


if __name__ == "__main__":
    cyclopts.run(main)
