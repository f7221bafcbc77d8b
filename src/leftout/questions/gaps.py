"""Masks that hide the values of some columns, and keep whether they were measured.

Such a mask has an entry for each column, and then one for the gaps of each column that has any.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.encoding import Encoded, InputKind
from leftout.estimand.dependence import explained_by
from leftout.estimand.predictions import Predictions
from leftout.inference.held_out import HeldOut
from leftout.learners.crossfit import CrossFit
from leftout.learners.fitted import Fitted
from leftout.learners.progress import advance
from leftout.learners.protocol import Learner
from leftout.learners.splits import Split
from leftout.learners.training import Training
from leftout.learners.workers import Workers


def columns_with_gaps(fit: CrossFit) -> list[int]:
    """A column with a normal range is not among them: its gaps are presumed to be normal values."""
    inputs = fit.table.inputs
    owners = inputs.owner[inputs.role == InputKind.NOT_MEASURED].tolist()
    # The last owner may be the subgroup, which is no column.
    return [at for at in owners if at < len(fit.sample.columns)]


def with_gaps_apart(fit: CrossFit) -> Encoded:
    """The fit's inputs, where each indicator of gaps counts as a column after the real ones."""
    inputs, n_columns, gapped = fit.table.inputs, len(fit.sample.columns), columns_with_gaps(fit)
    is_subgroup = inputs.owner >= n_columns
    owner = inputs.owner + len(gapped) * is_subgroup
    owner[(inputs.role == InputKind.NOT_MEASURED) & ~is_subgroup] = n_columns + np.arange(
        len(gapped)
    )
    return replace(inputs, owner=owner)


def without_values(fit: CrossFit, masks: Booleans, workers: Workers) -> Predictions:
    """Held-out predictions under masks on the columns, with the gaps of all columns visible."""
    learner = fit.plan.learner
    if learner._refits or not learner._takes_any_mask:
        masks = np.pad(masks, [(0, 0), (0, 1 if fit.subgroups else 0)])
        return fit.answers(partial(_refitted, learner), masks, workers)
    owner = with_gaps_apart(fit).owner
    masks = np.pad(masks, [(0, 0), (0, owner.max() + 1 - masks.shape[1])])
    return fit.answers(partial(_masked, owner), masks, workers)


def mostly_missingness(
    fit: CrossFit, held_out: HeldOut, terms: Sequence[int], workers: Workers
) -> list[int]:
    """Those of some conditional terms whose gaps are clearly worth more than their values."""
    question, population = held_out.question, held_out.population
    suspects = [term for term in terms if _gaps_may_matter(fit, held_out, term)]
    if not suspects:
        return []
    gaps_only = without_values(fit, question.members[suspects], workers)
    evaluate = partial(held_out.predictions.evaluate, question.measure, population)
    full, full_influence = evaluate(0)
    margin, found = fit.plan.settings.findings.diagnostics.missingness_margin, []
    for at, term in enumerate(suspects):
        gaps, gaps_influence = gaps_only.evaluate(question.measure, population, at)
        neither, neither_influence = evaluate(question.without[term])
        of_gaps, of_values = gaps - neither, full - gaps
        influence = 2 * gaps_influence - neither_influence - full_influence
        error = np.sqrt(population.design.variance_of_mean(influence))
        if of_gaps > 0 and of_gaps - of_values > margin * error:
            found.append(term)
    return found


def _gaps_may_matter(fit: CrossFit, held_out: HeldOut, term: int) -> bool:
    """A cheap look, which spares most terms a mask."""
    inputs, question = fit.table.inputs, held_out.question
    own = question.members[term][inputs.owner]
    gaps = own & (inputs.role == InputKind.NOT_MEASURED)
    if not gaps.any():
        return False
    added = held_out.mean(0) - held_out.mean(question.without[term])
    share = fit.plan.settings.findings.diagnostics.suspect_gaps
    return explained_by(inputs, gaps, added) > share * explained_by(inputs, own, added)


def _masked(
    owner: Integers,
    model: Fitted,
    table: Training,
    split: Split,
    rows: Integers,
    masks: Booleans,
) -> Floats:
    return model.predict(replace(table.inputs.take(rows), owner=owner), masks)


def _refitted(
    learner: Learner,
    model: Fitted,
    table: Training,
    split: Split,
    rows: Integers,
    masks: Booleans,
) -> Floats:
    """A learner that is fitted for each mask gets the gaps in the place of the column."""
    inputs, means = table.inputs, []
    gapped = inputs.owner[inputs.role == InputKind.NOT_MEASURED]
    for mask in masks:
        altered, hidden = inputs, mask.copy()
        for column in gapped[mask[gapped]]:
            columns = np.full(len(inputs), column)
            altered = altered.with_cells_from(inputs, columns, _indicating(inputs, column))
            hidden[column] = False
        expected = np.unique([np.zeros_like(hidden), hidden], axis=0)
        own = replace(table, inputs=altered, expected=expected)
        fitted = split.learned(learner._fit, own, as_rates=learner._learns_rates)
        means.append(fitted.predict(altered.take(rows), hidden[None])[0])
        advance(1 / len(masks))
    return np.array(means)


def _indicating(inputs: Encoded, column: int) -> Integers:
    """For each row a donor, so that the column has one value if it was measured and another if not.

    Two real values keep the column's type, and an imputer cannot make them the same.
    """
    cells = inputs.values[:, np.argmax(inputs.owner == column)]
    is_gap, rows = np.isnan(cells), np.arange(len(cells))
    holders = rows[~is_gap][np.unique(cells[~is_gap], return_index=True)[1]]
    if len(holders) < 2:
        return np.where(is_gap, rows, np.argmin(is_gap))
    return np.where(is_gap, holders[3 * len(holders) // 4], holders[len(holders) // 4])
