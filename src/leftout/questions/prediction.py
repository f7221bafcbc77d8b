"""Predictions, of the fit's own rows and of new ones."""

import warnings
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from leftout.arrays import Booleans, Floats
from leftout.data.columns.encoding import Encoded
from leftout.data.columns.names import as_list
from leftout.data.outcomes.censored import has_landmark_column
from leftout.data.outcomes.landmarks import LANDMARK
from leftout.data.sample import Sample
from leftout.errors import InputError, ReliabilityWarning
from leftout.estimand.request import positions_in
from leftout.learners.crossfit import CrossFit
from leftout.learners.workers import Workers
from leftout.notices import Cause, Notice
from leftout.questions.trained import Trained
from leftout.results.text.notices import sentence
from leftout.results.variation import may_be_chance

_MASKS_AT_ONCE = 64


def mask_of(sample: Sample, without: Any) -> Booleans:
    return np.isin(np.arange(len(sample.columns)), positions_in(sample, without, "without"))


def held_out_predictions(fit: CrossFit, without: Any) -> pd.DataFrame:
    sample, mask = fit.sample, mask_of(fit.sample, without)
    with fit.working() as workers:
        held_out = fit.predict(np.array([np.zeros_like(mask), mask]), workers).held_out[1]
    means = held_out.mean(axis=0, dtype=float) + fit.table.offset
    frame = sample.outcome.frame(means, sample.table.index[sample.used])
    if has_landmark_column(sample.outcome):
        landmarks = pd.Index(sample.table[LANDMARK][sample.used])
        return frame.set_index(landmarks, append=True)
    return frame


def new_predictions(trained: Trained, X: Any, without: Any) -> pd.DataFrame:
    """The average of all folds' models."""
    schema, outcome = trained.sample.schema, trained.sample.outcome
    if has_landmark_column(outcome) and LANDMARK not in [
        *getattr(X, "columns", [LANDMARK]),
        *as_list(without),
    ]:
        times = ", ".join(f"{one:g}" for one in outcome.description.landmarks)
        raise InputError(
            f"Add a column {LANDMARK!r} that says from which time each row is predicted. The fit's "
            f"landmarks are {times}."
        )
    new = schema.read(X, without)
    trained.require_servable(new)
    is_noise = may_be_chance(trained.variation())
    # Predictions have no printout, so a decision is told as a warning is.
    for notice in [*new.notices, *[Notice(Cause.NOT_SHOWN_TO_VARY)] * is_noise]:
        warnings.warn(sentence(notice), ReliabilityWarning, stacklevel=3)
    inputs = schema.encode(new, with_frame=trained.takes_frame)
    with trained.working() as workers:
        means = predict_rows(trained, inputs, new.unknown, new.unavailable[None], workers)
    return trained.sample.outcome.frame(means[0] + trained.offset, new.table.index)


def predict_rows(
    trained: Trained, inputs: Encoded, unknown: Booleans, masks: Booleans, workers: Workers
) -> Floats:
    """Masks by rows by outputs. Each row's `unknown` columns are left out under every mask."""
    if not unknown.any():
        return trained.predict(inputs, masks, workers)
    patterns, place = np.unique(unknown, axis=0, return_inverse=True)
    # Most rows share the commonest pattern, and need not be predicted under any other.
    order = np.argsort(-np.bincount(place), kind="stable")
    patterns, place = patterns[order], np.argsort(order)[place]
    means = np.empty((len(masks), len(inputs), trained.sample.outcome.targets.shape[1]))
    step = max(_MASKS_AT_ONCE // len(masks), 1)
    for first, end in pairwise([0, *range(1, len(patterns), step), len(patterns)]):
        rows = np.flatnonzero((first <= place) & (place < end))
        own = (patterns[first:end, None] | masks).reshape(-1, masks.shape[1])
        each = trained.predict(inputs.take(rows), own, workers.part((end - first) / len(patterns)))
        each = each.reshape(end - first, len(masks), len(rows), -1)
        means[:, rows] = each[place[rows] - first, :, np.arange(len(rows))].swapaxes(0, 1)
    return means
