"""Whether a treatment's effect differs between people at all."""

from leftout.arguments import argument
from leftout.data.outcomes.treatment import Effect
from leftout.data.sample import Subgroups
from leftout.errors import InputError
from leftout.learners.crossfit import CrossFit
from leftout.questions.record import diagnostics_of, settings_of
from leftout.questions.variation import about_the_variance, summary_of
from leftout.results.heterogeneity import Heterogeneity


def heterogeneity_of(fit: CrossFit, subgroups: Subgroups | None) -> Heterogeneity:
    sample = fit.sample
    if not isinstance(sample.outcome, Effect):
        raise InputError(
            "Heterogeneity is about a treatment's effect, and this fit predicts "
            f"{sample.outcome.description.title()!r}. Fit with a TreatmentEffect as "
            f"{argument('y')}."
        )
    with fit.working() as workers:
        for one in (fits := dict.fromkeys([fit, fit.knowing(subgroups)])):
            one.train(workers.part(1 / len(fits)))
    request, question = about_the_variance(fit, subgroups)
    summary = summary_of(fit, subgroups)
    settings = settings_of(fit, request, "heterogeneity", question)
    assert summary.variance.evidence is not None
    explained, few = (
        summary.variance.evidence.full[0],
        sample.outcome.few_events(sample.design.weights),
    )
    diagnostics = diagnostics_of(
        sample, subgroups, "mse", explained, settings, [few] if few else []
    )
    return Heterogeneity(*summary, diagnostics)
