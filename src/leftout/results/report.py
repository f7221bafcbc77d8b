"""The report: one HTML file that loads nothing else."""

import base64
import json

import pandas as pd

from leftout.inference.estimates import Estimates
from leftout.results import methods, pages, tables, wording
from leftout.results.diagnostics import Diagnostics
from leftout.results.display import display_estimates
from leftout.results.forest import PAGE, PHONE, Forest, Widths
from leftout.results.options import TableOptions

_MOST_PLOTTED_TERMS = 60
_MOST_COMPARISONS = 500
_SHOWN_ELSEWHERE = ("groups", "versions", "subgroup_rows", "learner_settings", "seed")


def report_html(estimates: Estimates, diagnostics: Diagnostics, options: TableOptions) -> str:
    table = tables.importance_table(estimates, options)
    ranks = tables.rank_table(estimates, options.level)
    # Where every term could have any rank, the ranks only invite a reading that has no support.
    if ranked := bool((ranks["rank_low"] > 1).any()):
        table = table.join(ranks[["rank", "rank_low", "rank_high"]])
    largest = table.head(len(estimates.terms)).nlargest(_MOST_PLOTTED_TERMS, "estimate")["term"]
    plotted = table[table["term"].isin(largest)]
    paragraph = methods.methods_paragraph(estimates, diagnostics, options)
    groups = diagnostics.settings.get("groups") or {}
    parts = {
        **pages.summary_parts(table, estimates, diagnostics, options),
        **_subgroup_differences(estimates, diagnostics, options.level),
        "options": options,
        "kind": wording.kind_of(diagnostics),
        "quantity": wording.quantity(diagnostics),
        "ranked": ranked,
        "term_count": len(estimates.terms),
        "plotted_count": len(largest),
        "wide_plot": _plot_address(plotted, diagnostics, options, PAGE),
        "narrow_plot": _plot_address(plotted, diagnostics, options, PHONE),
        "methods": paragraph,
        "references": methods.references_in(paragraph),
        "columns": diagnostics.columns,
        "groups": {name: members for name, members in groups.items() if list(members) != [name]},
        "settings": _settings(diagnostics),
        "seed": diagnostics.settings.get("seed"),
        "versions": diagnostics.settings.get("versions") or {},
    }
    return pages.render("report.html", parts)


def _plot_address(
    table: pd.DataFrame, diagnostics: Diagnostics, options: TableOptions, widths: Widths
) -> str:
    """An image, not inline SVG, so that a reader can save it from the browser."""
    forest = Forest(table, diagnostics, options, sort=True, plug_in=False, svg=True, widths=widths)
    return "data:image/svg+xml;base64," + base64.b64encode(forest.render("svg")).decode()


def _subgroup_differences(
    estimates: Estimates, diagnostics: Diagnostics, level: float
) -> dict[str, object]:
    if len(estimates.subgroups) < 2:
        return {"differences": None}
    table = tables.subgroup_comparison(estimates, level)
    shown = table.nsmallest(_MOST_COMPARISONS, "p_value").sort_index()
    by = diagnostics.settings.get("by") or "subgroup"
    return {
        "differences": display_estimates(shown, TableOptions(level), lambda pair: f"{by}: {pair}"),
        "difference_count": len(table),
        "shown_difference_count": len(shown),
    }


def _settings(diagnostics: Diagnostics) -> list[tuple[str, str]]:
    """Every setting in effect, under the name that `diagnostics.settings` gives it."""
    settings = diagnostics.settings
    shown = [entry for entry in settings.items() if entry[0] not in _SHOWN_ELSEWHERE]
    shown += (settings.get("learner_settings") or {}).items()
    return [
        (
            name,
            " ".join(value.split())
            if isinstance(value, str)
            else json.dumps(value, ensure_ascii=False, default=str),
        )
        for name, value in shown
        if value not in (None, [], {})
    ]
