"""Parquet, through DuckDB, which needs no pyarrow."""

from pathlib import Path

import duckdb

from leftout.data.files import database, limits
from leftout.data.files.table import Request, Table
from leftout.errors import InputError

_NESTED_OR_OPAQUE = ("list", "array", "struct", "map", "union", "blob", "uuid")


def read_parquet(path: Path, request: Request) -> Table:
    try:
        with database.connect() as connection:
            # Otherwise a folder named "site=3" would add a column to the table.
            relation = connection.read_parquet(database.literal_path(path), hive_partitioning=False)
            [(rows,)] = relation.aggregate("count(*)").fetchall()
            limits.check_shape(rows, len(relation.columns))
            columns = [
                _selection(name, kind.id)
                for name, kind in zip(relation.columns, relation.types, strict=True)
                # pandas stores its row labels under such names.
                if not name.startswith("__index_level_")
            ]
            frame = relation.project(", ".join(columns)).df()
    except duckdb.Error as error:
        raise InputError(f"Cannot read {path} as Parquet: {str(error).splitlines()[0]}") from error
    return Table(frame.set_axis(range(1, len(frame) + 1)), ("Parquet",))


def _selection(name: str, kind: str) -> str:
    quoted = '"' + name.replace('"', '""') + '"'
    return f"CAST({quoted} AS VARCHAR) AS {quoted}" if kind in _NESTED_OR_OPAQUE else quoted
