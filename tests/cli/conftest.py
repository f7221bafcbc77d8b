from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from leftout.cli.main import execute
from leftout.inference.estimates import Estimates, Evidence
from leftout.notices import Cause, Notice
from leftout.results.diagnostics import Diagnostics
from leftout.results.result import Result


class Ending(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def leftout(capsys):
    """Run a command line in this process. Its first argument is split at spaces."""

    def run(words, *more):
        status = execute([*words.split(), *map(str, more)])
        return Ending(status, *capsys.readouterr())

    return run


@pytest.fixture
def clinic(tmp_path):
    """clinic.csv, in which y depends on lab_a alone."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, 3)).round(3), columns=["lab_a", "lab_b", "age"])
    frame.insert(0, "id", range(200))
    frame["sex"] = random.choice(["F", "M"], 200)
    frame["y"] = (2 * frame["lab_a"] + random.normal(size=200)).round(3)
    frame.to_csv(tmp_path / "clinic.csv", index=False)
    return frame


@pytest.fixture
def result():
    """Two terms with awkward names, overall and in two subgroups, with one warning."""
    estimate = np.array([0.1, 0.3, 0.15, 0.25, 0.05, 0.35])
    estimates = Estimates(
        terms=("[red]a", "b\x1b[2J"),
        subgroups=("F", "M"),
        estimate=estimate,
        covariance=np.eye(6) * 0.02**2,
        plain_error=np.full(6, 0.01),
        degrees_of_freedom=np.full(6, np.inf),
        plug_in=estimate,
        evidence=Evidence(
            *np.outer([0.02, 0.02, 0, 0.5, 0.02, 1, 0.5, 0.02, 0.3, 0.02], np.ones(6))
        ),
    )
    notice = Notice.of(Cause.EARLIER_RELEASE, sentence="Mind the [bold]gap.")
    return Result(estimates, Diagnostics(0.5, 200, 0, (), {}, (notice,)))
