"""Tidy tables of importance, differences and ranks."""

from collections.abc import Sequence
from dataclasses import asdict
from difflib import get_close_matches
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from leftout.arrays import Integers
from leftout.errors import InputError
from leftout.estimand.measure import Measure
from leftout.inference import comparisons
from leftout.inference.conclusions import Conclusions, conclude
from leftout.inference.estimates import Estimates, Family
from leftout.results.annotations import Annotations
from leftout.results.options import TableOptions


def importance_table(estimates: Estimates, options: TableOptions) -> pd.DataFrame:
    """One row per term, for one family after another."""
    return tidy_importance(estimates, conclude(estimates, **asdict(options)))


def tidy_importance(estimates: Estimates, found: Conclusions) -> pd.DataFrame:
    table = _tidy(_row_terms(estimates), found)
    if estimates.plug_in is not None:
        table["plug_in"] = estimates.plug_in
    if estimates.subset_error is not None:
        table["subset_error"] = estimates.subset_error
    if estimates.missing_information is not None:
        table["missing_information"] = estimates.missing_information
    if estimates.parents:
        copies = len(estimates.families)
        parents = [estimates.terms[at] if at >= 0 else None for at in estimates.parents]
        table["parent"], table["columns"] = parents * copies, list(estimates.columns) * copies
    return _with_families(table, estimates)


def sets_table(
    estimates: Estimates, annotations: Annotations, options: TableOptions
) -> pd.DataFrame:
    """The rows of the sets of redundant columns, for one family after another."""
    with_sets = annotations.with_sets or estimates
    table, count = importance_table(with_sets, options), len(with_sets.terms)
    table["columns"] = list(with_sets.columns or [()] * count) * len(with_sets.families)
    return table[table.index % count < len(annotations.sets)].reset_index(drop=True)


def predictiveness_table(estimates: Estimates, level: float, measure: Measure) -> pd.DataFrame:
    """With all columns and then without each term, for one family after another."""
    if estimates.evidence is None:
        raise InputError(
            "This result was saved by leftout 0.1, which kept the predictiveness only with all "
            "columns, in diagnostics.predictiveness. Run the analysis again for this table."
        )
    found = comparisons.predictiveness_of(estimates, level, measure)
    terms = [None, *estimates.terms] * len(estimates.families)
    table = pd.DataFrame({"term": terms, **found._asdict()})
    return _with_families(table, estimates)


def term_comparison(estimates: Estimates, a: str, b: str, level: float) -> pd.DataFrame:
    """Term `a` minus term `b`, for one family after another."""
    _require_covariance(estimates, "compare")
    first, second = _position(estimates, a), _position(estimates, b)
    if first == second:
        raise InputError(f"compare needs two different terms, but both are {a!r}.")
    starts = np.array([family.rows.start for family in estimates.families])
    names = [f"{a} - {b}"] * len(starts)
    table = _differences(estimates, names, starts + first, starts + second, level, "none")
    return _with_families(table, estimates)


def subgroup_comparison(estimates: Estimates, level: float) -> pd.DataFrame:
    """Each term in one subgroup minus the same term in another, for every pair of subgroups."""
    if len(estimates.subgroups) < 2:
        raise InputError(
            "compare_subgroups needs at least two subgroups. Run the analysis with by=COLUMN."
        )
    _require_covariance(estimates, "compare_subgroups")
    family_of = {(family.subgroup, family.target): family for family in estimates.families}
    pairs = [
        (family_of[first, target], family_of[second, target])
        for first, second in combinations(estimates.subgroups, 2)
        for target in (None, *estimates.targets)
    ]
    table, count = _family_differences(estimates, pairs, level), len(estimates.terms)
    table["subgroup"] = _repeated([f"{a.subgroup} - {b.subgroup}" for a, b in pairs], count)
    if estimates.targets:
        table[estimates.target_kind] = _repeated([first.target for first, _ in pairs], count)
    return table


def horizon_comparison(estimates: Estimates, level: float) -> pd.DataFrame:
    """Each term at one horizon minus the same term at another, for every pair of horizons."""
    if estimates.target_kind != "horizon" or len(estimates.targets) < 2:
        raise InputError(
            "compare_horizons needs at least two horizons. Run the analysis with an outcome such "
            "as Survival(time, event, horizon=[1, 3, 5])."
        )
    _require_covariance(estimates, "compare_horizons")
    family_of = {(family.subgroup, family.target): family for family in estimates.families}
    pairs = [
        (family_of[subgroup, first], family_of[subgroup, second])
        for subgroup in (None, *estimates.subgroups)
        for first, second in combinations(estimates.targets, 2)
    ]
    table, count = _family_differences(estimates, pairs, level), len(estimates.terms)
    if estimates.subgroups:
        table["subgroup"] = _repeated([first.subgroup for first, _ in pairs], count)
    table["horizon"] = _repeated([f"{a.target:.10g} - {b.target:.10g}" for a, b in pairs], count)
    return table


def _family_differences(
    estimates: Estimates, pairs: Sequence[tuple[Family, Family]], level: float
) -> pd.DataFrame:
    first = np.concatenate([np.r_[family.rows] for family, _ in pairs])
    second = np.concatenate([np.r_[family.rows] for _, family in pairs])
    return _differences(estimates, estimates.terms * len(pairs), first, second, level, "holm")


def _require_covariance(estimates: Estimates, method: str) -> None:
    if estimates.covariance.ndim == 1:
        raise InputError(
            f"{method} needs the covariances between terms, which a result of "
            f"{len(estimates.terms):,} terms does not keep. Ask the fit again for only the terms "
            "that you want to compare, with groups=[...]."
        )


def rank_table(estimates: Estimates, level: float) -> pd.DataFrame:
    """Each term's rank with its interval, for one family after another."""
    _require_covariance(estimates, "ranks")
    found = comparisons.ranks_of(estimates, level)
    table = pd.DataFrame({"term": _row_terms(estimates), **found._asdict()})
    return _with_families(table, estimates)


def _differences(
    estimates: Estimates,
    names: Sequence[str],
    first: Integers,
    second: Integers,
    level: float,
    adjust: str,
) -> pd.DataFrame:
    table = _tidy(names, comparisons.differences(estimates, first, second, level, adjust))
    if estimates.plug_in is not None:
        table["plug_in"] = estimates.plug_in[first] - estimates.plug_in[second]
    return table


def _tidy(names: Sequence[str], found: Conclusions) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "term": names,
            "estimate": found.estimate,
            "std_error": found.std_error,
            "conf_low": found.low,
            "conf_high": found.high,
            "p_value": found.p_value,
            "p_adjusted": found.p_adjusted,
        }
    )


def _row_terms(estimates: Estimates) -> tuple[str, ...]:
    return estimates.terms * len(estimates.families)


def _with_families(table: pd.DataFrame, estimates: Estimates) -> pd.DataFrame:
    """The labels are missing in the overall rows."""
    families = estimates.families
    each = len(table) // len(families)
    if estimates.subgroups:
        table["subgroup"] = _repeated([family.subgroup for family in families], each)
    if estimates.targets:
        table[estimates.target_kind] = _repeated([family.target for family in families], each)
    return table


def _repeated(labels: Sequence[Any], count: int) -> list[Any]:
    return [label for label in labels for _ in range(count)]


def _position(estimates: Estimates, term: str) -> int:
    if term in estimates.terms:
        return estimates.terms.index(term)
    near = get_close_matches(str(term), estimates.terms, n=1)
    advice = f"Did you mean {near[0]!r}?" if near else "The terms are in table()['term']."
    raise InputError(f"There is no term {term!r} in this result. {advice}")
