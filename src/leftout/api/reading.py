"""Tables and groups from files, read as the command line reads them."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from leftout.data.columns.names import ColumnNames, as_list
from leftout.data.columns.patterns import expand, split_list, tidy_name
from leftout.data.columns.spellings import as_text
from leftout.data.files.formats import read_table
from leftout.data.files.groups import groups_within, read_groups_file
from leftout.data.files.table import ReadOptions
from leftout.data.frames import as_frame
from leftout.errors import InputError, ReliabilityWarning, require_choice, require_count

Names = str | Iterable[str] | None


def read(
    path: str | os.PathLike[str],
    outcome: str | None = None,
    *,
    sheet: str | int | None = None,
    na: Any = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    skip_rows: int = 0,
    header_rows: int = 1,
    no_header: bool = False,
    keep: Names = None,
    drop: Names = None,
    categorical: Names = None,
    numeric: Names = None,
) -> pd.DataFrame:
    """Read a table from a file, with the options and the checks of `leftout run`.

    Parameters
    ----------
    path
        Delimited text, a workbook, or a Parquet, Stata, SPSS or SAS file.
    outcome
        The column to predict, which tells the header from a title, and the sheet from others.
    sheet
        A workbook's sheet, by name or by number from 1.
    na
        Other spellings of missing: one, a list, or a dict from a column to its own.
    decimal, encoding
        The decimal mark and the encoding, where the file does not show them.
    skip_rows
        How many rows to ignore at the top.
    header_rows
        How many rows stand above the data, if units or questions follow the row of names.
    no_header
        The file has no row of names. Its columns are x0, x1 and so on.
    keep, drop
        Names or patterns: the only columns to return beside the outcome, or those to leave out.
    categorical, numeric
        Names or patterns: columns to read as levels, and labelled ones to read as their codes.

    Returns
    -------
    pandas.DataFrame
        `attrs["notes"]` lists what the reader decided, and `attrs["labels"]` maps columns to the
        variable labels of a Stata, SPSS or SAS file.
    """
    if decimal is not None:
        require_choice("decimal", decimal, (".", ","))
    request = ReadOptions(
        None if outcome is None else tidy_name(outcome),
        sheet=None if sheet is None else as_text(sheet),
        missing=_spellings(na),
        decimal=decimal,
        encoding=encoding,
        skip_rows=require_count("skip_rows", skip_rows, least=0),
        header_rows=require_count("header_rows", header_rows),
        header=not no_header,
        keep=_texts(keep),
        drop=_texts(drop),
        categorical=_texts(categorical),
        numeric=_texts(numeric),
    )
    table = read_table(Path(path).expanduser(), request)
    frame = as_frame(table.frame).reset_index(drop=True)
    frame.attrs = {}
    _columns(frame, _texts(request.outcome), "the outcome")
    for argument in ("keep", "drop", "numeric"):
        _columns(frame, getattr(request, argument), argument)
    for name in _columns(frame, request.categorical, "categorical"):
        frame[name] = frame[name].astype("category")
    frame = frame.drop(columns=list(request.ignored(frame.columns)))
    frame.attrs = {"labels": table.frame.attrs["labels"], "notes": list(table.notes)}
    return frame


def read_groups(path: str | os.PathLike[str], columns: Any) -> dict[str, list[str]]:
    """Read the dict for `groups=` from a groups file, or from a GMT file of gene sets.

    Parameters
    ----------
    path
        A TOML file with a ``[groups]`` table, or a file whose name ends in ``.gmt`` or ``.gmt.gz``.
    columns
        The names of the table's columns, or the table itself. Leave out the outcome if a pattern in
        the file could match it.

    Returns
    -------
    dict
        From each group's name to those of its members that are among `columns`. A group with none
        is left out.

    Warns
    -----
    ReliabilityWarning
        If the table lacks some members. The message counts them and names the first few.

    Raises
    ------
    InputError
        If the file cannot be read, or the table has none of its members.
    """
    file = Path(path).expanduser()
    written = read_groups_file(file)
    if not written.groups:
        raise InputError(f"{file} has no entry under [groups].")
    names = _texts(getattr(columns, "columns", columns))
    groups, lacking = groups_within(written, names, file)
    if lacking:
        warnings.warn(lacking, ReliabilityWarning, stacklevel=2)
    return groups


def _texts(values: Any) -> tuple[str, ...]:
    return tuple(map(str, as_list(values)))


def _spellings(na: Any) -> tuple[str, ...]:
    if isinstance(na, Mapping):
        return tuple(f"{name}={code}" for name, codes in na.items() for code in as_list(codes))
    return _texts(na)


def _columns(frame: pd.DataFrame, entries: tuple[str, ...], where: str) -> list[str]:
    """The columns that names and patterns stand for, or an error for one that fits none."""
    parts = [part for entry in entries for part in split_list(entry, frame.columns)]
    return ColumnNames(frame.columns).find_all(expand(parts, frame.columns, where=where), where)
