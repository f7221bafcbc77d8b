"""What a result shows, in a few plain sentences that are true of its whole table."""

import pandas as pd

from leftout.data.phrases import counted
from leftout.results.ranking import Ranking
from leftout.results.text import wording
from leftout.results.text.display import MISSINGNESS_NOTE, rounded_rows
from leftout.results.text.formatting import listed
from leftout.results.view import View

_WITH_NUMBERS, _BY_NAME = 3, 5


def findings(view: View, ranking: Ranking) -> list[str]:
    """A term counts as found by its adjusted p."""
    found = _found(ranking)
    if view.is_unranked:
        return _unranked(found)
    if view.record.kind == "missingness":
        return _values_and_gaps(view, ranking, found)
    count, largest = _count(view, ranking, found), _largest(view, found)
    if ranking.is_tree:
        return [count, *_beyond_its_parts(view, ranking), *largest]
    return [count, *largest]


def caveats(view: View, ranking: Ranking) -> list[str]:
    """`ranking` is the view's, perhaps with ranks."""
    found = _found(ranking)
    if view.is_unranked:
        return []
    return [
        *_missingness(found),
        *_first_place(ranking.ranked, found),
        *_marks(found),
        *([] if ranking.is_tree else _others(view, ranking.ranked, found)),
        *_elsewhere(view, ranking),
    ]


def _unranked(found: pd.DataFrame) -> list[str]:
    sentences = ["The terms are not ranked, since the effect was not shown to vary."]
    if len(found):
        sentences.append(
            f"The adjusted p is small for {listed(found['name'].tolist(), _BY_NAME)}, which the "
            "test of all columns together does not confirm. Take that as a lead for another study."
        )
    return sentences


def _found(ranking: Ranking) -> pd.DataFrame:
    ranked = ranking.ranked
    found = ranking.smallest_found() if ranking.is_tree else ranked[ranked["found"]]
    return found.sort_values("estimate", ascending=False, kind="stable")


def _count(view: View, ranking: Ranking, found: pd.DataFrame) -> str:
    options, ranked = view.options, ranking.ranked
    adjusted = ""
    if options.adjust != "none" and len(ranked) > 1:
        adjusted = ", after adjusting for multiple testing"
    if options.adjust == "bh":
        adjusted = f", at a false discovery rate of {100 * (1 - options.level):.3g}%"
    if ranking.is_tree and found.empty:
        return "No group of columns was shown to matter, not even all of them together."
    if ranking.is_tree:
        above = f" more than {options.threshold:g}" if options.threshold else ""
        verb = "matters" if len(found) == 1 else "matter"
        return (
            f"Tested from all columns down, {counted(len(found), 'group')} {verb}{above} and "
            "cannot be narrowed further."
        )
    kind = wording.kind_of(view.diagnostics)
    what = f"more than {options.threshold:g}" if options.threshold else "something"
    noun, asked = kind.noun, counted(len(ranked), kind.noun)
    words = {"what": what, "kept": listed(view.record.adjusted_for, most=3)}
    claim = (kind.adjusted_claim or kind.claim) if view.record.adjusted_for else kind.claim
    if found.empty:
        subject = f"None of the {asked} was" if len(ranked) > 1 else f"The {noun} was not"
        sentence = f"{subject} shown to {claim.format(add='add', **words)}{adjusted}."
    else:
        subject = f"{len(found):,} of {asked}"
        if len(found) == len(ranked):
            subject = {1: f"The {noun}", 2: f"Both {noun}s"}.get(len(found), f"All {asked}")
        add = "adds" if len(found) == 1 else "add"
        sentence = f"{subject} {claim.format(add=add, **words)}{adjusted}."
    if ranked["is_set"].any():
        sentence += " A set of columns that can replace each other counts as one term."
    return sentence


def _largest(view: View, found: pd.DataFrame) -> list[str]:
    if found.empty:
        return []
    leading = found.head(_WITH_NUMBERS)
    (name, *names), (first, *numbers) = _names(leading), rounded_rows(leading)
    which = "The largest estimate is that of" if len(found) > 1 else "It is"
    if view.ranking.is_tree:
        which = "The largest of the narrowest groups is" if len(found) > 1 else "That group is"
    if view.estimates.target_kind == "horizon" and len(found) > 1:
        which = f"On average over the horizons, {which[0].lower()}{which[1:]}"
    size = _size(view, first.estimate, is_set=leading["is_set"].iloc[0])
    sentences = [f"{which} {name}: {size} ({view.options.interval_name} {first.interval})."]
    if following := [f"{name} at {own}" for name, own in zip(names, numbers, strict=True)]:
        sentences.append(f"Next {'is' if len(following) == 1 else 'are'} {listed(following)}.")
    rest = _names(found.iloc[_WITH_NUMBERS:])
    if len(rest) > _BY_NAME + 1:
        rest[_BY_NAME:] = [f"and {len(rest) - _BY_NAME:,} more"]
    return [*sentences, f"Also found: {'; '.join(rest)}."] if rest else sentences


