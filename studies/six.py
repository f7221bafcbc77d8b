"""Section 5.1 and Figure 2: a non-additive function of six variables. `python -m studies.six`"""

from pathlib import Path

import cyclopts
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from benchmarks.runner import Record, run_missing
from benchmarks.scenarios import SIX
from studies.networks import Procedure, cross_validated, network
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
    with_separate_networks,
    write_table,
)

_SMALL = [(5, 5), (10, 5)]
_AUGMENTED_LAYERS = {
    500: [*_SMALL, (10, 10), (20, 10), (20, 20)],
    2000: [(20, 20), (40, 20), (40, 40), (80, 40)],
    8000: [(40, 40), (40, 20, 20), (40, 40, 20), (40, 40, 40)],
    16_000: [(40, 40, 20), (40, 40, 40), (80, 40, 40)],
}
_SEPARATE_LAYERS = {
    "": {
        500: [*_SMALL, (10, 10), (20, 10), (20, 20)],
        2000: [(10, 5), (10, 10), (20, 10), (20, 20)],
        8000: [(20, 10), (20, 20), (40, 20), (40, 40), (20, 20, 20)],
        16_000: [(40, 20), (40, 40), (20, 20, 20), (40, 20, 20)],
    },
    "x1+x2": dict.fromkeys(SIZES, _SMALL),
    "x3+x4": dict.fromkeys(SIZES, _SMALL),
    "x5+x6": {
        500: [(20, 20), (40, 40), (80, 40)],
        2000: [(40, 40), (80, 40), (20, 20, 20)],
        8000: [(80, 40), (20, 20, 20), (40, 20, 20)],
        16_000: [(20, 20, 20), (40, 20, 20), (40, 40, 20)],
    },
}
"""The authors' candidates, by the group that is left out and the number of rows."""
_NETWORKS = [("augmented", ""), *(("separate", without) for without in ("", *SIX.groups))]

_STYLES = {
    PLAIN: {"label": "The authors' training", "color": "black", "marker": "^"},
    "augmented": {"label": "AugmentedNetwork", "color": "tab:orange", "marker": "o"},
    "separate": {"label": "SeparateNetworks", "color": "tab:green", "marker": "s"},
    DEFAULTS: {"label": "leftout's defaults", "color": "tab:blue", "marker": "D"},
}


def chosen_network(procedure: Procedure, without: str, n: int) -> Record:
    """Cross-validated once, on a sample of its own."""
    frame = SIX.draw(n, np.random.default_rng(n)).drop(columns=SIX.groups.get(without, []))
    if procedure == "augmented":
        return cross_validated(procedure, frame, SIX.groups, _AUGMENTED_LAYERS[n])
    everything = {"all": list(frame.drop(columns="y"))}
    return cross_validated(procedure, frame, everything, _SEPARATE_LAYERS[without][n])


def replicate(procedure: Procedure, n: int, seed: int, networks: list[Record]) -> Record:
    """`networks` are the layers and penalties that were chosen for this procedure and size."""
    if procedure == DEFAULTS:
        return default_procedure(SIX, n, seed)
    if procedure == PLAIN:
        return with_plain_training(SIX, **networks[0], n=n, seed=seed)
    frame = sample_of(SIX, n, seed)
    learners = [network(procedure, frame, **one) for one in networks]
    if procedure == "separate":
        return with_separate_networks(SIX, learners, n, seed)
    return papers_procedure(SIX, learners[0], n, seed)


def networks_for(case: Record, chosen: list[Record]) -> list[Record]:
    """The authors' training takes the network that was chosen for `AugmentedNetwork`."""
    procedure = "augmented" if case["procedure"] == PLAIN else case["procedure"]
    return [
        {"layers": one["layers"], "penalty": one["penalty"]}
        for one in chosen
        if (one["procedure"], one["n"]) == (procedure, case["n"])
    ]


