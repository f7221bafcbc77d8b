"""What is said about a selection."""

from collections.abc import Callable
from typing import Any

import numpy as np

from leftout.data.phrases import counted
from leftout.results.labels import DisplayNames
from leftout.results.options import TableOptions
from leftout.results.path import SelectionPath
from leftout.results.section import Block, Folded, Plot, Section, Table
from leftout.results.text import wording
from leftout.results.text.formatting import listed, number_format
from leftout.results.text.treatment import MAY_BE_CHANCE
from leftout.results.variation import may_be_chance

_USUAL_TOLERANCES = (0.01, 0.05)
_SHARES_OF_AN_EFFECT = (0.1, 0.25)
"""Of the upper limit of its variance, which is known far less well than an outcome's."""
_MOST_SUBSTITUTES = 4


class PathText:
    def __init__(self, path: SelectionPath, options: TableOptions, names: DisplayNames) -> None:
        self._path, self._options, self._names = path, options, names
        self._losses, self._table = path.losses, path.table(options.level)
        self._terms = [names.of(step.term) for step in path.steps]
        self._diagnostics = names.diagnostics()
        self._measure = wording.measure_of(self._diagnostics).label
        self._number = number_format(np.hypot(self._losses.std_error, self._losses.resolution))
        self._may_be_chance = may_be_chance(self._diagnostics.record.variation, options.level)
        self._has_costs = any(step.cost != 1 for step in path.steps)

    def section(self, drawing: Callable[[], Any]) -> Section:
        caption = (
            f"The held-out {self._measure} of each set. The band is the {self._options.percent} "
            "interval of its distance from the line of all columns."
        )
        blocks: list[Block] = [Plot(drawing, caption), self.table(), *self._substitutes()]
        findings = self._findings()
        if self._may_be_chance:
            findings = ["No term is selected, since the effect was not shown to vary."]
            blocks = [Folded("The path, whose order may be chance alone", blocks)]
        return Section(
            title=f"Selection of terms for predicting {wording.outcome_of(self._diagnostics)}",
            short_title="Selection",
            introduction=[
                f"Each row adds one term. The loss is how much worse the {self._measure} then is "
                "than with all columns.",
                *wording.about_the_rows(self._diagnostics),
            ],
            findings=findings,
            blocks=blocks,
            reading=[
                "Act on the upper limit of the loss, not on its estimate. A term that comes late "
                "may still matter on its own: it adds little to the terms before it. A chosen set "
                "predicts well, which does not make its terms causes."
            ],
            methods=[_METHODS],
            references=[_PROJECTION],
        )

    def rows_are_too_few(self, tolerance: float) -> bool:
        """Whether all terms are chosen, though the largest smaller set may well be enough."""
        level, losses = self._options.level, self._losses
        lower_limit = (losses.loss - losses.margin(level))[-2]
        keeps_all = losses.size_within(tolerance, level) == len(self._terms)
        return keeps_all and bool(lower_limit <= tolerance)

    def choice(self, tolerance: float) -> str:
        size, table = self._losses.size_within(tolerance, self._options.level), self._table
        aim = f"at most {tolerance:g} in {self._measure}"
        if self.rows_are_too_few(tolerance):
            return (
                f"The rows are too few to show that any smaller set than all "
                f"{counted(len(self._terms), 'term')} loses {aim}. The least tolerance that a "
                f"smaller set meets is {_rounded_up(table['loss_high'].iloc[-2]):g}."
            )
        if size == len(self._terms):
            return f"To lose {aim}, keep every term: each smaller set on the path loses more."
        if size == 0:
            return f"To lose {aim}, none of the terms is needed."
        cost = f", at a cost of {table['cost'][size]:,g}" * self._has_costs
        sentence = (
            f"To lose {aim}, keep {size:,} of the {counted(len(self._terms), 'term')}{cost}: "
            f"{listed(self._terms[:size])}."
        )
        if (likely := int(np.argmax(table["loss"] <= tolerance))) < size / 2:
            fewer = {0: "No term at all", 1: f"{self._terms[0]} alone"}
            sentence += (
                f" {fewer.get(likely, f'The first {likely:,}')} may be enough, but it would take "
                "more rows to show that."
            )
        return sentence

    def _findings(self) -> list[str]:
        tolerances = self._tolerances()
        if self.rows_are_too_few(tolerances[-1]):
            tolerances = tolerances[-1:]
        findings = [self.choice(tolerance) for tolerance in tolerances]
        losses = self._losses
        margin = losses.margin(self._options.level)[0] + losses.resolution[0]
        if (losses.predictiveness - losses.predictiveness[0]).max() <= margin:
            findings.insert(0, "No set of these terms is shown to predict better than none.")
        return findings

    def _tolerances(self) -> list[float]:
        """The one that was asked for, or usual parts of what perfect predictions are worth."""
        if self._path.tolerance is not None:
            return [self._path.tolerance]
        if (variation := self._diagnostics.record.variation) is not None:
            return [float(f"{variation.high * share:.1g}") for share in _SHARES_OF_AN_EFFECT]
        has_units = self._path.measure.is_error
        scale = float(self._table["predictiveness"][0]) if has_units else 1.0
        return [float(f"{scale * tolerance:.1g}") for tolerance in _USUAL_TOLERANCES]

    def table(self) -> Table:
        header = ["size", "term added", "cost", self._measure, "loss"]
        header += ["loss, at most", "stability"]
        rows, previous = [], 0
        for size in self._losses.sizes.tolist():
            row, added = self._table.loc[size], self._terms[previous:size]
            numbers = map(self._number, row[["predictiveness", "loss", "loss_high"]])
            stability = f"{row['stability']:.0%}" if len(added) == 1 else ""
            terms = listed(added, most=1) or "(none)"
            rows.append([f"{size:,}", terms, f"{row['cost']:,g}", *numbers, stability])
            previous = size
        for cells in [header, *rows] * (not self._has_costs):
            del cells[2]
        notes = [
            *[MAY_BE_CHANCE] * self._may_be_chance,
            f"Loss, at most: the upper end of its {self._options.percent} interval, which includes "
            "the full fit's own error.",
            "Stability: the share of folds whose own search had chosen the term by this size. It "
            "must reach 100% at the end, whatever a term is worth.",
        ]
        return Table.of(header, rows, text_columns=2, notes=notes)

    def _substitutes(self) -> list[str]:
        """Only for the terms that are added while there is still something to gain."""
        sentences = []
        for step, term, loss in zip(
            self._path.steps, self._terms, self._table["loss"], strict=False
        ):
            if step.substitutes and loss > 0:
                others = listed(
                    [self._names.of(one) for one in step.substitutes], _MOST_SUBSTITUTES
                )
                sentences.append(f"{term} by {others}")
        return [f"Terms that could be replaced: {'; '.join(sentences)}."] if sentences else []


def _rounded_up(value: float) -> float:
    """To two digits, so that the printed tolerance is itself met."""
    unit = 10 ** (np.floor(np.log10(value)) - 1)
    return float(np.ceil(value / unit) * unit)


_METHODS = (
    "Terms were ordered by a forward search with backward pruning, in which a regression on "
    "curves and products reproduces the full model's predictions (Piironen et al., 2020), by "
    "their gain for their cost. The search was repeated within each training fold, and each "
    "fold's sets were judged on its held-out rows. The terms shown come from the same search on "
    "the average of all folds' models. The upper limit of the loss adds to the sampling error a "
    "bound on the full model's error and the disagreement between the folds' sets and those shown."
)
_PROJECTION = (
    "Piironen J, Paasiniemi M, Vehtari A (2020). Projective inference in high-dimensional "
    "problems: prediction and feature selection. Electronic Journal of Statistics 14, 2155-2197."
)
