"""The tuned numbers of a validation, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ValidationSettings:
    least_shift: float = 0.2
    """In standard deviations: Cohen's small effect. Many rows would prove far smaller ones."""
    shift_error_rate: float = 0.05
    """Of naming any column where the two tables have one distribution."""
    least_risk: float = 1e-3
    """A risk that was fitted as a number can be exactly 0 or 1, which has no log odds."""
