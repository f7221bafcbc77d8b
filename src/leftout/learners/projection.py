"""The reduced mean under a mask, as the projection of the full prediction on the visible columns.

By the law of total expectation, the reduced mean is the regression of the full mean on what stays
visible. That target is free of the outcome's noise, and errors that the two means share then cancel
in their difference. Each pair of a mask and an output is one problem of a batch.
"""

from dataclasses import dataclass, replace

import numpy as np

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.caching import cached_property
from leftout.data.columns.encoding import Encoded
from leftout.learners.linear import to_link_scale
from leftout.learners.progress import checkpoint
from leftout.learners.training import Training
from leftout.learners.trees import Grower, raw_scores, tree_inputs, tree_values
from leftout.regression.basis import Basis
from leftout.regression.forward import Selector
from leftout.regression.glm import solve_glm, with_intercept
from leftout.regression.ridge import Ridge
from leftout.regression.screening import Screening

_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class KnownRows:
    """Training rows on which reduced means are fitted."""

    training: Training
    full: Floats
    """Their full predictions."""
    noise: float
    """The full prediction's squared error, over the number of training rows."""
    ridge: Ridge
    """Of all inputs: a column that screening kept has proxies that it dropped."""
    with_trees: bool
    outcome_screening: Screening | None = None

    @cached_property
    def screening(self) -> Screening:
        """For the full prediction, unless that for the outcome has dropped nothing."""
        if self.outcome_screening and self.outcome_screening.is_complete:
            return self.outcome_screening
        settings = self.training.settings
        # The factors of a product that the fit has found stand out by themselves.
        quicker = replace(
            settings.regression, most_multiplications=settings.projection.multiplications
        )
        return replace(self.training, targets=self.full).screened(quicker)


