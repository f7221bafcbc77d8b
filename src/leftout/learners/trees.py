"""Boosted trees: a base learner of the stack, and the last step of its projection."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import lightgbm
import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.encoding import Encoded
from leftout.data.outcomes.links import Link
from leftout.learners.fitted import Fitted, OnInputs
from leftout.learners.leaves import Leaves
from leftout.learners.progress import checkpoint
from leftout.learners.training import Training
from leftout.learners.validation import ValidationFit, ValidationSplit
from leftout.regression.screening import Screening
from leftout.settings.stack import Growth

_OBJECTIVES = {Link.IDENTITY: "regression", Link.LOGIT: "cross_entropy", Link.LOG: "poisson"}


def tree_inputs(rows: Encoded, screening: Screening, count: int) -> Integers:
    """A column's normal scores sort the rows as its values do, and count as those."""
    leading = screening.leading_inputs(count)
    return np.unique(leading - ~rows.plain[leading])


def tree_values(rows: Encoded) -> Floats:
    """A gap stays a gap, unless its column has a normal range."""
    rows = rows.only(rows.plain)
    return np.where(np.isnan(rows.values), rows.normal_range.mean(axis=1), rows.values)


class Grower:
    """Rows that are binned once, on which trees are grown for one target after another."""

    def __init__(self, training: Training, validation: Booleans, growth: Growth, seed: int) -> None:
        self._limits = training.settings.trees
        self._settings: dict[str, Any] = asdict(growth)
        self._patience = self._settings.pop("patience")
        self._settings |= {
            "objective": _OBJECTIVES[training.link.of_each],
            "poisson_max_delta_step": 0.2,
            "min_data_in_leaf": self._limits.leaf_rows,
            "bagging_freq": 1,
            "bin_construct_sample_cnt": self._limits.rows_for_bins,
            "max_bin": int(np.clip(len(training) // self._limits.rows_per_bin, 15, 255)),
            "feature_pre_filter": False,
            "metric": "None",
            "seed": seed,
            "num_threads": 1,
            "force_col_wise": True,
            "verbose": -1,
        }
        n_inputs = int(training.inputs.plain.sum())
        self._settings["feature_fraction"] = min(self._limits.inputs_of_a_tree / n_inputs, 1)
        self._settings["learning_rate"] *= self._limits.rate_factor(len(training))
        self._link, self._validation = training.link, validation
        values, self._weights = tree_values(training.inputs), training.design.relative_weights
        self._all = lightgbm.Dataset(
            values, np.zeros(len(values)), weight=self._weights, params=self._settings
        ).construct()

    @cached_property
    def _parts(self) -> list[lightgbm.Dataset]:
        rows = ~self._validation, self._validation
        return [self._all.subset(np.flatnonzero(one).tolist()).construct() for one in rows]

    def validate(
        self,
        target: Floats,
        start: Floats,
        tolerance: float = 0.0,
        **settings: Any,
    ) -> tuple[int, Floats, lightgbm.Booster]:
        """The number of trees that predicts the validation rows best, that prediction, and trees.

        More trees count as better only if they lower the mean squared error by over a `tolerance`.
        """
        validation, (growing, judging) = self._validation, self._parts
        growing = _with(growing, target[~validation], start[~validation])
        trees = lightgbm.Booster(self._settings | settings, growing)
        trees.add_valid(_with(judging, target[validation], start[validation]), "validation")
        weights, observed = self._weights[validation], target[validation]
        count, best = 0, self._link.mean(start[validation])
        lowest, margin = float(weights @ np.square(observed - best)), tolerance * weights.sum()

        def judge(predicted: Floats, data: Any) -> tuple[str, float, bool]:
            nonlocal count, best, lowest
            if (loss := float(weights @ np.square(observed - predicted))) < lowest - margin:
                count, best, lowest = grown, predicted.copy(), loss
            return "", loss, False

        for grown in range(1, self._limits.most_trees + 1):
            checkpoint()
            if grown > 1.2 * count + self._patience:
                break
            # A round that drew only rare columns finds no split, and the next one may.
            found_no_split = trees.update()
            if not found_no_split:
                trees.eval_valid(judge)
        return count, best, trees

    def grow(
        self, target: Floats, start: Floats, count: float, **settings: Any
    ) -> lightgbm.Booster:
        """On all rows."""
        trees = lightgbm.Booster(self._settings | settings, _with(self._all, target, start))
        for _ in range(max(1, round(count))):
            checkpoint()
            trees.update()
        return trees


def raw_scores(trees: lightgbm.Booster, values: Floats) -> Floats:
    return np.asarray(trees.predict(values, raw_score=True, num_threads=1))


def _with(data: lightgbm.Dataset, target: Floats, start: Floats) -> lightgbm.Dataset:
    return data.set_field("label", target.copy()).set_field("init_score", start.copy())


@dataclass(frozen=True)
class Trees(Fitted):
    outputs: list[Leaves]
    start: Floats
    link: Link

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        values, hidden = tree_values(rows), masks[:, rows.owner[rows.plain]]
        linear = np.empty((len(masks), len(rows), len(self.outputs)), dtype=np.float32)
        for output, leaves in enumerate(self.outputs):
            checkpoint()
            linear[..., output] = self.start[output] + leaves(values, hidden)
        return self.link.means(linear)

    def chosen(self) -> list[dict[str, Any]]:
        return [{"trees": len(leaves)} for leaves in self.outputs]


@dataclass(frozen=True)
class _TreesFit(ValidationFit):
    counts: list[int]
    model: OnInputs
    name = "trees"

    def as_baseline(self, split: ValidationSplit) -> Fitted:
        return self.model

    def finished(self, split: ValidationSplit) -> Fitted:
        settings, kept = split.training.settings.trees, self.model.inputs
        grower, start, targets = _grower(split, kept, settings.most_rows)
        outputs = [
            grower.grow(target, np.full(len(target), constant), settings.more_trees * count)
            for target, constant, count in zip(targets, start, self.counts, strict=True)
        ]
        leaves = [Leaves.read(one.model_to_string()) for one in outputs]
        return OnInputs(Trees(leaves, start, split.training.link), kept)


def validate_trees(split: ValidationSplit) -> ValidationFit:
    training, settings = split.training, split.training.settings
    kept = tree_inputs(training.inputs, split.screening, settings.trees.room(training.table_rows))
    grower, start, targets = _grower(split, kept, settings.stack.rows_for_a_first_fit)
    validation_fits = [
        grower.validate(target, np.full(len(target), constant))
        for target, constant in zip(targets, start, strict=True)
    ]
    counts, predictions, boosters = zip(*validation_fits, strict=True)
    texts = [
        one.model_to_string(max(count, 1)) for count, one in zip(counts, boosters, strict=True)
    ]
    model = OnInputs(Trees(list(map(Leaves.read, texts)), start, training.link), kept)
    return _TreesFit(np.column_stack(predictions), list(counts), model)


def _grower(
    split: ValidationSplit, kept: Integers, most_rows: int
) -> tuple[Grower, Floats, Floats]:
    """Also, for each output, the best constant on the trees' scale, and the target."""
    rng = split.rng("trees")
    used = split.validation | (rng.permutation(len(split.training)) < most_rows)
    training, growth = split.keeping(kept).take(used), split.training.settings.trees.base_learner
    grower = Grower(training, split.validation[used], growth, int(rng.integers(2**31)))
    start = training.link.of(training.design.mean(training.targets))
    return grower, start, training.targets.T
