"""A treatment's average effect, how much it varies, and its size in each fifth of the rows."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from leftout.inference.calibration import Statistic
from leftout.inference.conclusions import conclude
from leftout.inference.estimates import Estimates
from leftout.inference.fifths import Fifth
from leftout.inference.intervals import pointwise_quantile, standardised, two_sided_p
from leftout.results.answer import Answer
from leftout.results.diagnostics import Diagnostics
from leftout.results.labels import DisplayNames
from leftout.results.options import TableOptions, check_level
from leftout.results.section import Section, Table
from leftout.results.text.heterogeneity import HeterogeneityText
from leftout.results.variation import Variation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from leftout.results.plots.drawing import Drawing


class Heterogeneity(Answer):
    """Whether a treatment's effect differs between people, from `Fit.heterogeneity`."""

    def __init__(
        self,
        variance: Estimates,
        averages: tuple[Statistic, ...],
        fifths: tuple[tuple[Fifth, ...], ...],
        p_beyond_baseline: float | None,
        diagnostics: Diagnostics,
    ) -> None:
        self._variance, self._averages, self._fifths = variance, averages, fifths
        self._p_beyond_baseline, self._diagnostics = p_beyond_baseline, diagnostics

    def table(self, level: float = 0.95) -> pd.DataFrame:
        """The `average` effect, and the `variance` of the effect that all columns explain.

        Parameters
        ----------
        level
            The confidence level.

        Returns
        -------
        DataFrame
            `term, estimate, std_error, conf_low, conf_high, p_value, p_adjusted`. Each p-value is
            against zero, and answers a question of its own, so neither is adjusted. Subgroups
            and several horizons add the columns `subgroup` and `horizon`, which are missing in the
            first two rows. Those are of all rows, averaged over the horizons.
        """
        check_level(level)
        found, freedom = conclude(self._variance, level), self._variance.degrees_of_freedom
        average, error = np.array(self._averages).T
        margin = pointwise_quantile(level, freedom) * error
        columns = {
            "estimate": (average, found.shown),
            "std_error": (error, found.std_error),
            "conf_low": (average - margin, found.low),
            "conf_high": (average + margin, found.high),
            "p_value": (two_sided_p(standardised(average, error), freedom), found.p_value),
        }
        table = pd.DataFrame({"term": ["average", "variance"] * len(average)})
        table = table.assign(**{name: np.ravel(own, "F") for name, own in columns.items()})
        table["p_adjusted"] = table["p_value"]
        families = self._variance.families
        if self._variance.subgroups:
            table["subgroup"] = [one.subgroup for one in families for _ in range(2)]
        if self._variance.targets:
            table["horizon"] = np.repeat(np.array([one.target for one in families], dtype=float), 2)
        return table

    def fifths(self, level: float = 0.95) -> pd.DataFrame:
        """The effect within each fifth of the held-out predicted effect, from the lowest up.

        Unless the variance is shown to exceed zero, the fifths may differ by chance alone.

        Parameters
        ----------
        level
            The confidence level.

        Returns
        -------
        DataFrame
            `fifth`, from 1 to 5; the mean `predicted` effect; the effect's `estimate, std_error,
            conf_low, conf_high`; the mean outcome if `untreated` and if `treated`; and `horizon` if
            there are several.
        """
        check_level(level)
        own = pd.DataFrame([one for each in self._fifths for one in each], columns=Fifth._fields)
        margin = pointwise_quantile(level, self._variance.degrees_of_freedom[0]) * own["std_error"]
        table = own[["predicted", "estimate", "std_error"]].assign(
            conf_low=own["estimate"] - margin,
            conf_high=own["estimate"] + margin,
            untreated=own["untreated"],
            treated=own["untreated"] + own["estimate"],
        )
        count, horizons = len(self._fifths[0]), self._variance.targets
        table.insert(0, "fifth", 1 + table.index % count)
        return table.assign(horizon=np.repeat(horizons, count)) if horizons else table

    def plot(self, *, level: float = 0.95, labels: Mapping[str, str] | None = None) -> "Figure":
        """Draw the effect and the outcome of both arms in each fifth, and return the pyplot figure.

        Of several horizons, it shows the last.

        Parameters
        ----------
        level
            The confidence level.
        labels
            What to show for the names of columns, classes and arms.
        """
        from leftout.results.plots.drawing import on_screen

        return on_screen(self._drawing(TableOptions(level), self._names(labels), svg=False))

    def _variation(self, level: float) -> Variation:
        return Variation.of(self._variance, self._averages[0], self._p_beyond_baseline, level)

    def _text(self, options: TableOptions, names: DisplayNames) -> HeterogeneityText:
        tables = self.table(options.level), self.fifths(options.level)
        return HeterogeneityText(*tables, self._variation(options.level), options, names)

    def _section(self, options: TableOptions, names: DisplayNames) -> Section:
        return self._text(options, names).section(partial(self._drawing, options, names, svg=True))

    def _paper_table(self, options: TableOptions, names: DisplayNames) -> Table:
        return self._text(options, names).paper_table()

    def _drawing(self, options: TableOptions, names: DisplayNames, *, svg: bool) -> "Drawing":
        from leftout.results.plots.fifths import FifthsPlot

        return self._noted(FifthsPlot(self._text(options, names), svg=svg), options)
