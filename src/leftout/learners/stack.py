"""Unlike models, averaged by how well they predict, with one combiner for their reduced means."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import optimize

from leftout.arrays import Booleans, Floats
from leftout.data.design import SamplingDesign
from leftout.data.encoding import Encoded
from leftout.learners.combiner import Combiner
from leftout.learners.protocol import (
    Fitted,
    Member,
    MemberFit,
    Report,
    Training,
    no_report,
    part_of,
)
from leftout.learners.settings import SETTINGS

_CELLS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Stack(Fitted):
    members: list[Member]
    shares: Floats
    taught: Training
    """Some training rows, with the full prediction as their target."""
    noise: float
    with_trees: bool
    """Whether the combiner may grow trees."""
    centre: float
    scale: float

    def predict(self, rows: Encoded, masks: Booleans, report: Report) -> Floats:
        both = replace(rows, values=np.vstack([self.taught.inputs.values, rows.values]), frame=None)
        combine = Combiner(self.taught, self.noise, self.with_trees, rows, report)
        means = np.empty((len(masks), len(rows), self.taught.targets.shape[1]), dtype=np.float32)
        size = max(1, _CELLS_AT_ONCE // (len(both) * means.shape[2]))
        for start in range(0, len(masks), size):
            some = masks[start : start + size]
            each = np.stack(
                [one.model.predict(both, some, part_of(report, 0)) for one in self.members], axis=1
            )
            for position, (mask, own) in enumerate(zip(some, each, strict=True), start):
                means[position] = self.centre + self.scale * combine(mask, own, self.shares)
                report(1 / len(masks))
        return means

    def chosen(self) -> list[dict[str, Any]]:
        used = [(one, share) for one, share in zip(self.members, self.shares, strict=True) if share]
        shares = {f"share_of_{one.name}": round(float(share), 2) for one, share in used}
        return [shares, *(entry for one in self.members for entry in one.model.chosen())]


def fit_stack(
    fits: Mapping[MemberFit, float],
    training: Training,
    seed: int,
    report: Report,
    with_trees: bool = False,
) -> Stack:
    """`fits` gives each member's share of the work. Only the training rows take part in tuning."""
    rng = np.random.default_rng(seed)
    training, centre, scale = training.standardised()
    tuning = training.folds(SETTINGS.tuning_parts, rng) == 0
    members: list[Member] = []
    for fit, work in fits.items():
        members.append(fit(training, tuning, members, rng, part_of(report, work)))
    judging = training.design.take(tuning)
    errors = np.array([one.rehearsal for one in members]) - training.targets[tuning]
    shares = best_shares(errors, judging)
    slow = np.array([one.is_slow for one in members])
    if training.table_rows >= SETTINGS.long_table and slow.any() and not slow.all():
        quick = np.zeros(len(members))
        quick[~slow] = best_shares(errors[~slow], judging)
        if judging.z(_squares(quick, errors) - _squares(shares, errors)) < SETTINGS.clearly:
            shares = quick
    noise = float(judging.mean(_squares(shares, errors))) / len(training)
    # Without a share, a member that is quick to predict may still help the combiner.
    keep = np.flatnonzero((shares > 0) | ~slow)
    members, shares = [members[i] for i in keep], shares[keep]

    rows = SETTINGS.regression_rows(np.arange(len(training)), len(training.inputs.owner), rng)
    taught, nothing = training.take(rows), np.zeros_like(training.expected[:1])
    each = [one.model.predict(taught.inputs, nothing, no_report)[0] for one in members]
    taught = replace(taught, targets=np.tensordot(shares, each, 1))
    return Stack(members, shares, taught, noise + 1e-12, with_trees, centre, scale)


def _squares(shares: Floats, errors: Floats) -> Floats:
    return np.square(np.tensordot(shares, errors, 1)).sum(axis=1)


def best_shares(errors: Floats, design: SamplingDesign) -> Floats:
    """Shares that minimise the error, pulled towards equal ones where the rows cannot tell.

    `errors` is models by rows by outputs.
    """
    loss = np.einsum("ano,bno,n->ab", errors, errors, design.weights)
    best = errors[np.diag(loss).argmin()]
    noise = max(design.variance_of_mean(best).sum(), np.diag(loss).min() / design.effective_rows)
    loss += (SETTINGS.pull_to_equal_shares * noise + 1e-14) * np.eye(len(loss))
    loss /= np.diag(loss).min()
    # Minimising a quadratic form over the simplex is a non-negative least squares problem.
    root = np.linalg.cholesky(loss + 1e-9 * np.diag(np.diag(loss))).T
    shares = optimize.nnls(np.vstack([root, np.ones(len(root))]), np.r_[np.zeros(len(root)), 1])[0]
    shares[shares < min(SETTINGS.smallest_share * shares.sum(), shares.max())] = 0
    return shares / shares.sum()
