"""Tidy tables as rounded, headed rows of text."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from leftout.results.options import TableOptions
from leftout.results.ranking import Ranking
from leftout.results.section import Row, RowGroup, Table
from leftout.results.text import wording
from leftout.results.text.formatting import Rounded, format_p, listed, rounded
from leftout.results.view import View

MISSINGNESS_NOTE = "mostly missingness"
_TARGETS_ACROSS = 3


def rounded_rows(rows: pd.DataFrame) -> list[Rounded]:
    numbers = rows[["estimate", "conf_low", "conf_high"]].to_numpy(float)
    largest = float(pd.Series(abs(numbers).ravel()).max())
    return [rounded(estimate, low, high, largest) for estimate, low, high in numbers.tolist()]


def estimates_table(view: View, shown: Ranking, notes: Sequence[str] = ()) -> Table:
    """Possible ranks are shown if the rows have them."""
    rows = shown.rows
    numbers = rounded_rows(rows)
    cells = {"group" if shown.is_tree else "term": rows["name"].tolist()}
    cells["estimate"] = [one.estimate for one in numbers]
    if view.is_symmetric:
        cells["std. error"] = _errors(rows["std_error"], view)
    cells |= _interval_and_p(rows, numbers, view.options)
    if view.record.outcome_type == "effect" and not view.estimates.signed:
        roots = rows[["estimate", "conf_low", "conf_high"]].clip(lower=0) ** 0.5
        cells["root"] = list(map(str, rounded_rows(roots)))
    if "subset_error" in rows:
        cells["subset error"] = _errors(rows["subset_error"], view)
    if "missing_information" in rows:
        cells["missing information"] = [f"{share:.0%}" for share in rows["missing_information"]]
    if "rank_low" in rows:
        cells["possible ranks"] = list(map(_span, rows["rank_low"], rows["rank_high"]))
    lines = pd.Series(
        [
            Row(own, int(row.depth), _note(row, view, shown.is_tree))
            for own, row in zip(zip(*cells.values(), strict=True), rows.itertuples(), strict=True)
        ],
        rows.index,
    )
    groups = [
        RowGroup(view.family_heading(family), lines[own.index].tolist())
        for family, own in shown.by_family()
    ]
    return Table(tuple(cells), groups, notes=notes, repeats_plot=True)


def target_tables(view: View, shown: Ranking) -> list[Table]:
    """Horizons or classes side by side, as many in a table as a line has room for."""
    rows, families = shown.rows, shown.families
    cells = pd.Series(starred(rows, view), rows.index)
    tables = []
    for start in range(0, len(view.estimates.targets), _TARGETS_ACROSS):
        targets, groups = view.estimates.targets[start : start + _TARGETS_ACROSS], []
        for family, own in shown.by_family():
            if family.target is None:
                columns = [
                    cells[rows["family"] == at]
                    for at, other in enumerate(families)
                    if other.subgroup == family.subgroup and other.target in targets
                ]
                lines = zip(own["name"], own["depth"], *columns, strict=True)
                heading = view.family_name(family) or (
                    "All rows" if view.estimates.subgroups else ""
                )
                groups.append(
                    RowGroup(heading, [Row((name, *rest), depth) for name, depth, *rest in lines])
                )
        header = ("term", *(wording.target_name(view.record, target) for target in targets))
        tables.append(Table(header, groups, text_columns=len(header)))
    notes = [f"Estimate ({view.options.interval_name}); {signs(view, shown)}."]
    return [*tables[:-1], replace(tables[-1], notes=notes)]


def starred(rows: pd.DataFrame, view: View, space: str = "") -> list[str]:
    """Each estimate and interval in one piece, with the `signs` that apply."""
    return [
        f"{numbers}{space + '*' if row.found else ''}{space + '†' if row.marks else ''}"
        for numbers, row in zip(rounded_rows(rows), rows.itertuples(), strict=True)
    ]


def signs(view: View, shown: Ranking) -> str:
    adjusted = "" if view.options.adjust == "none" else "adjusted "
    star = f"* {adjusted}p < {1 - view.options.level:.3g}"
    reasons = {reason for marks in shown.rows["marks"] for reason in marks}
    if not reasons:
        return star
    return f"{star}; † {reasons.pop() if len(reasons) == 1 else 'may be inaccurate'}"


def differences_table(
    rows: pd.DataFrame, options: TableOptions, headings: Sequence[str], notes: Sequence[str] = ()
) -> Table:
    """`headings` has an entry for each row."""
    numbers = rounded_rows(rows)
    cells = {"term": rows["term"].tolist(), "difference": [one.estimate for one in numbers]}
    cells |= _interval_and_p(rows, numbers, options)
    groups: dict[str, list[Row]] = {}
    for heading, own in zip(headings, zip(*cells.values(), strict=True), strict=True):
        groups.setdefault(heading, []).append(Row(own))
    return Table(tuple(cells), [RowGroup(*group) for group in groups.items()], notes=notes)


def ranks_table(view: View, ranked: Ranking) -> Table:
    groups = [
        RowGroup(
            view.family_heading(family),
            [
                Row((row.name, f"{row.rank:.0f}", _span(row.rank_low, row.rank_high)))
                for row in rows.dropna(subset="rank").itertuples()
            ],
        )
        for family, rows in ranked.by_family()
    ]
    return Table(("term", "rank", f"{view.options.percent} interval"), groups)


def _interval_and_p(
    rows: pd.DataFrame, numbers: Sequence[Rounded], options: TableOptions
) -> dict[str, list[str]]:
    cells = {
        f"{options.percent} interval": [one.interval for one in numbers],
        "p": [format_p(p_value) for p_value in rows["p_value"]],
    }
    if options.adjust != "none":
        cells["adjusted p"] = [format_p(p_value) for p_value in rows["p_adjusted"]]
    return cells


def _errors(errors: pd.Series, view: View) -> list[str]:
    largest = float(view.ranking.rows["conf_high"].abs().max())
    return [rounded(error, 0, error, largest).high for error in errors]


def _note(row: pd.Series, view: View, is_tree: bool) -> str:
    notes = ["together"] if row.is_set else ["alone"] if row.depth and not is_tree else []
    if row.is_set and row.line not in view.ranking.overall["above"].to_numpy():
        notes = [f"{listed([view.names.of(column) for column in row.columns], most=6)} together"]
    notes += [MISSINGNESS_NOTE] if row.is_missingness else []
    return "; ".join([*notes, *row.marks])


def _span(low: float, high: float) -> str:
    if pd.isna(low):
        return ""
    return f"{low:.0f}" if low == high else f"{low:.0f} to {high:.0f}"
