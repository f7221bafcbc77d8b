"""Refuse a file that is too large, before its cells are held in memory."""

import psutil

from leftout.data.limits import require_memory, require_table_size
from leftout.errors import InputError

# Text is held as bytes, as a string and as parsed cells at the same time.
_COPIES_OF_TEXT = 4
# A float, and one copy of it while the frame is put together.
_BYTES_PER_CELL = 16


def most_bytes() -> int:
    """The longest text that can be read in the memory that is free now."""
    return int(psutil.virtual_memory().available) // _COPIES_OF_TEXT


def check_bytes(size: int) -> None:
    limit = most_bytes()
    if size > limit:
        raise too_long(limit)


def too_long(limit: int) -> InputError:
    return InputError(
        f"The file's contents are over {limit / 1e6:,.0f} MB, which is all that can be read in the "
        "memory that is free. Keep only the rows and columns that you need, or save it as Parquet."
    )


def check_shape(rows: int, columns: int) -> None:
    require_table_size(rows, columns)
    require_memory(
        rows * columns * _BYTES_PER_CELL, f"Reading {rows:,} rows by {columns:,} columns"
    )
