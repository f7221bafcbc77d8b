"""A column's curve, from the same partially linear regression as its slope, on a spline basis."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from leftout.arrays import Floats, Integers
from leftout.data.outcomes.outcome import TargetKind
from leftout.data.sample import Sample
from leftout.estimand.dependence import unexplained_by
from leftout.inference.slopes import Contrasts, LeastSquares, PartiallyLinear
from leftout.learners.crossfit import CrossFit
from leftout.learners.workers import Workers
from leftout.questions.checks import some_rows
from leftout.questions.partially_linear import (
    Subject,
    at_reference,
    line_and_ranks,
    reference_level,
    regressions,
)
from leftout.questions.redundancy import redundant_with
from leftout.regression.splines import ColumnBasis, level_basis, places_on, spline_basis
from leftout.results.curves import Curve
from leftout.settings.findings import CurveSettings

_ROWS_FOR_RECODINGS = 2000

Curves = tuple[Curve, ...]
"""One for each of the outcome's targets, or none where too few rows differ in the column."""


def curves_from(
    fit: CrossFit,
    subjects: Mapping[int, Subject],
    rows: Integers,
    model: PartiallyLinear,
    references: Mapping[int, float],
) -> list[Curves | None]:
    """For some of the terms of a `model` on these rows. None is for a redundant column."""
    settings = fit.plan.settings.findings.curves
    columns = {term: fit.sample.columns[own[0]] for term, own in subjects.items()}
    cells = {term: column.values[rows] for term, column in columns.items()}
    bases = {
        term: spline_basis(own, settings) if columns[term].levels is None else level_basis(own)
        for term, own in cells.items()
    }
    curves: dict[int, Curves | None] = dict.fromkeys(subjects)
    best = dict.fromkeys(subjects, np.inf)
    # Where there is little noise, a coarse spline would miss a corner by more than its band.
    for halvings in range(1, settings.refinements + 2):
        finer = {}
        fitted = model.fit(partial(_evaluated, bases, cells), list(bases))
        for (term, basis), regression in zip(bases.items(), fitted, strict=True):
            criterion = regression.information_criterion(settings.price_of_a_knot)
            if criterion >= best[term]:
                continue
            best[term], in_order = criterion, cells[term][regression.rows]
            curves[term] = _curves(
                fit, subjects[term], basis, in_order, regression, references.get(subjects[term][0])
            )
            if basis.has_tails and _is_sharp(curves[term], settings):
                finer[term] = spline_basis(cells[term], settings, halvings)
        if not (bases := finer):
            break
    return list(curves.values())


def leading_curves(fit: CrossFit, subjects: Sequence[Subject], workers: Workers) -> Curves:
    """For a report. Each is fitted once for a fit, and apart from the others."""
    known: dict[Subject, Curves] = fit.once("leading curves", dict)
    if new := [own for own in subjects if own not in known]:
        most_rows = fit.plan.settings.findings.curves.rows_for_leading
        rows = some_rows(len(fit.sample.design), most_rows)
        model = regressions(fit, new, rows, at_reference(fit, new, rows, workers))
        for term, subject in enumerate(new):
            known[subject] = curves_from(fit, {term: subject}, rows, model, {})[0] or ()
    return tuple(curve for own in subjects for curve in known[own])


def target_labels(sample: Sample, n_outputs: int) -> Sequence[str]:
    """A hazard ratio is one for all horizons."""
    labels = sample.outcome.target_labels if n_outputs > 1 else [""]
    return [label if isinstance(label, str) else f"{label:.12g}" for label in labels]


def has_horizons(sample: Sample) -> bool:
    return sample.outcome.target_kind is TargetKind.HORIZONS


def _is_sharp(curves: Curves | None, settings: CurveSettings) -> bool:
    """Whether a curve rises so far above its noise that a corner could show."""
    return any(
        abs(effect) > settings.z_for_refinement * error
        for curve in curves or ()
        for effect, error in zip(curve.effects, curve.std_errors, strict=True)
    )


def _evaluated(
    bases: dict[int, ColumnBasis], cells: dict[int, Floats], term: int, rows: Integers
) -> Floats:
    return bases[term](cells[term][rows])


def _curves(
    fit: CrossFit,
    subject: Subject,
    basis: ColumnBasis,
    cells: Floats,
    regression: LeastSquares,
    chosen: float | None,
) -> Curves | None:
    sample, settings = fit.sample, fit.plan.settings.findings.curves
    column = sample.columns[subject[0]]
    places = places_on(basis, cells, settings)
    if len(places) < 2:
        return ()
    if _recodes_another(fit, subject):
        return None
    if column.levels is not None:
        reference = reference_level(column, chosen)
        effects = regression.contrasts(basis(places) - basis(reference))
    elif regression.own_variance(line_and_ranks(cells)).min() < settings.least_own_variance:
        return None
    else:
        told = _told_apart(basis, cells, regression, settings)
        effects = regression.centred(basis(places), told)
    shown = effects.own_variance >= settings.least_own_variance
    if shown.sum() < 2:
        return None
    return _by_target(
        sample, subject, basis, places[shown], Contrasts(*(x[shown] for x in effects))
    )


def _by_target(
    sample: Sample, subject: Subject, basis: ColumnBasis, places: Floats, effects: Contrasts
) -> Curves:
    column, *others = (sample.columns[at] for at in subject)
    levels = column.levels
    values = places.tolist() if levels is None else [levels[int(code)] for code in places]
    return tuple(
        Curve(
            term=column.name,
            outcome_class=label,
            values=tuple(values),
            effects=tuple(effects.estimate[:, target].tolist()),
            is_date=column.name in sample.dates,
            std_errors=tuple(effects.std_error[:, target].tolist()),
            degrees_of_freedom=float(sample.design.degrees_of_freedom),
            is_point=tuple(np.isin(places, basis.points).tolist()),
            shared_with=tuple(one.name for one in others),
            target_kind="horizon" if has_horizons(sample) else "class",
        )
        for target, label in enumerate(target_labels(sample, effects.estimate.shape[1]))
    )


def _told_apart(
    basis: ColumnBasis, cells: Floats, regression: LeastSquares, settings: CurveSettings
) -> Floats:
    """One for the rows over which a curve is centred.

    Another column may tell just which rows are at a point, as a plan does for a count of zero.
    That point then cannot be compared with the other values.
    """
    at_point = cells[:, None] == basis.points
    determined = regression.own_variance(at_point) < settings.least_own_variance
    told = ~np.isnan(cells) & ~at_point[:, determined].any(axis=1)
    return np.asarray(told if told.any() else ~np.isnan(cells), dtype=float)


def _recodes_another(fit: CrossFit, subject: Subject) -> bool:
    """Whether the column is a function of one that is held fixed, as an age group is of age.

    Smooth controls leave some of a step's variance, so the regression alone would not notice.
    """
    columns, settings = fit.sample.columns, fit.plan.settings.findings.curves
    others = [at for at in redundant_with(fit, subject[0]) if at not in subject]
    if not others:
        return False
    column = columns[subject[0]]
    rows = np.flatnonzero(~np.isnan(column.values))
    rows = rows[some_rows(len(rows), _ROWS_FOR_RECODINGS)]
    cells = column.values[rows]
    targets = line_and_ranks(cells) if column.levels is None else level_basis(cells)(cells)
    unexplained = (unexplained_by(columns[at].values[rows], targets) for at in others)
    return any(share < settings.least_own_variance for share in unexplained)
