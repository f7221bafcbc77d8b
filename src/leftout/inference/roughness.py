"""Detail that is too fine for any model of these rows, but that nearest neighbours share.

Two coordinates may tell a local price only to someone who knows hundreds of districts. No learner
finds that in a few rows for each, yet the errors of two rows in one district agree.
"""

from itertools import combinations_with_replacement

import numpy as np
from scipy import spatial

from leftout.arrays import Booleans, Floats, Integers
from leftout.inference.search import HeldOutSearch
from leftout.settings.inference import InferenceSettings


class Neighbours:
    """Each searched row's nearest one, along each leading input and in the plane of each two."""

    def __init__(self, search: HeldOutSearch, settings: InferenceSettings) -> None:
        self._design, self._settings = search.population.design, settings
        leading = search.curved_inputs[: settings.inputs_for_neighbours]
        self._planes = np.array(list(combinations_with_replacement(leading, 2)), dtype=int)
        # Among tied rows each gets a neighbour of its own.
        jitter = 1e-4 * np.random.default_rng(0).random((len(self._design), 2))
        self._nearest = [_nearest(search.basis.values[:, one] + jitter) for one in self._planes]

    def shared(self, errors: Floats, hidden: Booleans) -> float:
        """The most that some errors, rows by outputs, clearly share in a visible plane."""
        design, most = self._design, 0.0
        errors = errors - design.mean(errors)
        for plane, nearest in zip(self._planes, self._nearest, strict=True):
            if hidden[:, plane].any(axis=1).all():
                continue
            # Rows of one cluster share more than their place.
            apart = np.ones(len(design), dtype=bool)
            for way in design.ways if design.clusters is not None else ():
                assert way.clusters is not None
                apart &= way.clusters != way.clusters[nearest]
            pulls = design.weights * apart * (errors * errors[nearest]).sum(axis=1)
            # Most pairs are each other's neighbours, and count twice.
            if pulls.sum() > self._settings.z_for_neighbours * np.sqrt(2 * pulls @ pulls):
                most = max(most, float(pulls.sum() / design.mean(apart)))
        return most


def _nearest(points: Floats) -> Integers:
    return spatial.KDTree(points, balanced_tree=False).query(points, k=[2])[1][:, 0]
