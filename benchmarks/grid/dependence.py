"""Rows that depend on each other, or are drawn unevenly, and yet keep every conditional mean.

Columns and noise are functions of standard normal innovations. A design changes only how those are
drawn, which is a normal copula.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import signal, stats

from leftout.arrays import Floats

_SHARED_BY_COLUMNS, _SHARED_BY_NOISE = 0.3, 0.15
_AUTOCORRELATION = 0.7
_OVERSAMPLED = stats.norm(0.35, 1.15)


class Innovations(NamedTuple):
    columns: Floats
    noise: Floats
    design: dict[str, Any]
    """The arguments of `leftout.fit` that declare the design."""


def innovations(design: str, n_rows: int, n_columns: int, rng: np.random.Generator) -> Innovations:
    """The noise and every other column depend on the design."""
    draws = rng.standard_normal((n_rows, 1 + n_columns), dtype=np.float32)
    dependent, rows, arguments = draws[:, ::2], np.arange(n_rows), {}
    shared = np.r_[_SHARED_BY_NOISE, np.full(dependent.shape[1] - 1, _SHARED_BY_COLUMNS)]

    def with_shocks(*codes: np.ndarray) -> Floats:
        shocks = sum(rng.standard_normal((one.max() + 1, len(shared)))[one] for one in codes)
        return np.sqrt(1 - shared) * dependent + np.sqrt(shared / len(codes)) * shocks

    if design == "weights":
        draws[:, :2] = _OVERSAMPLED.rvs((n_rows, 2), rng)
        ratios = stats.norm.pdf(draws[:, :2]) / _OVERSAMPLED.pdf(draws[:, :2])
        arguments = {"weights": ratios.prod(axis=1)}
    elif design.endswith("clusters"):
        clusters = rng.permutation(rows) % int(design.split()[0])
        dependent[:], arguments = with_shocks(clusters), {"clusters": clusters}
    elif design == "order":
        dependent[1:] *= np.sqrt(1 - _AUTOCORRELATION**2)
        dependent[:] = signal.lfilter([1], [1, -_AUTOCORRELATION], dependent, axis=0)
        arguments = {"order": rows}
    elif design == "panel":
        firm, period = np.divmod(rows, max(round(np.sqrt(n_rows / 2)), 12))
        dependent[:], arguments = with_shocks(firm, period), {"clusters": firm, "order": period}
    return Innovations(draws[:, 1:], draws[:, 0].astype(float), arguments)
