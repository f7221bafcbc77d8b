"""Signs, across the columns of a table, that it was not read as its owner meant."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats
from leftout.data.checks.far_rows import far_rows
from leftout.data.columns.identifiers import has_counter_name, has_identifier_name, has_unit_name
from leftout.data.columns.labels import Labels
from leftout.data.columns.roles import Role
from leftout.data.columns.spellings import Numbers
from leftout.data.outcomes.outcome import Outcome
from leftout.data.phrases import rows
from leftout.errors import InputError

_SAMPLED_ROWS = 20_000
_BINS = 10
_LEAST_SHARE, _SHARE_OF_A_RUNNING_NUMBER = 0.05, 0.5
_ROUNDING = 0.002
_FALSE_ALARMS = 1e-4


def refuse_misreadings(
    roles: Collection[Role], outcome: Outcome, row_numbers: pd.Index, real: Collection[str]
) -> None:
    """Refuse a column that was set aside and yet predicts, and rows that are no data."""
    for role in roles:
        name = role.reading.name
        if role.unused and not role.column and (share := _explained(name, role.unused, outcome)):
            raise InputError(
                f"Column {name!r} was set aside as {role.reading.note}, but by itself it explains "
                f"about {share:.0%} of the outcome, for which other columns would get the credit. "
                f"If it is a measurement, give it as numbers ({argument('numeric', name)}). If "
                f"not, drop it ({argument('drop', name)})."
            )
    numbers = [
        role.column.values
        for role in roles
        if role.column and role.reading.role == "numeric" and role.column.name not in real
    ]
    numbers += [] if outcome.classes or outcome.name in real else [outcome.values]
    if (totals := _totals(numbers, len(row_numbers))).any():
        raise InputError(
            f"In most columns of numbers, the values in {rows(row_numbers[totals])} are the sums "
            "of other rows. Remove such totals. If they are observations, name those columns in "
            f"{argument('numeric')}."
        )


def _totals(columns: Sequence[Floats], n_rows: int) -> Booleans:
    """The rows that dwarf the others, and are the sum of all of them or of the run beside."""
    is_far = far_rows(columns, n_rows)
    if not is_far.any():
        return is_far
    is_sum, run = np.zeros((len(columns), is_far.sum()), dtype=bool), np.cumsum(is_far)
    for own, values in zip(is_sum, columns, strict=True):
        sums = np.bincount(run, np.nan_to_num(values) * ~is_far)
        for total in (sums[:-1], sums[1:], sums.sum()):
            own |= np.isclose(values[is_far], total, rtol=_ROUNDING, atol=0)
    is_far[is_far] = is_sum.sum(axis=0) >= max(2, len(columns) / 4)
    return is_far


def _explained(name: str, cells: Numbers | Labels, outcome: Outcome) -> float:
    """The share of the outcome that the column's values explain, or 0 if small or uncertain."""
    chosen = slice(None, None, 1 + len(outcome.summary) // _SAMPLED_ROWS)
    values = pd.Series(_ordered(cells, chosen))
    # An id is no measurement, and labels that repeat are judged as clusters.
    if has_identifier_name(name) or (isinstance(cells, Labels) and not _hold_amounts(cells)):
        return 0.0
    # A running number only tells how the file was sorted.
    is_sorted = not np.diff(np.sign(steps := np.diff(outcome.summary))[steps != 0]).any()
    is_running = values.is_monotonic_increasing
    if has_counter_name(name) or has_unit_name(name) or (is_running and is_sorted):
        return 0.0
    if values.nunique() > values.count() / 2:
        values = np.ceil(values.rank(pct=True) * min(_BINS, np.sqrt(len(values)) // 1))
    y = pd.Series(outcome.summary[chosen])
    targets = pd.get_dummies(y, dtype=float) if outcome.classes else y.rank().to_frame()
    groups = targets.groupby(values, dropna=False)
    within = (targets - groups.transform("mean")).pow(2).to_numpy().sum()
    total = (targets - targets.mean()).pow(2).to_numpy().sum()
    df_between, df_within = groups.ngroups - 1, len(y) - groups.ngroups
    if not (df_between and df_within and total):
        return 0.0
    noise = max(within, 1e-12 * total) / df_within
    share = 1 - noise / (total / (len(y) - 1))
    p_value = fdtrc(df_between, df_within, (total - within) / df_between / noise)
    least = _SHARE_OF_A_RUNNING_NUMBER if is_running else _LEAST_SHARE
    return float(share) if share >= least and p_value < _FALSE_ALARMS else 0.0


def _hold_amounts(labels: Labels) -> bool:
    """Whether they are numbers with words around them, and no codes such as S001."""
    names = labels.names[:_SAMPLED_ROWS]
    return bool(np.mean(names.str.contains(r"(?:^|\s)[0-9][0-9.,]*(?:\s|$)|[0-9]\.[0-9]")) > 0.9)


def _ordered(cells: Numbers | Labels, chosen: slice) -> Floats:
    """Labels are in the order of the numbers within them, if those tell them apart."""
    if isinstance(cells, Numbers):
        return cells.values[chosen]
    codes = pd.Series(cells.codes[chosen]).where(lambda codes: codes >= 0)
    texts = pd.Series(cells.names[cells.codes[chosen]]).where(codes.notna())
    numbers = texts.str.extract(r"([0-9]+\.?[0-9]*)", expand=False).astype(float)
    return (numbers if numbers.nunique() == codes.nunique() else codes).to_numpy(float)
