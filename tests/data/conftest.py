import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table():
    """200 clean rows: two measurements, a factor and a continuous outcome `y`."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": rng.normal(50, 10, 200),
            "dose": rng.normal(size=200),
            "sex": ["female", "male"] * 100,
            "y": rng.normal(size=200),
        }
    )
