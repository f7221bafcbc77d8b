"""The law of one cell's rows. Each column is a function of one standard normal score.

Column 0 is a weak line, which the usual regression finds about half the time, and column 1 a
strong one. The signal starts at column 2. The last column is useless, and drives any uneven noise
or censoring.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, special

import leftout
from benchmarks.grid.cells import Cell
from benchmarks.grid.dependence import innovations
from benchmarks.grid.outcomes import NOISE_ON_THE_INDEX, draw_outcome, mean_of
from leftout.arrays import Floats

WEAK_LINE, STRONG_LINE = 0, 1
BLOCK, CORRELATION = 4, 0.5
COPY_NOISE = 0.6
CONFOUNDER = "age"
_LEVELS = special.ndtri([0.1, 0.3, 0.5, 0.7, 0.9]).astype(np.float32)
_LABELS = np.array(list("dbeac"))
_GAP = 0.15

# Each has a variance of about one, for independent normal scores.
_SHAPES: dict[str, tuple[int, Callable[..., Floats]]] = {
    "line": (1, lambda a: a),
    "U": (1, lambda a: (np.minimum(a * a, 6) - 1) / 1.3),
    "step": (1, lambda a: 2.1 * (a > 0.4).astype(np.float32) - 0.7),
    "wave": (1, lambda a: 1.41 * np.sin(2.5 * a + 0.5)),
    "product": (2, lambda a, b: a * b),
    "maximum": (3, lambda *each: (np.maximum.reduce(np.broadcast_arrays(*each)) - 0.8) / 0.75),
}


class Piece(NamedTuple):
    """One summand of the index."""

    columns: tuple[int, ...]
    size: float
    shape: Callable[..., Floats]


class Drawn(NamedTuple):
    table: pd.DataFrame
    arguments: dict[str, Any]
    """Those of `leftout.fit`."""
    means: Floats


class Law:
    def __init__(self, cell: Cell, seed: int) -> None:
        self.cell, rng = cell, np.random.default_rng([seed, 1])
        self.names = [f"x{at}" for at in rng.permutation(cell.n_columns)]
        self.driver = cell.n_columns - 1
        self.is_confounded = cell.question == "adjusted marginal"
        self.pieces = self._pieces(rng.uniform(0.45, 0.9))
        self.real = sorted({at for piece in self.pieces for at in piece.columns})
        self._shifts = rng.normal(0, 0.8, (2, cell.n_columns)).astype(np.float32)

    @cached_property
    def n_scores(self) -> int:
        """The first so many scores say all that the table does about the index."""
        return min(BLOCK * (1 + max(self.real, default=0) // BLOCK), self.cell.n_columns)

    @cached_property
    def correlation(self) -> Floats:
        """Of those scores."""
        block = np.eye(BLOCK) + (self.cell.columns == "correlated") * CORRELATION * (
            1 - np.eye(BLOCK)
        )
        blocks = linalg.block_diag(*[block] * -(-self.n_scores // BLOCK))
        return blocks[: self.n_scores, : self.n_scores].astype(np.float32)

    @property
    def copied(self) -> Piece | None:
        """What the column named `copy` is, before its own noise."""
        if self.cell.columns != "noisy copy":
            return None
        if self.cell.signal in ("line", "weak lines", "none"):
            return Piece((STRONG_LINE, 2), 1.0, lambda a, b: 1.2 * np.maximum(a, b))
        return self.pieces[-1]._replace(size=1.0)

    def value(self, column: int, score: Floats) -> Floats:
        """What the index sees of a score: only what the table shows of it."""
        if self._is(column, "factors"):
            return _LEVELS[_level(score)]
        return np.where(_is_gap(score), 0, score) if self._is(column, "gaps") else score

    def of_piece(self, piece: Piece, scores: Any) -> Floats:
        """`scores` gives each column's by its number."""
        return piece.size * piece.shape(*(self.value(at, scores[at]) for at in piece.columns))

    def index(self, scores: Any, age: Floats) -> Floats:
        confounding = self.is_confounded * np.float32([0.9, 0.4]) @ of_age(age)
        return sum((self.of_piece(piece, scores) for piece in self.pieces), confounding)

    def means(self, scores: Any, age: Floats) -> Floats:
        return mean_of(self.cell.outcome, self.index(scores, age))

    def shown(self, column: int, score: Floats, age: Floats) -> Any:
        """The column's cells. A confounder shifts them by a step and a cycle."""
        if self._is(column, "factors"):
            return _LABELS[_level(score)]
        cells = score + self.is_confounded * self._shifts[:, column] @ of_age(age)
        if self._is(column, "dates"):
            return pd.Timestamp("2020-01-01") + pd.to_timedelta(np.round(300 * cells), unit="D")
        if self._is(column, "gaps"):
            return np.where(_is_gap(score), np.nan, cells)
        return np.exp(cells) if self.cell.columns == "skewed" else cells

    def draw(
        self, n_rows: int, design: str, rng: np.random.Generator, with_arms: bool = False
    ) -> Drawn:
        """With arms, the strong line raises the chance of a treatment, without which the index is
        zero."""
        scores, noise, arguments = innovations(design, n_rows, self.cell.n_columns, rng)
        scores, age = self._correlated(scores).T.copy(), age_at(rng.random(n_rows))
        cells = {name: self.shown(at, scores[at], age) for at, name in enumerate(self.names)}
        if self.copied:
            cells["copy"] = self.of_piece(self.copied, scores) + rng.normal(0, COPY_NOISE, n_rows)
        if self.is_confounded:
            cells[CONFOUNDER] = age
        index = self.index(scores, age).astype(float)
        if with_arms:
            cells["arm"] = rng.random(n_rows) < special.expit(scores[STRONG_LINE] / 2)
            index *= cells["arm"]
        outcome, naming = draw_outcome(self.cell.outcome, index, noise, scores[self.driver], rng)
        if with_arms:
            naming["y"] = leftout.TreatmentEffect(naming["y"], "arm")
        # No method may gain from finding the signal in the first columns.
        table = pd.DataFrame(dict(sorted(cells.items()))).join(outcome)
        return Drawn(table, arguments | naming, mean_of(self.cell.outcome, index))

    def _pieces(self, size: float) -> list[Piece]:
        cell, line = self.cell, _SHAPES["line"][1]
        if cell.signal == "none":
            return []
        weak = 2.6 * NOISE_ON_THE_INDEX.get(cell.outcome, 1) / np.sqrt(cell.n_rows)
        lines = [Piece((WEAK_LINE,), float(weak), line), Piece((STRONG_LINE,), 0.5, line)]
        free = range(2, self.driver)
        if cell.signal == "weak lines":
            each = float(size / np.sqrt(len(free[:30])))
            return lines + [Piece((at,), each * (-1) ** (at // BLOCK), line) for at in free[:30]]
        count, shape = _SHAPES[cell.signal]
        return [*lines, Piece(tuple(free[:count]), float(size), shape)]

    def _is(self, column: int, kind: str) -> bool:
        """The two lines stay numbers, and so do two in three of the columns after the signal."""
        return (
            self.cell.columns == kind and column > STRONG_LINE and (column < 4 or column % 3 == 0)
        )

    def _correlated(self, scores: Floats) -> Floats:
        if self.cell.columns == "correlated":
            root = np.linalg.cholesky(CORRELATION + (1 - CORRELATION) * np.eye(BLOCK))
            for start in range(0, scores.shape[1], BLOCK):
                block = scores[:, start : start + BLOCK]
                block[:] = block @ root[: block.shape[1], : block.shape[1]].T
        return scores


def age_at(uniform: Floats) -> Floats:
    return np.round(20 + 60 * uniform).astype(np.float32)


def of_age(age: Floats) -> Floats:
    return np.array([(age >= 50) - 0.5, np.sin(age / 5)], dtype=np.float32)


def _level(score: Floats) -> np.ndarray:
    return np.minimum(len(_LEVELS) * special.ndtr(score), len(_LEVELS) - 1).astype(int)


def _is_gap(score: Floats) -> np.ndarray:
    """By a score's far digits, which are independent of its size for all practical purposes."""
    return score * 1000 % 1 < _GAP
