"""A fitted model predicts any rows under any masks."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from leftout.arrays import Booleans, Floats, Integers, distinct
from leftout.data.columns.encoding import Encoded


class Fitted(ABC):
    @abstractmethod
    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        """Masks by rows by outputs. No prediction depends on a masked cell, or on other masks."""

    def in_full(self, rows: Encoded) -> Floats:
        """Rows by outputs, with nothing left out."""
        return self.unprojected(rows, np.zeros((1, rows.owner.max() + 1), dtype=bool))[0]

    def unprojected(self, rows: Encoded, masks: Booleans) -> Floats:
        """The same as `predict`, or a rougher start for it where that is quicker."""
        return self.predict(rows, masks)

    def base_learner(self, name: str) -> "Fitted | None":
        """A model of this kind by itself, if one was fitted on the way."""
        return None

    def chosen(self) -> list[dict[str, Any]]:
        """The settings that the fit chose, one entry for each model in it."""
        return []

    def portable(self, rows: Encoded, masks: Booleans) -> "Fitted":
        """A model that holds no row, and whose `unprojected` predictions under these masks are the
        same. The `rows` only show what the inputs are."""
        return self


def places_of(masks: Booleans, among: Booleans) -> Integers:
    place = {one.tobytes(): at for at, one in enumerate(among)}
    return np.array([place[one.tobytes()] for one in masks])


@dataclass(frozen=True)
class OnInputs(Fitted):
    """A model of the inputs that screening kept, which reads them from all."""

    model: Fitted
    inputs: Integers

    def predict(self, rows: Encoded, masks: Booleans) -> Floats:
        kept = rows.only(self.inputs)
        first, place = distinct(masks[:, kept.owner])
        return self.model.predict(kept, masks[first])[place]

    def chosen(self) -> list[dict[str, Any]]:
        return self.model.chosen()
