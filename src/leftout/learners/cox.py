"""The Cox model as a baseline: statsmodels' partial likelihood, with Breslow's baseline hazard.

Competing events get a model of their own, and the two give the cumulative incidence.
"""

import numpy as np
from scipy import optimize

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.data.columns.encoding import Encoded
from leftout.data.outcomes.follow_up import COMPETING, EVENT, FollowUp
from leftout.learners.training import Training
from leftout.settings.baselines import BaselineSettings

_ROWS_AT_ONCE = 10_000
_LARGEST_LOG_RATIO = 15


def cox_predictions(training: Training, rows: Encoded) -> Floats:
    """Rows by horizons: the risk, or the restricted mean."""
    assert training.outcome is not None
    follow_up, settings = training.outcome.follow_up, training.settings.baselines
    assert follow_up is not None
    weights = training.design.weights
    features, values = (one.only(one.plain).completed for one in (training.inputs, rows))
    is_wide = features.shape[1] >= settings.most_unpenalised * len(features)
    centre = (weights @ features).astype(np.float32)
    features, values = _principal_components(features - centre, values - centre)
    ends = _step_ends(follow_up, settings.time_steps)
    step = np.searchsorted(ends, follow_up.time)

    baselines, ratios = [], []
    for happened in (follow_up.ending == EVENT, follow_up.ending == COMPETING):
        slopes = _slopes(features, step, happened, weights, is_wide, settings)
        exposed = np.bincount(step, weights * _ratio(features @ slopes), len(ends))
        at_risk = np.cumsum(exposed[::-1])[::-1]
        baselines.append(np.bincount(step, weights * happened, len(ends)) / (at_risk + 1e-300))
        ratios.append(_ratio(values @ slopes))
    parts = []
    for some in slices(len(values), _ROWS_AT_ONCE):
        event, competing = (np.outer(ratios[kind][some], baselines[kind]) for kind in range(2))
        parts.append(_at_horizons(event, competing, ends, follow_up))
    return np.vstack(parts)


def _principal_components(features: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Both, along the axes on which the features vary. A ridge is the same there."""
    features, values = features.astype(float), values.astype(float)
    is_wide = features.shape[1] > len(features)
    squares, axes = np.linalg.eigh(features @ features.T if is_wide else features.T @ features)
    varies = squares > 1e-9 * squares[-1]
    axes = axes[:, varies]
    if is_wide:
        axes = features.T @ (axes / np.sqrt(squares[varies]))
    return (features @ axes).astype(np.float32), (values @ axes).astype(np.float32)


def _ratio(linear: Floats) -> Floats:
    return np.exp(np.clip(linear, -_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO))


def _step_ends(follow_up: FollowUp, most: int) -> Floats:
    times = np.unique(follow_up.time[follow_up.time < follow_up.horizon])
    if len(times) > most:
        times = np.quantile(times, np.arange(1, most + 1) / most, method="higher")
    return np.union1d(times, follow_up.horizons)


def _slopes(
    features: Floats,
    step: Integers,
    happened: Booleans,
    weights: Floats,
    is_wide: bool,
    settings: BaselineSettings,
) -> Floats:
    # statsmodels takes half a second to import, which only a survival outcome should wait for.
    from statsmodels.duration.hazard_regression import PHReg

    each = settings.copies_for_a_row if np.ptp(weights) else 1
    rows = _repeated_by_weight(weights, each * len(weights))
    if not happened[rows].any() or not features.shape[1]:
        return np.zeros(features.shape[1])
    # In these units the information is near the identity, and the optimiser needs few steps.
    root = np.sqrt(happened[rows].sum() / each * (weights @ np.square(features)))
    model = PHReg(step[rows] + 1.0, features[rows] / root, happened[rows].astype(int))
    penalty = settings.least_penalty
    if is_wide:
        penalty = _best_penalty(model.score(np.zeros(len(root))) / each, root**2)
    shrinkage = penalty / root**2
    stretch = 1 / np.sqrt(1 + shrinkage)

    def objective(free: Floats) -> tuple[float, Floats]:
        slopes = free * stretch
        value = shrinkage @ slopes**2 / 2 - model.loglike(slopes) / each
        return value, stretch * (shrinkage * slopes - model.score(slopes) / each)

    found = optimize.minimize(objective, np.zeros(len(root)), jac=True, method="L-BFGS-B")
    return np.asarray(found.x * stretch / root)


def _repeated_by_weight(weights: Floats, count: int) -> Integers:
    """Systematic resampling: each row comes within one copy of its share."""
    return np.searchsorted(np.cumsum(weights), (np.arange(count) + 0.5) / count)


def _best_penalty(scores: Floats, information: Floats) -> float:
    """The one under which the standardised scores at zero are most likely."""
    penalties = information.max() * np.geomspace(1e-4, 1e3, 57)
    variances = 1 + information / penalties[:, None]
    return float(penalties[(np.log(variances) + scores**2 / variances).sum(axis=1).argmin()])


def _at_horizons(event: Floats, competing: Floats, ends: Floats, follow_up: FollowUp) -> Floats:
    """From each row's hazards in each step."""
    both = event + competing
    ending = -np.diff(np.exp(-np.cumsum(both, axis=1)), axis=1, prepend=1)
    events = ending * event / np.maximum(both, 1e-300)
    time_left = np.array(follow_up.horizons) - ends[:, None]
    if follow_up.target == "risk":
        return events @ (time_left >= 0)
    return np.array(follow_up.horizons) - events @ np.maximum(time_left, 0)
