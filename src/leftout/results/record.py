"""What was done, as the code that did it wrote it down. Every sentence on the method reads this."""

from dataclasses import dataclass, field
from typing import Any

from leftout.data.outcomes.description import OutcomeDescription, OutcomeType
from leftout.estimand.measure import Measure
from leftout.estimand.measures import as_recorded
from leftout.results.io.conversion import from_json, to_json
from leftout.results.variation import Variation

_WEIGHT_PREFIX = "share_of_"
_NO_OUTCOME = OutcomeDescription("the outcome")


@dataclass(frozen=True)
class Record:
    """The fields are the keys of `diagnostics.settings`, which docs/saved-format.md describes.

    Their defaults are what an earlier file without the key means.
    """

    outcome: str | None = None
    outcome_type: OutcomeType = "continuous"
    classes: tuple[str, ...] = ()
    description: OutcomeDescription = _NO_OUTCOME
    measure: str = "r2"
    kind: str = "conditional"
    folds: int | None = None
    repeats: int = 1
    seed: int | None = None
    learner: str = "predictions"
    learner_settings: dict[str, Any] = field(default_factory=dict)
    groups: dict[str, tuple[str, ...]] = field(default_factory=dict)
    adjusted_for: tuple[str, ...] = ()
    by: str | None = None
    subgroup_rows: dict[str, int] = field(default_factory=dict)
    missing_cells: int = 0
    normal_ranges: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    scale: str = "identity"
    ratio: str = ""
    """What effects are the ratios of, if any: "hazard", "odds" or "rate"."""
    labels: dict[str, str] = field(default_factory=dict)
    shapley_subsets: int | None = None
    weights: str | None = None
    clusters: str | None = None
    strata: str | None = None
    order: str | None = None
    exposure: str | None = None
    given_folds: bool = False
    gap_between_folds: bool | None = None
    """Whether some rows were neither held out by a fold nor used to train its model."""
    n_clusters: int | None = None
    n_crossed: int | None = None
    """The levels of a second factor, or the blocks of periods, that cross the clusters."""
    n_strata: int | None = None
    copied_rows: bool = False
    events: int | None = None
    imputations: int | None = None
    """How many imputed tables were pooled."""
    batched_terms: int = 0
    """The single columns of a wide table that were measured in a batch."""
    screened: bool = False
    """Whether some base learners saw only the leading columns."""
    learned_hazards: bool = False
    """Whether the learner was given a hazard to learn, and not pseudo-outcomes."""
    variation: Variation | None = None
    """Of a treatment's effect, in the fit's own rows."""
    unmeasured_terms: int = 0
    """The columns of a wide table that release 0.3 left untested."""
    fingerprints: dict[str, str] = field(default_factory=dict)
    """Checksums of the outcome, design, given folds and columns, which `pool` compares."""
    versions: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: dict[str, Any]) -> "Record":
        given = {key: value for key, value in settings.items() if value is not None}
        return from_json(given, cls)

    def as_settings(self) -> dict[str, Any]:
        """In the form in which a saved file gives them back, with lists for tuples."""
        return to_json(self)

    @property
    def chosen_measure(self) -> Measure:
        return as_recorded(self.measure, self.outcome_type)

    @property
    def base_learners(self) -> list[str]:
        """Those that had an ensemble weight above zero in at least one fold."""
        keys = [key for key in self.learner_settings if key.startswith(_WEIGHT_PREFIX)]
        return [key.removeprefix(_WEIGHT_PREFIX) for key in keys]
