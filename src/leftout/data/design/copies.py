"""Finding copied rows, which would leak from the training folds into the held-out one.

Rows of a discrete table are often identical by chance, and those are independent observations.
Two references tell copies from them: how often rows would match if the columns were independent,
and how often rows match in all columns but one, which also holds for correlated columns.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import pdtrc

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats, Integers
from leftout.data.design.units import MIN_CLUSTERS
from leftout.data.phrases import counted
from leftout.errors import InputError
from leftout.notices import Cause, Notice

_MOST_COPIES = 20
"""A row that occurs more often may be a common kind of row, such as one that is all zeros."""
_UNLIKELY = 0.05
_NEGLIGIBLE = 1e-12
_FALSE_ALARMS = 1e-3
_EXCESS = 3
_FEWEST_COPIED = 0.02
"""Of the rows. Fewer can neither flatter a fit nor narrow an interval by anything that shows."""


def keep_copies_together(
    columns: Sequence[Floats], clusters: Integers | None
) -> tuple[Integers | None, list[Notice]]:
    """Join the clusters of rows that are copies in all `columns`, and say so."""
    sources = _find_copies(columns)
    if sources is None:
        return clusters, []
    n_rows = len(sources)
    own = np.arange(n_rows) if clusters is None else clusters
    n_own = int(own.max()) + 1
    links = coo_array((np.ones(n_rows), (own, own[sources])), shape=(n_own, n_own))
    n_joined, joined = connected_components(links, directed=False)
    if n_joined == n_own:
        return clusters, []
    n_copies = int((sources != np.arange(n_rows)).sum())
    if n_joined < MIN_CLUSTERS:
        raise InputError(
            f"The table has {counted(n_copies, 'row')} identical to an earlier row, more than "
            "chance explains, and too little is left to keep the copies together. Remove them. If "
            f"they are independent observations, give {argument('clusters', False)}."
        )
    return joined[own].astype(np.intp), [Notice.of(Cause.COPIED_ROWS, n_rows=n_copies)]


def copies_among(new: Sequence[Floats], known: Sequence[Floats]) -> Booleans:
    """The new rows that are also known ones, unless few distinct values make them so by chance,
    as the repeats among the known rows then show."""
    others, own = (pd.Index(_row_hashes(columns)) for columns in (new, known))
    is_shared = others.isin(own)
    by_chance = len(others) * (own.duplicated(keep=False).sum() + 1) / len(own)
    is_excess = (
        is_shared.sum() > 1.5 * by_chance and pdtrc(is_shared.sum() - 1, by_chance) < _FALSE_ALARMS
    )
    return np.asarray(is_shared & is_excess)


def digest_of(columns: Sequence[Floats]) -> str:
    """It is the same for the same rows in any order, and tells nothing of any one of them."""
    return f"{pd.util.hash_array(_row_hashes(columns)).sum():x}"


def _row_hashes(columns: Sequence[Floats]) -> np.ndarray:
    return np.asarray(sum(_hash(one.astype(np.float32), at) for at, one in enumerate(columns)))


def _find_copies(columns: Sequence[Floats]) -> Integers | None:
    """Return the row that each row copies, or itself; None where chance explains the matches."""
    n_rows = len(columns[0])
    halves = np.zeros((2, n_rows), dtype=np.uint64)
    for j, column in enumerate(columns):
        halves[j % 2] += _hash(column, j)
        # A few measured columns usually tell all rows apart, and the rest need no reading.
        if (j + 1).bit_count() == 1 and j and pd.Index(halves[0] + halves[1]).is_unique:
            return None
    hashes = halves[0] + halves[1]
    patterns = pd.factorize(hashes)[0]
    sizes = np.bincount(patterns)[patterns]
    is_drawn_often = (sizes > _MOST_COPIES) & _is_measured(columns, sizes)
    repeated = (sizes > 1) & (sizes <= _MOST_COPIES) | is_drawn_often
    if not repeated.any():
        return None

    twins = _expected_twins(columns, repeated) * ~is_drawn_often
    copied = repeated & (twins < _UNLIKELY)
    n_found = len(pd.unique(patterns[copied]))
    if copied.sum() < max(_FEWEST_COPIED * n_rows, 3) or not _is_excess(
        n_found, twins[twins < _UNLIKELY].sum() / 2
    ):
        return None
    first_rows = np.flatnonzero(~pd.Index(patterns).duplicated())
    if not _is_excess(n_found, _expected_from_near_misses(columns, halves, first_rows)):
        return None
    return np.where(copied, first_rows[patterns], np.arange(n_rows))


def _is_measured(columns: Sequence[Floats], sizes: Integers) -> Booleans:
    """The rows that have, in two columns, a value that only their own copies share."""
    own = np.zeros(len(sizes), dtype=int)
    for column in columns[:_MOST_COPIES] if sizes.max() > _MOST_COPIES else ():
        codes = pd.factorize(column)[0] + 1
        counts = np.bincount(codes)
        if len(counts) > _MOST_COPIES:
            own += (counts[codes] == sizes) & (codes > 0) & (column != 0)
    return own >= 2


def _hash(column: Floats, position: int) -> np.ndarray:
    """Hash cells so that a row's sum depends on which column holds which value."""
    # Adding zero makes -0.0 into 0.0, and NaN has many bit patterns where infinity has one.
    values = np.add(column, 0.0, dtype=float)
    values[np.isnan(values)] = np.inf
    salt = np.uint64((position + 1) * 0x9E3779B97F4A7C15 % 2**64)
    return pd.util.hash_array(values.view(np.uint64) + salt)


def _expected_twins(columns: Sequence[Floats], repeated: Booleans) -> Floats:
    """Bound how many other rows would equal each row if the columns were independent."""
    n_rows = len(repeated)
    twins = np.full(n_rows, n_rows - 1.0)
    for column in columns:
        codes = pd.factorize(column)[0] + 1
        shares = (np.bincount(codes) - 1) / (n_rows - 1)
        # Cells go missing together, so a shared gap is no evidence of copying.
        shares[0] = 1
        twins *= shares[codes]
        if twins[repeated].max() < _NEGLIGIBLE:
            break
    return twins


def _expected_from_near_misses(
    columns: Sequence[Floats], halves: np.ndarray, distinct_rows: Integers
) -> float:
    """Estimate the chance matches from the distinct rows that differ in a single column."""
    # Rows that differ in one column agree on one half of the columns, which few rows do.
    even, odd = (pd.Index(half[distinct_rows]).duplicated(keep=False) for half in halves)
    close = distinct_rows[even | odd]
    hashes = halves[0, close] + halves[1, close]
    expected = 0.0
    for j, column in enumerate(columns):
        near_misses = len(close) - len(pd.unique(hashes - _hash(column[close], j)))
        if near_misses > expected:
            shares = np.bincount(pd.factorize(column)[0] + 1) / len(column)
            # Rows that agree elsewhere agree here more often than two rows at random do.
            expected = max(expected, near_misses * min(1.0, 10 * float(shares @ shares)))
    return expected


def _is_excess(found: int, expected: float) -> bool:
    return found > _EXCESS * expected and bool(pdtrc(found - 1, expected) < _FALSE_ALARMS)
