import jax
import numpy as np
import pandas as pd
import pytest

import leftout
from leftout.api.analysis import untrained
from leftout.data.design.sampling_design import SamplingDesign
from leftout.errors import TrainingError
from leftout.learners.augmented import StackedNetwork
from leftout.learners.network import programs
from leftout.learners.network.fitting import Network
from leftout.learners.stack import _without_needless, ensemble_weights
from leftout.learners.trees import validate_trees
from leftout.learners.validation import ValidationSplit
from leftout.settings import Settings
from leftout.settings.stack import StackSettings

TRAINING, HELD_OUT = np.arange(480), np.arange(480, 600)
PAPER = {"penalty": 1e-4, "fill": "normal", "missing_bit": "shared", "tasks": "uniform"}


def table_of(frame, **options):
    return untrained(frame, "y", **options)[0].table


def fit(table, learner=leftout.AugmentedNetwork, **settings):
    return learner(steps=150, **settings)._fit(table.take(TRAINING), 0)


@pytest.fixture
def messy_table(linear_table):
    rng = np.random.default_rng(1)
    frame = linear_table.assign(
        c=np.exp(linear_table.a + linear_table.c), ward=rng.choice(["x", "y", "z"], 600)
    )
    frame["y"] += (frame.ward == "x") * frame.b
    features = frame.drop(columns="y")
    return features.mask(rng.random(features.shape) < 0.2).assign(y=frame.y)


@pytest.mark.parametrize("settings", [{"learner": StackedNetwork}, {"fill": "constant"}, PAPER])
def test_a_masked_column_cannot_change_a_prediction(messy_table, settings):
    groups = ["a", "c", "ward", ["a", "b"]]
    table = table_of(messy_table, groups=groups, normal_ranges={"b": (-1, 1)})
    model, rows, masks = fit(table, **settings), table.inputs.take(HELD_OUT), table.expected
    before = model.predict(rows, masks)
    for position, mask in enumerate(masks[1:], start=1):
        # Other rows' cells bring other values, and are missing in other places.
        altered = rows.with_values(np.where(mask[rows.owner], rows.values[::-1], rows.values))
        full, reduced = model.predict(altered, masks)[[0, position]]
        np.testing.assert_array_equal(reduced, before[position])
        assert not np.array_equal(full, before[0])


@pytest.mark.parametrize("has_classes", [False, True])
def test_a_batch_of_masks_gives_what_each_gives_alone(messy_table, has_classes):
    y = pd.qcut(messy_table.y, 3, ["low", "middle", "high"]).astype(str)
    table = table_of(messy_table.assign(y=y) if has_classes else messy_table)
    model, rows = fit(table, StackedNetwork), table.inputs.take(HELD_OUT)
    masks = (np.arange(15)[:, None] >> np.arange(4)) % 2 == 1
    alone = [model.predict(rows, mask[None])[0] for mask in masks]
    np.testing.assert_allclose(model.predict(rows, masks), alone, atol=1e-4)


def test_a_held_out_outcome_cannot_reach_its_prediction(linear_table):
    def predictions(frame):
        learner = StackedNetwork(steps=50)
        return leftout.fit(frame, "y", learner=learner, folds=2, repeats=1).predictions("b").y

    changed = predictions(linear_table.assign(y=np.r_[3, linear_table.y[1:]]))
    same = changed == predictions(linear_table)
    assert same[0]
    assert same.sum() == 300


def test_a_base_learner_that_fails_only_under_a_mask_does_not_inflate_the_importance(
    linear_table, monkeypatch
):
    def estimate():
        return leftout.importance(linear_table, "y", groups=["b"], repeats=1).table().estimate[0]

    def astray(network, rows, masks):
        rough = 5 * np.sin(200 * rows.values[:, :1])
        return predict(network, rows, masks) + masks.any(axis=1)[:, None, None] * rough

    clean, predict = estimate(), Network.predict
    monkeypatch.setattr(Network, "predict", astray)
    assert clean == pytest.approx(1 / 9, abs=0.04)
    assert estimate() == pytest.approx(clean, abs=0.015)


def test_trees_find_a_proxy_that_no_basis_holds():
    """Within each of 16 districts, c is a constant plus noise that is worth a ninth."""
    rng = np.random.default_rng(0)
    east, north = rng.integers(4, size=(2, 2000)) + rng.random((2, 2000))
    local = rng.permutation(np.linspace(-3, 3, 16))[4 * east.astype(int) + north.astype(int)]
    frame = pd.DataFrame({"east": east, "north": north, "c": local + rng.normal(size=2000) / 3})
    options = {"groups": ["c"], "measure": "mse", "learner": StackedNetwork(steps=200), "folds": 3}
    table = leftout.importance(frame, frame.c + rng.normal(size=2000), **options).table()
    assert table.estimate[0] < local.var() / 8


def test_more_folds_groups_and_penalties_compile_nothing(linear_table, monkeypatch, tmp_path):
    monkeypatch.setattr(programs, "_folder", lambda: tmp_path)
    events = []
    jax.monitoring.register_event_duration_secs_listener(lambda name, *_, **__: events.append(name))

    def compilations(penalty, **options):
        events.clear()
        learner = leftout.AugmentedNetwork((7, 3), penalty=penalty, steps=20)
        leftout.importance(linear_table, "y", learner=learner, repeats=1, **options)
        return events.count("/jax/core/compile/backend_compile_duration")

    assert compilations(1e-3, folds=2, groups=["a"]) == 2
    assert compilations([1e-2, 1e-4], folds=4, groups=leftout.subsets(["a", "b", "c"], 3)) == 0


