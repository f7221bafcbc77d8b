"""Print the answers, with the comparisons and ranks that were asked for."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches

import pandas as pd

from leftout.cli.groups import labels_from_flags
from leftout.cli.options import OutputFlags, ViewFlags
from leftout.cli.outputs import table_options, write_outputs, write_report
from leftout.cli.terminal import tell
from leftout.data.sample import Sample
from leftout.errors import InputError, TrainingError
from leftout.estimand.measures import MEASURES
from leftout.estimand.request import Request
from leftout.results.answer import Answer
from leftout.results.options import TableOptions
from leftout.results.result import Result
from leftout.results.text.formatting import listed


def check_view(view: ViewFlags, sample: Sample, request: Request, measure: str) -> None:
    """Refuse now what the result would refuse after training."""
    for pair in view.compare:
        if pair[0] == pair[1]:
            raise InputError(f"--compare needs two different terms, but both are {pair[0]!r}.")
        for term in pair:
            if term not in request.groups:
                near = get_close_matches(term, request.groups, n=1)
                terms = f"The terms are {listed(list(request.groups))}."
                advice = f"Did you mean {near[0]!r}?" if near else terms
                raise InputError(f"There is no term {term!r} to compare. {advice}")
    if view.compare_subgroups and request.subgroups is None:
        raise InputError("--compare-subgroups needs subgroups. Add --by COLUMN.")
    if view.compare_horizons and len(sample.outcome.description.follow_up) < 2:
        raise InputError("--compare-horizons needs several horizons. Repeat --horizon.")
    if view.plug_in and measure in MEASURES and not MEASURES[measure].squared:
        raise InputError(f"--plug-in applies to the measures r2 and mse, not to {measure}.")


def present(
    answers: Iterable[tuple[str, Answer]],
    view: ViewFlags,
    outputs: OutputFlags,
    labels: Mapping[str, str] | None = None,
) -> None:
    """Print and write each answer as it comes. The one without a name gets the comparisons."""
    labels = {**(labels or {}), **labels_from_flags(view.label)}
    finished: list[Answer] = []
    warned: set[str] = set()
    closed_pipe = None
    try:
        for question, answer in answers:
            blocks = [answer._printout(table_options(view), labels, is_first=not finished)]
            blocks += [] if question else _further_tables(answer, view, labels)
            try:
                print(*[""] * bool(finished), "\n\n".join(blocks), sep="\n", flush=True)
            except BrokenPipeError as error:
                # A reader that closes the pipe early, as `head` does, must not cost the files.
                closed_pipe = error
            for warning in answer.diagnostics.warnings:
                if warning not in warned:
                    tell(f"Warning: {warning}")
            warned.update(answer.diagnostics.warnings)
            write_outputs(answer, question, view, outputs, labels)
            finished.append(answer)
    except (InputError, TrainingError):
        if finished and outputs.report:
            write_report(finished, outputs.report, view, labels)
        raise
    if outputs.report:
        write_report(finished, outputs.report, view, labels)
    if closed_pipe:
        raise closed_pipe


def _further_tables(result: Answer, view: ViewFlags, labels: Mapping[str, str]) -> Iterator[str]:
    if not isinstance(result, Result):
        if view.compare or view.compare_subgroups or view.compare_horizons or view.ranks:
            raise InputError("Comparisons and ranks need importances, and this answer has none.")
        return
    level = view.level

    def differences(between: str, table: pd.DataFrame, adjust: str = "holm") -> str:
        text = result._differences_text(table, TableOptions(level, adjust=adjust), labels)
        return f"Differences between {between} (two-sided p)\n{text}"

    if view.compare:
        pairs = [result.compare(a, b, level=level) for a, b in view.compare]
        yield differences("terms", pd.concat(pairs), adjust="none")
    if view.compare_subgroups:
        yield differences("subgroups", result.compare_subgroups(level=level))
    if view.compare_horizons:
        yield differences("horizons", result.compare_horizons(level=level))
    if view.ranks:
        yield f"Ranks (1 is the most important)\n{result._ranks_text(TableOptions(level), labels)}"
