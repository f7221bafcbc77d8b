import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leftout import InputError, from_predictions


def sample(seed, n=80):
    rng = np.random.default_rng(seed)
    reduced = rng.normal(size=n)
    full = reduced + rng.normal(size=n)
    return full + rng.normal(size=n), full, reduced


def plain(*arguments, **options):
    return from_predictions(*arguments, **options).table(interval="plain").iloc[0]


@pytest.mark.parametrize(
    ("theirs", "ours", "tolerance"),
    [("r_squared", "r2", 1e-6), *((name, name, 0.01) for name in ("deviance", "auc", "accuracy"))],
)
def test_matches_vimp(shared, theirs, ours, tolerance):
    table = pd.read_csv(shared / "reference/heart_predictions.csv")
    expected = pd.read_csv(shared / "reference/heart_vimp.csv")
    expected = expected[expected.measure == theirs]
    result = from_predictions(table.chd, table.full, table[expected.term], measure=ours)
    found = result.table(interval="plain")
    np.testing.assert_allclose(found.estimate, expected.estimate, atol=1e-6, rtol=0)
    np.testing.assert_allclose(found.std_error, expected.std_error, rtol=tolerance, atol=1e-6)


@given(st.integers(0, 10**6))
def test_equals_the_papers_equations_written_out(seed):
    y, full, reduced = sample(seed)
    variance = y.var()
    numerator = np.mean((full - reduced) ** 2)
    influence = (2 * (y - full) * (full - reduced) + (full - reduced) ** 2) / variance
    influence -= numerator * ((y - y.mean()) / variance) ** 2
    equation_3 = numerator / variance + influence.mean()
    equation_4 = np.sum((2 * y - full - reduced) * (full - reduced)) / np.sum((y - y.mean()) ** 2)
    row = plain(y, full, {"s": reduced})
    assert row.plug_in == pytest.approx(numerator / variance)
    assert row.estimate == pytest.approx(equation_3)
    assert row.estimate == pytest.approx(equation_4)


@given(st.integers(0, 10**6), st.floats(1e-3, 1e3), st.floats(-100, 100))
def test_units_scale_mse_and_leave_r2_alone(seed, scale, shift):
    y, full, reduced = sample(seed)
    for measure, factor in (("r2", 1), ("mse", scale**2)):
        before = from_predictions(y, full, {"s": reduced}, measure=measure).table()
        moved = [scale * values + shift for values in (y, full, reduced)]
        after = from_predictions(*moved[:2], {"s": moved[2]}, measure=measure).table()
        columns = ["estimate", "std_error", "conf_low", "conf_high"]
        np.testing.assert_allclose(after[columns], factor * before[columns], rtol=1e-6)


def test_copying_each_row_into_a_cluster_adds_no_information():
    y, full, reduced = sample(1)
    once = plain(y, full, {"s": reduced})
    copies = np.tile(np.arange(80), 3)
    thrice = plain(y[copies], full[copies], {"s": reduced[copies]}, clusters=copies)
    assert thrice.estimate == pytest.approx(once.estimate)
    assert thrice.std_error == pytest.approx(once.std_error * np.sqrt(80 / 79))


def test_whole_number_weights_give_the_estimate_of_repeated_rows():
    y, full, reduced = sample(2)
    weights = np.random.default_rng(0).integers(0, 4, 80)
    rows = np.repeat(np.arange(80), weights)
    weighted = plain(y, full, {"s": reduced}, weights=weights)
    assert weighted.estimate == pytest.approx(
        plain(y[rows], full[rows], {"s": reduced[rows]}).estimate
    )


def test_equal_predictions_still_get_an_interval():
    y, full, _ = sample(3)
    row = from_predictions(y, full, {"s": full}).table().iloc[0]
    assert row.conf_low == row.estimate == 0 < row.conf_high
    assert row.p_value == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"full": np.zeros(5)}, "80 rows"),
        ({"full": np.full(80, np.nan)}, "missing or infinite"),
        ({"full": ["a"] * 80}, "numbers"),
        ({"reduced": {}}, "each group's name"),
        ({"folds": 5}, "fold of each row"),
        ({"measure": "auc"}, "continuous"),
        ({"y": np.arange(80) % 2}, "probabilities"),
    ],
)
def test_bad_input_is_named(change, message):
    y, full, reduced = sample(4)
    with pytest.raises(InputError, match=message):
        from_predictions(**{"y": y, "full": full, "reduced": {"s": reduced}} | change)


def test_one_large_cluster_is_doubted_and_costs_degrees_of_freedom():
    y, full, reduced = sample(5, 600)
    clusters = np.r_[np.zeros(300), 1 + np.arange(300) // 5]
    result = from_predictions(y, full, {"s": reduced}, clusters=clusters)
    row = result.table(interval="plain").iloc[0]
    assert (row.conf_high - row.estimate) / row.std_error > 2.4
    assert "61 count as about 4" in result.diagnostics.warnings[0]


def test_probabilities_of_the_wrong_class_are_refused():
    y, full, reduced = sample(6, 600)
    wrong = [1 / (1 + np.exp(values)) for values in (full, reduced)]
    with pytest.raises(InputError, match="in the order '2', '10'"):
        from_predictions(np.where(y > 0, "10", "2"), wrong[0], {"s": wrong[1]})
    with pytest.raises(InputError, match="probabilities"):
        from_predictions(np.sign(y), np.tanh(full) / 4, {"s": np.tanh(reduced) / 4})


def test_the_aucs_error_does_not_shrink_with_more_folds():
    y, full, reduced = sample(7, 600)
    events, order = y > 2.3, np.argsort(np.argsort(y > 2.3, kind="stable"))
    risks = [1 / (1 + np.exp(-values)) for values in (full, reduced)]
    errors = [
        plain(events, risks[0], {"s": risks[1]}, measure="auc", folds=order % count).std_error
        for count in (1, 20, 50)
    ]
    assert min(errors) > 0.9 * errors[0]
