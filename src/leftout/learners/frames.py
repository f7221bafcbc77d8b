"""The inputs that learners train on, with the user's own columns where an estimator needs them."""

from dataclasses import replace

import numpy as np

from leftout.data.columns.column import Column
from leftout.data.columns.encoding import Encoded
from leftout.data.sample import Sample, Subgroups


def training_inputs(sample: Sample, subgroups: Subgroups | None, *, with_frame: bool) -> Encoded:
    """The sample's inputs, followed by those of the subgroup, which is one more column."""
    schema = sample.schema
    if subgroups is None:
        return schema.encode(with_frame=with_frame)
    codes = np.where(subgroups.codes < 0, np.nan, subgroups.codes)
    subgroup = Column(subgroups.name, codes, subgroups.labels)
    inputs = schema.encoder.followed_by(subgroup)([*schema.columns, subgroup])
    if not with_frame:
        return inputs
    frame = schema.frame()
    for code, label in enumerate(subgroups.labels):
        frame[f"subgroup {label}"] = (subgroups.codes == code).astype(float)
    owner = np.r_[schema.frame_owner, [len(sample.columns)] * len(subgroups.labels)]
    return replace(inputs, frame=frame, frame_owner=owner)
