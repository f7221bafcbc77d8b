"""The pooled result: its estimates, and what a reader must know beside them."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from leftout.inference.estimates import Estimates
from leftout.inference.pooling import pooled_estimates
from leftout.notices import Cause, Notice, merged
from leftout.results.annotations import Annotations
from leftout.results.diagnostics import Diagnostics
from leftout.results.pooling import terms
from leftout.results.pooling.checks import pooled_checks
from leftout.results.result import Result

_Finding = TypeVar("_Finding", bound=Hashable)


def pooled_result(results: Sequence[Result]) -> Result:
    """The results have passed `require_agreement`."""
    each = [one._estimates for one in results]
    aligned = terms.common_hierarchy(each) if each[0].parents else terms.in_one_order(each)
    estimates = pooled_estimates(aligned)
    checks = [one._appraisal for one in results if one._appraisal is not None]
    return Result(
        estimates,
        _diagnostics(results, estimates),
        pooled_checks(checks) if checks else None,
        _annotations(results, aligned),
    )


def _annotations(results: Sequence[Result], aligned: Sequence[Estimates]) -> Annotations:
    sets, marks, of_gaps = terms.common_sets(results), [], []
    for result, own in zip(results, aligned, strict=True):
        # A group that a table found for itself may have another name in the first table.
        name = dict(zip(own.terms, aligned[0].terms, strict=True))
        name |= {old: sets[key] for key, old in terms.sets_of(result).items() if key in sets}
        found = result._annotations
        marks.append([replace(one, term=name[one.term]) for one in found.marks if one.term in name])
        of_gaps.append([name[term] for term in found.mostly_missingness if term in name])
    return Annotations(
        marks=_in_half_of(marks),
        mostly_missingness=_in_half_of(of_gaps),
        sets={name: results[0]._annotations.sets[name] for name in sets.values()},
        with_sets=terms.pooled_with_sets(results, sets) if sets else None,
    )


def _in_half_of(tables: Sequence[Iterable[_Finding]]) -> tuple[_Finding, ...]:
    counts = Counter(finding for own in tables for finding in own)
    return tuple(finding for finding, count in counts.items() if 2 * count >= len(tables))


def _diagnostics(results: Sequence[Result], estimates: Estimates) -> Diagnostics:
    each = [one.diagnostics for one in results]
    first, records = each[0], [one.record for one in each]
    settings = first.settings | {
        "imputations": len(results),
        "learner_settings": _all_choices([one.learner_settings for one in records]),
        "subgroup_rows": {
            label: round(np.mean([one.subgroup_rows[label] for one in records]))
            for label in first.record.subgroup_rows
        },
    }
    if first.record.variation is not None:
        # The effect counts as varying only if it does in every table.
        variations = [one.settings["variation"] for one in each]
        settings["variation"] = max(variations, key=lambda one: one["p_value"])
    if estimates.parents:
        settings["groups"] = {term: first.settings["groups"][term] for term in estimates.terms}
    if "hidden_together" in settings:
        hidden = (map(tuple, one.settings["hidden_together"]) for one in each)
        settings["hidden_together"] = [list(own) for own in _in_half_of(list(hidden))]
    notices = (
        *_notices_of_tables([one.notices for one in each]),
        *_groups_left_out(results, estimates),
    )
    predictiveness = float(np.mean([one.predictiveness for one in each]))
    return replace(first, predictiveness=predictiveness, settings=settings, notices=notices)


def _all_choices(each: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """A list holds what the learner chose in any fold, and here in any table."""
    joined: dict[str, Any] = {}
    for own in each:
        for key, value in own.items():
            known = joined.setdefault(key, value)
            if isinstance(value, list):
                joined[key] = known + [choice for choice in value if choice not in known]
    return joined


def _notices_of_tables(each: Sequence[Sequence[Notice]]) -> Iterator[Notice]:
    """Each once, with the figures of the first table that gave it."""
    counts = Counter(notice.key for own in each for notice in own)
    for notice in merged(notice for own in each for notice in own):
        count = counts[notice.key]
        yield replace(notice, tables=(count, len(each))) if count < len(each) else notice


def _groups_left_out(results: Sequence[Result], estimates: Estimates) -> Iterator[Notice]:
    if estimates.parents and (lost := len(results[0]._estimates.terms) - len(estimates.terms)):
        yield Notice.of(Cause.HIERARCHIES_DIFFER, count=lost)
    common = terms.common_sets(results)
    found = {own: name for one in results for own, name in terms.sets_of(one).items()}
    if names := [name for own, name in found.items() if own not in common]:
        yield Notice.of(Cause.SETS_DIFFER, names)
