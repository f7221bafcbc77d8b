"""From a file and the flags about its columns to the arguments of `leftout.fit`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import pandas as pd

from leftout.cli.groups import resolve_groups, resolve_ranges
from leftout.cli.options import ColumnFlags, FileFlags
from leftout.cli.overview import describe_table
from leftout.cli.terminal import tell
from leftout.data.columns.patterns import expand, split_list, tidy_name
from leftout.data.files.formats import applicable, read_table
from leftout.data.files.groups import GroupsFile, groups_within, read_groups_file
from leftout.data.files.table import ReadOptions
from leftout.data.outcomes.survival import Survival
from leftout.data.outcomes.treatment import TreatmentEffect
from leftout.data.sample import Sample
from leftout.errors import InputError

_OF_THE_OUTCOME = ("event", "start", "treatment", "probability")


@dataclass(frozen=True)
class Study:
    table: pd.DataFrame
    y: str | Survival | TreatmentEffect
    arguments: dict[str, Any]
    """Those of `leftout.fit` that describe the rows and the columns."""
    labels: dict[str, str] = field(default_factory=dict)
    costs: dict[str, float] = field(default_factory=dict)
    read_options: ReadOptions = field(default_factory=ReadOptions)


def read_study(path: Path, reading: FileFlags, flags: ColumnFlags, folds: str = "5") -> Study:
    groups_file = GroupsFile() if flags.groups is None else read_groups_file(flags.groups)
    outcome = tidy_name(flags.outcome)
    by, clusters = flags.by and tidy_name(flags.by), list(map(tidy_name, flags.clusters))
    uses = _other_uses(flags, folds)
    # Flags that contradict each other are refused before the file is read.
    _outcome(outcome, uses, flags)
    if flags.independent and (clusters or flags.order):
        raise InputError("--independent contradicts --clusters and --order. Leave one out.")
    options = replace(
        read_options(reading, outcome),
        categorical=(*flags.categorical, *clusters),
        numeric=flags.numeric,
        drop=flags.drop,
        keep=flags.keep,
        needed=(*filter(None, [by]), *clusters, *uses.values()),
    )
    table = _read_aloud(path, options)

    columns = dict.fromkeys(table.columns)
    clusters = [_spelt(part, columns) for one in clusters for part in split_list(one, columns)]
    outcome, by = _spelt(outcome, columns), by and _spelt(by, columns)
    uses = {use: _spelt(name, columns) for use, name in uses.items()}
    y = _outcome(outcome, uses, flags)
    special = {
        outcome,
        *clusters,
        *(uses[use] for use in uses.keys() - {"strata", "order", "probability"}),
    }

    def named(entries: tuple[str, ...], flag: str, reserved: set[str]) -> list[str]:
        parts = [part for entry in entries for part in split_list(entry, columns)]
        return expand(parts, columns, where=flag, reserved=reserved)

    drop = named(flags.drop, "--drop", special)
    keep = named(flags.keep, "--keep", {*special, *drop})
    reserved = {*special, *drop, *(columns.keys() - keep if keep else ())}
    if flags.groups and groups_file.has_gene_sets:
        features = [name for name in columns if name not in reserved]
        groups_file = _within(groups_file, features, flags.groups)
    arguments = {
        "groups": resolve_groups(groups_file, flags.group, columns, reserved) or None,
        "each": flags.each,
        "by": by,
        "clusters": False if flags.independent else clusters or None,
        "keep": keep or None,
        "drop": drop,
        "categorical": named(flags.categorical, "--categorical", reserved),
        "numeric": named(flags.numeric, "--numeric", reserved),
        "outcome_type": flags.outcome_type,
        "positive": flags.positive,
        "normal_ranges": resolve_ranges(groups_file, flags.normal_range, columns, reserved) or None,
        "folds": uses.get("folds") or int(folds),
        **{use: name for use, name in uses.items() if use not in _OF_THE_OUTCOME},
    }
    return Study(table, y, arguments, groups_file.labels, groups_file.costs, options)


def read_new_rows(
    path: Path, options: ReadOptions, sample: Sample, further: Sequence[str] = ()
) -> pd.DataFrame:
    """A file of new rows for a fit. Its other columns, but any `further` ones, are not read."""
    features = tuple(column.name for column in sample.columns)
    # As numbers, the levels 007 and 250.10 would lose their spelling.
    coded = [
        column.name
        for column in sample.columns
        if column.levels and sample.table[column.name].dtype.kind not in "iuf"
    ]
    design = [name for names in sample.design_columns.values() for name in names]
    design += [sample.schema.baselines.subject] if sample.schema.baselines else []
    if (treatment := sample.outcome.description.treatment) is not None:
        design += filter(None, [treatment.column, treatment.probability_column])
    options = replace(
        options, keep=(*features, *design, *further), categorical=(*options.categorical, *coded)
    )
    return _read_aloud(path, applicable(options, path))


def read_options(reading: FileFlags, outcome: str | None) -> ReadOptions:
    return ReadOptions(
        outcome,
        sheet=reading.sheet,
        missing=reading.na,
        decimal=reading.decimal,
        encoding=reading.encoding,
        skip_rows=reading.skip_rows,
        header_rows=reading.header_rows,
        header=not reading.no_header,
    )


def _read_aloud(path: Path, options: ReadOptions) -> pd.DataFrame:
    table = read_table(path, options)
    # Said before the columns are judged, since it may explain a complaint about them.
    tell(describe_table(path, table))
    return table.frame


def _spelt(name: str, columns: Collection[str]) -> str:
    """As the table spells it, if only one column can be meant."""
    alike = [one for one in columns if one.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name


def _other_uses(flags: ColumnFlags, folds: str) -> dict[str, str]:
    """The column of each argument that names a single one."""
    columns = {
        "weights": flags.weights,
        "strata": flags.strata,
        "order": flags.order,
        "exposure": flags.exposure,
        "event": flags.event,
        "start": flags.start,
        "treatment": flags.treatment,
        "probability": flags.probability if _known_chance(flags) is None else None,
        "folds": None if folds.removeprefix("-").isdecimal() else folds,
    }
    return {use: tidy_name(name) for use, name in columns.items() if name is not None}


def _within(file: GroupsFile, columns: Collection[str], path: Path) -> GroupsFile:
    groups, lacking = groups_within(file, columns, path)
    if lacking:
        tell(lacking)
    return replace(file, groups=groups)


def _known_chance(flags: ColumnFlags) -> float | None:
    """Such as 0.5 or 2/3. Anything else names a column."""
    try:
        return float(Fraction(flags.probability or ""))
    except (ValueError, ZeroDivisionError):
        return None


def _outcome(
    name: str, uses: dict[str, str], flags: ColumnFlags
) -> str | Survival | TreatmentEffect:
    response = _response(name, uses, flags)
    if "treatment" in uses:
        probability = uses.get("probability", _known_chance(flags))
        return TreatmentEffect(
            response, uses["treatment"], treated=flags.treated, probability=probability
        )
    if flags.treated is not None or flags.probability is not None:
        raise InputError(
            "--treated and --probability apply to --treatment. Add that, or leave them out."
        )
    return response


def _response(name: str, uses: dict[str, str], flags: ColumnFlags) -> str | Survival:
    if "event" in uses and flags.horizon:
        return Survival(
            name,
            uses["event"],
            flags.horizon,
            cause=flags.cause,
            censored=list(flags.censored) or None,
            target=flags.target,
            start=uses.get("start"),
            landmark=flags.landmark or None,
        )
    further = flags.event, flags.horizon, flags.cause, flags.censored, flags.start, flags.landmark
    if any(further) or flags.target != "risk":
        raise InputError("A time to an event needs both --event COLUMN and --horizon TIME.")
    return name
