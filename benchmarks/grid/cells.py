"""The axes of the grid, and the cell that a seed draws from all of them at once."""

from dataclasses import dataclass

import numpy as np

from benchmarks.grid.outcomes import NUMBERS

OUTCOMES = (
    "even noise",
    "uneven noise",
    "heavy tails",
    "rare event",
    "common event",
    "ordered classes",
    "count",
    "censored time",
)
DESIGNS = ("independent", "weights", "12 clusters", "100 clusters", "order", "panel")
COLUMNS = ("independent", "correlated", "skewed", "factors", "dates", "gaps", "noisy copy")
SIGNALS = ("line", "U", "step", "wave", "product", "maximum", "weak lines", "none")
FURTHER_QUESTIONS = (
    *("marginal", "adjusted marginal", "shapley", "interaction"),
    *("slope", "path", "validation", "treatment"),
)
ROWS, WIDTHS = (200, 20_000), (5, 2000)


@dataclass(frozen=True)
class Cell:
    outcome: str
    design: str
    n_rows: int
    n_columns: int
    columns: str
    signal: str
    question: str
    """It is asked of the same fit, after the conditional importances that every sample gives."""

    @classmethod
    def of(cls, seed: int) -> "Cell":
        rng = np.random.default_rng([seed, 0])

        def one_of(values: tuple[str, ...]) -> str:
            return values[rng.integers(len(values))]

        n_rows, n_columns = (round(np.exp(rng.uniform(*np.log(ends)))) for ends in (ROWS, WIDTHS))
        axes = OUTCOMES, DESIGNS, COLUMNS, SIGNALS, FURTHER_QUESTIONS
        outcome, design, columns, signal, question = map(one_of, axes)
        return cls(outcome, design, n_rows, n_columns, columns, signal, question)

    @property
    def has_known_interaction(self) -> bool:
        """One above zero. It needs independent columns, and effects that add up to the mean."""
        return (
            self.question == "interaction"
            and self.signal in ("product", "maximum")
            and self.outcome in NUMBERS
            and self.columns not in ("correlated", "noisy copy")
        )

    @property
    def is_wide(self) -> bool:
        """Every column of such a table is asked about, so that it shows false discoveries."""
        return self.n_columns >= 300 and self.n_rows < 2 * self.n_columns
