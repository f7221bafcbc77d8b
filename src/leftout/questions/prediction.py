"""Predictions, of the fit's own rows and of new ones."""

import warnings
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from leftout.arrays import Booleans, Floats
from leftout.data.columns.encoding import Encoded
from leftout.data.schema import NewRows
from leftout.errors import ReliabilityWarning
from leftout.estimand.request import positions_in
from leftout.learners.crossfit import CrossFit
from leftout.learners.workers import Workers
from leftout.results.text.notices import sentence

_MASKS_AT_ONCE = 64


def held_out_predictions(fit: CrossFit, without: Any) -> pd.DataFrame:
    sample = fit.sample
    masks = np.zeros((2, len(sample.columns)), dtype=bool)
    masks[1, positions_in(sample, without, "without")] = True
    with fit.working() as workers:
        held_out = fit.predict(masks, workers).held_out[1]
    return _frame(fit, held_out.mean(axis=0, dtype=float), sample.table.index[sample.used])


def new_predictions(fit: CrossFit, X: Any, without: Any) -> pd.DataFrame:
    """The average of all folds' models."""
    new = fit.sample.schema.read(X, without)
    # Predictions have no printout, so a decision is told as a warning is.
    for notice in new.notices:
        warnings.warn(sentence(notice), ReliabilityWarning, stacklevel=3)
    with fit.working() as workers:
        means = predict_rows(fit, inputs_of(fit, new), new.unknown, new.unavailable[None], workers)
    return _frame(fit, means[0], new.table.index)


def predict_rows(
    fit: CrossFit, inputs: Encoded, unknown: Booleans, masks: Booleans, workers: Workers
) -> Floats:
    """Masks by rows by outputs. Each row's `unknown` columns are left out under every mask."""
    if not unknown.any():
        return fit.predict_new(inputs, masks, workers)
    patterns, place = np.unique(unknown, axis=0, return_inverse=True)
    # Most rows share the commonest pattern, and need not be predicted under any other.
    order = np.argsort(-np.bincount(place), kind="stable")
    patterns, place = patterns[order], np.argsort(order)[place]
    means = np.empty((len(masks), len(inputs), fit.table.targets.shape[1]))
    step = max(_MASKS_AT_ONCE // len(masks), 1)
    for first, end in pairwise([0, *range(1, len(patterns), step), len(patterns)]):
        rows = np.flatnonzero((first <= place) & (place < end))
        own = (patterns[first:end, None] | masks).reshape(-1, masks.shape[1])
        each = fit.predict_new(inputs.take(rows), own, workers.part((end - first) / len(patterns)))
        each = each.reshape(end - first, len(masks), len(rows), -1)
        means[:, rows] = each[place[rows] - first, :, np.arange(len(rows))].swapaxes(0, 1)
    return means


def inputs_of(fit: CrossFit, new: NewRows) -> Encoded:
    return fit.sample.schema.encode(new, with_frame=fit.plan.learner._takes_frame)


def _frame(fit: CrossFit, means: Floats, index: pd.Index) -> pd.DataFrame:
    return fit.sample.outcome.frame(means + fit.table.offset, index)
