"""Recognising columns that name a row or describe it in prose, and so measure nothing."""

import re

import numpy as np
import pandas as pd

from leftout.arrays import Floats
from leftout.data.columns.labels import Labels
from leftout.data.design.units import MIN_CLUSTERS

_UNIT = (
    "patient|subject|subj|participant|person|individual|respondent|customer|user|student|record"
    "|sample|specimen|case|row|obs|household|account|serial|usubj|pat|pt|pers|hh|family|fam|animal"
    "|child|kid|member|client|donor|mouse|encounter|visit|stay|resp"
)
_IDENTIFIER_NAME = re.compile(
    rf"(.* )?([epu]?id|uuid|guid|mrn|identifier)|id( .*)?|({_UNIT}) ?(id|number|num|no|nr|code)"
    r"|patient|subject|subj|participant|id(num|no|code)|row ?names?|unnamed 0"
)
_COUNTER_NAME = re.compile(
    rf"(x|v)?1?|index|idx|n|seq|seqn|s ?no?|(.* )?(no|nr|num|number)|.*code|{_UNIT}"
)
_SAMPLED_UNIT = (
    "site|cent(er|re)|clinic|hospital|practice|school|class|village|household|family|firm|company"
    "|store|station|cluster|psu|batch|plate|litter|cage"
)
_UNIT_NAME = re.compile(rf"(.* )?({_SAMPLED_UNIT})( .*)?")
_NAME_OF_LABELS = re.compile(rf"{_SAMPLED_UNIT}|(.* )?code")
_TIME_NAME = re.compile(
    r"(calendar )?(t|time|year|yr|day|week|month|quarter|period)( (index|number|no))?"
    r"|(.* )?(date|datetime|timestamp)( .*)?"
)
_AMOUNT_NAME = re.compile(r"(.* )?(age|years?|dose)( .*)?")
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_EXPECTED_TIES = 9
_WORDS_IN_PROSE = 4


def has_identifier_name(name: str) -> bool:
    """Say yes to "patient_id", "RecordID" and "Sample Number", and no to "lipid"."""
    return _IDENTIFIER_NAME.fullmatch(_words(name)) is not None


def has_counter_name(name: str) -> bool:
    """Such as "X", "No." or "#", which mean a row's number where the values agree."""
    return _COUNTER_NAME.fullmatch(_words(name)) is not None


def has_unit_name(name: str) -> bool:
    """Whether it names a kind of unit that studies sample, such as a school."""
    return _UNIT_NAME.fullmatch(_words(name)) is not None


def holds_lettered_codes(name: str, cells: pd.Series) -> bool:
    """Such as the families 135, 136 and 136A, whose letter is no slip among numbers."""
    if cells.dtype.kind != "O" or not _NAME_OF_LABELS.fullmatch(_words(name)):
        return False
    texts = pd.Series(cells.dropna().unique(), dtype=str)
    return bool(texts.str.fullmatch(r"[0-9]+[A-Za-z]|[A-Za-z][0-9]*").any())


def has_time_name(name: str) -> bool:
    return _TIME_NAME.fullmatch(_words(name)) is not None


def counts_time(name: str, values: Floats) -> bool:
    """Whether numbers are the steps of a calendar. A time to an event is not evenly spaced."""
    if not has_time_name(name):
        return False
    steps = np.diff(np.unique(values[~np.isnan(values)]))
    return bool(len(steps)) and np.isclose(steps, np.median(steps), rtol=0.15).mean() > 0.85


def _words(name: str) -> str:
    return _BETWEEN_WORDS.sub(" ", name).lower().strip()


def is_whole(values: Floats) -> bool:
    """Whether every value that is present is a whole number."""
    # The head settles nearly every measured column without a pass over all of it.
    return all(
        np.array_equal(part, np.round(part), equal_nan=True) for part in (values[:100], values)
    )


def is_row_number(name: str, values: Floats) -> bool:
    """Whether whole numbers never repeat, in a range so tight that measurements would."""
    if not pd.Index(values[:100]).is_unique or not is_whole(values):
        return False
    if has_time_name(name) or _AMOUNT_NAME.fullmatch(_words(name)):
        return False
    # The birthday problem: no distribution on this range gives fewer ties than the uniform.
    ties = len(values) * (len(values) - 1) / 2 / (float(values.max()) - float(values.min()) + 1)
    return ties > _EXPECTED_TIES and pd.Index(values).is_unique


def is_free_text(labels: Labels) -> bool:
    """Whether the values are sentences that seldom recur, unlike the answers to a question."""
    if len(labels.names) < 5 or np.median(labels.counts) > 2:
        return False
    return bool(np.mean(labels.names[:1000].str.count(r"\s+")) + 1 >= _WORDS_IN_PROSE)


def is_text_identifier(name: str, labels: Labels) -> bool:
    """Whether the name says so, or the labels are nearly as many as the rows."""
    if len(labels.names) < MIN_CLUSTERS:
        return False
    return has_identifier_name(name) or len(labels.names) > labels.counts.sum() / 2
