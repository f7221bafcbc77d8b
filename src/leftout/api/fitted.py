"""`Fit`: models that are trained once, and the questions that they answer."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from leftout.api.answers import hierarchy_of, importance_of, interactions_of
from leftout.api.appraisal import rivals
from leftout.api.doubts import warned
from leftout.api.effects import effects_of
from leftout.api.models import Models
from leftout.api.prepare import positions_in
from leftout.results.effects import Effects
from leftout.results.result import Result


class Fit:
    """Cross-fitted models of one table, from `leftout.fit`.

    It holds rows and models, so it lives in memory, or in a pickle of your own. No answer depends
    on what was asked before.
    """

    def __init__(self, models: Models) -> None:
        self._models = models

    def importance(
        self,
        groups: Mapping[str, Any] | Sequence[Any] | None = None,
        *,
        kind: str = "conditional",
        measure: str = "r2",
        by: Any = None,
    ) -> Result:
        """The importance of some groups. The arguments are those of `leftout.importance`.

        `groups` and `by` default to those of `leftout.fit`, and `by=False` asks for no subgroups.
        Each new `by` needs models of its own, which are then kept too.
        """
        return warned(importance_of(self._models, kind, measure, groups, by))

    def hierarchy(self, *, measure: str = "r2") -> Result:
        """The importance of nested groups of dependent columns, from all of them down to each one.

        The groups are found without the outcome, and tested from the root down. The table also has
        each group's `parent` and `columns`, and its `p_adjusted` holds for the whole tree.
        """
        return warned(hierarchy_of(self._models, measure))

    def interactions(self, pairs: Any = None) -> Result:
        """How much R² falls when two columns must act apart, each with any of the others.

        `pairs` is a list such as ``[("a", "b")]``; by default, the pairs among the five most
        important columns. Acting apart means adding up on the scale of the log odds for classes,
        of the logarithm for counts, and of the outcome itself otherwise.
        """
        return warned(interactions_of(self._models, pairs))

    def effects(self, columns: Any = None) -> Effects:
        """The slope and the curve of some columns, or of all."""
        return effects_of(self._models, columns)

    def predictions(self, without: Any = ()) -> pd.DataFrame:
        """Each row's held-out prediction, without the given column or columns.

        The frame has the rows' own index, and one column named after the outcome, or one of
        probabilities for each class.
        """
        models, sample = self._models, self._models.sample
        masks, outcome = np.zeros((2, len(sample.columns)), dtype=bool), sample.outcome
        masks[1, positions_in(sample, without, "without")] = True
        with models.working() as workers:
            held_out = models.predict(masks, workers).held_out[1]
        means = held_out.mean(axis=0, dtype=float) + models.of(None).table.offset
        if outcome.type == "binary":
            means = np.column_stack([1 - means, means])
        return pd.DataFrame(
            means, sample.table.index[sample.used], outcome.classes or [outcome.name]
        )

    def check(self, *, measure: str = "r2") -> pd.DataFrame:
        """The held-out predictiveness of this fit, a linear model and boosted trees.

        All three use the same folds. The columns are `model`, `predictiveness`, `std_error`, and
        `difference` from this fit with its `difference_error`.
        """
        rows = np.arange(len(self._models.sample.design))
        with self._models.working() as workers:
            return pd.DataFrame(rivals(self._models, measure, rows, True, workers))

    def __repr__(self) -> str:
        models, sample = self._models, self._models.sample
        shape = f"{len(sample.design):,} rows by {len(sample.columns):,} columns"
        return f"<Fit of {sample.outcome.name!r}: {shape}, {models.repeats} x {models.folds} folds>"
