"""Rubin's rules, and the pooled score tests of Li, Raghunathan and Rubin (1991).

The first axis of every array that comes in is that of the imputed tables.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from leftout.arrays import Floats
from leftout.inference.estimates import Estimates, Evidence, Rules, ScoreTests
from leftout.inference.intervals import one_sided_p

_SMALLEST_P = 1e-300
_ROUNDING = 1e-9
"""A relative increase in variance below this is none, and its reciprocal stays finite."""


class Pooled(NamedTuple):
    estimate: Floats
    std_error: Floats
    missing_information: Floats
    """The share of the variance that is due to imputation."""


class _LinearTest(NamedTuple):
    statistic: float
    rank: float
    noncentrality: float
    """The squared length of the mean score, in the units of a complete table."""
    increase: float
    """The variance between tables, relative to that within one."""


def rubins_rules(estimates: Floats, std_errors: Floats) -> Pooled:
    between = _between(estimates)
    total = np.mean(np.square(std_errors), axis=0) + between
    return Pooled(np.mean(estimates, axis=0), np.sqrt(total), _ratio(between, total))


def barnard_rubin(missing_information: Floats, n_tables: int, complete: Floats | float) -> Floats:
    """Degrees of freedom (Barnard and Rubin, 1999), from the `complete` ones, finite or not."""
    of_complete = 1 / np.asarray(complete, dtype=float)
    observed_share = np.maximum(1 - missing_information, _ROUNDING)
    of_observed = of_complete * (1 + 3 * of_complete) / (1 + of_complete) / observed_share
    with np.errstate(divide="ignore"):
        freedom = 1 / (missing_information**2 / (n_tables - 1) + of_observed)
    # The formula falls to zero as the information does, but two tables already give one.
    return np.maximum(freedom, 1.0)


def pooled_estimates(each: Sequence[Estimates]) -> Estimates:
    """The tables' estimates have the same rows, in the same order."""
    first, n_tables = each[0], len(each)
    estimates = _of_each(each, "estimate")
    variances = np.maximum(_of_each(each, "variance"), 0)
    pooled = rubins_rules(estimates, np.sqrt(variances))
    complete = _of_each(each, "degrees_of_freedom").min(axis=0)
    freedom = barnard_rubin(pooled.missing_information, n_tables, complete)

    covariance = pooled.std_error**2
    if all(one.covariance.ndim == 2 for one in each):
        within = sum(one.covariance for one in each) / n_tables
        covariance = within + (1 + 1 / n_tables) * np.atleast_2d(np.cov(estimates.T))

    tests, increase = None, _ratio(_between(estimates), variances.mean(axis=0))
    if first.score_tests is not None:
        own_tests = [one.score_tests for one in each if one.score_tests is not None]
        tests, increase = _pooled_tests(own_tests, complete, freedom)

    evidence = [one.evidence for one in each if one.evidence is not None]
    plug_in = subset_error = None
    if first.plug_in is not None:
        plug_in = _of_each(each, "plug_in").mean(axis=0)
    if first.subset_error is not None:
        subset_error = np.sqrt(np.square(_of_each(each, "subset_error")).mean(axis=0))
    return replace(
        first,
        estimate=pooled.estimate,
        covariance=covariance,
        plain_error=rubins_rules(estimates, _of_each(each, "plain_error")).std_error,
        degrees_of_freedom=freedom,
        plug_in=plug_in,
        subset_error=subset_error,
        evidence=_pooled_evidence(evidence, estimates, increase),
        score_tests=tests,
        missing_information=pooled.missing_information,
        rules=Rules(),
    )


def _pooled_evidence(each: Sequence[Evidence], estimates: Floats, increase: Floats) -> Evidence:
    total, full, without = (
        rubins_rules(_of_each(each, name), _of_each(each, f"{name}_error"))
        for name in ("total", "full", "without")
    )
    return Evidence(
        error_below=rubins_rules(estimates, _of_each(each, "error_below")).std_error,
        error_above=rubins_rules(estimates, _of_each(each, "error_above")).std_error,
        # It is the variance of a slope. Near zero the estimates hardly vary between tables, and
        # only the scores show how much the gaps raise it.
        resolution=_of_each(each, "resolution").mean(axis=0) * (1 + increase),
        total=total.estimate,
        total_error=total.std_error,
        most=_of_each(each, "most").mean(axis=0),
        full=full.estimate,
        full_error=full.std_error,
        without=without.estimate,
        without_error=without.std_error,
    )


