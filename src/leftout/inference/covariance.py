"""One covariance for all terms in all populations, from which every interval follows."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg

from leftout.arrays import Floats
from leftout.estimand.contrast import Contrast
from leftout.estimand.population import chunks, cluster_sums
from leftout.inference.estimates import Estimates
from leftout.inference.estimation import Assessment

_CHUNK_CELLS = 2**22


def gather(
    terms: tuple[str, ...],
    subgroups: tuple[str, ...],
    contrast: Contrast,
    assessments: Sequence[Assessment],
) -> Estimates:
    """Join the overall assessment and those of the subgroups, and let go of the rows."""
    covariance, plain_error = _joint_covariance(contrast, assessments)
    plug_ins = [one.plug_in for one in assessments if one.plug_in is not None]
    sampled = [one.subset_covariance for one in assessments if one.subset_covariance is not None]
    scores = [one.score for one in assessments if one.score is not None]
    return Estimates(
        terms,
        subgroups,
        np.concatenate([one.estimate for one in assessments]),
        covariance,
        plain_error,
        np.repeat([float(one.population.degrees_of_freedom) for one in assessments], len(terms)),
        plug_in=np.concatenate(plug_ins) if plug_ins else None,
        score=np.concatenate(scores) if scores else None,
        subset_error=np.sqrt(np.concatenate([np.diag(one) for one in sampled]))
        if sampled
        else None,
    )


def _joint_covariance(
    contrast: Contrast, assessments: Sequence[Assessment]
) -> tuple[Floats, Floats]:
    """The robust covariance of all terms in all populations, and their plain standard errors."""
    first = assessments[0]
    clusters, size = first.population.clusters, len(assessments) * len(first.estimate)
    sampling = np.zeros((size, size))
    step = max(1, _CHUNK_CELLS // max(size, len(first.influence)))
    for rows in chunks(first.influence.shape[1], clusters, step):
        pulls = np.vstack(
            [
                (contrast.matrix @ one.influence[:, rows])
                * one.population.weights[rows]
                * np.sqrt(one.population.small_sample_factor)
                for one in assessments
            ]
        )
        sums = cluster_sums(pulls.T, None if clusters is None else clusters[rows])
        sampling += sums.T @ sums
    plain = np.sqrt(np.diag(sampling))
    each = zip(assessments, plain.reshape(len(assessments), -1), strict=True)
    return sampling + linalg.block_diag(*(one.extra_covariance(own) for one, own in each)), plain
