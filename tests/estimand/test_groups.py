from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leftout import InputError, subsets


def test_subsets_are_named_after_their_members():
    assert subsets(["a", 1], 2) == {"a": ["a"], "1": [1], "a+1": ["a", 1]}


@given(st.integers(1, 8), st.integers(1, 10))
def test_each_subset_appears_once(n_columns, max_size):
    groups = subsets(range(n_columns), max_size).values()
    expected = sum(comb(n_columns, size) for size in range(1, max_size + 1))
    assert len({frozenset(group) for group in groups}) == len(groups) == expected


@pytest.mark.parametrize(
    ("columns", "max_size", "message"),
    [
        (range(100), 10, "limit is 10,000"),
        (["a"], 0, "max_size"),
        (["a"], 1.5, "max_size"),
        ([], 1, "at least one column"),
        (["a", "b", "a+b"], 2, "Duplicate group name"),
    ],
)
def test_bad_subsets_are_refused(columns, max_size, message):
    with pytest.raises(InputError, match=message):
        subsets(columns, max_size)
