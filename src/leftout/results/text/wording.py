"""What was asked and of which data, in the words that every view shares."""

from dataclasses import replace

from leftout.data.columns.changes import changes_made
from leftout.data.phrases import counted
from leftout.estimand.measure import Measure
from leftout.notices import Cause
from leftout.results.diagnostics import Diagnostics
from leftout.results.record import Record
from leftout.results.text import treatment
from leftout.results.text.formatting import listed
from leftout.results.text.kinds import KINDS, OF_AN_EFFECT, KindWords

_SCALES = {"identity": "the outcome's own scale", "logit": "the log odds", "log": "the log rate"}


def kind_of(diagnostics: Diagnostics) -> KindWords:
    record = diagnostics.record
    own = OF_AN_EFFECT.get(record.kind, {}) if record.outcome_type == "effect" else {}
    return KINDS[record.kind]._replace(**own)


def measure_of(diagnostics: Diagnostics) -> Measure:
    return diagnostics.record.chosen_measure


def outcome_of(diagnostics: Diagnostics) -> str:
    """Such as "price", "loan = bad", "visits per unit of years" or "death within 5 years"."""
    return diagnostics.record.description.title(diagnostics.record.labels)


def target_name(record: Record, target: str | float) -> str:
    """The outcome at one horizon, one class against the rest, or one cut point."""
    outcome = record.description
    if outcome.follow_up:
        at_horizon = tuple(one for one in outcome.follow_up if one.horizon == target)
        return replace(outcome, follow_up=at_horizon).title(record.labels)
    if outcome.type == "ordinal":
        lower = outcome.classes.index(str(target).removeprefix("above "))
        return f"{record.outcome} above {record.classes[lower]}"
    return replace(outcome, event=str(target)).title(record.labels)


def predicted(diagnostics: Diagnostics) -> str:
    """What a prediction is, such as "probability of loan = bad"."""
    outcome = outcome_of(diagnostics)
    return {
        "binary": f"probability of {outcome}",
        "multiclass": f"probability of each class of {outcome}",
        "ordinal": f"probability of {outcome} above each cut point",
        "risk": f"risk of {outcome}",
        "effect": outcome.removeprefix("the "),
    }.get(diagnostics.record.outcome_type, outcome)


def ratio_name(diagnostics: Diagnostics) -> str:
    """Such as "Hazard ratio"."""
    return f"{diagnostics.record.ratio.capitalize()} ratio"


def title(diagnostics: Diagnostics) -> str:
    return filled(kind_of(diagnostics).title, diagnostics)


def short_title(diagnostics: Diagnostics) -> str:
    return kind_of(diagnostics).short_title


def quantity(diagnostics: Diagnostics) -> str:
    """What an estimate is, such as "fall in R² when the term is left out"."""
    return filled(kind_of(diagnostics).quantity, diagnostics)


def filled(template: str, diagnostics: Diagnostics, **further: str) -> str:
    measure = measure_of(diagnostics)
    return template.format(
        outcome=outcome_of(diagnostics),
        predicted=predicted(diagnostics),
        measure=measure.label,
        change=measure.when_removed,
        loss=f"{measure.when_removed} in {measure.label}",
        gain=f"{measure.when_added} in {measure.label}",
        true_loss=f"the {measure.when_removed} in population {measure.label}",
        true_gain=f"the {measure.when_added} in population {measure.label}",
        scale=_SCALES[diagnostics.record.scale],
        **further,
    )


def introduction(diagnostics: Diagnostics) -> list[str]:
    """What the estimates are, and what they rest on."""
    record = diagnostics.record
    sentences = [f"Each estimate is the {quantity(diagnostics)}."]
    if record.adjusted_for and kind_of(diagnostics).is_adjusted:
        sentences.append(f"Adjusted for {listed(record.adjusted_for)}.")
    return sentences + about_the_rows(diagnostics)


