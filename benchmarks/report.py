"""Set the methods of a suite side by side: `python -m benchmarks.report SUITE`."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import cyclopts
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.calibration import Suite, sample_of, scenarios_of
from benchmarks.oracle import oracle, true_importance
from benchmarks.real import SMALLEST_REAL
from benchmarks.runner import Record, markdown, read_records

_ORACLE_WIDTH = 2 * 1.959964
_POOLED = "all"
_FORMATS = {"Width": ".2f", "Error": ".2f", "Bias": ".2f", "Upper end": ".4f", "Fit": ".3f"}
Statistic = tuple[float, float]


@cache
def _truth(suite: Suite, name: str) -> dict[str, float]:
    return true_importance(scenarios_of(suite)[name])


@cache
def _best(suite: Suite, name: str, n: int, seed: int) -> Record:
    scenario = scenarios_of(suite)[name]
    if not any(_truth(suite, name).values()):
        return {"oracle": 0.0, "oracle_error": 0.0}
    if scenario.mean is None:
        return {"oracle": np.nan, "oracle_error": np.nan}
    best = oracle(scenario, sample_of(suite, name, n, seed), seed)
    return {"oracle": best.estimate, "oracle_error": best.plain_error}


def tidy(record: Record) -> pd.DataFrame:
    """One row for each term of one run."""
    case = {key: record["case"][key] for key in ("suite", "name", "n", "seed")}
    truth = np.array([_truth(case["suite"], case["name"])[term] for term in record["term"]])
    cells = {key: record.get(key, np.nan) for key in ("estimate", "p_value", "predictiveness")}
    cells["low"], cells["high"] = record.get("interval", (np.nan, np.nan))
    band_low, band_high = record.get("band", (np.nan, np.nan))
    return pd.DataFrame(cells | case | _best(**case) | {"truth": truth}).assign(
        term=record["term"],
        real=truth > (SMALLEST_REAL if case["suite"] == "real" else 0),
        together=((band_low <= truth) & (truth <= band_high)).all() if "band" in record else np.nan,
        poor_fit=record.get("poor_fit", np.nan),
    )


def summarise(rows: pd.DataFrame) -> dict[str, Statistic]:
    """Each statistic that the rows have the cells for, with its error over resampled runs."""
    run = rows.groupby(["name", "seed"]).ngroup().to_numpy()
    real, zero, stated = rows.real, rows.truth == 0, rows.low.notna()
    covered = rows.truth.between(rows.low, rows.high)
    errors = {
        key: np.square(rows[key] - rows.truth) / rows.oracle_error**2
        for key in ("estimate", "oracle")
    }
    weakest = rows.term == rows.term[real].iloc[rows.truth[real].argmin()] if real.any() else real

    def mean(values: pd.Series, where: pd.Series | bool = True) -> Callable[[np.ndarray], float]:
        used = (values.notna() & where).to_numpy()
        cells = values.to_numpy(dtype=float)[used]
        return lambda counts: (
            np.average(cells, weights=counts[used] + 1e-12) if len(cells) else np.nan
        )

    def median(values: pd.Series, where: pd.Series) -> Callable[[np.ndarray], float]:
        used = (values.notna() & where).to_numpy()
        cells = values.to_numpy(dtype=float)[used]
        return lambda counts: (
            np.median(np.repeat(cells, counts[used])) if counts[used].any() else np.nan
        )

    by_term = covered[real & stated].groupby([rows.name, rows.term]).transform("mean")
    worst = (by_term == by_term.min()).reindex(rows.index, fill_value=False)
    rejected = (rows.p_value < 0.05).where(rows.p_value.notna())
    error, oracle_error = (mean(one, real) for one in errors.values())
    statistics = {
        "Coverage": mean(covered, real & stated),
        "Worst term": mean(covered, worst),
        "Low end too high": mean(rows.low > rows.truth, real & stated),
        "Error": lambda counts: np.sqrt(error(counts) / oracle_error(counts)),
        "Bias": mean((rows.estimate - rows.oracle) / rows.oracle_error, real),
        "Width": median((rows.high - rows.low) / (_ORACLE_WIDTH * rows.oracle_error), real),
        "Found": mean(rejected, real),
        "Weakest found": mean(rejected, weakest & (rows.name.nunique() == 1)),
        "Above zero": mean(rows.low > 0, real & stated),
        "False positives": mean(rejected, zero),
        "Upper end": median(rows.high, zero),
        "Bands cover": mean(rows.together),
        "Warned": mean(rows.poor_fit),
        "Covered or warned": mean(covered | (rows.poor_fit == 1), real & rows.poor_fit.notna()),
        "Fit": mean(rows.predictiveness),
    }
    runs = run.max() + 1
    resamples = np.random.default_rng(0).multinomial(runs, np.full(runs, 1 / runs), 200)[:, run]
    values = {name: compute(np.ones(len(rows), int)) for name, compute in statistics.items()}
    return {
        name: (float(value), float(np.nanstd([statistics[name](one) for one in resamples])))
        for name, value in values.items()
        if not np.isnan(value)
    }


def _cell(name: str, statistic: Statistic | None) -> str:
    if statistic is None:
        return ""
    if name in _FORMATS:
        return "{0:{2}} ({1:{2}})".format(*statistic, _FORMATS[name])
    return f"{statistic[0]:.1%} ({100 * statistic[1]:.1f})"


def _figure(summaries: dict[tuple[int, str, str], dict[str, Statistic]]) -> Figure:
    ideals = {"Coverage": 0.95, "Width": 1, "Error": 1, "Found": 1, "False positives": 0.05}
    shown = [name for name in ideals if any(name in one for one in summaries.values())]
    cells = list(dict.fromkeys(key[:2] for key in summaries))
    methods = sorted({key[2] for key, one in summaries.items() if one.keys() & shown})
    figure = Figure(figsize=(2.5 + 2.2 * len(shown), 1.4 + 0.45 * len(cells)), layout="constrained")
    axes = figure.subplots(1, len(shown), sharey=True, squeeze=False)[0]
    for ax, statistic in zip(axes, shown, strict=True):
        ax.axvline(ideals[statistic], color="0.6", linestyle="--", linewidth=1)
        ax.set_title(statistic, fontsize=10)
        for at, method in enumerate(methods):
            points = [
                summaries.get((*cell, method), {}).get(statistic, (np.nan, 0)) for cell in cells
            ]
            value, error = np.transpose(points)
            places = np.arange(len(cells)) + 0.18 * (at - (len(methods) - 1) / 2)
            ax.errorbar(value, places, xerr=2 * error, fmt="os^v"[at % 4], ms=4, label=method)
    axes[0].set_yticks(range(len(cells)), [f"{name}, n = {n:,}" for n, name in cells])
    axes[0].invert_yaxis()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def main(suite: Suite = "core", *, folder: Path = Path("output/calibration")) -> None:
    """Print the table, and write report.md and report.png, for the samples that all have run."""
    records = {path.stem: read_records(path) for path in sorted((folder / suite).glob("*.jsonl"))}
    rows = pd.concat(
        [tidy(one).assign(method=method) for method, own in records.items() for one in own],
        ignore_index=True,
    )
    ran = rows.groupby(["name", "n", "seed"]).method.transform("nunique")
    rows = rows[ran == rows.groupby(["name", "n"]).method.transform("nunique")]
    parts = dict(list(rows.groupby(["n", "name", "method"])))
    parts |= {(n, _POOLED, method): own for (n, method), own in rows.groupby(["n", "method"])}
    order = [*scenarios_of(suite), _POOLED]
    keys = sorted(parts, key=lambda key: (key[0], order.index(key[1]), key[2]))
    summaries = {key: summarise(parts[key]) for key in keys}
    present = dict.fromkeys(
        name for one in sorted(summaries.values(), key=len)[::-1] for name in one
    )
    table = markdown(
        [
            {"n": f"{n:,}", "Scenario": name, "Method": method}
            | {"Runs": parts[n, name, method].groupby(["name", "seed"]).ngroups}
            | {column: _cell(column, summary.get(column)) for column in present}
            for (n, name, method), summary in summaries.items()
        ]
    )
    (folder / suite / "report.md").write_text(table)
    _figure(summaries).savefig(folder / suite / "report.png", dpi=90)
    print(table)


if __name__ == "__main__":
    cyclopts.run(main)
