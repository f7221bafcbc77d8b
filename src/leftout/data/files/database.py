"""DuckDB, kept off the network."""

import glob
from pathlib import Path

import duckdb


def connect() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    )
    # Its progress bar would go to standard output, which is for results.
    connection.execute("SET enable_progress_bar = false")
    return connection


def literal_path(path: Path) -> str:
    """DuckDB takes a path for a pattern, in which `data[1].parquet` means `data1.parquet`."""
    return glob.escape(str(path.resolve()))
