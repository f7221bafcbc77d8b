"""The tuned numbers of the search for dependent rows, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class IndependenceSettings:
    most_columns: int = 200
    most_cells: int = 1_000_000
    """Of a larger table, evenly spread columns and a stretch of the rows are examined."""

    few_terms: int = 12
    many_terms: int = 40
    rows_for_a_term: int = 15
    basis_cells: int = 5_000_000
    multiplications: float = 2e7
    rows_in_a_cell: int = 8
    most_factorial_cells: int = 100
    """These set the quick regressions, whose residuals are examined."""

    fewest_rows: int = 30
    far_rows: int = 20
    """Neighbours are compared with rows so far apart, or in a short table a fifth of it."""
    z_for_neighbours: float = 4.5
    level: float = 1e-4
    """Both sides of a sign must pass these, so independent rows almost never show it."""
    level_for_labels: float = 2e-3
    """For the residuals. Rows that share a label and a column mostly share more than that."""
    least_correlation: float = 0.12
    """With less, a variance is off by too little to matter."""
    design_effect: float = 1.5
    affected_columns: float = 0.75
    """This quantile of the columns must have so much more variance in its score. A test at 5%
    then rejects 11% of the time."""
    design_effect_of_one: float = 2.0
    """Or any one column must have so much more, and its test rejects 17% of the time."""
    fewest_changes: int = 10

    fewest_units: int = 10
    largest_unit: float = 0.12
    """Of the rows. A commoner value is a kind of row, as zero is among expenses."""
    tied_labels: float = 0.3
    tied_measurements: float = 0.8
    """The share of the rows that must have company in their unit."""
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
