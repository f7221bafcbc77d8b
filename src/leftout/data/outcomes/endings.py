"""How each row's follow-up ended: censored, by the event, or by a competing one."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats
from leftout.data.columns.labels import read_labels
from leftout.data.columns.names import as_list
from leftout.data.columns.spellings import TRUTH_VALUES, as_text, spells_missing
from leftout.data.outcomes.follow_up import CENSORED
from leftout.data.phrases import quoted
from leftout.errors import InputError

_MOST_CAUSES = 4
_CODE_AND_WORDS = r"^(\d+) ?[:=.)-]? ?([^\W\d].*)$"
_CENSORED_WORDS = re.compile(
    r"(right[- ]?)?censor(ed|ing)?\b.*|(still )?alive|living|none|no event|event[- ]?free"
    r"|lost( to follow[- ]?up)?|withdr[ae]wn?"
)
_NAMED_FOR_CENSORING = re.compile(
    r"(?<!un)(?<!not.)(?<!li)cens(?!us)|cnsr|alive|living|surviv(ed|or)|event.?free", re.I
)


class Endings(NamedTuple):
    causes: Floats
    """From 1 up in the order of their codes, or `CENSORED`. NaN where the cell is missing."""
    cause: int
    """That of interest."""
    event_code: str | None
    """None where it goes without saying, as 1 does."""


class _Codes:
    """The distinct cells of a column, each with the number and the words that it holds."""

    def __init__(self, names: pd.Index) -> None:
        self.names, self._folded = names, names.str.lower()
        parts = self._folded.str.extract(_CODE_AND_WORDS)
        plain = self._folded.map(lambda one: TRUTH_VALUES.get(one, one))
        self.numbers = np.asarray(pd.to_numeric(parts[0].fillna(pd.Series(plain)), "coerce"), float)
        self._words = pd.Index(parts[1].fillna(pd.Series(self._folded)))
        self.say_censored = np.array(
            [_CENSORED_WORDS.fullmatch(one) is not None for one in self._words], dtype=bool
        )
        self.is_bare = parts[1].isna().to_numpy()

    def equal_to(self, code: Any) -> Booleans:
        asked = as_text(code).strip().lower()
        number = pd.to_numeric(TRUTH_VALUES.get(asked, asked), errors="coerce")
        return (self._folded == asked) | (self._words == asked) | (self.numbers == number)


def read_endings(
    series: pd.Series, name: str, cause: Any, censored: Any, *, trusts_zero: bool
) -> Endings:
    """With `trusts_zero`, 0 means censored even in a column that is named for censoring."""
    what = f"The event {name!r}"
    labels = read_labels(series, what)
    is_written = ~spells_missing(labels.names)
    positions = np.where(is_written, np.cumsum(is_written) - 1, -1)
    labels = labels.recode(positions, labels.names[is_written])
    codes = _Codes(labels.names)
    if censored is None:
        is_censored = _censored_by_custom(codes, name, trusts_zero=trusts_zero)
    else:
        is_censored = _censored_as_given(codes, name, as_list(censored))
    is_event = ~is_censored if cause is None else codes.equal_to(cause) & ~is_censored
    events = codes.names[is_event].tolist()
    if cause is not None and not events:
        raise InputError(
            f"The cause must be a code of {name!r} other than that of censoring, not {cause!r}. "
            f"The codes are {quoted(sorted(codes.names))}."
        )
    meanings = np.where(np.isnan(codes.numbers), codes.names.str.lower(), codes.numbers)
    if len(set(meanings[is_event])) > 1:
        raise InputError(
            f"{what} has several codes beside that of censoring: {quoted(sorted(events))}. Name "
            f"the event of interest ({argument('cause')}), and the others compete with it. If more "
            f"of them mean censored, list those ({argument('censored')})."
        )
    numbered = np.full(len(meanings), float(CENSORED))
    numbered[~is_censored] = 1 + np.unique(meanings[~is_censored], return_inverse=True)[1]
    causes, of_interest = labels.spread(numbered), int(numbered[is_event].max(initial=1))
    if cause is not None:
        return Endings(_with_rare_causes_pooled(causes, of_interest), of_interest, as_text(cause))
    is_plain = ((codes.numbers == 1) & codes.is_bare)[is_event].all()
    return Endings(causes, of_interest, None if is_plain else events[0])


def _with_rare_causes_pooled(causes: Floats, of_interest: int) -> Floats:
    """Each cause gets a model of its own, so their number is limited."""
    codes, counts = np.unique(causes[causes > 0], return_counts=True)
    rare = codes[np.argsort(-counts, kind="stable")[_MOST_CAUSES - 1 :]]
    rare = rare[rare != of_interest]
    return np.where(np.isin(causes, rare), rare.min(initial=np.inf), causes)


def _censored_by_custom(codes: _Codes, name: str, *, trusts_zero: bool) -> Booleans:
    """By their words, or else by the code 0. Some studies write 1, so nothing else is guessed."""
    is_zero, what = codes.numbers == 0, f"The event {name!r}"
    if codes.say_censored.any():
        return codes.say_censored | (is_zero & codes.is_bare)
    if _NAMED_FOR_CENSORING.search(name) and codes.is_bare.all() and not trusts_zero:
        raise InputError(
            f"{what} is named as if 1 meant censored, as in CDISC's CNSR, but other studies write "
            f"0. Say which: {argument('censored', 1)} or {argument('censored', 0)}."
        )
    if not is_zero.any() and not (codes.numbers == 1).all():
        raise InputError(
            f"{what} has {quoted(sorted(codes.names))}, and no 0 for censored rows. Say which code "
            f"means censored ({argument('censored')}). If nobody is censored, give "
            f"{argument('censored', 0)}."
        )
    return is_zero


def _censored_as_given(codes: _Codes, name: str, given: list[Any]) -> Booleans:
    is_censored = np.zeros(len(codes.names), dtype=bool)
    for code in given:
        is_censored |= codes.equal_to(code)
    if not is_censored.any() and list(map(as_text, given)) != ["0"]:
        raise InputError(
            f"No row of {name!r} has {quoted(given)}, which {argument('censored')} names. The "
            f"codes are {quoted(sorted(codes.names))}."
        )
    return is_censored
