"""What every answer about a treatment's effect says: its scale, design and variation."""

import math
from dataclasses import replace

from leftout.data.outcomes.description import TreatmentDescription
from leftout.results.record import Record
from leftout.results.text.formatting import Rounded, format_p, rounded
from leftout.results.variation import Variation

MAY_BE_CHANCE = "The effect was not shown to vary, so any pattern here may be chance alone."
_MEANS = {"continuous": "mean", "binary": "probability of", "risk": "risk of"}


def treatment_of(record: Record) -> TreatmentDescription:
    assert record.description.treatment is not None
    return record.description.treatment


def mean_outcome(record: Record, horizon: float | None = None) -> str:
    """Such as "risk of death within 5 years"."""
    outcome = record.description
    if horizon is not None:
        own = tuple(one for one in outcome.follow_up if one.horizon == horizon)
        outcome = replace(outcome, follow_up=own)
    what = _MEANS.get(treatment_of(record).response, "mean")
    return f"{what} {outcome.response.title(record.labels)}"


def verdict(variation: Variation, record: Record, level: float) -> list[str]:
    """It opens every answer, since a ranking of what may be noise would mislead."""
    spread, percent = standard_deviation(variation), f"{100 * variation.level:.6g}%"
    average = rounded(variation.average, 0, math.sqrt(variation.high)).estimate
    over = ", over all horizons," * (len(record.description.follow_up) > 1)
    if not variation.is_shown(level):
        return [
            f"Nothing shows that the effect varies with these columns ({p_text(variation.p_value)})"
            f". The rows still allow{over} a standard deviation of up to {spread.high} around its "
            f"average of {average} (the {percent} limit)."
        ]
    return [
        f"The effect varies with these columns ({p_text(variation.p_value)}). It has{over} a "
        f"standard deviation of {spread.estimate} ({percent} interval {spread.interval}) around "
        f"its average of {average}.",
        *_beyond_baseline(variation, record, level),
    ]


def standard_deviation(variation: Variation) -> Rounded:
    return rounded(*map(math.sqrt, (variation.variance, variation.low, variation.high)))


def p_text(p_value: float) -> str:
    text = format_p(p_value)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def _beyond_baseline(variation: Variation, record: Record, level: float) -> list[str]:
    if (p_value := variation.p_beyond_baseline) is None:
        return []
    is_risk = treatment_of(record).response != "restricted_mean"
    baseline = "baseline risk" if is_risk else "prognosis without the treatment"
    if p_value < 1 - level:
        return [f"It also varies among people with the same {baseline} ({p_text(p_value)})."]
    return [
        f"It was not shown to vary among people with the same {baseline} ({p_text(p_value)}). The "
        "relative effect may be the same for all, so that columns matter only by predicting the "
        "outcome."
    ]


def design(record: Record) -> list[str]:
    """The scale, and what the comparison rests on."""
    if (treatment := record.description.treatment) is None:
        return []
    treated, control = treatment.arms(record.labels)
    scale = "a difference in risk" if treatment.response in ("binary", "risk") else "a difference"
    sentences = [
        f"The effect is {scale}: the {mean_outcome(record)} with {treated}, minus that with "
        f"{control}."
    ]
    if treatment.probability is not None:
        return [
            *sentences,
            f"The chance of the treatment was given as {treatment.probability:.3g}.",
        ]
    if column := treatment.probability_column:
        return [
            *sentences,
            f"The chance of the treatment was given by {record.labels.get(column, column)}.",
        ]
    return [
        *sentences,
        "The chance of the treatment was estimated. This assumes no unmeasured confounding: the "
        "columns hold all that affects both the treatment and the outcome.",
    ]


def methods(record: Record) -> list[str]:
    treatment = treatment_of(record)
    treated, control = treatment.arms(record.labels)
    outcome = "additive hazards" if record.description.follow_up else "additive models and trees"
    chance = "the known chance of treatment"
    if not treatment.is_trial:
        chance = (
            "a chance of treatment that was estimated from all variables by additive models and "
            "trees, and kept above 2% of each arm's share; rows were weighted by p(1 - p) in "
            "learning and testing the effect (Nie and Wager, 2021)"
        )
    return [
        f"The conditional effect was the difference in the {mean_outcome(record)} between "
        f"{treated} and {control}.",
        "It was learned from, and judged against, doubly robust scores (Kennedy, 2023), whose "
        f"models were fitted within each training fold. They used {outcome} for the outcome, and "
        f"{chance}.",
    ]
