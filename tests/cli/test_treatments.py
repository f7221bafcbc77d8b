import io

import numpy as np
import pandas as pd

import leftout as library


def write_study(name, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(500, 2)), columns=["age", "marker"])
    is_treated = rng.random(500) < 2 / 3
    table["arm"] = np.where(is_treated, "A", "B")
    table["y"] = table.age + is_treated * table.marker + rng.normal(size=500)
    table.round(4).to_csv(name, index=False)
    return table.round(4)


def test_a_study_of_who_benefits_gives_the_librarys_answers(leftout):
    table, new = write_study("ours.csv", 0), write_study("theirs.csv", 1)
    ending = leftout(
        "run ours.csv --outcome y --treatment arm --treated A --probability 2/3 --folds 2 "
        "--repeats 1 --output a.leftout --plot a.png --model m.leftout --validate theirs.csv"
    )
    assert ending.status == 0, ending.err
    assert ending.out.startswith("Heterogeneity in the effect of arm = A on y\nThe effect varies")
    assert ending.out.count("The chance of the treatment") == 1
    effect = library.TreatmentEffect("y", "arm", treated="A", probability=2 / 3)
    fit = library.fit(table, effect, folds=2, repeats=1)
    expected = {"a": fit.importance(), "a-heterogeneity": fit.heterogeneity()}
    for name, answer in (expected | {"a-validation": fit.validate(new)}).items():
        pd.testing.assert_frame_equal(library.load(f"{name}.leftout").table(), answer.table())
    predicted = pd.read_csv(io.StringIO(leftout("predict m.leftout theirs.csv").out))
    pd.testing.assert_frame_equal(predicted, fit.predict(new), atol=1e-5)
    assert leftout("validate m.leftout theirs.csv").status == 0


def test_the_arms_need_a_treatment(leftout):
    assert "apply to --treatment" in leftout("run a.csv --outcome y --probability 0.5").err