def about_the_rows(diagnostics: Diagnostics) -> list[str]:
    """The rows, how well they are predicted, and what was changed in reading them."""
    record = diagnostics.record
    in_sample = ", in sample" if record.folds == 1 else ""
    value = f"{diagnostics.predictiveness:z,.{_decimals(diagnostics)}f}"
    measure = measure_of(diagnostics).label
    if alias := record.chosen_measure.alias(record.outcome_type):
        measure += f" ({alias})"
    if len(record.description.follow_up) > 1:
        is_averaged = record.chosen_measure.averages_horizons
        measure += ", averaged over the horizons," if is_averaged else " until the last horizon"
    lacks_some = any(one.cause is Cause.VALIDATED_WITHOUT for one in diagnostics.notices)
    which = "the remaining" if lacks_some else "all"
    fit = f"With {which} columns, the {measure} is {value}{in_sample}."
    # The verdict on a treatment's effect has said how much of it is explained.
    of_the_fit = treatment.design(record) or [fit]
    return [
        *_rows(diagnostics),
        *of_the_fit,
        *diagnostics.decisions,
        *changes_made(diagnostics.columns),
    ]


def _rows(diagnostics: Diagnostics) -> list[str]:
    record = diagnostics.record

    def naming(word: str, name: str | None, argument: str) -> str:
        """An array has no name but that of its argument."""
        return "" if name == argument else f" {word} {name}"

    rows = counted(diagnostics.rows_used, "row")
    if record.events is not None and not record.description.follow_up:
        rows += f" with {counted(record.events, 'event')}"
    if record.n_crossed and record.order:
        rows += f" in {record.n_clusters:,} clusters{naming('of', record.clusters, 'clusters')}"
        rows += f" by {record.n_crossed:,} blocks{naming('along', record.order, 'order')}"
    elif record.n_crossed:
        rows += f" in {record.n_clusters:,} by {record.n_crossed:,} crossed clusters"
        rows += naming("of", record.clusters, "clusters")
    elif record.order and record.n_clusters:
        rows += f" in {counted(record.n_clusters, 'block')}{naming('along', record.order, 'order')}"
    elif record.clusters and record.n_clusters:
        clusters = counted(record.n_clusters, "cluster")
        rows += f" in {clusters}{naming('of', record.clusters, 'clusters')}"
    if record.n_strata:
        strata = "1 stratum" if record.n_strata == 1 else f"{record.n_strata:,} strata"
        rows += f" in {strata}{naming('of', record.strata, 'strata')}"
    if record.weights:
        rows += f", weighted{naming('by', record.weights, 'weights')}"
    if diagnostics.rows_dropped:
        lacking = "an outcome or a weight" if record.weights else "an outcome"
        rows += f" ({diagnostics.rows_dropped:,} without {lacking} dropped)"
    if (arms := record.description.treatment) is not None:
        rows += f"; {arms.treated_rows:,} were treated"
    if late := record.description.late_entries:
        rows += f", of which {late:,} entered late"
    if record.imputations:
        rows += f", pooled over {record.imputations} imputed tables"
    sentences = [f"{rows}."]
    if horizons := record.description.follow_up:
        follow_up = horizons[-1]
        competing = f", {follow_up.competing:,} competing" if follow_up.competing else ""
        sentences.append(
            f"By the {'last ' if len(horizons) > 1 else ''}horizon: "
            f"{counted(follow_up.events, 'event')}{competing}, {follow_up.censored:,} censored, "
            f"and {follow_up.followed:,} still followed."
        )
    if len(record.description.landmarks) > 1:
        sentences.append("A subject, and so an event, can count once for each landmark.")
    return sentences


def _decimals(diagnostics: Diagnostics) -> int:
    """Three, or for a mean squared error as many as show four digits in its own units."""
    if not measure_of(diagnostics).is_error:
        return 3
    _, _, exponent = f"{diagnostics.predictiveness:e}".partition("e")
    return max(3 - int(exponent or 0), 0)
