"""A column's distinct values as text, and which of them each row holds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.phrases import counted
from leftout.errors import InputError


@dataclass(frozen=True)
class Labels:
    """`codes` holds each row's position in `names`, or -1 for a missing or blank cell."""

    codes: Integers
    names: pd.Index
    note: str = ""
    doubt: str = ""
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

    def recode(self, positions: Integers, names: pd.Index, note: str = "") -> "Labels":
        """Move each name to a position among new names, or to -1 to make it missing."""
        notes = "; ".join(part for part in (self.note, note) if part)
        return Labels(np.append(positions, -1)[self.codes], names, notes, self.doubt)


def read_labels(series: pd.Series, what: str) -> Labels:
    """Read cells as text without padding. Numbers sort as numbers, categories as declared."""
    if series.dtype == np.float16:
        series = series.astype(float)
    elif isinstance(series.dtype, np.dtype) and not series.dtype.isnative:
        series = series.astype(series.dtype.newbyteorder("="))
    try:
        codes, values = pd.factorize(series, sort=_has_own_order(series))
    except (TypeError, NotImplementedError):
        raise InputError(
            f"{what} holds lists or other nested values. Give each cell one number or label, or "
            "leave the column out (`drop=` or --drop)."
        ) from None
    try:
        texts = values.astype(str).str.strip()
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
    """Merge names that differ only in case under their commonest spelling, and sort them."""
    positions, folded = pd.factorize(labels.names.str.casefold())
    if len(folded) < len(labels.names):
        spellings = pd.DataFrame({"name": labels.names, "count": labels.counts, "level": positions})
        ranked = spellings.sort_values(["level", "count", "name"], ascending=[True, False, True])
        is_variant = ranked["level"].duplicated()
        note = f"merged {counted(int(is_variant.sum()), 'spelling')} that differed only in case"
        labels = labels.recode(positions, pd.Index(ranked["name"][~is_variant]), note)
    return labels if keep_order else sort_labels(labels)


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
