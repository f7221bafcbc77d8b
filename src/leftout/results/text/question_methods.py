"""The methods text about one result: its estimand, intervals and tests, as they were made."""

from leftout.data.phrases import counted
from leftout.inference.comparisons import capped_rows, raised_rows
from leftout.inference.conclusions import point_estimates
from leftout.results.record import Record
from leftout.results.text import wording
from leftout.results.text.formatting import listed
from leftout.results.view import View

CONCORDANCE = (
    "The C-index counts pairs in which the first event precedes the horizon, and was estimated "
    "doubly robustly (Wolock et al., 2025)."
)


def sentences(view: View) -> list[str]:
    return [
        *_estimand(view),
        *_measure(view),
        *_further_rows(view),
        *_wide_table(view),
        *_pooling(view),
        *_intervals(view),
        *_tests(view),
        *_standing(view),
    ]


def _estimand(view: View) -> list[str]:
    record, kind = view.record, wording.kind_of(view.diagnostics)
    estimated = wording.filled(
        kind.estimand,
        view.diagnostics,
        terms=counted(len(view.estimates.terms), kind.noun),
        start="the adjustment variables alone" if record.adjusted_for else "no variable",
        quantity=wording.quantity(view.diagnostics),
    )
    sentences = [f"We estimated {estimated}."]
    if record.adjusted_for and kind.is_adjusted:
        sentences.append(f"All predictions were adjusted for {listed(record.adjusted_for, 30)}.")
    if record.kind == "shapley" and record.shapley_subsets is None:
        sentences.append("All subsets of terms were evaluated.")
    elif record.kind == "shapley":
        sentences.append(
            f"Shapley values were estimated from {record.shapley_subsets:,} subsets of terms, "
            "drawn at random."
        )
    return sentences


def _measure(view: View) -> list[str]:
    outcome_type, measure = view.record.outcome_type, view.record.chosen_measure
    is_squared, sentences = measure.squared, []
    if alias := measure.alias(outcome_type):
        sentences.append(f"For this outcome, {measure.label} is the {alias}.")
    if view.record.measure == "c_index":
        sentences.append(CONCORDANCE)
    if outcome_type == "multiclass" and is_squared:
        sentences.append("Squared errors were summed over the indicators of the classes.")
    if outcome_type == "multiclass" and measure.averages_classes:
        sentences.append("The measure was averaged over each class against the rest.")
    if outcome_type == "ordinal" and is_squared:
        sentences.append(
            "Squared errors were taken over all cut points, which is the ranked probability score."
        )
    return sentences


def _further_rows(view: View) -> list[str]:
    estimates, sentences = view.estimates, []
    if sets := view.annotations.sets:
        sentences.append(
            f"Redundant variables were also left out together, in {counted(len(sets), 'set')}. A "
            "set's p-value was adjusted over the sets and the terms that were in none."
        )
    if estimates.subgroups:
        labels = listed([view.names.subgroup(label) for label in estimates.subgroups])
        sentences.append(
            f"Importance was also estimated within each subgroup of {view.record.by} ({labels})."
        )
    if estimates.target_kind == "horizon":
        is_averaged = view.record.chosen_measure.averages_horizons
        sentences.append(
            "Importance was estimated at each horizon. The overall rows use the measure "
            f"{'averaged over the horizons' if is_averaged else 'until the last one'}, and their "
            "test uses all follow-up until the last."
        )
    elif estimates.targets:
        each = "each class against the rest" if view.target_noun == "class" else "each cut point"
        sentences.append(f"Importance was also estimated for {each}.")
    return sentences


def _wide_table(view: View) -> list[str]:
    sentences = []
    if count := view.record.batched_terms:
        beside = "" if view.record.kind == "marginal" else " beside the fit with all variables"
        sentences.append(
            f"For {counted(count, 'single column')}, the importance was estimated and tested"
            f"{beside} by a cross-fitted, penalised regression on a small basis of that column."
        )
    if untested := view.record.unmeasured_terms:
        sentences.append(
            f"{counted(untested, 'column')} that no fold's screening ranked highly were not "
            "tested; their upper limits are the largest importance that screening could have "
            "missed."
        )
    return sentences


def _pooling(view: View) -> list[str]:
    if not (count := view.record.imputations):
        return []
    scores = "Score statistics were pooled before they were tested (Li et al., 1991)."
    freedom = "degrees of freedom by the same rules"
    if view.record.n_clusters:
        freedom = "small-sample degrees of freedom (Barnard and Rubin, 1999)"
    return [
        f"The analysis was repeated on {count} imputed tables, with the same seed. Estimates and "
        f"covariances were pooled by Rubin's rules (Rubin, 1987), with {freedom}. "
        "This assumes that the imputation model is adequate.",
        *([scores] if view.estimates.has_score_test else []),
    ]


