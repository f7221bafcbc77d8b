"""The sentences about slopes and curves."""

from collections.abc import Sequence

from leftout.results.curves import Curve

READING = (
    "A slope or a curve compares rows that differ in one column and are alike in all the others. "
    "It describes the population, and does not say what would happen if the column were changed.",
    "A slope is the straight line that best sums up the curve. Where it bends, read the curve.",
)
METHODS = (
    "Slopes are from partially linear regressions (Robinson, 1988), one for each column, with "
    "sandwich standard errors. The held-out prediction with the column at its median or commonest "
    "level was subtracted from the outcome, and both sides were residualised on functions of the "
    "other columns.",
    "Curves are from the same regressions on a B-spline basis of the column, with an indicator for "
    "each level or frequent value, and have pointwise sandwich bands.",
)
REFERENCES = (
    "Robinson, P. M. (1988). Root-N-consistent semiparametric regression. Econometrica, 56, "
    "931-954.",
)


def curves_caption(curves: Sequence[Curve], percent: str) -> str:
    if not any(curve.std_errors for curve in curves):
        return (
            "Accumulated local effects: how the prediction changes along each column. A factor's "
            "levels are compared with its commonest. The curves have no bands, and are not causal."
        )
    sentences = [
        "How the outcome changes along each column, with the others held as they are.",
        "A number is compared with its average row, and a level with the one that has no bar.",
        f"Bands and bars are pointwise {percent} intervals. The curves are not causal.",
    ]
    if any(curve.shared_with for curve in curves):
        sentences.append("Columns that can replace each other vary together, and share one panel.")
    return " ".join(sentences)
