"""The conditional, marginal or Shapley importance of groups of columns."""

from dataclasses import replace

from leftout.errors import require_choice
from leftout.estimand.hierarchy import unused_name
from leftout.estimand.measures import measure_for
from leftout.estimand.question import KINDS, question_about
from leftout.estimand.request import Request
from leftout.learners.crossfit import CrossFit
from leftout.questions.answers import result_of
from leftout.questions.batches import Batch, batch_of
from leftout.questions.contrasts import measure_terms
from leftout.questions.limits import require_few_terms
from leftout.questions.redundancy import candidate_sets, redundant_sets, with_candidates
from leftout.results.result import Result


def importance_of(
    fit: CrossFit, request: Request, kind: str, measure: str, by_class: bool = False
) -> Result:
    measure_for(measure, fit.sample.outcome.type)
    require_choice("kind", kind, KINDS)
    batch = batch_of(fit, request, kind)
    masked = _beside(batch, request)
    require_few_terms(masked)
    # Only a conditional importance is lowered by a column that can replace the term.
    candidates = candidate_sets(fit, masked) if kind == "conditional" else []
    joint = replace(masked, groups=with_candidates(masked.groups, candidates, request.groups))
    others = list(batch.columns.values()) if batch else []
    question = question_about(fit.sample, joint.groups, kind, measure, fit.plan.seed, others)
    with fit.working() as workers:
        measured = measure_terms(fit, joint, question, workers.part(0.9), by_class, batch=batch)
        sets = redundant_sets(fit, masked.groups, candidates, measured)
        return result_of(fit, request, measured, kind, measure, workers.part(0.1), sets)


def _beside(batch: Batch | None, request: Request) -> Request:
    """The terms that get masks. The diagnostics of a fit need one, whether or not it is shown."""
    if batch is None:
        return request
    groups = {term: own for term, own in request.groups.items() if term not in batch.columns}
    first = next(iter(request.groups.values()))
    return replace(request, groups=groups or {unused_name("first", request.groups): first})
