"""How a fit's columns were read and encoded, kept so that new rows are treated in the same way."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from leftout.arguments import argument, is_on_the_command_line
from leftout.arrays import Booleans, Floats, Integers
from leftout.caching import cached_property
from leftout.data.checks.new_values import are_usual
from leftout.data.columns.baselines import BaselineColumns
from leftout.data.columns.blocks import blocks, typed_numbers
from leftout.data.columns.column import Column
from leftout.data.columns.encoding import Encoded, Encoder
from leftout.data.columns.matching import under_known_names
from leftout.data.columns.names import ColumnNames
from leftout.data.columns.rereading import LevelReader, NumberReader
from leftout.data.columns.retyping import typed_like
from leftout.data.frames import numbered_from_one
from leftout.data.phrases import counted, quoted
from leftout.errors import InputError
from leftout.notices import Cause, Notice

_PLAIN_NUMBERS = NumberReader()


@dataclass(frozen=True)
class NewRows:
    """Rows that a fit has not seen, read by its schema."""

    table: pd.DataFrame
    """All that was given, with its own index, and under the fit's names for the fit's columns."""
    columns: tuple[Column, ...]
    """One for each of the fit's features, with the same levels. An unavailable one is all NaN."""
    recorded: tuple[Column, ...]
    """The same with far values as they were given, which describe the rows and suit no model."""
    unavailable: Booleans
    """The mask of the features that `without` names."""
    unknown: Booleans
    """Rows by features: the gaps and levels that the fit has never seen, and must do without."""
    notices: tuple[Notice, ...]

    def __len__(self) -> int:
        return len(self.table)


@dataclass(frozen=True, eq=False)
class Schema:
    """The features of a fit. It shares its rows with the sample, and holds no copy of them."""

    table: pd.DataFrame
    used: Booleans
    columns: tuple[Column, ...]
    readers: tuple[NumberReader | LevelReader, ...]
    """One for each column."""
    candidates: tuple[str, ...]
    """The features and the columns that were set aside, in the table's order."""
    is_array: bool
    """Whether the user's table was an array, whose columns have places and no names."""
    baselines: BaselineColumns | None = None
    saved_encoder: Encoder | None = None
    """Where the columns hold no real cells."""

    @cached_property
    def encoder(self) -> Encoder:
        return self.saved_encoder or Encoder.of(self.columns)

    def read(self, X: Any, without: Any = ()) -> NewRows:
        """Read new rows. The columns that `without` names are not read, and may be absent."""
        left_out = set(ColumnNames(self.table.columns.tolist()).find_all(without, "without"))
        features = [column.name for column in self.columns]
        needed = [name for name in features if name not in left_out]
        table = under_known_names(X, [list(self.table), self.candidates, features, needed])
        _require_columns(needed, set(table.columns.tolist()))
        table = self.baselines.carried_forward(table) if self.baselines else table
        numbered = numbered_from_one(table)
        unremarkable = self._unremarkable(numbered)
        columns, (unknown, far) = [], np.zeros((2, len(features), len(table)), dtype=bool)
        recorded = []
        for at, (column, reader) in enumerate(zip(self.columns, self.readers, strict=True)):
            as_given = None
            if column.name in left_out:
                values = np.full(len(table), np.nan)
            elif column.name in unremarkable:
                values = unremarkable[column.name]
            else:
                values, unknown[at], far[at], as_given = reader(numbered[column.name], column)
                if column.normal_range is None and not np.isnan(column.values).any():
                    unknown[at] = np.isnan(values)
            columns.append(replace(column, values=values))
            recorded.append(columns[-1] if as_given is None else replace(column, values=as_given))
        unavailable = np.array([name in left_out for name in features])
        notices = tuple(
            Notice.of(cause, compress(features, map(np.any, cells)), n_rows=n_rows)
            for cause, cells in ((Cause.UNKNOWN_CELLS, unknown & ~far), (Cause.EXTRAPOLATION, far))
            if (n_rows := int(cells.any(axis=0).sum()))
        )
        return NewRows(table, tuple(columns), tuple(recorded), unavailable, unknown.T, notices)

    def encode(self, new: NewRows | None = None, *, with_frame: bool = False) -> Encoded:
        """The inputs of new rows, or of the fit's own. A user's estimator also needs the frame."""
        inputs = self.encoder(self.columns if new is None else new.columns)
        if not with_frame:
            return inputs
        return replace(inputs, frame=self.frame(new), frame_owner=self.frame_owner)

    def frame(self, new: NewRows | None = None) -> pd.DataFrame:
        """The candidate columns as the user gave them, or new rows in that same form."""
        frame = self._own_frame() if new is None else self._frame_of(new)
        for column in self.columns if new is None else new.columns:
            if column.normal_range is not None:
                middle = np.mean(column.normal_range)
                frame[column.name] = np.where(np.isnan(column.values), middle, column.values)
        return frame

    @cached_property
    def frame_owner(self) -> Integers:
        """The feature that each column of the frame is; -1 for one that was set aside."""
        position = {column.name: at for at, column in enumerate(self.columns)}
        return np.array([position.get(name, -1) for name in self.candidates])

    def _unremarkable(self, table: pd.DataFrame) -> dict[str, Floats]:
        """The columns of numbers that need no conversion and no check, which most columns are."""
        numbers = typed_numbers(table)
        fitted = [
            column
            for column, reader in zip(self.columns, self.readers, strict=True)
            if column.name in numbers and reader == _PLAIN_NUMBERS
        ]
        found: dict[str, Floats] = {}
        for run, block in blocks([numbers[column.name] for column in fitted]):
            known = [column.values for column in fitted[run]]
            is_usual = np.hstack([are_usual(part, block[some]) for some, part in blocks(known)])
            found |= {fitted[run.start + at].name: block[at] for at in np.flatnonzero(is_usual)}
        return found

    def _own_frame(self) -> pd.DataFrame:
        frame = self.table[list(self.candidates)]
        return frame.copy(deep=False) if self.used.all() else frame[self.used].copy(deep=False)

    def _frame_of(self, new: NewRows) -> pd.DataFrame:
        """The new cells in the types and spellings of the fit's table."""
        own, cells = self._own_frame(), {}
        for name, owner in zip(self.candidates, self.frame_owner, strict=True):
            if owner < 0 or new.unavailable[owner]:
                cells[name] = own[name].array.take(np.zeros(len(new), dtype=int))
            else:
                fitted, values = self.columns[owner], new.columns[owner].values
                cells[name] = typed_like(own[name], fitted, new.table[name], values)
        return pd.DataFrame(cells, index=new.table.index)


def _require_columns(needed: list[str], present: Collection[str]) -> None:
    if absent := [name for name in needed if name not in present]:
        raise InputError(
            f"The new rows lack {counted(len(absent), 'column')} that the fit uses: "
            f"{quoted(absent)}. Add what is missing. To predict without a column, leave its cells "
            f"empty{'' if is_on_the_command_line() else ', or name it in ' + argument('without')}."
        )
