"""What is asked: the masks that a kind of importance needs, their contrast, and a measure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from leftout.arrays import Booleans, Integers, distinct
from leftout.data.checks.limits import require_group_count
from leftout.data.sample import Sample
from leftout.errors import InputError, require_choice
from leftout.estimand.contrast import Contrast
from leftout.estimand.measure import Measure
from leftout.estimand.measures import measure_for
from leftout.estimand.shapley import shapley_contrast

Groups = Mapping[str, Sequence[int]]
"""Each term's positions among the columns."""

KINDS = ("conditional", "marginal", "shapley")
MOST_PLAYERS = 100


@dataclass(frozen=True)
class Question:
    masks: Booleans
    """Masks by columns; True is left out. The first leaves nothing out."""
    contrast: Contrast
    members: Booleans
    """Groups by columns."""
    without: Integers
    """For each group, the mask that leaves out that group alone."""
    measure: Measure
    pairs: Booleans | None = None
    """For interactions, terms by 2 by columns. Mask 1 + t then hides nothing, and stands for the
    sum of a function without the first column of term t and a function without its second."""

    def alternatives(self, mask: int) -> Booleans:
        """The masks of the functions whose sums are allowed as this mask's prediction."""
        return self.masks[[mask]] if self.pairs is None or not mask else self.pairs[mask - 1]


def question_about(
    sample: Sample,
    groups: Groups,
    kind: str,
    measure: str,
    seed: int,
    others: Sequence[int] = (),
    absent: Booleans | None = None,
) -> Question:
    """`others` are the columns of further terms, which are measured apart and not adjusted for.

    A conditional importance may be that in a model which lacks some `absent` columns.
    """
    require_choice("kind", kind, KINDS)
    chosen = measure_for(measure, sample.outcome.type)
    require_group_count(len(groups))
    members = np.zeros((len(groups), len(sample.columns)), dtype=bool)
    for row, positions in zip(members, groups.values(), strict=True):
        row[list(positions)] = True
    if kind == "shapley":
        _require_players(sample, groups)
        present, contrast = shapley_contrast(len(members), np.random.default_rng(seed))
        masks = ~present @ members
    else:
        nothing, grouped = np.zeros_like(members), np.tile(members.any(axis=0), (len(members), 1))
        grouped[:, list(others)] = True
        lacking = nothing if absent is None else nothing | absent
        sides = (
            (lacking, lacking | members) if kind == "conditional" else (grouped & ~members, grouped)
        )
        every = np.vstack([nothing[:1], *sides])
        first, position = distinct(every)
        masks = every[first]
        contrast = Contrast.of_pairs(position.ravel()[1:].reshape(2, -1).T, len(masks))
    known, alone = (
        {mask.tobytes() for mask in masks},
        members if absent is None else members | absent,
    )
    masks = np.vstack([masks, *(one for one in alone if one.tobytes() not in known)])
    place = {mask.tobytes(): at for at, mask in enumerate(masks)}
    without = np.array([place[one.tobytes()] for one in alone])
    return Question(masks, contrast, members, without, chosen)


def question_about_pairs(sample: Sample, groups: Groups, measure: str) -> Question:
    """Each group is a pair of columns."""
    pairs = np.array(list(groups.values()))[..., None] == np.arange(len(sample.columns))
    masks, without = np.zeros((1 + len(pairs), pairs.shape[2]), bool), 1 + np.arange(len(pairs))
    contrast = Contrast.of_pairs(np.column_stack([0 * without, without]), len(masks))
    chosen = measure_for(measure, sample.outcome.type)
    return Question(masks, contrast, pairs.any(axis=1), without, chosen, pairs)


def _require_players(sample: Sample, groups: Groups) -> None:
    if len(groups) > MOST_PLAYERS:
        raise InputError(
            f"Shapley importance takes at most {MOST_PLAYERS} groups, not {len(groups):,}. "
            "Gather related columns into groups."
        )
    for (first, one), (second, other) in combinations(groups.items(), 2):
        if shared := set(one) & set(other):
            raise InputError(
                f"Shapley importance needs groups that do not overlap, but {first!r} and "
                f"{second!r} both hold {sample.columns[min(shared)].name!r}."
            )
