"""Which columns of a table are its features, and how each is read."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from leftout.arguments import argument
from leftout.arrays import Booleans
from leftout.data.checks import limits
from leftout.data.columns.blocks import typed_numbers
from leftout.data.columns.cells import read_cells
from leftout.data.columns.declarations import Declarations
from leftout.data.columns.identifiers import counts_time
from leftout.data.columns.measurements import plain_measurements
from leftout.data.columns.normal_ranges import with_normal_range
from leftout.data.columns.roles import Role, assign_role, set_aside
from leftout.data.columns.spellings import Numbers
from leftout.data.outcomes.censored import TimeToEvent
from leftout.data.outcomes.guards import giveaways
from leftout.data.phrases import quoted
from leftout.data.sample import Unused
from leftout.data.sources import Source
from leftout.errors import InputError

MOST_UNUSED = 50
"""So many columns that are no features are searched for signs of dependence."""


def assign_roles(
    frame: pd.DataFrame, used: Booleans, reserved: Collection[str], declarations: Declarations
) -> dict[str, Role]:
    declared = declarations.declared
    all_used = bool(used.all())
    n_copied = sum(not all_used or dtype.kind != "f" for dtype in frame.dtypes.tolist())
    limits.require_memory(8 * int(used.sum()) * n_copied, "Reading the table")
    numbers = {
        name: cells
        for name, cells in typed_numbers(frame).items()
        if name not in reserved and declared.get(name) not in ("categorical", "numeric")
    }
    plain, roles = plain_measurements(numbers, used), {}
    for name in frame.columns.tolist():
        if name in reserved:
            continue
        role = plain.get(name)
        if role is None:
            cells = frame[name] if all_used else frame[name][used]
            role = assign_role(name, cells, declared.get(name, "auto"))
            if cells.isna().all() and frame[name].notna().any() and not role.column:
                role = set_aside(role, "filled only in rows that have no outcome")
        if bounds := declarations.normal_ranges.get(name):
            role = with_normal_range(role, bounds, is_real=declared[name] == "numeric")
        roles[name] = role
    return roles


def without_giveaways(
    roles: dict[str, Role], outcome: TimeToEvent, table: pd.DataFrame, declarations: Declarations
) -> dict[str, Role]:
    found = giveaways(outcome, [role.column for role in roles.values() if role.column], table)
    if named := [name for name in found if declarations.declared.get(name) == "keep"]:
        raise InputError(
            f"Column {quoted(named)} gives away how or when follow-up ended, but a column must be "
            "known when it starts. Take it out of the groups, or count the time from a landmark at "
            f"which it is known. If it was known, declare it ({argument('numeric')} or "
            f"{argument('categorical')})."
        )
    note = "giving away how or when follow-up ended"
    aside = [name for name in found if name not in declarations.declared]
    return roles | {name: set_aside(roles[name], note) for name in aside}


def roles_of_coarse(
    names: Sequence[str],
    order: Source | None,
    frame: pd.DataFrame,
    used: Booleans,
    roles: Collection[str],
) -> dict[str, Role]:
    """Shocks at a few levels cannot enter a standard error, but the models can adjust for them."""
    if absent := [name for name in names if name not in frame]:
        raise InputError(
            f"{quoted(absent)} has too few levels to give clusters or blocks. Make it a column of "
            "the table, so that the models can adjust for it."
        )
    return {
        name: assign_role(
            name, frame[name][used], "numeric" if order and name == order.name else "categorical"
        )
        for name in names
        if name not in roles
    }


def unused_columns(roles: Mapping[str, Role], dropped: pd.DataFrame) -> dict[str, Unused]:
    found = {name: role.unused for name, role in roles.items() if role.unused}
    for name, series in dropped.items():
        # What cannot be read was perhaps dropped for that reason.
        with suppress(InputError):
            found[str(name)] = read_cells(series, "", "")
    return {
        name: Unused(cells.values, cells.is_date or counts_time(name, cells.values))
        if isinstance(cells, Numbers)
        else Unused(cells.spread(np.arange(len(cells.names), dtype=float)), is_time=False)
        for name, cells in list(found.items())[:MOST_UNUSED]
    }


def require_a_feature(roles: Mapping[str, Role]) -> None:
    if not any(role.column for role in roles.values()):
        reasons = "; ".join(f"{name!r} is {roles[name].reading.note}" for name in list(roles)[:5])
        raise InputError(
            f"No column is left to predict the outcome from{f' ({reasons})' if roles else ''}. "
            f"Add columns, or keep one by naming it in a group ({argument('groups')})."
        )
