"""A column's distinct values as text, and which of them each row holds."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from leftout.arrays import Booleans, Floats, Integers
from leftout.caching import cached_property
from leftout.data.phrases import counted, drop_it, notes
from leftout.errors import InputError

_INITIALS = ({"f", "m"}, {"n", "y"}, {"f", "t"})


@dataclass(frozen=True)
class Labels:
    """`codes` holds each row's position in `names`, or -1 for a missing or blank cell."""

    codes: Integers
    names: pd.Index
    note: str = ""
    change: str = ""

    @cached_property
    def counts(self) -> Integers:
        """The number of rows with each name."""
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def spread(self, numbers: Floats) -> Floats:
        """Give each row the number of its name, and NaN where it has none."""
        return np.append(numbers, np.nan)[self.codes]

    def rows_with(self, chosen: Booleans) -> Booleans:
        """Mark the rows that hold one of the chosen names."""
        return np.append(chosen, False)[self.codes]

    def recode(
        self, positions: Integers, names: pd.Index, note: str = "", change: str = ""
    ) -> "Labels":
        """Move each name to a position among new names, or to -1 to make it missing."""
        codes = np.append(positions, -1)[self.codes]
        return Labels(codes, names, notes(self.note, note), notes(self.change, change))


def read_labels(series: pd.Series, what: str) -> Labels:
    """Read cells as text without padding. Numbers sort as numbers, categories as declared."""
    if series.dtype == np.float16:
        series = series.astype(float)
    try:
        codes, values = pd.factorize(series, sort=_has_own_order(series))
    except (TypeError, NotImplementedError):
        raise InputError(
            f"{what} holds lists or other nested values. Give each cell one number or label, or "
            f"{drop_it()}."
        ) from None
    try:
        texts = values.astype(str).str.strip().str.replace("\xa0", " ")
    except UnicodeDecodeError:
        raise InputError(f"{what} holds bytes that are not UTF-8. Decode them to text.") from None
    if pd.api.types.is_float_dtype(values):
        # A missing cell turns whole numbers into floats, which must not rename them.
        texts = texts.str.removesuffix(".0")
    positions, names = pd.factorize(texts.where(texts != ""))
    return Labels(codes, texts).recode(positions, names)


def read_levels(series: pd.Series, what: str) -> Labels:
    """Read cells as the levels of a factor."""
    return as_levels(read_labels(series, what), keep_order=_has_own_order(series))


def as_levels(labels: Labels, *, keep_order: bool = False) -> Labels:
    """Merge names that differ only in case where that is safe, and sort them."""
    labels = _without_stray_stops(labels)
    positions, folded = pd.factorize(labels.names.str.casefold())
    is_shared = np.bincount(positions)[positions] > 1
    if is_shared.any() and _case_may_matter(labels.names[is_shared], set(folded)):
        kept = "levels that differ only in case kept apart"
        labels = replace(labels, note=notes(labels.note, kept), change=notes(labels.change, kept))
    elif is_shared.any():
        spellings = pd.DataFrame({"name": labels.names, "count": labels.counts, "level": positions})
        ranked = spellings.sort_values(["level", "count", "name"], ascending=[True, False, True])
        is_variant = ranked["level"].duplicated()
        note = f"merged {counted(int(is_variant.sum()), 'spelling')} that differed only in case"
        change = "spellings that differ only in case merged"
        labels = labels.recode(positions, pd.Index(ranked["name"][~is_variant]), note, change)
    return labels if keep_order else sort_labels(labels)


def _without_stray_stops(labels: Labels) -> Labels:
    """A word with a full stop after it is that word, if the word also stands alone."""
    if not labels.names.str.endswith(".").any():
        return labels
    bare = labels.names.str.replace(r"(?<=[^\W\d_]{2}) ?\.$", "", regex=True)
    is_stray = (bare != labels.names) & bare.str.casefold().isin(labels.names.str.casefold())
    if not is_stray.any():
        return labels
    change = "spellings that differ only in a full stop merged"
    positions, names = pd.factorize(labels.names.where(~is_stray, bare))
    return labels.recode(positions, names, change, change)


def _case_may_matter(names: pd.Index, levels: set[str]) -> bool:
    """Words mean the same in capitals. Symbols do not: Aa and aa, mM and MM, Co and CO."""
    if len(levels) > 1 and any(levels <= initials for initials in _INITIALS):
        return False
    words = {word for name in names for word in re.findall(r"[^\W\d_]+", name)}
    is_styled = all(word.islower() or word.isupper() or word.istitle() for word in words)
    letters = [re.sub(r"[\W\d_]", "", name.casefold()) for name in names]
    is_spelt = all(one == "no" or (len(one) > 2 and not _is_doubled(one)) for one in letters)
    return not (is_styled and is_spelt)


def _is_doubled(letters: str) -> bool:
    return re.fullmatch(r"(?:(.)\1+)+", letters) is not None


def sort_labels(labels: Labels) -> Labels:
    """Sort the names: as numbers if all are numbers, and otherwise as text."""
    keys = labels.names
    if pd.to_numeric(keys[:1], errors="coerce").notna().all():
        numbers = pd.to_numeric(keys, errors="coerce")
        keys = keys if numbers.hasnans else numbers
    order = keys.argsort()
    return labels.recode(np.argsort(order), labels.names[order])


def _has_own_order(series: pd.Series) -> bool:
    return isinstance(series.dtype, pd.CategoricalDtype)
