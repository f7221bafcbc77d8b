"""Simple functions of a few inputs: the raw material of every regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.caching import cached_property
from leftout.settings.regression import RegressionSettings

_ROWS_FOR_KNOTS = 4096


class Shape(IntEnum):
    LINEAR = 0
    SQUARE = 1
    ABOVE = 2
    BELOW = 3
    STEP = 4
    DROP = 5
    SINE = 6
    COSINE = 7
    ONE = 8


KNOTTED = (Shape.ABOVE, Shape.BELOW, Shape.STEP, Shape.DROP)
WAVES = (Shape.SINE, Shape.COSINE)
MOST_FACTORS = 3


@dataclass(frozen=True)
class Terms:
    """A table of terms by factors. A term is the product of its factors, padded with ones."""

    shape: Integers
    input: Integers
    """A factor of one repeats the term's first input."""
    knot: Floats
    """Where a hinge or a step lies. For a wave, it is the frequency."""

    @classmethod
    def of(cls, shape: Shape, inputs: Integers, knots: Floats | float = 0.0) -> "Terms":
        shapes = np.full((len(inputs), MOST_FACTORS), Shape.ONE)
        table = np.zeros(shapes.shape, dtype=np.float32)
        shapes[:, 0], table[:, 0] = shape, knots
        return cls(shapes, np.repeat(inputs[:, None], MOST_FACTORS, axis=1), table)

    @classmethod
    def join(cls, parts: Sequence["Terms"]) -> "Terms":
        fields = [(part.shape, part.input, part.knot) for part in parts]
        return cls(*(np.concatenate(field) for field in zip(*fields, strict=True)))

    def __len__(self) -> int:
        return len(self.shape)

    def __getitem__(self, which: Integers | Booleans | slice) -> "Terms":
        return Terms(self.shape[which], self.input[which], self.knot[which])

    @property
    def degree(self) -> Integers:
        return (self.shape != Shape.ONE) @ np.ones(MOST_FACTORS, dtype=int)

    @property
    def is_input(self) -> Booleans:
        return self.is_of(Shape.LINEAR)

    def is_of(self, *shapes: Shape) -> Booleans:
        """Which terms are a single factor of one of these shapes."""
        is_wanted = np.zeros(len(Shape), dtype=bool)
        is_wanted[list(shapes)] = True
        return is_wanted[self.shape[:, 0]] & (self.shape[:, 1] == Shape.ONE)

    def times(self, factors: "Terms") -> "Terms":
        """Each term multiplied by the single factor in the same row."""
        product, place = self[np.arange(len(self))], (np.arange(len(self)), self.degree)
        product.shape[place] = factors.shape[:, 0]
        product.input[place] = factors.input[:, 0]
        product.knot[place] = factors.knot[:, 0]
        return product

    def visible(self, hidden: Booleans) -> Booleans:
        """Which terms use no hidden input; `hidden` may hold several masks in its rows."""
        return ~np.asarray(hidden[..., self.input.T].any(axis=-2))

    def __call__(self, values: Floats, limits: Floats | None = None) -> Floats:
        """Rows by terms, with the inputs first brought within any `limits`."""
        result = np.empty((len(self), len(values)), dtype=np.float32)
        for factor, shape, which, inputs, knots in self._alike:
            cells = values.T[inputs]
            if limits is not None:
                np.clip(cells, *limits[:, inputs, None], out=cells)
            shaped = _shaped(shape, cells, knots)
            result[which] = shaped * result[which] if factor else shaped
        return result.T

    @cached_property
    def _alike(self) -> list[tuple[int, int, Integers, Integers, Floats]]:
        """The factors that can be evaluated together."""
        return [
            (factor, shape, which, self.input[which, factor], self.knot[which, factor, None])
            for factor, shapes in enumerate(self.shape.T)
            for shape in set(shapes.tolist()) - {Shape.ONE}
            for which in [np.flatnonzero(shapes == shape)]
        ]


def _shaped(shape: int, x: Floats, knot: Floats) -> Floats:
    match shape:
        case Shape.SQUARE:
            return x * x
        case Shape.ABOVE:
            return np.maximum(x - knot, 0)
        case Shape.BELOW:
            return np.maximum(knot - x, 0)
        case Shape.STEP:
            return (x > knot).astype(np.float32)
        case Shape.DROP:
            return (x <= knot).astype(np.float32)
        case Shape.SINE:
            return np.sin(x * knot)
        case Shape.COSINE:
            return np.cos(x * knot)
    return x


def curved_inputs(values: Floats) -> Integers:
    """The inputs with more than two values, on which a curve differs from a line."""
    sample = _sample(values)
    return np.flatnonzero(((sample > sample.min(axis=0)) & (sample < sample.max(axis=0))).any(0))


def knotted(shape: Shape, values: Floats, inputs: Integers, count: int) -> Terms:
    """Terms at up to `count` evenly spaced quantiles of each of the inputs."""
    ordered = np.sort(_sample(values)[:, inputs], axis=0)
    knots = ordered[(np.arange(1, count + 1) * len(ordered)) // (count + 1)]
    distinct = (np.diff(knots, axis=0, prepend=-np.inf) > 0) & (knots < ordered[-1])
    return Terms.of(shape, np.broadcast_to(inputs, knots.shape)[distinct], knots[distinct])


def waves(inputs: Integers, frequencies: Sequence[float]) -> Terms:
    """A sine and a cosine of each input at each frequency."""
    each = np.tile(inputs, len(frequencies)), np.repeat(frequencies, len(inputs))
    return Terms.join([Terms.of(shape, *each) for shape in WAVES])


def curves(values: Floats, inputs: Integers, settings: RegressionSettings) -> Terms:
    """The hinges, steps and waves of some inputs."""
    hinges = knotted(Shape.ABOVE, values, inputs, settings.knots)
    # A hinge that points outwards is far from the input's line, and says most by itself.
    hinges.shape[hinges.knot[:, 0] < 0, 0] = Shape.BELOW
    steps = knotted(Shape.STEP, values, inputs, settings.knots)
    return Terms.join([hinges, steps, waves(inputs, settings.frequencies)])


def prices_of(terms: Terms, n_inputs: Floats | int, settings: RegressionSettings) -> Floats:
    """Twice the log of how many terms are like it, as in the risk inflation criterion.

    `n_inputs` is the number that each factor is chosen from, and may differ by factor or by mask.
    """
    each = 2 * np.log(np.maximum(n_inputs, 4)) + np.array(settings.extra_price)[terms.shape]
    return np.where(terms.shape == Shape.ONE, 0, each) @ np.ones(MOST_FACTORS)


def standardise(features: Floats) -> tuple[Floats, Floats]:
    """Standardise in place, and return the centres and scales. A constant becomes zero."""
    centre = features.mean(axis=0, dtype=float).astype(np.float32)
    features -= centre
    scale = np.sqrt(np.einsum("ij,ij->j", features, features) / len(features))
    scale[scale < 1e-5] = np.inf
    features /= scale
    return centre, scale


def trusted_range(training: Floats) -> Floats:
    """The lowest and highest value of each column that a fit on these rows may be trusted with.

    A slip of the pen, or a product of two unusual cells, must not be extrapolated without bound.
    """
    low, high = np.fmin.reduce(training), np.fmax.reduce(training)
    return np.nan_to_num(np.array([low - (high - low) / 2, high + (high - low) / 2]))


def _sample(values: Floats) -> Floats:
    return values[:: max(1, len(values) // _ROWS_FOR_KNOTS)]
