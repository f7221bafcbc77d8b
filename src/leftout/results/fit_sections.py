"""What a result knows about its fit, for the report: the leading curves, and the model checks."""

from functools import partial

from leftout.inference.intervals import pointwise_quantile
from leftout.results import tables
from leftout.results.checks import Baseline, ModelChecks
from leftout.results.section import Block, Plot, Section, Table
from leftout.results.text import curves, wording
from leftout.results.text.formatting import Rounded, rounded
from leftout.results.view import View

_BASELINES = {
    "fit": "This fit",
    "linear": "A linear model",
    "Cox": "A Cox model",
    "boosted trees": "Boosted trees",
}


def sections(view: View, checks: ModelChecks | None, with_curves: bool) -> list[Section]:
    with_curves &= not view.is_unranked
    found = [_curves(view, checks)] if with_curves and checks and checks.curves else []
    # A validation has checks of its own.
    if view.estimates.evidence is not None and not view.estimates.signed:
        found.append(_checks(view, checks))
    return found


def _curves(view: View, checks: ModelChecks) -> Section:
    from leftout.results.plots.panels import Panels

    labelled = view.names.curves(checks.curves)
    panels = partial(Panels, labelled, view.diagnostics, svg=True, level=view.options.level)
    caption = curves.curves_caption(checks.curves, view.options.percent)
    has_bands = any(curve.std_errors for curve in checks.curves)
    return Section(
        "In which direction the leading columns act",
        [Plot(panels, caption, partial(panels, most_across=1))],
        reading=curves.READING[:1],
        methods=curves.METHODS if has_bands else (),
        references=curves.REFERENCES if has_bands else (),
    )


def _checks(view: View, checks: ModelChecks | None) -> Section:
    from leftout.results.plots.panels import Calibration

    record = view.record
    rows = "the rows that it was fitted to" if record.folds == 1 else "held-out rows"
    introduction = [f"With all columns, on {rows}.", record.chosen_measure.scale_note]
    if alias := record.chosen_measure.alias(record.outcome_type):
        introduction.append(f"For this outcome, {record.chosen_measure.label} is the {alias}.")
    blocks: list[Block] = [_predictiveness(view)]
    if checks and len(checks.baselines) > 1:
        blocks.append(_baselines(view, checks))
    if checks and len(checks.calibration) > 1:
        caption = (
            "Calibration: the rows in equal parts by their held-out prediction, with 95% "
            "intervals. Predictions that can be taken at face value lie on the line."
        )
        blocks.append(Plot(partial(Calibration, checks.calibration, view.diagnostics), caption))
    what = "effect" if record.outcome_type == "effect" else "outcome"
    return Section(f"How well the {what} is predicted", blocks, introduction=introduction)


def _predictiveness(view: View) -> Table:
    table = tables.predictiveness_table(
        view.estimates, view.options.level, view.record.chosen_measure
    )
    full, rows = table[table["term"].isna()], []
    for family, row in zip(view.estimates.families, full.itertuples(), strict=True):
        numbers = rounded(row.estimate, row.conf_low, row.conf_high)
        rows.append((view.family_heading(family) or "All rows", numbers.estimate, numbers.interval))
    measure = wording.measure_of(view.diagnostics).label
    return Table.of(("", measure, f"{view.options.percent} interval"), rows)


def _baselines(view: View, checks: ModelChecks) -> Table:
    quantile = float(pointwise_quantile(view.options.level, view.estimates.degrees_of_freedom[0]))

    def around(value: float, error: float) -> Rounded:
        return rounded(value, value - quantile * error, value + quantile * error)

    def cells(model: Baseline) -> tuple[str, ...]:
        difference = around(model.difference, model.difference_error)
        compared = ("", "") if model.model == "fit" else (difference.estimate, difference.interval)
        own = around(model.predictiveness, checks.baselines[0].std_error)
        return _BASELINES[model.model], own.estimate, *compared

    rows = "on the same folds"
    if checks.rows_compared < view.diagnostics.rows_used:
        rows += f", in {checks.rows_compared:,} random rows"
    measure = wording.measure_of(view.diagnostics).label
    header = (rows, measure, "difference from this fit", f"{view.options.percent} interval")
    return Table.of(header, map(cells, checks.baselines))
