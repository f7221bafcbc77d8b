"""The order of an ordinal outcome's classes, from the numbers that their labels begin with."""

import numpy as np
import pandas as pd

from leftout.arguments import is_called_from_r, is_on_the_command_line
from leftout.arrays import Booleans, Floats
from leftout.data.columns.labels import Labels, read_levels
from leftout.data.columns.spellings import TRUTH_VALUES, spells_missing
from leftout.data.phrases import quoted
from leftout.errors import InputError

_THOUSANDS = r"(?<=\d)[,' ](?=\d{3}(?!\d))"
_POINT_OF_THOUSANDS = r"(?<=[1-9])\.(?=\d{3}(?!\d))|(?<=[1-9]0)\.(?=\d{3}(?!\d))"
_UNIT = (
    r"^[^a-z]*(?:to[^a-z]*)?(k|m|bn|thousand|million|billion|mg|g|kg|cm|km|ml|l|min(?:ute)?|hour"
    r"|day|week|month|year)s?\b"
)
_MAGNITUDES = ("k", "thousand", "million", "billion", "bn")
_NO_ANSWER = (
    r"(-?\d+\W*)?(do(n.?t| not) know|refus(ed|al)|no answer|not (applicable|answered|asked|sure)"
    r"|unknown|missing|prefer not to (say|answer))\.?"
)


def read_in_order(series: pd.Series, what: str, *, is_declared: bool) -> Labels:
    """Classes in their declared order, or in that of the numbers that they are or begin with."""
    labels = read_levels(series, what)
    if is_declared:
        return labels
    names = labels.names
    numbers = leading_numbers(names)
    is_graded = ~(spells_missing(names) | says_no_answer(names))
    order = np.argsort(np.where(is_graded, numbers, np.inf), kind="stable")
    grades = pd.Index(numbers[is_graded])
    if grades.hasnans or grades.has_duplicates or _may_mislead(names[is_graded]):
        raise InputError(
            f"{what} is declared ordinal, but nothing gives the order of {quoted(names)}. "
            f"{_how_to_order()} the classes, such as '1 mild' and '2 severe'."
        )
    return labels.recode(np.argsort(order), names[order])


def leading_numbers(names: pd.Index) -> Floats:
    texts = names.str.lower().map(lambda name: TRUTH_VALUES.get(name, name))
    numbers = pd.to_numeric(texts, errors="coerce")
    digits = texts.str.replace(_THOUSANDS, "", regex=True).str.extract(r"^(-?\d+(?:[.,]\d+)?)")[0]
    leading = pd.to_numeric(digits.str.replace(",", "."))
    return np.where(numbers.isna(), leading, numbers).astype(float)


def says_no_answer(names: pd.Index) -> Booleans:
    """Such as "Don't know", which is no grade on any scale."""
    return np.asarray(names.str.fullmatch(_NO_ANSWER, case=False), dtype=bool)


def _may_mislead(names: pd.Index) -> bool:
    """Whether the numbers are in several units, or a point among them may mark thousands."""
    if not pd.to_numeric(names, errors="coerce").hasnans:
        return False
    units = names.str.lower().str.extract(_UNIT)[0]
    numbers = leading_numbers(names)
    if np.array_equal(np.sort(numbers), numbers.min() + np.arange(len(numbers))):
        return False
    grouped = leading_numbers(names.str.replace(_POINT_OF_THOUSANDS, "", regex=True))
    is_mixed = units.nunique() > 1 or (units.isin(_MAGNITUDES).any() and units.hasnans)
    return is_mixed or not np.array_equal(np.argsort(numbers), np.argsort(grouped))


def _how_to_order() -> str:
    if is_on_the_command_line():
        return "Number"
    if is_called_from_r():
        return "Make it an ordered factor, or number"
    return (
        "Make it an ordered categorical, as pandas.Categorical(values, [lowest, ..., highest], "
        "ordered=True) does, or number"
    )
