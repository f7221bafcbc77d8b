"""The masks that each kind of importance needs, and the contrast that combines them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from leftout.arrays import Booleans
from leftout.data.sample import Sample
from leftout.errors import InputError
from leftout.estimand.contrast import Contrast
from leftout.estimand.shapley import shapley_contrast

KINDS = ("conditional", "marginal", "shapley")
MOST_PLAYERS = 100


@dataclass(frozen=True)
class Plan:
    masks: Booleans
    """Masks by columns; True is left out. The first leaves nothing out."""
    contrast: Contrast
    members: Booleans
    """Groups by columns."""


def plan_masks(sample: Sample, kind: str, rng: np.random.Generator) -> Plan:
    members = np.zeros((len(sample.groups), len(sample.columns)), dtype=bool)
    for row, positions in zip(members, sample.groups.values(), strict=True):
        row[list(positions)] = True
    if kind == "shapley":
        _require_players(sample)
        present, contrast = shapley_contrast(len(members), rng)
        return Plan(~present @ members, contrast, members)
    nothing, everything = np.zeros_like(members), np.tile(members.any(axis=0), (len(members), 1))
    larger, smaller = (
        (nothing, members) if kind == "conditional" else (everything & ~members, everything)
    )
    masks, position = np.unique(
        np.vstack([nothing[:1], larger, smaller]), axis=0, return_inverse=True
    )
    return Plan(
        masks, Contrast.of_pairs(position.ravel()[1:].reshape(2, -1).T, len(masks)), members
    )


def _require_players(sample: Sample) -> None:
    if len(sample.groups) > MOST_PLAYERS:
        raise InputError(
            f"Shapley importance takes at most {MOST_PLAYERS} groups, not {len(sample.groups):,}. "
            "Gather related columns into groups."
        )
    for (first, one), (second, other) in combinations(sample.groups.items(), 2):
        if shared := set(one) & set(other):
            raise InputError(
                f"Shapley importance needs groups that do not overlap, but {first!r} and "
                f"{second!r} both hold {sample.columns[min(shared)].name!r}."
            )
