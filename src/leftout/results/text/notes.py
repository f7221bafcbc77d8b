"""What a reader needs to know to take a table of importance rightly."""

from leftout.data.phrases import counted
from leftout.results.ranking import Ranking
from leftout.results.text import wording
from leftout.results.text.display import rounded_rows
from leftout.results.text.formatting import listed
from leftout.results.view import View

_ADJUSTMENTS = {"holm": "Holm", "bh": "Benjamini-Hochberg"}
_SEED = "depends on the seed"


def table_notes(view: View, shown: Ranking) -> list[str]:
    return [*_row_notes(view, shown), *_test_notes(view, shown), *_option_notes(view, shown)]


def folded_note(view: View, shown: Ranking) -> list[str]:
    """What the rows that are not shown hold, so that leaving them out hides nothing."""
    whole = view.ranking
    hidden = whole.overall[~whole.overall["line"].isin(shown.rows["line"])]
    if hidden.empty:
        return []
    if whole.is_tree:
        return [
            f"Not shown: {counted(len(hidden), 'more group')}, around or inside these, or not "
            "shown to matter."
        ]
    ranked, parts = hidden[hidden["depth"] == 0], []
    if len(ranked):
        found = int(ranked["found"].sum())
        widest = rounded_rows(ranked.nlargest(1, "conf_high"))[0]
        parts.append(
            f"{counted(len(ranked), 'more term')}, of which {f'{found:,}' if found else 'none'} "
            f"{'are' if found > 1 else 'is'} significant after adjustment, with upper limits of "
            f"at most {widest.high}"
        )
    if inside := int(hidden["above"].isin(shown.rows["line"]).sum()):
        parts.append(f"{counted(inside, 'more term')} inside the sets")
    return [f"Not shown: {'; and '.join(parts)}."]


def how_to_read(view: View) -> list[str]:
    sentences = [
        "Importance says how much better the outcome can be predicted with a term than without it. "
        "It does not show that the term causes the outcome, nor in which direction it acts.",
        "A column that was recorded after the outcome, or because of it, can come first and still "
        "be of no use. Check that the leading ones are known at the time of prediction.",
        "An interval holds the values that fit the data. If it reaches zero, look at its upper "
        "end: that is how important the term could still be.",
        "A small p is evidence that a term adds something, however little. A large p does not "
        "show that it is useless.",
    ]
    if view.record.outcome_type == "effect":
        sentences[:2] = [
            "Importance says how much better the treatment's effect can be predicted with a term "
            "than without it. A column that predicts the outcome well may have none.",
            "Every column must have been known before the treatment was chosen.",
        ]
    if view.options.adjust != "none":
        sentences[-1] += " Use the adjusted p when you look through many terms."
    return sentences


def _row_notes(view: View, shown: Ranking) -> list[str]:
    rows, notes = shown.rows, []
    if view.record.outcome_type == "effect" and not view.estimates.signed:
        notes.append(
            "Root: of the estimate and its interval. It is a standard deviation of the effect, in "
            "the effect's own units."
        )
    if rows["is_set"].any():
        notes.append(
            "Together: a set of columns that can replace each other, left out as one. Alone: one "
            "of them left out while the rest stay, which can be near zero however much they matter."
        )
    if rows["is_missingness"].any():
        notes.append(
            "Mostly missingness: what predicts is whether the column was measured, more than its "
            "values."
        )
    reasons = {reason for marks in rows["marks"] for reason in marks}
    if reasons - {_SEED}:
        notes.append(
            "May be too high, or too low: the fit without the term, or with it, could be better. "
            "The interval allows for that, but may miss. More rows or another learner help."
        )
    if _SEED in reasons:
        notes.append("Depends on the seed: the repeats of cross-fitting disagree. Raise repeats.")
    if view.record.kind == "missingness":
        notes.append(
            "Value: what a column's values add to knowing whether it was measured. Missing: what "
            "that knowledge adds to the other columns."
        )
    if shown.is_tree:
        notes.append("A group includes the groups that are indented under it.")
    return notes


def _test_notes(view: View, shown: Ranking) -> list[str]:
    options, rows = view.options, shown.rows
    if options.adjust == "none":
        adjustment = "not adjusted for multiple testing"
    elif shown.is_tree and options.adjust == "holm":
        adjustment = f"adjusted for the whole tree{view.within}"
    else:
        adjustment = f"adjusted by {_ADJUSTMENTS[options.adjust]}{view.within}"
    claim = "zero importance"
    if options.threshold:
        claim = f"an importance of at most {options.threshold:g}"
    notes = [f"p: {_test_name(view)} of {claim}; {adjustment}."]

    by_chance = rows[(rows["conf_low"] > 0) & ~rows["found"]]
    if len(by_chance) and len(view.estimates.terms) * (1 - options.level) >= 1:
        notes.append(
            f"Among {len(view.estimates.terms):,} terms, some useless ones have a large estimate "
            "and an interval above zero by chance. Go by the adjusted p."
        )

    is_by_ranks = not view.record.chosen_measure.follows_the_mean and view.estimates.has_score_test
    small_p = rows["p_value"] < 1 - options.level
    parting = rows["name"][small_p & (rows["conf_low"] <= 0)].unique().tolist()
    if is_by_ranks and not options.threshold:
        notes.append(
            "The test asks whether a term changes the predicted probabilities, which it can do "
            f"without changing the {wording.measure_of(view.diagnostics).label}."
        )
    if parting and (view.earlier_release or options.interval == "plain"):
        is_score = view.estimates.has_score_test or view.earlier_release
        reason = "sharper than the interval" if is_score else "one-sided and the interval is not"
        notes.append(
            f"A small p can stand beside an interval that reaches zero: the test is {reason}."
        )
    elif parting and is_by_ranks and not options.simultaneous:
        notes.append(
            f"So an interval can reach zero beside a small p, as for {listed(parting, 3)}."
        )
    return notes


def _test_name(view: View) -> str:
    if view.earlier_release:
        return f"{view.earlier_release}'s test"
    if not view.estimates.has_score_test:
        return "Wald test"
    return "test" if view.options.threshold else "score test"


def _option_notes(view: View, shown: Ranking) -> list[str]:
    notes = []
    if view.options.simultaneous:
        notes.append(f"The intervals hold for all terms together{view.within}.")
    if view.options.interval == "plain" and not view.estimates.signed:
        notes.append("Plain intervals are too narrow for a term with little or no importance.")
    if "subset_error" in shown.rows:
        notes.append("Subset error: the standard error that comes from sampling Shapley subsets.")
    if "missing_information" in shown.rows:
        notes.append(
            "Missing information: the share of an estimate's variance that is due to imputation."
        )
    if "rank_low" in shown.rows:
        notes.append(
            f"Possible ranks hold for all terms together, with {view.options.percent} confidence. "
            "Rank 1 is the most important."
        )
    return notes
