"""The usual regression for each kind of ratio, from statsmodels."""

import numpy as np
import pandas as pd
import statsmodels.api as sm

from benchmarks.risks.cohorts import Outcome


def usual_regression(table: pd.DataFrame, columns: list[str], outcome: Outcome) -> pd.DataFrame:
    """For each column: the 95% limits of the ratio's logarithm, and Wald's p-value."""
    features = table[columns].to_numpy()
    if outcome == "hazard":
        model = sm.PHReg(table.time.to_numpy(), features, table.y.to_numpy())
    else:
        family = sm.families.Binomial() if outcome == "odds" else sm.families.Poisson()
        with_constant = np.column_stack([features, np.ones(len(table))])
        exposure = table.years.to_numpy() if outcome == "rate" else None
        model = sm.GLM(table.y.to_numpy(), with_constant, family, exposure=exposure)
    fit = model.fit()
    numbers = np.column_stack([fit.conf_int(), fit.pvalues])[: len(columns)]
    return pd.DataFrame(numbers, columns, ["conf_low", "conf_high", "p_value"])
