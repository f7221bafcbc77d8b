"""Match what the user typed to the columns of a table."""

import unicodedata
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from leftout.arguments import is_on_the_command_line
from leftout.data.columns.spellings import as_text
from leftout.errors import InputError


def tidy_name(cell: object) -> str:
    """A name as it can be typed: one space for padding or a line break, and composed accents."""
    return unicodedata.normalize("NFC", " ".join(as_text(cell).split()))


def split_list(entry: str, columns: Collection[str]) -> list[str]:
    """The parts of `a,b,c`, unless the whole is the name of a column."""
    if tidy_name(entry) in columns:
        return [entry]
    return [part for part in entry.split(",") if part.strip()]


def named_by(entries: Iterable[str], columns: Collection[str]) -> set[str]:
    """The columns that a flag's values name. Values that name none are refused later."""
    columns = dict.fromkeys(columns)
    parts = [part for entry in entries for part in split_list(entry, columns)]
    return {name for part in parts for name in matching(tidy_name(part), columns)}


def expand(
    entries: Iterable[str], columns: Collection[str], *, where: str, reserved: Collection[str] = ()
) -> list[str]:
    """Replace each pattern by its columns, less the reserved ones.

    A plain name passes unchecked, since the analysis refuses unknown ones with a near match.
    """
    names = []
    for entry in map(tidy_name, entries):
        if entry in columns or not {"*", "?"} & set(entry):
            names.append(entry)
            continue
        matches = [name for name in matching(entry, columns) if name not in reserved]
        if not matches:
            raise InputError(
                f"The pattern {entry!r} in {where} matches no column that can be used there. "
                f"Capitals matter{'; --dry-run lists the columns' * is_on_the_command_line()}."
            )
        names.extend(matches)
    return list(dict.fromkeys(names))


def matching(entry: str, columns: Collection[str]) -> list[str]:
    """The column that a tidy name is, or those that a pattern fits."""
    if entry in columns:
        return [entry]
    if not {"*", "?"} & set(entry):
        return []
    # Brackets are common in names, as in "weight [kg]", so only * and ? are special.
    return [name for name in columns if fnmatchcase(name, entry.replace("[", "[[]"))]
