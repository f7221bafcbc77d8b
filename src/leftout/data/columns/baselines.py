"""Columns that are filled only in each subject's first row, as in a REDCap export with events."""

from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from leftout.data.design.units import MIN_CLUSTERS


class BaselineColumns(NamedTuple):
    subject: str
    names: tuple[str, ...]

    def carried_forward(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table without the subject's column, as new rows may be, stays as it is."""
        names = [name for name in self.names if name in table]
        if self.subject not in table or not names:
            return table
        carried = table[names].groupby(pd.factorize(table[self.subject])[0]).ffill()
        carried = carried.where(table[self.subject].notna(), table[names], axis=0)
        return table.assign(**{name: carried[name].array for name in names})


def baseline_columns(
    table: pd.DataFrame, subjects: Collection[str], reserved: Collection[str]
) -> BaselineColumns | None:
    """Under the first of some columns of ids that has any. A value is never carried backwards,
    since it may have been recorded after an outcome."""
    for subject in subjects:
        ids = table[subject]
        is_later = (ids.duplicated() & ids.notna()).to_numpy()
        is_first_of_several = ids.duplicated(keep=False).to_numpy() & ~is_later
        if is_first_of_several.sum() < MIN_CLUSTERS:
            continue
        later, first = (table[rows].notna().mean() for rows in (is_later, is_first_of_several))
        names = [
            name for name in table.columns[(later == 0) & (first > 0.5)] if name not in reserved
        ]
        if names:
            return BaselineColumns(subject, tuple(names))
    return None
