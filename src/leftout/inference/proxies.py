"""A second look at findings whose columns are curved functions of the others.

A useless noisy copy of such a function passes for a finding when the regressions of both sides miss
the same part of it. Those tests are made again, on what a far more flexible learner leaves of the
tested side.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leftout.arrays import Floats
from leftout.inference.controls import Controls
from leftout.inference.held_out import HeldOut
from leftout.inference.residualisation import residualised
from leftout.regression.screening import screen
from leftout.regression.terms import Terms

_FINDING = 1.96


class Line(NamedTuple):
    """The combination of a group's inputs that the residuals follow most."""

    terms: Terms
    slopes: Floats

    def __call__(self, values: Floats) -> Floats:
        return self.terms(values) @ self.slopes


class Suspect(NamedTuple):
    """A test, and the z that it reached."""

    smaller: int
    line: Line
    z: float
    controls: Controls


def may_be_proxies(held_out: HeldOut, suspects: Sequence[Suspect]) -> list[int]:
    """The places of the tests whose z curves that both regressions miss could account for.

    The tested line must be curved enough in the other columns for that. And the curves that were
    found must have lowered its score, as the missed ones would (Altonji, Elder and Taber, 2005).
    """
    settings, search, question = held_out.settings.proxies, held_out.search, held_out.question
    if held_out.undersmoothed is None or not settings.confirms or question.pairs is not None:
        return []
    reach = settings.shared_error * np.sqrt(held_out.population.design.effective_rows)
    curved = [
        at
        for at, one in enumerate(suspects)
        if one.z >= _FINDING and reach * one.controls.curved_share >= max(one.z - _FINDING, 1)
    ]
    if not curved:
        return []
    # Each line is residualised twice: on all its controls, and on the lines among them.
    kinds = np.ones(len(search.terms), dtype=bool), search.terms.is_input
    controls = [suspects[at].controls.terms & kind for at in curved for kind in kinds]

    def line_of(number: int, values: Floats) -> list[Floats]:
        return [suspects[curved[number // 2]].line(values)[:, None]]

    lefts = [one.sides[0] for one in residualised(held_out, search.rows, controls, line_of)]
    design, outcome, found = search.population.design, search.population.targets, []
    for at, left, left_by_lines in zip(curved, lefts[::2], lefts[1::2], strict=True):
        score = design.mean(left * (outcome - held_out.mean(suspects[at].smaller, search.rows)))
        removed = design.mean((left_by_lines - left) * outcome)
        if removed @ score > settings.removed_share * score @ score:
            found.append(at)
    return found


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
    quicker = replace(settings.regression, most_multiplications=settings.proxies.multiplications)
    relevance = screen(visible, targets[:, :1], design, quicker).relevance
    leading = np.argsort(-relevance, kind="stable")[: settings.proxies.inputs]
    leading = leading[relevance[leading] >= min(2 * np.log(len(relevance) + 3), relevance.max())]
    left = np.zeros((len(held_out.inputs), targets.shape[1]))
    left[rows] = targets - held_out.undersmoothed(visible.only(np.sort(leading)), targets, design)
    return left
