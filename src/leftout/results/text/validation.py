"""What is said about a validation, beside what is said about any importance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from leftout.caching import cached_property
from leftout.data.phrases import counted
from leftout.estimand.measure import Measure
from leftout.inference.estimates import Family
from leftout.inference.intervals import standardised, two_sided_p
from leftout.inference.multiplicity import adjusted_p
from leftout.inference.shift import Shift
from leftout.results.performance import Calibration, Interval, Performance
from leftout.results.section import Block, Heading, Plot, Row, RowGroup, Section, Table
from leftout.results.text import wording
from leftout.results.text.formatting import listed, rounded, sentence_case
from leftout.results.view import View

_MOST_TERMS, _MOST_SHIFTS, _MOST_TARGETS = 20, 15, 8


@dataclass(frozen=True)
class Comparison:
    new: View
    internal: View
    performances: Sequence[Performance]
    """The fit internally, the fit on the new rows, and then any other model there."""
    shifts: Sequence[Shift]
    within: Sequence[Performance] = ()
    """The fit in each subgroup of the new rows."""

    @property
    def measure(self) -> Measure:
        return self.new.record.chosen_measure

    @property
    def measure_name(self) -> str:
        return wording.measure_of(self.new.diagnostics).label

    @cached_property
    def terms(self) -> pd.DataFrame:
        """The overall rows of the new ranking. The internal columns end in "_internal"."""
        new, internal = self.new.ranking.overall, self.internal.ranking.overall
        return new.merge(internal, "left", ["term", "is_set"], suffixes=("", "_internal"))

    @property
    def leading_terms(self) -> pd.DataFrame:
        """Those that matter most in either place, in the order of the new rows."""
        size = self.terms[["estimate", "estimate_internal"]].abs().max(axis=1)
        return self.terms.loc[size.nlargest(_MOST_TERMS).index.sort_values()]

    def around(self, section: Section, drawing: Callable[[], Any] | None = None) -> Section:
        """The section of the importance on the new rows, with all else that a validation says.

        With a `drawing` it is in full, as a report has it.
        """
        blocks: list[Block] = [self._performance_table()]
        in_full = drawing is not None
        if drawing is not None:
            caption = (
                f"The new rows beside the fit's own held-out ones, with "
                f"{self.new.options.interval_name}s. In the calibration plot each point is a group "
                "of rows with similar predictions."
            )
            blocks.insert(0, Plot(drawing, caption))
        if self.within:
            blocks += [Heading(f"By {self.new.record.by}"), self._subgroup_table()]
        blocks += [Heading("Importance"), self._importance_table(self.leading_terms)]
        if in_full:
            blocks += [Heading("Importance on the new rows, with tests"), *section.blocks]
        if self.shifts:
            blocks += [Heading("Columns that are distributed differently"), self._shift_table()]
        findings = [self._predictiveness(), *self._calibration(), *self._changes(), *self._harms()]
        has_cox = len(self.performances) > 2
        return replace(
            section,
            blocks=blocks,
            findings=[
                *findings,
                self._shifted(),
                *(section.findings if in_full else section.findings[:2]),
            ],
            methods=[*section.methods, _CALIBRATION_METHODS, *[_SURVIVAL_METHODS] * has_cox],
        )

    def paper_table(self) -> Table:
        """All three tables as one, under the header of the first."""
        first, importance = self._performance_table(), self._importance_table(self.terms)
        blanks = [""] * (len(first.header) - 3)
        groups = [RowGroup("All rows" * bool(self.within), first.rows)]
        for one in self.within:
            rows = [Row((name, "", cell, *blanks)) for name, cell in self._performance_rows([one])]
            groups.append(RowGroup(self.subgroup_name(one), rows))
        rows = [Row((*row.cells, *blanks)) for row in importance.rows]
        groups.append(RowGroup(sentence_case(wording.quantity(self.new.diagnostics)), rows))
        return Table(("Measure", *first.header[1:]), groups, 1, [*first.notes, *importance.notes])

    def _predictiveness(self) -> str:
        level = self.new.options.level
        internal, new, *others = (one.measure(level, self.measure) for one in self.performances)
        sentence = (
            f"The {self.measure_name} is {_text(new)} on the new rows, against {_text(internal)} "
            "on the fit's own held-out rows."
        )
        return " ".join(
            [sentence, *(f"A Cox model has {_text(one)} on the new rows." for one in others)]
        )

    def _calibration(self) -> list[str]:
        """Each statistic is judged at a level that allows for the number of targets."""
        new = self.performances[1]
        level = 1 - (1 - self.new.options.level) / len(new.calibration)
        sentences = []
        for one in new.calibration:
            intercept, slope = new.interval(one.intercept, level), new.interval(one.slope, level)
            faults = {
                "too low on average": intercept.low > 0,
                "too high on average": intercept.high < 0,
                "too extreme": slope.high < 1,
                "too close to their average": slope.low > 1,
            }
            what = "" if one.target is None else f" of {self._target(one)}"
            if slope.high < 0:
                sentences.append(
                    f"The predictions{what} run the wrong way there. Check that the outcome is "
                    "coded as the fit's was."
                )
            elif found := [fault for fault, is_shown in faults.items() if is_shown]:
                sentences.append(f"The predictions{what} are {listed(found)} there.")
            elif slope.low < 0:
                sentences.append(
                    f"The calibration slope{what} could be zero, so the predictions are not shown "
                    "to tell the new rows apart."
                )
        count, kind = len(new.calibration), self.new.estimates.target_kind or "target"
        adjusted = f", after adjusting for the {counted(count, kind)}" * (count > 1)
        return sentences[:_MOST_TARGETS] or [f"No miscalibration is shown{adjusted}."]

    def _changes(self) -> list[str]:
        terms = self.terms
        change = (terms["estimate"] - terms["estimate_internal"]).to_numpy()
        error = np.hypot(terms["std_error"], terms["std_error_internal"]).to_numpy()
        freedom = np.array(min(one.degrees_of_freedom for one in self.performances))
        p_values = np.nan_to_num(two_sided_p(standardised(change, error), freedom), nan=1.0)
        is_sure = adjusted_p(p_values, "holm") < 1 - self.new.options.level
        return [
            f"The models gain {word} from {listed(names, most=6)} on the new rows than internally."
            for word, side in (("less", change < 0), ("more", change > 0))
            if (names := terms["name"][is_sure & side].tolist())
        ]

    def _harms(self) -> list[str]:
        terms = self.terms
        z = standardised(terms["estimate"].to_numpy(), terms["std_error"].to_numpy())
        p_values = two_sided_p(z, np.array(self.performances[1].degrees_of_freedom))
        is_sure = adjusted_p(p_values, "holm") < 1 - self.new.options.level
        if names := terms["name"][is_sure & (z < 0)].tolist():
            return [f"The models predict the new rows better without {listed(names, most=6)}."]
        return []

    def _shifted(self) -> str:
        if not self.shifts:
            return "No column is shown to be distributed very differently in the new rows."
        names = listed([self.new.names.of(one.column) for one in self.shifts], most=6)
        return f"The new rows differ in the distribution of {names}."

    def _target(self, calibration: Calibration) -> str:
        assert calibration.target is not None
        return wording.target_name(self.new.record, calibration.target)

    def _performance_table(self) -> Table:
        each = self.performances
        rows = self._performance_rows(each)
        notes = [
            f"With {self.new.options.percent} intervals. Internal: the fit's own held-out rows.",
            "Perfect calibration has intercept 0 and slope 1.",
        ]
        if each[1].kaplan_meier_weighted is not None:
            usual = (one.kaplan_meier_weighted for one in each)
            sign = self.measure.sign
            rows.insert(
                1, ["  by KM weights", *("" if v is None else f"{sign * v:.3f}" for v in usual)]
            )
            notes.append(
                "KM weights: as most software gives it, by a Kaplan-Meier estimate of censoring. "
                "That is less precise, and biased if censoring depends on the columns."
            )
        return Table.of(["", *(one.name for one in each)], rows, 1 + len(each), notes)

    def _performance_rows(self, each: Sequence[Performance]) -> list[list[str]]:
        level = self.new.options.level
        rows = [[self.measure_name, *(_text(one.measure(level, self.measure)) for one in each)]]
        for at, first in enumerate(each[0].calibration):
            of = f", {self._short_target(first)}" if first.target is not None else ""
            for name in ("intercept", "slope"):
                cells = [one.interval(getattr(one.calibration[at], name), level) for one in each]
                rows.append([f"{name}{of}" if of else f"calibration {name}", *map(_text, cells)])
        return rows

    def _subgroup_table(self) -> Table:
        groups = [
            RowGroup(
                self.subgroup_name(one), [Row(tuple(row)) for row in self._performance_rows([one])]
            )
            for one in self.within
        ]
        notes = ["Among many subgroups, some will differ by chance."]
        return Table(("", "New rows"), groups, 2, notes)

    def subgroup_name(self, one: Performance) -> str:
        rows = self.new.record.subgroup_rows[str(one.subgroup)]
        return f"{self.new.family_name(Family(one.subgroup, None, slice(0)))} ({rows:,} rows)"

    def _short_target(self, calibration: Calibration) -> str:
        if isinstance(target := calibration.target, str):
            return self.new.names.of(target)
        return f"horizon {target:,g}"

    def _importance_table(self, terms: pd.DataFrame) -> Table:
        columns = ["estimate", "conf_low", "conf_high"]
        new, internal = terms[columns], terms[[f"{name}_internal" for name in columns]]
        largest = float(np.nanmax(np.abs([new, internal])))
        rows = [
            [name, _text(Interval(*before), largest), _text(Interval(*after), largest)]
            for name, before, after in zip(terms["name"], internal.values, new.values, strict=True)
        ]
        notes = (
            ["Averaged over the horizons."]
            if self.new.estimates.targets and self.new.record.chosen_measure.averages_horizons
            else []
        )
        if rest := len(self.terms) - len(terms):
            notes.append(f"Not shown: {counted(rest, 'smaller term')}.")
        return Table.of(["term", "Internal", "New rows"], rows, 3, notes)

    def _shift_table(self) -> Table:
        names = self.new.names
        dates = {one.name for one in self.new.diagnostics.columns if one.role == "date"}
        rows = []
        for one in self.shifts[:_MOST_SHIFTS]:
            values: list[str]
            what = one.statistic
            if one.level is not None:
                what = f"share of {names.level(one.column, one.level)}"
            if one.statistic in ("missing", "level"):
                values = [f"{one.internal:.0%}", f"{one.new:.0%}"]
            elif one.statistic == "mean" and one.column in dates:
                values = [str(np.datetime64(round(day), "D")) for day in (one.internal, one.new)]
            else:
                values = [f"{one.internal:,.4g}", f"{one.new:,.4g}"]
            rows.append([names.of(one.column), what, *values, f"{one.difference:+.2f}"])
        notes = ["The difference is in standard deviations."]
        if any(one.statistic == "spread" for one in self.shifts[:_MOST_SHIFTS]):
            notes.append("Spread: the mean distance from the median.")
        if rest := len(self.shifts) - len(rows):
            notes.append(f"Not shown: {counted(rest, 'more column')}.")
        return Table.of(
            ["column", "statistic", "Internal", "New rows", "difference"], rows, 2, notes
        )


def _text(interval: Interval, largest: float = 0.0) -> str:
    return "not known" if np.isnan(interval).any() else str(rounded(*interval, largest))


_CALIBRATION_METHODS = (
    "The calibration slope is that of the outcome's regression on the prediction, on the scale of "
    "the link, and the intercept is that with the slope held at 1; both have sandwich intervals. A "
    "column counts as distributed differently if its mean, its spread, its share of gaps or the "
    "share of a level differs by at least 0.2 standard deviations, with a Bonferroni-adjusted p "
    "below 0.05."
)
_SURVIVAL_METHODS = (
    "Censoring was modelled again in the new rows. The Cox model has a linear term for each "
    "column, and was fitted to the fit's rows with follow-up cut at the last horizon."
)
