import numpy as np
import pytest

from leftout.data.sample import ColumnReading
from leftout.inference.estimates import Estimates
from leftout.results.diagnostics import Diagnostics
from leftout.results.result import Result


def build_result(
    estimate=(0.12, 0.03, -0.004),
    error=0.02,
    *,
    terms=None,
    subgroups=(),
    covariance=None,
    freedom=np.inf,
    score=None,
    plug_in=None,
    subset_error=None,
    warnings=(),
    **settings,
):
    """A result from made-up numbers. The plain error is half of the robust one."""
    estimate = np.array(estimate, dtype=float)
    count = len(estimate) // (1 + len(subgroups))
    terms = tuple(terms or (f"x{position}" for position in range(count)))
    if covariance is None:
        covariance = np.diag(np.broadcast_to(error, estimate.shape) ** 2)
    optional = {"score": score, "plug_in": plug_in, "subset_error": subset_error}
    estimates = Estimates(
        terms=terms,
        subgroups=tuple(subgroups),
        estimate=estimate,
        covariance=np.array(covariance),
        plain_error=np.sqrt(np.diag(covariance)) / 2,
        degrees_of_freedom=np.broadcast_to(freedom, estimate.shape),
        **{name: np.array(values) for name, values in optional.items() if values is not None},
    )
    defaults = {
        "outcome": "chd",
        "outcome_type": "binary",
        "classes": ["no", "yes"],
        "kind": "conditional",
        "measure": "r2",
        "folds": 5,
        "repeats": 1,
        "seed": 7,
        "learner": "augmented",
        "learner_settings": {"tuned": True, "hidden_layers": [32, 32], "fill": "conditional"},
        "groups": {term: [term] for term in terms},
        "adjusted_for": [],
        "weights": None,
        "clusters": None,
        "n_clusters": None,
        "copied_rows": False,
        "by": "sex" if subgroups else None,
        "subgroup_rows": dict.fromkeys(subgroups, 100),
        "missing_cells": 0,
        "normal_ranges": {},
        "shapley_subsets": None,
        "versions": {"leftout": "0.1.0", "jax": "0.10.0"},
    }
    columns = (ColumnReading("chd", "outcome"), *(ColumnReading(term, "numeric") for term in terms))
    diagnostics = Diagnostics(0.21, 462, 0, columns, defaults | settings, tuple(warnings))
    return Result(estimates, diagnostics)


@pytest.fixture(scope="session")
def make_result():
    return build_result


@pytest.fixture(scope="session")
def awkward_names():
    return ("<script>alert(1)</script>", "=1+1", r"$\x$", "[red]", "a\x1b[2Jb\nc", "年齢")
