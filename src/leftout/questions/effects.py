"""In which direction each column acts: its slope, and its curve."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from leftout.arrays import Floats, Integers
from leftout.data.columns.column import Column
from leftout.data.sample import Sample
from leftout.errors import InputError, require_choice
from leftout.estimand.measures import measure_name
from leftout.estimand.question import question_about
from leftout.estimand.request import Request, positions_in
from leftout.inference.ratios import LogRatios
from leftout.inference.slopes import LeastSquares, PartiallyLinear
from leftout.learners.crossfit import CrossFit
from leftout.learners.workers import Workers
from leftout.notices import Cause, Notice
from leftout.questions.checks import full_predictions, some_rows
from leftout.questions.curves import (
    Curves,
    curves_from,
    has_horizons,
    target_labels,
)
from leftout.questions.limits import require_narrow
from leftout.questions.partially_linear import Subject, at_reference, reference_level, regressions
from leftout.questions.ratios import linear_predictors, ratio_of, ratio_regressions
from leftout.questions.record import diagnostics_of, settings_of
from leftout.questions.redundancy import named_set, redundant_with
from leftout.questions.units import Per, references_of, units_of
from leftout.regression.splines import ColumnBasis, level_basis, line_basis
from leftout.results.effects import Effects, Slope


class Asked(NamedTuple):
    positions: list[int]
    ratio: str
    """What the effects are ratios of. Empty for differences."""
    units: dict[int, Per]
    references: dict[int, float]


def check_effects(fit: CrossFit, columns: Any, scale: str, per: Any, reference: Any) -> Asked:
    """Read the arguments, and refuse wrong ones, without training."""
    require_choice("scale", scale, ("difference", "ratio"))
    positions, ratio = (
        _asked(fit, columns),
        ratio_of(fit.sample.outcome) if scale == "ratio" else "",
    )
    references = references_of(fit.sample, reference, fit.plan.settings.findings.curves.fewest_rows)
    return Asked(positions, ratio, units_of(fit.sample, positions, per), references)


def effects_of(
    fit: CrossFit, columns: Any, scale: str = "difference", per: Any = None, reference: Any = None
) -> Effects:
    sample, asked = fit.sample, check_effects(fit, columns, scale, per, reference)
    positions = asked.positions
    request = Request({sample.columns[at].name: (at,) for at in positions})
    measure = measure_name(None, sample.outcome.type)
    question = question_about(sample, request.groups, "conditional", measure, fit.plan.seed)
    fit.require_room(question, 1)
    with fit.working() as workers:
        full = full_predictions(fit, workers.part(0.2))
        slopes, curves = _fitted(fit, asked, list(request.groups.values()), workers.part(0.7))
        without_curve = [at for at, own in zip(positions, curves, strict=True) if own is None]
        if sets := _sets_of(fit, without_curve, full.held_out[0].mean(axis=0, dtype=float)):
            shared_slopes, shared_curves = _fitted(fit, asked, sets, workers.part(0.1))
            slopes, curves = slopes + shared_slopes, curves + shared_curves

    explained = full.evaluate(question.measure, fit.population, 0)[0]
    settings = settings_of(fit, request, "effects", question) | {"ratio": asked.ratio}
    names = [column.name for column in sample.columns]
    fewest = fit.plan.settings.findings.curves.fewest_rows
    rare = {names[at]: _rare_values(sample.columns[at], fewest) for at in positions}
    slopes = [_withheld(one, rare.get(one.term, set())) for one in slopes]
    notices = [Notice.of(Cause.RARE_VALUES, [name], fewest=fewest) for name in rare if rare[name]]
    redundant = {at: redundant_with(fit, at) for at in positions}
    return Effects(
        tuple(slopes),
        tuple(curve for own in curves for curve in own or ()),
        sample.design.degrees_of_freedom,
        diagnostics_of(sample, None, measure, explained, settings, notices),
        {names[at]: tuple(names[one] for one in own) for at, own in redundant.items() if own},
        tuple(names[at] for at in without_curve),
    )


def _asked(fit: CrossFit, columns: Any) -> list[int]:
    if columns is None:
        require_narrow(fit, "The effects of all columns", "Name some columns")
        return list(range(len(fit.sample.columns)))
    if not (positions := positions_in(fit.sample, columns, "columns")):
        raise InputError("columns is empty. Name a column, or omit it for all of them.")
    return list(dict.fromkeys(positions))


def _rare_values(column: Column, fewest: int) -> set[str]:
    """The levels that so few rows have. An empty name stands for a number that so few vary in."""
    values, counts = np.unique(column.values[~np.isnan(column.values)], return_counts=True)
    if column.levels is not None:
        return {column.levels[int(code)] for code in values[counts < fewest]}
    return {""} if 0 < counts.sum() - counts.max(initial=0) < fewest else set()


def _withheld(slope: Slope, rare: set[str]) -> Slope:
    """A slope that rests on a few rows would reveal their outcomes to any reader."""
    is_rare = not rare.isdisjoint(slope.compared or [""])
    return slope._replace(estimate=np.nan, std_error=np.nan) if is_rare else slope


def _sets_of(fit: CrossFit, columns: Sequence[int], predicted: Floats) -> list[Subject]:
    """The sets that hold these columns, each led by the column that matters most in it."""
    sets = {tuple(sorted([column, *redundant_with(fit, column)])) for column in columns}
    return [named_set(fit, own, predicted)[1] for own in sorted(sets) if len(own) > 1]


def _fitted(
    fit: CrossFit, asked: Asked, subjects: Sequence[Subject], workers: Workers
) -> tuple[list[Slope], list[Curves | None]]:
    rows: Integers = np.arange(len(fit.sample.design))
    predict, regress = (
        (linear_predictors, ratio_regressions) if asked.ratio else (at_reference, regressions)
    )
    references = predict(fit, subjects, rows, workers)
    model = regress(fit, subjects, rows, references)
    slopes = list(_slopes(fit.sample, subjects, asked, model))
    if len(rows) > (most_rows := fit.plan.settings.findings.curves.most_rows):
        rows = some_rows(len(rows), most_rows)
        model = regress(fit, subjects, rows, references[:, rows])
    return slopes, curves_from(fit, dict(enumerate(subjects)), rows, model, asked.references)


def _slopes(
    sample: Sample, subjects: Sequence[Subject], asked: Asked, model: PartiallyLinear
) -> Iterator[Slope]:
    columns, pers = (
        [sample.columns[own[0]] for own in subjects],
        [asked.units.get(own[0]) for own in subjects],
    )
    cells = [
        one.values if per is None else per.of(one.values)
        for one, per in zip(columns, pers, strict=True)
    ]
    bases = [
        (line_basis if per else level_basis)(own) for own, per in zip(cells, pers, strict=True)
    ]

    def functions(term: int, rows: Integers) -> Floats:
        return bases[term](cells[term][rows])

    for term, regression in enumerate(model.fit(functions, range(len(subjects)))):
        others = tuple(sample.columns[at].name for at in subjects[term][1:])
        chosen = asked.references.get(subjects[term][0])
        for slope in _slopes_of(sample, columns[term], pers[term], chosen, bases[term], regression):
            yield slope._replace(shared_with=others)


def _slopes_of(
    sample: Sample,
    column: Column,
    per: Per | None,
    chosen: float | None,
    basis: ColumnBasis,
    regression: LeastSquares,
) -> Iterator[Slope]:
    """A number's slope, or each level's difference from the reference, for each target."""
    compared: Sequence[tuple[str, ...]] = [()]
    labels = target_labels(sample, regression.n_outputs)
    if per is None:
        assert column.levels is not None
        reference = reference_level(column, chosen)
        others = basis.points[basis.points != reference]
        compared = [(column.levels[int(at)], column.levels[int(reference[0])]) for at in others]
        words = [
            (" / " if isinstance(regression, LogRatios) else " - ").join(pair) for pair in compared
        ]
        estimate, error, _ = regression.contrasts(basis(others) - basis(reference))
    else:
        words = [per.words]
        estimate = error = np.full((1, len(labels)), np.nan)
        if len(basis.knots):
            rise = regression.contrasts(np.diff(basis(basis.knots), axis=0))
            run = np.ptp(basis.knots)
            estimate, error = rise.estimate / run, rise.std_error / run
    preposition = "at horizon" if has_horizons(sample) else "for"
    for at, contrast in enumerate(words):
        for target, label in enumerate(labels):
            described = f"{contrast}, {preposition} {label}" if label else contrast
            numbers = float(estimate[at, target]), float(error[at, target])
            yield Slope(column.name, described, *numbers, compared[at])
