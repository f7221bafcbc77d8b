"""docs/method.md, implemented again from its formulas alone, slowly and plainly.

It takes only the held-out predictions and the neighbouring folds' predictions from the package.
"""

import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

import leftout
from leftout.api.analysis import untrained

N = 1400
COLUMNS = ["a", "b", "c"]


def basis(visible, knots=None):
    """The section "The basis": each term with its price."""
    terms, factor = [], 2 * np.log(max(len(COLUMNS), 4))
    for x in visible:
        terms += [(x, factor), (x**2, factor + 2)]
        for knot in np.sort(x)[np.arange(1, 6) * N // 6] if knots is None else knots:
            hinge = np.maximum(knot - x if knot < 0 else x - knot, 0)
            terms += [(hinge, factor + 4), ((x > knot) * 1.0, factor + 5)]
        terms += [(wave(0.9 * j * x), factor + 5) for j in range(1, 7) for wave in (np.sin, np.cos)]
    products = (one for size in (2, 3) for one in combinations(visible, size))
    return terms + [(np.prod(one, axis=0), len(one) * factor) for one in products]


def single_terms(inputs, group):
    """The section "Missed signal": an input's line, products, and curves of its binned value."""
    x, normal = inputs[group], stats.norm.ppf(np.linspace(0.01, 0.99, 99))
    binned = (np.clip(np.floor(4 * x), -12, 11) + 0.5) / 4
    curves = [term for term, _ in basis([binned], normal[np.arange(1, 6) * 99 // 6])]
    steps = [binned > edge for edge in np.unique(binned)[:-1]]
    return [x, *(x * other for at, other in enumerate(inputs) if at != group), *curves[1:], *steps]


def residual(values, controls):
    matrix = np.column_stack([np.ones(N), *map(stats.zscore, controls)])
    gram = matrix.T @ matrix + 1e-9 * N * np.eye(matrix.shape[1])
    return values - matrix @ np.linalg.solve(gram, matrix.T @ values)


def forward_selection(target, terms):
    """The section "Forward selection": the fitted values, and their corrected mean square."""
    chosen, noise, effect = [], 0.0, np.ones(len(terms))
    while len(chosen) < 12:
        left = residual(target, chosen)
        new = residual(np.column_stack([term for term, _ in terms]), chosen).T
        lengths = np.linalg.norm(new, axis=1)
        is_new = lengths**2 > 1e-4 * N * np.array([term.var() for term, _ in terms])
        axes, variance = new / lengths[:, None], np.mean(left**2)
        chi_squared, prices = (axes @ left) ** 2 / variance, np.array([one for _, one in terms])
        profit = np.where(is_new, chi_squared / effect - prices, 0)
        best = profit.argmax()
        if profit[best] <= 0:
            break
        axis = axes[best]
        deleted = axis * (left - (axis @ left) * axis) / (1 - axis**2)
        effect[best] = max(np.sum(deleted**2) / variance, 1)
        if chi_squared[best] / effect[best] > prices[best]:
            chosen.append(terms[best][0])
            noise += effect[best] * variance
    left = residual(target, chosen)
    return target - left, np.mean((target - left) ** 2) - (noise + np.mean(left**2)) / N


def between_folds(y, own, neighbour):
    optimism = np.mean((neighbour - own) * (y - own))
    return neighbour - own - optimism / np.mean((y - own) ** 2) * (y - own), optimism


def analysis(y, inputs, group, own, neighbour):
    """The estimate, the two ends at 95% and the p-value. Predictions are (full, reduced)."""
    (full, reduced), total_variance = own, y.var()
    visible = basis([x for at, x in enumerate(inputs) if at != group])

    # The estimator
    gain, baseline = (y - reduced) ** 2 - (y - full) ** 2, (y - y.mean()) ** 2
    estimate = gain.mean() / total_variance
    variance = np.mean((gain - estimate * baseline) ** 2) / total_variance**2 / N

    # The bias bounds
    missed, error_of_full = forward_selection(y - full, basis(inputs))
    error_of_reduced = forward_selection(full + missed - reduced, visible)[1]
    seen = max(error_of_reduced, 0) - max(error_of_full, 0)
    (apart, optimism), (apart_reduced, optimism_reduced) = (
        between_folds(y, *pair) for pair in zip(own, neighbour, strict=True)
    )
    of_full = max(np.mean(apart * (apart - apart_reduced)) / 2, 0)
    of_reduced = max(np.mean(apart_reduced * (apart_reduced - apart)) / 2, 0)
    excess_optimism = np.clip(optimism_reduced - optimism, 0, 4 * of_reduced)
    upward = (max(seen, 0) + of_reduced + 1.5 * excess_optimism) / total_variance
    downward = (max(-seen, 0) + 4 * of_full) / total_variance

    # The score tests
    controls = [term for term, _ in visible]
    x, learned, errors = (
        residual(v, controls) for v in (inputs[group], full - reduced, y - reduced)
    )
    inflation = N / (N - 1 - len(controls))
    score = np.mean(x * errors)
    hotelling = score**2 / (inflation * np.var(x * errors) / N)
    r_squared = min(
        hotelling / (hotelling + N - 1), score**2 / (inflation * np.mean(x**2) * np.mean(errors**2))
    )
    statistic = -(N - 1 - 1 / 2) * np.log(1 - r_squared)
    along = np.mean(learned * errors) - 4 * of_reduced
    z = along / np.sqrt(2 * inflation * np.var(learned * errors) / N)

    def proved(explained):
        return max(explained / total_variance - 2 * upward, explained / total_variance / 20)

    linear_bound = proved(score**2 / np.mean(x**2))
    learned_bound = proved(max(along, 0) ** 2 / np.mean(learned**2))

    def score_p(value):
        shift = statistic * value / linear_bound
        p = stats.chi2.sf(
            statistic * (1 + shift) / (1 + 2 * shift), (1 + shift) ** 2 / (1 + 2 * shift)
        )
        adjusted = [-np.expm1(np.log1p(-p) * (1 + shift) / 0.85) if p < 1 else 1]
        if learned_bound > 0 or value == 0:
            shift = z**2 * value / learned_bound if value else 0
            p = stats.norm.sf(z - np.sqrt(shift))
            adjusted.append(-np.expm1(np.log1p(-p) * (1 + shift) / 0.15) if p < 1 else 1)
        return min(adjusted)

    def largest_rejected(p_value, rate):
        return 0 if p_value(0) >= rate else optimize.brentq(lambda v: p_value(v) - rate, 0, 1)

    # The interval
    resolution = 4 * np.mean((y - full) ** 2) / total_variance / N
    each = (linear_bound, statistic), (learned_bound, max(z, 0) ** 2)
    floor = max(bound * (1 - (1 + np.sqrt(2)) / max(size, 1e-9)) for bound, size in each)
    if floor > max(estimate, 0):
        estimate, variance = floor, variance + resolution * (floor - max(estimate, 0))
    positive = max(estimate, 0)

    # The allowance for missed signal
    matches = [np.corrcoef(one, y - full)[0, 1] ** 2 for one in single_terms(inputs, group)]
    best = max(matches) * np.var(y - full) / total_variance
    limit = (np.sqrt(best) + 1.645 * np.sqrt(resolution / 4)) ** 2
    downward = max(downward, np.sqrt(max((limit / 1.96) ** 2 - limit * resolution, 0)))

    def p_value(value):
        lead = 2 * (positive - np.sqrt(positive * value))
        wald = min(2 * stats.norm.sf(lead / np.sqrt(variance + upward**2)), 1)
        return max(score_p(0), min(wald, score_p(value)))

    high = optimize.brentq(
        lambda end: (
            (end - positive) ** 2
            - stats.norm.ppf(0.975) ** 2 * (variance + downward**2 + resolution * (end - positive))
        ),
        positive,
        1,
    )
    return estimate, largest_rejected(p_value, 0.05), high, score_p(0)


@pytest.mark.parametrize("learner", [LinearRegression(), KNeighborsRegressor(25)], ids=repr)
@pytest.mark.parametrize("weak", [0, 0.1])
def test_the_page_gives_the_packages_table(learner, weak):
    """b is a proxy for the square of a, and c is weak or useless."""
    a, u, c, noise = np.random.default_rng(3).uniform(-2, 2, (4, N))
    frame = pd.DataFrame({"a": a, "b": a**2 + 2 * u, "c": c})
    y = 0.5 * a + 0.3 * frame.b.to_numpy() + 0.2 * a**2 + weak * c + noise
    table = leftout.importance(frame, y, learner=learner, repeats=1).table()

    fit, _ = untrained(frame, y, learner=learner, repeats=1)
    with fit.working() as workers:
        predictions = fit.predict(np.eye(4, 3, k=-1, dtype=bool), workers)
    own, neighbour = (
        one[:, 0, :, 0].astype(float) for one in (predictions.held_out, predictions.second)
    )
    inputs = list(stats.zscore(frame.to_numpy()).T)
    for group, row in enumerate(table.itertuples()):
        masks = [0, 1 + group]
        estimate, low, high, p_value = analysis(y, inputs, group, own[masks], neighbour[masks])
        found = row.estimate, row.conf_low, row.conf_high
        assert found == pytest.approx((estimate, low, high), rel=2e-3, abs=1e-6)
        assert np.log(row.p_value) == pytest.approx(np.log(p_value), rel=2e-3, abs=1e-3)


def test_the_worked_example_is_the_heart_studys_row(shared):
    page = (Path(__file__).resolve().parents[2] / "docs" / "method.md").read_text()
    sentence = r"thus worth (\S+) of .*? interval from (\S+) to (\S+)\. "
    stated = re.search(sentence, " ".join(page.split())).groups()
    table = leftout.importance(leftout.read(shared / "data/heart/SAheart.data"), "chd").table()
    row = table.set_index("term").loc["famhist", ["estimate", "conf_low", "conf_high"]]
    assert row.tolist() == pytest.approx([float(one) for one in stated], abs=0.006)
