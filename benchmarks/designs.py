"""Scenarios for the other measures, kinds of importance and sampling designs."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy import linalg, special

from benchmarks.scenarios import (
    CLINIC,
    CORRELATED,
    EIGHT,
    NOISE,
    Groups,
    Scenario,
    each,
    linear,
    names,
)
from leftout.arrays import Floats


def _classes_mean(frame: pd.DataFrame, without: Collection[str]) -> Floats:
    def shares(x1: Floats, x2: Floats, x3: Floats) -> Floats:
        scores = np.broadcast_arrays(0.0, 1.2 * x1 + 0.6 * x3, x2 + 0.5 * (x3**2 - 1) - 0.5 * x1)
        return special.softmax(np.column_stack(scores), axis=1)

    cells = {name: frame[name].to_numpy() for name in names(3)}
    hidden = [name for name in without if name in cells]
    if not hidden:
        return shares(**cells)
    (name,) = hidden
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    weights = weights / weights.sum()
    return sum(w * shares(**cells | {name: x}) for x, w in zip(nodes, weights, strict=True))


def _classes_draw(n: int, rng: np.random.Generator) -> pd.DataFrame:
    frame = pd.DataFrame(rng.normal(size=(n, 6)), columns=names(6))
    codes = (rng.random((n, 1)) > _classes_mean(frame, ()).cumsum(axis=1)[:, :2]).sum(axis=1)
    return frame.assign(y=np.array(["a", "b", "c"])[codes])


def _correlated_shapley() -> dict[str, float]:
    """Average what each column adds over random orders, which a Cholesky factor gives at once."""
    covariance = linalg.toeplitz(0.7 ** np.arange(20))
    slopes = np.kron([1.5, 1, 0.7, 0.5, 0.3], [1, 0, 0, 0])
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(20), (25_000, 1)), axis=1)
    orders = np.vstack([orders, orders[:, ::-1]])
    factors = np.linalg.cholesky(covariance[orders[:, :, None], orders[:, None, :]])
    added = np.einsum("oij,oi->oj", factors, slopes[orders]) ** 2
    values = np.bincount(orders.ravel(), added.ravel()) / len(orders)
    return dict(zip(names(20), values / (slopes @ covariance @ slopes + 1.5**2), strict=True))


_LINEAR = linear(np.array([1.0, 0, 0.7, 0, 0.5, 0]))


def _biased_draw(n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Rows with a high outcome or first column are up to five times as likely to be sampled."""
    pool = _LINEAR.draw(4 * n, rng)
    chance = 0.2 + 0.8 * special.expit(pool.y + pool.x1 - 1)
    return pool.assign(weight=1 / chance)[rng.random(len(pool)) < chance].head(n)


