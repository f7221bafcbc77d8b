"""Predictiveness with Kaplan-Meier weights for censoring, as most software reports it.

It assumes that censoring depends on no column, and uses no row that was censored before the
horizon. A validation shows it beside its own doubly robust estimate, for comparison.
"""

import numpy as np

from leftout.arrays import Floats
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.follow_up import FollowUp
from leftout.estimand.losses import RSquared
from leftout.estimand.measure import Measure
from leftout.estimand.population import Population


def kaplan_meier_weighted(
    measure: Measure, follow_up: FollowUp, design: SamplingDesign, means: Floats
) -> float:
    """The average over the horizons, which are the columns of `means`."""
    values, scales = [], []
    for horizon, mean in zip(follow_up.horizons, means.T, strict=True):
        own = follow_up.until(horizon)
        population = Population(own.outcomes, design.within(_inverse_chances(own, design.weights)))
        values.append(measure.evaluate(population, mean[:, None])[0])
        # An R² over several horizons compares the summed errors, as the doubly robust one does.
        scales.append(measure.scale(population) if isinstance(measure, RSquared) else 1.0)
    return float(np.average(values, weights=scales))


def _inverse_chances(follow_up: FollowUp, weights: Floats) -> Floats:
    """Of staying uncensored until the outcome is known. In a tie the event comes first."""
    sets = follow_up.censoring_sets(np.append(np.unique(follow_up.time), np.inf))
    return ~follow_up.lost / np.maximum(sets.product_limit(weights)[sets.last], 1e-300)
