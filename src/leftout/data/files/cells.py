"""Tidy the cells of any format: padding, missing values, and numbers written as text."""

import unicodedata
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from leftout.cli.names import named_by
from leftout.data.files import numerals
from leftout.data.files.table import DecimalMark, Request
from leftout.errors import InputError

# "None" is left out on purpose: it is a level of columns such as "complications".
MISSING = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", ".", "?")


def tidy_cells(
    frame: pd.DataFrame, request: Request, decimal: DecimalMark | None
) -> tuple[pd.DataFrame, list[str]]:
    """Tidy each column, given the decimal mark of the file if that is known.

    Words among numbers stay as they are, for the analysis to name.
    """
    names = [str(name) for name in frame.columns]
    verbatim = named_by([*request.categorical, *request.drop], names)
    spellings, codes = {*MISSING, *request.missing}, missing_codes(request.missing, decimal)
    tidied, notes = {}, []
    for position, name in enumerate(names):
        cells = frame.iloc[:, position]
        if cells.dtype == object or isinstance(cells.dtype, pd.StringDtype):
            distinct = pd.Series(cells.unique(), dtype=object).dropna().tolist()
            values = [_unpadded(value, spellings) for value in distinct]
            if name not in verbatim and _is_mostly_numbers(values, cells):
                values, note = _read_numbers(name, values, request.decimal, decimal)
                notes += note
            values = [
                None if type(value) is not bool and value in codes else value for value in values
            ]
            if values != distinct or cells.dtype == object:
                # A missing cell has position -1, and so takes the None at the end.
                cells = _typed([*values, None]).take(pd.factorize(cells)[0]).set_axis(frame.index)
        elif codes and cells.dtype.kind in "iuf":
            cells = cells.mask(cells.isin(codes))
        tidied[position] = cells
    return pd.DataFrame(tidied, copy=False).set_axis(names, axis="columns"), notes


def missing_codes(spellings: Collection[str], decimal: DecimalMark | None) -> set[float]:
    """The numbers among the user's spellings of missing, so that -1 also finds -1.0."""
    numbers = (
        numerals.parse(text, numerals.common_mark([text]) or decimal or ".") for text in spellings
    )
    return {number for number in numbers if number is not None}


def _unpadded(value: Any, missing: set[str]) -> Any:
    if not isinstance(value, str):
        return value
    text = unicodedata.normalize("NFC", value.strip("\0").strip())
    return None if text in missing else text


def _is_number(value: Any) -> bool:
    if isinstance(value, str):
        return numerals.is_numeral(value)
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_mostly_numbers(values: list[Any], cells: pd.Series) -> bool:
    votes = [0 if value is None else 1 if _is_number(value) else -1 for value in values]
    return 1 in votes and bool(np.array([*votes, 0])[pd.factorize(cells)[0]].sum() > 0)


def _read_numbers(
    name: str, values: list[Any], given: DecimalMark | None, file_mark: DecimalMark | None
) -> tuple[list[Any], list[str]]:
    """Replace the text that spells numbers, with a note if it could be read in another way."""
    proven = set(numerals.proven_marks(values))
    if given and proven - {given}:
        return values, []
    if len(proven) == 2:
        point, comma = (
            next(value for value in values if mark in numerals.proven_marks([value]))
            for mark in ".,"
        )
        raise InputError(
            f"Column {name!r} mixes decimal points ({point}) and decimal commas ({comma}). "
            "Write them one way, or give --categorical if these are not numbers."
        )
    mark = proven.pop() if proven else file_mark
    unusual = (
        value
        for value in values
        if isinstance(value, str)
        and ("," in value or ("." in value and mark == ","))
        and numerals.is_numeral(value)
    )
    example = next(unusual, None)
    if example and mark is None:
        raise InputError(
            f"Column {name!r} holds {example}, where the comma may mark decimals or thousands. "
            "Give --decimal , for decimals or --decimal . for thousands."
        )
    mark = mark or "."
    notes = [f"{example} in {name} read as {as_text(_as_number(example, mark))}"] if example else []
    return [_as_number(value, mark) for value in values], notes


def _as_number(value: Any, decimal: DecimalMark) -> Any:
    number = numerals.parse(value, decimal) if isinstance(value, str) else None
    return value if number is None else number


def _typed(values: list[Any]) -> pd.Series:
    kind = pd.api.types.infer_dtype(values, skipna=True)
    if kind in ("empty", "integer", "floating", "mixed-integer-float", "decimal"):
        return pd.Series(values, dtype=float)
    if kind == "boolean":
        return pd.Series(values, dtype="boolean")
    if kind in ("date", "datetime"):
        return pd.Series(pd.to_datetime(values))
    return pd.Series([None if value is None else as_text(value) for value in values], dtype="str")


def as_text(value: Any) -> str:
    """A cell as a spreadsheet shows it, where 3.0 is 3."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
