"""The sentences about hazard ratios, odds ratios and rate ratios."""

from collections.abc import Sequence

from leftout.results.diagnostics import Diagnostics
from leftout.results.section import Block, Section
from leftout.results.text import citations, curves, wording

_MODELS = {"hazard": "proportional hazards", "odds": "logistic", "rate": "Poisson"}
_READING = (
    "A ratio of 1 is no effect. A ratio is not the size of a change in risk, which also depends on "
    "how common the event is.",
    *curves.READING,
)


def section(diagnostics: Diagnostics, blocks: Sequence[Block]) -> Section:
    ratio = diagnostics.record.ratio
    methods = [
        f"{wording.ratio_name(diagnostics)}s are from partially linear {_MODELS[ratio]} models, "
        "one for each column (Vansteelandt and Dukes, 2022). Each held the column, the part of it "
        "that functions of the other columns explain, and the held-out prediction with the column "
        "at its median or commonest level. Each variance is the larger of the sandwich's and the "
        "model's.",
        "Curves are from the same models on a B-spline basis of the column, with pointwise bands.",
    ]
    return Section(
        f"{wording.ratio_name(diagnostics)}s for {wording.outcome_of(diagnostics)}",
        blocks,
        introduction=[
            f"Each estimate is the factor by which the {ratio} change{'s' * (ratio != 'odds')}, "
            "with all other columns held as they are.",
            *wording.about_the_rows(diagnostics),
        ],
        reading=_READING,
        methods=methods,
        references=citations.references_in(methods),
    )


def notes(diagnostics: Diagnostics) -> list[str]:
    record = diagnostics.record
    sentences = [
        "Each ratio allows for curves and interactions of the other columns. None is causal."
    ]
    if horizons := record.description.follow_up:
        last = "last " * (len(horizons) > 1)
        sentences.append(
            f"A hazard ratio that changes over time is averaged until the {last}horizon."
        )
    if horizons and horizons[-1].competing:
        sentences.append("The hazards are cause-specific, so the risk may change in another way.")
    if record.outcome_type == "multiclass":
        sentences.append("The odds are those of each class against all the others.")
    return sentences
