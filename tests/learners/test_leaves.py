import lightgbm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leftout.learners.leaves import Leaves


def walked(node, row, hidden):
    if "leaf_value" in node:
        return node["leaf_value"]
    sides = node["left_child"], node["right_child"]
    if hidden[node["split_feature"]]:
        counts = [side.get("leaf_count") or side["internal_count"] for side in sides]
        return np.average([walked(side, row, hidden) for side in sides], weights=counts)
    return walked(sides[int(row[node["split_feature"]] > node["threshold"])], row, hidden)


def grown(values, y, leaves):
    settings = {"num_leaves": leaves, "min_data_in_leaf": 10, "verbose": -1, "num_threads": 1}
    return lightgbm.train(settings, lightgbm.Dataset(values, y, init_score=0 * y), 6)


@given(st.integers(0, 1000), st.integers(2, 10), st.integers(15, 300))
def test_full_predictions_are_lightgbms_with_ties_and_gaps(seed, leaves, count):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(400, 3)).round(1).astype("f4")
    y = values[:, 0] * values[:, 1] + values[:, 2]
    values[rng.random(400) < 0.2, 0] = values[300::2, 1] = np.nan
    trees = grown(values[:count], y[:count], leaves)
    found = Leaves.read(trees.model_to_string())(values, np.zeros((1, 3), bool))[0]
    np.testing.assert_allclose(found, trees.predict(values), atol=1e-5)


@given(st.integers(0, 1000), st.integers(2, 16))
def test_a_hidden_split_averages_its_sides(seed, leaves):
    values = np.random.default_rng(seed).normal(size=(300, 3)).astype("f4")
    trees = grown(values, values[:, 0] * values[:, 1] + values[:, 2], leaves)
    masks = (np.arange(8)[:, None] >> np.arange(3)) % 2 == 1
    roots = [one["tree_structure"] for one in trees.dump_model()["tree_info"]]
    for mask, found in zip(
        masks, Leaves.read(trees.model_to_string())(values[:20], masks), strict=True
    ):
        expected = [sum(walked(root, row, mask) for root in roots) for row in values[:20].tolist()]
        assert found == pytest.approx(expected, abs=1e-5)


def test_the_size_of_a_batch_changes_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    values, masks = rng.normal(size=(300, 6)).astype("f4"), rng.random((20, 6)) < 0.3
    trees = Leaves.read(grown(values, np.sin(values).sum(axis=1), 10).model_to_string())
    at_once = trees(values, masks)
    for name, size in {"_ROWS_AT_ONCE": 70, "_TREES_AT_ONCE": 4, "_CELLS_OF_TABLES": 10**4}.items():
        monkeypatch.setattr(f"leftout.learners.leaves.{name}", size)
    np.testing.assert_array_equal(trees(values, masks), at_once)
