"""Which columns each `--na` applies to."""

from collections.abc import Collection, Iterable

import pandas as pd

from leftout.arguments import argument
from leftout.data.columns.names import ColumnNames
from leftout.data.columns.patterns import named_by, tidy_name


def missing_by_column(entries: Iterable[str], frame: pd.DataFrame) -> dict[str, tuple[str, ...]]:
    """Each column's own spellings of missing, from entries that are CODE or COLUMN=CODE."""
    spellings: dict[str, tuple[str, ...]] = dict.fromkeys(map(tidy_name, frame.columns), ())
    for entry in entries:
        columns, code = _split(entry, spellings, frame)
        for name in columns:
            spellings[name] += (code.strip(),)
    return spellings


def _split(entry: str, names: Collection[str], frame: pd.DataFrame) -> tuple[set[str], str]:
    """A name may hold an equals sign, and so may a spelling such as <=0.5."""
    for at, sign in enumerate(entry):
        if sign == "=" and (columns := named_by([entry[:at]], names)):
            return columns, entry[at + 1 :]
    name = entry.rpartition("=")[0]
    if any(map(str.isalpha, name)) and not frame.isin([entry]).any(axis=None):
        raise ColumnNames(names).unknown(name, argument("na", entry))
    return set(names), entry
