"""Each column's own terms of the basis, made orthonormal, for many columns at a time.

The outcome plays no part, so all folds share them.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from leftout.arrays import Floats, Integers, slices
from leftout.data.columns.encoding import Encoded, InputKind
from leftout.regression.terms import Shape, Terms, waves
from leftout.settings.regression import RegressionSettings

_CELLS_AT_ONCE = 2**19
_COLLINEAR = 1e-7


@dataclass(frozen=True)
class Directions:
    """They come in blocks. A direction that a column does not have is zero."""

    columns: Integers
    values: Floats
    """Columns by directions by rows."""
    linear: slice
    """A number's line, or all of a factor's levels."""
    u_shaped: slice
    """Whether the number was measured, and its square."""
    finer: slice
    """Its waves, and the raw value of a skewed one."""

    def orthonormal(
        self, weights: Floats, shared: Floats | None = None, own: Floats | None = None
    ) -> "Directions":
        """With means of zero and mean squares of one, by Gram and Schmidt's method.

        They are also made orthogonal to some `shared` orthonormal directions, and to any functions
        that are each column's `own`.
        """
        values = self.values if own is None else np.concatenate([own, self.values], axis=1)
        values = values - (values @ weights)[..., None]
        sizes = np.square(values) @ weights
        if shared is not None:
            flat = values.reshape(-1, len(weights))
            flat -= flat @ (shared * weights).T @ shared
        for at in range(values.shape[1]):
            one, earlier = values[:, at], values[:, :at]
            one -= ((earlier @ (one * weights)[..., None]).mT @ earlier)[:, 0]
            left = np.square(one) @ weights
            one /= np.sqrt(np.where(left > _COLLINEAR * sizes[:, at] + 1e-12, left, np.inf))[
                :, None
            ]
        return replace(self, values=values[:, -self.values.shape[1] :])


def own_directions(
    inputs: Encoded, columns: Integers, settings: RegressionSettings
) -> Iterator[Directions]:
    """Not yet orthonormal. Columns whose inputs are of the same kinds come together."""
    starts, ends = (np.searchsorted(inputs.owner, columns, side) for side in ("left", "right"))
    alike = defaultdict(list)
    for at, (start, end) in enumerate(zip(starts, ends, strict=True)):
        alike[tuple(inputs.role[start:end].tolist())].append(at)
    limits = np.outer([-1, 1], np.full(len(inputs.owner), settings.largest_value, np.float32))
    for roles, places in alike.items():
        terms, n_linear, n_u_shaped = _own_terms(np.array(roles), len(inputs), settings)
        for some in slices(len(places), _CELLS_AT_ONCE // (len(terms) * len(inputs))):
            own = terms[np.tile(np.arange(len(terms)), len(places[some]))]
            own.input[:] += np.repeat(starts[places[some]], len(terms))[:, None]
            values = own(inputs.completed, limits).T.reshape(-1, len(terms), len(inputs))
            edge = n_linear + n_u_shaped
            blocks = slice(0, n_linear), slice(n_linear, edge), slice(edge, len(terms))
            yield Directions(columns[places[some]], values.astype(float), *blocks)


def _own_terms(
    roles: Integers, n_rows: int, settings: RegressionSettings
) -> tuple[Terms, int, int]:
    """Of a column whose inputs start at zero; with the sizes of the first two blocks."""
    if InputKind.LEVEL in roles:
        return Terms.of(Shape.LINEAR, np.arange(len(roles))), len(roles), 0
    gaps = np.flatnonzero(roles == InputKind.NOT_MEASURED)
    # The raw values of a skewed column would let a few rows decide, so its normal scores lead.
    raw, even = np.split(np.flatnonzero(roles != InputKind.NOT_MEASURED), [-1])
    terms = [
        Terms.of(Shape.LINEAR, np.r_[even, gaps]),
        Terms.of(Shape.SQUARE, even),
        waves(even, settings.own_frequencies(n_rows)),
        Terms.of(Shape.LINEAR, raw),
    ]
    return Terms.join(terms), 1, 1 + len(gaps)
