"""The tuned numbers of the search for small sets of terms, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SelectionSettings:
    most_rows: int = 8000
    """The search fits predictions, which are nearly free of noise, so more rows change little."""
    fewest_rows: int = 1000
    most_cells: int = 2**22
    """Of the inputs. A wide table is searched on fewer rows, down to `fewest_rows`."""
    most_outputs: int = 4
    """Many classes or horizons are searched along their leading principal components."""

    most_features: int = 600
    """Of the columns that pass the screen. Every set costs a factorisation of some of them."""
    share_for_a_term: float = 0.15
    """Of the rows: the most features that one wide group may bring."""
    saturated: float = 0.5
    """With this many features for each row, the surrogate no longer tells sets apart."""

    found_terms: int = 24
    product_rounds: int = 2
    """Of the search for thresholds and products. A target without noise would never end it."""
    price_of_a_miss: float = 6.0
    """Without it, one search of pure noise in five would find something, and raise the limits."""
    notable_miss: float = 0.02
    """Of the outcome's variance. A fit that misses less gets no warning."""

    searched_terms: int = 40
    """Later terms keep the order of the screen: nobody chooses among sets so large."""
    refined_terms: int = 14
    """The start of the path is also pruned backwards, and rearranged."""
    regret_weight: float = 3.0
    """On the path's largest gap to the best set of the same cost. A user stops at only one size."""
    retried_terms: int = 10
    """At each later step. Gains seldom grow there, so the best of the last step hold the winner."""

    substitute_gain: float = 0.8
    substitute_overlap: float = 0.7
    """A substitute gives this share of a term's gain, and loses this share of its own beside it."""
    least_gain: float = 0.005
    """Of the prediction's variance. A term that adds less needs no substitute."""

    error_factor: float = 1.0
    """On the full fit's optimism, which equals its error if it shrinks as a Bayes rule does."""
    most_error: float = 16.0
    """In variances between folds. A forest has optimism in every row without erring by as much."""
    error_exponent: float = 0.5
    """A set's part of that error is this power of its part of the signal: weak effects err more."""

    every_size_until: int = 12
    all_sizes_until: int = 20
    size_growth: float = 1.3
    late_size_growth: float = 2.5
    """Each size that is measured costs a projection in every fold, so larger ones thin out."""
