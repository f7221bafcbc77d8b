"""The sentence of each notice.

A field in braces is one of the notice's facts; `names`, `where`, `rows` or `columns`; or else an
argument, which is spelt as the user would type it.
"""

from collections.abc import Iterable
from string import Formatter
from typing import Any

from leftout.arguments import argument
from leftout.data.phrases import counted, quoted
from leftout.notices import Cause, Notice

_POOR_FIT = "The fit is poor or still improving"
_USE_THE_DEFAULT = "Use the default learner, by omitting {learner}."
_NOT_LEARNED = _POOR_FIT + "{where}: held-out rows are predicted no better than by a constant."
_NO_PROOF = "Do not read estimates near zero as proof of no importance."
_BETTER = (
    _POOR_FIT + ": the {model} baseline predicts clearly better, at {theirs:.3g} against "
    "{ours:.3g}, so some importances may be too low."
)
_NAME_THE_GROUP = "To measure such a group, name it in every table ({groups})."
_IF_INDEPENDENT = "If they are independent, give {independent}."

_DECISIONS = {
    Cause.CLUSTERS_FROM_COLUMN: "Rows that share a value of {names} were analysed as clusters. "
    + _IF_INDEPENDENT,
    Cause.ORDER_FROM_COLUMN: "Rows that are close in {names} depend on each other, and were "
    "analysed in blocks along it. " + _IF_INDEPENDENT,
    Cause.ORDER_OF_ROWS: "Neighbouring rows depend on each other, and were analysed in blocks, in "
    "the table's order. " + _IF_INDEPENDENT,
    Cause.COPIED_ROWS: "The table has {rows} identical to an earlier row, more than chance "
    "explains. Copies were kept in one fold, as one cluster.",
    Cause.NUMBERED_WITHIN: "The clusters {names} were read as nested, with labels that repeat: "
    "rows belong together if they agree in all of them.",
    Cause.OUTER_CLUSTERS: "Rows also depend on each other within the larger units of {names}, so "
    "those gave the clusters.",
    Cause.TOO_COARSE: "All predictions adjust for {names}, which has too few levels to give "
    "clusters or blocks.",
    Cause.LONE_STRATA: "Strata of {names} with only one sampling unit ({count:,} of {total:,}) "
    "were compared with the overall mean, which widens the intervals.",
    Cause.MISSING_CODES: "Codes such as {code} were read as missing in {names}. If they are real "
    "values, give {numeric}.",
    Cause.CARRIED_FORWARD: "Values that stand only in the first row of each {subject!r} were "
    "carried to its later rows: {names}.",
    Cause.OUTSIDE_SUBGROUPS: "{names} is missing in {rows}. Such rows count in the overall "
    "estimates, and in no subgroup.",
    Cause.NUMBERS_FOR_ESTIMATOR: "{estimator} could not be fitted to your {form} ({error}), so it "
    "was given an array of numbers: each column in its own place and units, with 0/1 indicators "
    "for levels, and any further indicators at the end.",
    Cause.RARE_VALUES: "A value that fewer than {fewest} rows have gets no slope, which would "
    "reveal their outcomes: {names}.",
    Cause.UNKNOWN_CELLS: "Gaps or levels that the fit never saw occur in {rows} of the new table, "
    "in {names}. Each such row was predicted without those columns.",
    Cause.DESIGN_NOT_IN_NEW_ROWS: "The new rows lack {names} of the fit's design, and were "
    "analysed without.",
    Cause.TRAINING_ROWS_LEFT_OUT: "Left out, because the models were trained on them: {rows} of "
    "the new table.",
    Cause.IMPOSSIBLE_OUTCOMES: "Left out, with an outcome over a hundred times the fit's range "
    "away: {rows} of the new table.",
    Cause.NOT_AT_A_LANDMARK: "Subjects who were under observation at no landmark were left out: "
    "{n_subjects:,}.",
    Cause.FIRST_ROWS: "Each subject has the columns of its first row, although {names} changed "
    "later. To predict from later values, give {landmark}.",
    Cause.HORIZONS_NOT_REACHED: "The new rows are not followed long enough for the horizon "
    "{horizon:g}, and were judged at the earlier ones.",
    Cause.VALIDATED_WITHOUT: "All predictions were made without {names}.",
    Cause.TREATED_ARM: "The arm {arm!r} of {names} was taken to be the treatment. If it is the "
    "control, name the other as {treated}.",
}
_WARNINGS = {
    Cause.FEW_CLUSTERS: "There are only {count} clusters. With fewer than {enough} the intervals "
    "are wide, and their ends are rough.",
    Cause.DOMINANT_CLUSTERS: "A few clusters{where} hold most of the rows, so that the {count:,} "
    "count as about {effective}. Read the intervals as rough, or repeat the analysis without the "
    "largest clusters.",
    Cause.FEW_ROWS: "There are in effect only {rows}{where}, and intervals need about {enough}. "
    "Collect more data, or read them as rough.",
    Cause.DOMINANT_ROWS: "Three rows{where} hold {share:.0%} of the outcome's variance, so the "
    "intervals are rough. Look for outliers. A transformed outcome such as its log helps, and so "
    "does an earlier horizon for a censored time.",
    Cause.FEW_IN_A_CLASS: "There are too few events{where}: class {label!r} has in effect {rows}, "
    "and intervals need about {enough}. Collect more data, merge classes, or read the intervals as "
    "rough.",
    Cause.FEW_BESIDE_CUTS: "There are too few events{where}: every cut between the classes leaves "
    "at most {rows} on one side, and intervals need about {enough}. Collect more data, or read the "
    "intervals as rough.",
    Cause.FEW_COUNTS: "There are too few events{where}: only {rows} have any, and intervals need "
    "about {enough}. Collect more data, or read the intervals as rough.",
    Cause.FEW_BY_HORIZON: "There are too few events{where}: {count} by the horizon of {time:g}, "
    "and intervals need about {enough}. Use a later horizon, or read the intervals as rough.",
    Cause.CLASS_IN_ONE_FOLD: "One fold holds all rows of class {names}, so they are predicted by a "
    "model that never saw that class. Use folds that mix the classes, or give only their number.",
    Cause.WANDERING: "The outcome wanders, or follows a trend or a season, over much of the order. "
    "The result describes this stretch of it alone, and the intervals are rough. Analyse its "
    "changes from one row to the next, or remove the trend.",
    Cause.IN_SAMPLE: "With {one_fold} the fit is evaluated on its own training rows, so "
    "overfitting inflates the estimates and the intervals may not hold. Use it only to reproduce "
    "the paper.",
    Cause.NOTHING_LEARNED: f"{_NOT_LEARNED} Either nothing matters much, or there is too little "
    f"data to learn what does. {_NO_PROOF}",
    Cause.TOO_MANY_COLUMNS: _NOT_LEARNED + " {rows} are too little data to learn from {columns} "
    "unless a few stand out. Use fewer columns or more rows. " + _NO_PROOF,
    Cause.BETTER_BASELINE: _BETTER + " Give a model of that kind as {learner}, and compare.",
    Cause.BETTER_THAN_OWN_LEARNER: f"{_BETTER} {_USE_THE_DEFAULT}",
    Cause.UNFIT_LEARNER: _POOR_FIT + ": the learner's predictions with or without {names} could be "
    "much better, so that importance may be far off. " + _USE_THE_DEFAULT,
    Cause.MISSED_SIGNAL: "The fit misses some signal in {names}, worth about {share:.2f} of R². "
    "The order of the terms and the upper limits allow for it, but the predictiveness and the "
    "estimated losses do not show it. A more flexible learner, or more rows, may find it.",
    Cause.WORSE_THAN_CONSTANT: "The predictions {names} are a little worse than a constant, so "
    "the estimates describe these models more than the population. Use a learner that overfits "
    "less.",
    Cause.GIVEAWAY: "Column {names} gives the outcome away, which leaves nothing for the others to "
    "add. If it was recorded after the outcome or derived from it, drop it ({drop}).",
    Cause.NO_NOISE: "The columns together give the outcome away: they explain over 99% of its "
    "variance, and intervals need some noise to hold. Drop any that were derived from the outcome.",
    Cause.EXTRAPOLATION: "Values far outside the training range occur in {rows} of the new table, "
    "in {names}. Check those rows, whose predictions are extrapolations. Unless it is a time, such "
    "a value was moved to half the range's length beyond its end, or if extreme, taken as a gap.",
    Cause.NOT_SHOWN_TO_VARY: "The effect was not shown to vary, so the differences between these "
    "predictions may be noise. Do not choose whom to treat by them.",
    Cause.HIERARCHIES_DIFFER: "The hierarchy differs between the imputed tables. Only the groups "
    "that all of them have are pooled, which leaves out {count:,} of each. " + _NAME_THE_GROUP,
    Cause.SETS_DIFFER: "Some sets of redundant columns were found in only some of the imputed "
    "tables, and cannot be pooled: {names}. Each of their columns can seem unimportant because the "
    "others replace it. " + _NAME_THE_GROUP,
    Cause.EARLIER_RELEASE: "{sentence}",
}
_WITH_A_VALUE: dict[str, tuple[str, Any]] = {
    "independent": ("clusters", False),
    "one_fold": ("folds", 1),
}


