"""Importance to models that are fixed, on rows that they have not seen.

Nothing is estimated but means over the new rows, so Wald intervals hold with no bias bound.
"""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from leftout.arrays import Floats, Integers
from leftout.estimand.population import Population
from leftout.estimand.question import Question
from leftout.inference.estimates import Estimates, Evidence

_CELLS_AT_ONCE = 2**22


def fixed_estimates(
    terms: Sequence[str],
    question: Question,
    population: Population,
    means: Floats,
    horizons: Sequence[str | float] = (),
    subgroups: Mapping[str, Population] | None = None,
) -> Estimates:
    """`means` is masks by rows by outputs. Each of `horizons` is an output with rows of its own."""
    design, contrast, count = population.design, question.contrast, len(terms)
    outputs, subgroups = (
        [slice(None), *(slice(at, at + 1) for at in range(len(horizons)))],
        subgroups or {},
    )
    families = list(product([population, *subgroups.values()], outputs))
    values = np.empty((len(families), len(means)))
    influence = np.empty((*values.shape, len(design)), dtype=np.float32)
    for family, (rows, own) in enumerate(families):
        judged = rows.of_outputs(own)
        for mask, predicted in enumerate(means[..., own]):
            values[family, mask], influence[family, mask] = question.measure.evaluate(
                judged, predicted.astype(float)
            )
        influence[family] *= rows.design.weights / design.weights
    errors = np.sqrt([design.variance_of_mean(own.T) for own in influence])

    def influence_in(rows: Integers) -> Floats:
        return np.hstack([contrast(own[:, rows].astype(float)).T for own in influence])

    covariance = design.covariance_of_means(influence_in, 1 + _CELLS_AT_ONCE // values.size)
    error = np.sqrt(np.maximum(np.diag(covariance), 0))
    unbounded = np.full(len(error), np.inf)
    return Estimates(
        terms=tuple(terms),
        subgroups=tuple(subgroups),
        estimate=np.concatenate([contrast(own) for own in values]),
        covariance=covariance,
        plain_error=error,
        degrees_of_freedom=np.repeat(
            [float(one.design.degrees_of_freedom) for one, _ in families], count
        ),
        evidence=Evidence(
            error_below=error,
            error_above=error,
            resolution=np.zeros(len(error)),
            total=unbounded,
            total_error=np.zeros(len(error)),
            most=unbounded,
            full=np.repeat(values[:, 0], count),
            full_error=np.repeat(errors[:, 0], count),
            without=values[:, question.without].ravel(),
            without_error=errors[:, question.without].ravel(),
        ),
        targets=tuple(horizons),
        target_kind="horizon" if horizons else "",
        signed=True,
    )
