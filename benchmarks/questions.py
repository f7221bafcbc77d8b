"""Do the hierarchy, interactions and slopes hold? `python -m benchmarks.questions`; it resumes."""

from pathlib import Path

import cyclopts
import numpy as np
import pandas as pd

import leftout
from benchmarks.runner import Record, markdown, run_missing

_CORRELATION = {"independent": 0.0, "correlated": 0.5, "additive": 0.5}
_SLOPE = 0.5


def blocks(n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Two blocks of near copies, of which `real` matters; x matters too, and has two decoys."""
    shared, x = rng.normal(size=(2, n)), rng.normal(size=n)
    frame = pd.DataFrame(
        {
            f"{name}{at}": own + 0.12 * rng.normal(size=n)
            for name, own in zip(("real", "idle"), shared, strict=True)
            for at in range(4)
        }
    )
    frame = frame.assign(x=x, curve=x**2 + rng.normal(size=n), step=x + rng.normal(size=n) / 2 > 0)
    return frame.assign(y=0.4 * frame.iloc[:, :4].mean(axis=1) + np.sin(x) + rng.normal(size=n))


def hierarchy(seed: int) -> Record:
    frame = blocks(1500, np.random.default_rng(seed))
    table = leftout.fit(frame, "y", random_state=seed, n_jobs=1).hierarchy().table()
    block, found = set(frame.columns[:4]), table.p_adjusted < 0.05
    sets = table["columns"].map(set)
    return {
        "Family-wise error": bool(found[sets.map((block | {"x"}).isdisjoint)].any()),
        "Block found": bool(found[sets.map(block.issuperset)].any()),
        "Its columns found alone": (table.p_value[table.term.isin(block)] < 0.05).mean(),
    }


def pairs(name: str, n: int, rng: np.random.Generator) -> pd.DataFrame:
    """d is a noisy curve of a, and enters as a line. Only b and c ever interact."""
    own = _CORRELATION[name]
    a, b, c = np.sqrt(own) * rng.normal(size=n) + np.sqrt(1 - own) * rng.normal(size=(3, n))
    d = np.abs(a) + rng.normal(size=n)
    mean = np.sin(2 * a) + b**2 / 2 + np.abs(c) if name == "additive" else a + b * c
    return pd.DataFrame(
        {"a": a, "b": b, "c": c, "d": d, "y": mean + _SLOPE * d + rng.normal(size=n)}
    )


def _interaction(name: str) -> float:
    """Given a, what no sum of a function of b and a function of c explains of their product."""
    own, variance = _CORRELATION[name], pairs(name, 2_000_000, np.random.default_rng(0)).y.var()
    partial = own / (1 + own)
    return (1 - own**2) ** 2 * (1 - partial**2) ** 2 / (1 + partial**2) / variance


def interactions(name: str, seed: int) -> Record:
    fit = leftout.fit(
        pairs(name, 2000, np.random.default_rng(seed)), "y", random_state=seed, n_jobs=1
    )
    table = fit.interactions([("b", "c"), ("a", "b"), ("a", "d")]).table()
    slope = fit.effects("d").table().iloc[0]
    return {
        "interval": [table.conf_low[0], table.conf_high[0]],
        "False positives": (table.p_value[0 if name == "additive" else 1 :] < 0.05).mean(),
        "Slope covered": bool(slope.conf_low <= _SLOPE <= slope.conf_high),
    }


def _row(name: str, records: list[Record]) -> Record:
    means = pd.DataFrame(records).drop(columns=["case", "interval"], errors="ignore").mean()
    return {"Scenario": name, "Samples": len(records), **means.map("{:.1%}".format)}


def main(
    replicates: int = 60,
    first_seed: int = 1000,
    folder: Path = Path("output/questions"),
    workers: int | None = None,
) -> None:
    seeds = range(first_seed, first_seed + replicates)
    trees = run_missing(
        hierarchy, [{"seed": seed} for seed in seeds], folder / "tree.jsonl", workers
    )
    print(markdown([_row("blocks", trees)]))
    cases = [{"name": name, "seed": seed} for seed in seeds for name in _CORRELATION]
    records, rows = run_missing(interactions, cases, folder / "pairs.jsonl", workers), []
    for name in _CORRELATION:
        own, truth = [one for one in records if one["case"]["name"] == name], 0.0
        truth = truth if name == "additive" else _interaction(name)
        covered = [one["interval"][0] <= truth <= one["interval"][1] for one in own]
        rows.append(_row(name, own) | {"b:c covered": f"{np.mean(covered):.1%}"})
    print(markdown(rows))


if __name__ == "__main__":
    cyclopts.run(main)