def _pooled_tests(
    each: Sequence[ScoreTests], complete: Floats, freedom: Floats
) -> tuple[ScoreTests, Floats]:
    """The tests, and the relative increase in the variance of each row's linear score."""
    statistics, ranks = _of_each(each, "linear_statistic"), _of_each(each, "linear_rank")
    by_row = []
    for row, rank in enumerate(np.maximum(ranks.max(axis=0), 1)):
        scores = [one.linear_score[row] if one.linear_score else () for one in each]
        # A very wide group has no fixed coordinates, and a rare level may be in some tables only.
        if len({len(one) for one in scores}) == 1 and len(scores[0]):
            by_row.append(_from_scores(np.array(scores), rank))
        else:
            by_row.append(_from_statistics(statistics[:, row], rank))
    statistic, rank, noncentrality, increase = np.array(by_row).T
    linear_unit = _mean_unit(_of_each(each, "linear_unit"), statistics)
    # The scores prove the same importance as before, with less noncentrality.
    linear_unit *= np.maximum(_ratio(noncentrality, statistic), 1)

    z = _of_each(each, "learned_z")
    mean_z, learned_z = _pooled_z(z, increase, complete, freedom)
    learned_unit = _mean_unit(_of_each(each, "learned_unit"), np.maximum(z, 0) ** 2)
    learned_unit *= np.maximum(_ratio(mean_z**2, np.maximum(learned_z, 0) ** 2), 1)
    tests = replace(
        each[0],
        linear_statistic=statistic,
        linear_rank=rank,
        linear_unit=linear_unit,
        learned_z=learned_z,
        learned_unit=learned_unit,
        linear_score=(),
    )
    return tests, increase


def _from_scores(scores: Floats, rank: float) -> _LinearTest:
    """The test known as D1, for scores whose covariance within a table is the identity.

    D1 takes all directions to miss the same share of information. Where they do not, the statistic
    and the variance between tables have fewer degrees of freedom, by Satterthwaite's approximation.
    """
    n_tables = len(scores)
    increase = max(float(_between(scores).sum()) / rank, _ROUNDING)
    noncentrality = float(np.square(scores.mean(axis=0)).sum())
    covariance = (1 + 1 / n_tables) * np.atleast_2d(np.cov(scores.T))
    # Less what the few tables add to it by chance.
    squares = np.square(covariance).sum() - np.trace(covariance) ** 2 / max(n_tables - 1, 2)
    squares *= (n_tables - 1) ** 2 / ((n_tables + 1) * max(n_tables - 2, 1))
    spread = max(squares / rank - increase**2, 0) / (1 + increase) ** 2
    effective = rank / (1 + spread)
    between = (n_tables - 1) * rank * min(rank * increase**2 / max(squares, 1e-300), 1)
    if between > 4:
        freedom = 4 + (between - 4) * (1 + (1 - 2 / between) / increase) ** 2
    else:
        freedom = between * (1 + 1 / effective) * (1 + 1 / increase) ** 2 / 2
    statistic = _as_chi_squared(noncentrality / (1 + increase), rank, freedom, effective)
    return _LinearTest(statistic, rank, noncentrality, increase)


def _from_statistics(statistics: Floats, rank: float) -> _LinearTest:
    """The test known as D2 (Li, Meng, Raghunathan and Rubin, 1991), which needs no scores."""
    n_tables = len(statistics)
    increase = max(float(_between(np.sqrt(statistics))), _ROUNDING)
    from_imputation = rank * increase * (n_tables + 1) / (n_tables - 1)
    noncentrality = max(float(statistics.mean()) - from_imputation, 0.0)
    freedom = rank ** (-3 / n_tables) * (n_tables - 1) * (1 + 1 / increase) ** 2
    statistic = _as_chi_squared(noncentrality / (1 + increase), rank, freedom)
    return _LinearTest(statistic, rank, noncentrality, increase)


def _as_chi_squared(
    statistic: float, rank: float, freedom: float, effective: float | None = None
) -> float:
    """The chi-squared with the p-value that `statistic / rank` has in the F distribution."""
    p_value = special.fdtrc(effective or rank, min(freedom, 1 / _ROUNDING), statistic / rank)
    if p_value > _SMALLEST_P:
        return float(special.chdtri(rank, p_value))
    # Too far out for a p-value, the logarithms of the two tails are matched.
    return float(freedom * np.log1p(statistic / freedom))


def _pooled_z(
    z: Floats, least_increase: Floats, complete: Floats, freedom: Floats
) -> tuple[Floats, Floats]:
    """The mean z, and the pooled one as it is to be read with the row's degrees of `freedom`."""
    has_direction = np.isfinite(z)
    z = np.where(has_direction, z, 0.0)
    # Each table learns a direction that follows its own imputations, so their z agree more than
    # scores along one fixed direction would.
    increase = np.maximum(_between(z), least_increase)
    mean = z.mean(axis=0)
    pooled = mean / np.sqrt(1 + increase)
    own_freedom = barnard_rubin(increase / (1 + increase), len(z), complete)
    p_value = one_sided_p(pooled, own_freedom)
    with_same_p = -special.stdtrit(freedom, np.clip(p_value, _SMALLEST_P, 0.5))
    pooled = np.where(own_freedom < freedom, np.minimum(pooled, with_same_p), pooled)
    return mean, np.where(has_direction.any(axis=0), pooled, -np.inf)


def _mean_unit(units: Floats, noncentralities: Floats) -> Floats:
    """A unit is a ratio to the noncentrality, and says nothing in a table where that is zero."""
    return _ratio((units * noncentralities).sum(axis=0), noncentralities.sum(axis=0))


def _between(values: Floats) -> Floats:
    """The variance that imputation adds to the mean of the tables' values."""
    return (1 + 1 / len(values)) * np.var(values, axis=0, ddof=1)


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Zero where the denominator is."""
    return numerator / np.where(denominator > 0, denominator, np.inf)


def _of_each(tables: Sequence[Any], field: str) -> Floats:
    return np.array([getattr(one, field) for one in tables])
