"""The products of features with each other, in single precision wherever that is safe."""

import numpy as np
from scipy import linalg

from leftout.arrays import Floats, slices

_CELLS_AT_ONCE = 2**21


def gram_matrix(features: Floats, penalty: float) -> Floats:
    """Features by features, for a solve that adds at least `penalty` times their diagonal.

    Rounding errors add up where features are nearly alike, as the gaps of one row are. If they
    come near that penalty, the solve would fail or diverge, and double precision is used.
    """
    gram = (features.T @ features).astype(float)
    margin = np.diag(penalty / 4 * gram.diagonal() + 1e-30)
    if not linalg.lapack.dpotrf(gram + margin, lower=1, overwrite_a=1)[1]:
        return gram
    gram[:] = 0
    for rows in slices(len(features), _CELLS_AT_ONCE // len(gram)):
        part = features[rows].astype(float)
        gram += part.T @ part
    return gram
