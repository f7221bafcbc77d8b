"""The base learners that are linear in all inputs: a ridge and an elastic net.

The ridge's penalty may be tiny, for signal in directions of small variance, as in spectra. The net
suits effects that are too many to select and too few to spread over all columns. Both are fitted by
least squares, which finds the direction of any link's slopes (Brillinger, 1982).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import enet_path

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.data.columns.encoding import Encoded
from leftout.data.outcomes.links import Link
from leftout.learners.fitted import Fitted, places_of
from leftout.learners.training import Training
from leftout.learners.validation import ValidationFit, ValidationSplit
from leftout.regression.glm import solve_glm, with_intercept
from leftout.regression.ridge import Ridge, linear_sums

_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class _Calibration:
    """Takes each output's least-squares index to the scale of the link."""

    link: Link
    intercept: Floats
    gain: Floats

    @classmethod
    def of(cls, held_out: Floats, known: Training) -> "_Calibration":
        """By a regression on outputs by rows of held-out indices.

        A prior worth one row pulls the gain towards the link's tangent, and keeps it finite.
        """
        link, design = known.link, known.design
        start = link.of(design.mean(known.targets))
        tangent = 1 / link.slope(link.mean(start))
        index = tangent[:, None] * held_out
        shift, stretch = solve_glm(
            with_intercept(index[:, None]),
            known.targets.T,
            design.relative_weights,
            link,
            np.array([1e-3, 1.0]),
            offset=start[:, None] + index,
        ).coefficients.T
        if not link.is_curved:
            return cls(link, start, tangent)
        return cls(link, start + shift, tangent * np.maximum(1 + stretch, 0))

    def __call__(self, index: Floats) -> Floats:
        return self.link.means(self.intercept + self.gain * index)


@dataclass(frozen=True)
class Lines:
    """A ridge's slopes under some masks, without the rows that they were fitted to."""

    hidden: Booleans
    slopes: Floats
    """Masks by outputs by inputs."""
    centre: Floats

    def __call__(self, rows: Encoded, hidden: Booleans) -> Floats:
        """Masks by rows by outputs, without an intercept."""
        return self.sums(rows, places_of(hidden, self.hidden)).mT

    def sums(self, rows: Encoded, masks: Integers | slice) -> Floats:
        slopes = self.slopes[masks]
        sums = linear_sums(rows.completed, slopes.reshape(-1, len(self.centre)))
        return sums.reshape(*slopes.shape[:2], -1) - (slopes @ self.centre)[..., None]

    def under(self, hidden: Booleans) -> "Lines":
        return self


