"""What the network sees of some rows under a mask: filled inputs, and then mask bits."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.encoding import Encoded, InputKind
from leftout.learners.network.fills import LinearFill
from leftout.learners.network.options import NetworkOptions
from leftout.regression.terms import trusted_range
from leftout.settings.network import NetworkSettings


@dataclass(frozen=True)
class Inputs:
    fill: str
    owner: Integers
    normal_range: Floats
    flagged: Booleans
    """Inputs whose column has a not-measured input. Elsewhere a missing cell sets the mask bit."""
    limits: Floats
    linear_fill: LinearFill | None
    n_draws: int
    width: int
    """The inputs, and the zeros after them by which tables of like width share a compilation."""

    @classmethod
    def fit(
        cls, rows: Encoded, weights: Floats, options: NetworkOptions, settings: NetworkSettings
    ) -> "Inputs":
        flagged = np.isin(rows.owner, rows.owner[rows.role == InputKind.NOT_MEASURED])
        fill, count, linear = options.fill, len(rows.owner), None
        if fill == "conditional" and len(rows.owner) <= settings.most_filled_inputs:
            middle = np.where(np.isnan(rows.values), rows.normal_range.mean(axis=1), rows.values)
            linear = LinearFill.of(middle, weights)
        step = (8 if count <= 16 else 16 if count <= 64 else 64) if options.tuned else 1
        return cls(
            fill,
            rows.owner,
            rows.normal_range,
            flagged,
            trusted_range(rows.values),
            linear,
            settings.draws,
            step * -(-count // step),
        )

    @property
    def is_random(self) -> bool:
        return self.fill == "normal" or not np.isnan(self.normal_range).all()

    def fixed_draws(self) -> list[Floats | None]:
        """Evenly spread uniform draws, the same for every row, that a prediction averages over."""
        if not self.is_random:
            return [None]
        grid = (np.arange(self.n_draws, dtype=np.float32) + 0.5) / self.n_draws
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
        self, values: Floats, hidden: Booleans, uniform: Floats | None, out: Floats
    ) -> None:
        """`hidden` is one mask for all rows, or one for each. `out` holds zeros."""
        # Hiding comes first, so that nothing below can depend on a hidden value or its absence.
        filled, bits = values.copy(order="C"), hidden
        filled[..., hidden] = 0
        unknown = hidden
        if (absent := np.isnan(filled)).any():
            filled[absent] = 0
            if uniform is not None:
                low, high = self.normal_range.T
                presumed = absent & ~np.isnan(low)
                filled = np.where(presumed, low + uniform[:, self.owner] * (high - low), filled)
                absent &= ~presumed
            unknown, bits = absent | hidden, hidden | (absent & ~self.flagged)
        if self.fill == "normal" and uniform is not None:
            # Normal quantiles cost half as much as training, so only inputs with a use get them.
            some = np.atleast_2d(unknown).any(axis=0)
            noise = special.ndtri(np.maximum(uniform[:, self.owner[some]], 1e-6))
            filled[:, some] = np.where(unknown[..., some], noise, filled[:, some])
        if self.linear_fill is not None and unknown.any():
            self.linear_fill(filled, unknown)
        count = len(self.owner)
        out[:, :count], out[:, self.width : self.width + count] = filled, bits
