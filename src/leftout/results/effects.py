"""The slopes and curves of a fit."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from leftout.errors import require_choice
from leftout.inference.intervals import pointwise_quantile
from leftout.results.answer import Answer
from leftout.results.curves import Curve
from leftout.results.diagnostics import Diagnostics
from leftout.results.labels import DisplayNames
from leftout.results.options import TableOptions, check_level
from leftout.results.section import Block, Folded, Plot, Row, RowGroup, Section, Table
from leftout.results.text import ratios, wording
from leftout.results.text.curves import METHODS, READING, REFERENCES, curves_caption
from leftout.results.text.formatting import listed, rounded, rounded_ratio

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from leftout.results.plots.drawing import Drawing

_MOST_ROWS, _MOST_ROWS_OF_A_TERM = 30, 4


class Slope(NamedTuple):
    term: str
    contrast: str
    estimate: float
    std_error: float
    compared: tuple[str, ...] = ()
    """For a factor, the two levels in `contrast`."""
    shared_with: tuple[str, ...] = ()
    """The columns that can replace this one, where they are not held as they are."""


class Effects(Answer):
    """In which direction each column acts on the outcome, from `Fit.effects`.

    Effects are differences on the outcome's own scale, which for classes is the probability, or
    else ratios. They describe the population, and are not causal.
    """

    def __init__(
        self,
        slopes: tuple[Slope, ...],
        curves: tuple[Curve, ...],
        degrees_of_freedom: float,
        diagnostics: Diagnostics,
        redundant: dict[str, tuple[str, ...]] | None = None,
        without_curve: tuple[str, ...] = (),
    ) -> None:
        """`redundant` gives, for each column that has any, the others that can replace it.

        Ratios are kept as their logarithms.
        """
        self._slopes, self._curves = slopes, curves
        self._degrees_of_freedom, self._diagnostics = degrees_of_freedom, diagnostics
        self._redundant, self._without_curve = redundant or {}, without_curve

    def table(self, level: float = 0.95) -> pd.DataFrame:
        """The slopes, with all other columns held as they are.

        Parameters
        ----------
        level
            The confidence level.

        Returns
        -------
        DataFrame
            `term, contrast, estimate, std_error, conf_low, conf_high`. The estimate is a number's
            slope per unit, or a level's difference from the reference. It is missing where the
            other columns determine this one. The printout then also has the slope of their set.
            For a ratio, the standard error is that of its logarithm.
        """
        check_level(level)
        return self._with_intervals([one for one in self._slopes if not one.shared_with], level)

    def _with_intervals(self, slopes: Sequence[Slope], level: float) -> pd.DataFrame:
        table = pd.DataFrame(slopes, columns=Slope._fields).loc[:, :"std_error"]
        margin = pointwise_quantile(level, np.array(self._degrees_of_freedom)) * table["std_error"]
        estimate, shown = table["estimate"], self._shown
        return table.assign(
            estimate=shown(estimate),
            conf_low=shown(estimate - margin),
            conf_high=shown(estimate + margin),
        )

    @property
    def _ratio(self) -> str:
        return self._diagnostics.record.ratio

    def _shown(self, effects: Any) -> Any:
        with np.errstate(over="ignore"):
            return np.exp(effects) if self._ratio else effects

    def curves(self, level: float = 0.95) -> pd.DataFrame:
        """The curves, with all other columns held as they are.

        A column that cannot be told from the others has no rows, and the printout names it.

        Parameters
        ----------
        level
            The confidence level of the pointwise band.

        Returns
        -------
        DataFrame
            `term, value, level, effect`, then `class` or `horizon` if the outcome has several, and
            `conf_low, conf_high`. For a number, the effect is that of `value` against the average
            row. For a factor, it is that of `level` against the reference. Dates are in days since
            1970. A ratio is against the geometric mean of all rows. Effects that were saved by
            release 0.2 have no band.
        """
        check_level(level)
        points = [
            (
                curve.term,
                *((np.nan, at) if curve.is_factor else (at, None)),
                self._shown(effect),
                curve.outcome_class,
                self._shown(effect - margin),
                self._shown(effect + margin),
            )
            for curve in self._own_curves
            for at, effect, margin in zip(
                curve.values, curve.effects, curve.margins(level), strict=True
            )
        ]
        target = self._curves[0].target_kind if self._curves else "class"
        table = pd.DataFrame(
            points, columns=["term", "value", "level", "effect", target, "conf_low", "conf_high"]
        )
        if (table[target] == "").all():
            return table.drop(columns=target)
        return table.astype({target: float}) if target == "horizon" else table

    def plot(
        self,
        *,
        kind: str | None = None,
        level: float = 0.95,
        labels: Mapping[str, str] | None = None,
    ) -> "Figure":
        """Draw the curves, or for ratios a forest plot, and return the pyplot figure.

        Each of the 24 curves that move most has a panel. Columns that cannot be told from each
        other share one, which names them.

        Parameters
        ----------
        kind
            "curves", or for ratios "forest", which is then the default.
        level
            The confidence level of the bands and intervals.
        labels
            What to show for the names of columns, classes and levels.
        """
        from leftout.results.plots.drawing import on_screen

        if kind is not None:
            require_choice("kind", kind, ("forest", "curves") if self._ratio else ("curves",))
        drawing = self._panels if kind == "curves" else self._drawing
        return on_screen(drawing(TableOptions(level), self._names(labels), svg=False))

    @property
    def _own_curves(self) -> list[Curve]:
        return [curve for curve in self._curves if not curve.shared_with]

    def _drawing(self, options: TableOptions, names: DisplayNames, *, svg: bool) -> "Drawing":
        if not self._ratio:
            return self._panels(options, names, svg=svg)
        from leftout.results.plots.ratios import RatioForest, RatioRow

        slopes = [self._slopes[at] for at in _clearest(self._slopes)]
        table, rows = self._with_intervals(slopes, options.level), []
        indicators = self._indicators
        for slope, row in zip(slopes, table.itertuples(), strict=True):
            name = " ".join(filter(None, [names.of(slope.term), _shared_note(slope, names)]))
            with np.errstate(divide="ignore"):
                low, high = np.log([row.conf_low, row.conf_high])
            estimate, interval = _numbers(row, self._ratio)
            text = f"{estimate} ({interval})" if interval else estimate
            rows.append(
                RatioRow(name, _contrast(slope, names, indicators), slope.estimate, low, high, text)
            )
        label = f"{wording.ratio_name(names.diagnostics())}, with {options.percent} interval"
        return RatioForest(rows, label, svg=svg)

    def _panels(
        self, options: TableOptions, names: DisplayNames, *, svg: bool, most_across: int = 3
    ) -> "Drawing":
        from leftout.results.plots.panels import Panels

        curves, diagnostics = names.curves(self._curves), names.diagnostics()
        panels = Panels(curves, diagnostics, svg=svg, level=options.level, most_across=most_across)
        return self._noted(panels, options)

    def _section(self, options: TableOptions, names: DisplayNames) -> Section:
        diagnostics, clearest = names.diagnostics(), _clearest(self._slopes)
        blocks: list[Block] = [self._slope_table(clearest, options, names)]
        if len(clearest) < len(self._slopes):
            whole = self._paper_table(options, names)
            blocks.append(Folded(f"All {len(self._slopes):,} slopes", [whole]))
        if self._curves:
            drawing = partial(self._panels, options, names, svg=True)
            caption = curves_caption(self._curves, options.percent)
            blocks.insert(0, Plot(drawing, caption, partial(drawing, most_across=1)))
        if self._ratio:
            forest = partial(self._drawing, options, names, svg=True)
            blocks.insert(0, Plot(forest, "Each ratio is adjusted for all other columns."))
            return ratios.section(diagnostics, blocks)
        has_bands = all(curve.std_errors for curve in self._curves)
        return Section(
            wording.title(diagnostics),
            blocks,
            introduction=wording.introduction(diagnostics),
            reading=READING,
            methods=METHODS if has_bands else METHODS[:1],
            references=REFERENCES,
        )

    def _paper_table(self, options: TableOptions, names: DisplayNames) -> Table:
        return self._slope_table(range(len(self._slopes)), options, names)

    def _slope_table(
        self, shown: Sequence[int], options: TableOptions, names: DisplayNames
    ) -> Table:
        slopes = [self._slopes[at] for at in shown]
        table, indicators = self._with_intervals(slopes, options.level), self._indicators
        terms = dict.fromkeys(slope.term for slope in slopes if not slope.shared_with)
        turning = {one.term for one in self._own_curves if one.turns(options.level)} & terms.keys()
        row_notes = {term: self._row_note(term, term in turning, names) for term in terms}
        rows = [
            Row(
                (
                    names.of(slope.term),
                    _contrast(slope, names, indicators),
                    *_numbers(numbers, self._ratio),
                ),
                note=_shared_note(slope, names) or row_notes.pop(slope.term, ""),
            )
            for slope, numbers in zip(slopes, table.itertuples(), strict=True)
        ]
        notes = ["The slopes are those of a partially linear model. They are not causal."]
        if self._ratio:
            notes = ratios.notes(names.diagnostics())
        if len(slopes) < len(self._slopes):
            notes.append(
                f"Of {len(self._slopes):,} slopes, these {len(slopes)} are furthest from zero for "
                "their errors, so chance flatters them. table() has all."
            )
        if table["estimate"].isna().any():
            notes.append(
                "A slope is not known where the other columns determine this one, or where too few "
                "rows have the value."
            )
        if turning:
            notes.append("Where a curve rises and falls, its slope is only an average.")
        if any(term not in self._without_curve for term in self._redundant.keys() & terms):
            notes.append(
                "Where a close relative of a column is held fixed, the slope shows only the part "
                "of their effect that is the column's own."
            )
        notes += self._notes_on_missing_curves(names)
        header = (
            "term",
            "contrast",
            f"{self._ratio} ratio" if self._ratio else "estimate",
            f"{options.percent} interval",
        )
        return Table(header, [RowGroup("", rows)], text_columns=2, notes=notes)

    @property
    def _indicators(self) -> set[str]:
        return {one.term for one in self._own_curves if one.values == (0, 1)}

    def _row_note(self, term: str, turns: bool, names: DisplayNames) -> str:
        if term in self._without_curve:
            return "no curve of its own"
        notes = ["rises and falls"] if turns else []
        if others := self._redundant.get(term):
            notes.append(f"{listed([names.of(one) for one in others], most=2)} held fixed")
        return "; ".join(notes)

    def _notes_on_missing_curves(self, names: DisplayNames) -> list[str]:
        if not self._without_curve:
            return []
        columns = listed([names.of(one) for one in self._without_curve])
        verb = "has no curve of its" if len(self._without_curve) == 1 else "have no curves of their"
        notes = [f"{columns} cannot be told from other columns, and so {verb} own."]
        if any(slope.shared_with for slope in self._slopes):
            notes.append(
                'A row or a panel "with" other columns lets those vary too, and so shows their '
                "joint effect along the first."
            )
        return notes


def _clearest(slopes: Sequence[Slope]) -> list[int]:
    """The places of the slopes to print. Of many: a few of each term, the surest first."""
    if len(slopes) <= _MOST_ROWS:
        return list(range(len(slopes)))
    table = pd.DataFrame(slopes, columns=Slope._fields)
    table["z"] = (table["estimate"] / table["std_error"]).abs()
    ranked = table.sort_values("z", ascending=False, kind="stable")
    shown = ranked.groupby("term").head(_MOST_ROWS_OF_A_TERM).head(_MOST_ROWS)
    rank_of_term = pd.factorize(shown["term"])[0]
    return [int(at) for at in shown.index[np.lexsort([shown.index, rank_of_term])]]


def _shared_note(slope: Slope, names: DisplayNames) -> str:
    others = listed([names.of(one) for one in slope.shared_with], most=2)
    return others and f"with {others}"


def _contrast(slope: Slope, names: DisplayNames, indicators: set[str]) -> str:
    if slope.compared:
        levels = [names.level(slope.term, level) for level in slope.compared]
        return " against ".join(levels) + slope.contrast[len(" - ".join(slope.compared)) :]
    if slope.term in indicators:
        return slope.contrast.replace("per unit", "1 against 0")
    return slope.contrast


def _numbers(row: Any, ratio: str) -> tuple[str, str]:
    """Rounded by the row's own interval, since rows have different units."""
    if np.isnan(row.estimate):
        return "not known", ""
    numbers = (rounded_ratio if ratio else rounded)(row.estimate, row.conf_low, row.conf_high)
    return numbers.estimate, numbers.interval
