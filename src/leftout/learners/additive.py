"""A penalised additive model, with the few thresholds and products that a search finds.

Terms that the search picks are hardly shrunk, since that would bias their importance. All other
lines, levels and curves share ridge penalties, which collect many small effects if there are any.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.encoding import Encoded, Role
from leftout.learners.protocol import Fitted, Member, Report, Training, mean_of
from leftout.learners.settings import SETTINGS
from leftout.regression.basis import Basis, Combination
from leftout.regression.dictionary import Dictionary
from leftout.regression.ridge import ridge
from leftout.regression.stepwise import Regression, Response
from leftout.regression.terms import Shape, Terms, curved_inputs, knotted, reach


@dataclass(frozen=True)
class Additive(Fitted):
    outputs: list[tuple[float, Combination]]
    limits: Floats
    logistic: bool

    def predict(self, rows: Encoded, masks: Booleans, report: Report) -> Floats:
        """A term with a hidden input counts as its mean."""
        values, hidden = np.clip(rows.completed, *self.limits), masks[:, rows.owner]
        each = [intercept + terms(values, hidden) for intercept, terms in self.outputs]
        return mean_of(np.stack(each, axis=-1), self.logistic)


def fit_additive(
    training: Training,
    tuning: Booleans,
    earlier: Sequence[Member],
    rng: np.random.Generator,
    report: Report,
    searched: bool = True,
) -> Member:
    models = []
    for rows in (np.flatnonzero(~tuning), np.arange(len(training))):
        sample = training.take(SETTINGS.regression_rows(rows, len(training.inputs.owner), rng))
        values = sample.inputs.completed
        dictionary = Dictionary(values) if searched else None
        outputs = [_fit(sample.inputs, one, dictionary) for one in sample.responses()]
        models.append(Additive(outputs, reach(values), training.has_classes))
        report(0.5)
    nothing = np.zeros_like(training.expected[:1])
    rehearsal = models[0].predict(training.inputs.take(tuning), nothing, report)[0]
    return Member("additive" if searched else "ridge", models[1], rehearsal)


fit_ridge = partial(fit_additive, searched=False)
"""Where effects are many and weak, a search picks by chance, and the ridge does better alone."""


def _fit(
    inputs: Encoded, response: Response, dictionary: Dictionary | None
) -> tuple[float, Combination]:
    values, owner = inputs.completed, inputs.owner
    found, sparse = Terms.of(Shape.LINEAR, owner[:0]), Regression(response, values[:, :0])
    if dictionary is not None:
        found, sparse = dictionary.search(response)
    matters = np.isin(owner, owner[found.input])
    lines = np.setdiff1d(np.arange(len(owner)), found.input[found.is_input, 0])
    lines = _most_promising(lines, values, sparse)
    # Of a skewed column's two scales, the normal scores bend where the rows are.
    has_scores = np.isin(owner, owner[inputs.role == Role.NORMAL_SCORE])
    curved = curved_inputs(values)
    curved = curved[(inputs.role[curved] == Role.NORMAL_SCORE) | ~has_scores[curved]]
    curved = curved[np.argsort(~matters[curved], kind="stable")][: SETTINGS.most_curves]
    hinges = knotted(Shape.ABOVE, values, curved, SETTINGS.knots)
    basis = Basis(values, Terms.join([found, Terms.of(Shape.LINEAR, lines), hinges]))

    bent, count = hinges.input[:, 0], owner.max() + 1
    levels = np.bincount(owner, inputs.role == Role.LEVEL)[owner[lines]]
    family = np.r_[
        2 * count + np.arange(len(found)),
        np.where(levels > 2, owner[lines], -1),
        np.where(matters[bent], count + owner[bent], -2),
    ]
    slopes = ridge(response, basis.features, family, sparse.noise(basis.features, basis.squares))
    return float(slopes[0]), basis.combination(np.arange(len(family)), slopes[1:])


def _most_promising(lines: Integers, values: Floats, fit: Regression) -> Integers:
    if len(lines) <= SETTINGS.most_lines:
        return lines
    return lines[np.argsort(-fit.gains(values)[lines])[: SETTINGS.most_lines]]
