"""What inference hands to a result: enough for any interval, and no per-row value."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from leftout.arrays import Floats, Integers
from leftout.inference.by_row import ByRow


@dataclass(frozen=True)
class ScoreTests(ByRow):
    """The two tests of zero. A unit is the importance that one unit of noncentrality proves.

    Units are zero for a measure that different conditional means need not change.
    """

    linear_statistic: Floats
    linear_rank: Floats
    linear_unit: Floats
    learned_z: Floats
    learned_unit: Floats
    linear_share: float
    """Of the error rate."""
    linear_score: tuple[Floats, ...] = ()
    """Standardised, with the statistic as its squared length. Imputed tables pool these."""

    _shared = ("linear_share",)

    @property
    def bound_the_importance(self) -> bool:
        return bool(np.any(self.linear_unit + self.learned_unit))


@dataclass(frozen=True)
class Rules:
    """How estimates become intervals. A file of an earlier release brings its own."""

    release: str | None = None
    tests: Callable[[Any], Any] | None = None
    """What stands in for `inversion.Tests`."""
    rank_steps: int = 3
    floors_resolution: bool = True
    """For ranks. Near zero the root's tangent is far steeper than its rise over an interval."""


@dataclass(frozen=True)
class Evidence(ByRow):
    """What the two ends of an interval rest on."""

    error_below: Floats
    error_above: Floats
    """The sampling error, joined by the bias bound for an estimate that is too high, or too low."""
    resolution: Floats
    """How much the estimate's variance grows with each unit of true importance."""
    total: Floats
    total_error: Floats
    """What all columns together are worth, and its `error_above`."""
    most: Floats
    """What they would be worth if they predicted perfectly."""
    full: Floats
    full_error: Floats
    without: Floats
    without_error: Floats
    """The predictiveness with all columns and without the term, with their sampling errors."""


class Family(NamedTuple):
    """The rows of a table that are adjusted together. A label of None means overall."""

    subgroup: str | None
    target: str | float | None
    rows: slice


@dataclass(frozen=True)
class Estimates(ByRow):
    """Every array has one entry per table row: all terms, for one family after another."""

    terms: tuple[str, ...]
    subgroups: tuple[str, ...]
    estimate: Floats
    covariance: Floats
    """Joint and robust: sampling, repeats, Shapley subsets, resolution and bias bounds.

    For thousands of terms it is only the diagonal, as a vector.
    """
    plain_error: Floats
    """The paper's standard error, from the influence values alone."""
    degrees_of_freedom: Floats
    """Of the t distribution; infinite without clusters."""
    plug_in: Floats | None = None
    subset_error: Floats | None = None
    """The part of the standard error that comes from sampling Shapley subsets."""
    evidence: Evidence | None = None
    """None where it was not kept."""
    score_tests: ScoreTests | None = None
    quadratic: bool = False
    """Whether the root of an estimate has nearly the same standard error wherever it is."""
    missing_information: Floats | None = None
    """Where imputed tables were pooled, the fraction of information that the gaps cost."""
    rules: Rules = field(default_factory=Rules)
    parents: tuple[int, ...] = ()
    columns: tuple[tuple[str, ...], ...] = ()
    """In a hierarchy, for each term: the place of the group around it, or -1; and its columns."""
    targets: tuple[str | float, ...] = ()
    target_kind: str = ""
    """The horizons or classes that have rows of their own, and "horizon" or "class"."""
    signed: bool = False
    """Whether the true values can be negative, as for fixed models. Intervals are then Wald's."""

    _shared = (
        *("terms", "subgroups", "covariance", "quadratic", "rules"),
        *("parents", "columns", "targets", "target_kind", "signed"),
    )

    def take(self, terms: Iterable[int]) -> "Estimates":
        """These terms in this order, in every family. They no longer form a hierarchy."""
        places = list(terms)
        rows = self.rows_of(places)
        return replace(
            self.stacked([self], rows),
            terms=tuple(self.terms[at] for at in places),
            covariance=self.covariance[np.ix_(*[rows] * self.covariance.ndim)],
            parents=(),
            columns=tuple(self.columns[at] for at in places) if self.columns else (),
        )

    def concat(self, other: "Estimates", across: Floats | None = None) -> "Estimates":
        """With another's terms after these, in every family. `across` is their covariance."""
        count, n_families = len(self.estimate), len(self.families)
        places = np.split(np.arange(count + len(other.estimate)), [count])
        rows = np.hstack([own.reshape(n_families, -1) for own in places]).ravel()
        covariance = np.r_[self.variance, other.variance]
        if across is not None:
            covariance = np.block([[self.covariance, across], [across.T, other.covariance]])
        return replace(
            self.stacked([self, other], rows),
            terms=self.terms + other.terms,
            covariance=covariance[np.ix_(*[rows] * covariance.ndim)],
            parents=(),
            columns=self.columns + other.columns if other.columns else (),
        )

    def rows_of(self, terms: Sequence[int]) -> Integers:
        """The rows of some terms, in one family after another."""
        starts = np.array([family.rows.start for family in self.families])
        return (starts[:, None] + np.array(terms, dtype=int)).ravel()

    @property
    def variance(self) -> Floats:
        return self.covariance if self.covariance.ndim == 1 else np.diag(self.covariance)

    @property
    def families(self) -> list[Family]:
        labels = product((None, *self.subgroups), (None, *self.targets))
        count = len(self.terms)
        return [
            Family(subgroup, target, slice(at * count, (at + 1) * count))
            for at, (subgroup, target) in enumerate(labels)
        ]

    @property
    def has_score_test(self) -> bool:
        return self.score_tests is not None
