"""What leftout is timed against. Needs the `benchmarks` extra."""

import joblib
import pandas as pd
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks.scenarios import Groups
from leftout.arrays import Floats


def lococv(frame: pd.DataFrame, groups: Groups, seed: int) -> Floats:
    """Each group's importance in R², by hidimstat's refits of LightGBM's defaults in five folds."""
    from hidimstat import LOCOCV
    from lightgbm import LGBMRegressor

    features = frame.drop(columns="y")
    positions = {name: features.columns.get_indexer(own).tolist() for name, own in groups.items()}
    estimator = LGBMRegressor(n_jobs=1, verbose=-1, random_state=seed)
    splitter = KFold(5, shuffle=True, random_state=seed)
    loco = LOCOCV(estimator, splitter, features_groups=positions, n_jobs=joblib.cpu_count())
    by_fold = loco.fit_importance(features.to_numpy(), frame.y.to_numpy())
    return by_fold.mean(axis=1) / frame.y.var(ddof=0)


def lightgbm_cross_validation(frame: pd.DataFrame) -> None:
    from lightgbm import LGBMRegressor

    model = LGBMRegressor(n_jobs=joblib.cpu_count(), verbose=-1)
    cross_val_predict(model, frame.drop(columns="y").to_numpy(), frame.y, cv=5)
