from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leftout.data.columns.column import Column
from leftout.data.columns.encoding import encode
from leftout.data.design.sampling_design import SamplingDesign
from leftout.regression.basis import Basis
from leftout.regression.directions import own_directions
from leftout.regression.screening import screen
from leftout.regression.subsets.candidates import SelectableTerms
from leftout.regression.subsets.missed import ResidualSignal
from leftout.regression.subsets.ordering import best_order, substitutes
from leftout.regression.subsets.surrogate import Surrogate
from leftout.settings import Settings
from leftout.settings.selection import SelectionSettings

SETTINGS = SelectionSettings()


def inputs_of(x):
    return encode([Column(str(at), own) for at, own in enumerate(x.T)])


def searched(x, target, costs=None, weights=None):
    costs = np.ones(x.shape[1]) if costs is None else np.array(costs, dtype=float)
    candidates = SelectableTerms.of([[at] for at in range(x.shape[1])], x.shape[1], costs)
    design = SamplingDesign.of(np.ones(len(x)) if weights is None else weights)
    surrogate = Surrogate(inputs_of(x), target[:, None], design, candidates, Settings())
    return surrogate, best_order(surrogate, costs, SETTINGS)


def normal(n, width, seed=0):
    return np.random.default_rng(seed).normal(size=(n, width))


def test_a_sets_loss_is_that_of_plain_weighted_least_squares():
    x = normal(400, 4)
    target = x[:, 0] + x[:, 1] + x[:, 2] / 2 + x[:, 2] * x[:, 3]
    weights = np.exp(x[:, 3] / 3)
    surrogate, _ = searched(x, target, weights=weights)
    (own,), root = own_directions(inputs_of(x), np.arange(2), Settings().regression), weights**0.5
    design = np.column_stack([np.ones(400), *own.values.mT])
    left, total = (
        np.linalg.lstsq(one * root[:, None], target * root)[1][0] for one in (design, design[:, :1])
    )
    assert surrogate.explained({0, 1}) == pytest.approx(1 - left / total, abs=1e-5)
    freedom = 1 - (design.shape[1] - 1) * np.square(weights).sum() / weights.sum() ** 2
    surrogate._known.clear()
    by_update = surrogate.losses_with(frozenset({0}), [frozenset({1})])[0]
    assert by_update == pytest.approx(left / total / freedom**2, abs=1e-5)


@pytest.mark.parametrize(
    ("make", "needed"),
    [
        (lambda x: x[:, 17] * x[:, 31] + 0.3 * x[:, 0], {17, 31}),
        (lambda x: np.cos(2 * x[:, 9]) + 0.3 * x[:, 0], {9}),
        (lambda x: x[:, 3] * x[:, 8] * (1 + x[:, 20]) + 0.3 * x[:, 0], {3, 8, 20}),
    ],
)
def test_curves_and_products_come_before_a_weak_line(make, needed):
    x = normal(600, 40)
    assert set(searched(x, make(x))[1][: len(needed)]) == needed


def test_pruning_finds_the_difference_of_two_close_columns():
    x = normal(500, 8)
    target = x[:, 1].copy()
    x[:, 1] = x[:, 0] + 0.02 * target
    x[:, 2:] += 0.15 * target[:, None]
    assert set(searched(x, target)[1][:2]) == {0, 1}


def test_the_order_with_costs_has_the_least_area_of_all_orders():
    x, costs = normal(400, 5), [9, 1, 4, 2, 6]
    x[:, 1] += x[:, 0]
    surrogate, _ = searched(x, x[:, 0] + x[:, 2] * x[:, 3] + x[:, 4], costs)
    order = best_order(surrogate, np.array(costs), SelectionSettings(regret_weight=0))

    def area(one):
        return sum(costs[term] * surrogate.loss(one[:at]) for at, term in enumerate(one))

    assert area(order) == pytest.approx(min(map(area, permutations(range(5)))))


def test_a_near_copy_is_a_substitute_and_an_equal_effect_is_none():
    x = normal(500, 4)
    x[:, 3] = x[:, 0] + 0.2 * x[:, 3]
    surrogate, order = searched(x, 1.05 * x[:, 0] + x[:, 1])
    found = dict(zip(order, substitutes(surrogate, order, SETTINGS), strict=True))
    assert (found[0], found[1]) == ([3], [])


def test_missed_signal_is_found_in_its_columns_and_not_in_noise():
    x, noise = normal(800, 30), normal(800, 1, 1)
    inputs, design, settings = inputs_of(x), SamplingDesign.of(np.ones(800)), Settings().regression

    def signal_in(residuals):
        basis = Basis(inputs, screen(inputs, residuals, design, settings).terms, settings)
        return ResidualSignal(basis, inputs, residuals, design, SETTINGS)

    assert signal_in(noise).columns == []
    product = x[:, 4] * x[:, 25]
    residuals = noise + 0.5 * product[:, None]
    missed = signal_in(residuals)
    explained = np.corrcoef(product, residuals[:, 0])[0, 1] ** 2 * residuals.var()
    assert missed.columns == [4, 25]
    assert missed.hidden_by(np.arange(30) == 25) == pytest.approx(explained, rel=0.02)
    assert missed.hidden_by(np.arange(30) == 7) == 0


def test_a_line_and_a_products_columns_lead_among_very_many():
    x = normal(500, 1500)
    assert set(searched(x, x[:, 1250] + 2 * x[:, 100] * x[:, 200])[1][:3]) == {100, 200, 1250}


@given(st.lists(st.sets(st.integers(0, 6), min_size=1), min_size=1, max_size=5), st.randoms())
def test_a_column_enters_with_the_first_term_that_holds_it(groups, random):
    order = random.sample(range(len(groups)), len(groups))
    candidates = SelectableTerms.of([sorted(one) for one in groups], 7, np.ones(len(groups)))
    expected = [
        next((1 + at for at, term in enumerate(order) if column in groups[term]), 0)
        for column in range(7)
    ]
    assert candidates.entry_sizes(order).tolist() == expected
