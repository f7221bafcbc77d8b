"""The report: some answers of one fit, on one page that loads nothing else."""

import base64
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from leftout.data.phrases import counted
from leftout.results.diagnostics import Diagnostics
from leftout.results.html import pages
from leftout.results.io.files import PathLike, begins_with, check_writable, write_atomically
from leftout.results.labels import DisplayNames
from leftout.results.options import TableOptions
from leftout.results.plots.drawing import Drawing, as_file
from leftout.results.section import Block, Folded, Section, Table
from leftout.results.text import citations, methods, wording
from leftout.results.text.formatting import listed

_SHOWN_ELSEWHERE = (
    *("groups", "versions", "subgroup_rows", "learner_settings", "seed", "labels"),
    *("description", "adjusted_for", "fingerprints"),
)
_MOST_LISTED = 500


class Reportable(Protocol):
    """What a page takes from an answer."""

    @property
    def diagnostics(self) -> Diagnostics: ...

    @property
    def _fit_diagnostics(self) -> Diagnostics: ...

    def _names(self, labels: Mapping[str, str] | None = None) -> DisplayNames: ...

    def _verdict(self, options: TableOptions, names: DisplayNames) -> list[str]: ...

    def _report_section(self, options: TableOptions, names: DisplayNames) -> Section: ...

    def _fit_sections(
        self, options: TableOptions, names: DisplayNames, *, with_curves: bool
    ) -> list[Section]: ...


def check_page(path: PathLike) -> None:
    check_writable(path, _is_a_page)


def _is_a_page(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm") or begins_with(path, b"<!doctype html")


def write_page(
    answers: Sequence[Reportable],
    path: PathLike,
    options: TableOptions,
    labels: Mapping[str, str] | None = None,
    omissions: Sequence[str] = (),
) -> None:
    """The first answer leads. `omissions` are sentences about what the page could not hold."""
    check_page(path)
    write_atomically(path, _page(answers, options, labels, omissions).encode())


def _page(
    answers: Sequence[Reportable],
    options: TableOptions,
    labels: Mapping[str, str] | None,
    omissions: Sequence[str],
) -> str:
    fit = DisplayNames(answers[0]._fit_diagnostics, labels).diagnostics()
    lead, *further = (one._report_section(options, one._names(labels)) for one in answers)
    verdict = answers[0]._verdict(options, answers[0]._names(labels))
    lead = replace(lead, findings=[*verdict, *lead.findings])
    # A validation's findings go beyond its plot of importance.
    further = [
        section if one.diagnostics.record.kind == "validation" else _compact(section)
        for one, section in zip(answers[1:], further, strict=True)
    ]
    sections = [lead, *further, *_fit_sections(answers, options, labels)]
    data = wording.about_the_rows(answers[0]._names(labels).diagnostics())
    fit_methods = methods.fit_sentences(fit)
    references = citations.references_in(fit_methods)
    references += [entry for section in sections for entry in section.references]
    introductions = _said_once([data, *(section.introduction for section in sections)])[1:]
    parts = {
        "title": f"What predicts {wording.outcome_of(fit)}" if further else lead.title,
        "is_single": not further,
        "data": data,
        "warnings": _distinct(text for one in answers for text in one.diagnostics.warnings),
        "omissions": omissions,
        "sections": [
            replace(section, introduction=introduction)
            for section, introduction in zip(sections, introductions, strict=True)
        ],
        "reading": _distinct(text for section in sections for text in section.reading),
        "methods": _said_once([fit_methods, *(section.methods for section in sections)]),
        "references": sorted(set(references)),
        "citations": citations.how_to_cite(fit.record.versions.get("leftout")),
        "appendix": _appendix(answers[0]._fit_diagnostics),
        "seed": fit.record.seed,
        "versions": fit.record.versions,
        "image": _address,
    }
    return pages.render("report.html", parts)


def _fit_sections(
    answers: Sequence[Reportable], options: TableOptions, labels: Mapping[str, str] | None
) -> list[Section]:
    has_effects = any(one.diagnostics.record.kind == "effects" for one in answers)
    for one in answers:
        if sections := one._fit_sections(options, one._names(labels), with_curves=not has_effects):
            return sections
    return []


def _compact(section: Section) -> Section:
    """After the first answer, what only says the same as a plot is cut short or folded."""
    if not any(isinstance(block, Table) and block.repeats_plot for block in section.blocks):
        return section
    blocks = [
        Folded("The table, with p-values", [block])
        if isinstance(block, Table) and block.repeats_plot
        else block
        for block in section.blocks
    ]
    return replace(section, blocks=blocks, findings=section.findings[:2])


def _said_once(paragraphs: Iterable[Sequence[str]]) -> list[list[str]]:
    """Each paragraph without the sentences of earlier ones."""
    said: set[str] = set()
    shortened = []
    for sentences in paragraphs:
        shortened.append([sentence for sentence in sentences if sentence not in said])
        said.update(sentences)
    return shortened


def _distinct(sentences: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(sentences))


def _address(drawing: Callable[[], Drawing]) -> str:
    """An image, not inline SVG, so that a reader can save it from the browser."""
    return "data:image/svg+xml;base64," + base64.b64encode(as_file(drawing(), "svg")).decode()


def _appendix(diagnostics: Diagnostics) -> list[Block]:
    blocks: list[Block] = []
    if columns := diagnostics.columns:
        if len(columns) > _MOST_LISTED:
            columns = tuple(sorted(columns, key=lambda one: one.role == "numeric"))
        rows = [(one.name, one.role, one.note, f"{one.missing:,}") for one in columns]
        table = _limited(("column", "role", "note", "missing"), rows, text_columns=3)
        blocks.append(Folded("How each column was read", [table]))
    groups = [
        (name, listed(members, most=60))
        for name, members in diagnostics.record.groups.items()
        if list(members) != [name]
    ]
    if groups:
        table = _limited(("term", "columns"), groups, text_columns=2)
        blocks.append(Folded("The columns in each term", [table]))
    settings = Table.of(("setting", "value"), _settings(diagnostics), text_columns=2)
    return [*blocks, Folded("All settings", [settings])]


def _limited(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> Table:
    rest = len(rows) - _MOST_LISTED
    notes = [f"Not shown: {counted(rest, 'more row')}."] if rest > 0 else []
    return Table.of(header, rows[:_MOST_LISTED], text_columns, notes)


def _settings(diagnostics: Diagnostics) -> list[tuple[str, str]]:
    """Every setting in effect, under the name that `diagnostics.settings` gives it."""
    shown = [entry for entry in diagnostics.settings.items() if entry[0] not in _SHOWN_ELSEWHERE]
    shown += diagnostics.record.learner_settings.items()
    return [(name, _setting_text(value)) for name, value in shown if value not in (None, [], {})]


def _setting_text(value: object) -> str:
    if isinstance(value, str):
        return " ".join(value.split())
    return json.dumps(value, ensure_ascii=False, default=str)
