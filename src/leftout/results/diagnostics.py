"""What a result records about the data and the fit."""

from dataclasses import dataclass
from typing import Any

from leftout.caching import cached_property
from leftout.data.sample import ColumnReading
from leftout.notices import Notice
from leftout.results.record import Record
from leftout.results.text.notices import decisions_in, warnings_in


@dataclass(frozen=True)
class Diagnostics:
    """What was analysed, how well the full model predicts, and any reason for doubt.

    Attributes
    ----------
    predictiveness
        The full model's R², share of deviance explained, AUC, accuracy or mean squared error.
    rows_used, rows_dropped
        Rows are dropped only for a missing outcome or a weight of zero.
    columns
        How each column was read.
    settings
        The options in effect and what the learner chose, as JSON-compatible values.
    notices
        The decisions and the warnings as values, each with its `cause` and the `names` it touches.
    """

    predictiveness: float
    rows_used: int
    rows_dropped: int
    columns: tuple[ColumnReading, ...]
    settings: dict[str, Any]
    notices: tuple[Notice, ...] = ()

    @property
    def decisions(self) -> tuple[str, ...]:
        """What was decided because the table showed it, such as that an id gives the clusters."""
        return decisions_in(self.notices)

    @property
    def warnings(self) -> tuple[str, ...]:
        """Reasons why the result is weak, each with what to do about it."""
        return warnings_in(self.notices)

    @cached_property
    def record(self) -> Record:
        """The settings as a typed value, for leftout's own use."""
        return Record.of(self.settings)
