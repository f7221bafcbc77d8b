"""The tuned numbers of the search for dependent rows, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class IndependenceSettings:
    most_columns: int = 200
    most_cells: int = 1_000_000
    """Of a larger table, evenly spread columns and a stretch of the rows are examined."""

    most_terms: int = 12
    candidate_terms: int = 300
    multiplications: float = 2e7
    rows_for_a_regression: int = 20_000
    rows_in_a_cell: int = 8
    most_factorial_cells: int = 100
    """These six set the quick regression, whose residuals are examined."""

    fewest_rows: int = 30
    far_rows: int = 20
    """Neighbours are compared with rows so far apart, or in a short table a fifth of it."""
    z_for_neighbours: float = 4.5
    level: float = 1e-4
    """Both sides of a sign must pass these, so independent rows almost never show it."""
    least_correlation: float = 0.12
    """With less, a variance is off by too little to matter."""
    fewest_changes: int = 10

    fewest_units: int = 10
    shared_by_a_column: float = 0.5
    """The correlation within units from which a column describes them more than their rows."""
    rows_for_a_level: int = 20
    """A factor with more for each level is learned well enough to adjust for what they share."""

    columns_for_copies: int = 10
    rows_for_copies: int = 5000
    asked_for_copies: int = 400
    jump: float = 3.0
    share_with_copies: float = 0.75
    """Without units, even three dimensions give under half of the rows such a jump in squared
    distance."""
