"""The tuned numbers of redundant sets, marks, warnings and curves, each with its reason."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class RedundancySettings:
    unrelated: float = 0.08
    """Columns that share less of their variance than this make no group of a hierarchy."""
    alike: float = 0.7
    """Nor do those that are hardly tighter than the group around them, by this ratio."""
    near_copies: float = 0.8
    """Columns that share this much of their variance, a correlation of 0.9, are always a set."""
    determined: float = 0.95
    """A column of which the others explain this much is in a set with those that explain it."""
    linked: float = 0.1
    """Two determined columns that share this much, given the rest, are in the same equation."""
    replaceable: float = 0.6
    """A block whose columns explain this much of each other is measured, to see what it hides."""
    hidden_factor: float = 2.0
    """A set hides its columns when it is worth this many times the sum of their importances."""
    second_name: float = 0.2
    """A second column enters a set's name if it explains this much more of what the set adds."""
    most_columns: int = 2000
    """The search for sets takes time and memory in the square of the number of columns."""


@dataclass(frozen=True)
class DiagnosticSettings:
    risky_inflation: float = 2.0
    risky_shortfall: float = 3.0
    """Bias bounds, in sampling errors, that get a mark. The interval allows for smaller ones, but
    one this large rests on little but its bound. A false finding is the worse error."""
    risky_repeats: float = 1.0
    """The error from the random splits, in sampling errors, that gets a mark."""
    tolerance: float = 5e-4
    """Of what perfect predictions are worth. No sampling error counts as less for a mark."""
    material_share: float = 0.1
    """Of what all columns are worth. A learner's error of this size changes the conclusion."""
    clearly_better: float = 3.0
    """Standard errors by which a baseline model must beat the fit for a warning."""
    suspect_gaps: float = 0.25
    """Gaps cost a mask only if they explain this share of what their columns explain of a term."""
    missingness_margin: float = 1.0
    """Standard errors by which a term's gaps must outweigh its values for its row to say so."""
    fewest_clusters: int = 15
    fewest_rows: int = 100
    """With fewer, the normal approximation of the intervals is rough."""
    giveaway: float = 0.97
    """A single column that explains this much of the outcome was probably derived from it."""


@dataclass(frozen=True)
class CurveSettings:
    segments_per_root: float = 0.7
    """Pieces of a spline, per cube root of its rows. Few pieces would bias it beyond its band."""
    most_segments: int = 12
    refinements: int = 2
    price_of_a_knot: float = 2.0
    """The pieces are halved, up to this often, while Akaike's criterion gains by it."""
    z_for_refinement: float = 4.0
    """A curve that stays within so many standard errors of zero has no detail to find."""
    rows_per_segment: int = 20
    rows_for_a_cubic: int = 50
    """With fewer rows, a straight line is fitted."""
    heavy_share: float = 0.1
    spike: float = 3.0
    """A value with this share of the rows, and this many times its neighbours', is a point."""
    most_points: int = 16
    discrete_share: float = 0.8
    """A column with this share of its other rows in so few values has points, and no spline."""
    fewest_rows: int = 5
    """Behind a point, so that it is neither noise nor the value of a single row."""
    units_per_line: int = 5
    """With this many rows or clusters for each, all other inputs are among the controls."""
    probes_beside_lines: int = 2
    """The functions of a column for which further controls are then searched."""
    least_own_variance: float = 0.02
    """A column with less of its variance to itself cannot be told from the others."""
    most_rows: int = 50_000
    """More rows would cost much memory, and narrow a band that is hardly visible already."""
    leading: int = 6
    rows_for_leading: int = 20_000
    """How many curves a result keeps for its report, and on how many rows they are fitted."""


@dataclass(frozen=True)
class FindingsSettings:
    redundancy: RedundancySettings = field(default_factory=RedundancySettings)
    diagnostics: DiagnosticSettings = field(default_factory=DiagnosticSettings)
    curves: CurveSettings = field(default_factory=CurveSettings)
