"""The held-out predictions of one population, as estimates, tests and bias bounds all see them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.caching import cached_property
from leftout.data.columns.encoding import Encoded
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.links import Link
from leftout.estimand.measure import Measure
from leftout.estimand.population import Population
from leftout.estimand.predictions import Predictions
from leftout.estimand.question import Question
from leftout.inference.search import HeldOutSearch
from leftout.regression.stepwise import Response, select
from leftout.settings import Settings

_PRICE_OF_A_SLOPE = 10.0


@dataclass(frozen=True)
class HeldOut:
    question: Question
    population: Population
    predictions: Predictions
    inputs: Encoded | None = None
    """None where the predictions were made elsewhere."""
    map: Callable[..., Iterable[Any]] = map
    """Like the built-in one, and perhaps on several threads."""
    settings: Settings = field(default_factory=Settings)
    undersmoothed: Callable[[Encoded, Floats, SamplingDesign], Floats] | None = None
    """Gives cross-fitted predictions of any targets, by a learner that overfits a little."""
    advance: Callable[[float], None] = lambda share: None
    """Takes a share of the tests as done. It raises if the work has been cancelled."""

    @property
    def is_cross_fitted(self) -> bool:
        return self.predictions.second is not None

    def mean(self, mask: int, rows: Integers | slice = slice(None)) -> Floats:
        if self.question.masks[mask].all():
            return self.population.constant[rows]
        return self.predictions.held_out[mask][:, rows].mean(axis=0, dtype=float)

    def tested_residuals(self, residuals: Floats, means: Floats, rows: Integers) -> Floats:
        of_pairs = self.question.pairs is not None
        return self.population.tested_residuals(residuals, means, rows, of_an_interaction=of_pairs)

    def on_inputs(self, columns: Booleans) -> Booleans:
        """A mask on columns as one on inputs. A subgroup's indicator is in no mask."""
        assert self.inputs is not None
        return np.pad(columns, [(0, 0)] * (columns.ndim - 1) + [(0, 1)])[..., self.inputs.owner]

    @cached_property
    def inside(self) -> Integers:
        return np.flatnonzero(self.population.design.weights)

    @cached_property
    def search(self) -> HeldOutSearch:
        assert self.inputs is not None
        rows = np.random.default_rng(0).permutation(self.inside)
        rows = rows[: self.settings.inference.rows_for_selection]
        full, kept = (
            self.mean(0, rows),
            ~self.on_inputs(np.asarray(self.question.masks.any(axis=0))),
        )
        return HeldOutSearch(self.inputs, self.population, rows, full, kept, self.settings)

    def hidden(self, mask: int) -> Booleans:
        """Alternatives by inputs. A mask's prediction is a sum of one function under each."""
        return self.on_inputs(self.question.alternatives(mask))

    def judged_by(self, measure: Measure) -> "HeldOut":
        other = replace(self, question=replace(self.question, measure=measure))
        # The search does not depend on the measure, and costs more than all the rest.
        vars(other)["search"] = self.search
        return other

    def by_precision(self) -> "HeldOut":
        """With rows that count by the precision of their targets."""
        population = self.population
        assert population.precision is not None
        design = population.design.with_precision(population.precision)
        other = replace(self, population=replace(population, design=design, precision=None))
        vars(other)["search"] = self.search
        return other

    def calibrated(self) -> "HeldOut":
        """With one increasing map, for all masks, that makes the full scores probabilities."""
        if self.population.excess is not None:
            # Pseudo-outcomes leave the logit's range, and were fitted as they are judged.
            return self
        population, both = self.population.take(self.inside), self.predictions
        stretch, shift = np.zeros((2, self.population.targets.shape[1]), dtype=np.float32)
        for output, full in enumerate(Link.LOGIT.of(self.mean(0, self.inside)).T):
            response = Response(population.targets[:, output], Link.LOGIT, population.design, full)
            fit = select(response, full[:, None], np.array([_PRICE_OF_A_SLOPE]), 1)[1]
            if (slope := fit.coefficients[1:].sum()) > -1:
                stretch[output], shift[output] = slope, fit.coefficients[0]

        def mapped(scores: Floats) -> Floats:
            return Link.LOGIT.mean(Link.LOGIT.of(scores) * (1 + stretch) + shift)

        second = None if both.second is None else mapped(both.second)
        return replace(
            self, predictions=replace(both, held_out=mapped(both.held_out), second=second)
        )
