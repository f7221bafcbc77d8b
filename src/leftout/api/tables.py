"""From a sample to the table that learners train on."""

from dataclasses import replace

import numpy as np

from leftout.arrays import Booleans
from leftout.data.encoding import Encoded, encode
from leftout.data.sample import Column, Sample, Subgroups
from leftout.learners.protocol import Training

_NO_FEATURE = ("outcome", "weights", "clusters", "dropped")


def training_table(
    sample: Sample, expected: Booleans, subgroups: Subgroups | None, *, with_frame: bool
) -> Training:
    """A reduced mean must know the subgroup even when the left-out columns define it."""
    columns, targets, offset = list(sample.columns), sample.outcome.targets, 0.0
    if subgroups is not None:
        codes = np.where(subgroups.codes < 0, np.nan, subgroups.codes)
        columns.append(Column(subgroups.name, codes, subgroups.labels))
        expected = np.pad(expected, [(0, 0), (0, 1)])
    if not sample.outcome.classes and abs(targets.mean()) > 100 * targets.std():
        # Predictions are held in single precision, which such an offset would use up.
        offset = float(targets.mean())
    inputs = _with_frame(encode(columns), sample, subgroups) if with_frame else encode(columns)
    outcome_type, rows = sample.outcome.type, len(targets)
    return Training(inputs, targets - offset, outcome_type, sample.design, expected, rows, offset)


def _with_frame(inputs: Encoded, sample: Sample, subgroups: Subgroups | None) -> Encoded:
    """A column that was set aside keeps its place in the frame, and is always left out."""
    position = {column.name: at for at, column in enumerate(sample.columns)}
    names = [one.name for one in sample.readings if one.role not in _NO_FEATURE]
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
