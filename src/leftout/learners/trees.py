"""Boosted trees: a member of the stack, and the last step of its combiner."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import lightgbm
import numpy as np
from scipy import special

from leftout.arrays import Booleans, Floats
from leftout.data.encoding import Encoded, Role
from leftout.learners.protocol import Fitted, Member, Report, Training, mean_of
from leftout.learners.settings import SETTINGS, Growth


def tree_inputs(rows: Encoded) -> Booleans:
    """Trees have no use for a second scale of a column."""
    return rows.role != Role.NORMAL_SCORE


def tree_values(rows: Encoded) -> Floats:
    """A gap stays a gap, unless its column has a normal range."""
    rows = rows.only(tree_inputs(rows))
    return np.where(np.isnan(rows.values), rows.normal_range.mean(axis=1), rows.values)


def summed(trees: lightgbm.Booster, values: Floats) -> Floats:
    return np.asarray(trees.predict(values, raw_score=True, num_threads=1))


class Grower:
    """Rows that are binned once, on which trees are grown for one target after another."""

    def __init__(self, training: Training, tuning: Booleans, growth: Growth, seed: int) -> None:
        self._settings: dict[str, Any] = asdict(growth)
        self._patience = self._settings.pop("patience")
        self._settings |= {
            "objective": "cross_entropy" if training.has_classes else "regression",
            "min_data_in_leaf": SETTINGS.leaf_rows,
            "bagging_freq": 1,
            "feature_pre_filter": False,
            "metric": "None",
            "seed": seed,
            "num_threads": 1,
            "force_col_wise": True,
            "verbose": -1,
        }
        self._logistic, self._tuning = training.has_classes, tuning
        values, self._weights = tree_values(training.inputs), training.design.relative_weights
        self._all = lightgbm.Dataset(
            values, np.zeros(len(values)), weight=self._weights, params=self._settings
        ).construct()
        self._growing, self._judging = (
            self._all.subset(np.flatnonzero(rows).tolist()).construct()
            for rows in (~tuning, tuning)
        )

    def rehearse(
        self, target: Floats, start: Floats, report: Report, **settings: Any
    ) -> tuple[int, Floats]:
        """The number of trees that predicts the tuning rows best, and that prediction."""
        tuning = self._tuning
        growing = _with(self._growing, target[~tuning], start[~tuning])
        trees = lightgbm.Booster(self._settings | settings, growing)
        trees.add_valid(_with(self._judging, target[tuning], start[tuning]), "tuning")
        weights, observed = self._weights[tuning], target[tuning]
        count, best = 0, special.expit(start[tuning]) if self._logistic else start[tuning]
        lowest = float(weights @ np.square(observed - best))

        def judge(predicted: Floats, data: Any) -> tuple[str, float, bool]:
            nonlocal count, best, lowest
            if (loss := float(weights @ np.square(observed - predicted))) < lowest:
                count, best, lowest = grown, predicted.copy(), loss
            return "", loss, False

        for grown in range(1, SETTINGS.most_trees + 1):
            report(0)
            if grown > 1.2 * count + self._patience or trees.update():
                break
            trees.eval_valid(judge)
        return count, best

    def grow(
        self, target: Floats, start: Floats, count: int, report: Report, **settings: Any
    ) -> lightgbm.Booster:
        """On all rows, which bear more trees than the rehearsal's did."""
        trees = lightgbm.Booster(self._settings | settings, _with(self._all, target, start))
        for _ in range(max(1, round(count / (~self._tuning).mean()))):
            report(0)
            trees.update()
        # As text and back, the trees let go of the rows.
        return trees.model_from_string(trees.model_to_string()).free_dataset()


def _with(data: lightgbm.Dataset, target: Floats, start: Floats) -> lightgbm.Dataset:
    return data.set_field("label", target).set_field("init_score", start)


@dataclass(frozen=True)
class Trees(Fitted):
    """A hidden input stands at its mean, which the combiner makes up for."""

    outputs: list[lightgbm.Booster]
    start: Floats
    logistic: bool

    def predict(self, rows: Encoded, masks: Booleans, report: Report) -> Floats:
        values, hidden = tree_values(rows), masks[:, rows.owner[tree_inputs(rows)]]
        linear = np.tile(self.start, (len(masks), len(rows), 1))
        for output, trees in enumerate(self.outputs):
            used = trees.feature_importance() > 0
            distinct, which = np.unique(hidden & used, axis=0, return_inverse=True)
            for position, mask in enumerate(distinct):
                report(0)
                linear[which == position, :, output] += summed(trees, np.where(mask, 0, values))
        return mean_of(linear, self.logistic)

    def chosen(self) -> list[dict[str, Any]]:
        return [{"trees": trees.num_trees()} for trees in self.outputs]


def fit_trees(
    training: Training,
    tuning: Booleans,
    earlier: Sequence[Member],
    rng: np.random.Generator,
    report: Report,
) -> Member:
    used = tuning | (rng.permutation(len(training)) < SETTINGS.most_tree_rows)
    training = training.take(used)
    grower = Grower(training, tuning[used], SETTINGS.member_trees, int(rng.integers(2**31)))
    start = training.design.mean(training.targets)
    if training.has_classes:
        start = special.logit(np.clip(start, 1e-4, 1 - 1e-4))
    outputs, rehearsals = [], []
    for target, constant in zip(training.targets.T, start, strict=True):
        count, rehearsal = grower.rehearse(target, np.full(len(target), constant), report)
        outputs.append(grower.grow(target, np.full(len(target), constant), count, report))
        rehearsals.append(rehearsal)
        report(1 / len(start))
    trees = Trees(outputs, start, training.has_classes)
    return Member("trees", trees, np.column_stack(rehearsals), is_slow=True)
