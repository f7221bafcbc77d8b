"""What is said about a treatment's average effect, its variance and its fifths."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from leftout.results.labels import DisplayNames
from leftout.results.options import TableOptions
from leftout.results.section import Block, Folded, Plot, Row, RowGroup, Section, Table
from leftout.results.text import citations, treatment, wording
from leftout.results.text.formatting import Rounded, format_p, rounded
from leftout.results.variation import Variation

_NAMES = {1: "1 (lowest)", 5: "5 (highest)"}
_METHODS = (
    "The average effect is the mean of the scores, with a Wald interval. The variance of the "
    "conditional effect is the importance of all variables together (Hines et al., 2022). It was "
    "tested against zero by score tests (Shah and Peters, 2020; Lundborg et al., 2024), and its "
    "interval allows for bounds on the bias of the fit.",
    "Rows were sorted into fifths by their held-out predicted effect, less its mean in their fold, "
    "and the scores were averaged within each (Chernozhukov et al., 2025).",
)
_READING = (
    "The effect here is the mean for people with the same columns. Individuals may differ in ways "
    "that no column records.",
    "Whether an effect varies depends on its scale. A constant ratio is a larger difference for "
    "those with a higher outcome.",
    "A column that tells for whom the treatment works need not be what makes it work.",
)


class _FifthCells(NamedTuple):
    name: str
    effect: str
    interval: str
    predicted: str
    untreated: str
    treated: str
    ratio: str


class HeterogeneityText:
    def __init__(
        self,
        table: pd.DataFrame,
        fifths: pd.DataFrame,
        variation: Variation,
        options: TableOptions,
        names: DisplayNames,
    ) -> None:
        self._table, self._fifths, self._diagnostics = table, fifths, names.diagnostics()
        self._record, self.options, self._names = self._diagnostics.record, options, names
        self.varies = variation.is_shown(options.level)
        self._is_risk = treatment.treatment_of(self._record).response in ("binary", "risk")
        self.arms = treatment.treatment_of(self._record).arms(self._record.labels)

    @property
    def last_average(self) -> pd.Series:
        table = self._table
        return (table[table["subgroup"].isna()] if "subgroup" in table else table).iloc[-2]

    @property
    def last_fifths(self) -> pd.DataFrame:
        return self._fifths.tail(self._fifths["fifth"].max())

    @property
    def last_outcome(self) -> str:
        return treatment.mean_outcome(self._record, self.last_average.get("horizon"))

    def section(self, drawing: Callable[[], Any]) -> Section:
        caption = (
            "Each fifth of the rows, by their held-out predicted effect, with "
            f"{self.options.percent} intervals. The line and its band are the average effect."
        )
        fifths: list[Block] = [Plot(drawing, caption), self._fifths_table()]
        if not self.varies:
            fifths = [
                "Nobody is ranked, since the fifths of the predicted effect may differ by chance "
                "alone. fifths() has them.",
                Folded("The fifths", fifths),
            ]
        return Section(
            wording.title(self._diagnostics),
            [self._summary_table(), *fifths],
            findings=self._findings(),
            introduction=wording.about_the_rows(self._diagnostics),
            reading=_READING,
            methods=_METHODS,
            references=citations.references_in(_METHODS),
            short_title="Heterogeneity",
        )

    def paper_table(self) -> Table:
        """The summary above the fifths, under the columns of both."""
        summary, fifths = self._summary_table(), self._fifths_table()
        groups = [
            RowGroup(group.heading, [Row((*row.cells, "", "")) for row in group.rows])
            for group in summary.groups
        ]

        def rows(own: pd.DataFrame) -> list[Row]:
            return [
                Row((one.name, one.effect, one.interval, "", one.untreated, one.treated))
                for one in self._cells_of_fifths(own)
            ]

        for group in self._headed(self._fifths, rows):
            heading = ", ".join(filter(None, ["Fifths of the predicted effect", group.heading]))
            groups.append(RowGroup(heading, group.rows))
        header = ("term", *summary.header[1:], "untreated", "treated")
        return Table(header, groups, notes=[*summary.notes, fifths.notes[0]])

    def _findings(self) -> list[str]:
        average, fifths = self.last_average, self.last_fifths
        when = " at the last horizon" * ("horizon" in fifths)
        own = _numbers(average)
        sentences = [
            f"The average effect{when} is {own.estimate} ({self.options.percent} interval "
            f"{own.interval})."
        ]
        if self.varies:
            lowest, highest = _numbers(fifths.iloc[0]), _numbers(fifths.iloc[-1])
            sentences.append(
                f"It is {lowest} in the fifth with the lowest predicted effect, and {highest} in "
                "that with the highest."
            )
        return sentences

    def _summary_table(self) -> Table:
        def rows(own: pd.DataFrame) -> list[Row]:
            average, variance = own.iloc[0], own.iloc[1]
            spread = variance[["estimate", "conf_low", "conf_high"]] ** 0.5
            lines = [
                ("average effect", _numbers(average), format_p(average["p_value"])),
                ("variance of the effect", _numbers(variance), format_p(variance["p_value"])),
                ("standard deviation", _numbers(spread), ""),
            ]
            return [Row((name, one.estimate, one.interval, p)) for name, one, p in lines]

        header = ("", "estimate", f"{self.options.percent} interval", "p")
        notes = [
            "The variance is that between people whose columns differ. Its root is the standard "
            "deviation."
        ]
        if "subgroup" in self._table:
            notes.append(
                "An effect can be significant in one subgroup and not in another without any "
                "difference between them. The importance of their column tests that."
            )
        return Table(header, self._headed(self._table, rows), notes=notes)

    def _fifths_table(self) -> Table:
        interval = f"{self.options.percent} interval"
        header = ["fifth", "effect", interval, "predicted", "untreated", "treated"]
        notes = [
            f"Untreated and treated: the {treatment.mean_outcome(self._record)} in that fifth, "
            "under each arm."
        ]
        if self._is_risk:
            header.append("ratio")
            notes.append(
                "Where the ratio stays the same, the effect differs only because the baseline risk "
                "does."
            )

        def rows(own: pd.DataFrame) -> list[Row]:
            return [Row(one[: len(header)]) for one in self._cells_of_fifths(own)]

        return Table(tuple(header), self._headed(self._fifths, rows), notes=notes)

    def _cells_of_fifths(self, fifths: pd.DataFrame) -> Iterator[_FifthCells]:
        for _, row in fifths.iterrows():
            arms = row[["untreated", "treated"]]
            untreated, treated = arms.clip(0, 1) if self._is_risk else arms
            # The other numbers get the digits of the effect.
            width, effect = row["conf_high"] - row["conf_low"], _numbers(row)
            others = (row["predicted"], untreated, treated)
            predicted, without, with_it = (rounded(x, x, x + width).estimate for x in others)
            name = _NAMES.get(int(row["fifth"]), f"{row['fifth']:.0f}")
            ratio = f"{treated / untreated:.2f}" if untreated > 0 else ""
            yield _FifthCells(
                name, effect.estimate, effect.interval, predicted, without, with_it, ratio
            )

    def _headed(
        self, table: pd.DataFrame, rows: Callable[[pd.DataFrame], list[Row]]
    ) -> list[RowGroup]:
        headings = [self._heading(row) for _, row in table.iterrows()]
        return [
            RowGroup(str(name), rows(own))
            for name, own in table.groupby(np.array(headings), sort=False)
        ]

    def _heading(self, row: pd.Series) -> str:
        parts = []
        if "subgroup" in row:
            label = row["subgroup"]
            parts.append(
                "All rows"
                if pd.isna(label)
                else f"{self._record.by} = {self._names.subgroup(label)}"
            )
        if "horizon" in row:
            at = row["horizon"]
            parts.append("average over the horizons" if pd.isna(at) else f"horizon {at:,g}")
        return ", ".join(parts)


def _numbers(row: pd.Series) -> Rounded:
    return rounded(*row[["estimate", "conf_low", "conf_high"]].astype(float))
