"""The tuned numbers of the hazard models behind times to an event, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class HazardSettings:
    tests_by_log_rank: bool = True
    """Otherwise the linear test takes the pseudo-outcomes, which ignore how early an event came."""
    time_steps: int = 80
    """Of a hazard. Rounding times to so many moves a risk by far less than its standard error."""
    events_for_a_model: int = 15
    """With fewer, a hazard is the same for all rows."""
    early_share: float = 0.3
    """Of a row's usual exposure. Within it, events are about evenly spread."""
    surcharge_of_a_trend: float = 6.0
    """On a term's price. Factors for periods add noise to every risk, and most tables need none."""
    events_in_a_period: int = 75
    most_periods: int = 4
    least_chance_of_follow_up: float = 0.05
    """Its inverse is a row's weight, which one row must not be able to dominate."""
    times_of_a_concordance: int = 24
    """Events between two of them count as tied, which concerns a few pairs in a hundred."""
    folds_of_new_rows: int = 5
    """New rows have hazard models of their own, which are cross-fitted as the fit's were."""
