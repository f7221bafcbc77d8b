"""From a question to its `Result`. Doubts go into the diagnostics, and are not raised here."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from leftout.api.appraisal import appraise
from leftout.api.doubts import doubts_about
from leftout.api.hiding import hidden_groups
from leftout.api.models import Models, splits_of
from leftout.api.prepare import asked_of, positions_in
from leftout.api.record import diagnostics_of, settings_of
from leftout.data.limits import require_group_count
from leftout.data.names import as_list
from leftout.data.sample import Sample
from leftout.errors import InputError
from leftout.estimand.hierarchy import names_of, nested_groups
from leftout.estimand.measures import RSquared, measure_for
from leftout.estimand.question import Question, question_about, question_about_pairs
from leftout.inference.assessment import assess, gather
from leftout.inference.held_out import HeldOut
from leftout.results.result import Result

_LEADING_COLUMNS = 5


def importance_of(
    models: Models, kind: str, measure: str, groups: Any = None, by: Any = None
) -> Result:
    sample = asked_of(models.sample, groups, by)
    return _result(
        models, sample, question_about(sample, kind, measure, models.seed), kind, measure
    )


def hierarchy_of(models: Models, measure: str) -> Result:
    sample = models.sample
    measure_for(measure, sample.outcome.type)
    # The limit on the single columns alone spares a hopeless table the clustering.
    _require_few(sample, len(sample.columns))
    nodes = nested_groups(models.of(None).table.inputs)
    _require_few(sample, len(nodes))
    names = names_of(nodes, [column.name for column in sample.columns])
    groups = {name: tuple(sorted(node.columns)) for name, node in zip(names, nodes, strict=True)}
    sample = replace(sample, groups=groups)
    question = question_about(sample, "conditional", measure, models.seed)
    return _result(models, sample, question, "hierarchy", measure, [one.parent for one in nodes])


def interactions_of(models: Models, pairs: Any, measure: str = "r2") -> Result:
    sample = models.sample
    if len(sample.columns) < 2:
        raise InputError("An interaction needs two columns, and the fit has one.")
    located = _leading_pairs(models) if pairs is None else read_pairs(sample, pairs)
    _require_few(sample, len(located))
    groups = {":".join(sample.columns[at].name for at in pair): pair for pair in located}
    sample = replace(sample, groups=groups)
    return _result(models, sample, question_about_pairs(sample, measure), "interaction", measure)


def read_pairs(sample: Sample, pairs: Any) -> list[tuple[int, ...]]:
    """A list of pairs or of names such as "a:b", or one of either."""
    entries, located = as_list(pairs), []
    if len(entries) == 2 and all(np.ndim(one) == 0 and ":" not in str(one) for one in entries):
        entries = [entries]
    for entry in entries:
        pair = entry.split(":") if isinstance(entry, str) else as_list(entry)
        positions = tuple(positions_in(sample, pair, "pairs"))
        if len(set(positions)) != 2 or len(pair) != 2:
            raise InputError(f"Each of pairs must name two different columns, not {entry!r}.")
        if positions in located or positions[::-1] in located:
            raise InputError(f"The pair {entry!r} is listed twice. List each pair once.")
        located.append(positions)
    if not located:
        raise InputError("pairs is empty. Name a pair, or omit it for the leading columns.")
    return located


def _leading_pairs(models: Models) -> list[tuple[int, ...]]:
    count = len(models.sample.columns)
    leading = np.arange(count)
    if count > _LEADING_COLUMNS:
        with models.working() as workers:
            predictions = models.predict(np.eye(count, dtype=bool), workers)
        population = models.of(None).population
        left = [predictions.evaluate(RSquared(), population, at)[0] for at in range(count)]
        leading = np.sort(np.argsort(left, kind="stable")[:_LEADING_COLUMNS])
    return list(combinations(leading.tolist(), 2))


def _require_few(sample: Sample, count: int) -> None:
    require_group_count(count, len(sample.subgroups.labels) if sample.subgroups else 0)


def _result(
    models: Models,
    sample: Sample,
    question: Question,
    kind: str,
    measure: str,
    parents: Sequence[int] = (),
) -> Result:
    models.require_room(sample, question)
    subgroups, splits, each = sample.subgroups, splits_of(sample), []
    with models.working() as workers:
        for by in splits:
            predictions = models.answer(question, workers.part(0.9 / len(splits)), by)
            cross_fit = models.of(by)
            for inside in [None] if by is None else by.codes == np.arange(len(by.labels))[:, None]:
                population = cross_fit.population.within(inside)
                inputs = cross_fit.table.inputs
                each.append(HeldOut(question, population, predictions, inputs, workers.here))
        settings = settings_of(sample, kind, question, models.of(None))
        assessments = list(map(assess, each))
        labels = subgroups.labels if subgroups else ()
        estimates = gather(list(sample.groups), labels, question, assessments)
        if parents:
            columns = tuple(map(tuple, settings["groups"].values()))
            estimates = replace(estimates, parents=tuple(parents), columns=columns)
        hidden = []
        if kind == "conditional":
            hidden = hidden_groups(models, sample, measure, estimates, workers.part(0.03))
            settings["hidden_together"] = [one.columns for one in hidden]
        together = [one.warning for one in hidden]
        doubts = doubts_about(sample, each[0], estimates, assessments, models.folds, together)
        appraisal = appraise(models, sample, each[0], measure, estimates, workers.part(0.03))
    diagnostics = diagnostics_of(sample, measure, assessments[0].evidence.full[0], settings, doubts)
    return Result(estimates, diagnostics, appraisal)
