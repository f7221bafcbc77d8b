"""Whether a column holds numbers, dates or labels, whatever its type says."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_bool_dtype, is_complex_dtype, is_numeric_dtype

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats
from leftout.data.columns.dates import parse_dates, read_dates
from leftout.data.columns.labels import Labels, as_levels, read_labels, read_levels
from leftout.data.columns.spellings import DateFormat, Numbers, spells_missing, to_numbers
from leftout.data.phrases import notes, quoted, rows
from leftout.errors import InputError

_NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal"}
_NUMBER = r"[-+\u2212]?[.,]?[0-9][0-9.,' ]*"
# Signs or a currency before a number; after it a unit or a mark, and perhaps a second number.
# A letter that is joined to the front, or one capital joined to the end, makes a code.
_DECORATED_NUMBER = re.compile(
    rf"(?![0-9]+[A-Z]$)(?:[^\w#]{{0,4}}|[A-Z]{{3}} (?!0[0-9])|[A-Za-z]+\.? (?=[0-9]+[.,][0-9]))"
    rf"{_NUMBER}(?:[^0-9]{{0,12}}|[^0-9]*[/^(±][^0-9]*{_NUMBER}[^0-9]{{0,8}})"
)
_LIST = r"[1-9][0-9]?(, [1-9][0-9]?)+|[1-9][0-9]?(,[1-9][0-9]?){2,}"
_DOTTED_CODE = re.compile(r"[0-9]+(\.[0-9]+){2,}")
"""Such as an IP address or a version."""
LARGEST = 1e30
"""Models work in single precision, which ends at 3e38."""
_STRAY_SHARE = 0.1
_FEW_VALUES = 10
_SAMPLED_NAMES = 2_000


def read_cells(series: pd.Series, what: str, otherwise: str) -> Numbers | Labels:
    """Read a column as what it holds. `otherwise` is the last fix offered for stray words."""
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
        kind = "dates" if parsed.is_date else "numbers"
        labels = replace(labels, change=f"read as labels, having words beside their {kind}")
    elif _hold_numbers(labels.names):
        labels = replace(labels, change="read as labels, though they hold numbers")
    return as_levels(labels)


def read_numbers(
    series: pd.Series, what: str, otherwise: str, like: DateFormat | None = None
) -> Numbers:
    """Read a column that has to hold numbers or dates. Booleans are 0 and 1."""
    if numbers := _read_typed(series, what):
        return numbers
    labels = read_labels(series, what)
    if labels.names.str.lower().isin(["false", "true"]).all():
        return Numbers(labels.spread(np.asarray(labels.names.str.lower() == "true", dtype=float)))
    parsed, strays = _parse(labels, what, like)
    return _spread(parsed, strays, labels, series, what, otherwise)


def _read_typed(series: pd.Series, what: str) -> Numbers | None:
    if series.dtype == object and infer_dtype(series) in _NUMBER_OBJECTS:
        try:
            series = pd.Series(series.to_numpy(float, na_value=np.nan), index=series.index)
        except OverflowError:
            raise InputError(f"{what} has numbers that are too large. Rescale them.") from None
    elif series.dtype == object:
        series = series.infer_objects()
    if is_complex_dtype(series.dtype):
        raise InputError(f"{what} holds complex numbers. Use their real and imaginary parts.")
    if series.dtype in (np.float32, np.float64):
        return Numbers(_finite(series.to_numpy(), series, what))
    if is_numeric_dtype(series.dtype):
        return Numbers(_finite(series.to_numpy(float, na_value=np.nan), series, what))
    return read_dates(series)


def _parse(labels: Labels, what: str, like: DateFormat | None = None) -> tuple[Numbers, Booleans]:
    """Return a number or NaN for each distinct name, and mark the names that are stray words."""
    is_written = ~spells_missing(labels.names)
    written = labels.names[is_written]
    parsed = parse_dates(written, what, like) or Numbers(
        to_numbers(written), note="numbers stored as text", change="text read as numbers"
    )
    values = np.full(len(labels.names), np.nan)
    values[is_written] = parsed.values
    return replace(parsed, values=values), np.isnan(values) & is_written


def _is_meant_as_numbers(labels: Labels, is_number: Booleans, strays: Booleans) -> bool:
    """Tell measurements, which may have stray words, from labels such as "1", "2", "3 or more"."""
    if strays.any() and labels.names[strays].str.fullmatch(_LIST).all():
        return False
    written_cells = labels.counts[is_number | strays].sum()
    if is_number.any() and labels.counts[strays].sum() <= _STRAY_SHARE * written_cells:
        return True
    words = labels.names[strays]
    sample = words[:: 1 + len(words) // _SAMPLED_NAMES]
    decorated = _count_decorated(sample) * len(words) / max(1, len(sample))
    measured = is_number.sum() + decorated
    return measured > _FEW_VALUES and len(words) - decorated <= max(
        _FEW_VALUES, _STRAY_SHARE * measured
    )


def _hold_numbers(names: pd.Index) -> bool:
    """Whether labels differ in nothing but a number, and are many or are like "5 mg"."""
    sample = names[:_SAMPLED_NAMES]
    shapes = {re.sub(_NUMBER, "#", name, count=1) for name in sample}
    return len(shapes) == 1 and (len(sample) > _FEW_VALUES or _count_decorated(sample) > 2)


def _count_decorated(names: pd.Index) -> int:
    short = (name for name in names if len(name) < 50 and not _DOTTED_CODE.fullmatch(name))
    return sum(_DECORATED_NUMBER.fullmatch(name) is not None for name in short)


def _spread(
    parsed: Numbers, strays: Booleans, labels: Labels, series: pd.Series, what: str, otherwise: str
) -> Numbers:
    """Give each row its number, or refuse the stray words."""
    if strays.any():
        kind = "dates" if parsed.is_date else "plain numbers"
        raise InputError(
            f"{what} should hold {kind}, but has {quoted(labels.names[strays])} in "
            f"{rows(series.index[labels.rows_with(strays)])}. Replace them with {kind}, or make "
            f"them missing (empty cells, or {argument('na')}), or {otherwise}."
        )
    spellings = labels.names[np.isnan(parsed.values)].tolist()
    note = notes(parsed.note, f"{quoted(spellings)} read as missing" if spellings else "")
    return replace(parsed, values=_finite(labels.spread(parsed.values), series, what), note=note)


def _finite(values: Floats, series: pd.Series, what: str) -> Floats:
    huge = np.abs(values) > LARGEST
    if huge.any():
        kind = "infinite values" if np.isinf(values).any() else f"values beyond {LARGEST:g}"
        raise InputError(
            f"{what} has {kind} in {rows(series.index[huge])}. "
            "Replace or rescale them, or make them missing."
        )
    return values
