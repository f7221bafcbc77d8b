"""Simulated studies whose conditional means, and so whose importances, are known."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, special, stats

from leftout.arrays import Floats

Groups = dict[str, list[str]]


@dataclass(frozen=True)
class Scenario:
    """A population, the question asked of it, and the true answer."""

    draw: Callable[[int, np.random.Generator], pd.DataFrame]
    """Rows of the features and the outcome `y`."""
    mean: Callable[[pd.DataFrame, Collection[str]], Floats] | None
    """The outcome's true conditional mean without the named columns; None for no oracle."""
    groups: Groups
    truth: dict[str, float] | None = None
    """Exact importances. Where there is none, `benchmarks.oracle` integrates numerically."""
    options: dict[str, Any] = field(default_factory=dict)
    """Further arguments of `leftout.importance`."""
    population: Callable[[], pd.DataFrame] | None = None
    """All rows, where they are finite in number and `mean` is an estimate."""
    outcome: Any = "y"


def names(count: int) -> list[str]:
    return [f"x{position + 1}" for position in range(count)]


def each(columns: Collection[str]) -> Groups:
    return {column: [column] for column in columns}


def _uniform_study(width: int, mean: Callable[..., Floats], noise: float) -> Callable[..., Any]:
    def draw(n: int, rng: np.random.Generator) -> pd.DataFrame:
        frame = pd.DataFrame(rng.uniform(-2, 2, (n, width)), columns=names(width))
        return frame.assign(y=mean(frame, ()) + noise * rng.normal(size=n))

    return draw


def _six_mean(frame: pd.DataFrame, without: Collection[str]) -> Floats:
    x1, x2, x3, x4 = frame[names(4)].to_numpy().T
    # For U uniform on (-2, 2): E cos(U), E cos(2U) and E U sin(U).
    cos_1, cos_2, u_sin = np.sin(2) / 2, np.sin(4) / 4, (np.sin(2) - 2 * np.cos(2)) / 2
    first = u_sin * cos_2 if "x1" in without else x1 * np.sin(x1 + 2 * x2)
    second = cos_1 * cos_2 if "x3" in without else np.cos(x3 + 2 * x4)
    return np.broadcast_to(first * second, len(frame))


SIX = Scenario(
    _uniform_study(6, _six_mean, 0.25),
    _six_mean,
    {"x1+x2": ["x1", "x2"], "x3+x4": ["x3", "x4"], "x5+x6": ["x5", "x6"]},
    {"x1+x2": 0.819118, "x3+x4": 0.837957, "x5+x6": 0.0},
)

_EIGHT_TERMS: dict[str, Callable[[Floats], Floats]] = {
    "x1": lambda x: x,
    "x2": np.square,
    "x3": np.sin,
    "x4": np.cos,
    "x5": lambda x: (x + 1) ** 2,
    "x6": lambda x: -2 * x,
    "x7": lambda x: np.maximum(x, 0),
    "x8": lambda x: x,
}
_UNIFORM_GRID = np.linspace(-2, 2, 20_001)[1::2]
_EIGHT_VARIANCES = {name: term(_UNIFORM_GRID).var() for name, term in _EIGHT_TERMS.items()}
_EIGHT_MEANS = {name: term(_UNIFORM_GRID).mean() for name, term in _EIGHT_TERMS.items()}
_EIGHT_GROUPS = {
    "+".join(members): list(members)
    for size in range(1, 5)
    for members in combinations(names(8), size)
}


def _eight_mean(frame: pd.DataFrame, without: Collection[str]) -> Floats:
    total = np.zeros(len(frame))
    for name, term in _EIGHT_TERMS.items():
        total += _EIGHT_MEANS[name] if name in without else term(frame[name].to_numpy())
    return total


