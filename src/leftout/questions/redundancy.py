"""Sets of redundant columns: worth little one by one, since each can replace another.

Candidates are found without the outcome, and are measured beside the terms that were asked.
"""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from leftout.arrays import Floats
from leftout.estimand.dependence import explained_by
from leftout.estimand.hierarchy import ColumnClusters, cluster_columns, unused_name
from leftout.estimand.question import Groups
from leftout.estimand.request import Request
from leftout.inference.conclusions import conclude
from leftout.inference.estimates import Estimates
from leftout.learners.crossfit import CrossFit
from leftout.questions.contrasts import Measured
from leftout.questions.limits import room_for_terms

SIGNIFICANCE = 0.05
"""The level at which a term counts as a finding, where that decides what else is computed."""
_NAMED_IN_FULL = 3


class CandidateSet(NamedTuple):
    columns: tuple[int, ...]
    is_tight: bool
    """A tight set is reported whatever it is worth, and another only where it hides something."""


@dataclass(frozen=True)
class RedundantSet:
    name: str
    columns: tuple[int, ...]
    """Those in its name come first."""
    place: int
    """Among the terms that were measured."""
    terms: tuple[str, ...]
    """The terms that were asked and that lie wholly in it."""
    hides: bool
    """Whether it is surely worth far more than the sum of the terms that it touches."""


def clusters_of(fit: CrossFit) -> ColumnClusters:
    names = [column.name for column in fit.sample.columns]
    settings = fit.plan.settings.findings.redundancy
    return fit.once("clusters", lambda: cluster_columns(fit.table.inputs, names, settings))


def is_too_wide_for_sets(fit: CrossFit) -> bool:
    return len(fit.sample.columns) > fit.plan.settings.findings.redundancy.most_columns


def redundant_with(fit: CrossFit, column: int) -> tuple[int, ...]:
    """The other columns of the smallest cluster that holds this one."""
    if is_too_wide_for_sets(fit):
        return ()
    clusters = clusters_of(fit)
    own = next((one for one in (*clusters.tight, *clusters.loose) if column in one), ())
    return tuple(at for at in own if at != column)


def candidate_sets(fit: CrossFit, request: Request) -> list[CandidateSet]:
    """The sets of dependent columns that the terms cut up."""
    groups = request.groups
    if len(groups) < 2 or is_too_wide_for_sets(fit):
        return []
    terms, clusters = [set(group) for group in groups.values()], clusters_of(fit)
    # A column in no term is adjusted for, and replaces the others by the user's own choice.
    named = set().union(*terms)
    tight: dict[tuple[int, ...], bool] = {}
    across: dict[tuple[int, ...], set[int]] = {}
    for cluster in (*clusters.tight, *clusters.loose):
        own = set(cluster) & named
        if len(own) < 2 or own in terms:
            continue
        if own == set().union(*(term for term in terms if term <= own)):
            tight.setdefault(tuple(sorted(own)), cluster in clusters.tight)
        elif not any(own <= term for term in terms):
            # All that some groups have in common is one set, so that it costs one mask.
            touched = tuple(at for at, term in enumerate(terms) if term & own)
            across.setdefault(touched, set()).update(own)
    tight = {tuple(sorted(own)): False for own in across.values()} | tight
    # A learner that must be trained anew for further masks is not asked to on a mere suspicion.
    any_mask = fit.plan.learner._takes_any_mask
    candidates = [CandidateSet(*one) for one in sorted(tight.items()) if one[1] or any_mask]
    return candidates[: room_for_terms(request)]


def with_candidates(
    groups: Groups, candidates: Sequence[CandidateSet], taken: Iterable[str] = ()
) -> dict[str, tuple[int, ...]]:
    """The terms to measure. A set gets its real name once it is known what matters in it."""
    joint = {term: tuple(group) for term, group in groups.items()}
    taken = {*groups, *taken}
    for number, candidate in enumerate(candidates):
        joint[unused_name(f"set {number}", taken)] = candidate.columns
    return joint