def main(
    *,
    replicates: int = 60,
    sizes: Sizes = SIZES,
    folder: Path = Path("output"),
    workers: int | None = None,
) -> None:
    """Write six.csv, six-networks.csv and six.png. An interrupted run resumes.

    Parameters
    ----------
    replicates
        Samples of each size. There are half as many of 16,000 rows.
    sizes
        The numbers of rows, from the four of the default.
    """
    path = folder / "six.jsonl"
    choices = [
        {"procedure": procedure, "without": without, "n": n}
        for n in sizes
        for procedure, without in _NETWORKS
    ]
    chosen = run_missing(chosen_network, choices, path, workers)
    networks = [one.pop("case") | one for one in chosen]
    write_table(pd.DataFrame(networks), folder / "six-networks.csv")
    cases = [
        case | {"networks": networks_for(case, networks)}
        for case in cases_of(_STYLES, sizes, replicates)
    ]
    table = summary(tidy(run_missing(replicate, cases, path, workers), SIX))
    write_table(table, folder / "six.csv")
    figure_of(table).savefig(folder / "six.png", dpi=90)


def summary(rows: pd.DataFrame) -> pd.DataFrame:
    """Biases are multiplied by the root of n, and variances by n. An `_error` is Monte Carlo's."""
    root = np.sqrt(rows.n)
    scaled = rows.assign(corrected=rows.corrected * root, plug_in=rows.plug_in * root)
    return scaled.groupby(["term", "procedure", "n"], as_index=False).agg(
        samples=("covered", "size"),
        covered=("covered", "sum"),
        coverage_error=("covered", "sem"),
        bias=("corrected", "mean"),
        bias_error=("corrected", "sem"),
        variance=("corrected", "var"),
        plug_in_bias=("plug_in", "mean"),
        plug_in_variance=("plug_in", "var"),
        covered_with_true_means=("covered_with_true_means", "sum"),
        **{name: (name, "mean") for name in ("width", "from_full", "from_reduced", "fit_error")},
    )


def figure_of(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(13, 7.5), layout="constrained")
    axes = figure.subplots(3, 4)
    for (term, procedure), rows in table.groupby(["term", "procedure"]):
        _draw_term(axes[:, list(SIX.groups).index(term)], rows, procedure)
    for (bias, variance, coverage), term in zip(axes.T, SIX.groups, strict=False):
        bias.set_title(f"{term} (importance {SIX.truth[term]:.2g})")
        bias.axhline(0, color="0.6", linestyle="--", linewidth=1)
        variance.set_ylim(bottom=0)
        coverage.axhline(0.95, color="0.6", linestyle="--", linewidth=1)
        coverage.set(ylim=(-0.04, 1.04), xlabel="n")
    for ax, label in zip(
        axes[:, 0], ("Bias times √n", "Variance times n", "Coverage"), strict=True
    ):
        ax.set_ylabel(label)

    of_fits, legend, unused = axes[:, 3]
    for procedure, rows in table[table.term == "x1+x2"].groupby("procedure"):
        of_fits.semilogy(rows.n, rows.fit_error, **_STYLES[procedure])
    of_fits.set(title="Error of the fitted means / Var y", xlabel="n")
    of_fits.plot([], [], ":", color=_STYLES[PLAIN]["color"], label="The authors' training, plug-in")
    for ax in (*axes[:, :3].flat, of_fits):
        label_sizes(ax, table.n)
        ax.tick_params(labelsize="small")
    legend.legend(
        *of_fits.get_legend_handles_labels(),
        loc="center",
        title="Bars: 95% Monte Carlo intervals",
        frameon=False,
    )
    legend.axis("off")
    unused.axis("off")
    return figure


def _draw_term(axes: list[Axes], rows: pd.DataFrame, procedure: str) -> None:
    bias, variance, coverage = axes
    style = _STYLES[procedure] | {"linewidth": 1, "markersize": 5}
    # Side by side, so that no bar hides another.
    n = rows.n * 1.06 ** (list(_STYLES).index(procedure) - 1.5)
    bias.errorbar(n, rows.bias, stats.t.ppf(0.975, rows.samples - 1) * rows.bias_error, **style)
    variance.plot(n, rows.variance, **style)
    if procedure == PLAIN:
        bias.plot(n, rows.plug_in_bias, ":", color=style["color"])
        variance.plot(n, rows.plug_in_variance, ":", color=style["color"])
    share = (rows.covered / rows.samples).to_numpy()
    limits = [
        stats.binomtest(covered, samples).proportion_ci(method="wilson")
        for covered, samples in zip(rows.covered, rows.samples, strict=True)
    ]
    coverage.errorbar(n, share, np.abs(np.transpose(limits) - share), **style)


if __name__ == "__main__":
    cyclopts.run(main)
