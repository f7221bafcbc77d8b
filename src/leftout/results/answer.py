"""What every answer of a fit can do: be printed, reported, exported and saved."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from leftout.results.diagnostics import Diagnostics
from leftout.results.html import pages
from leftout.results.io import paper, storage
from leftout.results.io.files import PathLike
from leftout.results.labels import DisplayNames
from leftout.results.options import TableOptions
from leftout.results.section import Section, Table
from leftout.results.text import printout, treatment
from leftout.results.variation import Variation, may_be_chance

if TYPE_CHECKING:
    from leftout.results.plots.drawing import Drawing, Noted

AnyDrawing = TypeVar("AnyDrawing", bound="Drawing")


class Answer(ABC):
    """`io/schema.py` lists what `save` writes of each subclass."""

    _diagnostics: Diagnostics
    _earlier_document: dict[str, Any] | None = None

    @abstractmethod
    def table(self, *, level: float = 0.95) -> pd.DataFrame: ...

    @abstractmethod
    def _section(self, options: TableOptions, names: DisplayNames) -> Section:
        """For the printout and the notebook, and unless overridden for the report too."""

    def _report_section(self, options: TableOptions, names: DisplayNames) -> Section:
        return self._section(options, names)

    def _variation(self, level: float) -> Variation | None:
        return self._diagnostics.record.variation

    def _verdict(self, options: TableOptions, names: DisplayNames) -> list[str]:
        """Whether a treatment's effect varies at all, which is said before anything else."""
        if (variation := self._variation(options.level)) is None:
            return []
        return treatment.verdict(variation, names.diagnostics().record, options.level)

    def _noted(self, drawing: "AnyDrawing", options: TableOptions) -> "AnyDrawing | Noted":
        """A plot travels without its printout."""
        from leftout.results.plots.drawing import Noted

        if may_be_chance(self._variation(options.level), options.level):
            return Noted(drawing, treatment.MAY_BE_CHANCE)
        return drawing

    def _section_alone(self, options: TableOptions, names: DisplayNames) -> Section:
        """Where no other answer stands before it."""
        section = self._section(options, names)
        return replace(
            section, introduction=[*self._verdict(options, names), *section.introduction]
        )

    def _fit_sections(
        self, options: TableOptions, names: DisplayNames, *, with_curves: bool
    ) -> list[Section]:
        """What the answer knows about its fit, which a page shows once, after all answers."""
        return []

    @property
    def _fit_diagnostics(self) -> Diagnostics:
        """Those from which the methods text describes the fit."""
        return self._diagnostics

    def _paper_table(self, options: TableOptions, names: DisplayNames) -> Table:
        return next(one for one in self._section(options, names).blocks if isinstance(one, Table))

    @abstractmethod
    def _drawing(self, options: TableOptions, names: DisplayNames, *, svg: bool) -> "Drawing":
        """The plot, for the command line to write to a file."""

    @property
    def diagnostics(self) -> Diagnostics:
        """What was analysed, how well the full model predicts, and any reason for doubt."""
        return self._diagnostics

    def report(
        self, path: PathLike, *, level: float = 0.95, labels: Mapping[str, str] | None = None
    ) -> None:
        """Write one self-contained HTML file, with the findings, plots, tables and methods.

        Parameters
        ----------
        path
            The file to write.
        level
            The confidence level.
        labels
            What to show for the names of columns, terms, classes and levels.
        """
        from leftout.results.html.report import write_page

        write_page([self], path, TableOptions(level), labels)

    def export(
        self, path: PathLike, *, level: float = 0.95, labels: Mapping[str, str] | None = None
    ) -> None:
        """Write the table as a paper prints it, with a caption and notes.

        Parameters
        ----------
        path
            A name that ends in ``.docx``, ``.tex``, ``.md`` or ``.xlsx``.
        level
            The confidence level.
        labels
            What to show for the names of columns, terms, classes and levels.
        """
        self._export(path, TableOptions(level), labels)

    def _export(
        self, path: PathLike, options: TableOptions, labels: Mapping[str, str] | None
    ) -> None:
        names = self._names(labels)
        section = self._section_alone(options, names)
        caption = " ".join([f"{section.title}.", *section.introduction])
        paper.write_table(self._paper_table(options, names), caption, path)

    def save(self, path: PathLike) -> None:
        """Write a versioned JSON file, by convention NAME.leftout, that `leftout.load` reads.

        Raises
        ------
        InputError
            If the name ends like another kind of file, such as ``.csv`` or ``.docx``.
        """
        storage.write_answer(self, path)

    def _names(self, labels: Mapping[str, str] | None = None) -> DisplayNames:
        return DisplayNames(self._diagnostics, labels)

    def _printout(
        self,
        options: TableOptions,
        labels: Mapping[str, str] | None = None,
        *,
        is_first: bool = True,
    ) -> str:
        """Without the warnings. What concerns a treatment as a whole is said only by the first."""
        names = self._names(labels)
        if is_first:
            return printout.section_text(self._section_alone(options, names))
        section, said = self._section(options, names), treatment.design(names.diagnostics().record)
        introduction = [one for one in section.introduction if one not in said]
        return printout.section_text(replace(section, introduction=introduction))

    def __repr__(self) -> str:
        warnings = printout.warnings_text(self._diagnostics)
        return f"{self._printout(TableOptions())}\n\n{warnings}".rstrip()

    def _repr_html_(self) -> str:
        section = self._section_alone(TableOptions(), self._names())
        return pages.section_html(section, self._diagnostics.warnings)
