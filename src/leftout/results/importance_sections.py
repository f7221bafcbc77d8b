"""A result as a section: in brief for a printout or a notebook, and in full for the report."""

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from leftout.results import tables
from leftout.results.options import TableOptions
from leftout.results.ranking import Ranking
from leftout.results.section import Block, Folded, Heading, Plot, Section, Table
from leftout.results.text import citations, notes, question_methods, wording
from leftout.results.text.display import differences_table, estimates_table, target_tables
from leftout.results.text.findings import caveats, findings
from leftout.results.text.formatting import listed
from leftout.results.view import View

if TYPE_CHECKING:
    from leftout.results.plots.drawing import AxesDrawing

PLOT_KINDS = ("forest", "time", "qq")
_LEAST_TERMS, _MOST_TERMS, _MOST_ROWS = 15, 30, 90
_WHOLE_TREE = 25
_WHOLE_PLOT = 200
_MOST_LISTED_ROWS = 1000
_MOST_RANKED = 100
_QQ_FROM = 100
_MOST_DIFFERENCES = 20


def brief_section(view: View) -> Section:
    shown = _leading(view.ranking)
    table = _table(view, _without_targets(shown))
    if len(shown.rows) < len(view.ranking.rows):
        table = replace(table, notes=[f"{table.notes[0]} table() has them all.", *table.notes[1:]])
    return Section(
        wording.title(view.diagnostics),
        [table, *target_tables(view, shown)] if view.estimates.targets else [table],
        findings(view, view.ranking),
        wording.introduction(view.diagnostics),
        caveats=caveats(view, view.ranking),
    )


def report_section(view: View) -> Section:
    ranking = with_ranks(view) if _has_ranks(view) else view.ranking
    qualified = caveats(view, ranking)
    # Where every term could have any rank, the ranks only invite a reading that has no support.
    if "rank_low" in ranking.rows and not (ranking.rows["rank_low"] > 1).any():
        ranking = view.ranking
    shown = ranking.outline(_MOST_TERMS) if ranking.is_tree else _leading(ranking)
    if len(shown.overall) == 1:
        shown = _leading(ranking)
    blocks: list[Block] = [*_plots(view, shown), _table(view, _without_targets(shown))]
    if view.estimates.targets:
        summary = f"The table for each {view.target_noun}, with p-values"
        blocks += [*target_tables(view, shown), Folded(summary, [_table(view, shown)])]
    blocks += _group_members(view, shown) + whole_table(view, ranking, shown)
    blocks += _differences(view)
    methods = question_methods.sentences(view)
    return Section(
        wording.title(view.diagnostics),
        blocks,
        findings=findings(view, ranking),
        caveats=qualified,
        introduction=[
            *wording.introduction(view.diagnostics),
            wording.kind_of(view.diagnostics).meaning,
        ],
        reading=notes.how_to_read(view),
        methods=methods,
        references=citations.references_in(methods),
        short_title=wording.short_title(view.diagnostics),
    )


def paper_table(view: View) -> Table:
    return _table(view, view.ranking)


def whole_table(view: View, ranking: Ranking, shown: Ranking) -> list[Block]:
    if len(shown.rows) == len(ranking.rows):
        return []
    most = _MOST_LISTED_ROWS // len(ranking.families)
    count = len(ranking.overall)
    if count <= most:
        summary = f"All {count:,} {'groups' if ranking.is_tree else 'rows'}"
        return [Folded(summary, [estimates_table(view, ranking)])]
    longer = ranking.leading(most, most)
    summary = f"The leading {len(longer.overall):,} of {count:,} rows"
    return [Folded(summary, [estimates_table(view, longer, notes.folded_note(view, longer))])]


def with_ranks(view: View) -> Ranking:
    """A set is ranked in place of its terms, which get no rank."""
    with_sets, level = view.annotations.with_sets, view.options.level
    estimates = view.estimates if with_sets is None else with_sets
    ranks = tables.rank_table(estimates, level)[["term", "rank", "rank_low", "rank_high"]]
    ranks["family"], place = divmod(ranks.index, len(estimates.terms))
    ranks["is_set"] = place < len(view.annotations.sets)
    rows = view.ranking.rows.merge(ranks, how="left", on=["term", "family", "is_set"])
    return replace(view.ranking, rows=rows)


def drawing(view: View, kind: str | None, *, plug_in: bool, svg: bool) -> "AxesDrawing":
    # matplotlib takes half a second to import, which a table should not wait for.
    from leftout.results.plots.drawing import Stacked
    from leftout.results.plots.forest import Forest
    from leftout.results.plots.horizons import OverTime

    ranking, estimates = view.ranking, view.estimates
    over_time = estimates.target_kind == "horizon" and not (estimates.subgroups or plug_in)
    if kind == "time" or (kind is None and over_time and not ranking.is_tree):
        return OverTime(view, svg=svg)
    if kind == "qq":
        return _quantile_plot(view)
    is_long = len(ranking.overall) > (_WHOLE_TREE if ranking.is_tree else _WHOLE_PLOT)
    shown = _leading(ranking) if is_long else ranking
    if estimates.subgroups and estimates.targets:
        shown = _without_targets(shown)
    forest = Forest(view, shown, plug_in=plug_in, svg=svg)
    if kind is None and is_long and _has_quantile_plot(view):
        return Stacked(forest, _quantile_plot(view))
    return forest


def _has_ranks(view: View) -> bool:
    is_small = 1 < len(view.ranking.ranked) <= _MOST_RANKED
    do_compete = wording.kind_of(view.diagnostics).is_ranked and not view.is_unranked
    return is_small and do_compete and view.estimates.covariance.ndim == 2


