"""Apply a file's own way of writing numbers and missing values to one of its columns."""

import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from leftout.arguments import argument
from leftout.caching import cached_property
from leftout.data.columns.spellings import (
    MISSING,
    DecimalMark,
    as_text,
    common_mark,
    fitting_marks,
    may_list_answers,
    to_numbers,
)
from leftout.errors import InputError

_DTYPES = {
    **dict.fromkeys(["empty", "integer", "floating", "mixed-integer-float", "decimal"], "float"),
    "timedelta": "timedelta64[us]",
    "boolean": "boolean",
}


@dataclass(frozen=True)
class Notation:
    """The user's spellings of missing and decimal mark, and the mark that the file suggests."""

    missing: tuple[str, ...] = ()
    given_mark: DecimalMark | None = None
    file_mark: DecimalMark | None = None

    @cached_property
    def missing_codes(self) -> list[float]:
        """The numbers among the spellings of missing, so that -1 also finds -1.0."""
        mark = self.given_mark or self.file_mark or "."
        codes = (to_numbers([text], common_mark([text]) or mark)[0] for text in self.missing)
        return [code for code in codes if not np.isnan(code)]

    def read(self, cells: pd.Series, name: str, *, verbatim: bool) -> tuple[pd.Series, list[str]]:
        """The column in the type that all its cells share, or else as text, and notes on it.

        Words among numbers stay as they are, for the analysis to name.
        """
        if cells.dtype.kind in "iuf" and self.missing_codes:
            return cells.mask(cells.isin(self.missing_codes)), []
        if isinstance(cells.dtype, pd.CategoricalDtype):
            absent = {*MISSING, *self.missing, *self.missing_codes}
            levels = cells.cat.categories
            return cells.cat.remove_categories([one for one in levels if one in absent]), []
        if not (cells.dtype == object or isinstance(cells.dtype, pd.StringDtype)):
            return cells, []
        positions, distinct = pd.factorize(cells)
        # A missing cell has position -1, and so takes the None at the end.
        values = np.fromiter(map(self._unpadded, [*distinct.tolist(), None]), object)
        notes: list[str] = []
        if not verbatim and not self._lists_answers(values):
            n_marks = np.array([len(fitting_marks(value)) for value in values])
            if 2 * np.count_nonzero(n_marks[positions]) > pd.notna(values)[positions].sum():
                values, notes = self._read_numbers(values, n_marks, name)
        kept = [
            None if type(value) is not bool and value in self.missing_codes else value
            for value in values
        ]
        if cells.dtype != object and kept[:-1] == distinct.tolist():
            return cells, notes
        return _typed(kept).take(positions).set_axis(cells.index), notes

    def _lists_answers(self, values: np.ndarray) -> bool:
        cells = [as_text(value) for value in values if value is not None]
        has_commas = "," not in (self.given_mark, self.file_mark) and any("," in x for x in cells)
        return has_commas and all(map(may_list_answers, cells))

    def _unpadded(self, cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        text = unicodedata.normalize("NFC", cell.strip("\0").strip())
        return None if text in MISSING or text in self.missing else text

    def _read_numbers(
        self, values: np.ndarray, n_marks: np.ndarray, name: str
    ) -> tuple[np.ndarray, list[str]]:
        """Replace the text that spells numbers, with a note if it could be read in another way."""
        proofs = {fitting_marks(text)[0]: text for text in values[n_marks == 1][::-1]}
        if self.given_mark and proofs.keys() - {self.given_mark}:
            return values, []
        if len(proofs) == 2:
            raise InputError(
                f"Column {name!r} mixes decimal points ({proofs['.']}) and decimal commas "
                f"({proofs[',']}). Write them one way, or give {argument('categorical')} if these "
                "are not numbers."
            )
        mark = next(iter(proofs), self.given_mark or self.file_mark)
        numbers = to_numbers(values, mark or ".")
        notes = []
        for text, number in zip(values[n_marks > 0], numbers[n_marks > 0], strict=True):
            if isinstance(text, str) and ("," in text or ("." in text and mark == ",")):
                if mark is None:
                    raise InputError(
                        f"Column {name!r} holds {text}, where the comma may mark decimals or "
                        f"thousands. Give {argument('decimal', ',')} for decimals or "
                        f"{argument('decimal', '.')} for thousands."
                    )
                notes = [f"{text} in {name} read as {as_text(number)}"]
                break
        return np.where(np.isnan(numbers), values, numbers), notes


def _typed(values: list[object]) -> pd.Series:
    kind = pd.api.types.infer_dtype(values, skipna=True)
    if kind in _DTYPES:
        return pd.Series(values, dtype=_DTYPES[kind])
    if kind in ("date", "datetime"):
        return pd.Series(pd.to_datetime(values))
    return pd.Series([None if value is None else as_text(value) for value in values])
