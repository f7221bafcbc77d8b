"""A user's table and arguments, checked and turned into numbers."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from leftout.arrays import Booleans, Floats, Integers
from leftout.caching import cached_property
from leftout.data.columns.column import Column
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.outcome import Outcome
from leftout.data.schema import Schema
from leftout.notices import Notice


@dataclass(frozen=True)
class ColumnReading:
    """How one column of the table was read.

    `role` is "outcome", "numeric", "factor", "date", "dropped" (by the user), "set aside" (an id,
    free text or a constant), or the argument that names it, such as "weights" or "event". `note`
    adds the detail in plain words.
    `change` says what was set aside, merged or retyped without being asked for.
    """

    name: str
    role: str
    missing: int = 0
    note: str = ""
    change: str = ""


@dataclass(frozen=True)
class Subgroups:
    """The subgroup of each row, as a position in `labels`; -1 is a row that is in none."""

    name: str
    codes: Integers
    labels: tuple[str, ...]


class Unused(NamedTuple):
    values: Floats
    """Numbers, or the codes of labels, in the rows in use."""
    is_time: bool


@dataclass(frozen=True)
class Sample:
    """Everything that an analysis needs from the user, with one entry per row in use."""

    columns: tuple[Column, ...]
    outcome: Outcome
    design: SamplingDesign
    """Its clusters are the user's, joined by copied rows. Its weights include any exposure."""
    table: pd.DataFrame
    """All rows as they were given, with their own index. A dropped column is empty."""
    used: Booleans
    """Which rows of `table` are in use."""
    readings: tuple[ColumnReading, ...] = ()
    rows_dropped: int = 0
    notices: tuple[Notice, ...] = ()
    uses: dict[str, str] = field(default_factory=dict)
    """The name of what the user gave as weights, clusters, strata, order, exposure or event."""
    design_columns: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The names under which new rows may have their weights, clusters, strata and order."""
    folds: Integers | None = None
    """Each row's fold, where the user chose them."""
    adjusted_for: frozenset[str] = frozenset()
    """The features that are no terms unless a group names them."""
    declared: frozenset[str] = frozenset()
    """The columns that the user declared to be numbers or factors."""
    is_declared_independent: bool = False
    unused: dict[str, Unused] = field(default_factory=dict)
    """Columns that were dropped or set aside, until they have been searched for dependence."""
    source_rows: Integers | None = None
    """For each row of `table`, the user's row that it is, where landmarks may have added some."""
    schema: Schema = field(default=None, kw_only=True)  # type: ignore[assignment]
    """How the columns were read and encoded, so that new rows can be too."""

    @cached_property
    def dates(self) -> frozenset[str]:
        """The names of the columns that were read as dates."""
        return frozenset(one.name for one in self.readings if one.role == "date")


def class_codes(targets: Floats) -> Integers:
    """The most probable class of each row."""
    return (targets[..., 0] > 0.5).astype(int) if targets.shape[-1] == 1 else targets.argmax(-1)
