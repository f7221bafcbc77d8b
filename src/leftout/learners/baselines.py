"""The usual models, beside which a fit is judged."""

from functools import partial

import numpy as np

from leftout.arrays import Floats, Integers
from leftout.data.columns.encoding import Encoded
from leftout.learners.cox import fit_cox
from leftout.learners.fitted import Fitted
from leftout.learners.linear import validate_ridge
from leftout.learners.splits import Split
from leftout.learners.stack import fit_stack
from leftout.learners.training import Training
from leftout.learners.trees import validate_trees
from leftout.regression.stepwise import Regression


def linear_baseline(
    model: Fitted, table: Training, split: Split, rows: Integers, _: None
) -> Floats:
    """A `Task`: the linear model's predictions on the same fold. On a wide table it is a ridge."""
    places, asked = split.for_regression(table), table.inputs.take(rows)
    if asked.plain.sum() < table.settings.baselines.most_unpenalised * len(places):
        return _linear(split.taken_from(table, places), asked)[None]
    ridge = model.base_learner("ridge") or fit_stack(
        [validate_ridge], split.taken_from(table), split.seed
    )
    return ridge.in_full(asked)[None]


def tree_baseline(model: Fitted, table: Training, split: Split, rows: Integers, _: None) -> Floats:
    """A `Task`: the predictions of boosted trees, which a stack has grown already."""
    trees = model.base_learner("trees") or split.learned(
        partial(fit_stack, [validate_trees]), table, as_rates=True
    )
    return trees.in_full(table.inputs.take(rows))[None]


def cox_baseline(model: Fitted, table: Training, split: Split, rows: Integers, _: None) -> Floats:
    """A `Task`: a Cox model's predictions, on the same fold."""
    training = split.taken_from(table, split.for_regression(table))
    return fit_cox(training).in_full(table.inputs.take(rows))[None]


def _linear(training: Training, rows: Encoded) -> Floats:
    """Least squares, or the generalised linear model."""
    training, centre, scale = training.standardised()
    features, values = (one.only(one.plain).completed for one in (training.inputs, rows))
    coefficients = np.transpose(
        [Regression(one, features).coefficients for one in training.responses()]
    )
    return centre + scale * training.link.means(coefficients[0] + values @ coefficients[1:])
