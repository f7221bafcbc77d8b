"""What the arguments say about the rows: which are used, their outcome and their weights."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from leftout.arrays import Booleans, Floats
from leftout.data.checks import limits
from leftout.data.design.units import require_even_enough, scale_weights
from leftout.data.outcomes.outcome import Count, Outcome
from leftout.data.outcomes.reading import with_event
from leftout.data.outcomes.sources import OutcomeCells, read_cells_of
from leftout.data.phrases import quoted
from leftout.data.sample import ColumnReading
from leftout.data.sources import Source
from leftout.notices import Notice


class Rows(NamedTuple):
    used: Booleans
    outcome: Outcome
    reading: ColumnReading
    weights: Floats
    """The sampling weights, times any exposure."""
    notices: tuple[Notice, ...]
    precision: Floats | None = None
    """The exposure, relative to the largest."""


def read_rows(
    y: Any,
    sources: dict[str, Source],
    outcome_type: str,
    positive: Any = None,
    real: Collection[str] = (),
) -> Rows:
    rows = rows_of(read_cells_of(y, sources, outcome_type, real), sources.get("weights"))
    return rows._replace(outcome=with_event(rows.outcome, positive))


def rows_of(cells: OutcomeCells, given_weights: Source | None) -> Rows:
    """The rows that have an outcome and some weight."""
    used = ~cells.missing
    n_missing = int(cells.missing.sum())
    limits.require_enough_rows(int(used.sum()), n_missing)
    weights = np.ones(used.sum())
    if given_weights is not None:
        weights = scale_weights(given_weights.series[used])
        used[used], weights = weights > 0, weights[weights > 0]
    limits.require_enough_rows(int(used.sum()), int((~used).sum()))
    require_even_enough(weights)
    outcome = cells.outcome_in(used)
    precision = None
    if isinstance(outcome, Count):
        precision = outcome.exposure / outcome.exposure.max()
        weights = weights * precision
    note = _describe(outcome, cells.note)
    reading = ColumnReading(outcome.name, "outcome", n_missing, note, cells.change)
    return Rows(used, outcome, reading, weights, cells.notices, precision)


def _describe(outcome: Outcome, note: str) -> str:
    classes = f": {quoted(outcome.classes)}" if outcome.classes else ""
    return f"{outcome.type.replace('_', ' ')}{classes}{f'; {note}' if note else ''}"
