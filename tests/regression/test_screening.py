"""Screening sees curves and products, and no answer depends on the order of the columns."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

import leftout
from leftout.api.analysis import untrained

COLUMNS = ["a", "b", "copy", *(f"noise{at}" for at in range(37))]
orders = st.permutations(COLUMNS)


def table():
    """`copy` is a noisy copy of the product of a and b, and is useless."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(800, len(COLUMNS))), columns=COLUMNS)
    frame["copy"] = frame.a * frame.b + frame["copy"] / 2
    return frame, frame.a * frame.b + rng.normal(size=800)


def terms_by_name(order):
    frame, y = table()
    training = untrained(frame[order], y)[0].table
    terms, names = training.screened().terms, np.array(order)[training.inputs.owner]
    each = zip(names[terms.input], terms.shape, terms.knot, strict=True)
    return {(frozenset(inputs), tuple(shapes), knots[0]) for inputs, shapes, knots in each}


@settings(max_examples=4)
@given(orders)
def test_the_basis_holds_the_same_terms_in_any_order(order):
    assert terms_by_name(order) == terms_by_name(COLUMNS)


@settings(max_examples=4)
@given(orders)
def test_a_proxy_of_a_product_is_not_found_wherever_its_factors_stand(order):
    frame, y = table()
    options = {"groups": ["copy"], "learner": LinearRegression(), "repeats": 1}
    one, other = (leftout.importance(frame[own], y, **options).table() for own in (order, COLUMNS))
    assert one.conf_low[0] == 0
    assert one.p_value[0] == pytest.approx(other.p_value[0], rel=1e-2)


def test_the_default_learner_moves_by_little_when_the_columns_are_reversed():
    (frame, y), order = table(), COLUMNS[::-1]
    options = {"groups": ["a", "copy"], "repeats": 1, "folds": 3}
    one, other = (leftout.importance(frame[own], y, **options).table() for own in (order, COLUMNS))
    assert (abs(one.estimate - other.estimate) < other.std_error / 2).all()


@pytest.mark.parametrize(
    ("signal", "needed"),
    [
        (lambda x: x[:, 700] * x[:, 13], {13, 700}),
        (lambda x: 1.4 * np.cos(3 * x[:, 555]), {555}),
        (lambda x: 2.0 * (np.abs(x[:, 901]) > 0.7), {901}),
        (lambda x: 6 * x[:, 5] + 0.4 * x[:, 800], {5, 800}),
    ],
    ids=["product", "wave", "two steps", "a line that another drowns"],
)
def test_what_has_no_correlation_with_the_outcome_still_leads(signal, needed):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 1000))
    training = untrained(x, signal(x) + rng.normal(size=300))[0].table
    leading = training.screened().leading_inputs(len(needed))
    assert set(training.inputs.owner[leading]) == needed
