"""The choices behind the scores of a treatment's effect, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TreatmentSettings:
    base_learners: tuple[str, ...] = ("additive", "trees")
    """Of the models of the outcome and of the treatment. Trees find what no few terms describe."""
    weighs_by_overlap: bool = True
    """Whether a row counts for less in the fit and the tests where one arm is unlikely."""
