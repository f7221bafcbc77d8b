"""What a saved file holds, key by key. docs/saved-format.md says what the keys mean.

A field that is not listed here is not saved. Changing what a key means, or removing one that a
reader needs, takes a new version and a migration in `earlier/`. A new key with a default does not.
"""

from typing import NamedTuple

VERSION = 4


class Kind(NamedTuple):
    """A class of `leftout.results`. It keeps each key under that name, with an underscore first."""

    module: str
    name: str
    keys: str


KINDS = {
    "importance": Kind("result", "Result", "estimates diagnostics appraisal annotations"),
    "effects": Kind(
        "effects", "Effects", "slopes curves degrees_of_freedom diagnostics redundant without_curve"
    ),
    "added_value": Kind(
        "added_value",
        "AddedValue",
        "changes thresholds curves event_share degrees_of_freedom diagnostics internal_diagnostics",
    ),
    "heterogeneity": Kind(
        "heterogeneity", "Heterogeneity", "variance averages fifths p_beyond_baseline diagnostics"
    ),
    "selection": Kind("selection", "Selection", "steps losses diagnostics tolerance"),
    "validation": Kind(
        "validation",
        "Validation",
        "estimates diagnostics annotations internal internal_annotations internal_diagnostics "
        "performances shifts",
    ),
}
"""A file can ask for these classes and no others."""

KEYS = {
    "Estimates": (
        "terms subgroups estimate covariance plain_error degrees_of_freedom plug_in "
        "subset_error evidence score_tests quadratic missing_information parents "
        "columns targets target_kind signed"
    ),
    "Evidence": (
        "error_below error_above resolution total total_error most full full_error "
        "without without_error"
    ),
    "ScoreTests": (
        "linear_statistic linear_rank linear_unit learned_z learned_unit linear_share linear_score"
    ),
    "Diagnostics": "predictiveness rows_used rows_dropped columns settings notices warnings",
    "Notice": "cause names facts subgroups tables",
    "ColumnReading": "name role missing note change",
    "ModelChecks": "rivals rows_compared calibration curves",
    "Baseline": "model predictiveness std_error difference difference_error",
    "Bin": "predicted observed std_error",
    "Curve": (
        "term outcome_class values effects is_date std_errors degrees_of_freedom "
        "is_point shared_with target_kind"
    ),
    "Annotations": "marks mostly_missingness sets with_sets",
    "Mark": "term reason subgroup target",
    "Slope": "term contrast estimate std_error compared shared_with",
    "Change": "term measure without with_all error_below error_above resolution threshold horizon",
    "ModelCurves": "without net_benefits bins",
    "Internal": "estimates annotations diagnostics performance",
    "Step": "term cost stability substitutes",
    "PathLosses": (
        "sizes predictiveness std_error resolution shortfall disagreement "
        "degrees_of_freedom total fit_error error_exponent"
    ),
    "Performance": (
        "model rows predictiveness calibration bins degrees_of_freedom kaplan_meier_weighted "
        "subgroup"
    ),
    "Statistic": "estimate std_error",
    "Calibration": "target intercept slope",
    "Shift": "column statistic level internal new difference p_adjusted",
    "Record": (
        "outcome outcome_type classes description measure kind folds repeats seed "
        "learner learner_settings groups adjusted_for by subgroup_rows "
        "missing_cells normal_ranges scale ratio labels shapley_subsets weights clusters "
        "strata order exposure given_folds gap_between_folds n_clusters n_crossed "
        "n_strata copied_rows events imputations batched_terms screened "
        "learned_hazards variation unmeasured_terms fingerprints versions"
    ),
    "OutcomeDescription": (
        "name type classes event events class_rows exposure event_column time_unit follow_up "
        "landmarks late_entries treatment"
    ),
    "TreatmentDescription": (
        "column treated control treated_rows response probability probability_column"
    ),
    "Variation": "average variance low high level p_value p_beyond_baseline",
    "Fifth": "predicted estimate std_error untreated",
    "FollowUpCounts": "horizon events competing censored followed",
}
"""Of the values within an answer, by the name of their class."""
