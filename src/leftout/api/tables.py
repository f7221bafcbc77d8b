"""From a sample to the table that learners train on."""

from dataclasses import replace

import numpy as np

from leftout.arrays import Booleans
from leftout.data.encoding import Encoded, encode
from leftout.data.sample import Column, Sample, Subgroups
from leftout.learners.protocol import Training
from leftout.regression.links import Link

_IN_THE_FRAME = ("numeric", "factor", "date", "set aside")


def training_table(
    sample: Sample, expected: Booleans, subgroups: Subgroups | None, *, with_frame: bool
) -> Training:
    """A reduced mean must know the subgroup even when the left-out columns define it."""
    columns, targets, offset = list(sample.columns), sample.outcome.targets, 0.0
    if subgroups is not None:
        codes = np.where(subgroups.codes < 0, np.nan, subgroups.codes)
        columns.append(Column(subgroups.name, codes, subgroups.labels))
        expected = np.pad(expected, [(0, 0), (0, 1)])
    if sample.outcome.type == "continuous" and abs(targets.mean()) > 100 * targets.std():
        # Predictions are held in single precision, which such an offset would use up.
        offset = float(targets.mean())
    inputs = _with_frame(encode(columns), sample, subgroups) if with_frame else encode(columns)
    follow_up, link = sample.outcome.follow_up, link_of(sample)
    follow_up = follow_up if follow_up and follow_up.lost.any() else None
    return Training(
        inputs, targets - offset, link, sample.design, expected, len(targets), offset, follow_up
    )


def link_of(sample: Sample) -> Link:
    """A risk that is known for every row is a binary outcome. Pseudo-outcomes are numbers."""
    outcome = sample.outcome
    known = outcome.type == "risk" and outcome.follow_up and not outcome.follow_up.lost.any()
    if outcome.classes or known:
        return Link.LOGIT
    return Link.LOG if outcome.type == "count" else Link.IDENTITY


def _with_frame(inputs: Encoded, sample: Sample, subgroups: Subgroups | None) -> Encoded:
    """A column that was set aside keeps its place in the frame, and is always left out."""
    position = {column.name: at for at, column in enumerate(sample.columns)}
    names = [one.name for one in sample.readings if one.role in _IN_THE_FRAME]
    frame = sample.table.loc[sample.used, names]
    owner = [position.get(name, -1) for name in names]
    for column in sample.columns:
        if column.normal_range is not None:
            middle = np.mean(column.normal_range)
            frame[column.name] = np.where(np.isnan(column.values), middle, column.values)
    if subgroups is not None:
        for code, label in enumerate(subgroups.labels):
            frame[f"subgroup {label}"] = (subgroups.codes == code).astype(float)
            owner.append(len(position))
    return replace(inputs, frame=frame, frame_owner=np.array(owner))
