"""Columns to standardised inputs. The outcome plays no part, so all folds share one encoding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from leftout.arrays import Booleans, Floats, Integers, slices
from leftout.caching import cached_property
from leftout.data.checks.limits import require_memory
from leftout.data.columns.blocks import CELLS_IN_A_BLOCK, blocks
from leftout.data.columns.column import Column

_SKEWED = 1.0
_HEAVY_TAILED = 7.0
_FEW_VALUES = 5
_SCORES = np.linspace(-3, 3, 17)
_ROWS_FOR_SHAPE = 50_000
# Scaling a rare level to unit variance would make its few rows look like outliers.
_SMALLEST_INDICATOR_SCALE = 0.25


class InputKind(IntEnum):
    """What an input says about its column."""

    VALUE = 0
    NORMAL_SCORE = 1
    LEVEL = 2
    NOT_MEASURED = 3


@dataclass(frozen=True)
class Encoded:
    """Rows by inputs, in single precision, with NaN for a missing cell."""

    cells: Floats
    owner: Integers
    """The column that each input comes from."""
    role: Integers
    normal_range: Floats
    """Each input's low and high end, in its own units; NaN where it has no range."""
    frame: pd.DataFrame | None = None
    """The columns as the user gave them, for an estimator that selects by name or position."""
    frame_owner: Integers | None = None
    """The column that each of the frame's is; -1 for one that is no feature."""
    viewed: Integers | None = None
    """The rows of `cells` that these are, if not all."""

    def __len__(self) -> int:
        return len(self.cells if self.viewed is None else self.viewed)

    @cached_property
    def values(self) -> Floats:
        return self.cells if self.viewed is None else self.cells[self.viewed]

    def with_values(self, values: Floats, frame: pd.DataFrame | None = None) -> "Encoded":
        return replace(self, cells=values, frame=frame, viewed=None)

    def take(self, rows: Integers | Booleans | slice) -> "Encoded":
        frame = None if self.frame is None else self.frame.iloc[rows]
        return self.with_values(self.cells[self._in_cells(rows)], frame)

    def view(self, rows: Integers) -> "Encoded":
        """Like `take`, with no copy until all the values are asked for. Of a long table's training
        rows, most learners take only a sample."""
        frame = None if self.frame is None else self.frame.iloc[rows]
        return replace(self, frame=frame, viewed=self._in_cells(rows))

    def after(self, others: "Encoded") -> "Encoded":
        """With other rows before these."""
        each = [one.cells[one._in_cells(slice(None))] for one in (others, self)]
        return self.with_values(np.vstack(each))

    def only(self, inputs: Integers | Booleans) -> "Encoded":
        if np.array_equal(np.arange(len(self.owner))[inputs], np.arange(len(self.owner))):
            return self
        values = self.cells[:, inputs][self._in_cells(slice(None))]
        return Encoded(values, self.owner[inputs], self.role[inputs], self.normal_range[inputs])

    def blanked(self, mask: Booleans) -> "Encoded":
        """With every trace of the masked columns set to zero."""
        return self.with_values(np.where(mask[self.owner], np.float32(0), self.values), self.frame)

    def with_cells_from(self, source: "Encoded", columns: Integers, donors: Integers) -> "Encoded":
        """Where each row's cell in its one of `columns` is that of a row of `source`."""
        values, frame = self.values.copy(), None if self.frame is None else self.frame.copy()
        for column in np.unique(columns):
            rows, inputs = np.flatnonzero(columns == column), np.flatnonzero(self.owner == column)
            values[rows[:, None], inputs] = source.values[donors[rows, None], inputs]
            if frame is not None and source.frame is not None:
                (place,) = np.flatnonzero(self.frame_owner == column)
                frame.iloc[rows, place] = source.frame.iloc[donors[rows], place].array
        return self.with_values(values, frame)

    @property
    def plain(self) -> Booleans:
        """The inputs that are no second scale of a column."""
        return self.role != InputKind.NORMAL_SCORE

    @property
    def is_even(self) -> Booleans:
        """All but the raw values of skewed columns, which would let a few rows decide."""
        has_scores = np.isin(self.owner, self.owner[self.role == InputKind.NORMAL_SCORE])
        return ~(has_scores & (self.role == InputKind.VALUE))

    @cached_property
    def completed(self) -> Floats:
        """The values, with a missing cell at the middle of its normal range or else at the mean."""
        return self.completed_copy()

    def completed_copy(self) -> Floats:
        """The same, for a caller that changes them or does not keep them."""
        middle = np.nan_to_num(self.normal_range.mean(axis=1))
        completed = np.empty(self.values.shape, dtype=self.values.dtype, order="F")
        for rows in slices(len(self), max(2**17 // (1 + len(middle)), 256)):
            completed[rows] = np.where(np.isnan(self.values[rows]), middle, self.values[rows])
        return completed

    def _in_cells(self, rows: Any) -> Any:
        return rows if self.viewed is None else self.viewed[rows]


class _Input(NamedTuple):
    owner: int
    role: InputKind
    level: int = 0
    knots: tuple[Floats, Floats] | None = None
    """Of the map from values to normal scores."""


@dataclass(frozen=True)
class Encoder:
    """Each column's inputs, with their centres and scales. No column's depend on another's."""

    inputs: Sequence[_Input]
    centre: Floats
    scale: Floats
    normal_range: Floats

    @classmethod
    def of(cls, columns: Sequence[Column]) -> "Encoder":
        inputs = _inputs_of(columns)
        centre, scale = np.empty((2, len(inputs)))
        for run, block in _unscaled(inputs, [column.values for column in columns]):
            centre[run], scale[run] = _moments(block)
        role = np.array([one.role for one in inputs])
        is_indicator = np.isin(role, (InputKind.LEVEL, InputKind.NOT_MEASURED))
        scale[is_indicator] = np.maximum(scale[is_indicator], _SMALLEST_INDICATOR_SCALE)

        no_range = np.full(2, np.nan)
        ranges = [np.array(one.normal_range) if one.normal_range else no_range for one in columns]
        ends = np.vstack([block for _, block in _unscaled(inputs, ranges)])
        ends[role == InputKind.NOT_MEASURED] = np.nan
        normal_range = (ends - centre[:, None]) / scale[:, None]
        return cls(inputs, centre, scale, normal_range.astype(np.float32))

    def followed_by(self, column: Column) -> "Encoder":
        """An encoder of the same columns and one more."""
        last, owner = Encoder.of([column]), self.inputs[-1].owner + 1
        return Encoder(
            inputs=[*self.inputs, *(one._replace(owner=owner) for one in last.inputs)],
            centre=np.r_[self.centre, last.centre],
            scale=np.r_[self.scale, last.scale],
            normal_range=np.vstack([self.normal_range, last.normal_range]),
        )

    def __call__(self, columns: Sequence[Column]) -> Encoded:
        n_rows, n_inputs = len(columns[0].values), len(self.inputs)
        require_memory(4 * n_rows * n_inputs, "The encoded table")
        values = np.empty((n_rows, n_inputs), dtype=np.float32)
        # A few thousand rows at a time stay in the processor's cache while their columns are set.
        for rows in slices(n_rows, max(2**18 // n_inputs, 4096)):
            for run, block in _unscaled(self.inputs, [column.values[rows] for column in columns]):
                values[rows, run] = (block.T - self.centre[run]) / self.scale[run]
        owner = np.array([one.owner for one in self.inputs])
        role = np.array([one.role for one in self.inputs])
        return Encoded(values, owner, role, self.normal_range)


def encode(columns: Sequence[Column]) -> Encoded:
    """For columns that are no sample's. A sample's schema keeps its encoder for new rows."""
    return Encoder.of(columns)(columns)


def _unscaled(inputs: Sequence[_Input], cells: Sequence[Floats]) -> Iterator[tuple[slice, Floats]]:
    """Runs of inputs by rows, from each column's cells."""
    for run, block in blocks([cells[one.owner] for one in inputs]):
        if any(one.role is not InputKind.VALUE for one in inputs[run]):
            block = block.copy()
        for at, one in enumerate(inputs[run]):
            if one.role is InputKind.NOT_MEASURED:
                block[at] = np.isnan(block[at])
            elif one.role is InputKind.LEVEL:
                block[at] = np.where(np.isnan(block[at]), np.nan, block[at] == one.level)
            elif one.knots is not None:
                block[at] = np.interp(block[at], *one.knots)
        yield run, block


def _moments(block: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation; 0 and 1 where its cells do not give them."""
    low, high = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
    varies = low < high
    # Dividing by the largest cell first keeps the squares of extreme numbers finite.
    size = np.where(varies, np.maximum(-low, high), 1)
    scaled = block / size[:, None]
    mean = _mean(scaled)
    deviation = np.sqrt(_mean(np.square(scaled - mean[:, None])))
    return np.where(varies, mean * size, np.nan_to_num(low)), np.where(varies, deviation * size, 1)


def _mean(block: Floats) -> Floats:
    """Of the cells that are present in each column, or 0."""
    mean = block.mean(axis=1)
    if (has_gaps := np.isnan(mean)).any():
        is_present = ~np.isnan(block[has_gaps])
        total = np.where(is_present, block[has_gaps], 0).sum(axis=1)
        mean[has_gaps] = total / np.maximum(is_present.sum(axis=1), 1)
    return mean


def _inputs_of(columns: Sequence[Column]) -> list[_Input]:
    inputs = []
    for run, block in blocks([column.values for column in columns]):
        has_gaps, knots = np.isnan(block).sum(axis=1) > 0, _normal_score_knots(block)
        for at, column in enumerate(columns[run]):
            owner = run.start + at
            if column.levels is not None:
                levels = range(int(len(column.levels) == 2), len(column.levels))
                inputs += [_Input(owner, InputKind.LEVEL, level) for level in levels]
            else:
                inputs.append(_Input(owner, InputKind.VALUE))
                # An effect may be linear in the raw value or in something like its logarithm, and
                # an outlier may be real or a slip. Offering both scales lets the fit decide.
                if at in knots:
                    inputs.append(_Input(owner, InputKind.NORMAL_SCORE, knots=knots[at]))
            if has_gaps[at] and column.normal_range is None:
                inputs.append(_Input(owner, InputKind.NOT_MEASURED))
    return inputs


def _normal_score_knots(block: Floats) -> dict[int, tuple[Floats, Floats]]:
    """The map from values to normal scores, for each skewed or heavy-tailed column of a block."""
    if block.shape[1] > CELLS_IN_A_BLOCK:
        # Such a block is a single column, whose shape an even sample of its cells shows.
        present = block[0][~np.isnan(block[0])]
        block = present[None, :: max(1, len(present) // _ROWS_FOR_SHAPE)]
    if not block.size:
        return {}
    centre, scale = _moments(block)
    z = (block - centre[:, None]) / scale[:, None]
    squares = z * z
    is_skewed = np.abs(_mean(squares * z)) > _SKEWED
    lopsided = np.flatnonzero(is_skewed | (_mean(squares * squares) > _HEAVY_TAILED))
    ordered = np.sort(block[lopsided], axis=1)
    has_many_values = (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) >= _FEW_VALUES
    lopsided, ordered = lopsided[has_many_values], ordered[has_many_values]

    last = (~np.isnan(ordered)).sum(axis=1, keepdims=True) - 1
    ranks = np.around(last * special.ndtr(_SCORES)).astype(int)
    knots = np.take_along_axis(ordered, ranks, axis=1)
    # Tied values share their mean score.
    weights = (knots[:, :, None] == knots[:, None, :]) * np.exp(-(_SCORES**2) / 2)
    scores = (weights * _SCORES).sum(axis=2) / weights.sum(axis=2)
    return dict(zip(lopsided.tolist(), zip(knots, scores, strict=True), strict=True))
