"""A view of some rows behaves as a copy of them does."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from leftout.data.columns.encoding import Encoded


@given(st.integers(0, 1000))
def test_a_view_gives_the_cells_of_a_copy(seed):
    rng = np.random.default_rng(seed)
    cells = np.where(rng.random((30, 4)) < 0.1, np.nan, rng.normal(size=(30, 4))).astype("f4")
    table = Encoded(cells, np.arange(4), np.zeros(4, int), np.full((4, 2), np.nan))
    rows, fewer = rng.integers(30, size=20), rng.integers(20, size=7)
    view, wanted = table.view(rows), cells[rows]
    for found, right in [
        (view.values, wanted),
        (view.completed, np.nan_to_num(wanted)),
        (view.take(fewer).values, wanted[fewer]),
        (view.view(fewer).values, wanted[fewer]),
        (view.only(np.array([1, 3])).values, wanted[:, [1, 3]]),
        (view.after(table).values, np.vstack([cells, wanted])),
    ]:
        np.testing.assert_array_equal(found, right)