EIGHT = Scenario(
    _uniform_study(8, _eight_mean, 2.5),
    _eight_mean,
    _EIGHT_GROUPS,
    {
        term: sum(_EIGHT_VARIANCES[name] for name in members)
        / (sum(_EIGHT_VARIANCES.values()) + 2.5**2)
        for term, members in _EIGHT_GROUPS.items()
    },
)


def _useless(n: int, count: int, rng: np.random.Generator) -> pd.DataFrame:
    values = rng.standard_normal((n, count), dtype=np.float32)
    return pd.DataFrame(values, columns=[f"pad{position + 1}" for position in range(count)])


def padded(scenario: Scenario, width: int) -> Scenario:
    """Add independent useless columns up to `width`, each a group of its own."""
    assert scenario.truth is not None
    count = width - (scenario.draw(1, np.random.default_rng(0)).shape[1] - 1)
    extra = list(_useless(0, count, np.random.default_rng(0)))

    def draw(n: int, rng: np.random.Generator) -> pd.DataFrame:
        return pd.concat([scenario.draw(n, rng), _useless(n, count, rng)], axis=1)

    truth = scenario.truth | dict.fromkeys(extra, 0.0)
    return Scenario(draw, scenario.mean, scenario.groups | each(extra), truth)


def linear(coefficients: Floats, noise: float = 1.5, covariance: Floats | None = None) -> Scenario:
    """Of normal columns, by default with correlation 0.7 to the power of their distance."""
    columns = names(len(coefficients))
    if covariance is None:
        covariance = linalg.toeplitz(0.7 ** np.arange(len(columns)))
    variance = coefficients @ covariance @ coefficients + noise**2

    def draw(n: int, rng: np.random.Generator) -> pd.DataFrame:
        values = rng.normal(size=(n, len(columns))) @ np.linalg.cholesky(covariance).T
        frame = pd.DataFrame(values, columns=columns)
        return frame.assign(y=values @ coefficients + noise * rng.normal(size=n))

    def mean(frame: pd.DataFrame, without: Collection[str]) -> Floats:
        kept = ~np.isin(columns, list(without))
        slopes = np.linalg.solve(covariance[np.ix_(kept, kept)], covariance[kept] @ coefficients)
        return frame[columns].to_numpy()[:, kept] @ slopes

    truth = coefficients**2 / (np.diag(np.linalg.inv(covariance)) * variance)
    return Scenario(draw, mean, each(columns), dict(zip(columns, truth, strict=True)))


CORRELATED = linear(np.kron([1.5, 1, 0.7, 0.5, 0.3], [1, 0, 0, 0]))


def _proxy_draw(n: int, rng: np.random.Generator) -> pd.DataFrame:
    a, b, e, u, v = rng.normal(size=(5, n))
    frame = pd.DataFrame({"a": a, "b": b, "c": a**2 + u / 2, "d": abs(a) + 0.3 * v, "e": e})
    return frame.assign(y=_proxy_mean(frame, ()) + rng.normal(size=n))


def _proxy_mean(frame: pd.DataFrame, without: Collection[str]) -> Floats:
    a, b, c = frame[["a", "b", "c"]].to_numpy().T
    return (
        np.sin(2 * a) + 0.6 * (a**2 if "c" in without else c) + (0 if "b" in without else a * b / 2)
    )


_PROXY_VARIANCE = (1 - np.exp(-8)) / 2 + 0.36 * 2.25 + 0.25 + 1
PROXY = Scenario(
    _proxy_draw,
    _proxy_mean,
    each("bcde"),
    {"b": 0.25 / _PROXY_VARIANCE, "c": 0.09 / _PROXY_VARIANCE, "d": 0.0, "e": 0.0},
)

