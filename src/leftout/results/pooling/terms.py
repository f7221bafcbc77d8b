"""The groups that each table finds for itself: a hierarchy, and sets of redundant columns.

A group can be pooled only if every table has measured it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leftout.arrays import Integers
from leftout.inference.estimates import Estimates
from leftout.inference.pooling import pooled_estimates
from leftout.results.result import Result

Columns = frozenset[str]


def in_one_order(each: Sequence[Estimates]) -> list[Estimates]:
    terms, ordered = each[0].terms, []
    for own in each:
        place = {term: at for at, term in enumerate(own.terms)}
        ordered.append(own if own.terms == terms else own.take([place[one] for one in terms]))
    return ordered


def common_hierarchy(each: Sequence[Estimates]) -> list[Estimates]:
    """The groups that are in every hierarchy, under their names in the first."""
    places = [{frozenset(group): at for at, group in enumerate(own.columns)} for own in each]
    common = [group for group in places[0] if all(group in own for own in places)]
    new_place = {places[0][group]: at for at, group in enumerate(common)} | {-1: -1}

    def nearest_kept_around(node: int) -> int:
        parent = each[0].parents[node]
        while parent not in new_place:
            parent = each[0].parents[parent]
        return new_place[parent]

    parents = tuple(nearest_kept_around(places[0][group]) for group in common)
    return [
        replace(own.take([place[group] for group in common]), parents=parents)
        for own, place in zip(each, places, strict=True)
    ]


def sets_of(result: Result) -> dict[Columns, str]:
    """The name of each set of redundant columns, in the order of `Annotations.with_sets`."""
    sets, joint = result._annotations.sets, result._annotations.with_sets
    if joint is None:
        return {}
    return {
        frozenset(own): name
        for name, own in zip(joint.terms, joint.columns, strict=True)
        if name in sets
    }


def common_sets(results: Sequence[Result]) -> dict[Columns, str]:
    each = [sets_of(one) for one in results]
    return {own: name for own, name in each[0].items() if all(own in found for found in each)}


def pooled_with_sets(results: Sequence[Result], sets: dict[Columns, str]) -> Estimates:
    """These sets, and then the terms that are in none of them."""
    first = results[0]
    inside = {term for name in sets.values() for term in first._annotations.sets[name]}
    outside = [term for term in first._estimates.terms if term not in inside]
    return pooled_estimates([_jointly(one, list(sets), outside) for one in results])


def _jointly(result: Result, sets: Sequence[Columns], terms: Sequence[str]) -> Estimates:
    joint, names = result._annotations.with_sets, sets_of(result)
    assert joint is not None
    wanted = [*(names[own] for own in sets), *terms]
    if absent := [term for term in terms if term not in joint.terms]:
        joint = _extended(result, absent)
    return joint.take([joint.terms.index(name) for name in wanted])


def _extended(result: Result, terms: Sequence[str]) -> Estimates:
    """The joint estimates, followed by terms that this table alone had put in a set.

    Their covariance with the sets was not kept. It is taken to be what follows from the terms
    outside all sets, whose covariance with both is known. Only intervals of ranks use it.
    """
    joint, alone = result._annotations.with_sets, result._estimates
    assert joint is not None
    groups = result.diagnostics.record.groups
    added = alone.take(map(alone.terms.index, terms))
    added = replace(added, columns=tuple(groups[term] for term in terms))
    if joint.covariance.ndim == 1:
        return joint.concat(added)
    shared = [term for term in joint.terms if term not in result._annotations.sets]
    in_joint, in_alone = _rows(joint, shared), _rows(alone, shared)
    of_shared = alone.covariance[in_alone]
    slopes = np.linalg.pinv(of_shared[:, in_alone]) @ of_shared[:, _rows(alone, terms)]
    return joint.concat(added, joint.covariance[:, in_joint] @ slopes)


def _rows(estimates: Estimates, terms: Sequence[str]) -> Integers:
    return estimates.rows_of([estimates.terms.index(term) for term in terms])
