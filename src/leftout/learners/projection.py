"""The reduced mean under a mask, as the projection of the full prediction on the visible columns.

By the law of total expectation, the reduced mean is the regression of the full mean on what stays
visible. That target is free of the outcome's noise, and errors that the two means share then cancel
in their difference. Each pair of a mask and an output is one problem of a batch.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from lightgbm import Booster

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.caching import cached_property
from leftout.data.columns.encoding import Encoded
from leftout.data.outcomes.links import Link
from leftout.learners.corrections import (
    Correction,
    Reduced,
    Reduction,
    Rescaled,
    by_problem,
    corrected,
    recalibrating,
)
from leftout.learners.fitted import Fitted
from leftout.learners.leaves import Leaves
from leftout.learners.linear import to_link_scale
from leftout.learners.progress import advance, checkpoint
from leftout.learners.training import Training
from leftout.learners.trees import Grower, raw_scores, tree_inputs, tree_values
from leftout.regression.basis import Basis
from leftout.regression.forward import Selector
from leftout.regression.glm import solve_glm, with_intercept
from leftout.regression.ridge import Ridge
from leftout.regression.screening import Screening
from leftout.regression.terms import trusted_range

_CELLS_AT_ONCE = 2**22
_ROWS_AT_ONCE = 20_000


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

    def without_precision(self) -> "KnownRows":
        design = self.training.design.without_precision()
        ridge = Ridge(self.training.inputs.completed, design.weights).compact()
        return replace(self, training=replace(self.training, design=design), ridge=ridge)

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


@dataclass(frozen=True)
class Projected(Fitted):
    """A model whose rough predictions under a mask are the start of a projection."""

    model: Fitted
    """In the standard units of the known rows."""
    known: KnownRows
    centre: float
    scale: float

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        if not masks.any():
            return self.unprojected(rows, masks).astype(np.float32)
        project, (count, n_outputs) = Projection(self.known, rows.owner), self.known.full.shape
        means = np.empty((len(masks), len(rows), n_outputs), dtype=np.float32)
        rough, runs = self._rescaled, slices(len(rows), _ROWS_AT_ONCE)
        cells = n_outputs * max(count + min(len(rows), _ROWS_AT_ONCE), len(rows.owner))
        for some in slices(len(masks), _CELLS_AT_ONCE // cells):
            reduction = None
            for run in runs:
                asked = rows.take(run)
                if reduction is None:
                    # One call for both, since a base learner prepares for each mask at every call.
                    both = rough.standard(asked.after(self.known.training.inputs), masks[some])
                    reduction, averages = project(masks[some], both[:, :count]), both[:, count:]
                else:
                    averages = rough.standard(asked, masks[some])
                means[some, run] = rough.in_units(reduction(asked, averages))
                advance(len(averages) / len(masks) / len(runs))
        return means

    def unprojected(self, rows: Encoded, masks: Booleans) -> Floats:
        return self._rescaled.predict(rows, masks)

    def base_learner(self, name: str) -> Fitted | None:
        model = self.model.base_learner(name)
        return model and replace(self._rescaled, model=model)

    def chosen(self) -> list[dict[str, Any]]:
        return self.model.chosen()

    def portable(self, rows: Encoded, masks: Booleans) -> Rescaled:
        return replace(self._rescaled, model=self.model.portable(rows, masks))

    def reduced(self, masks: Booleans) -> Reduced:
        """A model that holds no row, and that predicts the same under these masks."""
        inputs = self.known.training.inputs
        project, averages = (
            Projection(self.known, inputs.owner),
            self._rescaled.standard(inputs, masks),
        )
        each = [project(masks[[at]], averages[[at]]) for at in range(len(masks))]
        return Reduced(self.portable(inputs, masks), masks, each)

    @property
    def _rescaled(self) -> Rescaled:
        """A rate grows exponentially, so one unusual row could outweigh all others' errors."""
        is_rate = self.known.training.link is Link.LOG
        highest = float(trusted_range(self.known.full).max()) if is_rate else np.inf
        return Rescaled(self.model, self.centre, self.scale, highest)


