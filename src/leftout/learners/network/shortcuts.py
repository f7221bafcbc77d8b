"""Terms that bypass the hidden layers, and the screening of very wide tables.

A small network needs many rows to learn a sharp threshold, and many more to find one product
among hundreds of inputs. A stepwise search finds both cheaply, and the network fits the rest.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from leftout.arrays import Floats, Integers
from leftout.regression.dictionary import Dictionary
from leftout.regression.stepwise import Regression, Response
from leftout.regression.terms import Terms, reach, standardise


@dataclass(frozen=True)
class Shortcuts:
    """The chosen terms, and the additive model on them that training starts from."""

    terms: Terms
    """The terms that are not plain inputs."""
    centre: Floats
    scale: Floats
    limits: Floats
    slopes: Floats
    """Inputs and then standardised terms, by outputs."""
    intercept: Floats

    def __call__(self, values: Floats, spread: Floats) -> Floats:
        """The standardised terms, within reach of those in training."""
        terms = (self.terms(values, spread) - self.centre) / self.scale
        return np.clip(terms, self.limits[0], self.limits[1], out=terms)


def find_shortcuts(values: Floats, responses: list[Response], slots: int) -> Shortcuts:
    """Search for each output's terms, and keep at most `slots` that are not plain inputs."""
    dictionary = Dictionary(values)
    chosen = [dictionary.search(response)[0] for response in responses]
    extra = [terms[~terms.is_input][: max(1, slots // len(chosen))] for terms in chosen]
    terms = Terms.join(extra)[:slots]
    features = terms(values)
    centre, scale = standardise(features)
    limits = reach(features)
    features = np.column_stack([values, features])
    slopes = np.zeros((values.shape[1] + slots, len(responses)), dtype=np.float32)
    intercept = np.zeros(len(responses), dtype=np.float32)
    for output, (response, own) in enumerate(zip(responses, chosen, strict=True)):
        used = np.r_[own.input[own.is_input, 0], values.shape[1] : features.shape[1]]
        coefficients = Regression(response, features[:, used]).coefficients
        intercept[output], slopes[used, output] = coefficients[0], coefficients[1:]
    return Shortcuts(terms, centre, scale, limits, slopes, intercept)


def screen(values: Floats, responses: list[Response], count: int) -> Integers:
    """The `count` inputs most worth keeping.

    An input that adds nothing may still stand in for one that is left out, and dropping it would
    overstate that one's importance. So inputs are also kept for what they say alone, and for
    resembling a chosen input.
    """
    dictionary = Dictionary(values)
    added, alone, resemblance = np.zeros((3, values.shape[1]))
    for response in responses:
        terms, fit = dictionary.search(response)
        used = np.unique(terms.input)
        np.maximum(added, dictionary.best_gain(fit), out=added)
        np.maximum(alone, dictionary.best_gain(Regression(response, values[:, :0])), out=alone)
        for position in used:
            stand_in = replace(response, target=values[:, position], logistic=False)
            gain = dictionary.best_gain(Regression(stand_in, values[:, :0]))
            np.maximum(resemblance, gain, out=resemblance)
        added[used] = np.inf
    ranks = [stats.rankdata(-score, method="max") for score in (added, alone, resemblance)]
    best = np.where(np.isinf(added), 0, np.min(ranks, axis=0))
    return np.sort(np.argsort(best, kind="stable")[:count])
