"""A second look at findings whose columns are curved functions of the others.

A useless noisy copy of such a function passes for a finding when the regressions of both sides miss
the same part of it. Those tests are made again, on what a far more flexible learner leaves of the
tested side.
"""

import numpy as np

from leftout.arrays import Floats
from leftout.inference.held_out import HeldOut
from leftout.regression.screening import leading_components, screen
from leftout.regression.terms import Terms

_FINDING = 1.96


def may_be_a_proxy(held_out: HeldOut, smaller: int, z: float, curved_share: float) -> bool:
    """Whether an error that both sides share could account for a test's z.

    That error is a part of the curves that each side's regression has found.
    """
    settings, search = held_out.settings.proxies, held_out.search
    if (
        held_out.undersmoothed is None
        or not settings.confirms
        or held_out.question.pairs is not None
    ):
        return False
    if z < _FINDING or not curved_share:
        return False
    design, reduced = search.population.design, held_out.mean(smaller, search.rows)
    found = search(
        leading_components(reduced, design, 1), search.basis.allowed(held_out.hidden(smaller))
    )
    noise = design.mean(np.square(search.population.targets - reduced)).sum()
    correlation = settings.shared_error * np.sqrt(curved_share * found.curved[0] / (noise + 1e-300))
    bias = correlation * np.sqrt(held_out.population.design.effective_rows)
    return bool(bias > max(z - _FINDING, 1))


def flexibly_left(
    held_out: HeldOut, larger: int, smaller: int, terms: Terms, slopes: Floats
) -> Floats:
    """Rows by what the visible columns leave of the tested line, and of the larger model's means.

    The predictions are subtracted as they are. Among the controls they would be shrunk towards the
    smooth terms, and the shared error would return.
    """
    assert held_out.inputs is not None
    assert held_out.undersmoothed is not None
    rows, settings = held_out.inside, held_out.settings
    inputs, design = held_out.inputs.take(rows), held_out.population.design.take(rows)
    targets = np.column_stack([terms(inputs.completed) @ slopes, held_out.mean(larger, rows)])
    visible = inputs.only(~held_out.hidden(smaller)[0] & inputs.plain)
    # A useless input would only add noise, and every true argument of the function stands out.
    relevance = screen(visible, targets[:, :1], design, settings.regression).relevance
    leading = np.argsort(-relevance, kind="stable")[: settings.proxies.inputs]
    leading = leading[relevance[leading] >= min(2 * np.log(len(relevance) + 3), relevance.max())]
    left = np.zeros((len(held_out.inputs), targets.shape[1]))
    left[rows] = targets - held_out.undersmoothed(visible.only(np.sort(leading)), targets, design)
    return left
