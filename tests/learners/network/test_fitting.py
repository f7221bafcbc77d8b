from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest

import leftout
from leftout.api.prepare import prepare
from leftout.errors import TrainingError
from leftout.estimand.masks import plan_masks
from leftout.learners.network.fitting import fit_network
from leftout.learners.network.step import predict_variants
from leftout.learners.network.training import run_alone
from leftout.learners.network.tuning import stack
from leftout.learners.task import plan_fits

TRAINING, HELD_OUT = np.arange(480), np.arange(480, 600)
PAPER = {"penalty": 1e-4, "fill": "normal", "missing_bit": "shared", "tasks": "uniform"}


def ignore(share):
    pass


def task_of(frame, **options):
    study = prepare(frame, "y", **options)
    return plan_fits(study, plan_masks(study, "conditional", None).masks)[0][0]


def fit(task, **settings):
    settings = leftout.AugmentedNetwork(steps=150, **settings)._settings()
    return run_alone(fit_network(task, TRAINING, settings, 0, ignore))


@pytest.fixture
def messy_table(linear_table):
    rng = np.random.default_rng(1)
    frame = linear_table.assign(
        c=np.exp(linear_table.a + linear_table.c), ward=rng.choice(["x", "y", "z"], 600)
    )
    frame["y"] += (frame.ward == "x") * frame.b
    features = frame.drop(columns="y")
    return features.mask(rng.random(features.shape) < 0.2).assign(y=frame.y)


@pytest.mark.parametrize("settings", [{}, {"fill": "constant"}, PAPER])
def test_a_masked_column_cannot_change_a_prediction(messy_table, settings):
    groups = ["a", "c", "ward", ["a", "b"]]
    task = task_of(messy_table, groups=groups, normal_ranges={"b": (-1, 1)})
    network, values = fit(task, **settings), task.design.values
    before = network.predict(values, HELD_OUT, ignore)
    for position, mask in enumerate(task.masks[1:], start=1):
        # Other rows' cells bring other values, and are missing in other places.
        altered = np.where(mask[task.design.owner], values[::-1], values)
        after = network.predict(altered, HELD_OUT, ignore)
        np.testing.assert_array_equal(after[position], before[position])
        assert not np.array_equal(after[0], before[0])


@pytest.mark.parametrize(("fill", "missing"), [("conditional", 0), ("constant", 0.1)])
def test_masks_that_share_a_first_layer_predict_as_they_do_alone(fill, missing, monkeypatch):
    rng = np.random.default_rng(2)
    values = rng.normal(size=(1500, 50)) + rng.normal(size=(1500, 1))
    score = values[:, 0] * values[:, 17] + np.sin(2 * values[:, 49]) + values[:, 15]
    frame = pd.DataFrame(np.where(rng.random(values.shape) < missing, np.nan, values))
    frame = frame.add_prefix("x").assign(y=np.array(list("abc"))[np.digitize(score, [0, 2])])
    task = task_of(frame, groups=["x0", "x1", "x17", "x49", ["x15", "x16"], ["x0", "x49"]])
    network, values, rows = fit(task, fill=fill), task.design.values, np.arange(1024)
    windows = []

    def spy(networks, variants, inputs):
        windows.append(inputs[0])
        return predict_variants(networks, variants, inputs)

    monkeypatch.setattr("leftout.learners.network.step.predict_variants", spy)
    alone = [network.predict(values, half, ignore) for half in np.split(rows, 2)]
    assert not windows
    shared = network.predict(values, rows, ignore)
    assert len(set(windows)) == 3
    np.testing.assert_allclose(shared, np.hstack(alone), atol=1e-4)
    for position, mask in enumerate(task.masks[1:], start=1):
        altered = np.where(mask[task.design.owner], values[::-1], values)
        after = network.predict(altered, rows, ignore)
        np.testing.assert_array_equal(after[position], shared[position])


def test_outcomes_outside_the_training_rows_cannot_reach_the_model(linear_table):
    task = task_of(linear_table)
    poisoned = replace(task, targets=np.where(np.arange(600)[:, None] < 480, task.targets, np.nan))
    clean, other = (
        fit(one).predict(task.design.values, HELD_OUT, ignore) for one in (task, poisoned)
    )
    np.testing.assert_array_equal(clean, other)


def test_more_folds_groups_and_penalties_compile_nothing(linear_table):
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
        task_of(linear_table), hidden_layers=(7, 5), penalty=[10.0, 1e-3, 100.0], restarts=2
    )
    assert [member.notes["penalty"] for member in network.ensemble.members] == [1e-3]


def test_divergence_is_an_error(linear_table):
    with pytest.raises(TrainingError, match="diverged"):
        fit(task_of(linear_table), hidden_layers=(7, 5), penalty=0.0, learning_rate=1e6)


def test_stacking_shares_by_precision_and_drops_a_bad_member():
    errors = np.random.default_rng(0).normal(size=(3, 100_000, 1)) * [[[1]], [[2**0.5]], [[30]]]
    np.testing.assert_allclose(stack(errors, 1e-6), [2 / 3, 1 / 3, 0], atol=0.01)


def test_two_unusual_cells_cannot_multiply_into_a_wild_prediction():
    rng = np.random.default_rng(3)
    # One of the two is always small, so a row in which both are large is new only as a pair.
    first = rng.random(600) < 0.5
    a, b = rng.normal(size=(2, 600)) * np.where([first, ~first], 1, 0.05)
    task = task_of(pd.DataFrame({"a": a, "b": b, "y": 20 * a * b + rng.normal(0, 0.3, 600)}))
    network, values = fit(task), task.design.values.copy()
    values[HELD_OUT[0]] = values[TRAINING].max(axis=0)
    predicted = network.predict(values, HELD_OUT[:1], ignore)
    # The unbounded product is over 25 times the largest outcome.
    assert np.abs(predicted).max() < 5 * np.abs(task.targets).max()
