"""The judge of the method: `python -m benchmarks.grid run`, and then `report`. It is resumable."""

import math
from itertools import count, islice
from pathlib import Path

import cyclopts

import leftout
from benchmarks.grid.cells import Cell
from benchmarks.grid.report import by_slice, paired, plot, tidy, unanswered
from benchmarks.grid.sample import judge
from benchmarks.runner import run_missing

app = cyclopts.App()
_THIS_RELEASE = f"leftout-{leftout.__version__}"


@app.command
def run(
    samples: int = 1000,
    *,
    first_seed: int = 20_000,
    folder: Path = Path("output/grid"),
    name: str = _THIS_RELEASE,
    most_cells: float = math.inf,
    known_interactions: bool = False,
    workers: int | None = None,
) -> None:
    """Run the samples that are missing.

    Only one seed in a hundred has an interaction whose size is known. With `--known-interactions`,
    only those seeds count.
    """
    cells = ((seed, Cell.of(seed)) for seed in count(first_seed))
    cells = (
        (seed, one) for seed, one in cells if one.has_known_interaction or not known_interactions
    )
    cases = [
        {"seed": seed}
        for seed, one in islice(cells, samples)
        if one.n_rows * one.n_columns <= most_cells
    ]
    run_missing(judge, cases, folder / f"{name}.jsonl", workers)


@app.command
def report(*, folder: Path = Path("output/grid"), name: str = _THIS_RELEASE) -> None:
    """Print one run by slice, and beside every other run in the folder. Draw them in report.png."""
    runs = {path.stem: tidy(path) for path in sorted(folder.glob("*.jsonl"))}
    others = {other: terms for other, terms in runs.items() if other != name}
    print(by_slice(runs[name]), paired(runs[name], others) if others else "", sep="\n")
    print(*unanswered(folder / f"{name}.jsonl"), sep="\n")
    plot(runs).savefig(folder / "report.png", dpi=90)


if __name__ == "__main__":
    app()
