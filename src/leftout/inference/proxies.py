"""A second look at findings whose columns are curved functions of the others.

A useless noisy copy of such a function passes for a finding when the regressions of both sides miss
the same part of it. Those tests are made again, on what a far more flexible learner leaves of the
tested side.
"""

from typing import NamedTuple

import numpy as np

from leftout.arrays import Floats
from leftout.inference.controls import Controls
from leftout.inference.held_out import HeldOut
from leftout.inference.residualisation import orthonormal
from leftout.regression.screening import screen
from leftout.regression.terms import Terms

_FINDING = 1.96


class Line(NamedTuple):
    """The combination of a group's inputs that the residuals follow most."""

    terms: Terms
    slopes: Floats

    def __call__(self, values: Floats) -> Floats:
        return self.terms(values) @ self.slopes


def may_be_a_proxy(
    held_out: HeldOut, smaller: int, line: Line, z: float, controls: Controls
) -> bool:
    """Whether curves that both regressions miss could account for a test's z.

    The tested line must be curved enough in the other columns for that. And the curves that were
    found must have lowered its score, as the missed ones would (Altonji, Elder and Taber, 2005).
    """
    settings, search, question = held_out.settings.proxies, held_out.search, held_out.question
    if held_out.undersmoothed is None or not settings.confirms or question.pairs is not None:
        return False
    root = np.sqrt(held_out.population.design.effective_rows)
    if z < _FINDING or settings.shared_error * controls.curved_share * root < max(z - _FINDING, 1):
        return False
    design, terms = search.population.design, search.terms[controls.terms]
    features, values = terms(search.basis.values), line(search.basis.values)
    features, values = features - design.mean(features), values - design.mean(values)

    def left_by(some: Floats) -> Floats:
        directions = orthonormal(some, design.weights)
        return values - directions @ design.mean(directions * values[:, None])

    left, outcome = left_by(features), search.population.targets
    score = design.mean(left[:, None] * (outcome - held_out.mean(smaller, search.rows)))
    removed = design.mean((left_by(features[:, terms.is_input]) - left)[:, None] * outcome)
    return bool(removed @ score > settings.removed_share * score @ score)


def flexibly_left(held_out: HeldOut, larger: int, smaller: int, line: Line) -> Floats:
    """Rows by what the visible columns leave of the tested line, and of the larger model's means.

    The predictions are subtracted as they are. Among the controls they would be shrunk towards the
    smooth terms, and the shared error would return.
    """
    assert held_out.inputs is not None
    assert held_out.undersmoothed is not None
    rows, settings = held_out.inside, held_out.settings
    inputs, design = held_out.inputs.take(rows), held_out.population.design.take(rows)
    targets = np.column_stack([line(inputs.completed), held_out.mean(larger, rows)])
    visible = inputs.only(~held_out.hidden(smaller)[0] & inputs.plain)
    # A useless input would only add noise, and every true argument of the function stands out.
    relevance = screen(visible, targets[:, :1], design, settings.regression).relevance
    leading = np.argsort(-relevance, kind="stable")[: settings.proxies.inputs]
    leading = leading[relevance[leading] >= min(2 * np.log(len(relevance) + 3), relevance.max())]
    left = np.zeros((len(held_out.inputs), targets.shape[1]))
    left[rows] = targets - held_out.undersmoothed(visible.only(np.sort(leading)), targets, design)
    return left
