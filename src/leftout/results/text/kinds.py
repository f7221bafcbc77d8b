"""The words of each kind of question.

They are templates, and `wording.filled` lists their placeholders. An estimand also has {terms},
{start} and {quantity}. In a claim, {add} is the verb, and {what} is "something" or a threshold.
"""

from typing import Any, NamedTuple


class KindWords(NamedTuple):
    """The fields from `meaning` on are for a kind whose answer is a table of importances."""

    title: str
    quantity: str
    """What an estimate is."""
    short_title: str = ""
    meaning: str = ""
    """What a reader must know in order not to misread the table."""
    estimand: str = ""
    """For the methods paragraph, after "We estimated"."""
    claim: str = "{add} {what} to the prediction"
    """After a count of the terms that were found."""
    adjusted_claim: str = ""
    """Replaces the claim where some columns, the {kept}, are in no term."""
    noun: str = "term"
    leaves_out: bool = False
    """Whether an estimate is what is lost without the term's columns."""
    is_adjusted: bool = True
    """Whether the columns in no term are named as those that were adjusted for."""
    is_ranked: bool = True
    """Whether the terms compete for places."""


_TERMS = "{terms} (variables or groups of variables)"
_OUTCOME = "for predicting {outcome}"

KINDS = {
    "conditional": KindWords(
        "Conditional importance for predicting {outcome}",
        "{loss} when the term is left out",
        "Given the other columns",
        meaning="A term scores only for what the other columns cannot replace. A column with a "
        "close proxy scores low, however well it predicts, and the estimates do not add up to a "
        "total.",
        estimand=f"the conditional importance of {_TERMS} {_OUTCOME}, defined as {{true_loss}} "
        "when the term is left out and all other variables remain (Feng et al., 2018; Williamson "
        "et al., 2023)",
        claim="{add} {what} that the other columns do not give",
        leaves_out=True,
    ),
    "marginal": KindWords(
        "Marginal importance for predicting {outcome}",
        "{gain} when only this term is added",
        "Each term by itself",
        meaning="A term scores for all that it predicts without the other terms, even if they "
        "hold the same information. The estimates do not add up to a total.",
        estimand=f"the marginal importance of {_TERMS} {_OUTCOME}, defined as {{true_gain}} when "
        "the term is added to a prediction from {start} (Williamson et al., 2023)",
        claim="{add} {what} without the other terms",
        adjusted_claim="{add} {what} beyond {kept}",
    ),
    "shapley": KindWords(
        "Shapley importance for predicting {outcome}",
        "average {gain} when the term is added",
        meaning="Correlated columns share the credit. The estimates add up to what all terms "
        "contribute together, and a term can score only by being a proxy for another.",
        estimand=f"the Shapley importance of {_TERMS} {_OUTCOME}, defined as {{true_gain}} when "
        "the term is added, averaged over all orders in which the terms can be added (Williamson "
        "and Feng, 2020)",
    ),
    "hierarchy": KindWords(
        "Groups of related columns that predict {outcome}",
        "{loss} when the group is left out",
        "Groups of related columns",
        meaning="The smallest groups that matter are the finding. Where a group matters and none "
        "of its parts does, the data cannot say which of its columns counts.",
        estimand=f"the conditional importance of {{terms}} {_OUTCOME}, defined as {{true_loss}} "
        "when the group is left out (Feng et al., 2018). The groups were found by clustering the "
        "variables by their dependence, without the outcome",
        noun="nested group",
        leaves_out=True,
        is_ranked=False,
    ),
    "interaction": KindWords(
        "Interactions in predicting {outcome}",
        "{loss} when the two columns must add up, on {scale}",
        "Interactions",
        meaning="An interaction depends on the scale. Effects that add up on one scale, such as "
        "the logarithm, interact on another.",
        estimand=f"the interaction of {{terms}} of variables {_OUTCOME}, defined as the population "
        "{quantity}: the mean is then a sum of one function without the first variable and one "
        "without the second",
        claim="{add} {what} by interacting",
        noun="pair",
        is_adjusted=False,
    ),
    "missingness": KindWords(
        "Values and missingness in predicting {outcome}",
        "{loss} without a column's values, or then without its missingness",
        "Values and missingness",
        meaning="Whether a column was measured often reflects a decision, such as to order a "
        "test, or the outcome itself. Check that it is known at the time of prediction.",
        estimand=f"two parts of the importance of variables with missing values {_OUTCOME}: "
        "{true_loss} when only the indicator of missingness is kept, and the further {change} when "
        "that is left out too",
        is_adjusted=False,
        is_ranked=False,
    ),
    "validation": KindWords(
        "Validation on new rows, predicting {outcome}",
        "{change} in the fitted models' {measure} when the term is left out",
        "On new rows",
        meaning="A validation describes these fitted models on the new rows, and not the best "
        "possible prediction there. A negative estimate means that they do better without the "
        "term.",
        estimand=f"the importance of {_TERMS} to the fitted models on new rows, defined as the "
        "{quantity}",
        claim="{add} {what} to the fitted models on the new rows",
        leaves_out=True,
    ),
    "selection": KindWords(
        "Small sets of terms that predict {outcome}", "{loss} when only the chosen terms are kept"
    ),
    "added_value": KindWords("Added value for predicting {outcome}", "{gain}", is_adjusted=False),
    "heterogeneity": KindWords("Heterogeneity in {outcome}", "", is_adjusted=False),
    "effects": KindWords(
        "Effects on the {predicted}",
        "change in {predicted}, with all other columns held as they are",
        is_adjusted=False,
    ),
}

OF_AN_EFFECT: dict[str, dict[str, Any]] = {
    "conditional": {
        "claim": "{add} {what} about the effect that the other columns do not give",
        "estimand": f"the conditional importance of {_TERMS} {_OUTCOME}, defined as the variance "
        "of the conditional effect that is no longer explained without the term (Hines et al., "
        "2022). Confounding was always adjusted for by all variables",
    },
    "effects": {
        "title": "How {outcome} changes along each column",
        "quantity": "change in that effect, with all other columns held as they are",
    },
}
"""What differs where the outcome is a treatment's effect."""
