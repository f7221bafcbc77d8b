"""The Cox model as a baseline, with a linear term for each input and a model for each cause."""

from dataclasses import dataclass

import numpy as np

from leftout.arrays import Booleans, Floats
from leftout.data.columns.encoding import Encoded
from leftout.data.outcomes.links import Link
from leftout.data.outcomes.risk_sets import RiskSets
from leftout.learners.fitted import Fitted
from leftout.learners.hazards import Hazard
from leftout.learners.risks import Risks, causes_in
from leftout.learners.training import Training
from leftout.regression.likelihoods import ProportionalHazards
from leftout.regression.ridge import linear_sums
from leftout.settings.baselines import BaselineSettings


@dataclass(frozen=True)
class LogLinear(Fitted):
    intercept: float
    slopes: Floats

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        index = linear_sums(rows.completed, self.slopes * ~masks[:, rows.owner])
        return Link.LOG.means(self.intercept + index[..., None])


def fit_cox(training: Training) -> Risks:
    assert training.outcome is not None
    follow_up, settings = training.outcome.follow_up, training.settings.baselines
    assert follow_up is not None
    plain, weights = training.inputs.plain, training.design.relative_weights
    features = training.inputs.only(plain).completed
    is_wide = features.shape[1] >= settings.most_unpenalised * len(features)
    centre = training.design.mean(features)
    axes = _principal_axes(features - centre)
    scores, hazards = ((features - centre) @ axes).T, []
    ends = follow_up.step_ends(settings.time_steps)
    for cause in causes_in(follow_up):
        sets, slopes = follow_up.risk_sets(ends, cause), np.zeros(len(plain))
        penalty = _best_penalty(scores, sets, weights) if is_wide else settings.least_penalty
        along = _slopes(scores, sets, weights, penalty, settings)
        slopes[plain] = axes @ along
        baseline = sets.baseline(weights, Link.LOG.means(along @ scores))[0]
        hazards.append(Hazard(baseline, LogLinear(-float(centre @ slopes[plain]), slopes)))
    return Risks.of(tuple(hazards), follow_up, ends)


def _slopes(
    scores: Floats, sets: RiskSets, weights: Floats, penalty: float, settings: BaselineSettings
) -> Floats:
    """Of many axes, those along which the rows vary least get none."""
    slopes, count = np.zeros(len(scores)), min(len(scores), settings.most_axes)
    if count and sets.happened.any():
        prior, no_offset = np.full(count, penalty), np.zeros(len(weights))
        slopes[-count:] = ProportionalHazards(sets).slopes(
            scores[-count:], weights, prior, no_offset
        )
    return slopes


def _principal_axes(features: Floats) -> Floats:
    """Those on which the features vary, the leading one last. A ridge is the same there."""
    is_wide = features.shape[1] > len(features)
    squares, axes = np.linalg.eigh(features @ features.T if is_wide else features.T @ features)
    varies = squares > 1e-9 * squares[-1]
    return features.T @ (axes[:, varies] / np.sqrt(squares[varies])) if is_wide else axes[:, varies]


def _best_penalty(features: Floats, sets: RiskSets, weights: Floats) -> float:
    """The one under which the standardised scores at zero are most likely."""
    baseline, sets = sets.baseline(weights, np.ones(len(weights)))
    expected = sets.over_time(baseline)
    information = np.square(features) @ (weights * expected) + 1e-300
    squares = np.square(features @ (weights * (sets.happened - expected))) / information
    penalties = information.max(initial=1) * np.geomspace(1e-4, 1e3, 57)
    variances = 1 + information / penalties[:, None]
    return float(penalties[(np.log(variances) + squares / variances).sum(axis=1).argmin()])
