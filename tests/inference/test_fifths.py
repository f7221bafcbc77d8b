import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leftout.inference.fifths import _memberships


@given(st.lists(st.tuples(st.integers(0, 6), st.floats(0.1, 10)), min_size=1, max_size=40))
def test_every_fifth_has_its_share_of_the_weight_whatever_the_ties(rows):
    order, weights = np.array(rows).T
    weights = weights / weights.sum()
    inside = _memberships(order, weights)
    assert inside.sum(axis=0) == pytest.approx(1)
    assert inside @ weights == pytest.approx(0.2)
    assert (np.diff(inside @ (weights * order)) > -1e-9).all()
