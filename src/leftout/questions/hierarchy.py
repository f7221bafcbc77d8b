"""The importance of nested groups of dependent columns."""

from collections.abc import Sequence
from dataclasses import replace

from leftout.estimand.dependence import explained_by
from leftout.estimand.hierarchy import Node, names_of
from leftout.estimand.measures import measure_for
from leftout.estimand.question import question_about
from leftout.estimand.request import Request
from leftout.learners.crossfit import CrossFit
from leftout.learners.workers import Workers
from leftout.questions.answers import result_of
from leftout.questions.checks import full_predictions
from leftout.questions.contrasts import measure_terms
from leftout.questions.limits import require_few_terms, require_narrow
from leftout.questions.redundancy import clusters_of
from leftout.results.result import Result


def hierarchy_of(fit: CrossFit, request: Request, measure: str) -> Result:
    sample = fit.sample
    measure_for(measure, sample.outcome.type)
    require_narrow(fit, "A hierarchy", "Fit fewer columns")
    nodes, columns = clusters_of(fit).nodes, [column.name for column in sample.columns]
    require_few_terms(
        replace(request, groups={str(at): one.columns for at, one in enumerate(nodes)})
    )
    with fit.working() as workers:
        share = 0.5 * fit.needs_training
        names = names_of(_leading_first(fit, nodes, workers.part(share)), columns)
        groups = {
            name: tuple(sorted(node.columns)) for name, node in zip(names, nodes, strict=True)
        }
        request = replace(request, groups=groups)
        question = question_about(sample, groups, "conditional", measure, fit.plan.seed)
        measured = measure_terms(fit, request, question, workers.part(0.95 - share))
        estimates = replace(
            measured.estimates,
            parents=tuple(node.parent for node in nodes),
            columns=tuple(tuple(columns[at] for at in group) for group in groups.values()),
        )
        measured = replace(measured, estimates=estimates)
        return result_of(fit, request, measured, "hierarchy", measure, workers.part(0.05))


def _leading_first(fit: CrossFit, nodes: Sequence[Node], workers: Workers) -> list[Node]:
    """A large group is named after its first columns, which must be those that predict."""
    inputs = fit.table.inputs
    predicted = full_predictions(fit, workers).held_out[0].mean(axis=0, dtype=float)
    worth = [
        explained_by(inputs, inputs.owner == at, predicted) for at in range(len(fit.sample.columns))
    ]
    # Among columns that do about as well, the most typical stays first.
    return [
        replace(one, columns=tuple(sorted(one.columns, key=lambda at: -round(worth[at], 2))))
        for one in nodes
    ]
