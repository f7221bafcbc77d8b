"""What a careful analyst would do without leftout: a linear model's F test, and refitted trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks.runner import Record
from benchmarks.scenarios import Groups
from leftout.arrays import Floats


def indicators(features: pd.DataFrame) -> Floats:
    """Numbers, with the mean and a flag for a gap, and an indicator of each level."""
    numbers = features.select_dtypes(["number", "bool"]).astype(float)
    gaps = numbers.isna().loc[:, numbers.isna().any()]
    parts = [numbers.fillna(numbers.mean()).fillna(0), gaps]
    parts += [
        pd.get_dummies(features[name].fillna("missing"))
        for name in features.drop(columns=numbers.columns)
    ]
    return np.hstack([part.to_numpy(dtype=float) for part in parts])


@dataclass(frozen=True)
class Boosted:
    booster: Any
    types: dict[str, pd.CategoricalDtype]

    def predict(self, features: pd.DataFrame) -> Floats:
        return self.booster.predict(_coded(features, self.types), num_threads=1)


def _coded(features: pd.DataFrame, types: dict[str, pd.CategoricalDtype]) -> Floats:
    codes = {name: kind.categories.get_indexer(features[name]) for name, kind in types.items()}
    return features.assign(**codes).to_numpy(dtype=float)


def boosted(
    features: pd.DataFrame, y: Floats, seed: int, *, trees: int = 2000, **settings: Any
) -> Boosted:
    """LightGBM with small trees, stopped early on a sixth of the rows."""
    import lightgbm

    factors = features.select_dtypes(exclude=["number", "bool"])
    types = {name: pd.CategoricalDtype(cells.dropna().unique()) for name, cells in factors.items()}
    values = _coded(features, types)
    stopping = np.random.default_rng(seed).permutation(len(y)) < len(y) // 6
    positions = features.columns.get_indexer(list(types)).tolist()
    training = lightgbm.Dataset(values[~stopping], y[~stopping], categorical_feature=positions)
    parameters = {
        "objective": "binary" if np.isin(y, (0, 1)).all() else "regression",
        "num_leaves": 10,
        "learning_rate": 0.05,
        "bagging_fraction": 0.6,
        "bagging_freq": 1,
        "min_data_in_leaf": 10,
        "min_data_per_group": 10,
        "early_stopping_round": 30,
        "num_threads": 1,
        "force_col_wise": True,
        "verbose": -1,
        "seed": seed,
    }
    validation = training.create_valid(values[stopping], y[stopping])
    return Boosted(lightgbm.train(parameters | settings, training, trees, [validation]), types)


def lightgbm_refits(frame: pd.DataFrame, groups: Groups, seed: int) -> Record:
    """Five-fold refits without each group, with the paper's interval."""
    y, losses = frame.y.to_numpy(dtype=float), []
    for columns in [[], *groups.values()]:
        features, predicted = frame.drop(columns=["y", *columns]), np.empty(len(y))
        for training, held_out in KFold(5, shuffle=True, random_state=seed).split(y):
            trees = boosted(features.iloc[training], y[training], seed)
            predicted[held_out] = trees.predict(features.iloc[held_out])
        losses.append(np.square(y - predicted) / y.var())
    added = np.array(losses[1:]) - losses[0]
    estimate = added.mean(axis=1)
    influence = added - estimate[:, None] * np.square(y - y.mean()) / y.var()
    error = influence.std(axis=1) / np.sqrt(len(y)) + 1e-300
    return {
        "estimate": estimate,
        "p_value": 2 * stats.norm.sf(np.maximum(estimate, 0) / error),
        "interval": [estimate - 1.96 * error, estimate + 1.96 * error],
        "predictiveness": 1 - losses[0].mean(),
    }


def f_tests(frame: pd.DataFrame, groups: Groups, seed: int) -> Record:
    def fitted(without: list[str]) -> tuple[float, int]:
        values = indicators(frame.drop(columns=["y", *without]))
        values = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-12)
        y = (frame.y - frame.y.mean()).to_numpy()
        slopes, _, rank, _ = np.linalg.lstsq(values, y, rcond=1e-9)
        return np.square(y - values @ slopes).sum(), rank + 1

    error, rank = fitted([])
    p_values = []
    for reduced_error, reduced_rank in map(fitted, groups.values()):
        added, left = max(rank - reduced_rank, 1), len(frame) - rank
        p_values.append(stats.f.sf((reduced_error - error) / added / (error / left), added, left))
    return {"p_value": p_values}


def forest(frame: pd.DataFrame, groups: Groups, seed: int) -> Record:
    """Only the held-out R² with all columns."""
    model = RandomForestRegressor(100, min_samples_leaf=5, max_features=0.5, random_state=seed)
    folds = KFold(5, shuffle=True, random_state=seed)
    predicted = cross_val_predict(model, indicators(frame.drop(columns="y")), frame.y, cv=folds)
    return {"predictiveness": 1 - np.mean(np.square(frame.y - predicted)) / frame.y.var(ddof=0)}
