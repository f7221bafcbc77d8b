"""A penalised additive model, with the few thresholds and products that a search finds.

Terms that the search picks are hardly shrunk, since that would bias their importance. All other
lines, levels and curves share penalties, which collect many small effects if there are any.
"""

from dataclasses import dataclass, replace

import numpy as np

from leftout.arrays import Booleans, Floats, distinct
from leftout.data.columns.encoding import Encoded, InputKind
from leftout.data.outcomes.links import Link
from leftout.learners.fitted import Fitted
from leftout.learners.linear import Lines, RefittedRidge, choose_ridge, to_link_scale
from leftout.learners.training import Training
from leftout.learners.validation import ValidationFit, ValidationSplit
from leftout.regression.basis import Basis, Standardised
from leftout.regression.search import Search
from leftout.regression.shrinkage import shrunk_coefficients
from leftout.regression.stepwise import Regression, Response
from leftout.regression.terms import WAVES, Shape, Terms, curved_inputs

_ALL_LINES, _ALL_CURVES = -1, -2


@dataclass(frozen=True)
class _Output:
    intercept: float
    terms: Standardised
    slopes: Floats
    found: Terms

    def __call__(self, values: Floats, hidden: Booleans) -> Floats:
        visible = self.terms.terms.visible(hidden)
        first, place = distinct(visible)
        return self.intercept + self.terms.sums(values, self.slopes * visible[first])[place]


@dataclass(frozen=True)
class Additive(Fitted):
    outputs: list[_Output]
    link: Link
    all_lines: RefittedRidge | Lines | None = None
    """Of the residuals, where screening dropped some inputs."""

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        """A term with a hidden input counts as its mean."""
        return self.link.means(self.linear(rows, masks[:, rows.owner]))

    def portable(self, rows: Encoded, masks: Booleans) -> "Additive":
        return replace(
            self, all_lines=self.all_lines and self.all_lines.under(masks[:, rows.owner])
        )

    def linear(self, rows: Encoded, hidden: Booleans) -> Floats:
        linear = np.stack([one(rows.completed, hidden) for one in self.outputs], axis=-1)
        return linear if self.all_lines is None else linear + self.all_lines(rows, hidden)


@dataclass(frozen=True)
class _AdditiveFit(ValidationFit):
    found: list[Terms]
    name = "additive"

    def finished(self, split: ValidationSplit) -> Fitted:
        # Its cost does not grow with the inputs, so it takes more of a wide table than a ridge can.
        training, most = split.training, split.training.settings.stack.most_regression_rows
        sample = training.take(split.rng("regression").permutation(len(training))[:most])
        screening = split.screening if split.screening.is_complete else split.known.screened()
        model = fit_additive(sample, screening.terms, self.found)
        return _with_all_lines(model, split, np.zeros(len(split.known), dtype=bool))


def validate_additive(split: ValidationSplit) -> ValidationFit:
    model = fit_additive(split.unjudged, split.screening.terms)
    predictions = split.predicted_by(_with_all_lines(model, split, split.is_judged))
    return _AdditiveFit(predictions, [one.found for one in model.outputs])


def fit_additive(sample: Training, terms: Terms, known: list[Terms] | None = None) -> Additive:
    """On a basis of these terms. Those `known` from most of the same rows shorten the search."""
    return additive_on(
        Search(Basis(sample.inputs, terms, sample.settings.regression)), sample, known
    )


def additive_on(search: Search, sample: Training, known: list[Terms] | None = None) -> Additive:
    """The same, where several targets of the same rows share a search."""
    outputs = []
    for output, response in enumerate(sample.responses()):
        found, sparse_fit = search(response, None if known is None else known[output])
        outputs.append(_penalised(sample, search.basis, response, found, sparse_fit))
    return Additive(outputs, sample.link)


def _penalised(
    sample: Training, basis: Basis, response: Response, found: Terms, sparse_fit: Regression
) -> _Output:
    """A found term, a factor, and the hinges and the waves of a column that matters, each have a
    penalty of their own. The other terms share one, unless screening chose them for their fit."""
    inputs, terms, n_columns = sample.inputs, basis.terms, sample.inputs.owner.max() + 1
    owner = inputs.owner[terms.input[:, 0]]
    is_factor = np.bincount(inputs.owner, inputs.role == InputKind.LEVEL)[owner] > 2
    matters = np.isin(owner, inputs.owner[found.input])
    bends = np.isin(owner, inputs.owner[found.input[~found.is_input & (found.degree == 1)]])
    is_line = terms.is_input & ~np.isin(terms.input[:, 0], found.input[found.is_input, 0])
    is_hinge, is_wave = terms.is_of(Shape.ABOVE, Shape.BELOW), terms.is_of(*WAVES)
    n_curved = inputs.is_even[curved_inputs(basis.values)].sum()
    kinds = [
        (is_line & is_factor & (matters | _holds_all_lines(sample)), owner),
        (is_line & _holds_all_lines(sample), _ALL_LINES),
        (is_hinge & matters, n_columns + owner),
        (is_wave & bends, 2 * n_columns + owner),
        (is_hinge & (n_curved <= basis.settings.most_curved_inputs), _ALL_CURVES),
    ]
    used, families = zip(*kinds, strict=True)
    shared = np.any(used, axis=0)
    family = np.r_[3 * n_columns + np.arange(len(found)), np.select(used, families)[shared]]
    model = Basis(inputs, Terms.join([found, terms[shared]]), basis.settings)
    start = np.r_[sparse_fit.coefficients[0], np.zeros(len(family))]
    noise = sparse_fit.noise(model.features)
    intercept, *slopes = shrunk_coefficients(response, model.features, family, noise, start)
    # A long table is judged on far more rows than this fit saw, and there its noise would show.
    least = max(1 - 2 * len(sample) / sample.table_rows, 0.01)
    kept = np.abs(slopes) > least * sparse_fit.slope_error
    return _Output(intercept, model.standardised[kept], np.array(slopes)[kept], found)


def _holds_all_lines(sample: Training) -> bool:
    return len(sample.inputs.owner) <= sample.settings.regression.most_lines


def _with_all_lines(model: Additive, split: ValidationSplit, unseen: Booleans) -> Additive:
    """With the ridge of the residuals, where the lines were too many for the model itself."""
    known = split.known
    if _holds_all_lines(known):
        return model
    nothing = np.zeros((1, len(known.inputs.owner)), dtype=bool)
    means = known.link.mean(model.linear(known.inputs, nothing)[0]).T
    penalty, _, residuals = choose_ridge(split, known.targets.T - means, unseen)
    if penalty > known.settings.linear.negligible_penalty * split.ridge.largest_eigenvalue:
        return model
    lines = RefittedRidge.at(penalty, split, residuals)
    gain = to_link_scale(lines(known.inputs, nothing)[0].T, means, known)
    return replace(model, all_lines=replace(lines, targets=gain[:, None] * residuals))
