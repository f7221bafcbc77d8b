"""What a learner is asked to do."""

from dataclasses import dataclass, replace

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.encoding import Encoded, encode
from leftout.data.sample import Column, Outcome, OutcomeType, Sample


@dataclass(frozen=True)
class Task:
    """Predict the targets from the design under each mask."""

    design: Encoded
    targets: Floats
    """Rows by outputs: the outcome, or one indicator for each of several classes."""
    outcome_type: OutcomeType
    masks: Booleans | None
    """Masks by columns; True is left out. None asks for a model of every possible mask."""
    weights: Floats
    clusters: Integers | None = None
    offset: float = 0.0
    """What was taken off the outcome to give the targets."""

    def clusters_of(self, rows: Integers) -> Integers | None:
        if self.clusters is None:
            return None
        return np.unique(self.clusters[rows], return_inverse=True)[1]

    def strata(self, rows: Integers) -> Integers:
        """The classes, which splits keep in balance."""
        if self.outcome_type == "continuous":
            return np.zeros(len(rows), dtype=int)
        return class_codes(self.targets[rows])


def plan_fits(sample: Sample, masks: Booleans) -> list[tuple[Task, list[Floats]]]:
    """Each task to learn, with the row weights of every population that it serves."""
    outcome = sample.outcome
    weights = np.ones(len(outcome.values)) if sample.weights is None else sample.weights
    targets, offset = targets_of(outcome), 0.0
    if outcome.type == "continuous" and abs(targets.mean()) > 100 * targets.std():
        # Predictions are held in single precision, which such an offset would use up.
        offset = float(targets.mean())
    task = Task(
        encode(sample.columns),
        targets - offset,
        outcome.type,
        masks,
        weights,
        sample.clusters,
        offset,
    )
    if (subgroups := sample.subgroups) is None:
        return [(task, [weights])]
    # A reduced mean must know the subgroup even when the left-out columns define it.
    codes = np.where(subgroups.codes < 0, np.nan, subgroups.codes)
    design = encode([*sample.columns, Column(subgroups.name, codes, subgroups.labels)])
    local = replace(task, design=design, masks=np.pad(masks, [(0, 0), (0, 1)]))
    inside = [weights * (subgroups.codes == code) for code in range(len(subgroups.labels))]
    return [(task, [weights]), (local, inside)]


def class_codes(targets: Floats) -> Integers:
    """The most probable class of each row."""
    return (targets[..., 0] > 0.5).astype(int) if targets.shape[-1] == 1 else targets.argmax(-1)


def targets_of(outcome: Outcome) -> Floats:
    if outcome.type == "multiclass":
        return np.eye(len(outcome.classes))[outcome.values.astype(int)]
    return np.asarray(outcome.values, dtype=float)[:, None]