# Each measurement is a monotone function of one of several correlated normal scores.
_MEASUREMENTS = {
    "age": (62, 13, False),
    "pressure": (125, 22, False),
    "creatinine": (0.1, 0.55, True),
    "urea": (3.0, 0.6, True),
    "lactate": (0.5, 0.7, True),
    "bmi": (3.3, 0.2, True),
}
_SCORE_CORRELATION = np.array(
    [
        [1.0, 0.3, 0.3, 0.35, 0.0, 0.1],
        [0.3, 1.0, 0.0, 0.0, -0.4, 0.2],
        [0.3, 0.0, 1.0, 0.75, 0.3, 0.0],
        [0.35, 0.0, 0.75, 1.0, 0.3, 0.0],
        [0.0, -0.4, 0.3, 0.3, 1.0, 0.0],
        [0.1, 0.2, 0.0, 0.0, 0.0, 1.0],
    ]
)
_FACTORS: dict[str, dict[Any, float]] = {
    "ward": {"medical": 0.45, "surgical": 0.3, "cardiac": 0.15, "trauma": 0.1},
    "diabetes": {False: 0.75, True: 0.25},
    "sex": {"female": 0.5, "male": 0.5},
}


def _measure(name: str, score: Floats) -> Floats:
    centre, spread, skewed = _MEASUREMENTS[name]
    return np.exp(centre + spread * score) if skewed else centre + spread * score


def _risk(cells: dict[str, Any]) -> Floats:
    return special.expit(
        -3.75
        + 0.045 * (cells["age"] - 62)
        + 1.3 * (cells["pressure"] < 100)
        + 0.9 * np.minimum(np.maximum(cells["creatinine"] - 1.2, 0), 2)
        + 1.0 * np.log(cells["lactate"])
        - 0.9 * (cells["ward"] == "surgical")
        + 0.6 * (cells["ward"] == "trauma")
        + 0.55 * cells["diabetes"]
    )


def _clinic_draw(n: int, rng: np.random.Generator) -> pd.DataFrame:
    scores = rng.normal(size=(n, len(_MEASUREMENTS))) @ np.linalg.cholesky(_SCORE_CORRELATION).T
    cells = {name: _measure(name, z) for name, z in zip(_MEASUREMENTS, scores.T, strict=True)}
    for name, shares in _FACTORS.items():
        cells[name] = rng.choice(list(shares), n, p=list(shares.values()))
    return pd.DataFrame(cells).assign(y=(rng.random(n) < _risk(cells)).astype(int))


def _clinic_mean(frame: pd.DataFrame, without: Collection[str]) -> Floats:
    cells = {name: np.array(frame[name].tolist()) for name in [*_MEASUREMENTS, *_FACTORS]}
    if set(without) <= {"urea", "bmi", "sex"}:
        return _risk(cells)
    (name,) = without
    if name in _FACTORS:
        return sum(share * _risk(cells | {name: level}) for level, share in _FACTORS[name].items())
    scores = np.column_stack(
        [
            ((np.log(cells[other]) if skewed else cells[other]) - centre) / spread
            for other, (centre, spread, skewed) in _MEASUREMENTS.items()
        ]
    )
    position = list(_MEASUREMENTS).index(name)
    precision = np.linalg.inv(_SCORE_CORRELATION)[position]
    expected = scores[:, position] - scores @ precision / precision[position]
    nodes = stats.norm.ppf((np.arange(100) + 0.5) / 100) / np.sqrt(precision[position])
    return sum(_risk(cells | {name: _measure(name, expected + node)}) for node in nodes) / 100


CLINIC = Scenario(_clinic_draw, _clinic_mean, each([*_MEASUREMENTS, *_FACTORS]))

NOISE = Scenario(
    lambda n, rng: pd.DataFrame(rng.normal(size=(n, 11)), columns=[*names(10), "y"]),
    lambda frame, without: np.zeros(len(frame)),
    each(names(10)),
    dict.fromkeys(names(10), 0.0),
)

SCENARIOS = {
    "six": SIX,
    "eight": EIGHT,
    "correlated": CORRELATED,
    "proxy": PROXY,
    "clinic": CLINIC,
    "noise": NOISE,
}
