"""What is lost when two columns, or two sets of redundant columns, must act apart."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from leftout.data.columns.names import as_list
from leftout.data.sample import Sample
from leftout.errors import InputError
from leftout.estimand.hierarchy import unused_name
from leftout.estimand.question import Question, question_about, question_about_pairs
from leftout.estimand.request import Request, positions_in
from leftout.learners.crossfit import CrossFit
from leftout.learners.workers import Workers
from leftout.questions.answers import result_of
from leftout.questions.contrasts import measure_terms
from leftout.questions.limits import require_narrow
from leftout.questions.redundancy import (
    candidate_sets,
    chosen_among,
    named_set,
    with_candidates,
)
from leftout.results.result import Result

_LEADING = 5


class _Side(NamedTuple):
    name: str
    columns: tuple[int, ...]


_Pair = tuple[_Side, _Side]


def interactions_of(fit: CrossFit, request: Request, pairs: Any, measure: str) -> Result:
    sample = fit.sample
    if len(sample.columns) < 2:
        raise InputError("An interaction needs two columns, and the fit has one.")
    if pairs is None:
        require_narrow(fit, "The leading pairs", "Name some pairs")
    with fit.working() as workers:
        if pairs is None:
            sides = list(combinations(_leading_sides(fit, workers.part(0.3)), 2))
            workers = workers.part(0.7)
        else:
            sides = [(_side(sample, a), _side(sample, b)) for a, b in read_pairs(sample, pairs)]
        groups = {
            name: (*first.columns, *second.columns)
            for name, (first, second) in zip(_names(sides), sides, strict=True)
        }
        request, question = replace(request, groups=groups), _question(sample, sides, measure)
        measured = measure_terms(fit, request, question, workers.part(0.95))
        return result_of(fit, request, measured, "interaction", measure, workers.part(0.05))


def read_pairs(sample: Sample, pairs: Any) -> list[tuple[int, ...]]:
    """A list of pairs or of names such as "a:b", or one of either."""
    entries, names = as_list(pairs), {column.name for column in sample.columns}

    def is_column(entry: Any) -> bool:
        return np.ndim(entry) == 0 and (":" not in str(entry) or entry in names)

    if len(entries) == 2 and all(map(is_column, entries)):
        entries = [entries]
    located: list[tuple[int, ...]] = []
    for entry in entries:
        pair = _split(entry, names) if isinstance(entry, str) else as_list(entry)
        positions = tuple(positions_in(sample, pair, "pairs"))
        if len(set(positions)) != 2 or len(pair) != 2:
            raise InputError(f"Each of pairs must name two different columns, not {entry!r}.")
        if positions in located or positions[::-1] in located:
            raise InputError(f"The pair {entry!r} is listed twice. List each pair once.")
        located.append(positions)
    if not located:
        raise InputError("pairs is empty. Name a pair, or omit it for the leading columns.")
    return located


def _split(text: str, names: set[str]) -> list[str]:
    """A column's own name may hold a colon."""
    cuts = [[text[:at], text[at + 1 :]] for at, character in enumerate(text) if character == ":"]
    readings = [pair for pair in cuts if names.issuperset(pair)]
    if len(readings) > 1:
        raise InputError(
            f"The pair {text!r} can be read as {tuple(readings[0])} or as {tuple(readings[1])}. "
            "Give it as a pair of names."
        )
    return readings[0] if readings else text.split(":")


def _side(sample: Sample, column: int) -> _Side:
    return _Side(sample.columns[column].name, (column,))


def _names(pairs: Sequence[_Pair]) -> list[str]:
    """Brackets go round a set, and round a name whose colon would make two pairs read the same."""
    plain = [f"{first.name}:{second.name}" for first, second in pairs]
    counts, names = Counter(plain), dict[str, None]()
    for pair, wanted in zip(pairs, plain, strict=True):
        parts = [
            f"({name})" if len(columns) > 1 or (counts[wanted] > 1 and ":" in name) else name
            for name, columns in pair
        ]
        names[unused_name(":".join(parts), names)] = None
    return list(names)


def _question(sample: Sample, pairs: Sequence[_Pair], measure: str) -> Question:
    leading = {str(at): [side.columns[0] for side in pair] for at, pair in enumerate(pairs)}
    question = question_about_pairs(sample, leading, measure)
    hidden = np.zeros((len(pairs), 2, len(sample.columns)), dtype=bool)
    for masks, pair in zip(hidden, pairs, strict=True):
        for mask, side in zip(masks, pair, strict=True):
            mask[list(side.columns)] = True
    return replace(question, pairs=hidden, members=hidden[:, 0] | hidden[:, 1])


def _leading_sides(fit: CrossFit, workers: Workers) -> list[_Side]:
    """The sets of redundant columns, and the columns outside them, that are worth most in R².

    A copy would carry its original's interactions, which would then be worth nothing.
    """
    sample = fit.sample
    singles: dict[str, tuple[int, ...]] = {
        column.name: (at,) for at, column in enumerate(sample.columns)
    }
    candidates, n_columns = candidate_sets(fit, Request(singles)), len(singles)
    # A set of all columns would leave no pair.
    candidates = [one for one in candidates if len(one.columns) < n_columns]
    if not candidates and n_columns <= _LEADING:
        return [_side(sample, at) for at in range(n_columns)]
    groups = with_candidates(singles, candidates)
    question = question_about(sample, groups, "conditional", "r2", fit.plan.seed)
    predictions = fit.predict(question.masks, workers)
    full, full_influence = predictions.evaluate(question.measure, fit.population, 0)
    worth, error = np.zeros((2, len(groups)))
    for term, mask in enumerate(question.without):
        reduced, influence = predictions.evaluate(question.measure, fit.population, mask)
        worth[term] = max(full - reduced, 0)
        error[term] = np.sqrt(fit.population.design.variance_of_mean(full_influence - influence))

    of_sets, factor = worth[n_columns:], fit.plan.settings.findings.redundancy.hidden_factor
    one_by_one = np.array([worth[list(one.columns)].sum() for one in candidates])
    significant = of_sets > 2 * error[n_columns:]
    hides = significant & (of_sets - error[n_columns:] > factor * one_by_one)
    sides: dict[_Side, float] = {}
    for at in chosen_among(candidates, significant.tolist(), hides.tolist()):
        means = predictions.held_out[[0, question.without[n_columns + at]]].mean(
            axis=1, dtype=float
        )
        name, columns = named_set(fit, candidates[at].columns, means[0] - means[1], singles)
        sides[_Side(name, columns)] = of_sets[at]
    in_sets = {column for side in sides for column in side.columns}
    sides |= {_side(sample, at): worth[at] for at in range(n_columns) if at not in in_sets}
    leading = sorted(sides, key=lambda side: (-sides[side], side.name))[:_LEADING]
    return sorted(leading, key=lambda side: min(side.columns))
