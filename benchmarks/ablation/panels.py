"""The samples on which mechanisms are judged. Each panel goes through its tables by the seed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import special
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from sklearn.tree import DecisionTreeRegressor

import leftout
from benchmarks import wide
from benchmarks.calibration import Suite, sample_of, scenarios_of
from benchmarks.grid.cells import Cell
from benchmarks.grid.sample import Sample
from benchmarks.real import SMALLEST_REAL, SOURCES
from benchmarks.scoring import truth_of
from benchmarks.treatments.studies import DESIGNS, HORIZON, OUTCOMES, Study

Panel = Literal[
    "grid",
    "linear",
    "one tree",
    "censored",
    "factors",
    "real",
    "awkward",
    "diamonds",
    "small",
    "long",
    "boxes",
    "wide",
    "sparse",
    "hidden",
    "batches",
    "crossing",
    "effect",
    "overlap",
    "splines",
    "missed",
]
_MOST_ROWS, _MOST_CELLS = 1500, 75_000
"""A cell of the grid is scaled down to these, since it is fitted a dozen times."""


class Problem(NamedTuple):
    name: str
    table: pd.DataFrame
    arguments: dict[str, Any]
    """Those of `leftout.fit`."""
    truths: dict[str, float]
    """Of the terms. NaN is not known."""
    measure: str = "r2"


def _of_grid(seed: int, axes: dict[str, str] | None = None, **arguments: Any) -> Problem:
    cell = replace(Cell.of(seed), **axes or {})
    n_rows = min(cell.n_rows, _MOST_ROWS)
    cell = replace(cell, n_rows=n_rows, n_columns=min(cell.n_columns, _MOST_CELLS // n_rows))
    sample = Sample(cell, seed)
    if cell.design == "panel":
        # It takes a model for each pair of folds.
        arguments["folds"] = 3
    arguments |= sample.drawn.arguments | {"groups": list(sample.importances), "repeats": 1}
    return Problem(cell.signal, sample.drawn.table, arguments, sample.importances)


def _of_scenarios(tables: list[tuple[Suite, str, int]], seed: int, **arguments: Any) -> Problem:
    suite, name, n_rows = tables[seed % len(tables)]
    scenario, least = scenarios_of(suite)[name], SMALLEST_REAL if suite == "real" else -np.inf
    truths = {term: one if one > least else np.nan for term, one in truth_of(suite, name).items()}
    arguments |= {"y": "y", "groups": scenario.groups}
    return Problem(name, sample_of(suite, name, n_rows, seed), arguments, truths)


def _of_wide(seed: int) -> Problem:
    """Only the fit can be judged."""
    name = wide.REAL[seed % len(wide.REAL)]
    table, y = wide.real_outcome(name)
    first = table.columns[-1]
    arguments = {"y": y, "groups": [first], "repeats": 1, "order": False}
    return Problem(name, table, arguments, {first: np.nan})


def _of_sparse(seed: int) -> Problem:
    """Thirty equal effects among 1,000 columns: too weak to select, and too few for a ridge."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(400, 1000))).add_prefix("x")
    y = table.iloc[:, :30].sum(axis=1) + np.sqrt(30) * rng.normal(size=400)
    return Problem("sparse", table, {"y": y, "groups": ["x0"], "repeats": 1}, {"x0": 1 / 60})


def _of_boxes(seed: int) -> Problem:
    """A long table, and 100 small effects that each hold in a box of three columns."""
    rng = np.random.default_rng(seed)
    is_cut = rng.permuted(np.tile(np.arange(8) < 3, (100, 1)), axis=1)
    cut, is_above = rng.uniform(0.2, 0.8, is_cut.shape), rng.random(is_cut.shape) < 0.5
    low, high = np.where(is_cut & is_above, cut, 0), np.where(is_cut & ~is_above, cut, 1)
    effects, x = rng.normal(size=100) / 3, rng.random((9, 100_000), dtype=np.float32)
    y = rng.normal(size=x.shape[1])
    for effect, own, above, cuts in zip(effects, is_cut, is_above, cut, strict=True):
        y += effect * ((x[:8][own] > cuts[own, None]) == above[own, None]).all(axis=0)

    # For each pair of boxes and each column, the chance of lying in both, with one draw or two.
    shared = np.maximum(np.minimum(high[:, None], high) - np.maximum(low[:, None], low), 0)
    apart = (high - low)[:, None] * (high - low)

    def mean_square(n_hidden: int) -> float:
        return effects @ np.where(np.arange(8) < n_hidden, apart, shared).prod(axis=2) @ effects

    variance = mean_square(0) - mean_square(8) + 1
    truths = {"x0": (mean_square(0) - mean_square(1)) / variance, "x8": 0.0}
    table = pd.DataFrame(x.T).add_prefix("x")
    return Problem("boxes", table, {"y": y, "groups": list(truths)}, truths)


