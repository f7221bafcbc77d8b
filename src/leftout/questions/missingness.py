"""What a column's values are worth, apart from the fact that they were measured.

Three nested models give two terms, whose sum is the column's conditional importance: all columns,
all but this one's values, and all but its values and its gaps.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from leftout.arguments import argument
from leftout.data.columns.encoding import Encoded
from leftout.data.phrases import quoted
from leftout.errors import InputError
from leftout.estimand.contrast import Contrast
from leftout.estimand.measures import measure_for
from leftout.estimand.predictions import Predictions
from leftout.estimand.question import Question
from leftout.estimand.request import Request, positions_in
from leftout.learners.crossfit import CrossFit
from leftout.learners.workers import Workers
from leftout.questions.answers import result_of
from leftout.questions.contrasts import measure_terms
from leftout.questions.gaps import columns_with_gaps, with_gaps_apart, without_values
from leftout.questions.limits import require_few_terms
from leftout.results.result import Result

__all__ = ["columns_with_gaps", "missingness_of"]


def missingness_of(fit: CrossFit, request: Request, columns: Any, measure: str) -> Result:
    positions = _asked(fit, columns)
    groups: dict[str, tuple[int, ...]] = {
        f"{fit.sample.columns[at].name} ({part})": (at,)
        for at in positions
        for part in ("value", "missing")
    }
    request, question = replace(request, groups=groups), _question(fit, positions, measure)
    require_few_terms(request)
    with fit.working() as workers:
        measured = measure_terms(fit, request, question, workers.part(0.95), predict=_predict)
        return result_of(fit, request, measured, "missingness", measure, workers.part(0.05))


def _asked(fit: CrossFit, columns: Any) -> list[int]:
    sample, gapped = fit.sample, columns_with_gaps(fit)
    if columns is None:
        if not gapped:
            raise InputError(
                "No column has gaps, so values cannot be told from missingness. If a code such as "
                "-1 or 999 means missing, make it a missing cell. The gaps of a column with a "
                f"normal range ({argument('normal_ranges')}) count as normal values."
            )
        return gapped
    positions = list(dict.fromkeys(positions_in(sample, columns, "columns")))
    if not positions:
        raise InputError("columns is empty. Name a column, or omit it for all that have gaps.")
    others = [sample.columns[at] for at in positions if at not in gapped]
    if complete := [one.name for one in others if not np.isnan(one.values).any()]:
        raise InputError(
            f"Column {quoted(complete)} has no gaps, so all of its importance is that of its "
            "values. Leave it out of columns, and see Fit.importance."
        )
    if others:
        raise InputError(
            f"The gaps of column {quoted([one.name for one in others])} are presumed to be normal "
            "values, so the models do not see them. Fit without its entry in normal_ranges."
        )
    return positions


def _question(fit: CrossFit, positions: Sequence[int], measure: str) -> Question:
    """The masks hide nothing; then each column with its gaps; and then its values alone."""
    n_columns, gapped, count = len(fit.sample.columns), columns_with_gaps(fit), len(positions)
    values, gaps = np.zeros((2, count, n_columns + len(gapped)), dtype=bool)
    each = np.arange(count)
    values[each, positions] = True
    gaps[each, n_columns + np.searchsorted(gapped, positions)] = True
    masks = np.vstack([np.zeros_like(values[:1]), values | gaps, values])

    full, neither, gaps_only = 0 * each, 1 + each, 1 + count + each
    pairs = np.column_stack([full, gaps_only, gaps_only, neither]).reshape(-1, 2)
    return Question(
        masks,
        Contrast.of_pairs(pairs, len(masks)),
        members=np.stack([values, gaps], axis=1).reshape(len(pairs), -1),
        without=pairs[:, 1],
        measure=measure_for(measure, fit.sample.outcome.type),
    )


def _predict(fit: CrossFit, question: Question, workers: Workers) -> tuple[Predictions, Encoded]:
    n_whole = 1 + len(question.masks) // 2
    whole, of_values = np.split(question.masks[:, : len(fit.sample.columns)], [n_whole])
    predictions = fit.predict(whole, workers.part(0.6))
    gaps_only = without_values(fit, of_values, workers.part(0.4))
    return predictions.joined(gaps_only), with_gaps_apart(fit)
