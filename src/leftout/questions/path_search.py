"""The search for a path: inside each training fold, and once on all folds together.

It runs on the full prediction, which is nearly free of noise (Piironen, Paasiniemi and Vehtari,
2020), with any signal put back that the fit's residuals clearly still hold.
"""

from dataclasses import dataclass

import numpy as np

from leftout.arrays import Floats, Integers
from leftout.data.columns.encoding import Encoded
from leftout.data.design.sampling_design import SamplingDesign
from leftout.learners.crossfit import CrossFit
from leftout.learners.fitted import Fitted
from leftout.learners.splits import Split
from leftout.learners.training import Training
from leftout.learners.workers import Workers
from leftout.questions.checks import full_predictions, some_rows
from leftout.regression.basis import Basis
from leftout.regression.screening import screen
from leftout.regression.subsets.candidates import SelectableTerms
from leftout.regression.subsets.missed import ResidualSignal
from leftout.regression.subsets.ordering import best_order, substitutes
from leftout.regression.subsets.surrogate import Surrogate
from leftout.settings.selection import SelectionSettings


@dataclass(frozen=True)
class PathSearch:
    order: list[int]
    """The terms, as all folds together name them."""
    fold_orders: Integers
    """Splits by terms."""
    substitutes: list[list[int]]
    missed_columns: list[int]
    """Those in which the fit misses some signal."""
    missed: Floats
    """For each size that is measured: the mean square of that signal outside the named set."""
    disagreement: Floats
    """For each such size: how far the folds' sets are from the named one, in the same units."""


def search_paths(
    fit: CrossFit,
    candidates: SelectableTerms,
    sizes: Integers,
    settings: SelectionSettings,
    workers: Workers,
) -> PathSearch:
    table, splits = fit.table, fit.partition.splits
    affordable = settings.most_cells // len(table.inputs.owner)
    rows = some_rows(len(table), np.clip(affordable, settings.fewest_rows, settings.most_rows))
    inputs, design, every = table.inputs.take(rows), table.design.take(rows), fit.plan.settings
    means = fit.by_split(_in_full, [rows] * len(splits), workers)

    def missed_by(
        inputs: Encoded, mean: Floats, residuals: Floats, design: SamplingDesign
    ) -> ResidualSignal:
        terms = screen(inputs, mean, design, every.regression, residuals).terms
        return ResidualSignal(
            Basis(inputs, terms, every.regression), inputs, residuals, design, settings
        )

    def order_in(position: int) -> list[int]:
        split = splits[position]
        training = split.taken_from(table, np.flatnonzero(np.isin(split.training, rows)))
        mean = means[position][np.isin(rows, split.training)]
        missed = missed_by(training.inputs, mean, training.targets - mean, training.design)
        surrogate = Surrogate(
            training.inputs, mean + missed.fitted, training.design, candidates, every
        )
        return best_order(surrogate, candidates.costs, settings)

    fold_orders = np.array(workers.here(order_in, range(len(splits))))

    held_out = full_predictions(fit, workers.part(0)).held_out[0][:, rows].mean(axis=0, dtype=float)
    missed = missed_by(inputs, held_out, fit.population.targets[rows] - held_out, design)
    target = np.mean(means, axis=0, dtype=float) + missed.fitted
    chosen_early = np.unique(fold_orders[:, : settings.every_size_until]).tolist()
    pooled = Surrogate(inputs, target, design, candidates, every, chosen_early)
    order = best_order(pooled, candidates.costs, settings)

    variance = design.mean(np.square(target - design.mean(target))).sum()
    entry_sizes = candidates.entry_sizes(order)
    return PathSearch(
        order=order,
        fold_orders=fold_orders,
        substitutes=substitutes(pooled, order, settings),
        missed_columns=missed.columns,
        missed=np.array([missed.hidden_by(entry_sizes > size) for size in sizes]),
        disagreement=variance * _distances(pooled, order, fold_orders, sizes),
    )


def _in_full(model: Fitted, table: Training, split: Split, _: Integers, rows: Integers) -> Floats:
    return table.possible(model.in_full(table.inputs.take(rows)))


def _distances(
    surrogate: Surrogate, order: list[int], fold_orders: Integers, sizes: Integers
) -> Floats:
    """For each size, the mean absolute difference between a fold's set and the named one."""
    named = [surrogate.explained(order[:size]) for size in sizes]
    each = [[surrogate.explained(own[:size]) for size in sizes] for own in fold_orders.tolist()]
    return np.abs(np.subtract(each, named)).mean(axis=0)