def _beyond_its_parts(view: View, ranking: Ranking) -> list[str]:
    """What no single column shows, and so the main news of a hierarchy."""
    groups = ranking.beyond_their_parts()
    groups = groups[~groups["line"].isin(ranking.smallest_found()["line"])].nlargest(1, "estimate")
    return [
        f"The group {name} is worth {numbers}, more than its parts add up to: its columns partly "
        "replace each other."
        for name, numbers in zip(groups["name"], rounded_rows(groups), strict=True)
    ]


def _values_and_gaps(view: View, ranking: Ranking, found: pd.DataFrame) -> list[str]:
    sentences, columns = [], counted(len(ranking.ranked) // 2, "column")
    for suffix, what in (
        (" (missing)", f"Among {columns} with gaps, whether there is a value at all"),
        (" (value)", "The value itself"),
    ):
        rows = found[found["term"].str.endswith(suffix)]
        entries = [
            f"{name.removesuffix(suffix)} at {numbers}"
            for name, numbers in zip(rows["name"], rounded_rows(rows), strict=True)
        ]
        above = f" by more than {view.options.threshold:g}" if view.options.threshold else ""
        claim = f"predicts{above} for {listed(entries, _WITH_NUMBERS)}"
        sentences.append(f"{what} {claim if entries else f'was not shown to predict{above}'}.")
    return sentences


def _size(view: View, estimate: str, is_set: bool) -> str:
    measure = wording.measure_of(view.diagnostics)
    if wording.kind_of(view.diagnostics).leaves_out:
        what = "the whole set" if is_set else "it"
        return f"without {what}, the {measure.label} {measure.when_removed}s by {estimate}"
    if view.record.kind == "marginal":
        return f"it {'lowers' if measure.is_error else 'raises'} the {measure.label} by {estimate}"
    return f"{estimate} in {measure.label}"


def _names(rows: pd.DataFrame) -> list[str]:
    return [
        f"{row.name} ({MISSINGNESS_NOTE})" if row.is_missingness else row.name
        for row in rows.itertuples()
    ]


def _missingness(found: pd.DataFrame) -> list[str]:
    if not (names := found["name"][found["is_missingness"]].tolist()):
        return []
    return [
        f"For {listed(names, most=_BY_NAME)}, what predicts is mostly whether there is a value at "
        "all, and not the value."
    ]


def _first_place(ranked: pd.DataFrame, found: pd.DataFrame) -> list[str]:
    if "rank_low" not in ranked or len(found) < 2:
        return []
    first, others = found.iloc[0], ranked.drop(found.index[0])
    if (others["rank_low"] > 1).all():
        return [f"The lead of {first['name']} over all others is beyond chance."]
    close = others["name"][(others["rank_low"] == 1) & (others["conf_high"] > first["conf_low"])]
    if close.empty:
        return []
    which = listed(close.tolist()) if len(close) <= _WITH_NUMBERS else f"{len(close):,} others"
    return [f"Which comes first is uncertain: {which} could be ahead of {first['name']}."]


def _marks(found: pd.DataFrame) -> list[str]:
    leading, sentences = found.head(_WITH_NUMBERS), []
    for reason in dict.fromkeys(reason for marks in leading["marks"] for reason in marks):
        marked = [row.name for row in leading.itertuples() if reason in row.marks]
        if len(marked) == len(leading) > 1:
            sentences.append(f"Each of the {len(marked)} largest estimates {reason}.")
        else:
            each = "Each of the estimates" if len(marked) > 1 else "The estimate"
            sentences.append(f"{each} for {listed(marked)} {reason}.")
    return sentences


def _others(view: View, ranked: pd.DataFrame, found: pd.DataFrame) -> list[str]:
    others, sentences = ranked.drop(found.index), []
    if others.empty:
        return []
    widest = others.nlargest(1, "conf_high")
    limit, name = rounded_rows(widest)[0].high, widest["name"].iloc[0]
    if len(others) == 1:
        sentences.append(f"The importance of {name} could still be up to {limit}.")
    else:
        which = "the others" if len(found) else "them"
        if len(found) > _WITH_NUMBERS + _BY_NAME:
            which = f"the {len(others):,} that were not found"
        sentences.append(
            f"Taken one at a time, none of {which} is likely to be worth more than {limit}, the "
            f"upper limit for {name}."
        )
    if view.estimates.signed and (harmful := others["name"][others["conf_high"] < 0].tolist()):
        sentences.append(f"The models do better there without {listed(harmful, most=_BY_NAME)}.")
    if found.empty and view.record.kind == "conditional" and len(others) > 1:
        sentences.append(
            "Many columns can share what none gives alone. Marginal importance, groups of "
            "columns, the hierarchy or select can show that."
        )
    return sentences


def _elsewhere(view: View, ranking: Ranking) -> list[str]:
    """What is found in a subgroup, at a horizon, for a class or alone, and not above."""
    rows = ranking.rows
    named = rows["line"][rows["found"] & (rows["family"] == 0)]
    if not ranking.is_tree:
        named = named[rows["depth"] == 0]
        rows = rows[~rows["above"].isin(named)]
    places = [
        f"{row.name} ({view.family_name(ranking.families[row.family]) or 'alone'})"
        for row in rows[rows["found"] & ~rows["line"].isin(named)].itertuples()
    ]
    return (
        [f"Beyond these, an importance was shown for {listed(places, _BY_NAME)}."] if places else []
    )
