"""From a file and the flags about its columns to a study."""

from pathlib import Path

from leftout.api.prepare import prepare
from leftout.cli.groups import read_groups_file, resolve_groups, resolve_ranges
from leftout.cli.options import ColumnFlags, FileFlags
from leftout.cli.overview import describe_table
from leftout.cli.terminal import tell
from leftout.data.files.formats import read_table
from leftout.data.files.table import Request
from leftout.data.patterns import expand, split_list, tidy_name
from leftout.data.sample import Sample


def read_study(path: Path, reading: FileFlags, flags: ColumnFlags) -> Sample:
    groups_file = read_groups_file(flags.groups)
    outcome = tidy_name(flags.outcome)
    by, weights, clusters = (
        None if name is None else tidy_name(name)
        for name in (flags.by, flags.weights, flags.clusters)
    )
    request = Request(
        outcome,
        sheet=reading.sheet,
        missing=reading.na,
        decimal=reading.decimal,
        encoding=reading.encoding,
        skip_rows=reading.skip_rows,
        header_rows=reading.header_rows,
        header=not reading.no_header,
        categorical=(*flags.categorical, *filter(None, [clusters])),
        numeric=flags.numeric,
        drop=flags.drop,
        keep=flags.keep,
        needed=tuple(filter(None, [by, weights, clusters])),
    )
    table = read_table(path, request)
    # Said before the columns are judged, since it may explain a complaint about them.
    tell(describe_table(path, table))

    columns = dict.fromkeys(table.frame.columns)
    special = {outcome, *filter(None, [weights, clusters])}

    def named(entries: tuple[str, ...], flag: str, reserved: set[str]) -> list[str]:
        parts = [part for entry in entries for part in split_list(entry, columns)]
        return expand(parts, columns, where=flag, reserved=reserved)

    drop = named(flags.drop, "--drop", special)
    keep = named(flags.keep, "--keep", {*special, *drop})
    reserved = {*special, *drop, *(columns.keys() - keep if keep else ())}
    return prepare(
        table.frame,
        outcome,
        groups=resolve_groups(groups_file, flags.group, columns, reserved) or None,
        each=flags.each,
        by=by,
        weights=weights,
        clusters=clusters,
        keep=keep or None,
        drop=drop,
        categorical=named(flags.categorical, "--categorical", reserved),
        numeric=named(flags.numeric, "--numeric", reserved),
        outcome_type=flags.outcome_type,
        normal_ranges=resolve_ranges(groups_file, flags.normal_range, columns, reserved) or None,
    )