@dataclass(frozen=True)
class RefittedRidge:
    """Under a mask its slopes are a refit's.

    Setting the hidden slopes to zero would not do, since slopes of nearly collinear inputs are huge
    and cancel. The refit takes another penalty if what it lacks clearly calls for one.
    """

    ridge: Ridge
    targets: Floats
    """Outputs by the known rows."""
    penalties: Floats
    prices: Floats

    @classmethod
    def at(cls, penalty: float, split: ValidationSplit, targets: Floats) -> "RefittedRidge":
        ridge, settings = split.ridge, split.known.settings.linear
        penalties = np.r_[penalty, ridge.largest_eigenvalue * np.array(settings.of_refits)]
        # With nothing hidden, no other penalty may win.
        deviances = ridge.deviances(targets, penalties)
        prices = np.maximum(deviances[:, :1] - deviances, 0) + settings.price_of_a_change
        prices[:, 0] = 0
        return cls(ridge.compact(), targets, penalties, prices)

    def __call__(self, rows: Encoded, hidden: Booleans) -> Floats:
        """Masks on the inputs by rows by outputs, without an intercept."""
        index = np.empty((len(hidden), len(self.targets), len(rows)))
        cells = max(rows.values.shape) * len(self.targets)
        for some in slices(len(hidden), _CELLS_AT_ONCE // cells):
            index[some] = self.under(hidden[some]).sums(rows, slice(None))
        return index.mT

    def under(self, hidden: Booleans) -> Lines:
        targets, prices = (np.tile(one, (len(hidden), 1)) for one in (self.targets, self.prices))
        each = np.repeat(hidden, len(self.targets), axis=0)
        slopes = self.ridge.slopes(targets, each, self.penalties, prices)
        return Lines(hidden, slopes.reshape(len(hidden), len(self.targets), -1), self.ridge.centre)


class RidgeChoice(NamedTuple):
    """Arrays are outputs by the known rows."""

    penalty: float
    held_out: Floats
    """Each row's index, from the other rows."""
    targets: Floats
    """Those of unseen rows are their predictions from the others, and so change no slope."""


def choose_ridge(split: ValidationSplit, targets: Floats, unseen: Booleans) -> RidgeChoice:
    """The penalty with the least held-out error."""
    ridge, known, settings = split.ridge, split.known, split.known.settings.linear
    penalties = ridge.largest_eigenvalue * settings.penalties
    errors, weights = ridge.leave_one_out_errors(targets, penalties), known.design.weights
    best = int((np.square(errors).sum(axis=1) @ weights).argmin())
    if known.design.clusters is not None:
        best += _further_steps_for_clusters(split, targets, penalties[best:])
    centred = targets - (targets @ weights)[:, None]
    held_out = centred / np.maximum(1 - weights, 1e-12) - errors[best]
    if unseen.any():
        targets = targets.astype(float)
        targets[:, unseen] -= ridge.leave_out_errors(targets, penalties[[best]], unseen)[0]
    return RidgeChoice(float(penalties[best]), held_out, targets)


def _further_steps_for_clusters(split: ValidationSplit, targets: Floats, penalties: Floats) -> int:
    """Leaving one row out flatters a small penalty where its cluster stays in."""
    known, settings = split.known, split.known.settings.linear
    folds = known.folds(known.settings.stack.validation_parts, split.rng("ridge"))
    judged = folds < max(settings.rows_for_clusters * (1 + folds.max()) // len(known), 1)
    steps = (
        np.unique(np.geomspace(1, len(penalties), settings.penalties_for_clusters).astype(int)) - 1
    )
    losses = np.zeros((len(steps), len(known)))
    for fold in np.unique(folds[judged]) if np.ptp(folds) else ():
        errors = split.ridge.leave_out_errors(targets, penalties[steps], folds == fold)
        losses[:, folds == fold] = np.square(errors).sum(axis=1)
    best = (losses @ known.design.weights).argmin()
    return int(steps[best]) if known.design.z(losses[0] - losses[best]) > 1 else 0


def to_link_scale(changes: Floats, means: Floats, known: Training) -> Floats:
    """The factors that make least-squares changes of some means, each by rows, a Newton step."""
    squares, slope = np.square(changes) * known.design.weights, known.link.slope(means)
    gain = squares.sum(axis=1) / ((squares * slope).sum(axis=1) + 1e-300)
    return np.minimum(gain, 2 / (slope @ known.design.weights))


@dataclass(frozen=True)
class CalibratedRidge(Fitted):
    index: RefittedRidge | Lines
    calibration: _Calibration

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        return self.calibration(self.index(rows, masks[:, rows.owner]))

    def portable(self, rows: Encoded, masks: Booleans) -> "CalibratedRidge":
        return CalibratedRidge(self.index.under(masks[:, rows.owner]), self.calibration)


@dataclass(frozen=True)
class _RidgeFit(ValidationFit):
    penalty: float
    calibration: _Calibration
    name = "ridge"

    def as_baseline(self, split: ValidationSplit) -> Fitted:
        return self.finished(split)

    def finished(self, split: ValidationSplit) -> Fitted:
        index = RefittedRidge.at(self.penalty, split, split.known.targets.T)
        return CalibratedRidge(index, self.calibration)


def validate_ridge(split: ValidationSplit) -> ValidationFit:
    penalty, held_out, targets = choose_ridge(split, split.known.targets.T, split.is_judged)
    calibration = _Calibration.of(held_out, split.known)
    model = CalibratedRidge(RefittedRidge.at(penalty, split, targets), calibration)
    return _RidgeFit(split.predicted_by(model), penalty, calibration)


@dataclass(frozen=True)
class ElasticNet(Fitted):
    used: Integers
    centre: Floats
    slopes: Floats
    """Of the inputs that are used, by outputs."""
    largest_value: float
    calibration: _Calibration

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        values = np.clip(rows.completed[:, self.used], -self.largest_value, self.largest_value)
        visible = ~masks[:, rows.owner[self.used]]
        each = [(own * visible) @ (values - self.centre).T for own in self.slopes.T]
        return self.calibration(np.stack(each, axis=-1))


class _NetFit(ValidationFit):
    name = "elastic_net"

    def finished(self, split: ValidationSplit) -> Fitted:
        return _fit_net(split.known)


def validate_net(split: ValidationSplit) -> ValidationFit:
    return _NetFit(split.predicted_by(_fit_net(split.unjudged)))


def _fit_net(known: Training) -> ElasticNet:
    """Generalised cross-validation picks the penalty. A lasso's slopes each cost one degree of
    freedom, their selection included (Zou, Hastie and Tibshirani, 2007)."""
    design, settings = known.design, known.settings.linear
    largest, n_rows = known.settings.regression.largest_value, design.effective_rows
    scaled = np.clip(known.inputs.completed, -largest, largest)
    centre, root = design.mean(scaled), np.sqrt(design.relative_weights, dtype=np.float32)
    scaled -= centre.astype(np.float32)
    scaled *= root[:, None]
    # In units of the correlation that the best useless input would reach.
    penalties = np.sqrt(2 * np.log(max(len(centre), 4)) / n_rows) * np.array(settings.of_net)
    slopes, held_out = np.zeros((len(centre), known.targets.shape[1])), []
    for output, centred in enumerate((known.targets - design.mean(known.targets)).T):
        spread = (root * centred).std() or 1.0
        target, start, least = (root * centred / spread).astype(np.float32), None, np.inf
        for penalty in penalties:
            options = {"l1_ratio": settings.l1_ratio, "tol": settings.net_tolerance}
            start = enet_path(
                scaled,
                target,
                alphas=[penalty],
                coef_init=start,
                precompute=False,
                max_iter=10_000,
                **options,
            )[1][:, 0]
            errors = (target - scaled @ start) / max(1 - np.count_nonzero(start) / n_rows, 0.05)
            if errors @ errors > least:
                break
            least, slopes[:, output] = errors @ errors, spread * start
            index = centred - spread * errors / root
        held_out.append(index)
    used = np.flatnonzero(slopes.any(axis=1))
    calibration = _Calibration.of(np.array(held_out), known)
    return ElasticNet(used, centre[used], slopes[used], largest, calibration)
