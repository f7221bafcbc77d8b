"""Which terms of the basis some values are residualised on.

What predicts either side of a test is removed from both (Belloni, Chernozhukov and Hansen, 2014).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leftout.arrays import Booleans, Floats
from leftout.inference.held_out import HeldOut
from leftout.inference.search import HeldOutSearch
from leftout.settings.inference import InferenceSettings


class Sides(NamedTuple):
    """Both sides are values by the searched rows."""

    hidden: Booleans
    """Alternative masks by inputs. A control must be visible under one of them."""
    tested: Floats
    outcomes: Floats


class Controls(NamedTuple):
    terms: Booleans
    """Among those of the held-out search."""
    curved_share: float
    """The most that curves and products explain of a tested value, over what is left of it."""


def controls_for(held_out: HeldOut, each: Sequence[Sides]) -> list[Controls]:
    """The searches of all sides are one batch."""
    search, settings = held_out.search, held_out.settings.inference
    if not settings.residualise:
        return [Controls(np.zeros(len(search.terms), dtype=bool), 0.0) for _ in each]
    targets = np.vstack([side for one in each for side in one[1:]])
    counts = [len(side) for one in each for side in one[1:]]
    allowed = np.array([search.basis.allowed(one.hidden) for one in each])
    # The outcome's sides get a full search. The tested ones of a group share a few terms.
    shared = [max(settings.controls_for_a_group // max(count, 1), 1) for count in counts]
    limits = np.repeat(np.minimum(shared, search.limit), counts)
    owner = np.repeat(np.arange(len(counts)) // 2, counts)

    chosen, left, curved = np.full((len(targets), search.limit), -1), targets.copy(), 0.0 * limits
    for limit in np.unique(limits).tolist():
        own = limits == limit
        found = search(targets[own], allowed[owner[own]], limit)
        chosen[own, : found.chosen.shape[1]], curved[own] = found.chosen, found.curved
        left[own] -= found.fitted
    uneven, share = search.still_uneven(left), curved / (left.var(axis=1) + 1e-300)
    return [
        Controls(
            _terms(search, one.hidden, chosen[owner == at], uneven[owner == at], settings),
            float(share[owner == at][: len(one.tested)].max(initial=0)),
        )
        for at, one in enumerate(each)
    ]


def _terms(
    search: HeldOutSearch,
    hidden: Booleans,
    chosen: np.ndarray,
    uneven: Floats,
    settings: InferenceSettings,
) -> Booleans:
    terms, design = search.terms, search.population.design
    visible, places = terms.visible(hidden).any(axis=0), np.arange(len(terms))
    lines = visible & terms.is_input
    controls = lines & (lines.sum() * settings.units_per_term <= search.units)
    leading = visible & (places < min(settings.leading_terms, len(search.basis.terms)))
    if leading.sum() * settings.rows_per_leading_term <= search.units:
        controls |= leading

    # The strongest term of every side goes before the second of any.
    room = int(design.effective_rows // settings.units_per_direction)
    controls[list(dict.fromkeys(chosen.T[chosen.T >= 0]))[:room]] = True
    z = uneven.max(axis=0, initial=0)
    for at in np.argsort(-z)[: np.count_nonzero(z > settings.z_for_fine_steps)]:
        own = visible & (terms.degree == 1) & (terms.input[:, 0] == search.curved_inputs[at])
        # Steps at every value leave nothing for other curves to add.
        needless = (places < len(search.basis.terms)) & search.has_few_values(
            search.curved_inputs[at]
        )
        finer = np.where(own, ~needless, controls)
        if finer.sum() * settings.rows_per_control <= design.effective_rows:
            controls = finer
    return controls
