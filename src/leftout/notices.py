"""What a result tells beside its numbers: a decision that was made for the user, or a warning.

A notice is a value. Its sentence is written last, by `results/text/notices.py`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from typing import Any


class Cause(StrEnum):
    """Saved files hold these names, so none may change without a migration."""

    # Decisions.
    CLUSTERS_FROM_COLUMN = auto()
    ORDER_FROM_COLUMN = auto()
    ORDER_OF_ROWS = auto()
    COPIED_ROWS = auto()
    NUMBERED_WITHIN = auto()
    OUTER_CLUSTERS = auto()
    TOO_COARSE = auto()
    LONE_STRATA = auto()
    MISSING_CODES = auto()
    CARRIED_FORWARD = auto()
    OUTSIDE_SUBGROUPS = auto()
    NUMBERS_FOR_ESTIMATOR = auto()
    RARE_VALUES = auto()
    UNKNOWN_CELLS = auto()
    DESIGN_NOT_IN_NEW_ROWS = auto()
    TRAINING_ROWS_LEFT_OUT = auto()
    IMPOSSIBLE_OUTCOMES = auto()
    NOT_AT_A_LANDMARK = auto()
    FIRST_ROWS = auto()
    HORIZONS_NOT_REACHED = auto()
    VALIDATED_WITHOUT = auto()
    TREATED_ARM = auto()
    # Warnings.
    FEW_CLUSTERS = auto()
    DOMINANT_CLUSTERS = auto()
    FEW_ROWS = auto()
    DOMINANT_ROWS = auto()
    FEW_IN_A_CLASS = auto()
    FEW_BESIDE_CUTS = auto()
    FEW_COUNTS = auto()
    FEW_BY_HORIZON = auto()
    CLASS_IN_ONE_FOLD = auto()
    WANDERING = auto()
    IN_SAMPLE = auto()
    NOTHING_LEARNED = auto()
    TOO_MANY_COLUMNS = auto()
    BETTER_BASELINE = auto()
    BETTER_THAN_OWN_LEARNER = auto()
    UNFIT_LEARNER = auto()
    MISSED_SIGNAL = auto()
    WORSE_THAN_CONSTANT = auto()
    GIVEAWAY = auto()
    NO_NOISE = auto()
    EXTRAPOLATION = auto()
    NOT_SHOWN_TO_VARY = auto()
    HIERARCHIES_DIFFER = auto()
    SETS_DIFFER = auto()
    EARLIER_RELEASE = auto()


@dataclass(frozen=True)
class Notice:
    """It is saved with its result, so it holds names and counts, and no row's values."""

    cause: Cause
    names: tuple[str, ...] = ()
    """The columns, terms or classes that it touches."""
    facts: dict[str, Any] = field(default_factory=dict)
    subgroups: tuple[str, ...] = ()
    """Those in which it holds. None of them means that it holds overall."""
    tables: tuple[int, ...] = ()
    """Of a pooled result, where it held in only some imputed tables: in how many, of how many."""

    @classmethod
    def of(cls, cause: Cause, names: Iterable[str] = (), **facts: Any) -> "Notice":
        return cls(cause, tuple(names), facts)

    @property
    def key(self) -> tuple[Cause, str]:
        """Equal for notices that make one line. An earlier release saved only its sentences."""
        return self.cause, self.facts.get("sentence", "")


def merged(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """One for each cause, with the facts of the first, and all names and subgroups.

    What holds overall is not repeated for subgroups.
    """
    by_key: dict[tuple[Cause, str], Notice] = {}
    for notice in notices:
        first = by_key.setdefault(notice.key, notice)
        if first.subgroups or not notice.subgroups:
            names = dict.fromkeys(first.names + notice.names)
            subgroups = dict.fromkeys(first.subgroups + notice.subgroups)
            by_key[notice.key] = replace(first, names=tuple(names), subgroups=tuple(subgroups))
    return tuple(by_key.values())