def redundant_sets(
    fit: CrossFit, groups: Groups, candidates: Sequence[CandidateSet], measured: Measured
) -> list[RedundantSet]:
    """Those of the measured candidates that are reported. No two overlap."""
    if not candidates:
        return []
    places = range(len(groups), len(groups) + len(candidates))
    concluded = conclude(measured.estimates.take(places))
    significant = (concluded.p_adjusted < SIGNIFICANCE) & (concluded.low > 0)
    worth = np.maximum(measured.estimates.estimate, 0)
    least = concluded.estimate - concluded.std_error
    factor = fit.plan.settings.findings.redundancy.hidden_factor
    hides = [
        bool(significant[at] and least[at] > factor * _one_by_one(one, groups, worth))
        for at, one in enumerate(candidates)
    ]
    held_out, taken, sets = measured.overall, {*measured.estimates.terms}, []
    for at in chosen_among(candidates, significant.tolist(), hides):
        own = candidates[at].columns
        added = held_out.mean(0) - held_out.mean(held_out.question.without[places[at]])
        name, columns = named_set(fit, own, added, taken)
        taken.add(name)
        inside = tuple(term for term, group in groups.items() if set(group) <= set(own))
        sets.append(RedundantSet(name, columns, places[at], inside, hides[at]))
    return sets


def chosen_among(
    candidates: Sequence[CandidateSet], significant: Sequence[bool], hides: Sequence[bool]
) -> list[int]:
    """The places of the candidates to report. The finest set that is a finding comes first."""
    smallest_first = sorted(range(len(candidates)), key=lambda at: len(candidates[at].columns))
    findings = [at for at in smallest_first if candidates[at].is_tight and significant[at]]
    blocks = [at for at in smallest_first if hides[at]]
    others = [at for at in smallest_first if candidates[at].is_tight]
    chosen: list[int] = []
    covered: set[int] = set()
    for at in (*findings, *blocks, *others):
        if covered.isdisjoint(candidates[at].columns):
            covered.update(candidates[at].columns)
            chosen.append(at)
    return sorted(chosen)


def named_set(
    fit: CrossFit, columns: Sequence[int], added: Floats, taken: Container[str] = ()
) -> tuple[str, tuple[int, ...]]:
    """A name after the columns that best explain what a set adds, and its columns in that order.

    `added` is rows by outputs. Columns that do about as well are in the order of their names.
    """
    inputs = fit.table.inputs
    names = {at: fit.sample.columns[at].name for at in columns}

    def explained(*some: int) -> float:
        return round(explained_by(inputs, np.isin(inputs.owner, some), added), 2)

    ranked = sorted(columns, key=lambda at: (-explained(at), names[at]))
    if len(ranked) <= _NAMED_IN_FULL:
        return unused_name(" + ".join(names[at] for at in ranked), taken), tuple(ranked)
    leading = ranked[:1]
    second = max(ranked[1:], key=lambda at: explained(ranked[0], at))
    gain = explained(ranked[0], second) - explained(ranked[0])
    if gain >= fit.plan.settings.findings.redundancy.second_name:
        leading.append(second)
    rest = [at for at in ranked if at not in leading]
    name = " + ".join([*(names[at] for at in leading), f"{len(rest)} more"])
    return unused_name(name, taken), (*leading, *rest)


def with_sets(
    fit: CrossFit, groups: Groups, sets: Sequence[RedundantSet], estimates: Estimates
) -> Estimates:
    """The sets, and then the terms that are in no set. `estimates` are of all that was measured."""
    inside = {term for one in sets for term in one.terms}
    place = {term: at for at, term in enumerate(estimates.terms)}
    outside = {place[term]: group for term, group in groups.items() if term not in inside}
    positions = [*(one.columns for one in sets), *outside.values()]
    columns = tuple(tuple(fit.sample.columns[at].name for at in own) for own in positions)
    return replace(estimates.take([*(one.place for one in sets), *outside]), columns=columns)


def _one_by_one(candidate: CandidateSet, groups: Groups, worth: Floats) -> float:
    own = set(candidate.columns)
    return float(sum(worth[at] for at, group in enumerate(groups.values()) if own & set(group)))
