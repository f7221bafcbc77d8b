import numpy as np
import pytest
from scipy import special

from leftout.regression.terms import Shape, Terms


@pytest.mark.parametrize(
    "shape", [Shape.SQUARE, Shape.CUBE, Shape.ABOVE, Shape.BELOW, Shape.STEP, Shape.DROP]
)
def test_a_guessed_cell_gives_the_terms_average(shape):
    term = Terms.of(shape, np.array([0]), 0.3).times(Terms.of(Shape.LINEAR, np.array([1])))
    draws = 0.8 + 0.6 * special.ndtri((np.arange(20_000) + 0.5) / 20_000)
    expected = term(np.column_stack([draws, np.full(20_000, 2.0)])).mean()
    assert term(np.array([[0.8, 2.0]]), np.array([[0.6, 0]]))[0, 0] == pytest.approx(
        expected, abs=2e-3
    )


def test_a_product_is_visible_only_with_all_its_inputs():
    term = Terms.of(Shape.LINEAR, np.array([0])).times(Terms.of(Shape.STEP, np.array([2])))
    assert term.visible(np.eye(3, dtype=bool))[:, 0].tolist() == [False, True, False]
