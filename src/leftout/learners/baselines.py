"""The usual models, beside which a fit is judged."""

from dataclasses import replace

import numpy as np

from leftout.arrays import Floats, Integers
from leftout.data.columns.encoding import Encoded
from leftout.learners.cox import cox_predictions
from leftout.learners.fitted import Fitted
from leftout.learners.linear import validate_ridge
from leftout.learners.splits import Split
from leftout.learners.stack import fit_stack
from leftout.learners.training import Training
from leftout.learners.trees import validate_trees
from leftout.learners.validation import ValidationSplit
from leftout.regression.stepwise import Regression


def linear_baseline(
    model: Fitted, table: Training, split: Split, rows: Integers, _: None
) -> Floats:
    """A `Task`: the linear model's predictions, on the same fold."""
    training = split.taken_from(table, split.for_regression(table))
    return _linear(training, table.inputs.take(rows), split.seed)[None]


def tree_baseline(model: Fitted, table: Training, split: Split, rows: Integers, _: None) -> Floats:
    """A `Task`: the predictions of boosted trees, which a stack has grown already."""
    trees = model.trees_alone() or fit_stack([validate_trees], split.taken_from(table), split.seed)
    return trees.in_full(table.inputs.take(rows))[None]


def cox_baseline(model: Fitted, table: Training, split: Split, rows: Integers, _: None) -> Floats:
    """A `Task`: a Cox model's predictions, on the same fold."""
    training = split.taken_from(table, split.for_regression(table))
    return cox_predictions(training, table.inputs.take(rows))[None]


def _linear(training: Training, rows: Encoded, seed: int) -> Floats:
    """Least squares, or the generalised linear model. On a wide table it is a ridge."""
    training, centre, scale = training.standardised()
    training, rows = (
        replace(training, inputs=training.inputs.only(rows.plain)),
        rows.only(rows.plain),
    )
    if len(rows.owner) >= training.settings.baselines.most_unpenalised * len(training):
        split = ValidationSplit(training, seed)
        return centre + scale * validate_ridge(split).finished(split).in_full(rows)
    each = [Regression(one, training.inputs.completed).coefficients for one in training.responses()]
    intercept, slopes = np.split(np.transpose(each), [1])
    return centre + scale * training.link.means(intercept + rows.completed @ slopes)
