import numpy as np

from leftout.regression.terms import Shape, Terms


def test_a_product_is_visible_only_with_all_its_inputs():
    term = Terms.of(Shape.LINEAR, np.array([0])).times(Terms.of(Shape.STEP, np.array([2])))
    assert term.visible(np.eye(3, dtype=bool))[:, 0].tolist() == [False, True, False]
