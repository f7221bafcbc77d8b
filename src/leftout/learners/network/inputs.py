"""What the network sees of some rows under a mask: filled inputs, shortcut terms and mask bits."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.encoding import Encoded, Role
from leftout.learners.network.fills import CellFill, MaskFill
from leftout.learners.network.shortcuts import Shortcuts
from leftout.regression.terms import reach

_PREDICTION_DRAWS = 6


@dataclass(frozen=True)
class Mask:
    """The hidden inputs, for all rows alike or row by row, and their fill where one is fitted."""

    hidden: Booleans
    fill: MaskFill | None = None
    weight: float = 1.0
    """Of this task's examples in the loss."""
    announced: bool = True
    """Whether the mask bits are set, or the fill passes for the real value."""
    shares: Floats | None = None
    """Of the ensemble's members in this task's prediction, if not their usual ones."""


@dataclass(frozen=True)
class Inputs:
    """Builds the network's input from a design's values."""

    fill: str
    owner: Integers
    normal_range: Floats
    flagged: Booleans
    """Inputs whose column has a not-measured input. Elsewhere a missing cell sets the mask bit."""
    limits: Floats
    cell_fill: CellFill | None = None
    shortcuts: Shortcuts | None = None

    @classmethod
    def fit(cls, design: Encoded, training: Floats, fill: str, fill_cells: bool) -> "Inputs":
        flagged = np.isin(design.owner, design.owner[design.role == Role.NOT_MEASURED])
        inputs = cls(fill, design.owner, design.normal_range, flagged, reach(training))
        if fill == "conditional" and fill_cells:
            middle = np.where(np.isnan(training), design.normal_range.mean(axis=1), training)
            return replace(inputs, cell_fill=CellFill(middle))
        return inputs

    @property
    def is_random(self) -> bool:
        return self.fill == "normal" or not np.isnan(self.normal_range).all()

    @property
    def masks_act_alone(self) -> bool:
        """Whether a mask leaves the other inputs as they are, and needs no averaging over draws."""
        return self.cell_fill is None and not self.is_random

    @property
    def width(self) -> int:
        slopes = self.owner if self.shortcuts is None else self.shortcuts.slopes
        return len(slopes) + len(self.owner)

    def fixed_draws(self) -> list[Floats | None]:
        """Evenly spread uniform draws, the same for every row, that a prediction averages over."""
        if not self.is_random:
            return [None]
        grid = (np.arange(_PREDICTION_DRAWS, dtype=np.float32) + 0.5) / _PREDICTION_DRAWS
        columns = np.tile(grid[:, None], self.owner.max() + 1)
        return list(np.random.default_rng(0).permuted(columns, axis=0)[:, None])

    def fresh_draws(self, n_rows: int, rng: np.random.Generator) -> Floats | None:
        if not self.is_random:
            return None
        return rng.random((n_rows, self.owner.max() + 1), dtype=np.float32)

    def clip(self, values: Floats) -> Floats:
        raised = np.maximum(values, self.limits[0], order="C")
        return np.minimum(raised, self.limits[1], out=raised)

    def __call__(
        self, values: Floats, mask: Mask, uniform: Floats | None = None, out: Floats | None = None
    ) -> Floats:
        """`out`, if given, holds zeros and receives the result."""
        # Hiding comes first, so that nothing below can depend on a hidden value or its absence.
        filled = values.copy(order="C")
        filled[..., mask.hidden] = 0
        absent = np.isnan(filled)
        any_absent = absent.any()
        if any_absent:
            filled[absent] = 0
            if uniform is not None:
                low, high = self.normal_range.T
                presumed = absent & ~np.isnan(low)
                filled = np.where(presumed, low + uniform[:, self.owner] * (high - low), filled)
                absent &= ~presumed
        unknown = absent | mask.hidden if any_absent or mask.fill is None else mask.hidden
        # One row serves them all, unless they differ in which cells are guessed.
        spread = np.zeros_like(filled[:1])
        if self.fill == "normal" and uniform is not None:
            noise = special.ndtri(np.maximum(uniform, 1e-6))[:, self.owner]
            filled = np.where(unknown, noise, filled)
        if self.cell_fill is not None and (any_absent or mask.fill is None):
            rows = (unknown if mask.fill is None else absent).any(axis=1)
            filled[rows] = self.cell_fill(filled[rows], unknown[rows])
            spread = unknown * self.cell_fill.spread
        if mask.fill is not None:
            filled[:, mask.hidden] = np.clip(
                mask.fill.predict(filled), *self.limits[:, mask.hidden]
            )
            spread[:, mask.hidden] = mask.fill.spread
        result = np.zeros((len(values), self.width), dtype=np.float32) if out is None else out
        count = len(self.owner)
        result[:, :count] = filled
        bits = mask.hidden & mask.announced
        if any_absent or bits.ndim > 1:
            result[:, -count:] = bits | (absent & ~self.flagged)
        else:
            result[:, np.flatnonzero(bits) - count] = 1
        if (shortcuts := self.shortcuts) is not None:
            result[:, count : count + len(shortcuts.terms)] = shortcuts(filled, spread)
        return result