class Projection:
    """Predictions that come in are those of the known rows, as masks by rows by outputs."""

    def __init__(self, known: KnownRows, owner: Integers) -> None:
        """`owner` gives, for each input, the place in a mask that hides it."""
        self._known, self._inputs = known, replace(known.training.inputs, owner=owner)
        self._design, self._link = known.training.design, known.training.link
        self._settings = known.training.settings.projection

    def __call__(self, masks: Booleans, averages: Floats) -> Reduction:
        """From the base learners' weighted average under each mask."""
        gaps = averages - self._known.full
        far = self._distance(gaps.mT).sum(axis=1) > self._settings.negligible_distance
        start, places = self._link.of(averages[far].astype(float)), np.flatnonzero(far)
        own = recalibrating(start) * self._is_too_steep(averages[far], gaps[far])[:, None, None]
        parts = self._regressions(masks[far, None], start, own)
        return Reduction(self._link, [(places[some], one) for some, one in parts])

    def additive_in(self, pairs: Booleans, averages: Floats, rows: Encoded) -> Floats:
        """For each of the `pairs` of masks, the mean that is a sum of one function under each.

        `averages` holds, for each, the predictions under the first, the second, and both. They are
        of the known rows and then of the asked `rows`.
        """
        linear, count = self._link.of(averages.astype(float)), len(self._inputs)
        start = linear[:, 0] + linear[:, 1] - linear[:, 2]
        return np.concatenate(
            [
                corrected(self._link, one, rows, start[some, count:], linear[some, :, count:])
                for some, one in self._regressions(pairs, start[:, :count], linear[:, :, :count])
            ]
        )

    def _is_too_steep(self, averages: Floats, gaps: Floats) -> Booleans:
        """Masks by outputs. An average that seems too flat is left alone: it may only have fitted
        the noise of the known rows, and stretching it would stretch that noise."""
        weights = self._design.weights
        centred = averages - (weights @ averages)[:, None]
        return weights @ (gaps * centred) > self._settings.excess_slope * (weights @ centred**2)

    def _regressions(
        self, masks: Booleans, start: Floats, own: Floats
    ) -> Iterator[tuple[slice, Correction]]:
        """On functions that are visible under one of each problem's alternative masks."""
        n_rows, n_outputs = start.shape[1:]
        cells = n_outputs * max(n_rows * self._settings.selected_terms, len(self._inputs.owner))
        for some in slices(len(masks), _CELLS_AT_ONCE // cells):
            checkpoint()
            each = np.repeat(masks[some], n_outputs, axis=0)
            yield some, self._correction(each, *by_problem(start[some], own[some]))

    def _correction(self, masks: Booleans, linear: Floats, own: Floats) -> Correction:
        """`linear` is problems by rows, on the link's scale. Each step adds to it."""
        known, settings, hidden = self._known, self._settings, masks[..., self._inputs.owner]
        basis, outputs = self._basis, np.arange(len(linear)) % known.full.shape[1]
        targets = known.full.T[outputs]
        prices = basis.prices_under(hidden) + settings.surcharge
        at_first = self._distance(self._residuals(targets, linear))
        centre, spread = own.mean(axis=-1), np.maximum(own.std(axis=-1), 1e-2)
        standardised = (own - centre[..., None]) / spread[..., None]
        linear, intercept, own_slopes, slopes = self._with_terms(
            targets, linear, prices, standardised
        )
        intercept = intercept - (own_slopes * centre / spread).sum(axis=1)
        has_curves = (slopes[:, ~basis.terms.is_input] != 0).any(axis=1)

        far = self._distance(self._residuals(targets, linear)) > settings.distance_for_more
        lines = np.zeros((len(linear), len(self._inputs.owner)))
        if far.any() and settings.with_ridge:
            unseen = np.asarray(hidden[far].all(axis=1))
            lines[far], added = self._of_a_ridge(known.ridge, unseen, targets[far], linear[far])
            linear[far] += added
            intercept -= lines @ known.ridge.centre
        # The steps below cost far more for each mask, and find little where those above did.
        closed = 1 - self._distance(self._residuals(targets, linear)) / (at_first + 1e-300)
        has_proxies = far & (closed >= settings.share_for_proxies)
        # Lines come first and alone, since they often deserve a far smaller penalty.
        if (some := has_proxies).any() and settings.ridge_terms and self._is_unselective:
            ridge, unseen = self._ridge_of_terms, ~basis.allowed(hidden[some])
            unseen = unseen[:, : settings.ridge_terms]
            more, added = self._of_a_ridge(ridge, unseen, targets[some], linear[some])
            linear[some] += added
            slopes[some, : settings.ridge_terms] += more
            intercept[some] -= more @ ridge.centre
        # A proxy through fine detail shows no such sign, so a single column gets trees anyway.
        needs_trees = (masks.sum(axis=2).max(axis=1) == 1) | (has_proxies & has_curves)
        trees = []
        for at in np.flatnonzero(far & needs_trees & known.with_trees & settings.with_trees):
            if grown := self._confirmed_trees(targets[at], linear[at], hidden[at]):
                linear[at] += raw_scores(grown, self._tree_values)
                trees.append((int(at), Leaves.read(grown.model_to_string())))

        # Among few columns, the outcome itself can show what the search of all had to pass over.
        if (few := hidden.all(axis=1).mean(axis=1) > settings.hidden_for_the_outcome).any():
            observed, nothing = known.training.targets.T[outputs[few]], own[few, :0]
            _, shift, _, more = self._with_terms(observed, linear[few], prices[few], nothing)
            intercept[few] += shift
            slopes[few] += more

        terms, inputs = np.flatnonzero(slopes.any(axis=0)), np.flatnonzero(lines.any(axis=0))
        return Correction(
            intercept,
            np.moveaxis(trusted_range(np.moveaxis(own, -1, 0)), 0, -1),
            own_slopes / spread,
            basis.standardised[terms],
            slopes[:, terms],
            inputs,
            lines[:, inputs],
            self._tree_inputs,
            trees,
        )

    def _with_terms(
        self, targets: Floats, linear: Floats, prices: Floats, own: Floats
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """With each problem's `own` features and its selected terms; then the intercepts, the
        slopes of the own features, and those of all terms."""
        basis, weights = self._basis, self._design.relative_weights
        scores = weights * self._residuals(targets, linear)
        chosen = self._selector(scores, prices, self._settings.selected_terms, own).chosen
        chosen = chosen[:, (chosen >= 0).any(axis=0)]
        selected = basis.features.T[chosen] * (chosen >= 0)[..., None]
        features = with_intercept(np.concatenate([own, selected], axis=1))
        prior = np.array(self._settings.precision if self._link.is_curved else 1e-4)
        fit = solve_glm(features, targets, weights, self._link, prior, offset=linear)
        intercept, of_own, of_chosen = np.split(fit.coefficients, [1, 1 + own.shape[1]], axis=1)
        slopes = np.zeros(prices.shape)
        np.add.at(slopes, (np.arange(len(chosen))[:, None], chosen), of_chosen)
        change = (fit.coefficients[:, None] @ features)[:, 0]
        return linear + change, intercept[:, 0], of_own, slopes

    def _of_a_ridge(
        self, ridge: Ridge, hidden: Booleans, targets: Floats, linear: Floats
    ) -> tuple[Floats, Floats]:
        """Its slopes, and what they add. It collects many small effects, for which no single term
        would pay."""
        design, settings = self._design, self._settings
        residuals, penalties = self._residuals(targets, linear), np.array(settings.penalties)
        effect = 1 + (design.design_effect(residuals.T) - 1) * self._shared_by_clusters
        effect *= len(design) / design.effective_rows
        prices = settings.price_of_a_ridge * (penalties < penalties.max())
        slopes = ridge.slopes(residuals, hidden, penalties, prices, effect)
        changes = ridge.sums(ridge.values, slopes)
        gain = to_link_scale(changes, targets - residuals, self._known.training)[:, None]
        return gain * slopes, gain * changes

    def _confirmed_trees(self, target: Floats, start: Floats, hidden: Booleans) -> Booster | None:
        """Trees on the visible inputs, if validation rows show that they improve on `start`."""
        settings, validation, mean = self._settings, self._validation, self._link.mean(start)
        visible = [np.flatnonzero(~one[self._tree_inputs]).tolist() for one in hidden]
        if not any(visible):
            return None
        std_error = 2 * self._known.noise * float(np.sqrt(self._distance(target - mean)))
        only, tolerance = {"interaction_constraints": visible}, settings.tree_tolerance * std_error
        _, after, trees = self._grower.validate(target, start, tolerance, **only)
        gain = np.square((target - mean)[validation]) - np.square(target[validation] - after)
        return trees if self._design.take(validation).z(gain) >= settings.z_for_trees else None

    def _residuals(self, targets: Floats, linear: Floats) -> Floats:
        return targets - self._link.mean(linear)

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
        sizes = np.bincount(self._inputs.owner)
        n_products = (sizes.sum() ** 2 - sizes @ sizes) / 2
        return bool(n_products <= 2 * self._basis.settings.most_products)

    @cached_property
    def _ridge_of_terms(self) -> Ridge:
        """Of the leading ones."""
        return Ridge(self._basis.features[:, : self._settings.ridge_terms], self._design.weights)

    @cached_property
    def _shared_by_clusters(self) -> float:
        return self._design.shared_by_clusters(self._basis.features[:, self._basis.terms.is_input])

    @cached_property
    def _validation(self) -> Booleans:
        parts, alike = (
            self._known.training.settings.stack.validation_parts,
            np.zeros(len(self._inputs), int),
        )
        return self._design.folds(parts, alike, np.random.default_rng(0)) == 0

    @cached_property
    def _tree_inputs(self) -> Integers:
        return tree_inputs(self._inputs, self._known.screening, self._settings.tree_inputs)

    @cached_property
    def _tree_values(self) -> Floats:
        return tree_values(self._inputs.only(self._tree_inputs))

    @cached_property
    def _grower(self) -> Grower:
        training = self._known.training
        known = replace(training, inputs=training.inputs.only(self._tree_inputs))
        return Grower(known, self._validation, known.settings.trees.projection, 0)
