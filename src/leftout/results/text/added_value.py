"""What is said about the value that some terms add to a risk model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from leftout.caching import cached_property
from leftout.data.phrases import counted
from leftout.results.labels import DisplayNames
from leftout.results.options import TableOptions
from leftout.results.section import Block, Folded, Plot, Row, RowGroup, Section, Table
from leftout.results.text import citations, wording
from leftout.results.text.formatting import rounded, with_decimals
from leftout.results.text.question_methods import CONCORDANCE

_DECIMALS = {"brier": 4, "net_benefit": 4, "auc": 3, "c_index": 3}
_NAMES = {
    "auc": "AUC",
    "c_index": "C-index",
    "brier": "Brier score",
    "calibration_slope": "calibration slope",
    "observed_to_expected": "observed / expected",
    "net_benefit": "net benefit",
}
_MOST_GROUPS, _MOST_FINDINGS = 6, 3
_READING = (
    "Net benefit counts true positives less false ones, which are weighted by the odds of the "
    "threshold. A gain of 0.01 is worth one more true positive in 100 people. Choose the threshold "
    "for the decision at hand, and not where the curves differ most.",
    "A calibration slope below 1 says that the risks are too extreme, and a ratio of observed to "
    "expected events above 1 that they are too low.",
)


@dataclass(frozen=True)
class AddedValueText:
    table: pd.DataFrame
    options: TableOptions
    names: DisplayNames
    is_on_new_rows: bool

    @cached_property
    def leading(self) -> list[str]:
        """The terms, from that which lowers the Brier score most at the last horizon."""
        return self._at_last("brier").sort_values("difference", kind="stable")["term"].tolist()

    @property
    def last_risk(self) -> str:
        diagnostics = self.names.diagnostics()
        if "horizon" not in self.table:
            return wording.predicted(diagnostics)
        return f"risk of {wording.target_name(diagnostics.record, self.table['horizon'].max())}"

    def section(self, drawing: Callable[[], Any]) -> Section:
        diagnostics, rows = self.names.diagnostics(), "new" if self.is_on_new_rows else "held-out"
        n_horizons = self.table["horizon"].nunique() if "horizon" in self.table else 1
        shown = self.leading[: max(_MOST_GROUPS // n_horizons, 1)]
        caption = (
            f"Decision curves and calibration of the {self.last_risk}, on {rows} rows. Each point "
            f"is a group of rows with similar risks, with a {self.options.percent} interval."
        )
        blocks: list[Block] = [Plot(drawing, caption), self._table_of(shown)]
        if len(shown) < len(self.leading):
            blocks.append(Folded(f"All {len(self.leading):,} terms", [self.whole_table()]))
        methods = self._methods()
        return Section(
            f"Added value for predicting {wording.outcome_of(diagnostics)}",
            blocks,
            findings=[self._finding(term) for term in self.leading[:_MOST_FINDINGS]],
            introduction=[
                f"The model with all columns is set beside the model without the term, on {rows} "
                "rows.",
                *wording.about_the_rows(diagnostics),
            ],
            reading=_READING,
            methods=methods,
            references=citations.references_in(methods),
            short_title="Added value" + " on new rows" * self.is_on_new_rows,
        )

    def whole_table(self) -> Table:
        return self._table_of(self.table["term"].unique().tolist())

    def _at_last(self, measure: str) -> pd.DataFrame:
        return self.table[self.table["measure"] == measure].drop_duplicates("term", keep="last")

    def _finding(self, term: str) -> str:
        measure = "c_index" if (self.table["measure"] == "c_index").any() else "auc"
        row = self._at_last(measure).set_index("term").loc[term]
        difference = rounded(row["difference"], row["conf_low"], row["conf_high"])
        of = f" for the {self.last_risk}" * ("horizon" in self.table)
        return (
            f"With {self.names.of(term)}, the {_NAMES[measure]}{of} goes from {row['without']:.3f} "
            f"to {row['with']:.3f}, a difference of {difference}."
        )

    def _table_of(self, terms: Sequence[str]) -> Table:
        record, groups = self.names.diagnostics().record, []
        for term in terms:
            own = self.table[self.table["term"] == term]
            for horizon, rows in own.groupby("horizon") if "horizon" in own else [(None, own)]:
                at = "" if horizon is None else f": {wording.target_name(record, horizon)}"
                groups.append(
                    RowGroup(
                        self.names.of(term) + at, [_row(one) for one in rows.to_dict("records")]
                    )
                )
        notes = [
            "The difference is the value with the term minus that without. For the Brier score "
            "less is better, and for the two measures of calibration 1 is best.",
            "The intervals are not adjusted for their number. One that holds zero does not show "
            "that a term adds nothing. The test of its importance has more power.",
        ]
        if rest := len(self.leading) - len(terms):
            notes.append(f"Not shown: {counted(rest, 'term')} with less to add. table() has all.")
        header = "measure", "without", "with", "difference", f"{self.options.percent} interval"
        return Table(header, groups, notes=notes)

    def _methods(self) -> list[str]:
        intervals = "The models were held fixed, and the differences have Wald intervals."
        if not self.is_on_new_rows:
            intervals = (
                "The intervals of the differences in discrimination, Brier score and net benefit "
                "use influence functions, and allow for the bias of the fits and for a gain near "
                "zero. Those in calibration are Wald's."
            )
        return [
            "Models with and without each term were compared in discrimination, Brier score, "
            "calibration and net benefit (Vickers and Elkin, 2006).",
            *[CONCORDANCE] * bool((self.table["measure"] == "c_index").any()),
            intervals,
        ]


def _row(row: dict[str, Any]) -> Row:
    name = _NAMES[row["measure"]] + (
        "" if np.isnan(row["threshold"]) else f" at {100 * row['threshold']:.4g}%"
    )
    decimals = _DECIMALS.get(row["measure"], 2)
    values = (
        "not known" if np.isnan(one) else f"{one:z.{decimals}f}"
        for one in (row["without"], row["with"])
    )
    if np.isnan(row["conf_low"]):
        return Row((name, *values, "", ""))
    numbers = row["difference"], row["conf_low"], row["conf_high"]
    holds_zero = row["conf_low"] <= 0 <= row["conf_high"]
    difference, low, high = (
        with_decimals(round(one, decimals) if holds_zero else one, decimals) for one in numbers
    )
    return Row((name, *values, difference, f"{low} to {high}"))