def _intervals(view: View) -> list[str]:
    estimates, options = view.estimates, view.options
    intervals = f"The {options.percent} confidence intervals"
    errors = "standard errors from the influence function"
    if estimates.signed:
        sentences = [f"{intervals} are Wald's, with {errors}; the models were held fixed."]
    elif options.interval == "plain":
        sentences = [
            f"{intervals} are symmetric, with {errors} alone; they are too narrow when importance "
            "is near zero."
        ]
    else:
        errors += "" if estimates.subset_error is None else " and the sampling of subsets"
        sentences = _robust_intervals(view, intervals, errors)
    if options.simultaneous:
        sentences.append(f"The intervals are simultaneous over all terms{view.within}.")
    return sentences


def _robust_intervals(view: View, intervals: str, errors: str) -> list[str]:
    if view.earlier_release:
        return [f"{intervals} use {errors}, by the rules of {view.earlier_release}."]
    bias = "bounds on the bias of the fits and for " if view.estimates.has_score_test else ""
    sentences = [
        f"{intervals} were found by inverting tests. They use {errors}, allow for {bias}importance "
        "near zero, and are limited to possible values."
    ]
    if raised := len(raised_rows(view.estimates)):
        sentences.append(
            f"In {counted(raised, 'row')} of the results, the estimate was raised, since the score "
            "tests showed more than the fit had found."
        )
    if capped := len(capped_rows(view.estimates)):
        sentences.append(
            f"In {counted(capped, 'row')}, the estimate was lowered to the upper limit of what all "
            "variables together are worth."
        )
    if (point_estimates(view.estimates) < 0).any():
        sentences.append("Negative estimates are shown as zero.")
    return sentences


def _tests(view: View) -> list[str]:
    options, estimates = view.options, view.estimates
    if view.earlier_release:
        test = f"the test of {view.earlier_release}"
    elif not estimates.has_score_test:
        widened = (
            "" if estimates.signed else " with a standard error widened for importance near zero"
        )
        test = f"a one-sided Wald test{widened}, with its p-value doubled to match the interval"
    elif options.threshold:
        test = "a Wald test, joined by the score tests' lower bounds, as in the intervals"
        if not view.record.chosen_measure.follows_the_mean:
            test = "a Wald test, whose p-value was never taken below that of the test of zero"
    elif view.record.batched_terms and view.record.kind == "marginal":
        test = "score tests of a linear and a curved effect, corrected for skewness and kurtosis"
    else:
        test = (
            "two score tests of equal conditional means with and without the "
            "term, after residualisation on the other variables: the generalised covariance "
            "measure (Shah and Peters, 2020) and the projected covariance measure (Lundborg et "
            "al., 2024), joined by a weighted Šidák rule"
        )
    claim = "Zero importance"
    if options.threshold:
        claim = f"The hypothesis of an importance of at most {options.threshold:g}"
    sentences = [f"{claim} was tested by {test}."]
    if (
        view.record.learned_hazards
        and view.record.kind != "interaction"
        and estimates.has_score_test
    ):
        sentences.append(
            "The linear score test used martingale residuals, as a log-rank test does."
        )
    if estimates.has_score_test and not view.record.chosen_measure.follows_the_mean:
        sentences.append("Unequal conditional means need not change this measure.")
    source = "Meinshausen, 2008" if estimates.parents else "Holm, 1979"
    adjustment = {
        "holm": f"adjusted{view.within} to control the family-wise error rate ({source})",
        "bh": f"adjusted{view.within} to control the false discovery rate "
        "(Benjamini and Hochberg, 1995)",
        "none": "not adjusted for multiple testing",
    }[options.adjust]
    return [*sentences, f"P-values were {adjustment}."]


def _is_as_proved(record: Record) -> bool:
    """The proof is for held-out predictions of independent, fully observed rows of equal weight."""
    has_design = any(
        [record.weights, record.strata, record.clusters, record.order, record.n_clusters]
    )
    outcome = record.description
    is_censored = outcome.late_entries or any(one.censored for one in outcome.follow_up)
    is_other = record.imputations or record.batched_terms or record.kind == "interaction"
    return not (has_design or outcome.treatment or is_censored or is_other or record.folds == 1)


def _standing(view: View) -> list[str]:
    if view.estimates.signed:
        return []
    if not _is_as_proved(view.record):
        return [
            "The proof of coverage (Williamson et al., 2023) does not extend to this design or "
            "question, for which the intervals rest on simulation."
        ]
    proved = (
        "For an importance above zero, coverage is proved in large samples, provided that the "
        "fitted means converge fast enough (Williamson et al., 2023)."
    )
    if view.earlier_release or view.options.interval == "plain":
        return [proved]
    simulated = "have been checked only by simulation"
    if view.record.learner != "stack":
        simulated += ", and with another learner than this one"
    return [proved, f"Coverage near zero, and the corrections for a finite sample, {simulated}."]
