import numpy as np
import pandas as pd
import pytest

from leftout.data.prepare import prepare
from leftout.estimand.population import Population
from leftout.estimand.predictions import Predictions
from leftout.estimand.question import question_about
from leftout.inference.held_out import HeldOut
from leftout.inference.residualisation import residualised

N, N_SETS = 800, 30


@pytest.mark.parametrize("is_weighted", [False, True])
def test_each_set_gets_its_own_regressions_residuals_however_rare_its_controls(is_weighted):
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(N, 40)), rng.uniform(1, 3, N) if is_weighted else np.ones(N)
    y, rows = x.sum(axis=1) + rng.normal(size=N), np.arange(N)
    sample = prepare(pd.DataFrame(x).add_prefix("x"), y, weights=weights if is_weighted else None)
    fits = np.zeros((2, 1, N, 1))
    held_out = HeldOut(
        question_about(sample, {"x0": [0]}, "conditional", "r2", 0),
        Population(y[:, None], sample.design),
        Predictions(fits, [rows % 5], rows, fits),
        sample.schema.encode(),
    )
    terms = held_out.search.terms
    lines = np.flatnonzero(terms.is_input)[:40]
    controls = np.zeros((N_SETS, len(terms)), dtype=bool)
    controls[:, lines[:10]] = rng.random((N_SETS, 10)) < 0.7
    controls[np.arange(N_SETS), lines[10:]] = True
    sides = y[:, None] + rng.normal(size=(N_SETS, N, 2))

    found = residualised(held_out, rows, list(controls), lambda at, _: [sides[at]])

    root = np.sqrt(weights)[:, None]
    for own, side, residuals in zip(controls, sides, found, strict=True):
        features = np.column_stack([np.ones(N), terms[own](held_out.inputs.completed)])
        slopes = np.linalg.lstsq(root * features, root * side, rcond=None)[0]
        np.testing.assert_allclose(residuals.sides[0], side - features @ slopes, atol=1e-4)
