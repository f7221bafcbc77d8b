"""Whether a treatment's effect differs between people at all."""

from leftout.arguments import argument
from leftout.data.outcomes.treatment import Effect
from leftout.errors import InputError
from leftout.estimand.question import question_about
from leftout.estimand.request import Request
from leftout.learners.crossfit import CrossFit
from leftout.questions.record import diagnostics_of, settings_of
from leftout.questions.variation import summary_of
from leftout.results.heterogeneity import Heterogeneity


def heterogeneity_of(fit: CrossFit) -> Heterogeneity:
    sample = fit.sample
    if not isinstance(sample.outcome, Effect):
        raise InputError(
            "Heterogeneity is about a treatment's effect, and this fit predicts "
            f"{sample.outcome.description.title()!r}. Fit with a TreatmentEffect as "
            f"{argument('y')}."
        )
    with fit.working() as workers:
        fit.train(workers)
    summary, request = summary_of(fit), Request({"variance": tuple(range(len(sample.columns)))})
    question = question_about(sample, request.groups, "conditional", "mse", fit.plan.seed)
    settings = settings_of(fit, request, "heterogeneity", question)
    assert summary.variance.evidence is not None
    explained, few = (
        summary.variance.evidence.full[0],
        sample.outcome.few_events(sample.design.weights),
    )
    diagnostics = diagnostics_of(sample, None, "mse", explained, settings, [few] if few else [])
    return Heterogeneity(*summary, diagnostics)
