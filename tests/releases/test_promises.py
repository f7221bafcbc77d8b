"""Programs and files from every release keep working."""

import json
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import leftout
from manual.pages import has_examples, rerun
from tests.releases.surface import flags, printed_terms, signatures, views

HERE = Path(__file__).parent
RECORDS = {path.stem: json.loads(path.read_text()) for path in sorted(HERE.glob("*.json"))}


def recorded(part):
    return [
        pytest.param(name, then, id=f"{release} {name}")
        for release, record in RECORDS.items()
        for name, then in record[part].items()
    ]


@pytest.mark.parametrize(("name", "old"), recorded("signatures"))
def test_every_argument_keeps_its_name_place_and_default(name, old):
    new = signatures()[name]
    positional = [one for one in old if one[1].startswith("POSITIONAL")]
    assert new[: len(positional)] == positional
    assert all(one in new for one in old)
    assert all("inspect._empty" not in one[2] for one in new if one not in old)


@pytest.mark.parametrize(("command", "old"), recorded("flags"))
def test_every_flag_is_still_there(command, old):
    assert set(old) <= set(flags(command))


@pytest.mark.parametrize(("name", "old"), recorded("views"))
def test_a_saved_file_gives_the_same_numbers_in_every_view(name, old, tmp_path):
    leftout.load(HERE / name).save(tmp_path / name)
    for path in (HERE / name, tmp_path / name):
        now, then = views(leftout.load(path)), dict(old)
        if "summary" in then:
            printed = printed_terms(then.pop("summary"))
            assert printed
            assert printed_terms(now["summary"]) == printed
        for view, columns in then.items():
            assert list(now[view])[: len(columns)] == list(columns)
            # A network predicts in single precision, whose last digits depend on the processor.
            close = {"rel": 1e-5 if view == "predictions" else 1e-9, "abs": 1e-300, "nan_ok": True}
            for column, values in columns.items():
                assert now[view][column] == pytest.approx(values, **close)


@pytest.mark.parametrize("page", sorted(HERE.glob("*-manual/*.md")), ids=lambda page: page.stem)
def test_the_programs_of_an_earlier_manual_run(page, tmp_path):
    """Each file has the code of one page, as that release showed it. A failed command raises."""
    matplotlib.use("agg")
    text = page.read_text(encoding="utf-8")
    assert has_examples(text)
    rerun(text, tmp_path)


def test_a_program_that_gives_every_argument_runs(linear_table, tmp_path):
    frame = linear_table.assign(w=1 + np.arange(600) % 2, site=np.arange(600) // 5, junk=0)
    frame = frame.assign(half=np.arange(600) % 3 == 0, c=frame.c.where(frame.c < 1.5))
    result = leftout.importance(
        frame,
        "y",
        groups=leftout.subsets(["a", "b"], 2),
        kind="marginal",
        measure="mse",
        learner=LinearRegression(),
        folds=3,
        repeats=2,
        by="half",
        weights="w",
        clusters="site",
        drop="junk",
        categorical="half",
        numeric="b",
        outcome_type="continuous",
        normal_ranges={"c": (1.5, 3)},
        random_state=1,
        n_jobs=1,
        progress=False,
    )
    assert result.table().estimate[:3].tolist() == pytest.approx([1, 0.25, 1.25], abs=0.2)
    saved = leftout.load(HERE / "0.1.0-subgroups.leftout")
    assert list(result.table()) == list(saved.table())
    assert saved.diagnostics.settings.keys() - {"survival"} <= result.diagnostics.settings.keys()
    result.report(tmp_path / "a.html", level=0.9, simultaneous=True, adjust="bh", interval="plain")
    assert "a+b" in (tmp_path / "a.html").read_text()


def test_the_papers_procedure_gives_the_same_estimates_up_to_its_random_numbers(linear_table):
    network = leftout.AugmentedNetwork(
        (10, 5), "relu", [1e-3, 1e-1], fill="normal", tasks="uniform", steps=200, restarts=2
    )
    columns = ["estimate", "plug_in", "conf_low", "conf_high"]
    results = [
        leftout.importance(linear_table, "y", learner=network, folds=1, random_state=seed)
        for seed in range(8)
    ]
    now = np.array([one.table(interval="plain")[columns] for one in results])
    then = leftout.load(HERE / "0.1.0-paper.leftout").table(interval="plain")
    spread = now.std(axis=0, ddof=1)
    assert spread.max() < 0.025
    assert (abs(now.mean(axis=0) - then[columns].to_numpy()) < 3 * spread).all()
    # One draw varies by more than the useless term's standard error, so means are held to it.
    # These are release 0.3's over the same seeds. It still drew the numbers that 0.1 did.
    earlier_means = [
        [0.4137, 0.2795, 0.364, 0.4634],
        [0.0789, 0.0765, 0.048, 0.1099],
        [-0.0207, 0.0214, -0.0352, -0.0062],
    ]
    assert (abs(now.mean(axis=0) - earlier_means) < then[["std_error"]].to_numpy()).all()
