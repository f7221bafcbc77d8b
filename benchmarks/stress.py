"""Further scenarios, each chosen to be awkward for some part of the default network."""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import pandas as pd
from scipy import special, stats

from benchmarks.scenarios import Groups, Scenario, each, linear, names
from leftout.arrays import Floats

_NODES = (np.arange(100) + 0.5) / 100


def independent(
    width: int,
    used: int,
    quantile: Callable[[Floats], Floats],
    function: Callable[..., Floats],
    noise: Callable[[Floats, np.random.Generator], Floats],
) -> Scenario:
    """Independent columns, of which the first `used` are the arguments of the mean function."""
    columns = names(width)

    def mean(frame: pd.DataFrame, without: Collection[str]) -> Floats:
        cells = {name: frame[name].to_numpy() for name in columns[:used]}
        hidden = [name for name in without if name in cells]
        if not hidden:
            return function(*cells.values())
        (name,) = hidden
        return sum(function(*(cells | {name: q}).values()) for q in quantile(_NODES)) / len(_NODES)

    def draw(n: int, rng: np.random.Generator) -> pd.DataFrame:
        frame = pd.DataFrame(quantile(rng.random((n, width))), columns=columns)
        expected = mean(frame, ())
        return frame.assign(y=expected + noise(expected, rng))

    return Scenario(draw, mean, each(columns))


def _normal(sd: float) -> Callable[[Floats, np.random.Generator], Floats]:
    return lambda expected, rng: rng.normal(0, sd, len(expected))


def _product_draw(n: int, rng: np.random.Generator) -> pd.DataFrame:
    frame = pd.DataFrame(rng.normal(size=(n, 6)), columns=names(6))
    frame["x3"] = frame.x1 * frame.x2 + frame.x3 / 2
    frame["x5"] = np.sin(2 * frame.x4) + frame.x5 / 2
    return frame.assign(y=_product_mean(frame, ()) + rng.normal(size=n))


def _product_mean(frame: pd.DataFrame, without: Collection[str]) -> Floats:
    x1, x2, x3, x4, x5 = frame[names(5)].to_numpy().T
    return x1 + (x1 * x2 if "x3" in without else x3) + (np.sin(2 * x4) if "x5" in without else x5)


def _maximum_draw(n: int, rng: np.random.Generator) -> pd.DataFrame:
    frame = pd.DataFrame(rng.normal(size=(n, 5)), columns=names(5))
    copy, y = frame.max(axis=1).to_numpy() + 0.3 * rng.normal(size=(2, n))
    return frame.assign(copy=copy, y=y)


def _equicorrelated(slopes: Floats, correlation: float, noise: float, groups: Groups) -> Scenario:
    scenario = linear(slopes, noise, correlation + (1 - correlation) * np.eye(len(slopes)))
    return Scenario(scenario.draw, scenario.mean, groups)


STRESS = {
    "friedman": independent(
        10,
        5,
        lambda u: u,
        lambda a, b, c, d, e: 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e,
        _normal(1.5),
    ),
    "tree": independent(
        8,
        4,
        special.ndtri,
        lambda a, b, c, d: np.where(a > 0, 2.0 * (b > 0.5), 1.5 * (c < -0.3)) + 0.5 * (d > 1),
        _normal(1),
    ),
    "skewed": independent(
        8,
        4,
        lambda u: np.exp(special.ndtri(u)),
        lambda a, b, c, d: np.log(a) + 0.4 * np.minimum(b, 6) + 3 * c / (c + d),
        lambda expected, rng: (0.5 + 0.15 * abs(expected)) * stats.t(5).rvs(len(expected), rng),
    ),
    "product": Scenario(_product_draw, _product_mean, each(["x3", "x5", "x6"])),
    "maximum": Scenario(_maximum_draw, None, each(["copy"]), {"copy": 0.0}),
    "dense": _equicorrelated(
        np.resize([0.2, -0.1, 0.15, 0.05, -0.2, 0.1], 40),
        0.4,
        1.5,
        each(names(6)) | {"ten": names(20)[10:], "twenty": names(40)[20:]},
    ),
    "weak proxies": _equicorrelated(np.r_[1.0, 1.0, np.zeros(98)], 0.3, 0.5, each(names(3))),
}


def _district_mean(prices: Floats, frame: pd.DataFrame, without: Collection[str]) -> Floats:
    east, north, level, size = frame[["east", "north", "level", "size"]].to_numpy().T
    local = (
        prices[(east * len(prices)).astype(int), (north * len(prices)).astype(int)] + east - north
    )
    return (local if "level" in without else level) + (0 if "size" in without else size / 2)


def _district_draw(prices: Floats, n: int, rng: np.random.Generator) -> pd.DataFrame:
    """A place tells the local price level only to someone who knows all the districts."""
    frame = pd.DataFrame(rng.random((n, 2)), columns=["east", "north"])
    frame = frame.assign(level=0.0, size=rng.normal(size=n))
    frame["level"] = _district_mean(prices, frame, ["level", "size"]) + rng.normal(size=n)
    return frame.assign(y=_district_mean(prices, frame, ()) + 0.7 * rng.normal(size=n))


def _districts(side: int, spread: float) -> Scenario:
    prices = spread * np.random.default_rng(0).normal(size=(side, side))
    return Scenario(
        partial(_district_draw, prices), partial(_district_mean, prices), each(["level"])
    )


STRESS |= {"districts": _districts(24, 0.7), "tiles": _districts(4, 1.5)}
