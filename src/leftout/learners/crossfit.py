"""Cross-fitting: every row is predicted by a model that never saw it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.caching import cached_property
from leftout.data.checks.limits import require_memory
from leftout.data.columns.encoding import Encoded
from leftout.data.sample import Sample, Subgroups
from leftout.errors import TrainingError
from leftout.estimand.population import Population
from leftout.estimand.predictions import Predictions
from leftout.estimand.question import Question
from leftout.learners.fitted import Fitted
from leftout.learners.plan import Plan
from leftout.learners.protocol import Learner
from leftout.learners.splits import MOST_PROBE_ROWS, Partition, Split, partition
from leftout.learners.stack import WORK_OF_VALIDATION
from leftout.learners.targets import fold_targets, training_table
from leftout.learners.training import Training
from leftout.learners.validation import ValidationFit, ValidationSplit
from leftout.learners.workers import Workers, working

_ROWS_IN_A_PIECE = 50_000
_SHARE_OF_TRAINING = 0.6
_CACHED_BYTES = 2**26

Answer = TypeVar("Answer")
Task = Callable[[Fitted, Training, Split, Integers, Any], Answer]
"""What is asked of one split's model, given the table, the split, some rows and an argument."""


class _Piece(NamedTuple):
    """One run of a task. On a cluster, the split and the model are references to them."""

    number: int
    split: Split
    model: Fitted | None
    argument: Any
    rows: Integers