def _has_quantile_plot(view: View) -> bool:
    """Nested groups have p-values that repeat each other, and untested columns have none."""
    is_tested = not (view.ranking.is_tree or view.record.unmeasured_terms)
    return is_tested and len(view.estimates.terms) >= _QQ_FROM


def _leading(ranking: Ranking) -> Ranking:
    if ranking.is_tree and len(ranking.overall) <= _WHOLE_TREE:
        return ranking
    most = min(max(_MOST_ROWS // len(ranking.families), 5), _MOST_TERMS)
    return ranking.leading(min(_LEAST_TERMS, most), most)


def _table(view: View, shown: Ranking) -> Table:
    return estimates_table(
        view, shown, [*notes.folded_note(view, shown), *notes.table_notes(view, shown)]
    )


def _without_targets(ranking: Ranking) -> Ranking:
    kept = [at for at, family in enumerate(ranking.families) if family.target is None]
    return ranking.of_families(kept)


def _quantile_plot(view: View) -> "AxesDrawing":
    from leftout.results.plots.quantiles import QuantilePlot

    overall = view.ranking.overall
    return QuantilePlot(overall["p_value"][~overall["is_set"]].to_numpy())


def _plots(view: View, shown: Ranking) -> list[Plot]:
    from leftout.results.plots.forest import PHONE, Forest
    from leftout.results.plots.horizons import OverTime

    estimates, intervals = view.estimates, f"{view.options.interval_name}s"
    has_horizons = estimates.target_kind == "horizon"
    if has_horizons or estimates.subgroups:
        shown = _without_targets(shown)
    order = "largest first within each group" if shown.is_tree else "largest first"
    order = "in the order given" if view.is_unranked else order
    averaged = ", averaged over the horizons" if has_horizons else ""
    plots = [
        Plot(
            lambda: Forest(view, shown, svg=True),
            f"Estimates with {intervals}{averaged}, {order}.",
            lambda: Forest(view, shown, svg=True, widths=PHONE),
        )
    ]
    if has_horizons and not shown.is_tree:
        caption = f"Importance at each horizon, with {intervals}. The lines only join the points."
        plots.append(Plot(lambda: OverTime(view, svg=True), caption))
    if _has_quantile_plot(view):
        caption = (
            "Terms of no importance lie along the line, and those that matter rise above it. The "
            "band is for independent terms: correlated ones stray further."
        )
        plots.append(Plot(lambda: _quantile_plot(view), caption))
    return plots


def _group_members(view: View, shown: Ranking) -> list[Block]:
    """The columns of the groups and sets whose names do not list them."""
    rows = []
    for row in shown.overall.itertuples():
        columns = row.columns or view.record.groups.get(row.term, ())
        if len(columns) > 1 and not all(column in row.term for column in columns):
            rows.append((row.name, listed([view.names.of(name) for name in columns], most=60)))
    table = Table.of(("group", "columns"), rows, text_columns=2)
    return [Folded("The columns in each group", [table])] if rows else []


def _differences(view: View) -> list[Block]:
    estimates, blocks = view.estimates, []
    if estimates.covariance.ndim == 1:
        return []
    # A set is compared in place of its terms.
    estimates = view.annotations.with_sets or estimates
    if len(estimates.subgroups) > 1:
        table = tables.subgroup_comparison(estimates, view.options.level)
        blocks += _compared(view, table, "subgroup")
    if estimates.target_kind == "horizon" and len(estimates.targets) > 1:
        table = tables.horizon_comparison(estimates, view.options.level)
        blocks += _compared(view, table, "horizon")
    return blocks


def comparison_table(view: View, table: pd.DataFrame, options: TableOptions) -> Table:
    """A table from one of the `compare` methods, with a heading for each family."""
    table = table.reset_index(drop=True)
    headings = pd.Series("", table.index)
    for column, name in ("subgroup", view.record.by), ("horizon", "horizon"), ("class", "class"):
        if column in table:
            labels = table[column].map(lambda label: f"{label:g}" if _is_real(label) else label)
            headings += (f"{name or column}: " + labels.astype(str) + ", ").where(
                table[column].notna(), ""
            )
    headings = headings.str.removesuffix(", ")
    if headings.str.len().any():
        headings = headings.replace("", "Overall")
    labelled = table.assign(term=[view.names.of(term) for term in table["term"]])
    return differences_table(labelled, options, headings.tolist())


def _is_real(label: object) -> bool:
    return isinstance(label, int | float)


def _compared(view: View, table: pd.DataFrame, between: str) -> list[Block]:
    shown = table.nsmallest(_MOST_DIFFERENCES, "p_value").sort_index()
    sentences = [
        f"Each is the importance in the first {between} minus that in the second.",
        f"p: two-sided; adjusted by Holm over all {len(table):,} differences.",
    ]
    if len(shown) < len(table):
        sentences.append(f"Only the {len(shown)} with the smallest p are shown.")
    options = TableOptions(view.options.level)
    compared = replace(comparison_table(view, shown, options), notes=sentences)
    heading, found = (
        Heading(f"Differences between {between}s"),
        table["p_adjusted"] < 1 - options.level,
    )
    if not found.any():
        none = (
            f"No term was shown to differ in importance between {between}s. A term can be "
            f"significant for one {between} and not another without any such difference."
        )
        return [heading, none, Folded("The differences", [compared])]
    terms = [view.names.of(term) for term in table["term"][found].unique()]
    return [heading, f"The importance differs for {listed(terms, most=6)}.", compared]
