"""All that a fit can say, on one page; and the fit itself in a notebook."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from leftout.data.columns.changes import changes_made
from leftout.data.phrases import counted
from leftout.errors import InputError
from leftout.estimand.measures import measure_name
from leftout.estimand.request import Request
from leftout.learners.crossfit import CrossFit
from leftout.questions.batches import are_many
from leftout.questions.curves import leading_curves
from leftout.questions.diagnostics import warned
from leftout.questions.effects import effects_of
from leftout.questions.heterogeneity import heterogeneity_of
from leftout.questions.hierarchy import hierarchy_of
from leftout.questions.importance import importance_of
from leftout.questions.interactions import interactions_of
from leftout.questions.missingness import columns_with_gaps, missingness_of
from leftout.questions.record import labels_of
from leftout.results.answer import Answer
from leftout.results.html.pages import section_html
from leftout.results.io.files import PathLike
from leftout.results.options import TableOptions
from leftout.results.result import Result
from leftout.results.section import Section, Table
from leftout.results.text.notices import decisions_in, warnings_in

_MOST_CURVES = 9
_COLUMNS_FOR_A_MASK = 7
"""With more, nearly every column has a proxy, and few add anything to all the others."""
_MOST_COLUMNS_WITH_GAPS = 30
_HETEROGENEITY = "heterogeneity()", "Whether the effect differs between people at all"
_QUESTIONS = (
    ("importance()", "How much worse the prediction gets without each column or group"),
    ("hierarchy()", "The same for nested groups of related columns"),
    ("interactions()", "Which pairs of columns act together"),
    ("effects()", "In which direction each column acts"),
    ("missingness()", "Whether a column's values predict, or only that it was measured"),
    ("select()", "Which few terms predict nearly as well as all"),
    ("check()", "How this fit compares with the usual models"),
    ("predict(X), validate(X)", "Predictions for new rows, and how good they are"),
    ("added_value()", "What a term adds to a risk model's discrimination and net benefit"),
    ("model()", "A model to hand on, without the rows"),
    ("report(path)", "One page with all that needs no further input"),
)


class _Term(NamedTuple):
    columns: tuple[str, ...]
    is_set: bool
    has_an_effect: bool


def write_report(
    fit: CrossFit,
    request: Request,
    path: PathLike,
    measure: str,
    level: float,
    labels: Mapping[str, str] | None,
    include: Answer | Sequence[Any],
) -> None:
    from leftout.results.html.report import check_page, write_page

    included, is_wide = _checked(include), _is_wide(fit)
    options = TableOptions(level, adjust="bh" if is_wide else "holm")
    check_page(path)
    of_the_fit = _of_wide if is_wide else _of_usual
    first = (
        [heterogeneity_of(fit, request.subgroups)] if fit.sample.outcome.type == "effect" else []
    )
    if first and not first[0]._variation(level).is_shown(level):
        of_the_fit = _without_variation
    answers, omissions = of_the_fit(fit, request, measure, options)
    write_page([*first, answers[0], *included, *answers[1:]], path, options, labels, omissions)


def fit_html(fit: CrossFit, request: Request) -> str:
    """It asks the models nothing, so it is shown at once."""
    sample, plan = fit.sample, fit.plan
    roles = Counter(reading.role for reading in sample.readings)
    kinds = [f"{roles[role]:,} {role}" for role in ("numeric", "factor", "date") if roles[role]]
    introduction = [
        f"{counted(len(sample.design), 'row')} and {counted(len(sample.columns), 'column')} "
        f"({', '.join(kinds)}), in {counted(len(request.groups), 'term')}.",
        f"{counted(plan.repeats, 'repeat')} of {counted(plan.folds, 'fold')}.",
        *decisions_in(sample.notices),
        *changes_made(sample.readings),
    ]
    title = f"A fit that predicts {sample.outcome.description.title(labels_of(sample))}"
    asked = list(_QUESTIONS)
    if sample.outcome.type == "effect":
        asked = [_HETEROGENEITY, *(one for one in asked if one[0] != "added_value()")]
    questions = Table.of(("ask", "to learn"), asked, text_columns=2)
    return section_html(
        Section(title, [questions], introduction=introduction), warnings_in(sample.notices)
    )


def _is_wide(fit: CrossFit) -> bool:
    """Whether so few columns get masks that the page leads with marginal importance."""
    return are_many(fit, len(fit.sample.columns) // _COLUMNS_FOR_A_MASK)


def _checked(include: Answer | Sequence[Any]) -> list[Answer]:
    answers: list[Any] = list(include) if isinstance(include, list | tuple) else [include]
    for answer in answers:
        if not isinstance(answer, Answer):
            raise InputError(
                "include takes answers of a fit, such as [fit.select(), fit.validate(X)], not "
                f"{type(answer).__name__}."
            )
    return answers


def _without_variation(
    fit: CrossFit, request: Request, measure: str, options: TableOptions
) -> tuple[list[Answer], list[str]]:
    omission = "Curves, groups and interactions, since the effect was not shown to vary."
    return [warned(importance_of(fit, request, "conditional", measure))], [omission]


def _of_usual(
    fit: CrossFit, request: Request, measure: str, options: TableOptions
) -> tuple[list[Answer], list[str]]:
    lead = warned(importance_of(fit, request, "conditional", measure))
    overall = Request(request.groups)
    marginal = importance_of(fit, overall, "marginal", measure) if len(request.groups) > 1 else None
    with_gaps = {fit.sample.columns[at].name for at in columns_with_gaps(fit)}
    gaps = [name for row in _ranked(lead, options) for name in row.columns if name in with_gaps]
    gaps = list(dict.fromkeys(gaps))
    leading = _leading(lead, options) or (_leading(marginal, options) if marginal else [])

    questions: dict[str, Callable[[], Answer]] = {}
    # Where only sets lead, the page shows the curves that the first answer keeps.
    if any(len(columns) == 1 for columns in leading):
        questions["Effects"] = partial(_effects, fit, leading)
    if gaps:
        asked = gaps[:_MOST_COLUMNS_WITH_GAPS]
        questions["Missingness"] = partial(missingness_of, fit, overall, asked, measure)
    if len(fit.sample.columns) > 2:
        questions["The hierarchy"] = partial(hierarchy_of, fit, overall, measure)
    if len(fit.sample.columns) > 1:
        in_squares = measure_name(None, fit.sample.outcome.type)
        questions["Interactions"] = partial(interactions_of, fit, overall, None, in_squares)
    further, omissions = _answered(questions)
    if len(gaps) > _MOST_COLUMNS_WITH_GAPS:
        rest = counted(len(gaps) - _MOST_COLUMNS_WITH_GAPS, "less important column")
        omissions.append(f"The missingness of {rest}, which Fit.missingness gives.")
    return [lead, *further, *([marginal] if marginal else [])], omissions


def _of_wide(
    fit: CrossFit, request: Request, measure: str, options: TableOptions
) -> tuple[list[Answer], list[str]]:
    """Among so many columns nearly each has a proxy, so single ones are judged by themselves."""
    singles: dict[str, tuple[int, ...]] = {
        column.name: (at,) for at, column in enumerate(fit.sample.columns)
    }
    marginal = warned(importance_of(fit, Request(singles), "marginal", measure))
    groups = {name: own for name, own in request.groups.items() if singles.get(name) != own}
    questions: dict[str, Callable[[], Answer]] = {}
    if groups:
        named = Request(groups, request.subgroups)
        questions["Groups"] = partial(importance_of, fit, named, "conditional", measure)
    if leading := _leading(marginal, options):
        questions["Effects"] = partial(_effects, fit, leading)
    further, omissions = _answered(questions)
    omissions.append(
        "The conditional importance of single columns, the hierarchy and interactions, which say "
        "little about a table this wide. Fit.select finds a small set of columns that predicts."
    )
    return [marginal, *further], omissions


def _answered(questions: dict[str, Callable[[], Answer]]) -> tuple[list[Answer], list[str]]:
    """A question that this fit cannot answer costs only its own section, and the page says why."""
    answers, omissions = [], []
    for name, ask in questions.items():
        try:
            answers.append(ask())
        except InputError as refusal:
            omissions.append(f"{name}: {refusal}")
    return answers, omissions


def _ranked(result: Result, options: TableOptions) -> list[_Term]:
    ranked = result._view(options, result._names()).ranking.ranked
    groups = result.diagnostics.record.groups
    return [
        _Term(
            row.columns if row.is_set else groups[row.term],
            row.is_set,
            has_an_effect=row.found and not row.is_missingness,
        )
        for row in ranked.itertuples()
    ]


def _leading(result: Result, options: TableOptions) -> list[tuple[str, ...]]:
    """What gets a curve: a single column, or a set, whose columns say nothing one by one."""
    subjects: list[tuple[str, ...]] = []
    for term in _ranked(result, options):
        if term.has_an_effect:
            subjects += [term.columns] if term.is_set else [(name,) for name in term.columns]
    return list(dict.fromkeys(subjects))[:_MOST_CURVES]


def _effects(fit: CrossFit, subjects: list[tuple[str, ...]]) -> Answer:
    """The slopes and curves of single columns, with one curve for each set, all in rank."""
    singles = [own[0] for own in subjects if len(own) == 1]
    effects = effects_of(fit, singles)
    position = {column.name: at for at, column in enumerate(fit.sample.columns)}
    sets = [tuple(position[name] for name in own) for own in subjects if len(own) > 1]
    with fit.working() as workers:
        curves = [*effects._curves, *leading_curves(fit, sets, workers)]
    rank = {name: at for at, own in enumerate(subjects) for name in own}
    effects._curves = tuple(sorted(curves, key=lambda curve: rank.get(curve.term, len(rank))))
    return effects
