"""The judge itself: its truths against closed forms, and its rates against a forged miss."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import special
from sklearn import metrics

from benchmarks.grid.cells import DESIGNS, OUTCOMES, Cell
from benchmarks.grid.law import STRONG_LINE, Law
from benchmarks.grid.outcomes import concordance_of, deviance_of
from benchmarks.grid.report import rate, statistics, tidy
from benchmarks.grid.sample import judge
from benchmarks.grid.truths import Truths

PLAIN = Cell("even noise", "independent", 400, 8, "independent", "product", "marginal")


def test_the_truths_of_a_line_and_a_product():
    law = Law(PLAIN, 0)
    truths, sizes = Truths(law), [piece.size**2 for piece in law.pieces]
    line, product = np.array(sizes[1:]) / (1 + sum(sizes))
    found = truths.conditional(1), truths.marginal(1), truths.conditional(2), truths.loss([0, 1])
    assert found == pytest.approx((line, line, product, product), rel=0.04)
    assert truths.interaction(2, 3) == pytest.approx(product, rel=0.04)
    assert truths.marginal(2) == truths.conditional(5) == 0


def test_a_sample_of_risks_is_also_asked_for_ratios_and_net_benefit():
    cell = replace(PLAIN, outcome="common event", signal="line", n_rows=1500, question="slope")
    answers = judge(0, **vars(cell))["answers"]
    assert answers["ratio"]["truth"][1] == 1.5 * 0.5
    for one in answers["ratio"], answers["net benefit"]:
        assert 0 < one["conf_low"][-1] < one["truth"][-1] < one["conf_high"][-1]


def test_shapley_values_of_independent_parts_are_their_shares():
    law = Law(PLAIN, 0)
    weak, strong, product = (piece.size**2 / Truths(law).variance for piece in law.pieces)
    values = Truths(law).shapley([[0], [1], [2], [3], [4, 5, 6, 7]])
    assert values == pytest.approx([weak, strong, product / 2, product / 2, 0], rel=0.05)


def test_the_true_measures_are_those_of_many_drawn_outcomes():
    rng = np.random.default_rng(0)
    risks = rng.uniform(0.05, 0.9, 4000)
    guess, time = risks + rng.uniform(0, 0.09, 4000), rng.exponential(-1 / np.log1p(-risks))
    first, later = np.nonzero((time[:, None] < time) & (time[:, None] < 1))
    assert concordance_of(risks, guess, 100) == pytest.approx(
        np.mean(guess[first] > guess[later]), abs=0.012
    )
    assert concordance_of(risks, guess, 1) == pytest.approx(
        metrics.roc_auc_score(time < 1, guess), abs=0.015
    )
    assert deviance_of("common event", risks[:, None], guess[:, None]) == pytest.approx(
        metrics.log_loss(time < 1, guess), rel=0.03
    )
    years = rng.uniform(0.5, 2.5, 4000)
    rates = rng.poisson(5 * risks * years) / years
    assert 2 * deviance_of("count", 5 * risks[:, None], 5 * guess[:, None]) == pytest.approx(
        metrics.mean_poisson_deviance(rates, 5 * guess, sample_weight=years), rel=0.06
    )


def test_the_arms_of_a_cell_differ_by_its_true_effect():
    law = Law(replace(PLAIN, outcome="rare event"), 0)
    table, _, _ = law.draw(40_000, "independent", np.random.default_rng(0), with_arms=True)
    chance = special.expit(table[law.names[STRONG_LINE]] / 2)
    weighted = table.y * (table.arm - chance) / (chance * (1 - chance))
    assert abs(weighted.mean() - Truths(law).of_a_treatment()["average"]) < 3 * weighted.sem()


@pytest.mark.parametrize(("outcome", "signal"), [("censored time", "none"), ("even noise", "line")])
def test_an_average_effect_of_zero_is_exact(outcome, signal):
    law = Law(replace(PLAIN, outcome=outcome, signal=signal), 0)
    assert Truths(law).of_a_treatment()["average"] == 0


def test_a_certain_event_adds_nothing_to_the_deviance():
    chances = np.float32([[0.5], [1.0]])
    assert deviance_of("common event", chances, chances) == pytest.approx(np.log(2) / 2)


def test_correlated_columns_leave_a_line_only_its_own_variance():
    truths = Truths(Law(replace(PLAIN, columns="correlated"), 0))
    own = 1 / np.linalg.inv(0.5 + 0.5 * np.eye(4))[0, 0]
    assert truths.conditional(STRONG_LINE) * truths.variance == pytest.approx(own / 4, rel=0.03)
    assert truths.slope(STRONG_LINE) == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("outcome", [one for one in OUTCOMES if one != "censored time"])
def test_no_design_changes_the_conditional_mean(outcome, design):
    law, rng = Law(replace(PLAIN, outcome=outcome), 0), np.random.default_rng(0)
    slopes = []
    for _ in range(12):
        table, arguments, means = law.draw(1000, design, rng)
        observed = table.y > 0 if outcome == "ordered classes" else table.y / table.get("years", 1)
        root = np.sqrt(arguments.get("weights", np.ones(1000)))
        slopes.append(np.polyfit(means[:, 0], observed.astype(float), 1, w=root)[0])
    assert abs(np.mean(slopes) - 1) < 4 * np.std(slopes) / 12**0.5


@pytest.mark.filterwarnings("ignore::leftout.ReliabilityWarning")
def test_a_sample_goes_from_its_seed_to_its_rates(tmp_path):
    record = judge(0, **vars(replace(PLAIN, n_rows=1500)))
    answer = record["answers"]["conditional"]
    answer["conf_low"][1] = 0.9
    record |= {"case": {"seed": 0}, "answers": {"conditional": answer}}
    (tmp_path / "run.jsonl").write_text(json.dumps(record, default=np.ndarray.tolist))
    terms = tidy(tmp_path / "run.jsonl")
    values = statistics(terms)
    assert rate(values.Coverage, terms.seed)[0] == 3 / 4
    assert values["False positives"].count() == 4
