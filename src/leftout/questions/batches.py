"""Single columns that are too many to leave out one by one, and are measured in a batch."""

from dataclasses import dataclass

import numpy as np

from leftout.arrays import Integers
from leftout.estimand.request import Request
from leftout.inference.assessment import Assessment
from leftout.inference.columnwise import Columnwise, Fold
from leftout.inference.held_out import HeldOut
from leftout.learners.crossfit import CrossFit
from leftout.learners.workers import Workers
from leftout.questions.families import Part
from leftout.regression.screening import screen


@dataclass(frozen=True)
class Batch:
    columns: dict[str, int]
    """Each term's column."""
    is_marginal: bool


def batch_of(fit: CrossFit, request: Request, kind: str) -> Batch | None:
    """The columns beyond the most relevant. Marginal importances are compared with each other, so
    they are all measured in one way."""
    singles = {term: group[0] for term, group in request.groups.items() if len(group) == 1}
    if kind == "shapley" or not are_many(fit, len(singles)):
        return None
    if kind == "conditional":
        leading = set(leading_columns(fit, list(singles.values())).tolist())
        singles = {term: column for term, column in singles.items() if column not in leading}
    return Batch(singles, kind == "marginal") if singles else None


def are_many(fit: CrossFit, n_columns: int) -> bool:
    """Whether so many single columns are more than the fit leaves out one by one."""
    most = fit.plan.settings.columns.masks_for(len(fit.sample.design))
    return fit.plan.learner._screens and n_columns > most


def leading_columns(fit: CrossFit, columns: list[int]) -> Integers:
    """As many of these as get a mask of their own, by their relevance in the whole table."""

    def relevance() -> np.ndarray:
        table, by_column = fit.table, np.full(len(fit.sample.columns) + 1, -np.inf)
        inputs, targets = table.inputs, fit.population.targets
        screening = screen(inputs, targets, table.design, fit.plan.settings.regression)
        np.maximum.at(by_column, inputs.owner, screening.relevance)
        return by_column

    order = np.argsort(-fit.once("relevance", relevance)[columns], kind="stable")
    return np.array(columns)[order[: fit.plan.settings.columns.masks_for(len(fit.sample.design))]]


def with_batch(
    batch: Batch, part: Part, held_out: HeldOut, masked: Assessment, workers: Workers
) -> Assessment:
    """One family's assessment, followed by that of the batch."""
    rows, pairs = np.arange(len(part.fit.table)), held_out.question.contrast.pairs
    assert pairs is not None
    folds = [
        Fold(split.repeat, np.isin(rows, split.training), np.isin(rows, split.held_out))
        for split in part.fit.partition.splits
    ]
    baseline = int(pairs[0, 1]) if batch.is_marginal else 0
    columnwise = Columnwise(held_out, baseline, folds, part.fit.table.link, masked)
    is_small = masked.influence is not None
    batched = columnwise.assess(np.array(list(batch.columns.values())), is_small, workers.advance)
    return Assessment.concat([masked, batched])
