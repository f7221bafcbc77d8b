"""Whether a column holds numbers, dates or labels, whatever its type says."""

from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_bool_dtype, is_complex_dtype, is_numeric_dtype

from leftout.arrays import Booleans, Floats
from leftout.data.dates import parse_dates, read_dates
from leftout.data.labels import Labels, as_levels, read_labels, read_levels
from leftout.data.phrases import quoted, rows
from leftout.data.spellings import Numbers, spells_missing, to_numbers
from leftout.errors import InputError

_NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal"}
_DECORATED_NUMBER = r"[<>≤≥]?=? ?[-+]?[$€£]? ?[-+]?\d[\d.,' ]*(?: ?[%$€£]| [A-Za-zµ/]{1,6})?"
_STRAY_SHARE = 0.1
_FEW_VALUES = 10


def read_cells(series: pd.Series, what: str, otherwise: str) -> Numbers | Labels:
    """Read a column as what it holds. `otherwise` is the last mend offered for stray words."""
    if isinstance(series.dtype, pd.CategoricalDtype) or is_bool_dtype(series.dtype):
        return read_levels(series, what)
    if numbers := _read_typed(series, what):
        return numbers
    labels = read_labels(series, what)
    parsed, strays = _parse(labels, what)
    is_number = ~np.isnan(parsed.values)
    if _is_meant_as_numbers(labels, is_number, strays):
        return _spread(parsed, strays, labels, series, what, otherwise)
    if labels.counts[is_number].sum() > labels.counts[strays].sum():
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
    parsed, strays = _parse(labels, what)
    return _spread(parsed, strays, labels, series, what, otherwise)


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
    return read_dates(series)


def _parse(labels: Labels, what: str) -> tuple[Numbers, Booleans]:
    """Return a number or NaN for each distinct name, and mark the names that are stray words."""
    is_written = ~spells_missing(labels.names)
    written = labels.names[is_written]
    parsed = parse_dates(written, what) or Numbers(
        to_numbers(written), note="numbers stored as text"
    )
    values = np.full(len(labels.names), np.nan)
    values[is_written] = parsed.values
    return replace(parsed, values=values), np.isnan(values) & is_written


def _is_meant_as_numbers(labels: Labels, is_number: Booleans, strays: Booleans) -> bool:
    """Tell measurements, which may have stray words, from labels such as "1", "2", "3 or more"."""
    written_cells = labels.counts[is_number | strays].sum()
    if is_number.any() and labels.counts[strays].sum() <= _STRAY_SHARE * written_cells:
        return True
    words = labels.names[strays]
    decorated = int(words.str.fullmatch(_DECORATED_NUMBER).sum())
    measured = is_number.sum() + decorated
    return measured > _FEW_VALUES and len(words) - decorated <= max(
        _FEW_VALUES, _STRAY_SHARE * measured
    )


def _spread(
    parsed: Numbers, strays: Booleans, labels: Labels, series: pd.Series, what: str, otherwise: str
) -> Numbers:
    """Give each row its number, or refuse the stray words."""
    if strays.any():
        kind = "dates" if parsed.is_date else "plain numbers"
        raise InputError(
            f"{what} should hold {kind}, but has {quoted(labels.names[strays])} in "
            f"{rows(series.index[labels.rows_with(strays)])}. Replace them with {kind}, or make "
            f"them missing (empty cells, or --na), or {otherwise}."
        )
    spellings = labels.names[np.isnan(parsed.values)].tolist()
    note = parsed.note + (f"; {quoted(spellings)} read as missing" if spellings else "")
    return replace(parsed, values=_finite(labels.spread(parsed.values), series, what), note=note)


def _finite(values: Floats, series: pd.Series, what: str) -> Floats:
    infinite = np.isinf(values)
    if infinite.any():
        raise InputError(
            f"{what} has infinite values in {rows(series.index[infinite])}. "
            "Replace them with finite numbers, or make them missing."
        )
    return values
