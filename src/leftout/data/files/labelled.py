"""Stata, SPSS and SAS files, with their value labels."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from leftout.arguments import argument
from leftout.data.columns.notation import Notation
from leftout.data.columns.patterns import named_by, tidy_name
from leftout.data.columns.spellings import as_text
from leftout.data.files import limits
from leftout.data.files.missing import missing_by_column
from leftout.data.files.table import ReadOptions, Table
from leftout.data.phrases import counted
from leftout.errors import InputError

_FORMATS = {
    ".dta": ("Stata", "read_dta"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS", "read_por"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
}

Labels = dict[Any, str]


def read_labelled(path: Path, request: ReadOptions) -> Table:
    program, function = _FORMATS[path.suffix.lower()]
    try:
        import pyreadstat
    except ImportError as error:
        raise InputError(
            f"Reading {program} files needs the stats extra: pip install pyreadstat"
        ) from error
    read = getattr(pyreadstat, function)
    options = {} if request.encoding is None else {"encoding": request.encoding}
    if options and function == "read_por":
        raise InputError(f"An SPSS portable file takes no {argument('encoding')}. Leave it out.")
    limits.check_bytes(path.stat().st_size)
    notes = [program]
    try:
        _, metadata = read(path, metadataonly=True, **options)
        limits.check_shape(metadata.number_rows or 0, metadata.number_columns)
        frame, metadata = read(path, **options)
        frame = _with_long_times(frame, program, partial(read, path, **options))
        label_sets = metadata.value_labels
        if program == "SAS" and (catalog := _catalog_beside(path)):
            label_sets = pyreadstat.read_sas7bcat(catalog, request.encoding)[1].value_labels
            notes.append(f"formats from {catalog.name}")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {path} as a {program} file: {error}. If its text is in an unusual "
            f"encoding, name that with {argument('encoding')}."
        ) from error
    labels = {
        name: label_sets[label_set]
        for name, label_set in metadata.variable_to_label.items()
        if label_set in label_sets
    }
    missing = missing_by_column(request.missing, frame)
    frame, labelled = _apply_labels(frame, labels, missing, request)
    if labelled:
        notes.append(f"value labels on {counted(labelled, 'column')}")
    described = {name: text for name, text in metadata.column_names_to_labels.items() if text}
    frame = frame.set_axis(range(1, len(frame) + 1))
    return Table(frame, tuple(notes), labels=described, missing=missing)


def _with_long_times(frame: pd.DataFrame, program: str, read: Callable[..., Any]) -> pd.DataFrame:
    """A time of more than a day is a duration, which the reader would wrap around the clock."""
    names = [name for name, cells in frame.items() if infer_dtype(cells) == "time"]
    if not names:
        return frame
    unit = "ms" if program == "Stata" else "s"
    for name, cells in read(usecols=names, disable_datetime_conversion=True)[0].items():
        elapsed = pd.to_timedelta(cells.astype(float), unit)
        if (elapsed.dt.days.fillna(0) != 0).any():
            frame[name] = elapsed
    return frame


def _catalog_beside(path: Path) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    candidates = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next((file for file in candidates if file.is_file()), None)


def _apply_labels(
    frame: pd.DataFrame,
    labels: dict[str, Labels],
    spellings: dict[str, tuple[str, ...]],
    request: ReadOptions,
) -> tuple[pd.DataFrame, int]:
    """Turn labelled codes into factors, and count the columns that became one."""
    as_codes = named_by(request.numeric, frame.columns) | request.ignored(frame.columns)
    declared = named_by(request.categorical, frame.columns)
    factors, doubtful = 0, []
    for name, label_of in labels.items():
        own = spellings[tidy_name(name)]
        missing = {*own, *Notation(own).missing_codes}
        absent = [code for code, label in label_of.items() if label.strip() in missing]
        frame[name] = cells = frame[name].mask(frame[name].isin([*absent, *missing]))
        codes = sorted(cells.dropna().unique())
        with_label = [code for code in codes if code in label_of]
        if name in as_codes or not with_label:
            continue
        # The type of the column does not tell, since Stata's integers with a gap come as objects.
        is_numeric = not isinstance(codes[0], str)
        if len(with_label) < len(codes) and name not in declared and is_numeric:
            example = with_label[-1]
            doubtful.append(f"{name!r} ({as_text(example)} is {label_of[example]!r})")
            continue
        levels = {code: label_of.get(code, as_text(code)) for code in codes}
        counts = Counter(levels.values())
        levels |= {
            code: f"{own} ({as_text(code)})" for code, own in levels.items() if counts[own] > 1
        }
        # Labelled numbers have the order of their codes, which an ordinal outcome needs.
        in_order = list(levels.values())
        frame[name] = pd.Categorical(cells.map(levels), in_order, ordered=is_numeric)
        factors += 1
    if doubtful:
        raise InputError(
            f"Only some values have labels in {', '.join(doubtful)}. If a label means missing, "
            f"give it to {argument('na')}. Otherwise name the column in {argument('numeric')} to "
            f"use the codes as numbers, or in {argument('categorical')} to use them as levels."
        )
    return frame, factors
