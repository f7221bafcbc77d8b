import pandas as pd
import pytest

from benchmarks import defaults
from benchmarks.runner import run_missing
from benchmarks.scoring import differences, summarise


def test_a_run_resumes_after_a_line_that_was_cut_short(tmp_path):
    path = tmp_path / "runs.jsonl"
    path.write_text('{"case": {"seed": 0}, "seed": "kept"}\n{"case": {"seed": 1}')
    records = run_missing(dict, [{"seed": 0}, {"seed": 1}], path, workers=1)
    assert [record["seed"] for record in records] == ["kept", 1]
    assert run_missing(dict, [{"seed": 0}, {"seed": 1}], path, workers=0) == records


def test_the_summary_of_two_runs_worked_by_hand():
    rows = pd.DataFrame(
        {
            "seed": [0, 0, 1, 1],
            "term": ["real", "zero"] * 2,
            "truth": [0.5, 0] * 2,
            "estimate": [0.51, 0, 0.57, 0],
            "p_value": [0.001, 0.5, 0.001, 0.01],
            "oracle": [0.51, 0] * 2,
            "oracle_error": [0.01, 0] * 2,
        }
    )
    rows = rows.assign(low=rows.estimate - 0.0392, high=rows.estimate + 0.0392, real=rows.truth > 0)
    rows = rows.assign(suite="core", name="a", n=100, p_adjusted=rows.p_value, flagged=False)
    rows = rows.assign(bands_cover=True, warned=False, predictiveness=0.5, seconds=1)
    summary = summarise(rows)
    expected = {"Coverage": 0.5, "Width": 2, "Error": 5, "Bias": 3, "False positives": 0.5}
    assert {name: summary[name][0] for name in expected} == pytest.approx(expected, rel=1e-3)
    assert summary["Coverage"][1] == pytest.approx(0.5, rel=0.15)
    assert differences(rows, rows.assign(low=rows.low + 1))["Coverage"][0] == pytest.approx(0.5)


def test_the_defaults_benchmark_tells_a_decision_from_a_table_that_passes():
    assert "'subject'" in defaults.read("MASS", "epil")["decisions"][0]
    passed = defaults.read("MASS", "epil", clusters=False)
    assert (passed["refusal"], passed["decisions"]) == (None, ())