def _clustered_draw(n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Clusters of 20 share all of x1, half the variance of x2 and x4, and half the noise."""
    site = np.arange(n) // 20
    shared = np.array([1, 0.5, 0, 0.5, 0, 0.5])
    values = np.sqrt(shared) * rng.normal(size=(site[-1] + 1, 6))[site]
    values += np.sqrt(1 - shared) * rng.normal(size=(n, 6))
    frame = pd.DataFrame(values[:, :5], columns=names(5))
    return frame.assign(y=_clustered_mean(frame, ()) + 1.5 * values[:, 5], site=site)


_CLUSTERED_SLOPES = {"x1": 1.0, "x2": 0.8, "x3": 0.6, "x4": 0.0, "x5": 0.0}


def _clustered_mean(frame: pd.DataFrame, without: Collection[str]) -> Floats:
    kept = [name for name in _CLUSTERED_SLOPES if name not in without]
    return frame[kept].to_numpy() @ [_CLUSTERED_SLOPES[name] for name in kept]


_CLUSTERED = Scenario(
    _clustered_draw,
    _clustered_mean,
    each(names(5)),
    {name: slope**2 / 4.25 for name, slope in _CLUSTERED_SLOPES.items()},
    {"clusters": "site"},
)


def _noise_design_draw(n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Two classes that depend on the cluster alone, with weights and two subgroups."""
    site = np.arange(n) // 20
    frame = NOISE.draw(n, rng)
    return frame.assign(
        y=(frame.y + 0.5 * rng.normal(size=site[-1] + 1)[site] > 0.5).astype(int),
        site=site,
        weight=rng.uniform(0.3, 2, n),
        half=rng.choice(["a", "b"], n),
    )


def _noise_design(kind: str, measure: str) -> Scenario:
    options = {"kind": kind, "measure": measure, "by": "half", "weights": "weight"}
    groups = each(names(4)) | {"rest": names(10)[4:]}
    return Scenario(
        _noise_design_draw,
        lambda frame, without: np.full(len(frame), special.ndtr(-0.5 / np.sqrt(1.25))),
        groups,
        dict.fromkeys(groups, 0.0),
        options | {"clusters": "site"},
    )


def designs() -> dict[str, Scenario]:
    assert EIGHT.truth is not None
    shapley = {"kind": "shapley"}
    singles = {name: EIGHT.truth[name] for name in names(8)}
    return {
        "clinic-auc": replace(CLINIC, options={"measure": "auc"}),
        "clinic-deviance": replace(CLINIC, options={"measure": "deviance"}),
        "classes": Scenario(_classes_draw, _classes_mean, each(names(6))),
        "eight-shapley": replace(EIGHT, groups=each(singles), truth=singles, options=shapley),
        "correlated-shapley": replace(CORRELATED, truth=_correlated_shapley(), options=shapley),
        "weighted": replace(_LINEAR, draw=_biased_draw, options={"weights": "weight"}),
        "clustered": _CLUSTERED,
        "clusters-ignored": replace(_CLUSTERED, options={"drop": ["site"]}),
    }


def noise_designs() -> dict[str, Scenario]:
    kinds = ("conditional", "marginal", "shapley")
    measures = ("r2", "mse", "deviance", "auc", "accuracy")
    return {f"noise-{k}-{m}": _noise_design(k, m) for k, m in product(kinds, measures)}


def _zeros(draw: Callable[..., pd.DataFrame], groups: Groups, **options: str) -> Scenario:
    """Only the useless groups are asked about, so one constant serves as every true mean."""
    return Scenario(
        draw,
        lambda frame, without: np.full(len(frame), frame.y.mean()),
        groups,
        dict.fromkeys(groups, 0.0),
        options,
    )


def _rare_events_draw(n: int, rng: np.random.Generator) -> pd.DataFrame:
    """About 4% are events. Useless columns are related to the real one, skewed or rare."""
    x, u, v, w = rng.normal(size=(4, n))
    frame = pd.DataFrame({"x": x, "related": x + u, "skewed": np.exp(x / 2 + v), "rare": w > 1.9})
    frame["ward"] = rng.choice(list("abcdef"), n)
    return frame.assign(y=(rng.random(n) < special.expit(x - 3.6)).astype(int))


def _rare_levels_draw(n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Levels with a handful of rows, beside skewed noise whose size varies."""
    x, shares = rng.normal(size=n), 1 / np.arange(1, 31) ** 1.5
    frame = pd.DataFrame({"x": x, "flag": rng.random(n) < 0.01, "tail": x + rng.normal(size=n) > 3})
    frame["many"] = rng.choice([f"level {at}" for at in range(30)], n, p=shares / shares.sum())
    frame["few"] = rng.choice(list("abcd"), n, p=[0.9, 0.07, 0.02, 0.01])
    return frame.assign(y=x + np.exp(x / 3) * (rng.exponential(size=n) - 1))


def _few_clusters_draw(n: int, rng: np.random.Generator) -> pd.DataFrame:
    """30 clusters of unequal size share half the noise, and all or part of each column."""
    site = rng.choice(30, n, p=np.linspace(1, 4, 30) / 75)
    shared, own = rng.normal(size=(6, 30))[:, site], rng.normal(size=(4, n))
    frame = pd.DataFrame({"h": shared[0], "x": own[0], "related": shared[0] + shared[1]})
    frame = frame.assign(mixed=shared[2] + own[1], within=own[0] + own[2], site=site)
    frame["kind"] = np.array(list("abc"))[np.digitize(shared[3], [-0.5, 0.5])]
    return frame.assign(y=frame.h + frame.x + shared[5] + own[3])


_GENES = [f"gene{position}" for position in range(200)]


def _wide_group_draw(n: int, rng: np.random.Generator) -> pd.DataFrame:
    frame = pd.DataFrame(rng.random((n, 200)) < np.linspace(0.02, 0.5, 200), columns=_GENES)
    frame = frame.astype(int).assign(x=rng.normal(size=n))
    return frame.assign(y=(rng.random(n) < special.expit(frame.x)).astype(int))


ZEROS = {
    "rare-events": _zeros(_rare_events_draw, each(["related", "skewed", "rare", "ward"])),
    "rare-levels": _zeros(_rare_levels_draw, each(["flag", "tail", "many", "few"])),
    "30-clusters": _zeros(
        _few_clusters_draw, each(["related", "mixed", "within", "kind"]), clusters="site"
    ),
    "wide-group": _zeros(_wide_group_draw, {"genes": _GENES}, measure="auc"),
}
