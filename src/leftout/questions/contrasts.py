"""The steps that all importances share: predict under the masks, then assess the contrasts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from leftout.data.columns.encoding import Encoded
from leftout.estimand.population import Population
from leftout.estimand.predictions import Predictions
from leftout.estimand.question import Question
from leftout.estimand.request import Request
from leftout.inference.assessment import Assessment, assess, gather
from leftout.inference.estimates import Estimates
from leftout.inference.held_out import HeldOut
from leftout.learners.crossfit import CrossFit
from leftout.learners.progress import checkpoint
from leftout.learners.proxies import undersmoothed
from leftout.learners.tasks import without_interactions
from leftout.learners.workers import Workers
from leftout.questions.batches import Batch, with_batch
from leftout.questions.families import families_of

_WORK_OF_TESTS, _WORK_OF_A_BATCH = 0.25, 0.2


@dataclass(frozen=True)
class Measured:
    estimates: Estimates
    assessments: list[Assessment]
    held_outs: list[HeldOut]
    """Of both, one for each of the estimates' families."""

    @property
    def overall(self) -> HeldOut:
        return self.held_outs[0]


Predictor = Callable[[CrossFit, Question, Workers], tuple[Predictions, Encoded]]
"""Gives the predictions under a question's masks, and the inputs that those masks refer to."""


def measure_terms(
    fit: CrossFit,
    request: Request,
    question: Question,
    workers: Workers,
    by_class: bool = False,
    predict: Predictor | None = None,
    batch: Batch | None = None,
) -> Measured:
    """The terms of any `batch` come after those of the request."""
    families = families_of(fit, request, by_class)
    fit.require_room(question, len(families.parts))
    fits = list(dict.fromkeys(part.fit for part in families.parts))
    share = workers.part((1 - _WORK_OF_TESTS - _WORK_OF_A_BATCH * bool(batch)) / len(fits))
    predicted = {one: (predict or _predict)(one, question, share) for one in fits}
    share, each = workers.part(_WORK_OF_TESTS / len(families.parts)), []
    for part in families.parts:
        predictions, inputs = predicted[part.fit]
        own = predictions.of_outputs(part.outputs)
        each.append(held_out_in(fit, question, part.population, own, inputs, share))
    assessments = [assess(held_out) for held_out in each]
    terms = [*request.groups, *(batch.columns if batch else ())]
    if not fit.plan.settings.columns.keeps_covariance(len(terms), batch is not None):
        assessments = [replace(one, influence=None) for one in assessments]
    if batch is not None:
        share = workers.part(_WORK_OF_A_BATCH / len(each))
        batched = zip(families.parts, each, assessments, strict=True)
        assessments = [with_batch(batch, *own, share) for own in batched]
    estimates = gather(terms, families.subgroups, question, assessments)
    estimates = replace(estimates, targets=families.targets, target_kind=families.target_kind)
    return Measured(estimates, assessments, each)


def held_out_in(
    fit: CrossFit,
    question: Question,
    population: Population,
    predictions: Predictions,
    inputs: Encoded,
    workers: Workers,
) -> HeldOut:
    settings = fit.plan.settings
    how = workers.here, settings, partial(undersmoothed, settings), partial(_advance, workers)
    return HeldOut(question, population, predictions, inputs, *how)


def _advance(workers: Workers, share: float) -> None:
    checkpoint()
    workers.advance(share)


def _predict(fit: CrossFit, question: Question, workers: Workers) -> tuple[Predictions, Encoded]:
    if (pairs := question.pairs) is None:
        return fit.predict(question.masks, workers), fit.table.inputs
    needed = np.vstack([question.masks[:1], *pairs, pairs.any(axis=1)])
    fit = fit.serving(np.unique(needed, axis=0))
    full = fit.predict(question.masks[:1], workers.part(0.2))
    pairs = np.pad(pairs, [(0, 0), (0, 0), (0, 1 if fit.subgroups else 0)])
    return full.joined(
        fit.answers(without_interactions, pairs, workers.part(0.8))
    ), fit.table.inputs
