"""The regressions from which odds ratios, rate ratios and hazard ratios come."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.encoding import Encoded
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.links import Link
from leftout.data.outcomes.outcome import Count, Outcome
from leftout.errors import InputError
from leftout.estimand.population import Population
from leftout.inference.ratios import PartiallyLogLinear
from leftout.learners.additive import fit_additive
from leftout.learners.corrections import Rescaled
from leftout.learners.crossfit import CrossFit
from leftout.learners.fitted import Fitted
from leftout.learners.projection import Projected
from leftout.learners.risks import Risks
from leftout.learners.splits import Split
from leftout.learners.training import Training
from leftout.learners.workers import Workers
from leftout.questions.partially_linear import Subject, at_reference, probes_of, with_references
from leftout.regression.likelihoods import GeneralisedLinear, Likelihood, ProportionalHazards

_LEAST_VARIANCE = 0.02
"""Of the average, in the working response. A smaller one would let one row choose the controls."""


def ratio_of(outcome: Outcome) -> str:
    """What is compared: the "hazard", the "odds" or the "rate"."""
    if outcome.follow_up is not None:
        return "hazard"
    if outcome.type == "effect":
        raise InputError(
            "A treatment's effect is a difference, which has no ratios. Leave out "
            f"{argument('scale')}. For the treatment's own ratio, fit the outcome with the "
            "treatment as a column."
        )
    if outcome.link is Link.IDENTITY:
        raise InputError(
            f"Ratios need classes, a count or a time to an event, and {outcome.name!r} is a "
            f"number. Leave out {argument('scale')}. For relative effects, fit its logarithm, or "
            f"declare it a count ({argument('outcome_type', 'count')})."
        )
    return "rate" if outcome.link is Link.LOG else "odds"


def linear_predictors(
    fit: CrossFit, subjects: Sequence[Subject], rows: Integers, workers: Workers
) -> Floats:
    """Held out, on the link's scale: for each subject at its reference, and last in full."""
    view = partial(_on_the_link_scale, fit.plan.learner._refits)
    references = at_reference(fit, subjects, rows, workers.part(0.9), view)
    full = fit.by_repeat(partial(_in_full, view), rows, None, workers.part(0.1), are_means=False)
    return np.concatenate([references, full.mean(axis=1)])


def ratio_regressions(
    fit: CrossFit, subjects: Sequence[Subject], rows: Integers, predictors: Floats
) -> PartiallyLogLinear:
    """On some of the rows, given `linear_predictors` for them."""
    table = fit.table.take(rows)
    design, likelihoods = _likelihoods(table)
    working = _working_population(replace(table, design=design), likelihoods, predictors[-1])
    held_out = with_references(fit, subjects, table.inputs, working, predictors[:-1])
    return PartiallyLogLinear(held_out, probes_of(fit, subjects, rows), likelihoods, design)


def _likelihoods(table: Training) -> tuple[SamplingDesign, list[Likelihood]]:
    """With the design that has the sampling weights alone."""
    outcome, design = table.outcome, table.design
    assert outcome is not None
    if (follow_up := outcome.follow_up) is not None:
        ends = follow_up.step_ends(table.settings.baselines.time_steps)
        return design, [ProportionalHazards(follow_up.risk_sets(ends, follow_up.cause))]
    if not isinstance(outcome, Count):
        ones = np.ones(len(table))
        return design, [GeneralisedLinear(one, Link.LOGIT, ones) for one in table.targets.T]
    mean = float(design.mean(outcome.values))
    sampling = design.without_precision()
    return sampling, [GeneralisedLinear(outcome.values / mean, Link.LOG, outcome.exposure * mean)]


def _working_population(
    table: Training, likelihoods: Sequence[Likelihood], full: Floats
) -> Population:
    """One Newton step from the full fit, whose rows count by their variance."""
    design, full = table.design, full.astype(float)
    fits = [
        one.fit((own - design.mean(own))[None], design.relative_weights, np.ones(1), own)
        for one, own in zip(likelihoods, full.T, strict=True)
    ]
    variance = np.mean([one.expected for one in fits], axis=0)
    variance = np.maximum(variance, _LEAST_VARIANCE * design.mean(variance))
    targets = full + np.transpose([one.residuals for one in fits]) / variance[:, None]
    return Population(targets, design.with_precision(variance / variance.max()))


@dataclass(frozen=True)
class _Linear(Fitted):
    model: Fitted
    link: Link
    unit: float = 1.0

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        return self.link.of(self.model.unprojected(rows, masks).astype(float) / self.unit)


class _Constant(Fitted):
    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        return np.zeros((len(masks), len(rows), 1))


def _on_the_link_scale(refits: bool, model: Fitted, table: Training, split: Split) -> Fitted:
    """A learner that `refits` need not know the link, so an additive model takes its place."""
    if split.censored is not None:
        own = model.model if isinstance(model, Projected) and not refits else split.censored.risks
        assert isinstance(own, Risks)
        shared = own.own_hazard.shared
        return _Constant() if shared is None else _Linear(shared, Link.LOG)
    if refits:
        sample, centre, scale = split.taken_from(table, split.for_regression(table)).standardised()
        model = Rescaled(fit_additive(sample, sample.screened().terms), centre, scale, np.inf)
    unit = float(table.design.mean(table.targets)[0]) if table.link is Link.LOG else 1.0
    return _Linear(model, table.link, unit)


def _in_full(
    view: "partial[Fitted]", model: Fitted, table: Training, split: Split, rows: Integers, _: None
) -> Floats:
    return view(model, table, split).in_full(table.inputs.take(rows))[None]
