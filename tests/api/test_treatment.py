"""A treatment's effect, against known truths, and every question about it."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LinearRegression

import leftout
from leftout import InputError, Survival, TreatmentEffect

QUICK = {"folds": 3, "repeats": 1, "n_jobs": 1}
LINEAR = {"learner": LinearRegression(), **QUICK}
TRIAL = TreatmentEffect("y", "arm", probability=0.5)

pytestmark = pytest.mark.filterwarnings("ignore::leftout.ReliabilityWarning")


def study(n, seed=0, slope=1.0, confounding=0.0):
    """The effect is 1 + slope * modifier. The prognostic column acts through a curve."""
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(
        rng.uniform(-1, 1, (n, 3)) * 3**0.5, columns=["modifier", "prognostic", "noise"]
    )
    arm = (rng.random(n) < expit(confounding * (x.prognostic**2 - 1 + x.modifier / 2))).astype(int)
    y = 2 * x.prognostic**2 + arm * (1 + slope * x.modifier) + rng.normal(size=n)
    return x.assign(arm=arm, y=y)


def holds(row, truth):
    return row.conf_low <= truth <= row.conf_high


def rows_of(answer):
    return dict(answer.table(level=0.99).set_index("term").iterrows())


@pytest.fixture(scope="module")
def confounded():
    return leftout.fit(study(2500, confounding=1), TreatmentEffect("y", "arm"), **QUICK)


@pytest.fixture(scope="module")
def even():
    return leftout.fit(study(800, slope=0), TRIAL, **QUICK)


def test_a_confounder_is_adjusted_for_and_modifies_nothing(confounded):
    terms, overall = rows_of(confounded.importance()), rows_of(confounded.heterogeneity())
    assert holds(terms["modifier"], 1)
    assert terms["modifier"].conf_low > 0.5
    assert terms["prognostic"].p_value > 0.01
    assert terms["prognostic"].conf_high < 0.2
    assert holds(overall["average"], 1)
    assert holds(overall["variance"], 1)


def test_with_uneven_overlap_the_test_is_that_of_weighted_least_squares():
    """Here the unweighted regression of the same scores has a far smaller statistic."""
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(4000, 2)), columns=["modifier", "site"])
    chance = np.where(x.site > 0, 0.5, 0.05)
    arm = (rng.random(4000) < chance).astype(int)
    y = 0.25 * arm * x.modifier + rng.normal(size=4000)
    effect = TreatmentEffect(y, arm, probability=chance)
    p_value = leftout.importance(x, effect, **QUICK).table().p_value[0]

    scores, precision = y * (arm - chance) / (chance * (1 - chance)), chance * (1 - chance)
    plain, weighted = (
        sm.WLS(scores, sm.add_constant(x), weights).fit(cov_type="HC1").tvalues["modifier"]
        for weights in (1.0, precision)
    )
    assert weighted > plain + 1
    assert stats.norm.isf(p_value / 2) == pytest.approx(weighted, abs=0.4)


def test_fifths_and_predictions_follow_the_true_effect(confounded):
    fifths = confounded.heterogeneity().fifths(level=0.99)
    truths = 1 + 3**0.5 * np.linspace(-0.8, 0.8, 5)
    assert ((fifths.conf_low < truths) & (truths < fifths.conf_high)).all()
    assert fifths.untreated.tolist() == pytest.approx([2] * 5, abs=0.4)
    new = study(200, seed=1).drop(columns=["arm", "y"])
    assert (confounded.predict(new).effect - 1 - new.modifier).abs().mean() < 0.2


def test_the_other_questions_are_about_the_effect(confounded):
    assert holds(rows_of(confounded.effects())["modifier"], 1)
    assert confounded.select().choose(tolerance=0.4) == ["modifier"]
    assert holds(rows_of(confounded.importance({"both": ["modifier", "noise"]}))["both"], 1)
    assert holds(confounded.hierarchy().table(level=0.99).iloc[0], 1)
    assert confounded.interactions([("modifier", "prognostic")]).table().p_value[0] > 0.01
    assert confounded.check().predictiveness.between(0.6, 1.3).all()


def test_a_saved_model_predicts_and_is_validated_like_the_fit(confounded, tmp_path):
    confounded.model().save(tmp_path / "model.leftout")
    model, new = leftout.load(tmp_path / "model.leftout"), study(1500, seed=2, confounding=-0.5)
    pd.testing.assert_frame_equal(model.predict(new), confounded.predict(new), atol=1e-5)
    ours, theirs = confounded.validate(new), model.validate(new)
    pd.testing.assert_frame_equal(ours.table(), theirs.table(), atol=1e-4)
    assert holds(rows_of(ours)["modifier"], 1)
    assert holds(ours.calibration(level=0.99).iloc[-1], 1)
    with pytest.raises(InputError, match="Confounding"):
        confounded.validate(new, without="prognostic")
    with pytest.raises(InputError, match="lack the treatment"):
        confounded.validate(new.drop(columns="arm"))


@pytest.mark.parametrize("outcome", ["number", "two classes", "censored"])
def test_no_row_reaches_its_own_prediction(outcome):
    table = study(400, confounding=0.5)
    times = np.random.default_rng(1).integers(1, 6, 400)
    y, changed = "y", 50.0
    if outcome != "number":
        table, changed = table.assign(y=(table.y > 2).astype(int)), 1 - int(table.y[0] > 2)
    if outcome == "censored":
        table, y = table.assign(time=np.r_[1, times[1:]]), Survival("time", "y", 3)
    other = table.assign(y=np.r_[changed, table.y[1:]])
    before, after = (
        leftout.fit(one, TreatmentEffect(y, "arm"), numeric=["y"] * (outcome == "number"), **LINEAR)
        .predictions()
        .effect
        for one in (table, other)
    )
    assert after[0] == pytest.approx(before[0], abs=1e-4)
    assert (after - before).abs().max() > 1e-3


def test_where_nothing_varies_that_comes_first_and_nobody_is_ranked(even, tmp_path):
    for answer in even.heterogeneity(), even.importance(), even.select(), even.effects():
        assert repr(answer).splitlines()[1].startswith("Nothing shows that the effect varies")
    printed = repr(even.importance())
    assert "largest" not in printed
    assert printed.index("\nmodifier") < printed.index("\nprognostic") < printed.index("\nnoise")
    assert "(highest)" not in repr(even.heterogeneity())
    with pytest.warns(leftout.ReliabilityWarning, match="not shown to vary"):
        even.predict(study(50))
    even.report(tmp_path / "a.html")
    assert "possible ranks" not in (tmp_path / "a.html").read_text()


def test_only_an_observational_study_states_its_assumption_and_only_once(confounded, even):
    assert " ".join(repr(confounded.importance()).split()).count("unmeasured confounding") == 1
    assert "confounding" not in repr(even.importance())


@pytest.mark.parametrize("modifies", [False, True])
def test_an_effect_that_only_follows_the_baseline_risk_is_told_apart(modifies):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(6000, 3)), columns=["age", "stage", "marker"])
    arm = rng.integers(0, 2, 6000)
    ratio = np.where(modifies & (x.marker > 0), 1, 0.4)
    y = rng.random(6000) < expit(x.age + x.stage - 0.5) * ratio**arm
    printed = " ".join(
        repr(leftout.fit(x.assign(arm=arm, y=y), TRIAL, **LINEAR).heterogeneity()).split()
    )
    assert "The effect varies" in printed
    assert "a difference in risk" in printed
    assert ("also varies among people with the same baseline risk" in printed) == modifies


def test_censoring_that_depends_on_the_arm_does_not_bias_the_effect():
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"marker": rng.integers(0, 2, 4000), "age": rng.normal(size=4000)})
    arm = rng.integers(0, 2, 4000)
    hazard = 0.15 * np.exp(-1.2 * arm * x.marker)
    time, lost = rng.exponential(1 / hazard), rng.exponential(np.where(arm, 5, 30))
    table = x.assign(arm=arm, time=np.minimum(time, lost), event=(time <= lost) * 1)
    effect = TreatmentEffect(Survival("time", "event", [2, 4]), "arm", probability=0.5)
    fit = leftout.fit(table, effect, **LINEAR)
    found = fit.heterogeneity().table(level=0.99).set_index(["horizon", "term"])
    for horizon in (2, 4):
        benefit = np.exp(-0.15 * horizon) - np.exp(-0.15 * horizon * np.exp(-1.2))
        assert holds(found.loc[horizon, "average"], benefit / 2)
        assert holds(found.loc[horizon, "variance"], benefit**2 / 4)
    assert list(fit.predict(x[:3])) == [2, 4]
    shorter = table.assign(age=-table.age, time=table.time.clip(upper=3))
    shorter["event"] *= table.time < 3
    assert "judged at the earlier ones" in " ".join(fit.validate(shorter).diagnostics.decisions)


def test_weights_give_the_populations_effect():
    table = study(6000)
    chance = np.where(table.modifier > 0, 0.2, 0.8)
    sample = table.assign(w=1 / chance)[np.random.default_rng(1).random(6000) < chance]
    overall = rows_of(leftout.fit(sample, TRIAL, weights="w", **LINEAR).heterogeneity())
    assert holds(overall["average"], 1)
    assert holds(overall["variance"], 1)


def test_whole_clusters_may_be_randomised():
    rng, table = np.random.default_rng(0), study(1600, slope=0)
    ward = np.arange(1600) // 40
    arm = rng.permutation(40)[ward] % 2
    table = table.assign(ward=ward, size=rng.normal(size=40)[ward], arm=arm)
    table["y"] = arm + rng.normal(size=40)[ward] + rng.normal(size=1600)
    average = rows_of(leftout.fit(table, TRIAL, clusters="ward", **LINEAR).heterogeneity())[
        "average"
    ]
    assert average.std_error == pytest.approx(2 * (1.025 / 40) ** 0.5, rel=0.3)


def test_a_table_that_is_sorted_by_arm_has_independent_rows():
    table = study(1000).sort_values("arm", ignore_index=True)
    assert not leftout.fit(table, TRIAL, **LINEAR).heterogeneity().diagnostics.decisions


@pytest.mark.parametrize(
    ("arms", "treated", "sign", "is_told"),
    [
        (["placebo", "drug"], None, 1, False),
        (["No", "Yes"], None, 1, False),
        (["B", "A"], None, -1, True),
        (["B", "A"], "A", 1, False),
    ],
)
def test_the_treated_arm(arms, treated, sign, is_told):
    table = study(400)
    table["arm"] = np.array(arms)[table.arm]
    effect = TreatmentEffect("y", "arm", treated=treated, probability=0.5)
    answer = leftout.fit(table, effect, **LINEAR).heterogeneity()
    assert holds(rows_of(answer)["average"], sign)
    assert bool(answer.diagnostics.decisions) == is_told


FLAWS = {
    "3 arms": lambda t: t.assign(arm=t.index % 3),
    "missing in": lambda t: t.assign(arm=t.arm.where(t.index != 5)),
    "too small": lambda t: t.assign(arm=(t.index % 100 == 0) * 1),
    "'dose' gives the treatment away": lambda t: t.assign(dose=t.arm * (2 + t.noise)),
    "'stopped' gives the treatment away": lambda t: t.assign(stopped=t.noise.where(t.arm == 1)),
    "give the outcome 'y' away": lambda t: t.assign(final=t.y + t.noise),
    "'noise' is above .* no chance": lambda t: t.assign(arm=t.arm * (t.noise < 1.4)),
    "'site' is 'c'.* no chance": lambda t: t.assign(
        site=np.array(list("aaabbbbbbc"))[t.index % 10], arm=t.arm | (t.index % 10 == 9)
    ),
    "no chance .* such as": lambda t: t.assign(arm=t.arm * (t.noise + t.modifier < 1.2)),
}


@pytest.mark.parametrize("cause", FLAWS)
def test_what_cannot_be_known_is_refused(cause):
    with pytest.raises(InputError, match=cause):
        leftout.fit(FLAWS[cause](study(1200)), TreatmentEffect("y", "arm"), **LINEAR)


def test_a_probability_that_the_rows_contradict_is_refused():
    with pytest.raises(InputError, match="the probability says 70%"):
        leftout.fit(study(600), TreatmentEffect("y", "arm", probability=0.7), **LINEAR)
    table = study(1500).assign(arm=lambda t: (t.index % 10 < 5 + 2 * np.sign(t.noise)) * 1)
    with pytest.raises(InputError, match="depends on column 'noise'"):
        leftout.fit(table, TRIAL, **LINEAR)
    known = table.assign(chance=0.5 + 0.2 * np.sign(table.noise))
    by_column = TreatmentEffect("y", "arm", probability="chance")
    assert "chance" not in leftout.importance(known, by_column, **LINEAR).table().term.tolist()
    with pytest.raises(InputError, match="no chance of one arm"):
        leftout.fit(known.assign(chance=known.chance.where(known.index != 3, 1)), by_column)


def test_a_question_without_a_meaning_says_why(even):
    refusals = {
        "no total": lambda: even.importance(measure="r2"),
        "no ratios": lambda: even.effects(scale="ratio"),
        "a difference": even.added_value,
        "too small .* in subgroup": lambda: even.importance(by="arm"),
        "TreatmentEffect": leftout.fit(study(100), "y", **LINEAR).heterogeneity,
        "counts from its start": lambda: TreatmentEffect(Survival("t", "e", 1, landmark=1), "a"),
    }
    for cause, ask in refusals.items():
        with pytest.raises(InputError, match=cause):
            ask()


def test_answers_are_saved_exported_plotted_and_reported(confounded, tmp_path):
    for answer in confounded.heterogeneity(), confounded.importance():
        answer.save(tmp_path / "a.leftout")
        assert repr(leftout.load(tmp_path / "a.leftout")) == repr(answer)
        answer.export(tmp_path / "a.md")
        assert "The effect varies" in (tmp_path / "a.md").read_text()
    points = confounded.heterogeneity().plot().axes[0].containers[0].lines[0].get_ydata()
    assert list(points) == confounded.heterogeneity().fifths().estimate.tolist()
    confounded.report(tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text()
    assert all(words in page for words in ("doubly robust scores", "Hines O", "5 (highest)"))


def test_each_subgroup_has_its_own_average_effect():
    table = study(2000).assign(half=lambda t: np.where(t.modifier > 0, "high", "low"))
    answer = leftout.fit(table, TRIAL, by="half", **LINEAR).heterogeneity()
    averages = answer.table(level=0.99).query("term == 'average'").set_index("subgroup")
    assert holds(averages.loc["high"], 1 + 3**0.5 / 2)
    assert holds(averages.loc["low"], 1 - 3**0.5 / 2)
    assert "half = high" in repr(answer)
    assert len(answer.fifths()) == 5


def test_what_leaves_the_printout_behind_keeps_the_caveat(even, tmp_path):
    for figure in even.select().plot().figure, even.effects().plot(), even.heterogeneity().plot():
        assert "not shown to vary" in figure.get_supxlabel()
    even.select().export(tmp_path / "a.md")
    assert "may be chance alone" in (tmp_path / "a.md").read_text()
    printed = " ".join(repr(even.validate(study(600, seed=3, slope=0))).split())
    assert "nothing showed that the effect varies" in printed
    assert "No miscalibration" not in printed
