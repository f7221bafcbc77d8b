"""Say what was read: in a few lines for every run, and column by column for a dry run."""

from collections.abc import Sequence
from pathlib import Path

from leftout.data.columns.changes import changes_made
from leftout.data.design.subgroups import subgroup_notices
from leftout.data.files.table import Table
from leftout.data.files.text import STANDARD_INPUT
from leftout.data.phrases import counted
from leftout.data.sample import ColumnReading, Sample
from leftout.estimand.request import Request
from leftout.results.text.formatting import listed
from leftout.results.text.notices import decisions_in, warnings_in
from leftout.results.text.printout import aligned

_MOST_NOTES = 8
_MOST_LISTED = 200
_USES = (
    "treatment",
    "probability",
    "event",
    "start",
    "exposure",
    "weights",
    "strata",
    "clusters",
    "order",
    "folds",
)


def describe_table(path: Path, table: Table) -> str:
    rows, columns = table.frame.shape
    source = "standard input" if path == STANDARD_INPUT else path.name
    notes = list(table.notes[:_MOST_NOTES])
    if len(table.notes) > _MOST_NOTES:
        notes.append(f"and {len(table.notes) - _MOST_NOTES} more like it")
    return (
        f"Read {counted(rows, 'row')} and {counted(columns, 'column')} from {source} "
        f"({'; '.join(notes)})."
    )


def describe_study(sample: Sample, request: Request) -> list[str]:
    outcome = sample.outcome
    classes = f": {listed(outcome.classes)}" if outcome.classes else ""
    names: dict[str, list[str]] = {}
    for reading in sample.readings:
        names.setdefault(reading.role, []).append(reading.name)
    features = [
        f"{len(names[role]):,} {role}" + (f" ({listed(names[role], 6)})" * (role != "numeric"))
        for role in ("numeric", "factor", "date")
        if role in names
    ]
    used = {column.name for column in sample.columns}
    missing = sum(reading.missing for reading in sample.readings if reading.name in used)
    dropped = f" ({sample.rows_dropped:,} without an outcome or a weight dropped)"
    lines = [
        f"Outcome: {outcome.name} ({outcome.type}{classes}), in "
        f"{counted(len(sample.design), 'row')}{dropped * bool(sample.rows_dropped)}.",
        f"Features: {', '.join(features)}; {counted(missing, 'missing cell')}; "
        f"{counted(len(request.groups), 'group')}.",
    ]
    others = [
        f"{role.capitalize()}: {listed(names[role])}."
        for role in (*_USES, "dropped", "set aside")
        if role in names
    ]
    changes = changes_made(one for one in sample.readings if one.role != "set aside")
    return [*lines, *filter(None, [" ".join(others)]), *changes]


def role_table(sample: Sample, request: Request) -> str:
    """Each column's role, and then the columns of each group that is more than its own name."""
    readings = [
        (one.name, one.role, f"{one.missing:,}" if one.missing else "", one.note)
        for one in _worth_listing(sample.readings)
    ]
    blocks = [aligned([("column", "role", "missing", "note"), *readings])]
    if n_others := len(sample.readings) - len(readings):
        blocks[0] += f"\n... and {counted(n_others, 'more numeric column')} with nothing to note"
    columns_of = {
        name: [sample.columns[position].name for position in positions]
        for name, positions in request.groups.items()
    }
    named = [(name, _first(own)) for name, own in columns_of.items() if own != [name]]
    if named:
        blocks.append(aligned([("group", "columns"), *named]))
    return "\n\n".join(blocks)


def _first(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def _worth_listing(readings: Sequence[ColumnReading]) -> list[ColumnReading]:
    """Thousands of plain columns of numbers would bury the few that need a look."""
    return [
        one
        for position, one in enumerate(readings)
        if position < _MOST_LISTED or one.role != "numeric" or one.note
    ]


def dry_run_notices(sample: Sample, request: Request) -> list[str]:
    notices = [*sample.notices, *subgroup_notices(request.subgroups)]
    return [*decisions_in(notices), *(f"Warning: {one}" for one in warnings_in(notices))]
