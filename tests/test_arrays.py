import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from leftout.arrays import distinct


@given(arrays(bool, st.tuples(st.integers(1, 30), st.integers(0, 20))))
def test_distinct_masks_are_those_that_numpy_finds(masks):
    first, place = distinct(masks)
    np.testing.assert_array_equal(masks[first], np.unique(masks, axis=0))
    np.testing.assert_array_equal(masks[first][place], masks)
