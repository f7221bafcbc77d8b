"""Run `python -m benchmarks.treatments STUDY`. It is resumable; use a new folder for new code."""

from pathlib import Path

import cyclopts
import numpy as np
import pandas as pd

from benchmarks.runner import Record, markdown, run_missing
from benchmarks.treatments.samples import constant_ratio, shuffled_trial, side_by_side

app = cyclopts.App()
_FOLDER = Path("output/treatments")


@app.command
def simulated(
    samples: int = 300,
    *,
    forest: bool = True,
    first_seed: int = 1000,
    folder: Path = _FOLDER,
    workers: int | None = None,
) -> None:
    """Print the rates by slice. `--no-forest` does without EconML."""
    seeds = range(first_seed, first_seed + samples)
    cases = [{"seed": seed, "with_forest": forest} for seed in seeds]
    records = pd.DataFrame(run_missing(side_by_side, cases, folder / "simulated.jsonl", workers))
    rates = records.filter(regex="^[A-Z]")
    sizes = pd.cut(records["n_rows"], [0, 1350, 3700, np.inf], labels=["few", "some", "many"])
    slices = [("All", records)]
    for by in (
        records["outcome"],
        records["design"],
        records["shape"],
        sizes.astype(str) + " rows",
    ):
        slices += list(records.groupby(by))
    rows = []
    for name, own in slices:
        row = {"Slice": name, "Samples": len(own)} | {one: _rate(own[one]) for one in rates}
        for figure in ("error", "seconds") if forest else ():
            ratio = own[figure] / own[f"forest's {figure}"]
            row[f"{figure.capitalize()}, over the forest's"] = f"{ratio.median():.2f}"
        rows.append(row)
    print(markdown(rows))


def _rate(values: pd.Series) -> str:
    return "" if values.isna().all() else f"{values.mean():.1%} ({100 * values.sem():.1f})"


@app.command
def shuffled(
    samples: int = 100,
    *,
    first_seed: int = 1000,
    folder: Path = _FOLDER,
    workers: int | None = None,
) -> None:
    """Print how often an effect is claimed where there can be none."""
    cases = [{"seed": seed} for seed in range(first_seed, first_seed + samples)]
    _print_rates(run_missing(shuffled_trial, cases, folder / "shuffled.jsonl", workers))


@app.command
def ratio(
    samples: int = 100,
    *,
    first_seed: int = 1000,
    folder: Path = _FOLDER,
    workers: int | None = None,
) -> None:
    """Print what is claimed where the treatment multiplies every risk by the same number."""
    cases = [{"seed": seed} for seed in range(first_seed, first_seed + samples)]
    _print_rates(run_missing(constant_ratio, cases, folder / "ratio.jsonl", workers))


def _print_rates(records: list[Record]) -> None:
    rates = pd.DataFrame(records).drop(columns="case")
    print(markdown([{"Figure": one, "Rate": _rate(rates[one])} for one in rates]))


if __name__ == "__main__":
    app()
