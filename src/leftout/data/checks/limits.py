"""The largest inputs that are accepted, checked before anything is allocated for them."""

from leftout.arguments import argument
from leftout.data.checks.memory import free_memory
from leftout.errors import InputError

MIN_ROWS = 20
MAX_ROWS = 50_000_000
MAX_COLUMNS = 65_000
"""Room for every annotated human gene, and the clinical columns beside them."""
MAX_LEVELS = 1_000
MAX_CLASSES = 100
MAX_GROUPS = 10_000
MAX_SEARCHED_COLUMNS = 5_000
"""For a question that goes through every column. A hierarchy has twice as many groups."""
MAX_SUBGROUPS = 100
MAX_TERMS = 10_000
"""Groups x (subgroups + 1), each of which has an influence value for every row."""
MAX_ESTIMATES = 200_000
"""The same, where the terms are single columns and a result holds only their variances."""


def require_table_size(n_rows: int, n_columns: int) -> None:
    """Refuse a table that is too long or too wide."""
    if n_rows > MAX_ROWS:
        raise InputError(
            f"The table has {n_rows:,} rows; the limit is {MAX_ROWS:,}. Use a random sample."
        )
    if n_columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}. "
            "Use fewer columns, and check that each row is one observation."
        )


def require_enough_rows(n_rows: int, n_dropped: int = 0) -> None:
    """Refuse a table that is too short to split into folds."""
    if n_rows < MIN_ROWS:
        dropped = f" after dropping {n_dropped:,} for a missing outcome or a weight of zero"
        raise InputError(
            f"Too few rows: {n_rows}{dropped if n_dropped else ''}. At least {MIN_ROWS} are "
            "needed, and useful intervals take hundreds."
        )


def require_group_count(n_groups: int, n_subgroups: int = 0) -> None:
    """Refuse more terms than can each have a mask."""
    if n_groups > MAX_GROUPS:
        raise InputError(
            f"There are {n_groups:,} groups; the limit is {MAX_GROUPS:,}. "
            f"Put related columns together in fewer groups ({argument('groups')})."
        )
    n_terms = n_groups * (n_subgroups + 1)
    if n_terms > MAX_TERMS:
        raise InputError(
            f"{n_groups:,} groups, overall and in {n_subgroups} subgroups, make {n_terms:,} "
            f"estimates; the limit is {MAX_TERMS:,}. Use fewer groups or fewer subgroups."
        )


def require_estimate_count(n_terms: int, n_subgroups: int) -> None:
    """Refuse more terms than a result can hold in any form."""
    n_estimates = n_terms * (n_subgroups + 1)
    if n_estimates > MAX_ESTIMATES:
        raise InputError(
            f"{n_terms:,} terms, overall and in {n_subgroups} subgroups, make {n_estimates:,} "
            f"estimates; the limit is {MAX_ESTIMATES:,}. Name fewer groups, or use fewer subgroups."
        )


def require_memory(bytes_needed: float, what: str) -> None:
    """Refuse work that would not fit in memory. `what` starts the message: "Encoding the table"."""
    available = free_memory()
    if bytes_needed > available:
        raise InputError(
            f"{what[:1].upper()}{what[1:]} needs about {bytes_needed / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:,.1f} GB is free. Use fewer rows, columns or groups, or a "
            "machine with more memory."
        )
