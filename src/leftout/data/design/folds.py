"""Folds that the user chose: a label for each row, a splitter, or (train, test) pairs."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats, Integers
from leftout.data.checks.limits import MIN_ROWS
from leftout.data.columns.labels import read_labels
from leftout.data.outcomes.outcome import Outcome
from leftout.data.phrases import counted, quoted, rows
from leftout.errors import InputError
from leftout.notices import Cause, Notice

MOST_FOLDS = 100


def gives_splits(folds: Any) -> bool:
    """Whether these are (train, test) pairs, as a splitter's `split` gives them."""
    if isinstance(folds, Iterator):
        return True
    if not isinstance(folds, list | tuple) or not folds:
        return False
    first = folds[0]
    return isinstance(first, list | tuple) and len(first) == 2 and np.ndim(first[1]) == 1


def folds_from_labels(series: pd.Series) -> Integers:
    codes = read_labels(series, "The column of folds").codes
    if (missing := codes < 0).any():
        raise InputError(
            f"The folds are missing in {rows(series.index[missing])}. Give each row a fold."
        )
    return codes


def folds_from_splitter(
    splitter: Any, table: pd.DataFrame, outcome: Floats, clusters: Integers | None
) -> Integers:
    """Its test sets are the folds. It is given the rows in use, with the clusters as groups."""
    try:
        splits = list(splitter.split(table, outcome, clusters))
    except ValueError as error:
        raise InputError(f"The splitter given as folds failed: {error}") from error
    return folds_from_pairs(splits, table.index, np.ones(len(table), dtype=bool))


def folds_from_pairs(pairs: Iterable[Any], numbers: pd.Index, used: Booleans) -> Integers:
    """The test sets are the folds. They hold positions among all the rows that have `numbers`."""
    folds, all_train = np.full(len(numbers), -1), True
    for fold, (training, test) in enumerate(_positions(pair, len(numbers)) for pair in pairs):
        if (again := folds[test] >= 0).any():
            raise InputError(
                f"The test sets of the folds overlap, in {rows(numbers[np.sort(test[again])])}. "
                f"Test each row once, as KFold does, and use {argument('repeats')} for repetitions."
            )
        folds[test], all_train = fold, all_train and len(training) + len(test) == len(numbers)
    folds = folds[used]
    if not all_train or folds.min() < 0:
        raise InputError(
            "Every row must be in one test set of the folds, and each test set is predicted from "
            "all other rows. These folds ask for something else, as TimeSeriesSplit does. For rows "
            f"in time order, give {argument('order')} and only the number of folds."
        )
    return folds


def _positions(pair: Any, n_rows: int) -> tuple[Integers, Integers]:
    try:
        training, test = (np.arange(n_rows)[_as_index(np.asarray(side))] for side in pair)
    except (IndexError, TypeError, ValueError):
        raise InputError(
            f"Each (train, test) pair of folds must hold positions from 0 to {n_rows - 1:,}."
        ) from None
    return training, test


def _as_index(side: np.ndarray) -> np.ndarray:
    # R sends its whole numbers as doubles.
    return side.astype(int) if side.dtype.kind == "f" and not (side % 1).any() else side


def of_first_rows(folds: Integers, clusters: Integers) -> Integers:
    """For each row, the fold of the first row of its cluster."""
    return folds[np.unique(clusters, return_index=True)[1]][clusters]


def keeps_whole(folds: Integers, clusters: Integers) -> bool:
    return bool((folds == of_first_rows(folds, clusters)).all())


def checked_folds(folds: Integers, numbers: pd.Index, clusters: Integers | None) -> Integers:
    """Codes from 0 up. `numbers` are the rows' numbers, and `clusters` those that the user gave."""
    folds = np.unique(folds, return_inverse=True)[1]
    sizes = np.bincount(folds)
    if not 2 <= len(sizes) <= MOST_FOLDS:
        raise InputError(
            f"folds has {counted(len(sizes), 'label')}, and must have from 2 to {MOST_FOLDS}. For "
            f"rows that belong together, give {argument('clusters')} instead."
        )
    if len(folds) - sizes.max() < MIN_ROWS / 2:
        raise InputError("One fold holds nearly all rows, which leaves too few to train on.")
    if clusters is not None and (split := folds != of_first_rows(folds, clusters)).any():
        raise InputError(
            f"The folds split clusters, in {rows(numbers[split])}. Keep each cluster in one "
            "fold, as GroupKFold does, or give only the number of folds."
        )
    return folds


def class_notices(folds: Integers, outcome: Outcome) -> list[Notice]:
    """No model can predict a class that it never saw. Where such rows fill a fold, refuse."""
    if not outcome.classes:
        return []
    counts = pd.crosstab(outcome.values.astype(int), folds)
    unseen = counts[(counts > 0).sum(axis=1) == 1]
    if unseen.empty:
        return []
    names = [outcome.classes[at] for at in unseen.index]
    if (unseen.sum() > counts.sum() / 2).any():
        raise InputError(
            f"One fold holds all rows of class {quoted(names)}, so they would be predicted by a "
            "model that never saw that class. Use folds that mix the classes, such as "
            "StratifiedKFold, or give only their number."
        )
    return [Notice.of(Cause.CLASS_IN_ONE_FOLD, names)]
