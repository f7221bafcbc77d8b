"""Whether results are the same analysis of the same rows, with other imputed values."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from leftout.data.phrases import as_factor, quoted
from leftout.errors import InputError
from leftout.results.result import Result

_SAME_CALL = "Analyse every imputed table with the same arguments."
_SAME_ROWS = "Every imputed table must hold the same rows, in the same order."
_SAME_OUTCOME = (
    f"{_SAME_ROWS} If the outcome was imputed too, make those cells missing again in every table, "
    "so that their rows are left out."
)
_NAME_THE_PAIRS = (
    "Unless they are named, the pairs are chosen from the data. Name the same pairs in every table."
)
_QUESTION = {
    "outcome": "outcome",
    "outcome_type": "type of outcome",
    "classes": "classes",
    "kind": "kind of importance",
    "measure": "measure",
}
_ARGUMENTS = {
    "by": "subgroups",
    "weights": "weights",
    "clusters": "clusters",
    "strata": "strata",
    "order": "order",
    "exposure": "exposure",
    "given_folds": "use of given folds",
    "folds": "number of folds",
    "repeats": "number of repeats",
    "seed": "seed",
    "learner": "learner",
}
_FINGERPRINTS = {
    "outcome": ("the outcome's values", _SAME_OUTCOME),
    "design": ("the rows' weights, clusters, strata or order", "These must not be imputed."),
    "folds": ("the rows' folds", "Give the same folds for every table."),
}
_FEATURE_ROLES = ("numeric", "factor", "date")


class _Difference(NamedTuple):
    what: str
    advice: str = _SAME_CALL


def require_agreement(results: Sequence[Result], names: Sequence[str]) -> None:
    """`names` say which result is which, in a message."""
    for result, name in zip(results[1:], names[1:], strict=True):
        for difference in _differences(results[0], result):
            raise InputError(
                f"Cannot pool {names[0]} and {name}: they differ in {difference.what}. "
                f"{difference.advice}"
            )
    for later, result in enumerate(results):
        for earlier in range(later):
            if _is_same_table(results[earlier], result):
                raise InputError(
                    f"Cannot pool {names[earlier]} and {names[later]}: they come from the same "
                    "table, which would make the intervals too narrow. Give each imputed table "
                    "once. If all are alike, the imputer must draw its values at random, with "
                    "another seed for each table (in scikit-learn, sample_posterior=True)."
                )


def _differences(first: Result, second: Result) -> Iterator[_Difference]:
    """The most telling come first: another outcome, for one, also changes the columns."""
    a, b = first.diagnostics.record, second.diagnostics.record
    for field, what in _QUESTION.items():
        yield from _unequal(what, getattr(a, field), getattr(b, field))
    yield from _unequal("event", a.description.event, b.description.event)
    if a.description.treatment != b.description.treatment:
        yield _Difference("the treatment, its arms or its probability")
    of_a, of_b = ([one.horizon for one in own.description.follow_up] for own in (a, b))
    yield from _unequal("horizons", of_a, of_b)
    rows = first.diagnostics.rows_used, second.diagnostics.rows_used
    yield from _unequal("number of rows", *rows, _SAME_ROWS)
    for field, what in _ARGUMENTS.items():
        yield from _unequal(what, getattr(a, field), getattr(b, field))
    for key, (what, advice) in _FINGERPRINTS.items():
        if a.fingerprints.get(key) != b.fingerprints.get(key):
            yield _Difference(what, advice)
    yield from _unequal("estimator", _estimator(first), _estimator(second))
    yield from _other_columns(first, second)
    yield from _other_terms(first, second)


def _estimator(result: Result) -> str:
    """The printed form of a function or a generator holds an address, which each run changes."""
    printed = result.diagnostics.record.learner_settings.get("estimator", "")
    return re.sub(r"\s+at\s+0x[0-9a-fA-F]+", "", " ".join(printed.split()))


def _other_columns(first: Result, second: Result) -> Iterator[_Difference]:
    a, b = (
        {one.name: one.role for one in own.diagnostics.columns if one.role in _FEATURE_ROLES}
        for own in (first, second)
    )
    yield from _unshared("columns", a, b)
    if list(a) != list(b):
        yield _Difference("the order of the columns", "Put them in one order in every table.")
    advice = f"Give it the same type in every table, or {as_factor()}."
    for name, role in a.items():
        yield from _unequal(f"type of column {name!r}", role, b[name], advice)


def _other_terms(first: Result, second: Result) -> Iterator[_Difference]:
    a, b = first._estimates, second._estimates
    yield from _unequal("subgroups", a.subgroups, b.subgroups)
    yield from _unequal("classes with rows of their own", a.targets, b.targets)
    of_a, of_b = first.diagnostics.record, second.diagnostics.record
    # Each table finds its own hierarchy, and the groups that all of them have are pooled.
    if of_a.kind == "hierarchy":
        return
    advice = _NAME_THE_PAIRS if of_a.kind == "interaction" else _SAME_CALL
    yield from _unshared("terms", a.terms, b.terms, advice)
    for term, columns in of_a.groups.items():
        others = of_b.groups.get(term, ())
        yield from _unequal(f"columns of term {term!r}", sorted(columns), sorted(others))


def _unequal(what: str, first: Any, second: Any, advice: str = _SAME_CALL) -> Iterator[_Difference]:
    if first != second:
        yield _Difference(f"the {what} ({_shown(first)} against {_shown(second)})", advice)


def _unshared(
    what: str, first: Collection[str], second: Collection[str], advice: str = _SAME_CALL
) -> Iterator[_Difference]:
    if unshared := sorted(set(first) ^ set(second)):
        yield _Difference(f"the {what} (only one of them has {quoted(unshared)})", advice)


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return quoted(value) or "none"
    return "none" if value is None else repr(value)


def _is_same_table(first: Result, second: Result) -> bool:
    """Predictions made elsewhere come without columns, so the estimates are compared too."""
    a, b = (own.diagnostics.record.fingerprints.get("columns") for own in (first, second))
    if a != b:
        return False
    if first.diagnostics.record.learner != "predictions":
        return True
    return np.array_equal(first._estimates.estimate, second._estimates.estimate)
