"""What very many lines, curves and products each explain of some signals, without being formed.

These sums are the one search for curves and for products: screening, the stepwise search and the
allowance for missed signal all rest on them. Values are rows by inputs in standard units, and
signals are signals by rows, centred. Every answer is a sum of squares.
"""

import numpy as np
from scipy import sparse, special

from leftout.arrays import Floats, Integers, slices
from leftout.regression.terms import Shape, Terms, curves
from leftout.settings.regression import RegressionSettings

_BINS, _BIN_WIDTH = 24, 0.25
_CELLS_AT_ONCE = 2**21


def line_scores(values: Floats, signals: Floats, weights: Floats) -> Floats:
    """Inputs by signals. The values are centred."""
    crossed = (signals * weights).astype(np.float32) @ values
    sizes = sum(
        weights[rows].astype(np.float32) @ np.square(values[rows])
        for rows in slices(len(values), max(_CELLS_AT_ONCE // (1 + values.shape[1]), 4096))
    )
    return (np.square(crossed) / (sizes + 1e-9)).T


def curve_scores(
    values: Floats, signals: Floats, weights: Floats, settings: RegressionSettings
) -> Floats:
    """Inputs by signals, of each input's best curve, taken at the middles of narrow bins."""
    sums = np.zeros((1 + len(signals), values.shape[1], _BINS))
    sides = np.vstack([weights, signals * weights])
    for some in slices(values.shape[1], _CELLS_AT_ONCE // len(values)):
        codes = np.clip(values[:, some] / _BIN_WIDTH + _BINS / 2, 0, _BINS - 1).astype(np.int32)
        sums[:, some] = (sides @ indicators(codes, _BINS)).reshape(len(sides), -1, _BINS)
    shapes, counts = _shapes_by_bin(settings), sums[0]
    squares = counts @ np.square(shapes)
    spread = squares - np.square(counts @ shapes) / weights.sum()
    return (np.square(sums[1:] @ shapes) / (spread + 1e-6 * squares + 1e-9)).max(axis=2).T


def product_scores(first: Floats, second: Floats, signals: Floats, weights: Floats) -> Floats:
    """First by second features, summed over the signals. Neither need matter by itself."""
    crossed = np.zeros((len(signals), first.shape[1], second.shape[1]), dtype=np.float32)
    sizes = np.full(crossed.shape[1:], 1e-9, dtype=np.float32)
    for rows in slices(len(first), max(_CELLS_AT_ONCE // sum(sizes.shape), 1024)):
        weighted = first[rows].T * weights[rows].astype(np.float32)
        sizes += (weighted * first[rows].T) @ np.square(second[rows])
        for total, signal in zip(crossed, signals[:, rows].astype(np.float32), strict=True):
            total += (weighted * signal) @ second[rows]
    return np.einsum("sab,sab->ab", crossed, crossed) / sizes


def best_pairs(scores: Floats, count: int) -> tuple[Integers, ...]:
    """The rows and columns of the largest finite scores, the largest first."""
    flat = scores.ravel()
    best = np.argpartition(flat, -count)[-count:] if len(flat) > count else np.arange(len(flat))
    best = np.sort(best[np.isfinite(flat[best])])
    return np.unravel_index(best[np.argsort(-flat[best], kind="stable")], scores.shape)


def indicators(codes: Integers, n_codes: int) -> sparse.csr_array:
    """Rows by the codes of one input after another."""
    n_rows, n_inputs = codes.shape
    places = np.ravel(codes + n_codes * np.arange(n_inputs, dtype=np.int32))
    entries = np.ones(len(places)), places, n_inputs * np.arange(n_rows + 1, dtype=np.int32)
    return sparse.csr_array(entries, shape=(n_rows, n_inputs * n_codes))


def _shapes_by_bin(settings: RegressionSettings) -> Floats:
    edges = _BIN_WIDTH * (np.arange(_BINS + 1) - _BINS / 2)
    normal, only = special.ndtri(np.linspace(0.01, 0.99, 99))[:, None], np.zeros(1, dtype=int)
    steps = Terms.of(Shape.STEP, np.repeat(only, _BINS - 1), edges[1:-1])
    terms = Terms.join([Terms.of(Shape.SQUARE, only), steps, curves(normal, only, settings)])
    return terms((edges[1:, None] - _BIN_WIDTH / 2).astype(np.float32)).astype(float)
