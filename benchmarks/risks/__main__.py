"""Run `python -m benchmarks.risks STUDY`. It is resumable; use a new folder for new code."""

from pathlib import Path
from typing import Literal, get_args

import cyclopts
import numpy as np
import pandas as pd

from benchmarks.risks import real, simulated
from benchmarks.risks.cohorts import Outcome
from benchmarks.runner import markdown, run_missing

app = cyclopts.App()
_FOLDER = Path("output/risks")
_STUDIES = {
    "linear": (simulated.linear, get_args(Outcome)),
    "confounded": (simulated.confounded, get_args(Outcome)),
    "followed": (simulated.followed, ("late entry", "landmarks")),
}


@app.default
def simulate(
    study: Literal["linear", "confounded", "followed"],
    samples: int = 200,
    *,
    only: str | None = None,
    first_seed: int = 1000,
    folder: Path = _FOLDER,
    workers: int | None = None,
) -> None:
    """Run so many samples of each of a study's outcomes, or `only` of one, and print the rates."""
    function, outcomes = _STUDIES[study]
    seeds = range(first_seed, first_seed + samples)
    cases = [
        {"outcome": one, "seed": seed} for seed in seeds for one in ([only] if only else outcomes)
    ]
    records = pd.DataFrame(run_missing(function, cases, folder / f"{study}.jsonl", workers))
    by_outcome = records.groupby(records.pop("case").str.get("outcome"), sort=False)
    cells = by_outcome.agg(_with_its_error).T.rename_axis("Figure").reset_index()
    print(markdown(cells.to_dict("records")))


def _with_its_error(values: pd.Series) -> str:
    if values.isna().all():
        return ""
    if str(values.name).startswith("Multiple"):
        return f"{values.mean():.2f} ({values.sem():.2f})"
    return f"{values.mean():.1%} ({100 * values.sem():.1f})"


@app.command
def cohorts(*, seed: int = 1000, folder: Path = _FOLDER, workers: int | None = None) -> None:
    """Held-out Brier scores and C-indices at five years."""
    names = "flchain", "gbsg"
    cases = [
        {"cohort": one, "model": model, "seed": seed} for one in names for model in real.MODELS
    ]
    records = run_missing(real.predictions, cases, folder / "cohorts.jsonl", workers)
    risks: dict[str, dict[str, np.ndarray]] = {name: {} for name in names}
    for one in records:
        risks[one["case"]["cohort"]][one["case"]["model"]] = np.array(one["risks"])
    print(markdown([row for name in names for row in real.compared(name, risks[name])]))


@app.command
def speed(*, runs: int = 5, first_seed: int = 1000, folder: Path = _FOLDER) -> None:
    """Median seconds of a censored time, and of two classes in the same table."""
    seeds = range(first_seed, first_seed + runs)
    cases = [{"cohort": one, "seed": seed} for seed in seeds for one in ("rotterdam", "flchain")]
    records = pd.DataFrame(run_missing(real.timing, cases, folder / "speed.jsonl", 1))
    medians = records.groupby(records.pop("case").str.get("cohort").rename("Cohort")).median()
    print(markdown(medians.round(2).reset_index().to_dict("records")))


if __name__ == "__main__":
    app()
