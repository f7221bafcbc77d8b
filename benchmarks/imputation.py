"""Coverage, false positives and power of pooled results: `python -m benchmarks.imputation`."""

import time
import warnings
from pathlib import Path
from typing import Annotated, Any, Literal

import cyclopts
import numpy as np
import pandas as pd
from scipy import special
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LinearRegression

import leftout
from benchmarks.runner import Record, markdown, run_missing

COLUMNS = ("strong", "medium, gaps", "weak, gaps", "weak", "useless, gaps", "useless")
_WITH_GAPS = [name for name in COLUMNS if name.endswith("gaps")]
_COVARIANCE = 0.6 * np.eye(len(COLUMNS)) + 0.4
_MISSING = 0.3


def _slopes(n: int) -> np.ndarray:
    """The weak ones shrink with n, so that power is neither nil nor full at any size."""
    weak = 4 / np.sqrt(n)
    return np.array([0.8, 0.5, weak, weak, 0, 0])


def true_importance(n: int) -> np.ndarray:
    slopes = _slopes(n)
    own_variance = 1 / np.diag(np.linalg.inv(_COVARIANCE))
    return slopes**2 * own_variance / (slopes @ _COVARIANCE @ slopes + 1)


def complete_table(n: int, rng: np.random.Generator) -> pd.DataFrame:
    values = rng.multivariate_normal(np.zeros(len(COLUMNS)), _COVARIANCE, n, method="cholesky")
    frame = pd.DataFrame(values, columns=COLUMNS)
    return frame.assign(y=values @ _slopes(n) + rng.normal(size=n))


def with_gaps(frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Missing at random: the chance rises with the outcome and with a complete column."""
    score = frame.y / frame.y.std() + frame.useless
    chance = 2 * _MISSING * special.expit(score.to_numpy())
    is_gap = rng.random((len(frame), len(_WITH_GAPS))) < chance[:, None]
    return frame.assign(**frame[_WITH_GAPS].mask(is_gap))


def imputed_tables(frame: pd.DataFrame, count: int, rng: np.random.Generator) -> list[pd.DataFrame]:
    # Five rounds are the default of R's mice.
    imputers = [
        IterativeImputer(sample_posterior=True, max_iter=5, skip_complete=True, random_state=seed)
        for seed in rng.integers(2**31, size=count)
    ]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return [one.set_output(transform="pandas").fit_transform(frame) for one in imputers]


def replicate(learner: str, n: int, imputations: int, seed: int) -> Record:
    rng, start = np.random.default_rng([seed, n]), time.process_time()
    complete = complete_table(n, rng)
    observed = with_gaps(complete, rng)
    options: dict[str, Any] = {"random_state": seed, "n_jobs": 1}
    if learner == "linear":
        options |= {"learner": LinearRegression(), "repeats": 1}
    tables = imputed_tables(observed, imputations, rng)
    each = [leftout.importance(table, "y", **options) for table in tables]
    results = {
        "Pooled": leftout.pool(each),
        "Complete cases": leftout.importance(observed.dropna(), "y", **options),
        "One imputed table": each[0],
        "No gaps": leftout.importance(complete, "y", **options),
    }
    kept = ["estimate", "conf_low", "conf_high", "p_value"]
    return {
        "methods": {name: one.table()[kept].to_dict("list") for name, one in results.items()},
        "seconds": time.process_time() - start,
    }


def summary(records: list[Record]) -> list[Record]:
    """Each figure is a mean over columns and samples, with its Monte Carlo error."""
    samples = []
    for record in records:
        n = record["case"]["n"]
        truth = true_importance(n)
        weak = np.char.startswith(COLUMNS, "weak")
        for method, cells in record["methods"].items():
            table = pd.DataFrame(cells)
            covered = (table.conf_low <= truth) & (truth <= table.conf_high)
            found = table.p_value < 0.05
            samples.append(
                {
                    "n": n,
                    "Method": method,
                    "Coverage, real columns": covered[truth > 0].mean(),
                    "Coverage, all": covered.mean(),
                    "False positives": found[truth == 0].mean(),
                    "Power, weak columns": found[weak].mean(),
                }
            )
    return [
        {"n": f"{n:,}", "Method": method, "Samples": len(own)}
        | {
            name: f"{own[name].mean():.1%} ± {100 * own[name].sem():.1f}"
            for name in own.columns[2:]
        }
        for (n, method), own in pd.DataFrame(samples).groupby(["n", "Method"], sort=False)
    ]


def main(
    *,
    replicates: int = 50,
    learner: Literal["linear", "default"] = "linear",
    sizes: Annotated[tuple[int, ...], cyclopts.Parameter(consume_multiple=True)] = (500, 2000),
    imputations: int = 10,
    first_seed: int = 1000,
    path: Path = Path("output/imputation.jsonl"),
    workers: int | None = None,
) -> None:
    """Three of six correlated columns each miss 30% of their cells. An interrupted run resumes.

    Parameters
    ----------
    replicates
        Samples of each size.
    learner
        The truth is linear, so least squares tests the pooling itself, and at far less cost.
    """
    cases = [
        {"learner": learner, "n": n, "imputations": imputations, "seed": seed}
        for seed in range(first_seed, first_seed + replicates)
        for n in sizes
    ]
    print(markdown(summary(run_missing(replicate, cases, path, workers))))


if __name__ == "__main__":
    cyclopts.run(main)
