"""Whether follow-up reaches the horizons, in all the rows and in every large kind of them.

The risk of people of whom nobody is followed so long is not identified, whatever the model.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats
from leftout.data.columns.column import Column
from leftout.data.outcomes.follow_up import FollowUp
from leftout.data.phrases import counted, quoted
from leftout.errors import InputError

_FEWEST_EVENTS = 5
_FEWEST_FOLLOWED, _LEAST_SHARE_FOLLOWED = 15, 0.03
_LEAST_SHARE_OF_A_KIND = 0.1
"""Of the rows. A smaller kind borrows its late hazards from the others at little cost."""
_STRAY_ROWS = 2
_FALSE_ALARMS = 1e-3
_EARLY_ROWS, _EARLY_SHARE = 10, 0.15
"""So many rows must have entered by this share of the first horizon."""
_STEPS = 50


class HorizonError(InputError):
    """An earlier horizon would do."""

    def __init__(self, finding: str, advice: str = "") -> None:
        super().__init__(f"{finding} {advice}".rstrip())
        self.finding = finding


class _Kind(NamedTuple):
    column: str
    words: str
    rows: Booleans


def require_follow_up(follow_up: FollowUp, time: Floats, *, has_landmark: bool) -> None:
    """Enough rows must reach the last horizon, and enough events precede the first."""
    _require_early_entries(follow_up)
    first, last = follow_up.until(follow_up.horizons[0]).counts, follow_up.counts
    if last.followed < (needed := _needed(follow_up)):
        raise HorizonError(
            f"Only {counted(last.followed, 'row')} {'is' if last.followed == 1 else 'are'} still "
            f"followed at the horizon of {last.horizon:g}, and {needed:,} are needed.",
            "A horizon counts from the landmark. " * has_landmark + _usable(time, 2 * needed),
        )
    if first.events < _FEWEST_EVENTS:
        raise InputError(
            f"There {'is' if first.events == 1 else 'are'} {counted(first.events, 'event')} by the "
            f"horizon of {first.horizon:g}, which is too few. Check the unit: the times run to "
            f"{time.max():g}."
        )


def require_every_kind(follow_up: FollowUp, columns: Sequence[Column]) -> None:
    if (kind := _unreached(follow_up, columns)) is None:
        return
    ends = np.unique([_rounded_down(one) for one in np.unique(follow_up.step_ends(20 * _STEPS))])
    ends = ends[(ends > 0) & (ends <= follow_up.time[kind.rows].max())]
    works = (one for one in ends[::-1] if _unreached(follow_up.until(one), columns) is None)
    latest = next(works, None)
    earlier = "Use an earlier horizon" if latest is None else f"Use a horizon of {latest:g} or less"
    raise HorizonError(
        f"Next to none of the {kind.rows.sum():,} rows in which {kind.column!r} is {kind.words} is "
        f"followed to the horizon of {follow_up.horizon:g}, so their risk by then cannot be known.",
        f"{earlier}, or leave those rows out. If the column only says when a row joined the study, "
        f"and the risk did not change over that time, drop it ({argument('drop', kind.column)}).",
    )


def _needed(follow_up: FollowUp) -> int:
    return max(_FEWEST_FOLLOWED, round(_LEAST_SHARE_FOLLOWED * len(follow_up.time)))


def _usable(time: Floats, count: int) -> str:
    limit = np.sort(time)[-min(count, len(time) // 2)]
    if limit <= 0:
        return "Check the times."
    horizon = _rounded_down(limit * (1 - 1e-6))
    return f"Use a horizon of {horizon:g}, which {int((time > horizon).sum()):,} reach."


def _rounded_down(time: float) -> float:
    """To two digits."""
    unit = 10.0 ** (np.floor(np.log10(max(time, 1e-300))) - 1)
    return float(f"{np.floor(time / unit + 1e-9) * unit:.2g}")


def _require_early_entries(follow_up: FollowUp) -> None:
    if follow_up.entry is None:
        return
    early = float(np.sort(follow_up.entry)[_EARLY_ROWS - 1])
    if early > _EARLY_SHARE * follow_up.horizons[0]:
        raise InputError(
            f"Fewer than {_EARLY_ROWS} rows are under observation before the time {early:g}, so "
            "the risk from time zero cannot be known. Count the horizon from a later time "
            f"({argument('landmark')}), or count each row's time from its entry."
        )


def _unreached(follow_up: FollowUp, columns: Sequence[Column]) -> _Kind | None:
    """A kind whose rows are lost before the horizon, and do not merely have their event."""
    followed = follow_up.followed
    if follow_up.lost.mean() < _LEAST_SHARE_OF_A_KIND / 2:
        return None
    for column in columns:
        for kind in _kinds_without(followed, column):
            if kind.rows.mean() < _LEAST_SHARE_OF_A_KIND or kind.rows.all():
                continue
            reaching = followed[~kind.rows].sum() / max(_survivors(follow_up.take(~kind.rows)), 1)
            expected = min(reaching, 1) * _survivors(follow_up.take(kind.rows))
            if special.pdtr(followed[kind.rows].sum(), expected) < _FALSE_ALARMS / len(columns):
                return kind
    return None


def _survivors(follow_up: FollowUp) -> float:
    """How many rows would reach the horizon if none were lost."""
    sets, count = follow_up.risk_sets(follow_up.step_ends(_STEPS)), len(follow_up.time)
    return float(count * sets.product_limit(np.ones(count))[-1])


def _kinds_without(followed: Booleans, column: Column) -> Iterator[_Kind]:
    """The levels, the ends of the range, and the gaps in which next to no row is followed."""
    name, values = column.name, column.values
    is_gap = np.isnan(values)
    seen = np.sort(values[followed & ~is_gap])
    if (followed & is_gap).sum() <= _STRAY_ROWS:
        yield _Kind(name, "missing", is_gap)
    if len(seen) <= _STRAY_ROWS:
        yield _Kind(name, "not missing", ~is_gap)
        return
    if column.levels is None:
        low, high = seen[_STRAY_ROWS], seen[-1 - _STRAY_ROWS]
        yield _Kind(name, "at its highest", values > high)
        yield _Kind(name, "at its lowest", values < low)
    # The codes of sites are often numbers.
    if column.levels is not None or len(np.unique(seen)) < 1 / _LEAST_SHARE_OF_A_KIND:
        codes = np.unique(values[~is_gap])
        counts = np.searchsorted(seen, codes, "right") - np.searchsorted(seen, codes)
        rare = codes[counts <= _STRAY_ROWS]
        names = [column.levels[int(one)] if column.levels else f"{one:g}" for one in rare]
        yield _Kind(
            name, f"one of {quoted(names)}" if names[1:] else quoted(names), np.isin(values, rare)
        )
