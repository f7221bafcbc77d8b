"""The files that a command writes: checked before any work, and written after it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from leftout.cli.groups import labels_from_flags
from leftout.cli.options import OutputFlags, ViewFlags
from leftout.cli.terminal import tell
from leftout.errors import InputError
from leftout.results.answer import Answer
from leftout.results.html.report import write_page
from leftout.results.io.export import (
    PLOT_SUFFIXES,
    TABLE_SUFFIXES,
    check_output,
    write_plot,
    write_table,
)
from leftout.results.io.files import checked_suffix
from leftout.results.io.storage import ANSWER, MODEL, check_document
from leftout.results.options import TableOptions

_SAVED = ".leftout"
_WITH_PLUG_IN = ("", "hierarchy", "interactions")


def table_options(view: ViewFlags) -> TableOptions:
    return TableOptions(view.level, view.simultaneous, view.adjust, view.interval, view.threshold)


def check_outputs(
    outputs: OutputFlags,
    view: ViewFlags,
    *,
    inputs: Sequence[Path],
    questions: Sequence[str] = (),
    model: Path | None = None,
) -> None:
    """Refuse what could not be written, or would replace an input or another output."""
    table_options(view)
    labels_from_flags(view.label)
    if outputs.plot is None and (view.plug_in or not view.sort):
        flag = "--plug-in" if view.plug_in else "--no-sort"
        raise InputError(f"{flag} changes only the plot. Add --plot FILE, or leave it out.")
    taken = {file_identity(path): "is an input" for path in inputs}
    paths = [one for question in ("", *questions) for one in _paths(_named_for(outputs, question))]
    for path, suffixes in paths + ([(model, [_SAVED])] if model else []):
        checked_suffix(path, suffixes)
        if (identity := file_identity(path)) in taken:
            raise InputError(f"Cannot write {str(path)!r}: it {taken[identity]}. Choose another.")
        if path.suffix.lower() == _SAVED:
            check_document(MODEL if path is model else ANSWER, path)
        else:
            check_output(path)
        taken[identity] = "is named twice as an output"


def write_outputs(
    answer: Answer, question: str, view: ViewFlags, outputs: OutputFlags, labels: Mapping[str, str]
) -> None:
    """The files of one answer. The report waits for all of them."""
    own, options = _named_for(outputs, question), table_options(view)
    for path in own.output:
        if path.suffix.lower() == _SAVED:
            answer.save(path)
        else:
            write_table(answer, path, labels=labels, **asdict(options))
        tell(f"Wrote {path}")
    if own.plot:
        write_plot(
            answer,
            own.plot,
            labels=labels,
            level=view.level,
            simultaneous=view.simultaneous,
            adjust=view.adjust,
            interval=view.interval,
            sort=view.sort,
            plug_in=view.plug_in and question in _WITH_PLUG_IN,
        )
        tell(f"Wrote {own.plot}")


def write_report(
    answers: Sequence[Answer], path: Path, view: ViewFlags, labels: Mapping[str, str]
) -> None:
    write_page(answers, path, table_options(view), labels)
    tell(f"Wrote {path}")


def _named_for(outputs: OutputFlags, question: str) -> OutputFlags:
    """The files of a further question stand beside the others."""

    def renamed(path: Path) -> Path:
        return path.with_stem(f"{path.stem}-{question}") if question else path

    return OutputFlags(
        output=tuple(map(renamed, outputs.output)),
        plot=outputs.plot and renamed(outputs.plot),
        report=None if question else outputs.report,
    )


def _paths(outputs: OutputFlags) -> Iterator[tuple[Path, Sequence[str]]]:
    """Each file, with the endings that it may have."""
    for path in outputs.output:
        yield path, (*TABLE_SUFFIXES, _SAVED)
    if outputs.plot:
        yield outputs.plot, PLOT_SUFFIXES
    if outputs.report:
        yield outputs.report, (".html", ".htm")


def file_identity(path: Path) -> object:
    """Equal for two names of one file: through links, or as `- < FILE` on standard input."""
    resolved = os.path.realpath(os.path.expanduser(path))
    try:
        status = os.stat(0 if str(path) == "-" else resolved)
    except OSError:
        return os.path.normcase(resolved)
    return status.st_dev, status.st_ino
