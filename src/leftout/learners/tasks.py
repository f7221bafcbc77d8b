"""What else a fold's model is asked, beside its predictions under masks. Each is a `Task`."""

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.learners.fitted import Fitted
from leftout.learners.projection import KnownRows, Projection
from leftout.learners.splits import Split
from leftout.learners.training import Training
from leftout.regression.ridge import Ridge


def without_interactions(
    model: Fitted,
    table: Training,
    split: Split,
    rows: Integers,
    pairs: Booleans,
) -> Floats:
    """The best sum of a function without one column and a function without the other.

    `pairs` is pairs by 2 by columns. The answer is the regression of the full prediction on such
    functions, among which are the model's own predictions without either column or both.
    """
    places = split.for_regression(table)
    known, centre, scale = split.taken_from(table, places).standardised()
    asked = np.vstack(
        [np.zeros_like(pairs[0, :1]), *(np.vstack([p, p.any(axis=0)]) for p in pairs)]
    )
    masks, place = np.unique(asked, axis=0, return_inverse=True)
    both = table.inputs.take(np.r_[split.training[places], rows])
    averages = (table.possible(model.unprojected(both, masks)) - centre) / scale
    full = averages[0, : len(known)]
    noise = float(known.design.mean(np.square(known.targets - full)).sum()) / len(known) + 1e-12
    ridge = Ridge(known.inputs.completed, known.design.weights)
    project = Projection(KnownRows(known, full, noise, ridge, with_trees=True), both.owner)
    of_pairs = averages[place[1:].reshape(-1, 3)]
    return centre + scale * project.additive_in(pairs, of_pairs, table.inputs.take(rows))
