"""What the arguments say about the columns: which have another use, and how to read the rest."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from leftout.arguments import argument
from leftout.data.columns.groups import named_groups
from leftout.data.columns.names import ColumnNames
from leftout.data.columns.normal_ranges import read_normal_ranges
from leftout.data.columns.roles import DeclaredRole
from leftout.data.outcomes.guards import recoded_columns
from leftout.data.phrases import quoted
from leftout.data.sources import Source
from leftout.errors import InputError

_ROLE_OF = {"y": "outcome", "time": "outcome"}
_MAY_BE_REAL = ("outcome", "exposure", "start")
_MAY_BE_FEATURES = ("by", "strata", "order", "probability")
"""Where they are named in a group, or kept. `by` always is one."""


@dataclass(frozen=True)
class Declarations:
    reserved: dict[str, str]
    """The role of each column that is no feature, such as "weights" or "dropped"."""
    declared: dict[str, DeclaredRole]
    normal_ranges: dict[str, tuple[float, float]]
    recoded: list[str]
    """The columns that the time or the event was made from in the call."""


def read_declarations(
    frame: pd.DataFrame,
    names: ColumnNames,
    given: Sequence[tuple[str, Source]],
    *,
    groups: Any,
    keep: Any,
    drop: Any,
    categorical: Any,
    numeric: Any,
    normal_ranges: Any,
) -> Declarations:
    """`given` holds each argument that has a value for every row. Contradictions are refused."""
    sources = dict(given)
    grouped, ranges = named_groups(groups, names), read_normal_ranges(normal_ranges, names)
    kept, by = names.find_all(keep, "keep"), sources.get("by")
    wanted = {
        *kept,
        *(name for own in grouped.values() for name in own),
        *([by.name] if by else []),
    }
    dropped = names.find_all(drop, "drop")
    dropped += [] if keep is None else frame.columns.difference(kept).tolist()
    recoded = [
        name
        for name in recoded_columns(sources, frame)
        if name not in wanted and name not in dropped
    ]
    claims = [
        (use, one) for use, one in given if use not in _MAY_BE_FEATURES or one.name not in wanted
    ]
    reserved = _reserve(claims, [*dropped, *recoded])
    declared: dict[str, DeclaredRole] = dict.fromkeys(kept, "keep")
    declared |= _declared_roles(names, reserved, grouped, ranges, categorical, numeric)
    if by and by.in_table:
        declared.setdefault(by.name, "keep")
    return Declarations(reserved, declared, ranges, recoded)


def _reserve(claims: Iterable[tuple[str, Source]], dropped: Iterable[str]) -> dict[str, str]:
    """Return the role of each column that is no feature because it has another use."""
    reserved: dict[str, str] = {}
    for use, source in claims:
        role = _ROLE_OF.get(use, use)
        before = reserved.setdefault(source.name, role) if source.in_table else role
        # A site may well be both the cluster and the fold.
        if before != role and not {before, role} <= {"clusters", "folds", "order"}:
            raise InputError(
                f"Column {source.name!r} cannot be both {_described(before)} and "
                f"{_described(role)}. Choose another column for one of them."
            )
    return dict.fromkeys(dropped, "dropped") | reserved


def _described(role: str) -> str:
    return "a dropped column" if role == "dropped" else f"the {role}"


def _declared_roles(
    names: ColumnNames,
    reserved: Mapping[str, str],
    groups: Mapping[str, list[str]],
    ranges: Iterable[str],
    categorical: Any,
    numeric: Any,
) -> dict[str, DeclaredRole]:
    """Collect what the user asked of each column, and refuse contradictions."""
    factors = names.find_all(categorical, "categorical")
    numbers = names.find_all(numeric, "numeric")
    if both := sorted(set(factors) & set(numbers)):
        raise InputError(f"{quoted(both)} cannot be both categorical and numeric. Choose one.")
    mentions: list[tuple[str, Iterable[str], DeclaredRole]] = [
        *((f"group {name!r}", columns, "keep") for name, columns in groups.items()),
        ("normal_ranges", ranges, "keep"),
        ("categorical", factors, "categorical"),
        ("numeric", numbers, "numeric"),
    ]
    declared: dict[str, DeclaredRole] = {}
    for where, columns, role in mentions:
        for name in columns:
            # As for a feature, `numeric` says of an outcome that its values are real.
            if name in reserved and not (role == "numeric" and reserved[name] in _MAY_BE_REAL):
                is_typed_outcome = reserved[name] == "outcome" and role != "keep"
                raise InputError(
                    f"Column {name!r} is {_described(reserved[name])}, so it cannot be in {where}. "
                    "Take it out of there"
                    + (f", and use {argument('outcome_type')}." if is_typed_outcome else ".")
                )
            declared[name] = role
    return declared
