"""Dates, durations and times of day as numbers."""

import re
from functools import partial

import numpy as np
import pandas as pd

from leftout.arrays import Floats
from leftout.data.columns.spellings import DateFormat, Numbers
from leftout.data.phrases import drop_it
from leftout.errors import InputError

_DAY = pd.Timedelta(days=1)
_UNITS = {
    "dates": "days since 1970-01-01",
    "durations": "a duration in days",
    "times of day": "hours since midnight",
}
_PLAIN_DATES = DateFormat()
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
_TIME = rf"(?:(?:t|,? +){_CLOCK} ?(?:z|utc|[-+]\d\d(?::?\d\d)?)?)?"
_UNAMBIGUOUS = (
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}-\d\d|(?:\d\d?[-/ ]?)?{_MONTH}[-/ ]?\d{{4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}}){_TIME}"
)
_SHORT_YEAR = rf"(?:\d\d?[-/]\d\d?[-/]|\d\d\.\d\d\.|\d\d?[- ]?{_MONTH}[- ]?)\d\d{_TIME}"
_SHORT_PARTS = rf"(?i)^(\d\d?[-/.]\d\d?[-/.]|\d\d?[- ]?{_MONTH}[- ]?)(\d\d)"
_USUAL_EARLIEST_YEAR = 1969
_YEAR_LAST = rf"\d\d?[-/.]\d\d?[-/.]\d{{4}}{_TIME}"
_QUARTER = r"\d{4}[- ]?q[1-4]|q[1-4][-/ ]\d{4}"
_MONTH_OF_A_YEAR = rf"\d{{4}}[- ](?:{_MONTH})|\d{{4}}m\d\d?|\d\d?/(?:19|20)\d\d"
_ANY = "|".join((_UNAMBIGUOUS, _QUARTER, _MONTH_OF_A_YEAR, _YEAR_LAST, _SHORT_YEAR, _CLOCK))


def _dates(values: Floats, dates: DateFormat = _PLAIN_DATES) -> Numbers:
    note = _UNITS[dates.kind] + (f", written with the {dates.first} first" if dates.first else "")
    if year := dates.earliest_year:
        note += f", with two-digit years from {year} to {year + 99}"
    return Numbers(values, dates, note=note, change=f"read as {note}")


def read_dates(series: pd.Series) -> Numbers | None:
    """Read a column whose type is a date, period or duration; None for any other."""
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    if series.dtype.kind == "M":
        return _dates(_days(pd.to_datetime(series, utc=True)))
    if series.dtype.kind == "m":
        return _dates((series / _DAY).to_numpy(float, na_value=np.nan), DateFormat("durations"))
    return None


def parse_dates(texts: pd.Index, what: str, like: DateFormat | None = None) -> Numbers | None:
    """Read distinct texts as dates or times of day; None unless most of them look like one.

    `like` settles whether the day or the month comes first, where the texts do not.
    """
    sample = texts[:: max(1, len(texts) // 200)]
    if _matches(sample, _ANY).sum() * 2 < max(1, len(sample)):
        return None
    if (clock := _matches(texts, _CLOCK)).mean() >= 0.5:
        hours = _parse(("1970-01-01 " + texts).where(clock)) * 24
        return _dates(hours, DateFormat("times of day"))
    short = _matches(texts, _SHORT_YEAR)
    dated = _with_first_days(texts.where(_matches(texts, _ANY) & ~clock))
    if not (short.any() or _matches(texts, _YEAR_LAST).any()):
        return _dates(_parse(dated))

    year = None
    if short.any():
        year = (like and like.earliest_year) or _earliest_year(texts[short], what)
        dated = dated.where(~short, _with_century(dated, year))
    parts = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
    day_first = _parse(dated.str.replace(parts, r"\3-\2-\1", regex=True))
    month_first = _parse(dated.str.replace(parts, r"\3-\1-\2", regex=True))
    if np.array_equal(day_first, month_first, equal_nan=True):
        return _dates(day_first, DateFormat(earliest_year=year))
    lead = np.isnan(month_first).sum() - np.isnan(day_first).sum()
    if lead == 0 and like and like.first:
        lead = 1 if like.first == "day" else -1
    if lead == 0:
        example = texts[np.nan_to_num(day_first) != np.nan_to_num(month_first)][0]
        raise InputError(
            f"{what} has dates such as {example!r}, which could have the day or the month first. "
            f"Write them as YYYY-MM-DD, or {drop_it()}."
        )
    if lead > 0:
        return _dates(day_first, DateFormat(first="day", earliest_year=year))
    return _dates(month_first, DateFormat(first="month", earliest_year=year))


def _matches(texts: pd.Index, pattern: str) -> np.ndarray:
    return np.asarray(texts.str.fullmatch(f"(?:{pattern})", case=False))


def _with_first_days(texts: pd.Index) -> pd.Index:
    """Quarters, and months that are given by their number, as the day on which they start."""
    for pattern, months in (
        (r"(?P<year>\d{4})[- ]?q(?P<part>[1-4])", 3),
        (r"q(?P<part>[1-4])[-/ ](?P<year>\d{4})", 3),
        (r"(?P<year>\d{4})m(?P<part>\d\d?)", 1),
        (r"(?P<part>\d\d?)/(?P<year>\d{4})", 1),
    ):
        if _matches(texts.dropna(), pattern).any():
            texts = texts.str.replace(f"(?i)^{pattern}$", partial(_first_day, months), regex=True)
    return texts


def _first_day(months_in_a_part: int, match: re.Match[str]) -> str:
    return f"{match['year']}-{1 + months_in_a_part * (int(match['part']) - 1):02}-01"


def _earliest_year(texts: pd.Index, what: str) -> int:
    """The century turns in the longest run of years that no date has, so that births in 1950 come
    before those in 1980. The date parser's own turn moves with the current year."""
    years = np.unique(texts.str.extract(_SHORT_PARTS)[1].astype(int))
    firsts = texts.str.extract(r"^(\d\d)[-/.]\d")[0]
    if firsts.notna().all() and years[-1] <= 31 and len(years) > max(2 * firsts.nunique(), 12):
        raise InputError(
            f"{what} has dates such as {texts[0]!r}, which could have the year first or last. "
            f"Write them as YYYY-MM-DD, or {drop_it()}."
        )
    gaps = np.diff(years, append=years[0] + 100)
    last, longest = int(years[gaps.argmax()]), int(gaps.max())
    if 0 < (_USUAL_EARLIEST_YEAR - last) % 100 <= longest and last < 50:
        return _USUAL_EARLIEST_YEAR
    earliest = 1900 + (last + longest // 2 + 1) % 100
    return earliest - 100 if earliest % 100 > last >= 50 else earliest


def _with_century(texts: pd.Index, earliest: int) -> pd.Index:
    return texts.str.replace(
        _SHORT_PARTS,
        lambda match: f"{match[1]}{earliest + (int(match[2]) - earliest) % 100}",
        regex=True,
    )


def _parse(texts: pd.Index) -> Floats:
    days = _days(pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True))
    # The general parser is a hundred times slower, so it sees only month names and AM or PM.
    rest = np.isnan(days) & np.asarray(texts.str.contains("[A-Za-z,]", na=False))
    days[rest] = _days(pd.to_datetime(texts[rest], format="mixed", errors="coerce", utc=True))
    return days


def _days(moments: pd.Series | pd.DatetimeIndex) -> Floats:
    elapsed = (moments - pd.Timestamp("1970-01-01", tz="UTC")) / _DAY
    return elapsed.to_numpy(float, na_value=np.nan, copy=True)