def test_cross_validation_rejects_a_crushing_penalty(linear_table):
    network = fit(
        table_of(linear_table), hidden_layers=(7, 5), penalty=[10.0, 1e-3, 100.0], restarts=2
    )
    assert [one.notes["penalty"] for one in network.networks] == [1e-3]


def test_divergence_is_an_error(linear_table):
    with pytest.raises(TrainingError, match="diverged"):
        fit(table_of(linear_table), hidden_layers=(7, 5), penalty=0.0, learning_rate=1e6)


def test_stacking_weighs_by_precision_and_drops_a_bad_learner():
    errors = np.random.default_rng(0).normal(size=(3, 100_000, 1)) * [[[1]], [[2**0.5]], [[30]]]
    np.testing.assert_allclose(
        ensemble_weights(errors, SamplingDesign.of(np.ones(100_000)), StackSettings()),
        [2 / 3, 1 / 3, 0],
        atol=0.01,
    )


def test_two_unusual_cells_cannot_multiply_into_a_wild_prediction():
    rng = np.random.default_rng(3)
    # One of the two is always small, so a row in which both are large is new only as a pair.
    first = rng.random(600) < 0.5
    a, b = rng.normal(size=(2, 600)) * np.where([first, ~first], 1, 0.05)
    table = table_of(pd.DataFrame({"a": a, "b": b, "y": 20 * a * b + rng.normal(0, 0.3, 600)}))
    row = table.inputs.with_values(table.inputs.values[TRAINING].max(axis=0, keepdims=True))
    predicted = fit(table).predict(row, table.expected)
    # The unbounded product is over 25 times the largest outcome.
    assert np.abs(predicted).max() < 5 * np.abs(table.targets).max()


def test_trees_grow_on_only_where_their_first_fit_saw_a_sample_of_the_rows():
    def counts(rows_for_a_first_fit):
        settings = Settings(stack=StackSettings(rows_for_a_first_fit=rows_for_a_first_fit))
        split = ValidationSplit(table_of(frame, settings=settings).take(TRAINING), 0)
        first = validate_trees(split)
        return [one(split).chosen()[0]["trees"] for one in (first.as_baseline, first.finished)]

    a, b, noise = np.random.default_rng(0).normal(size=(3, 600))
    frame = pd.DataFrame({"a": a, "b": b, "y": np.sign(a * b) + noise / 2})
    first, finished = counts(len(TRAINING))
    assert finished == first
    first, finished = counts(len(TRAINING) // 3)
    assert finished > 1.5 * first


def test_rare_columns_do_not_stop_the_trees():
    """x is nearly a square wave of w, and a round that draws only the flags finds no split."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"w": rng.uniform(-3, 3, 600)})
    frame["x"] = np.sign(np.sin(5 * frame.w)) + rng.normal(size=600) / 5
    frame = frame.assign(**{flag: rng.permutation(600) < 10 for flag in "efg"})
    y = frame.x + rng.normal(size=600) / 2
    row = leftout.importance(frame, y, groups=["x"], repeats=1).table().iloc[0]
    assert row.conf_low <= 0.04 / 1.29 <= row.conf_high


def test_a_factor_of_noise_does_not_inflate_another_column():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 3)), columns=list("abc"))
    y, levels = 2 * frame.a + frame.b + rng.normal(size=300), rng.permutation(300) % 50
    plain, noisy = (
        leftout.importance(one, y, groups=["a"], repeats=1).table().estimate[0]
        for one in (frame, frame.assign(noise=[f"L{level}" for level in levels]))
    )
    assert noisy == pytest.approx(plain, abs=0.03)


def test_a_rate_far_below_the_overall_one_is_predicted_as_it_is():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=600), "old": rng.integers(0, 2, 600)})
    rate, is_young = 1e-4 * 500.0**frame.old * np.exp(0.4 * frame.a), frame.old == 0
    fit = leftout.fit(frame, rng.poisson(rate * 1e5), exposure=np.full(600, 1e5), repeats=1)
    predicted = fit.predictions().iloc[:, 0]
    assert predicted[is_young].mean() == pytest.approx(rate[is_young].mean(), rel=0.3)


@pytest.mark.filterwarnings("ignore::leftout.ReliabilityWarning")
def test_ordered_classes_take_the_log_loss(linear_table):
    grades, network = (
        np.digitize(linear_table.y, [-1, 1]),
        leftout.AugmentedNetwork(loss="log", steps=150),
    )
    options = {"outcome_type": "ordinal", "learner": network, "folds": 2, "repeats": 1}
    assert leftout.importance(linear_table[["a", "c"]], grades, **options).table().conf_low[0] > 0.1


def test_an_unusual_row_does_not_get_a_rate_far_beyond_all_that_were_seen():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 2)).clip(-2.5, 2.5), columns=["a", "b"])
    counts = rng.poisson(np.exp(1 + 0.5 * frame.a * frame.b))
    fit = leftout.fit(frame, counts, outcome_type="count", folds=2, repeats=1)
    assert fit.predict(pd.DataFrame({"a": [3.3], "b": [3.3]})).iloc[0, 0] < 1.6 * counts.max()


@pytest.mark.parametrize(
    ("n_rows", "apart", "stays"), [(2000, 0.01, False), (2000, 0.3, True), (200, 0.3, True)]
)
def test_a_learner_goes_only_where_its_gain_is_shown_to_be_negligible(n_rows, apart, stays):
    # At 0.3 the second learner gains 4.5% of the noise, which few rows cannot prove.
    noise, own = np.split(np.random.default_rng(0).normal(size=(3, n_rows, 1)), [1])
    design = SamplingDesign.of(np.ones(n_rows))
    weights = _without_needless(np.full(2, 0.5), noise + apart * own, design, StackSettings())
    assert weights.tolist() == ([0.5, 0.5] if stays else [1, 0])
