"""One small run that passes through every dependency."""

import pandas as pd

from leftout.cli.main import execute


def test_a_default_analysis_goes_from_a_file_to_a_table_and_a_report(linear_table, tmp_path):
    data, table, report = (tmp_path / name for name in ("data.csv", "table.csv", "report.html"))
    linear_table[:200].assign(site=["north", "south", None, "east"] * 50).to_csv(data, index=False)
    quick = ["--outcome", "y", "--folds", "2", "--repeats", "1", "--jobs", "1"]
    assert execute(["run", str(data), *quick, "--output", str(table), "--report", str(report)]) == 0
    estimates = pd.read_csv(table, index_col="term")["estimate"]
    assert estimates["a"] > 0.25 > estimates["c"]
    assert "<img" in report.read_text(encoding="utf-8")
