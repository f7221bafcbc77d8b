"""Groups, normal ranges, labels and costs, from a groups file and from flags."""

from collections.abc import Collection, Iterable, Sequence

from leftout.data.columns.patterns import expand, split_list, tidy_name
from leftout.data.files.groups import GroupsFile, Range, checked_cost
from leftout.errors import InputError


def resolve_groups(
    file: GroupsFile, flags: Collection[str], columns: Collection[str], reserved: Collection[str]
) -> dict[str, list[str]]:
    """The file's groups and then those of --group. No pattern takes in a reserved column."""
    groups = dict(file.groups)
    for flag in flags:
        name, equals, listed = flag.partition("=")
        if not (name.strip() and equals):
            raise InputError(f"--group takes NAME=a,b,c, not {flag!r}.")
        if name.strip() in groups:
            raise InputError(f"Two groups are named {name.strip()!r}. Rename one.")
        groups[name.strip()] = split_list(listed, columns)
    return {
        name: expand(entries, columns, where=f"group {name!r}", reserved=reserved)
        for name, entries in groups.items()
    }


def resolve_ranges(
    file: GroupsFile, flags: Collection[str], columns: Collection[str], reserved: Collection[str]
) -> dict[str, Range]:
    """Each column's normal range. Of two entries for a column, the later one holds."""
    entries = [*file.normal_ranges.items(), *map(_range_from_flag, flags)]
    return {
        name: limits
        for entry, limits in entries
        for name in expand([entry], columns, where="the normal ranges", reserved=reserved)
    }


def costs_from_flags(flags: Iterable[str]) -> dict[str, float]:
    costs = {}
    for flag in flags:
        name, _, value = flag.rpartition("=")
        try:
            name, cost = tidy_name(name), float(value)
        except ValueError as error:
            raise InputError(f"--cost takes NAME=VALUE, like lactate=15, not {flag!r}.") from error
        costs[name] = checked_cost(name, cost)
    return costs


def labels_from_flags(flags: Iterable[str]) -> dict[str, str]:
    labels = {}
    for flag in flags:
        name, _, text = flag.partition("=")
        if not (name.strip() and text.strip()):
            raise InputError(f"--label takes NAME=TEXT, like 'sbp=Blood pressure', not {flag!r}.")
        labels[tidy_name(name)] = text.strip()
    return labels


def _range_from_flag(flag: str) -> tuple[str, Range]:
    name, _, limits = flag.rpartition("=")
    try:
        low, high = map(float, limits.split(","))
    except ValueError as error:
        raise InputError(f"--normal-range takes COLUMN=LOW,HIGH, not {flag!r}.") from error
    return name, (low, high)


def per_from_flags(entries: Sequence[str]) -> dict[str, str | float] | str | None:
    if len(entries) == 1 and "=" not in entries[0]:
        return entries[0]
    per: dict[str, str | float] = {}
    for entry in entries:
        name, equals, how = (part.strip() for part in entry.rpartition("="))
        if not equals:
            raise InputError(
                f"--per takes COLUMN=UNITS, COLUMN=sd or COLUMN=doubling, not {entry!r}."
            )
        try:
            per[name] = float(how)
        except ValueError:
            per[name] = how
    return per or None


def references_from_flags(entries: Sequence[str], columns: Collection[str]) -> dict[str, str]:
    """A level such as ">=65" may hold an equals sign, and so may a name."""
    references = {}
    for entry in entries:
        names = [name for name in columns if entry.startswith(f"{name}=")]
        if not names:
            raise InputError(f"--reference takes COLUMN=LEVEL with a column's name, not {entry!r}.")
        name = max(names, key=len)
        references[name] = entry[len(name) + 1 :].strip()
    return references
