"""The predictiveness and the calibration of one model's predictions."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from leftout.arrays import Floats
from leftout.data.outcomes.links import Link
from leftout.data.sample import Sample
from leftout.estimand.population import Population
from leftout.inference.calibration import (
    Statistic,
    calibration_bins,
    calibration_intercept,
    calibration_slope,
)
from leftout.results.performance import Calibration, Performance
from leftout.settings import Settings


class _Source(Protocol):
    sample: Sample
    offset: float
    settings: Settings


def performance_of(
    source: _Source,
    model: str,
    rows: str,
    population: Population,
    labels: Sequence[str | float],
    means: Floats,
    evaluated: tuple[float, Floats],
) -> Performance:
    """`labels` are those of the targets, if the outcome has several."""
    (value, influence), design = evaluated, population.design
    named: Sequence[str | float | None] = labels or (None,)
    each = zip(named, population.targets.T, means.T, strict=True)
    # Classes share one plot. Horizons would blur each other there, so it shows the last.
    shown = slice(None) if source.sample.outcome.classes else slice(-1, None)
    inside = np.flatnonzero(design.weights)
    own = population.take(inside) if len(inside) < len(design) else population
    return Performance(
        model=model,
        rows=rows,
        predictiveness=Statistic(value, float(np.sqrt(design.variance_of_mean(influence)))),
        calibration=tuple(_calibration(source, population, *one) for one in each),
        bins=calibration_bins(own.of_outputs(shown), means[inside][:, shown], source.offset),
        degrees_of_freedom=float(design.degrees_of_freedom),
    )


def log_odds(source: _Source, risks: Floats) -> Floats:
    """A risk that was fitted as a number can be so near 0 or 1 that it would decide a slope."""
    least = source.settings.validation.least_risk * (source.sample.outcome.type == "risk")
    return Link.LOGIT.of(np.clip(risks, least, 1 - least))


def _calibration(
    source: _Source, population: Population, label: str | float | None, target: Floats, mean: Floats
) -> Calibration:
    link, design = source.sample.outcome.link.of_each, population.design
    if link is Link.LOG:
        target, mean = target / design.mean(mean), mean / design.mean(mean)
    linear = log_odds(source, mean) if link is Link.LOGIT else link.of(mean)
    return Calibration(
        label,
        calibration_intercept(target, linear, link, design).statistic(design),
        calibration_slope(target, linear, link, design).statistic(design),
    )
