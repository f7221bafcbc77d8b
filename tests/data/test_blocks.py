"""Work on many columns at once gives what a plain loop over them gives."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from leftout.data.columns.blocks import typed_numbers
from leftout.data.columns.column import Column
from leftout.data.columns.encoding import InputKind, encode
from leftout.data.columns.measurements import plain_measurements
from leftout.data.columns.roles import assign_role

SEEDS = st.integers(0, 999)


def awkward_table(seed):
    rng, n = np.random.default_rng(seed), 120
    kinds = [
        lambda: rng.normal(size=n),
        lambda: rng.lognormal(0, 2, n),
        lambda: rng.poisson(rng.uniform(0.1, 30), n),
        lambda: rng.permutation(n),
        lambda: rng.normal(100, 5, n).round(1),
        lambda: np.full(n, 2.5),
    ]
    frame = pd.DataFrame({f"c{j}": kinds[j % len(kinds)]() for j in range(30)})
    for name in frame.columns[rng.random(30) < 0.5]:
        odd = rng.choice([np.nan, -9, 0, 999, 99.9, 500])
        frame[name] = frame[name].mask(rng.random(n) < rng.choice([0.01, 0.1]), odd)
    return frame.rename(columns={"c2": "site_id"})


@settings(max_examples=10, deadline=None, derandomize=True)
@given(SEEDS)
def test_a_plain_measurement_has_the_role_that_the_full_checks_give(seed):
    frame = awkward_table(seed)
    plain = plain_measurements(typed_numbers(frame), np.ones(len(frame), dtype=bool))
    assert len(plain) >= 5
    for name, role in plain.items():
        checked = assign_role(name, frame[name], "auto")
        assert (role.reading, role.reader, ()) == (
            checked.reading,
            checked.reader,
            checked.codes,
        )
        np.testing.assert_array_equal(role.column.values, checked.column.values)


@settings(max_examples=5, deadline=None, derandomize=True)
@given(SEEDS)
def test_each_column_is_standardised_and_a_skewed_one_also_gets_normal_scores(seed):
    frame = awkward_table(seed).astype(float)
    inputs = encode([Column(name, cells.to_numpy()) for name, cells in frame.items()])
    for owner, (_, cells) in enumerate(frame.items()):
        own = dict(
            zip(
                inputs.role[inputs.owner == owner],
                inputs.values.T[inputs.owner == owner],
                strict=True,
            )
        )
        standard = (cells - cells.mean()) / (cells.std(ddof=0) or 1)
        np.testing.assert_allclose(own[InputKind.VALUE], standard, atol=1e-5)
        present = cells.dropna()
        is_lopsided = present.nunique() > 5 and (
            abs(stats.skew(present)) > 1 or stats.kurtosis(present, fisher=False) > 7
        )
        assert (InputKind.NORMAL_SCORE in own) == is_lopsided
        assert (InputKind.NOT_MEASURED in own) == cells.hasnans
        if is_lopsided:
            scores = own[InputKind.NORMAL_SCORE][cells.notna()]
            assert (
                np.corrcoef(scores, stats.norm.ppf(present.rank() / (len(present) + 1)))[0, 1]
                > 0.95
            )
