"""The outcome's usual regression under the same design, against which power is judged.

It has all columns where there are at most 100, and ten rows for each. Elsewhere it is told which
columns matter. It is always told the shape of a confounder's effect. A censored time gets an
exponential regression, whose baseline is the true one.
"""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats

from benchmarks.grid.law import CONFOUNDER, Drawn, Law, of_age
from leftout.arrays import Floats

_ROWS_IN_A_BLOCK = 20


def p_values(law: Law, drawn: Drawn, columns: list[int]) -> dict[str, float]:
    """Wald tests with the design's sandwich variance, of the asked columns that are numbers."""
    table, cell = drawn.table, law.cell
    takes_all = cell.n_columns <= min(100, cell.n_rows / 10)
    used = range(cell.n_columns) if takes_all else sorted({*range(law.n_scores), *columns})
    features = table[[law.names[at] for at in used] + ["copy"] * ("copy" in table)]
    if CONFOUNDER in table:
        step, cycle = of_age(table[CONFOUNDER].to_numpy())
        features = features.assign(step=step, cycle=cycle)
    features = _features(features)
    rows, matrix, y, family, exposure = _model(cell.outcome, table, features.to_numpy())
    weights = drawn.arguments.get("weights", np.ones(len(table)))[rows]
    fit = sm.GLM(y, matrix, family, exposure=exposure, var_weights=weights).fit()
    bread = fit.normalized_cov_params[:, : features.shape[1]]
    influence = (weights * (y - fit.mu))[:, None] * (matrix @ bread)
    variance, freedom = _variance(influence, rows, drawn.arguments)
    variance *= len(table) / (len(table) - matrix.shape[1])
    z = np.abs(fit.params[: features.shape[1]]) / np.sqrt(variance)
    found = dict(zip(features, (2 * stats.t.sf(z, freedom)).tolist(), strict=True))
    return {law.names[at]: found[law.names[at]] for at in columns if law.names[at] in found}


def _features(table: pd.DataFrame) -> pd.DataFrame:
    dates = {name: own.astype("int64") for name, own in table.select_dtypes("datetime").items()}
    numbers = pd.get_dummies(table.assign(**dates), drop_first=True).astype(float)
    return ((numbers - numbers.mean()) / numbers.std()).fillna(0)


def _model(outcome: str, table: pd.DataFrame, features: Floats) -> tuple:
    """The table's row behind each of the model's, the matrix, outcome, family and exposure."""
    rows, families = np.arange(len(table)), sm.families
    if outcome == "ordered classes":
        cut, rows = np.divmod(np.arange(table.y.max() * len(table)), len(table))
        matrix = np.hstack([features[rows], np.eye(cut.max() + 1)[cut]])
        return rows, matrix, (table.y.to_numpy()[rows] > cut) * 1, families.Binomial(), None
    matrix = np.column_stack([features, np.ones(len(table))])
    if outcome == "censored time":
        return rows, matrix, table.died.to_numpy(), families.Poisson(), table.time.to_numpy()
    if outcome == "count":
        return rows, matrix, table.y.to_numpy(), families.Poisson(), table.years.to_numpy()
    family = families.Binomial() if outcome.endswith("event") else families.Gaussian()
    return rows, matrix, table.y.to_numpy(), family, None


def _variance(influence: Floats, rows: np.ndarray, design: dict) -> tuple[Floats, int]:
    def by(codes: np.ndarray) -> tuple[Floats, int]:
        sums = pd.DataFrame(influence).groupby(codes).sum().to_numpy()
        return np.square(sums).sum(axis=0) * len(sums) / (len(sums) - 1), len(sums) - 1

    if "clusters" in design and "order" in design:
        (firms, first), (periods, second) = by(design["clusters"][rows]), by(design["order"][rows])
        return np.max([firms + periods - by(rows)[0], firms, periods], axis=0), min(first, second)
    if "clusters" in design:
        return by(design["clusters"][rows])
    return by(rows // _ROWS_IN_A_BLOCK if "order" in design else rows)
