"""The partially linear regressions from which slopes and curves come."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.data.columns.column import Column
from leftout.data.columns.encoding import Encoded
from leftout.estimand.population import Population
from leftout.estimand.predictions import Predictions
from leftout.estimand.question import question_about
from leftout.inference.held_out import HeldOut
from leftout.inference.slopes import Functions, PartiallyLinear
from leftout.learners.crossfit import CrossFit
from leftout.learners.fitted import Fitted
from leftout.learners.splits import Split
from leftout.learners.training import Training
from leftout.learners.workers import Workers
from leftout.questions.batches import are_many, leading_columns
from leftout.settings.findings import CurveSettings

_CELLS_AT_ONCE = 2**25

Subject = tuple[int, ...]
"""The column whose effect is wanted, and then any others that are not held as they are."""
View = Callable[[Fitted, Training, Split], Fitted]
"""What is asked in the place of a split's model."""


class _Change(NamedTuple):
    columns: Subject
    donor: int
    """The row whose cells they get."""


def _as_it_is(model: Fitted, table: Training, split: Split) -> Fitted:
    return model


def at_reference(
    fit: CrossFit,
    subjects: Sequence[Subject],
    rows: Integers,
    workers: Workers,
    view: View = _as_it_is,
) -> Floats:
    """Subjects by rows by outputs: held-out predictions, with the subject at a typical value.

    Any prediction that is free of the subject would do. Beyond the leading columns, where the
    choice makes no difference, the quick one under a mask is taken.
    """

    def averaged(task: Callable[..., Floats], argument: Any, share: float) -> Floats:
        how = {"are_means": view is _as_it_is}
        return fit.by_repeat(partial(task, view), rows, argument, workers.part(share), **how).mean(
            axis=1
        )

    def at_typical_values(some: Sequence[Subject], share: float) -> Floats:
        changes = [_Change(own, reference_row(fit.sample.columns[own[0]])) for own in some]
        parts = slices(len(changes), _CELLS_AT_ONCE // (len(rows) * len(fit.table.inputs.owner)))
        return np.concatenate(
            [averaged(_with_donated_cells, changes[one], share / len(parts)) for one in parts]
        )

    firsts = [own[0] for own in subjects]
    if not are_many(fit, len(firsts)):
        return at_typical_values(subjects, 1)
    leads = np.isin(firsts, leading_columns(fit, firsts))
    masks = np.zeros((len(subjects), len(fit.sample.columns)), dtype=bool)
    for mask, own in zip(masks, subjects, strict=True):
        mask[list(own)] = True
    means = averaged(_unprojected, masks, 0.5)
    means[leads] = at_typical_values(list(compress(subjects, leads)), 0.5)
    return means


def regressions(
    fit: CrossFit, subjects: Sequence[Subject], rows: Integers, references: Floats
) -> PartiallyLinear:
    """On some of the rows, given `at_reference` for them."""
    inputs, population = fit.table.inputs, fit.population
    if len(rows) < len(inputs):
        inputs, population = inputs.take(rows), population.take(rows)
    held_out = with_references(fit, subjects, inputs, population, references)
    return PartiallyLinear(held_out, probes_of(fit, subjects, rows))


def with_references(
    fit: CrossFit,
    subjects: Sequence[Subject],
    inputs: Encoded,
    population: Population,
    references: Floats,
) -> HeldOut:
    """In the place of each subject's reduced predictions."""
    groups = {str(at): own for at, own in enumerate(subjects)}
    question = question_about(fit.sample, groups, "conditional", "r2", fit.plan.seed)
    means = np.zeros((len(question.masks), 1, *references.shape[1:]), dtype=np.float32)
    means[question.without, 0] = references
    predictions = Predictions(means, [None])
    return HeldOut(question, population, predictions, inputs, settings=fit.plan.settings)


def probes_of(fit: CrossFit, subjects: Sequence[Subject], rows: Integers) -> Functions:
    def probes(term: int, some: Integers) -> Floats:
        column = fit.sample.columns[subjects[term][0]]
        return _probes(column, rows[some], fit.plan.settings.findings.curves)

    return probes


def reference_row(column: Column) -> int:
    """A row with the column's commonest level, or its median."""
    seen = np.flatnonzero(~np.isnan(column.values))
    if not len(seen):
        return 0
    if column.levels is None:
        return int(seen[np.argpartition(column.values[seen], len(seen) // 2)[len(seen) // 2]])
    return int(np.argmax(column.values == np.bincount(column.values[seen].astype(int)).argmax()))


def reference_level(column: Column, chosen: float | None) -> Floats:
    """Its code, in an array."""
    return column.values[[reference_row(column)]] if chosen is None else np.array([chosen])


def line_and_ranks(cells: Floats) -> Floats:
    """Rows by 2: a number on its own scale and on that of its ranks, centred. A gap is zero."""
    observed, both = ~np.isnan(cells), np.zeros((len(cells), 2))
    _, position, counts = np.unique(cells[observed], return_inverse=True, return_counts=True)
    if len(counts) > 1:
        ranks = (np.cumsum(counts) - counts / 2)[position]
        scales = np.column_stack([cells[observed], ranks]).astype(float)
        scales -= scales.mean(axis=0)
        both[observed] = scales / np.abs(scales).max(axis=0)
    return both


def _probes(column: Column, rows: Integers, settings: CurveSettings) -> Floats:
    """The functions of a column whose predictors must be among the controls."""
    cells = column.values[rows]
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    if column.levels is not None or len(values) <= 2:
        commonest_first = values[np.argsort(-counts, kind="stable")]
        functions = [cells[:, None] == commonest_first[1:]]
    else:
        line, ranks = line_and_ranks(cells).T
        heavy = values[counts >= settings.heavy_share * len(cells)]
        functions = [line, ranks**2, ranks, cells[:, None] == heavy]
    probes = np.column_stack([*functions, np.isnan(cells)]).astype(float)
    return np.asarray(probes[:, np.ptp(probes, axis=0) > 0])


def _unprojected(
    view: View, model: Fitted, table: Training, split: Split, rows: Integers, masks: Booleans
) -> Floats:
    return view(model, table, split).unprojected(table.inputs.take(rows), masks)


def _with_donated_cells(
    view: View,
    model: Fitted,
    table: Training,
    split: Split,
    rows: Integers,
    changes: Sequence[_Change],
) -> Floats:
    """Full predictions under each change. A row with a gap in the first column stays as it is."""
    inputs = table.inputs
    differs = np.empty((len(changes), len(rows)), dtype=bool)
    for own, (columns, donor) in zip(differs, changes, strict=True):
        changed = np.flatnonzero(np.isin(inputs.owner, columns))
        first = np.argmax(inputs.owner == columns[0])
        # Most rows of a factor already have the level that they are given.
        own[:] = (inputs.values[np.ix_(rows, changed)] != inputs.values[donor, changed]).any(axis=1)
        own &= ~np.isnan(inputs.values[rows, first])
    change, row = np.nonzero(differs)
    # One call for all rows, since a user's estimator is fitted anew for each.
    altered = inputs.take(np.r_[rows, rows[row]])
    donors = np.r_[rows, np.array([one.donor for one in changes])[change]]
    for place in range(max(len(one.columns) for one in changes)):
        moved = np.array([one.columns[min(place, len(one.columns) - 1)] for one in changes])
        altered = altered.with_cells_from(
            inputs, np.r_[np.full(len(rows), moved[0]), moved[change]], donors
        )
    predicted = view(model, table, split).in_full(altered)
    means = np.repeat(predicted[None, : len(rows)], len(changes), axis=0)
    means[differs] = predicted[len(rows) :]
    return means
