"""Reasons to doubt a result, in plain words, each with what to do about it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse.csgraph import connected_components

from leftout.data.encoding import Encoded, Role
from leftout.data.phrases import quoted
from leftout.data.sample import Sample
from leftout.inference.estimates import Estimates
from leftout.inference.estimation import Assessment

if TYPE_CHECKING:
    from leftout.api.options import Options

POOR_FIT = "The fit is poor or still improving"
_FEWEST_EVENTS = 50
_FEWEST_ROWS = 100
_NEAR_DUPLICATE = 0.97
_GIVEAWAY = 0.97
_SAMPLED_ROWS = 2000


def doubts_about(
    sample: Sample,
    options: "Options",
    design: Encoded,
    estimates: Estimates,
    assessments: Sequence[Assessment],
) -> list[str]:
    doubts = list(_giveaways(sample, design, assessments[0]))
    if options.folds == 1:
        doubts.append(
            "With folds=1 the fit is evaluated on its own training rows, so overfitting inflates "
            "the estimates and the intervals may not hold. Use it only to reproduce the paper."
        )
    if options.kind == "conditional":
        doubts += _near_duplicates(sample, design)
    terms, plain = np.array(estimates.terms), estimates.plain_error.reshape(len(assessments), -1)
    places = ["", *(f" in subgroup {label!r}" for label in estimates.subgroups)]
    for place, one, sampling in zip(places, assessments, plain, strict=True):
        errors = np.hypot(sampling, one.floor)
        doubts += scarce_data(sample, one, place)
        doubts += _poor_fit(sample, one, terms, errors, place)
        doubts += _seed_dependence(one, terms, errors, place)
    return doubts


def scarce_data(sample: Sample, assessment: Assessment, place: str = "") -> Iterator[str]:
    population = assessment.population
    inside = population.weights > 0
    if population.n_clusters and population.effective_clusters < min(15, population.n_clusters / 2):
        yield (
            f"A few clusters{place} hold most of the rows, so that the {population.n_clusters:,} "
            f"count as about {population.effective_clusters:.0f}. The intervals may be too "
            "narrow: repeat the analysis without the largest clusters."
        )
    weights = population.weights[inside]
    if sample.outcome.classes:
        codes = sample.outcome.values[inside].astype(int)
        present, masses = np.unique(codes), np.bincount(codes, np.square(weights))
        counts = np.round(np.bincount(codes, weights)[present] ** 2 / masses[present])
        if counts.min() < _FEWEST_EVENTS:
            rarest = sample.outcome.classes[present[counts.argmin()]]
            yield (
                f"There are too few events{place}: class {rarest!r} "
                f"{'counts as' if np.ptp(weights) else 'has'} {counts.min():.0f} rows, "
                f"and intervals need about {_FEWEST_EVENTS}. Collect more data, merge classes, or "
                "read the intervals as rough."
            )
        return
    squares = population.weights * np.square(population.targets - population.mean)[:, 0]
    if (rows := round(1 / np.square(weights).sum())) < _FEWEST_ROWS:
        yield (
            f"There are {'in effect ' * bool(np.ptp(weights))}only {rows} rows{place}, and "
            f"intervals need about {_FEWEST_ROWS}. Collect more data, or read them as rough."
        )
    elif (share := np.sort(squares)[-3:].sum() / squares.sum()) > 0.15 + 25 / inside.sum():
        yield (
            f"Three rows{place} hold {share:.0%} of the outcome's variance, so the intervals may "
            "be too narrow. Check those values, or analyse a transformed outcome such as its log."
        )


def _poor_fit(
    sample: Sample, assessment: Assessment, terms: np.ndarray, errors: np.ndarray, place: str
) -> Iterator[str]:
    n_rows = np.count_nonzero(assessment.population.weights)
    if assessment.explained < 2 * assessment.explained_error:
        advice = (
            f"{n_rows:,} rows are too little data to learn from {len(sample.columns):,} columns "
            "unless a few stand out. Use fewer columns or more rows."
            if n_rows < 10 * len(sample.columns)
            else "Either nothing matters much, or there is too little data to learn what does."
        )
        yield (
            f"{POOR_FIT}{place}: held-out rows are predicted no better than by a constant. "
            f"{advice} Do not read estimates near zero as proof of no importance."
        )
    elif (missed := assessment.missed > errors).any():
        yield (
            f"{POOR_FIT}{place}: it misses structure that boosted trees or its best folds find, in "
            f"{quoted(terms[missed].tolist())}. The intervals are widened for this, but may still "
            "miss. Use more rows, or compare with another learner (learner= or --learner)."
        )
    elif (biased := assessment.allowance > 1.2 * errors).any():
        yield (
            f"{POOR_FIT}{place}: for {quoted(terms[biased].tolist())}, training rows and held-out "
            "rows disagree by far more than the sampling error. The intervals are widened for "
            "this, but may still miss. More rows or fewer columns would help."
        )
    elif assessment.explained_overfit > max(0.1, assessment.explained / 2):
        yield (
            f"{POOR_FIT}{place}: it explains {assessment.explained:.0%} of the variance on "
            f"held-out rows, and {assessment.explained + assessment.explained_overfit:.0%} on "
            "training rows. Estimates may be too low. More rows or fewer columns would help."
        )


def _seed_dependence(
    assessment: Assessment, terms: np.ndarray, errors: np.ndarray, place: str
) -> Iterator[str]:
    repeats = len(assessment.by_repeat)
    if repeats == 1:
        return
    unstable = assessment.by_repeat.std(axis=0, ddof=1) / np.sqrt(repeats) > 0.75 * errors
    if unstable.any():
        yield (
            f"The result{place} depends on the seed for {quoted(terms[unstable].tolist())}. The "
            f"intervals allow for this; to steady it, use repeats={4 * repeats} (--repeats)."
        )


def _near_duplicates(sample: Sample, design: Encoded) -> Iterator[str]:
    count = len(sample.columns)
    design = design.only((design.role != Role.NOT_MEASURED) & (design.owner < count))
    values = design.completed(_sampled(design.n_rows))
    values -= values.mean(axis=0)
    values /= np.maximum(np.linalg.norm(values, axis=0), 1e-3)
    # A rare level or a lone outlier can make unrelated columns agree; they must agree on many rows.
    values *= np.square(np.square(values)).sum(axis=0) < 0.1
    alike = np.zeros((count, count), dtype=bool)
    for start in range(0, values.shape[1], 512):
        first, second = np.nonzero(
            np.abs(values[:, start : start + 512].T @ values) > _NEAR_DUPLICATE
        )
        alike[design.owner[start + first], design.owner[second]] = True
    family = connected_components(alike, directed=False)[1]
    groups = [set(group) for group in sample.groups.values()]
    reported = 0
    for label in np.flatnonzero(np.bincount(family) > 1):
        members = set(np.flatnonzero(family == label).tolist())
        if reported < 5 and any(group & members and members - group for group in groups):
            reported += 1
            names = [sample.columns[position].name for position in sorted(members)]
            yield (
                f"Columns {quoted(names)} are near-duplicates, so each hides the importance of the "
                "rest. Put them in one group (groups= or --group) to see what they add together."
            )


def _giveaways(sample: Sample, design: Encoded, overall: Assessment) -> Iterator[str]:
    rows = _sampled(design.n_rows)
    targets = overall.population.targets[rows]
    variance = targets.var(axis=0).sum()
    culprits = []
    # No column can explain much more than all of them do.
    for column in sample.columns if overall.explained > 0.8 else ():
        # Neighbours in the column's order have the same outcome when the column determines it.
        order = np.lexsort([np.random.default_rng(0).random(len(rows)), column.values[rows]])
        if (
            np.square(np.diff(targets[order], axis=0)).sum(axis=1).mean() / 2
            < (1 - _GIVEAWAY) * variance
        ):
            culprits.append(column.name)
    if culprits:
        yield (
            f"Column {quoted(culprits)} gives the outcome away, "
            "which leaves nothing for the others to add. If it was recorded after the outcome or "
            "derived from it, drop it (drop= or --drop)."
        )
    elif overall.explained > 0.99:
        yield (
            "The columns together give the outcome away: they explain over 99% of its variance, "
            "and intervals need some noise to hold. Drop any that were derived from the outcome."
        )


def _sampled(n_rows: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(n_rows)[:_SAMPLED_ROWS]
