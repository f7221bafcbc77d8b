"""One sample, analysed by the default and without each mechanism in turn."""

import time
from dataclasses import replace

from benchmarks.ablation.mechanisms import MECHANISMS, Stage
from benchmarks.ablation.panels import PANELS, Panel
from benchmarks.runner import Record
from leftout.api.analysis import untrained
from leftout.estimand.question import question_about
from leftout.estimand.request import Request
from leftout.inference.conclusions import conclude
from leftout.learners.crossfit import CrossFit
from leftout.questions.contrasts import measure_terms
from leftout.questions.marks import marks_of
from leftout.settings import Settings

DEFAULT = "default"


def variants(panel: Panel, seed: int, labels: list[str]) -> Record:
    problem = PANELS[panel](seed)
    arguments = problem.arguments | {"random_state": seed, "n_jobs": 1}
    fit, request = untrained(problem.table, **arguments)
    records = {DEFAULT: _measured(fit, request, problem.measure)}

    def measured(stage: Stage, settings: Settings) -> Record:
        if stage == "training":
            other = untrained(problem.table, settings=settings, **arguments)[0]
        else:
            other = _with_settings(fit, settings)
        if stage == "inference":
            other._cached = fit._cached
        return _measured(other, request, problem.measure)

    stages = {label: MECHANISMS[label].stage for label in labels}
    records |= {label: measured(stages[label], MECHANISMS[label].settings) for label in labels}
    # The first run has paid for compiling, so times are set beside a second one of the same stages.
    records |= {stage: measured(stage, Settings()) for stage in {*stages.values()} - {"inference"}}
    truths = [problem.truths[term] for term in request.groups]
    n_rows, n_columns = problem.table.shape
    about = {"name": problem.name, "n_rows": n_rows, "n_columns": n_columns, "truth": truths}
    return {"about": about, "variants": records}


def _with_settings(fit: CrossFit, settings: Settings) -> CrossFit:
    """The same trained models."""
    other = replace(fit, plan=replace(fit.plan, settings=settings))
    vars(other)["_with_targets"] = fit._with_targets
    for at, model in fit._models.items():
        training = replace(model.known.training, settings=settings)
        other._models[at] = replace(model, known=replace(model.known, training=training))
    return other


def _measured(fit: CrossFit, request: Request, measure: str) -> Record:
    start = time.process_time()
    question = question_about(fit.sample, request.groups, "conditional", measure, 0)
    with fit.working() as workers:
        measured = measure_terms(fit, request, question, workers)
    found, terms = conclude(measured.estimates), list(request.groups)
    overall = range(len(terms))
    marks = marks_of(measured, overall, fit.plan.settings.findings.diagnostics)
    return {
        "estimate": found.estimate[overall],
        "conf_low": found.low[overall],
        "conf_high": found.high[overall],
        "p_value": found.p_value[overall],
        "marked": [any(mark.term == term for mark in marks) for term in terms],
        "fit": measured.assessments[0].explained,
        "seconds": time.process_time() - start,
    }