def _of_hidden(seed: int) -> Problem:
    """A wave along a diagonal, of which no column shows anything by itself."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(-np.pi, np.pi, (1500, 12))).add_prefix("x")
    y = np.sqrt(2) * np.sin(table.x0 + table.x1 + table.x2) + rng.normal(size=1500)
    truths = {"x0": 0.5, "x5": 0.0}
    return Problem("hidden", table, {"y": y, "groups": list(truths), "repeats": 1}, truths)


def _of_batches(seed: int) -> Problem:
    """Each of 40 days shifts the outcome and four useless markers."""
    rng = np.random.default_rng(seed)
    day = rng.integers(40, size=600)
    y, *markers = (rng.normal(size=(40, 5))[day] + rng.normal(size=(600, 5))).T
    table = pd.DataFrame(np.transpose(markers)).add_prefix("x")
    truths = dict.fromkeys(table, 0.0)
    arguments = {"y": y, "groups": list(truths), "repeats": 1, "clusters": False}
    return Problem("batches", table.assign(day=day), arguments, truths)


def _of_crossing(seed: int) -> Problem:
    """One column raises the early hazard, and lowers the late one."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(1500, 4))).add_prefix("x")
    early = rng.exponential(3 * np.exp(-0.7 * table.x0 - table.x1 / 2))
    late = rng.exponential(3 * np.exp(0.7 * table.x0 - table.x1 / 2))
    event, lost = np.where(early < 1, early, 1 + late), rng.uniform(0, 8, 1500)
    y = leftout.Survival(np.minimum(event, lost), event <= lost, [1, 3])
    truths = {"x0": np.nan, "x3": 0.0}
    return Problem("crossing", table, {"y": y, "groups": list(truths), "repeats": 1}, truths)


def _of_effect(seed: int) -> Problem:
    """A confounded study of a risk, whose scores have a variance of about one."""
    designs, outcomes = DESIGNS[2:], OUTCOMES[1:]
    study = Study(outcomes[seed // 2 % 2], designs[seed % 2], Study.of(seed).shape, _MOST_ROWS)
    table = study.draw(np.random.default_rng(seed))
    y = leftout.Survival("time", "y", HORIZON) if "time" in table else "y"
    truths = {name: one for name, one in study.truths().items() if name in table}
    arguments = {"y": leftout.TreatmentEffect(y, "arm"), "groups": list(truths), "repeats": 1}
    return Problem(study.design, table, arguments, truths, "mse")


def _of_overlap(seed: int) -> Problem:
    """The chance of the treatment runs from about 5% to 95%."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(-1, 1, (1500, 4)) * np.sqrt(3)).add_prefix("x")
    arm = rng.random(1500) < special.expit(1.7 * table.x0)
    y = (table.x0 + 0.17 * arm * table.x1 + rng.normal(size=1500)) / 3
    truths = {"x0": 0.0, "x1": (0.17 / 3) ** 2, "x2": 0.0, "x3": 0.0}
    arguments = {"y": leftout.TreatmentEffect(y, arm), "groups": list(truths), "repeats": 1}
    return Problem("overlap", table, arguments, truths, "mse")


def _of_splines(seed: int) -> Problem:
    """A learner of the user's, with many degrees of freedom for each of ten useless columns."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(size=(3000, 10))).add_prefix("x")
    learner = make_pipeline(SplineTransformer(12), Ridge())
    arguments = {"y": rng.normal(size=3000), "learner": learner, "repeats": 1}
    return Problem("splines", table, arguments, dict.fromkeys(table, 0.0))


def _of_missed(seed: int) -> Problem:
    """A product that is too weak to be found among 500 columns."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(300, 500))).add_prefix("x")
    y = 0.3 * table.x0 * table.x1 + rng.normal(size=300)
    truths = dict.fromkeys(["x0", "x1"], 0.09 / 1.09)
    return Problem("missed", table, {"y": y, "groups": list(truths), "repeats": 1}, truths)


_AWKWARD: list[tuple[Suite, str, int]] = [
    *(("core", name, 1500) for name in ("six", "proxy")),
    *(("stress", name, 1500) for name in ("tree", "product", "dense", "tiles", "districts")),
    ("stress", "maximum", 2000),
    ("stress", "weak proxies", 1000),
]
PANELS: dict[Panel, Callable[[int], Problem]] = {
    "grid": _of_grid,
    # Some safeguards are for a learner of the user's that is too stiff, or that overfits.
    "linear": partial(_of_grid, learner=LinearRegression()),
    "one tree": partial(_of_grid, learner=DecisionTreeRegressor(min_samples_leaf=5)),
    "censored": partial(_of_grid, axes={"outcome": "censored time"}),
    "factors": partial(_of_grid, axes={"columns": "factors", "signal": "product"}),
    "real": partial(_of_scenarios, [("real", name, 1500) for name in SOURCES], repeats=1),
    "awkward": partial(_of_scenarios, _AWKWARD, repeats=1),
    # Its columns are very close proxies of each other.
    "diamonds": partial(_of_scenarios, [("real", "diamonds", 1500)], repeats=1),
    "small": partial(_of_scenarios, [("real", name, 500) for name in SOURCES]),
    "long": partial(_of_scenarios, [("stress", "friedman", 50_000), ("core", "proxy", 50_000)]),
    "boxes": _of_boxes,
    "wide": _of_wide,
    "sparse": _of_sparse,
    "hidden": _of_hidden,
    "batches": _of_batches,
    "crossing": _of_crossing,
    "effect": _of_effect,
    "overlap": _of_overlap,
    "splines": _of_splines,
    "missed": _of_missed,
}
