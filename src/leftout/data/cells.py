"""Whether a column holds numbers, dates or labels, whatever its type says."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_bool_dtype, is_complex_dtype, is_numeric_dtype

from leftout.arrays import Booleans, Floats
from leftout.data.dates import parse_dates, read_dates
from leftout.data.labels import Labels, as_levels, read_labels, read_levels
from leftout.data.phrases import quoted, rows
from leftout.data.spellings import spells_missing, to_numbers
from leftout.errors import InputError

_NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal"}
_DECORATED_NUMBER = r"[<>≤≥]?=? ?[-+]?[$€£]? ?[-+]?\d[\d.,' ]*(?: ?[%$€£]| [A-Za-zµ/]{1,6})?"
_STRAY_SHARE = 0.1
_FEW_VALUES = 10


@dataclass(frozen=True)
class Numbers:
    """Finite numbers, with NaN for a missing cell, and how they were read."""

    values: Floats
    is_date: bool = False
    note: str = ""
    doubt: str = ""


def read_cells(series: pd.Series, what: str, otherwise: str) -> Numbers | Labels:
    """Read a column as what it holds. `otherwise` is the last mend offered for stray words."""
    if isinstance(series.dtype, pd.CategoricalDtype) or is_bool_dtype(series.dtype):
        return read_levels(series, what)
    if numbers := _read_typed(series, what):
        return numbers
    labels = read_labels(series, what)
    parsed = _parse(labels, what)
    strays = _strays(labels, parsed)
    if not strays.any() and not np.isnan(parsed.values).all():
        return _spread(parsed, labels, series, what)
    if _is_meant_as_numbers(labels, parsed, strays):
        raise _stray_error(series, labels, parsed, what, otherwise)
    if labels.counts[~np.isnan(parsed.values)].sum() > labels.counts[strays].sum():
        doubt = (
            f"{what} was read as labels, because it has {quoted(labels.names[strays])} beside its "
            f"{'dates' if parsed.is_date else 'numbers'}. If that is wrong, replace those cells "
            f"or make them missing; otherwise {otherwise}."
        )
        labels = replace(labels, doubt=doubt)
    return as_levels(labels)


def read_numbers(series: pd.Series, what: str, otherwise: str) -> Numbers:
    """Read a column that has to hold numbers or dates. Booleans are 0 and 1."""
    if numbers := _read_typed(series, what):
        return numbers
    labels = read_labels(series, what)
    if labels.names.str.lower().isin(["false", "true"]).all():
        return Numbers(labels.spread(np.asarray(labels.names.str.lower() == "true", dtype=float)))
    parsed = _parse(labels, what)
    if _strays(labels, parsed).any():
        raise _stray_error(series, labels, parsed, what, otherwise)
    return _spread(parsed, labels, series, what)


def _read_typed(series: pd.Series, what: str) -> Numbers | None:
    if series.dtype == object and infer_dtype(series) in _NUMBER_OBJECTS:
        series = pd.Series(series.to_numpy(float, na_value=np.nan), index=series.index)
    elif series.dtype == object:
        series = series.infer_objects()
    if is_complex_dtype(series.dtype):
        raise InputError(f"{what} holds complex numbers. Use their real and imaginary parts.")
    if series.dtype in (np.float32, np.float64):
        return Numbers(_finite(series.to_numpy(), series, what))
    if is_numeric_dtype(series.dtype):
        return Numbers(_finite(series.to_numpy(float, na_value=np.nan), series, what))
    if dates := read_dates(series):
        return Numbers(dates.values, is_date=True, note=dates.note)
    return None


def _parse(labels: Labels, what: str) -> Numbers:
    """Return a number for each distinct name, or NaN where it is a word."""
    is_written = ~spells_missing(labels.names)
    written = labels.names[is_written]
    values = np.full(len(labels.names), np.nan)
    if dates := parse_dates(written, what):
        values[is_written] = dates.values
        return Numbers(values, is_date=True, note=dates.note, doubt=dates.doubt)
    values[is_written] = to_numbers(written)
    return Numbers(values, note="numbers stored as text")


def _strays(labels: Labels, parsed: Numbers) -> Booleans:
    return np.isnan(parsed.values) & ~spells_missing(labels.names)


def _spread(parsed: Numbers, labels: Labels, series: pd.Series, what: str) -> Numbers:
    spellings = labels.names[np.isnan(parsed.values)].tolist()
    note = parsed.note + (f"; {quoted(spellings)} read as missing" if spellings else "")
    values = _finite(labels.spread(parsed.values), series, what)
    return Numbers(values, parsed.is_date, note, parsed.doubt)


def _is_meant_as_numbers(labels: Labels, parsed: Numbers, strays: Booleans) -> bool:
    """Tell measurements with stray words from labels such as "1", "2", "3 or more"."""
    is_number = ~np.isnan(parsed.values)
    stray_cells = labels.counts[strays].sum()
    if is_number.any() and stray_cells <= _STRAY_SHARE * (
        stray_cells + labels.counts[is_number].sum()
    ):
        return True
    words = labels.names[strays]
    decorated = int(words.str.fullmatch(_DECORATED_NUMBER).sum())
    measured = is_number.sum() + decorated
    return measured > _FEW_VALUES and len(words) - decorated <= max(
        _FEW_VALUES, _STRAY_SHARE * measured
    )


def _stray_error(
    series: pd.Series, labels: Labels, parsed: Numbers, what: str, otherwise: str
) -> InputError:
    strays = _strays(labels, parsed)
    kind = "dates" if parsed.is_date else "plain numbers"
    return InputError(
        f"{what} should hold {kind}, but has {quoted(labels.names[strays])} in "
        f"{rows(series.index[labels.rows_with(strays)])}. Replace them with {kind}, or make them "
        f"missing (empty cells, or --na), or {otherwise}."
    )


def _finite(values: Floats, series: pd.Series, what: str) -> Floats:
    infinite = np.isinf(values)
    if infinite.any():
        raise InputError(
            f"{what} has infinite values in {rows(series.index[infinite])}. "
            "Replace them with finite numbers, or make them missing."
        )
    return values
