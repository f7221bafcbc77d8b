import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

os.environ["JAX_NUMPY_RANK_PROMOTION"] = "raise"
# Compiled programs are kept between runs, but not among the user's own.
os.environ["XDG_CACHE_HOME"] = str(Path(__file__).resolve().parents[1] / "output" / "cache")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference values, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the real data and reference values are not beside the checkout")
    return folder


@pytest.fixture
def linear_table():
    """600 rows in which a explains 4/9 of the variance, b 1/9, and c nothing."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 3)), columns=["a", "b", "c"])
    return frame.assign(y=frame.a + frame.b / 2 + rng.normal(size=600))
