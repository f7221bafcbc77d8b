"""From the records of a suite to its statistics: coverage, error, width, power and the rest."""

from collections.abc import Callable
from functools import cache

import joblib
import numpy as np
import pandas as pd

from benchmarks.calibration import Suite, sample_of, scenarios_of
from benchmarks.oracle import oracle, true_importance
from benchmarks.real import REFERENCES, SMALLEST_REAL
from benchmarks.runner import Record

_ON_DISK = joblib.Memory(REFERENCES, verbose=0)
"""Some truths are integrals that take a minute. Delete the folder after changing a scenario."""
_ORACLE_WIDTH = 2 * 1.959964
_RESAMPLES = 200
Statistic = Callable[[np.ndarray], float]
"""From how often each row's sample was drawn in a resample, to the statistic."""


@cache
@_ON_DISK.cache
def truth_of(suite: Suite, name: str) -> dict[str, float]:
    return true_importance(scenarios_of(suite)[name])


@cache
def _oracle(suite: Suite, name: str, n: int, seed: int) -> Record:
    scenario = scenarios_of(suite)[name]
    if scenario.mean is None or not any(truth_of(suite, name).values()):
        return {"oracle": np.nan, "oracle_error": np.nan}
    best = oracle(scenario, sample_of(suite, name, n, seed), seed)
    return {"oracle": best.estimate, "oracle_error": best.plain_error}


def tidy(record: Record) -> pd.DataFrame:
    """One row for each term of one run. A truth that is only known to be positive is missing."""
    case = {key: record["case"][key] for key in ("suite", "name", "n", "seed")}
    if planted := record.get("planted"):
        real = np.isin(record["term"], planted)
        truth = np.where(real, np.nan, 0.0)
    else:
        truth = np.array([truth_of(case["suite"], case["name"])[term] for term in record["term"]])
        real = truth > (SMALLEST_REAL if case["suite"] == "real" else 0)
    optional = "estimate", "p_value", "p_adjusted", "predictiveness", "flagged", "seconds"
    cells = {key: record.get(key, np.nan) for key in optional}
    cells["low"], cells["high"] = record.get("interval", (np.nan, np.nan))
    band_low, band_high = record.get("band", (np.nan, np.nan))
    bands_cover = ((band_low <= truth) & (truth <= band_high)).all()
    return pd.DataFrame(cells | case | _oracle(**case) | {"truth": truth}).assign(
        term=record["term"],
        real=real,
        bands_cover=bands_cover if "band" in record and not planted else np.nan,
        warned=bool(record["warnings"]) if "warnings" in record else np.nan,
    )


def sample_numbers(rows: pd.DataFrame) -> np.ndarray:
    return rows.groupby(["suite", "name", "n", "seed"]).ngroup().to_numpy()


def resamples(rows: pd.DataFrame) -> np.ndarray:
    """Resamples by rows. Whole samples are drawn, within each scenario."""
    number, rng = sample_numbers(rows), np.random.default_rng(0)
    counts = np.zeros((_RESAMPLES, number.max() + 1), dtype=int)
    for places in rows.groupby(["suite", "name", "n"]).indices.values():
        own = np.unique(number[places])
        # One draw fewer than there are samples makes the variance unbiased.
        draws = max(len(own) - 1, 1)
        counts[:, own] = rng.multinomial(draws, np.full(len(own), 1 / len(own)), _RESAMPLES)
    return counts[:, number]


def statistics(rows: pd.DataFrame) -> dict[str, Statistic]:
    """Each is missing where the rows lack its cells."""
    real, zero, number = rows.real, rows.truth == 0, sample_numbers(rows)
    judged, once = (
        real & rows.low.notna() & rows.truth.notna(),
        ~pd.Series(number, rows.index).duplicated(),
    )
    covered = rows.truth.between(rows.low, rows.high)
    rejected = (rows.p_value < 0.05).where(rows.p_value.notna())
    false_finding = ((rows.p_adjusted < 0.05) & zero).groupby(number).transform("any")
    all_cover = (covered | rows.truth.isna()).groupby(number).transform("all")
    has_zero = (zero & rows.p_adjusted.notna()).groupby(number).transform("any")
    by_term = covered[judged].groupby([rows.name, rows.term]).transform("mean")
    worst = (by_term == by_term.min()).reindex(rows.index, fill_value=False)
    weakest = real & (rows.truth == rows.truth[real].min()) & (rows.name.nunique() == 1)
    error, oracle_error = (
        _mean(np.square((rows[key] - rows.truth) / rows.oracle_error), real)
        for key in ("estimate", "oracle")
    )
    return {
        "Coverage": _mean(covered, judged),
        "Worst term": _mean(covered, worst),
        "Low end too high": _mean(rows.low > rows.truth, judged),
        "Error": lambda counts: np.sqrt(error(counts) / oracle_error(counts)),
        "Bias": _mean((rows.estimate - rows.oracle) / rows.oracle_error, real),
        "Distance": _mean(abs(rows.estimate - rows.oracle) / rows.oracle_error, real),
        "Width": _median((rows.high - rows.low) / (_ORACLE_WIDTH * rows.oracle_error), real),
        "Found": _mean(rejected, real),
        "Weakest found": _mean(rejected, weakest),
        "Above zero": _mean(rows.low > 0, real & rows.low.notna()),
        "False positives": _mean(rejected, zero),
        "Family-wise": _mean(false_finding, once & has_zero),
        "p > 0.999": _mean((rows.p_value > 0.999).where(rows.p_value.notna()), zero),
        "Upper end": _median(rows.high, zero),
        "Bands cover": _mean(rows.bands_cover, once),
        "Marked": _mean(rows.flagged, real),
        "Covered or marked": _mean(covered | (rows.flagged == 1), judged & rows.flagged.notna()),
        "Warned in vain": _mean(rows.warned, once & all_cover),
        "Fit": _mean(rows.predictiveness, once),
        "Seconds": _mean(rows.seconds, once),
    }


def _mean(values: pd.Series, where: pd.Series) -> Statistic:
    used = (values.notna() & where).to_numpy()
    cells = values.to_numpy(dtype=float)[used]
    return lambda counts: np.average(cells, weights=counts[used] + 1e-12) if used.any() else np.nan


def _median(values: pd.Series, where: pd.Series) -> Statistic:
    used = (values.notna() & where).to_numpy()
    cells = values.to_numpy(dtype=float)[used]
    return lambda counts: (
        np.median(np.repeat(cells, counts[used])) if counts[used].any() else np.nan
    )


def summarise(rows: pd.DataFrame) -> dict[str, tuple[float, float]]:
    """Each statistic that the rows have the cells for, with its Monte Carlo error."""
    counts, each = resamples(rows), statistics(rows)
    values = {name: statistic(np.ones(len(rows), int)) for name, statistic in each.items()}
    return {
        name: (float(value), float(np.nanstd([each[name](one) for one in counts])))
        for name, value in values.items()
        if not np.isnan(value)
    }


def differences(rows: pd.DataFrame, others: pd.DataFrame) -> dict[str, tuple[float, float]]:
    """Each statistic of `rows` less that of `others`, the same terms of the same samples."""
    counts, own, theirs = resamples(rows), statistics(rows), statistics(others)
    every = np.vstack([np.ones(len(rows), int), counts])
    gaps = {name: np.array([own[name](one) - theirs[name](one) for one in every]) for name in own}
    return {
        name: (float(gap[0]), float(np.nanstd(gap[1:])))
        for name, gap in gaps.items()
        if not np.isnan(gap[0])
    }