@dataclass(eq=False)
class CrossFit:
    """One model for each fold of each repeat, trained when they are first needed."""

    sample: Sample
    plan: Plan
    groups: Sequence[Sequence[int]]
    """The columns that will be left out first, which training can prepare for."""
    subgroups: Subgroups | None = None
    """Where the models know each row's subgroup, as one more column that is never left out."""

    def __post_init__(self) -> None:
        self._models: dict[int, Fitted] = {}
        self._by_subgroups: dict[bytes, CrossFit] = {}
        self._cached: dict[bytes, Floats] = {}
        self._once: dict[Any, Any] = {}
        self.chosen: dict[int, list[dict[str, Any]]] = {}
        """The settings that the full model of each split chose."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_cached": {}}

    @cached_property
    def table(self) -> Training:
        return training_table(self.sample, self.groups, self.subgroups, self.plan)

    @property
    def partition(self) -> Partition:
        return self._with_targets[0]

    @property
    def population(self) -> Population:
        """The targets on which held-out predictions are judged."""
        return self._with_targets[1]

    def working(self) -> AbstractContextManager[Workers]:
        """The threads or the cluster, with a progress bar, for one question."""
        return working(self.plan.n_jobs, self.plan.progress)

    def knowing(self, subgroups: Subgroups | None) -> "CrossFit":
        """These models, or those that also know each row's subgroup."""
        if subgroups is None:
            return self
        key = subgroups.codes.tobytes()
        return self._by_subgroups.setdefault(key, replace(self, subgroups=subgroups))

    def once(self, key: Any, compute: Callable[[], Answer]) -> Answer:
        """A small result that depends on the fit alone, computed only the first time."""
        if key not in self._once:
            self._once[key] = compute()
        return self._once[key]

    def train(self, workers: Workers) -> None:
        # Making the targets may refuse the table, which must not wait for a question.
        own_splits = self.partition.splits
        if not self.needs_training:
            return
        learner = self.plan.learner
        shared = learner, workers.sent(self.table)
        splits = list(map(workers.sent, own_splits))
        is_shared_out = workers.on_cluster() and own_splits[0].targets is None
        bases = range(len(learner._base_learners(self.plan.settings)) if is_shared_out else 0)
        # The last base learner is the slowest, so it starts first.
        parts = [(at, split, base) for base in bases[::-1] for at, split in enumerate(splits)]
        share = WORK_OF_VALIDATION * bool(parts)
        fits = dict(workers.part(share).map(_validate, shared, parts)) if parts else {}
        pieces = [(at, one, [fits[at, i] for i in bases]) for at, one in enumerate(splits)]
        self._models = dict(workers.part(1 - share).map(_fit, shared, pieces))

    def predict(self, masks: Booleans, workers: Workers) -> Predictions:
        """Held-out predictions under masks on the sample's columns; True is left out."""
        if (other := self.serving(masks)) is not self:
            predictions = other.predict(masks, workers)
            self.chosen = self.chosen or other.chosen
            return predictions
        workers = self._trained(workers)
        masks, means, new = self._padded(masks), self._room_for(len(masks)), []
        for at, mask in enumerate(masks):
            if (known := self._cached.get(mask.tobytes())) is None:
                new.append(at)
            else:
                means[at] = known
        if new:
            self._fill(means, np.array(new), _under_masks, masks, workers)
        self._remember(masks, means, new)
        return self._predictions(means)

    def answers(self, task: Task[Floats], arguments: np.ndarray, workers: Workers) -> Predictions:
        """Like `predict`, where `task` gives one prediction for each of some other arguments."""
        workers, means = self._trained(workers), self._room_for(len(arguments))
        self._fill(means, np.arange(len(arguments)), task, arguments, workers)
        return self._predictions(means)

    def by_repeat(
        self,
        task: Task[Floats],
        rows: Integers,
        argument: Any,
        workers: Workers,
        *,
        are_means: bool = True,
    ) -> Floats:
        """Answers by repeats by rows by outputs: what `task` gives for sorted, held-out rows."""
        workers, splits = self._trained(workers), self.partition.splits
        own_rows = [np.intersect1d(one.held_out, rows, assume_unique=True) for one in splits]
        pieces = [
            self._piece(at, at, argument, own, workers)
            for at, own in enumerate(own_rows)
            if len(own)
        ]
        means = None
        for at, predicted, _ in self._run(task, pieces, workers):
            if means is None:
                shape = len(predicted), self.plan.repeats, len(rows), predicted.shape[2]
                means = np.empty(shape, dtype=np.float32)
            places = np.searchsorted(rows, own_rows[at])
            means[:, splits[at].repeat, places] = (
                self._checked(predicted) if are_means else predicted
            )
        assert means is not None
        return means

    def by_split(
        self, task: Task[Answer], arguments: Sequence[Any], workers: Workers
    ) -> list[Answer]:
        """Whatever `task` gives for each split's held-out rows, with that split's argument."""
        workers, splits = self._trained(workers), self.partition.splits
        pieces = [
            self._piece(at, at, argument, split.held_out, workers)
            for at, (split, argument) in enumerate(zip(splits, arguments, strict=True))
        ]
        found = {at: answer for at, answer, _ in self._run(task, pieces, workers)}
        return [found[at] for at in range(len(splits))]

    def predict_new(self, rows: Encoded, masks: Booleans, workers: Workers) -> Floats:
        """Masks by rows by outputs: the average of all splits' models, on the targets' scale."""
        arguments = [(rows, masks)] * len(self.partition.splits)
        each = self.serving(masks).by_split(_of_new_rows, arguments, workers)
        return np.mean([self._checked(one) for one in each], axis=0, dtype=float)

    def serving(self, masks: Booleans) -> "CrossFit":
        """These models, or new ones where the learner serves only the masks that it expected."""
        if self.plan.learner._takes_any_mask:
            return self
        groups = [tuple(np.flatnonzero(mask).tolist()) for mask in masks if mask.any()]
        if set(groups) <= {tuple(sorted(group)) for group in self.groups}:
            return self
        return replace(self, groups=groups)

    def require_room(self, question: Question, n_populations: int) -> None:
        n_rows, n_outputs = self.sample.outcome.targets.shape
        predicted = (n_rows + min(n_rows, MOST_PROBE_ROWS)) * n_outputs
        per_mask = (self.plan.repeats + 1) * predicted + n_populations * n_rows
        n_terms = len(question.members)
        covariance = 4 * (n_populations * n_terms) ** 2
        covariance *= self.plan.settings.columns.keeps_covariance(n_terms)
        require_memory(4.0 * len(question.masks) * per_mask + 8.0 * covariance, "The analysis")

    @property
    def needs_training(self) -> bool:
        """Whether there is something to fit that does not have to wait for a question."""
        return not self.plan.learner._refits and not self._models

    def _trained(self, workers: Workers) -> Workers:
        """Train if need be, and return the workers for the rest of the work."""
        share = _SHARE_OF_TRAINING * self.needs_training
        self.train(workers.part(share))
        return workers.part(1 - share)

    def _padded(self, masks: Booleans) -> Booleans:
        return np.pad(masks, [(0, 0), (0, 1 if self.subgroups else 0)])

    def _remember(self, masks: Booleans, means: Floats, new: Sequence[int]) -> None:
        """The latest predictions are kept, since one question often follows from another."""
        room = max(_CACHED_BYTES // means[0].nbytes, 1)
        self._cached |= {masks[at].tobytes(): means[at].copy() for at in new[:room]}
        for oldest in list(self._cached)[:-room]:
            self._cached.pop(oldest, None)

    def _room_for(self, count: int) -> Floats:
        n_rows = len(self.table) + len(self.partition.probe_rows)
        shape = count, self.plan.repeats, n_rows, self.table.targets.shape[1]
        return np.empty(shape, dtype=np.float32)

    def _predictions(self, means: Floats) -> Predictions:
        n_rows, folds, probe_rows = len(self.table), self.partition.folds, self.partition.probe_rows
        neighbours = means[:, :, n_rows:] if len(probe_rows) else None
        return Predictions(means[:, :, :n_rows], folds, probe_rows, neighbours, self._levels)

    @cached_property
    def _levels(self) -> Floats | None:
        """Rows that are dealt out one by one give folds that are alike."""
        design, targets = self.population.design, self.population.targets
        if design.clusters is None and self.sample.folds is None:
            return None
        levels = np.zeros((self.plan.repeats, *targets.shape), dtype=np.float32)
        for split in self.partition.splits:
            own = np.average(targets[split.training], 0, design.weights[split.training])
            levels[split.repeat, split.held_out] = own - design.mean(targets)
        return levels

    def _fill(
        self,
        means: Floats,
        new: Integers,
        task: Task[Floats],
        arguments: np.ndarray,
        workers: Workers,
    ) -> None:
        """A piece repeats some work for each argument, so only a cluster gets small ones."""
        splits, refits = self.partition.splits, self.plan.learner._refits
        wanted = -(-2 * workers.on_cluster() // len(splits))
        parts = np.array_split(new, len(new) if refits else np.clip(wanted, 1, len(new)))
        pieces: list[_Piece] = []
        places = []
        for position, split in enumerate(splits):
            rows = np.r_[split.held_out, self.partition.probe_rows[split.probed]]
            cells = np.r_[split.held_out, len(self.table) + split.probed]
            size = _ROWS_IN_A_PIECE if wanted > len(parts) and not refits else len(rows)
            for part in parts:
                for some in slices(len(rows), size):
                    pieces.append(
                        self._piece(len(pieces), position, arguments[part], rows[some], workers)
                    )
                    places.append((position, part, cells[some]))
        for number, predicted, chosen in self._run(task, pieces, workers):
            position, part, cells = places[number]
            means[part[:, None], splits[position].repeat, cells] = self._checked(predicted)
            if task is _under_masks and not arguments[part[0]].any():
                self.chosen[position] = chosen

    def _piece(
        self, number: int, position: int, argument: Any, rows: Integers, workers: Workers
    ) -> _Piece:
        split, model = self.partition.splits[position], self._models.get(position)
        return _Piece(number, workers.sent(split), workers.sent(model), argument, rows)

    def _run(self, task: Task[Any], pieces: Sequence[_Piece], workers: Workers) -> Iterator[Any]:
        return workers.map(_answer, (self.plan.learner, workers.sent(self.table), task), pieces)

    def _checked(self, predicted: Floats) -> Floats:
        if not np.isfinite(predicted).all():
            raise TrainingError("The learner's predictions are not finite. Check its settings.")
        return self.table.possible(predicted)

    @cached_property
    def _with_targets(self) -> tuple[Partition, Population]:
        plan = self.plan
        plain = partition(self.table, plan.folds, plan.repeats, plan.seed, self.sample.folds)
        with working(plan.n_jobs, False) as workers:
            return fold_targets(self.table, plain, self.sample.columns, workers.here)


def _under_masks(
    model: Fitted,
    table: Training,
    split: Split,
    rows: Integers,
    masks: Booleans,
) -> Floats:
    return model.predict(table.inputs.view(rows), masks)


def _of_new_rows(
    model: Fitted,
    table: Training,
    split: Split,
    rows: Integers,
    argument: tuple[Encoded, Booleans],
) -> Floats:
    return model.predict(*argument)


def _validate(
    shared: tuple[Learner, Training], piece: tuple[int, Split, int]
) -> tuple[tuple[int, int], ValidationFit]:
    (learner, table), (position, split, base) = shared, piece
    validation = ValidationSplit(split.taken_from(table).standardised()[0], split.seed)
    return (position, base), learner._base_learners(table.settings)[base](validation)


def _fit(
    shared: tuple[Learner, Training],
    piece: tuple[int, Split, list[ValidationFit]],
) -> tuple[int, Fitted]:
    (learner, table), (position, split, fits) = shared, piece
    finish = partial(learner._finish, fits=fits)
    if split.precision is not None and learner._screens:
        return position, split.learned_precisely(finish, table)
    return position, split.learned(finish, table, as_rates=learner._learns_rates)


def _answer(
    shared: tuple[Learner, Training, Task[Answer]], piece: _Piece
) -> tuple[int, Answer, list[dict[str, Any]]]:
    (learner, table, task), split = shared, piece.split
    model = piece.model or split.learned(learner._fit, table, as_rates=learner._learns_rates)
    answer = task(model, table, split, piece.rows, piece.argument)
    return piece.number, answer, model.chosen()