class Projection:
    """Predictions that come in hold the known rows first, and then the rows that are asked for."""

    def __init__(self, known: KnownRows, both: Encoded) -> None:
        self._known, self._both, self._count = known, both, len(known.full)
        self._design, self._link = known.training.design, known.training.link
        self._settings = known.training.settings.projection

    def __call__(self, masks: Booleans, averages: Floats) -> Floats:
        """Masks by asked rows by outputs, from the base learners' weighted average under each."""
        means, gaps = (
            averages[:, self._count :].copy(),
            averages[:, : self._count] - self._known.full,
        )
        far = self._distance(gaps.mT).sum(axis=1) > self._settings.negligible_distance
        start = self._link.of(averages[far].astype(float))
        # A bend lets the average over hidden columns flatten the prediction at its ends.
        own = np.stack([start, np.hypot(1, start)], axis=1)
        own *= self._is_too_steep(averages[far, : self._count], gaps[far])[:, None, None]
        means[far] = self._regress(masks[far, None], start, own)
        return means

    def additive_in(self, pairs: Booleans, averages: Floats) -> Floats:
        """For each of the `pairs` of masks, the mean that is a sum of one function under each.

        `averages` holds, for each, the predictions under the first, the second, and both.
        """
        linear = self._link.of(averages.astype(float))
        return self._regress(pairs, linear[:, 0] + linear[:, 1] - linear[:, 2], linear)

    def _is_too_steep(self, averages: Floats, gaps: Floats) -> Booleans:
        """Masks by outputs. An average that seems too flat is left alone: it may only have fitted
        the noise of the known rows, and stretching it would stretch that noise."""
        weights = self._design.weights
        centred = averages - (weights @ averages)[:, None]
        return weights @ (gaps * centred) > self._settings.excess_slope * (weights @ centred**2)

    def _regress(self, masks: Booleans, start: Floats, own: Floats) -> Floats:
        """On functions that are visible under one of each problem's alternative masks."""
        n_rows, n_outputs = start.shape[1:]
        means = np.empty((len(masks), n_rows - self._count, n_outputs))
        cells = n_outputs * max(n_rows * self._settings.selected_terms, len(self._both.owner))
        for some in slices(len(masks), _CELLS_AT_ONCE // cells):
            checkpoint()
            linear = start[some].mT.reshape(-1, n_rows)
            features = np.moveaxis(own[some], -1, 1).reshape(len(linear), own.shape[1], n_rows)
            linear = self._corrected(np.repeat(masks[some], n_outputs, axis=0), linear, features)
            means[some] = linear.reshape(-1, n_outputs, n_rows).mT[:, self._count :]
        return self._link.means(means)

    def _corrected(self, masks: Booleans, linear: Floats, own: Floats) -> Floats:
        """Problems by rows, on the link's scale."""
        known, settings, hidden = self._known, self._settings, masks[..., self._both.owner]
        outputs = np.arange(len(linear)) % known.full.shape[1]
        targets = known.full.T[outputs]
        prices = self._basis.prices_under(hidden) + settings.surcharge
        at_first = self._distance(self._residuals(targets, linear))
        linear, has_curves = self._with_terms(targets, linear, prices, self._standardised(own))

        far = self._distance(self._residuals(targets, linear)) > settings.distance_for_more
        if far.any() and settings.with_ridge:
            lines = known.ridge, self._both.completed, np.asarray(hidden[far].all(axis=1))
            linear[far] += self._added_by(*lines, targets[far], linear[far])
        # The steps below cost far more for each mask, and find little where those above did.
        closed = 1 - self._distance(self._residuals(targets, linear)) / (at_first + 1e-300)
        has_proxies = far & (closed >= settings.share_for_proxies)
        # Lines come first and alone, since they often deserve a far smaller penalty.
        if (some := has_proxies).any() and settings.ridge_terms and self._is_unselective:
            unseen = ~self._basis.allowed(hidden[some])[:, : settings.ridge_terms]
            linear[some] += self._added_by(
                *self._ridge_of_terms, unseen, targets[some], linear[some]
            )
        # A proxy through fine detail shows no such sign, so a single column gets trees anyway.
        needs_trees = (masks.sum(axis=2).max(axis=1) == 1) | (has_proxies & has_curves)
        for at in np.flatnonzero(far & needs_trees & known.with_trees & settings.with_trees):
            linear[at] += self._trees(targets[at], linear[at, : self._count], hidden[at])

        # Among few columns, the outcome itself can show what the search of all had to pass over.
        if (few := hidden.all(axis=1).mean(axis=1) > settings.hidden_for_the_outcome).any():
            observed, nothing = known.training.targets.T[outputs[few]], own[few, :0]
            linear[few] = self._with_terms(observed, linear[few], prices[few], nothing)[0]
        return linear

    def _with_terms(
        self, targets: Floats, linear: Floats, prices: Floats, own: Floats
    ) -> tuple[Floats, Booleans]:
        """With each problem's `own` features and its selected terms; and whether any is a curve."""
        basis, weights, count = self._basis, self._design.relative_weights, self._count
        scores = weights * self._residuals(targets, linear)
        chosen = self._selector(
            scores, prices, self._settings.selected_terms, own[..., :count]
        ).chosen
        chosen = chosen[:, (chosen >= 0).any(axis=0)]
        selected = basis.features.T[chosen] * (chosen >= 0)[..., None]
        features = with_intercept(np.concatenate([own[..., :count], selected], axis=1))
        prior = np.array(self._settings.precision if self._link.is_curved else 1e-4)
        fit = solve_glm(features, targets, weights, self._link, prior, offset=linear[:, :count])
        intercept, of_own, of_chosen = np.split(fit.coefficients, [1, 1 + own.shape[1]], axis=1)
        slopes = np.zeros(prices.shape)
        np.add.at(slopes, (np.arange(len(chosen))[:, None], chosen), of_chosen)
        change = (of_own[:, None] @ own)[:, 0] + basis.standardised.sums(
            self._both.completed, slopes
        )
        return linear + intercept + change, (slopes[:, ~basis.terms.is_input] != 0).any(axis=1)

    def _added_by(
        self, ridge: Ridge, values: Floats, hidden: Booleans, targets: Floats, linear: Floats
    ) -> Floats:
        """A ridge collects many small effects, for which no single term would pay."""
        design, settings = self._design, self._settings
        residuals, penalties = self._residuals(targets, linear), np.array(settings.penalties)
        effect = 1 + (design.design_effect(residuals.T) - 1) * self._shared_by_clusters
        effect *= len(design) / design.effective_rows
        prices = settings.price_of_a_ridge * (penalties < penalties.max())
        changes = ridge.sums(values, ridge.slopes(residuals, hidden, penalties, prices, effect))
        gain = to_link_scale(changes[:, : self._count], targets - residuals, self._known.training)
        return gain[:, None] * changes

    def _trees(self, target: Floats, start: Floats, hidden: Booleans) -> Floats | float:
        """What trees on the visible inputs add, if validation rows confirm it."""
        settings, validation, mean = self._settings, self._validation, self._link.mean(start)
        visible = [np.flatnonzero(~one[self._tree_inputs]).tolist() for one in hidden]
        if not any(visible):
            return 0.0
        std_error = 2 * self._known.noise * float(np.sqrt(self._distance(target - mean)))
        only, tolerance = {"interaction_constraints": visible}, settings.tree_tolerance * std_error
        count, after, first = self._grower.validate(target, start, tolerance, **only)
        gain = np.square((target - mean)[validation]) - np.square(target[validation] - after)
        if self._design.take(validation).z(gain) < settings.z_for_trees:
            return 0.0
        added = raw_scores(first, self._tree_values)
        start, count_more = start + added[: self._count], settings.finishing_trees * count
        return added + raw_scores(
            self._grower.grow(target, start, count_more, **only), self._tree_values
        )

    def _standardised(self, own: Floats) -> Floats:
        """Held near their range in the known rows."""
        known = own[..., : self._count]
        low, high = known.min(axis=-1, keepdims=True), known.max(axis=-1, keepdims=True)
        own = np.clip(own, low - (high - low) / 2, high + (high - low) / 2)
        spread = np.maximum(known.std(axis=-1, keepdims=True), 1e-2)
        return (own - known.mean(axis=-1, keepdims=True)) / spread

    def _residuals(self, targets: Floats, linear: Floats) -> Floats:
        return targets - self._link.mean(linear[:, : self._count])

    def _distance(self, gaps: Floats) -> Floats:
        """The rows are the last axis."""
        return np.square(gaps) @ self._design.weights / self._known.noise

    @cached_property
    def _basis(self) -> Basis:
        training = self._known.training
        return Basis(training.inputs, self._known.screening.terms, training.settings.regression)

    @cached_property
    def _selector(self) -> Selector:
        """Its weights lie halfway from those of the full mean to a constant's."""
        variance, design = self._link.slope(self._known.full).mean(axis=1), self._design
        weights = design.relative_weights * (variance + design.mean(variance)) / 2
        return Selector(self._basis.features, weights, design)

    @cached_property
    def _is_unselective(self) -> bool:
        """Whether the basis holds half of all products. The best few of very many were chosen for
        their fit, which a ridge would take for evidence."""
        sizes = np.bincount(self._both.owner)
        n_products = (sizes.sum() ** 2 - sizes @ sizes) / 2
        return bool(n_products <= 2 * self._basis.settings.most_products)

    @cached_property
    def _ridge_of_terms(self) -> tuple[Ridge, Floats]:
        """Of the leading ones; also their values in all rows."""
        values = self._basis.standardised[: self._settings.ridge_terms](self._both.completed)
        return Ridge(values[: self._count], self._design.weights), values

    @cached_property
    def _shared_by_clusters(self) -> float:
        return self._design.shared_by_clusters(self._basis.features[:, self._basis.terms.is_input])

    @cached_property
    def _validation(self) -> Booleans:
        parts, alike = (
            self._known.training.settings.stack.validation_parts,
            np.zeros(self._count, int),
        )
        return self._design.folds(parts, alike, np.random.default_rng(0)) == 0

    @cached_property
    def _tree_inputs(self) -> Integers:
        return tree_inputs(self._both, self._known.screening, self._settings.tree_inputs)

    @cached_property
    def _tree_values(self) -> Floats:
        return tree_values(self._both.only(self._tree_inputs))

    @cached_property
    def _grower(self) -> Grower:
        training = self._known.training
        known = replace(training, inputs=training.inputs.only(self._tree_inputs))
        return Grower(known, self._validation, known.settings.trees.projection, 0)
