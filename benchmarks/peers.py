"""What leftout is timed against. Needs the `benchmarks` extra."""

import time

import joblib
import pandas as pd
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks.scenarios import Groups


def lococv(frame: pd.DataFrame, groups: Groups, seed: int) -> float:
    """The seconds that hidimstat takes to refit LightGBM's defaults in five folds."""
    from hidimstat import LOCOCV
    from lightgbm import LGBMRegressor

    features, cores = frame.drop(columns="y"), joblib.cpu_count()
    positions = {name: features.columns.get_indexer(own).tolist() for name, own in groups.items()}
    # All cores work either way: on folds for a small table, within each fit for a large one.
    jobs = cores if len(frame) < 50_000 else 1
    estimator = LGBMRegressor(n_jobs=cores // jobs, verbose=-1, random_state=seed)
    splitter, start = KFold(5, shuffle=True, random_state=seed), time.perf_counter()
    loco = LOCOCV(estimator, splitter, features_groups=positions, n_jobs=jobs)
    loco.fit_importance(features.to_numpy(), frame.y.to_numpy())
    return time.perf_counter() - start


def lightgbm_cross_validation(frame: pd.DataFrame) -> None:
    from lightgbm import LGBMRegressor

    model = LGBMRegressor(n_jobs=joblib.cpu_count(), verbose=-1)
    cross_val_predict(model, frame.drop(columns="y").to_numpy(), frame.y, cv=5)
