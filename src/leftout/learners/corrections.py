"""What a projection has found, as functions that apply to any rows and hold none."""

from dataclasses import dataclass

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.encoding import Encoded
from leftout.data.outcomes.links import Link
from leftout.learners.fitted import Fitted, places_of
from leftout.learners.leaves import Leaves
from leftout.learners.trees import tree_values
from leftout.regression.basis import Standardised
from leftout.regression.ridge import linear_sums


@dataclass(frozen=True)
class Correction:
    """What is added on the link's scale. Each pair of a mask and an output is one problem, and
    arrays start with the problems."""

    intercept: Floats
    own_limits: Floats
    own_slopes: Floats
    """Of each problem's own features, which are first brought within their low and high limit."""
    terms: Standardised
    term_slopes: Floats
    inputs: Integers
    input_slopes: Floats
    tree_inputs: Integers
    trees: list[tuple[int, Leaves]]
    """Each with its problem."""

    def __call__(self, rows: Encoded, own: Floats) -> Floats:
        """Problems by rows. `own` is problems by features by rows."""
        own = np.clip(own, self.own_limits[..., :1], self.own_limits[..., 1:])
        added = self.intercept[:, None] + (self.own_slopes[:, None] @ own)[:, 0]
        added += self.terms.sums(rows.completed, self.term_slopes)
        added += linear_sums(rows.only(self.inputs).completed, self.input_slopes)
        if self.trees:
            values = tree_values(rows.only(self.tree_inputs))
            nothing = np.zeros((1, values.shape[1]), dtype=bool)
            for problem, trees in self.trees:
                added[problem] += trees(values, nothing)[0]
        return added


@dataclass(frozen=True)
class Reduction:
    """From the base learners' average under some masks to the reduced means."""

    link: Link
    parts: list[tuple[Integers, Correction]]
    """Each with the places of its masks. Under any other mask the average is close enough."""

    def __call__(self, rows: Encoded, averages: Floats) -> Floats:
        """Masks by rows by outputs, as `averages` is."""
        means = averages.copy()
        for places, correction in self.parts:
            start = self.link.of(averages[places].astype(float))
            means[places] = corrected(self.link, correction, rows, start, recalibrating(start))
        return means


@dataclass(frozen=True)
class Rescaled(Fitted):
    """A model in standard units, with the way back to the outcome's."""

    model: Fitted
    centre: float
    scale: float
    highest: float

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        return self.in_units(self.standard(rows, masks))

    def standard(self, rows: Encoded, masks: Booleans) -> Floats:
        return np.minimum(self.model.predict(rows, masks), self.highest)

    def in_units(self, means: Floats) -> Floats:
        return self.centre + self.scale * np.minimum(means, self.highest)


@dataclass(frozen=True)
class Reduced(Fitted):
    """It predicts under its own masks, and under no other."""

    rough: Rescaled
    masks: Booleans
    reductions: list[Reduction]

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        each = zip(places_of(masks, self.masks), self.rough.standard(rows, masks), strict=True)
        means = [self.reductions[at](rows, averages[None])[0] for at, averages in each]
        return self.rough.in_units(np.array(means)).astype(np.float32)


def recalibrating(start: Floats) -> Floats:
    """A bend lets the average over hidden columns flatten the prediction at its ends."""
    return np.stack([start, np.sqrt(1 + np.square(start))], axis=1)


def corrected(
    link: Link, correction: Correction, rows: Encoded, start: Floats, own: Floats
) -> Floats:
    """Means, as masks by rows by outputs, from a `start` on the link's scale."""
    linear, features = by_problem(start, own)
    linear = linear + correction(rows, features)
    return link.means(linear.reshape(len(start), -1, len(rows)).mT)


def by_problem(start: Floats, own: Floats) -> tuple[Floats, Floats]:
    """Problems by rows, and problems by features by rows. In both, the outputs came last."""
    linear = start.mT.reshape(-1, start.shape[1])
    return linear, np.moveaxis(own, -1, 1).reshape(len(linear), own.shape[1], start.shape[1])
