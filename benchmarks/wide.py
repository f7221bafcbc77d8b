"""Held-out AUC on 600 rows of 800 binary columns, beside a forest: `python -m benchmarks.wide`."""

from pathlib import Path

import cyclopts
import numpy as np
import pandas as pd
from scipy import special
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score

import leftout
from benchmarks.runner import Record, run_missing


def draw(rng: np.random.Generator, n: int = 600) -> tuple[np.ndarray, np.ndarray]:
    """Like mutations: mostly rare, related in blocks of eight, and acting in pairs and triples."""
    scores = 0.8 * rng.normal(size=(n, 100)).repeat(8, axis=1) + 0.6 * rng.normal(size=(n, 800))
    x = scores < special.ndtri(np.resize([0.4, 0.3, 0.2, 0.1, 0.05, 0.05, 0.02, 0.02], 800))
    a = x[:, ::8].T
    effects = [a[0] & a[1], a[2] & ~a[3], a[4] & a[5], a[6] & (a[7] | a[8]), a[9] & ~a[10] & ~a[11]]
    risk = special.expit(
        np.array([2, 1.5, -2, 1.5, -1.5]) @ effects + 0.3 * a[12:32].sum(axis=0) - 2.8
    )
    return x.astype(int), (rng.random(n) < risk).astype(int)


def replicate(seed: int) -> Record:
    x, y = draw(np.random.default_rng(seed))
    fit = leftout.fit(x, y, groups=[list(range(8))], repeats=1, random_state=seed, n_jobs=1)
    check = fit.check(measure="auc").set_index("model").predictiveness
    forest = RandomForestClassifier(300, random_state=seed)
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    return {**check, "forest": cross_val_score(forest, x, y, cv=folds, scoring="roc_auc").mean()}


def main(
    replicates: int = 6, first_seed: int = 1000, path: Path = Path("output/wide.jsonl")
) -> None:
    records = run_missing(replicate, [{"seed": first_seed + at} for at in range(replicates)], path)
    print(pd.DataFrame(records).drop(columns="case").agg(["mean", "sem"]).round(3))


if __name__ == "__main__":
    cyclopts.run(main)
