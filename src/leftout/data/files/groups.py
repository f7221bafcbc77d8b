"""Groups files, in TOML, and files of gene sets, in the GMT format."""

import math
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from leftout.data.checks.limits import require_group_count
from leftout.data.columns.patterns import matching, tidy_name
from leftout.data.files.text import read_text
from leftout.data.phrases import counted, quoted
from leftout.errors import InputError

Range = tuple[float, float]

_SECTIONS = ("groups", "normal_ranges", "labels", "costs")


@dataclass(frozen=True)
class GroupsFile:
    """The entries as they are written, with patterns unexpanded."""

    groups: dict[str, list[str]] = field(default_factory=dict)
    normal_ranges: dict[str, Range] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    costs: dict[str, float] = field(default_factory=dict)
    has_gene_sets: bool = False
    """Gene sets are published for all genes, so a table is expected to lack some of them."""


def read_groups_file(path: Path) -> GroupsFile:
    try:
        text = read_text(path).utf8.decode()
    except OSError as error:
        raise InputError(f"Cannot read the groups file {path}: {error.strerror}.") from error
    if ".gmt" in [suffix.lower() for suffix in path.suffixes[-2:]]:
        return GroupsFile(_gene_sets(text, path), has_gene_sets=True)
    sections = _sections(text, path)
    return GroupsFile(
        groups={name: _columns(name, value) for name, value in sections["groups"]},
        normal_ranges={name: _range(name, value) for name, value in sections["normal_ranges"]},
        labels={name: _label(name, value) for name, value in sections["labels"]},
        costs={name: checked_cost(name, value) for name, value in sections["costs"]},
    )


def groups_within(
    file: GroupsFile, columns: Collection[str], path: Path
) -> tuple[dict[str, list[str]], str]:
    """Each group's columns in a table, and a sentence on any members that the table lacks."""
    groups, own_name = file.groups, {tidy_name(name): name for name in columns}
    entries = dict.fromkeys(entry for members in groups.values() for entry in members)
    matches = {entry: matching(tidy_name(entry), own_name) for entry in entries}
    if file.has_gene_sets:
        # A star is part of some names, as in HLA-A*02.
        matches = {entry: own * (own == [tidy_name(entry)]) for entry, own in matches.items()}
    absent = [entry for entry in entries if not matches[entry]]
    if len(absent) == len(entries):
        raise InputError(
            f"No member of a group in {path.name}, such as {quoted(absent[:3])}, is a column of "
            f"the table, which has {quoted(list(columns))}. Both must use the same kind of name, "
            "in the same capitals, and each row of the table must be one observation."
        )
    found = {
        name: list(dict.fromkeys(own_name[one] for entry in members for one in matches[entry]))
        for name, members in groups.items()
    }
    kept = {name: members for name, members in found.items() if members}
    require_group_count(len(kept))
    sentences = []
    if absent:
        sentences.append(
            f"The table lacks {len(absent):,} of the {len(entries):,} members of the groups in "
            f"{path.name}: {quoted(absent)}. Each group stands for the members that it has."
        )
    if empty := [name for name in found if name not in kept]:
        sentences.append(f"Left out, with none, {counted(len(empty), 'group')}: {quoted(empty)}.")
    return kept, " ".join(sentences)


def checked_cost(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise InputError(f"The cost of {name!r} must be a number of zero or more, not {value!r}.")
    return float(value)


def _gene_sets(text: str, path: Path) -> dict[str, list[str]]:
    """A line holds a set's name, a description, and then its genes, with tabs between them."""
    sets: dict[str, list[str]] = {}
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip() or line.startswith("#"):
            continue
        fields = [field.strip().strip('"') for field in line.split("\t")]
        if len(fields) < 2 or not fields[0]:
            raise InputError(
                f"Line {number} of {path} is not a gene set: {line[:60]!r}. It needs a name, a "
                "description and the genes, with a tab between each and the next."
            )
        if fields[0] in sets:
            raise InputError(f"{path} has two sets named {fields[0]!r}. Rename or remove one.")
        # Enrichr's libraries follow each gene with a weight.
        sets[fields[0]] = [gene.removesuffix(",1.0") for gene in fields[2:] if gene]
    if not any(sets.values()):
        raise InputError(f"{path} has no genes. They begin in the third field of each line.")
    return sets


def _sections(text: str, path: Path) -> dict[str, list[tuple[str, Any]]]:
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. An entry looks like "blood tests" = ["ldl", '
            '"GCS_*"], with straight quotation marks, and no name may appear twice. A file of gene '
            "sets needs the ending .gmt."
        ) from error
    headings = " or ".join(f"[{name}]" for name in _SECTIONS)
    for key, value in document.items():
        if key not in _SECTIONS or not isinstance(value, dict):
            raise InputError(
                f"{path} has {key!r} at its top level. Every entry belongs under a line that "
                f"reads {headings}."
            )
    if not any(document.values()):
        raise InputError(f"{path} has no entry under {headings}.")
    return {name: _entries(document.get(name, {})) for name in _SECTIONS}


def _entries(table: dict[str, Any]) -> list[tuple[str, Any]]:
    """TOML takes the bare key `d.time` for a nested table, but here it can only be a name."""
    entries = []
    for key, value in table.items():
        if isinstance(value, dict) and value:
            entries += [(f"{key}.{rest}", inner) for rest, inner in _entries(value)]
        else:
            entries.append((key, value))
    return entries


def _columns(name: str, value: Any) -> list[str]:
    columns = [value] if isinstance(value, str) else value
    if not isinstance(columns, list) or not all(isinstance(column, str) for column in columns):
        raise InputError(f'Group {name!r} must be a list of names in quotes, like ["a", "b_*"].')
    return columns


def _range(name: str, value: Any) -> Range:
    match value:
        case [int() | float() as low, int() | float() as high]:
            return float(low), float(high)
    raise InputError(f"The normal range of {name!r} must be two numbers, like [3.5, 5.0].")


def _label(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f'The label of {name!r} must be text in quotes, like "Age (years)".')
    return value