def decisions_in(notices: Iterable[Notice]) -> tuple[str, ...]:
    return tuple(sentence(one) for one in notices if one.cause in _DECISIONS)


def warnings_in(notices: Iterable[Notice]) -> tuple[str, ...]:
    return tuple(sentence(one) for one in notices if is_warning(one))


def is_warning(notice: Notice) -> bool:
    return notice.cause in _WARNINGS


def sentence(notice: Notice) -> str:
    arguments = {name: argument(*_WITH_A_VALUE.get(name, (name,))) for name in advised(notice)}
    text = _template(notice).format_map(arguments | _fields(notice))
    if notice.tables:
        text += " (This was so in {} of the {} imputed tables.)".format(*notice.tables)
    return text


def advised(notice: Notice) -> list[str]:
    """The arguments that a notice's sentence names."""
    names = (name for _, name, _, _ in Formatter().parse(_template(notice)))
    return [name for name in names if name and name not in _fields(notice)]


def _template(notice: Notice) -> str:
    return (_DECISIONS | _WARNINGS)[notice.cause]


def _fields(notice: Notice) -> dict[str, Any]:
    facts, subgroups = notice.facts, notice.subgroups
    where = " in the new rows" if facts.get("in_new_rows") else ""
    if subgroups:
        where = f" in subgroup {subgroups[0]!r}"
        where += f" (and in {quoted(subgroups[1:])})" if subgroups[1:] else ""
    return facts | {
        "names": quoted(notice.names),
        "where": where,
        "rows": counted(facts.get("n_rows", 0), "row"),
        "columns": counted(facts.get("n_columns", 0), "column"),
    }
