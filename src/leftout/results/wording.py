"""The sentences around a table, shared by the printout, the notebook, the plot and the report."""

from typing import NamedTuple

import pandas as pd

from leftout.data.phrases import counted
from leftout.inference.estimates import Estimates
from leftout.results.diagnostics import Diagnostics
from leftout.results.options import TableOptions
from leftout.results.tables import raised_terms
from leftout.results.text import listed


class MeasureWords(NamedTuple):
    name: str
    when_removed: str
    when_added: str


_MEASURES = {
    "r2": MeasureWords("R²", "fall", "gain"),
    "mse": MeasureWords("mean squared error", "rise", "fall"),
    "deviance": MeasureWords("share of deviance explained", "fall", "gain"),
    "auc": MeasureWords("AUC", "fall", "gain"),
    "accuracy": MeasureWords("accuracy", "fall", "gain"),
}
ADJUSTMENT_NAMES = {"holm": "Holm", "bh": "Benjamini-Hochberg"}


def kind_of(diagnostics: Diagnostics) -> str:
    return diagnostics.settings.get("kind", "conditional")


def measure_of(diagnostics: Diagnostics) -> MeasureWords:
    return _MEASURES[diagnostics.settings.get("measure", "r2")]


def title(diagnostics: Diagnostics) -> str:
    outcome = diagnostics.settings.get("outcome") or "the outcome"
    return f"{kind_of(diagnostics).capitalize()} importance for predicting {outcome}"


def quantity(diagnostics: Diagnostics) -> str:
    """What an estimate is, such as "fall in R² when the term is left out"."""
    name, when_removed, when_added = measure_of(diagnostics)
    return {
        "conditional": f"{when_removed} in {name} when the term is left out",
        "marginal": f"{when_added} in {name} when only this term is added",
        "shapley": f"average {when_added} in {name} when the term is added",
    }[kind_of(diagnostics)]


def introduction(diagnostics: Diagnostics) -> list[str]:
    """What the estimates are, and what they rest on."""
    settings = diagnostics.settings
    rows = counted(diagnostics.rows_used, "row")
    if settings.get("clusters") and settings.get("n_clusters"):
        rows += f" in {counted(settings['n_clusters'], 'cluster')} of {settings['clusters']}"
    if settings.get("weights"):
        rows += f", weighted by {settings['weights']}"
    if diagnostics.rows_dropped:
        rows += f" ({diagnostics.rows_dropped:,} dropped)"
    in_sample = ", in sample" if settings.get("folds") == 1 else ""
    lines = [
        f"Each estimate is the {quantity(diagnostics)}.",
        f"{rows}. With all columns, the {measure_of(diagnostics).name} is "
        f"{diagnostics.predictiveness:z,.{_decimals(diagnostics)}f}{in_sample}.",
    ]
    if settings.get("adjusted_for"):
        lines.append(f"Adjusted for {listed(settings['adjusted_for'], most=30)}.")
    return lines


def _decimals(diagnostics: Diagnostics) -> int:
    """Three, or for a mean squared error as many as show four digits in its own units."""
    if diagnostics.settings.get("measure") != "mse":
        return 3
    _, _, exponent = f"{diagnostics.predictiveness:e}".partition("e")
    return max(3 - int(exponent or 0), 0)


def notes(
    table: pd.DataFrame, diagnostics: Diagnostics, options: TableOptions, estimates: Estimates
) -> list[str]:
    """What a reader needs to know to take this table's intervals and p-values rightly."""
    within = " within each subgroup" if "subgroup" in table else ""
    score_test, inverted = estimates.has_score_test, estimates.evidence is not None
    test = "score test" if score_test else "robust Wald test"
    adjustment = (
        "not adjusted for multiple testing"
        if options.adjust == "none"
        else f"adjusted by {ADJUSTMENT_NAMES[options.adjust]}{within}"
    )
    claim = (
        f"importance of at most {options.threshold:g}" if options.threshold else "zero importance"
    )
    lines = [f"p: {'' if inverted else 'one-sided '}{test} of {claim}; {adjustment}."]
    if score_test and diagnostics.settings.get("measure") in ("auc", "accuracy"):
        lines.append(
            "The test is of equal conditional means: a term can change the probabilities and "
            f"not the {measure_of(diagnostics).name}."
        )
    parting = (table["p_value"] < 1 - options.level) & (table["conf_low"] <= 0)
    if inverted and options.interval == "robust":
        if not options.simultaneous and parting.any():
            names = listed(table["term"][parting].unique().tolist())
            lines.append(f"So the interval can reach zero beside a small p, as for {names}.")
        if raised := raised_terms(estimates):
            lines.append(
                f"For {listed(raised)} the test shows more than the fit found, and the estimate is "
                "raised to what it shows."
            )
    elif parting.any():
        reason = "sharper than the interval" if score_test else "one-sided and the interval is not"
        lines.append(
            f"A small p can stand beside an interval that reaches zero: the test is {reason}."
        )
    if options.simultaneous:
        agreement = ", and agree with Holm's p" if inverted and options.interval == "robust" else ""
        lines.append(f"The intervals hold for all terms together{within}{agreement}.")
    if options.interval == "plain":
        lines.append("Plain intervals are too narrow for a term with little or no importance.")
    if "subset_error" in table:
        lines.append(
            "Subset error: the part of the standard error that comes from sampling Shapley subsets."
        )
    return lines


def subgroup_heading(label: str | None, diagnostics: Diagnostics) -> str:
    """Such as "sex = F (120 rows)"; no label stands for the overall rows."""
    if label is None:
        return f"All rows ({diagnostics.rows_used:,})"
    heading = f"{diagnostics.settings.get('by') or 'subgroup'} = {label}"
    rows = (diagnostics.settings.get("subgroup_rows") or {}).get(label)
    return heading if rows is None else f"{heading} ({counted(rows, 'row')})"
