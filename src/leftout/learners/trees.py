"""Boosted trees: a base learner of the stack, and the last step of its projection."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import lightgbm
import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.caching import cached_property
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
    if np.isnan(rows.normal_range).all():
        return rows.values
    return np.where(np.isnan(rows.values), rows.normal_range.mean(axis=1), rows.values)


class Grower:
    """Rows that are binned once, on which trees are grown for one target after another."""

    def __init__(self, training: Training, validation: Booleans, growth: Growth, seed: int) -> None:
        self._limits = training.settings.trees
        self._settings: dict[str, Any] = asdict(growth)
        self._patience = self._settings.pop("patience")
        self._between_looks = self._settings.pop("between_looks")
        n_bins = len(training) // self._settings.pop("rows_per_bin")
        self._settings |= {
            "objective": _OBJECTIVES[training.link.of_each],
            "poisson_max_delta_step": 0.2,
            "min_data_in_leaf": self._limits.leaf_rows,
            "bagging_freq": 1,
            "bin_construct_sample_cnt": self._limits.rows_for_bins,
            "max_bin": int(np.clip(n_bins, 15, 255)),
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

        has_grown = False
        for grown in range(1, self._limits.most_trees + 1):
            checkpoint()
            if grown > 1.2 * count + self._patience:
                break
            # A round that drew only rare columns finds no split, and the next one may.
            has_grown |= not trees.update()
            if has_grown and grown % self._between_looks == 0:
                has_grown = False
                trees.eval_valid(judge)
        return count, best, trees

    def grow(self, target: Floats, start: Floats, count: float) -> lightgbm.Booster:
        """On all rows."""
        trees = lightgbm.Booster(self._settings, _with(self._all, target, start))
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
    outputs: list[list[Leaves]]
    """For each, the trees of every stage of growth."""
    start: Floats
    link: Link

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        return self.link.means(self.linear(rows, masks))

    def linear(self, rows: Encoded, masks: Booleans) -> Floats:
        values, hidden = tree_values(rows), masks[:, rows.owner[rows.plain]]
        linear = np.empty((len(masks), len(rows), len(self.outputs)), dtype=np.float32)
        for output, stages in enumerate(self.outputs):
            checkpoint()
            linear[..., output] = self.start[output] + sum(one(values, hidden) for one in stages)
        return linear

    def chosen(self) -> list[dict[str, Any]]:
        return [{"trees": sum(map(len, stages))} for stages in self.outputs]


@dataclass(frozen=True)
class _TreesFit(ValidationFit):
    trees: Trees
    kept: Integers
    n_rows: int
    """That the trees were grown on."""
    name = "trees"

    def as_baseline(self, split: ValidationSplit) -> Fitted:
        return OnInputs(self.trees, self.kept)

    def finished(self, split: ValidationSplit) -> Fitted:
        """The trees grow on, the longer the more rows are new to them. The validation rows alone
        are too few to pay for that."""
        settings, stack = split.training.settings.trees, split.training.settings.stack
        if min(len(split.training), settings.most_rows) <= stack.rows_for_a_first_fit:
            return self.as_baseline(split)
        training, grower = _grower(split, self.kept, settings.most_rows)
        nothing = np.zeros((1, training.inputs.owner.max() + 1), dtype=bool)
        starts = self.trees.linear(training.inputs, nothing)[0].T
        share, outputs = settings.more_trees - self.n_rows / len(training), []
        for (first,), target, start in zip(
            self.trees.outputs, training.targets.T, starts, strict=True
        ):
            more = grower.grow(target, start.astype(float), share * len(first))
            outputs.append([first, Leaves.read(more.model_to_string())])
        return OnInputs(replace(self.trees, outputs=outputs), self.kept)


def validate_trees(split: ValidationSplit) -> ValidationFit:
    settings, inputs = split.training.settings, split.training.inputs
    kept = tree_inputs(inputs, split.screening, settings.trees.room(split.training.table_rows))
    training, grower = _grower(split, kept, settings.stack.rows_for_a_first_fit)
    start, outputs, predictions = training.link.of(training.design.mean(training.targets)), [], []
    for target, constant in zip(training.targets.T, start, strict=True):
        count, predicted, trees = grower.validate(target, np.full(len(target), constant))
        outputs.append([Leaves.read(trees.model_to_string(max(count, 1)))])
        predictions.append(predicted)
    n_rows = len(training) - int(split.validation.sum())
    return _TreesFit(
        np.column_stack(predictions), Trees(outputs, start, training.link), kept, n_rows
    )


def _grower(split: ValidationSplit, kept: Integers, most_rows: int) -> tuple[Training, Grower]:
    rng = split.rng("trees")
    used = split.validation | (rng.permutation(len(split.training)) < most_rows)
    training, growth = split.training.take(used), split.training.settings.trees.base_learner
    training = replace(training, inputs=training.inputs.only(kept))
    return training, Grower(training, split.validation[used], growth, int(rng.integers(2**31)))
