"""The tuned numbers of the baseline models, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BaselineSettings:
    most_rows: int = 20_000
    """On which a report compares the models. More would not change its second digit."""
    most_unpenalised: float = 0.1
    """Inputs for each row. With more, an analyst would penalise a linear or a Cox model."""
    least_penalty: float = 0.1
    """Of a Cox model. It keeps the coefficient of a level without events finite."""
    time_steps: int = 200
    """Of a Cox model. Rounding times to so many changes no digit that is shown."""
    most_axes: int = 600
    """A wide Cox model has slopes along so many principal axes. Its cost is cubic in them."""
