"""A path of ever larger sets of terms, with what each set loses against all columns.

Each fold's own path is judged on that fold's held-out rows, so the losses are the procedure's.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.phrases import quoted
from leftout.errors import InputError
from leftout.estimand.contrast import Contrast
from leftout.estimand.measure import Measure
from leftout.estimand.measures import measure_for
from leftout.estimand.predictions import Predictions
from leftout.estimand.question import Question
from leftout.estimand.request import Request
from leftout.inference.held_out import HeldOut
from leftout.inference.path_losses import path_losses
from leftout.learners.crossfit import CrossFit
from leftout.learners.fitted import Fitted
from leftout.learners.splits import Split
from leftout.learners.training import Training
from leftout.learners.workers import Workers
from leftout.notices import Cause, Notice
from leftout.questions.checks import full_predictions
from leftout.questions.path_search import PathSearch, search_paths
from leftout.questions.record import diagnostics_of, settings_of
from leftout.regression.subsets.candidates import SelectableTerms
from leftout.results.path import Step
from leftout.results.selection import Selection
from leftout.settings.selection import SelectionSettings

_FREE = 1e-6
"""What the search takes a free term to cost, as a part of the cheapest other one's cost."""


def check_selection(fit: CrossFit, request: Request, costs: Any, measure: str) -> None:
    """Refuse wrong arguments, without training."""
    measure_for(measure, fit.sample.outcome.type)
    _read_costs(costs, list(request.groups))
    if fit.plan.folds == 1:
        raise InputError(
            "A selection is judged on held-out rows, and a fit with folds=1 has none. Fit again "
            "with several folds."
        )


def selection_of(fit: CrossFit, request: Request, costs: Any, measure: str) -> Selection:
    check_selection(fit, request, costs, measure)
    terms, settings = list(request.groups), fit.plan.settings.selection
    term_costs = _read_costs(costs, terms)
    least = term_costs[term_costs > 0].min(initial=1.0)
    groups, n_columns = list(request.groups.values()), len(fit.sample.columns)
    candidates = SelectableTerms.of(groups, n_columns, np.maximum(term_costs / least, _FREE))
    sizes = measured_sizes(len(terms), settings)
    with fit.working() as workers:
        search = search_paths(fit, candidates, sizes[:-1], settings, workers.part(0.3))
        predictions = _along_fold_paths(fit, candidates, search, sizes[:-1], workers.part(0.7))
        lacking = candidates.entry_sizes(search.order) > sizes[:-1, None]
        question = _question(lacking, measure_for(measure, fit.sample.outcome.type))
        held_out = HeldOut(
            question, fit.population, predictions, fit.table.inputs, workers.here, fit.plan.settings
        )
        losses = path_losses(held_out, sizes, search.missed, search.disagreement)
    record = settings_of(fit, request, "selection", question)
    warnings = _warnings(fit, search)
    full = losses.predictiveness[-1]
    diagnostics = diagnostics_of(fit.sample, None, measure, full, record, warnings)
    return Selection(_steps(terms, term_costs, search), losses, diagnostics)


def measured_sizes(n_terms: int, settings: SelectionSettings) -> Integers:
    """From zero to all terms."""
    sizes = [0]
    while (size := sizes[-1]) < n_terms:
        if size < settings.every_size_until or n_terms <= settings.all_sizes_until:
            growth = 1.0
        else:
            is_late = size >= settings.searched_terms
            growth = settings.late_size_growth if is_late else settings.size_growth
        sizes.append(min(max(round(size * growth), size + 1), n_terms))
    return np.array(sizes)


def _read_costs(costs: Any, terms: list[str]) -> Floats:
    if costs is None:
        costs = {}
    if not hasattr(costs, "items"):
        raise InputError(f"costs must map terms to numbers, as in {{'a': 40}}, not {costs!r}.")
    given = {str(term): cost for term, cost in costs.items()}
    if unknown := sorted(given.keys() - set(terms)):
        raise InputError(
            f"costs names {quoted(unknown)}, but the terms are {quoted(terms)}. A cost belongs to "
            "a whole group, and a column in no group is always present."
        )
    for term, cost in given.items():
        if isinstance(cost, bool) or not isinstance(cost, Real) or not 0 <= float(cost) < np.inf:
            raise InputError(f"The cost of {term!r} must be a number from zero up, not {cost!r}.")
    return np.array([given.get(term, 1) for term in terms], dtype=float)


@dataclass(frozen=True)
class _UnderOwnPath:
    """A `Task`: a split's predictions from the first terms of its own path, for some sizes."""

    entry_sizes: Mapping[tuple[int, int], Integers]

    @staticmethod
    def key(split: Split) -> tuple[int, int]:
        return split.repeat, split.seed

    def __call__(
        self,
        model: Fitted,
        table: Training,
        split: Split,
        rows: Integers,
        sizes: Integers,
    ) -> Floats:
        masks = self.entry_sizes[self.key(split)] > sizes[:, None]
        return model.predict(table.inputs.take(rows), masks)


def _along_fold_paths(
    fit: CrossFit,
    candidates: SelectableTerms,
    search: PathSearch,
    sizes: Integers,
    workers: Workers,
) -> Predictions:
    """With all columns, and then for each size."""
    entries = [candidates.entry_sizes(order) for order in search.fold_orders]
    task = _UnderOwnPath(
        dict(zip(map(_UnderOwnPath.key, fit.partition.splits), entries, strict=True))
    )
    fit = fit.serving(np.unique(np.vstack([one > sizes[:, None] for one in entries]), axis=0))
    full = full_predictions(fit, workers.part(0.1))
    return full.joined(fit.answers(task, sizes, workers.part(0.9)))


def _question(lacking: Booleans, measure: Measure) -> Question:
    """The importance of all that the named path still lacks at each size."""
    masks = np.vstack([np.zeros_like(lacking[:1]), lacking])
    without = 1 + np.arange(len(lacking))
    contrast = Contrast.of_pairs(np.column_stack([np.zeros_like(without), without]), len(masks))
    return Question(masks, contrast, lacking, without, measure)


def _warnings(fit: CrossFit, search: PathSearch) -> list[Notice]:
    design, targets = fit.population.design, fit.population.targets
    variance = design.mean(np.square(targets - design.mean(targets))).sum()
    if (share := search.missed[0] / variance) < fit.plan.settings.selection.notable_miss:
        return []
    names = [fit.sample.columns[at].name for at in search.missed_columns]
    return [Notice.of(Cause.MISSED_SIGNAL, names, share=float(share))]


def _steps(terms: list[str], costs: Floats, search: PathSearch) -> tuple[Step, ...]:
    fold_places = np.argsort(search.fold_orders, axis=1)
    others = dict(enumerate(search.substitutes))
    return tuple(
        Step(
            term=terms[term],
            cost=float(costs[term]),
            stability=float(np.mean(fold_places[:, term] <= place)),
            substitutes=tuple(terms[other] for other in others.get(place, ())),
        )
        for place, term in enumerate(search.order)
    )
