"""One sample of each simulated study. A record's entries are rates, or multiples where so named."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import leftout
from benchmarks.risks import cohorts
from benchmarks.risks.cohorts import SLOPES, THRESHOLDS, Outcome
from benchmarks.risks.regressions import usual_regression
from benchmarks.runner import Record

ROWS, _ROWS_FOR_A_TRUTH = 1000, 20_000
_REAL = [name for name, slope in SLOPES.items() if slope]
_USELESS = [name for name in SLOPES if name not in _REAL]
_ADDED = ["a", "b"]


def _fit(table: pd.DataFrame, arguments: dict[str, Any], seed: int) -> leftout.Fit:
    return leftout.fit(table, **arguments, random_state=seed, n_jobs=1, progress=False)


def _covered(limits: pd.DataFrame, truths: Mapping[str, float]) -> float:
    own = limits.loc[list(truths)]
    return float(pd.Series(truths).between(own.conf_low, own.conf_high).mean())


def _logarithms(ratios: pd.DataFrame) -> pd.DataFrame:
    return np.log(ratios.set_index("term")[["conf_low", "conf_high"]])


def linear(outcome: Outcome, seed: int) -> Record:
    """The usual regression is right."""
    rng = np.random.default_rng(seed)
    table, arguments = cohorts.with_outcome(*cohorts.linear_columns(ROWS, rng), outcome, rng)
    fit, usual = _fit(table, arguments, seed), usual_regression(table, list(SLOPES), outcome)
    ratios = _logarithms(fit.effects(scale="ratio").table())
    widths = (ratios.conf_high - ratios.conf_low) / (usual.conf_high - usual.conf_low)
    found, theirs = fit.importance().table().set_index("term").p_value < 0.05, usual.p_value < 0.05
    record = {
        "Found": found[_REAL].mean(),
        "Found by the regression": theirs[_REAL].mean(),
        "Found, less the regression": found[_REAL].mean() - theirs[_REAL].mean(),
        "False positives": found[_USELESS].mean(),
        "False positives of the regression": theirs[_USELESS].mean(),
        "Ratios cover": _covered(ratios, SLOPES),
        "The regression covers": _covered(usual, SLOPES),
        "Multiple of its width": widths.mean(),
    }
    return record | _added_value(fit, rng) if outcome == "hazard" else record


def _added_value(fit: leftout.Fit, rng: np.random.Generator) -> Record:
    """Held-out rows stand for the best models, and new rows for the fitted ones."""
    new = cohorts.with_outcome(*cohorts.linear_columns(ROWS, rng), "hazard", rng)[0]
    many, index = cohorts.linear_columns(_ROWS_FOR_A_TRUTH, rng)
    with_all, *without = (
        cohorts.worth(fit.predict(many, own).iloc[:, -1].to_numpy(), index) for own in [[], *_ADDED]
    )
    of_the_fit = [{name: with_all[name] - own[name] for name in own} for own in without]
    sides = {
        "held out": (None, list(map(cohorts.true_added_value, _ADDED))),
        "new rows": (new, of_the_fit),
    }
    record = {}
    for rows, (new_rows, truths) in sides.items():
        table = fit.added_value(_ADDED, thresholds=THRESHOLDS, new_rows=new_rows).table()
        for measure, name in ("c_index", "C-index"), ("net_benefit", "Net benefit"):
            own = table[table.measure == measure]
            values = [value for one in truths for key, value in one.items() if measure in key]
            record[f"{name} covers, {rows}"] = (
                (own.conf_low <= values) & (values <= own.conf_high)
            ).mean()
    return record


def confounded(outcome: Outcome, seed: int) -> Record:
    """A confounder acts through a curve."""
    rng = np.random.default_rng(seed)
    columns, index = cohorts.confounded_columns(ROWS, rng)
    table, arguments = cohorts.with_outcome(columns, index, outcome, rng)
    effects, truth = (
        _fit(table, arguments, seed).effects(scale="ratio"),
        {"marker": cohorts.CURVED_SLOPE},
    )
    curves = effects.curves()
    truths = pd.concat(
        pd.Series(np.exp(cohorts.true_curves()[term](own.value.to_numpy())), own.index)
        for term, own in curves.groupby("term")
    )
    return {
        "Ratios cover": _covered(_logarithms(effects.table()), truth),
        "The regression covers": _covered(usual_regression(table, list(columns), outcome), truth),
        "Bands cover": truths[curves.index].between(curves.conf_low, curves.conf_high).mean(),
    }


def followed(outcome: str, seed: int) -> Record:
    """Rows that are not all followed from time zero."""
    rng = np.random.default_rng(seed)
    if outcome == "late entry":
        table, arguments = cohorts.entering_late(ROWS, rng)
        truths, useless = (
            {term: cohorts.importance_after_late_entry(term) for term in _REAL},
            _USELESS,
        )
        slopes = {term: SLOPES[term] for term in _REAL}
    else:
        table, arguments = cohorts.visits(ROWS // 2, rng)
        truths, useless, slopes = (
            cohorts.importance_at_landmarks(),
            ["idle"],
            {"age": 0.6, "marker": 0.5},
        )
    fit = _fit(table, arguments, seed)
    found = fit.importance().table().set_index("term")
    return {
        "Importances cover": _covered(found, truths),
        "False positives": (found.p_value[useless] < 0.05).mean(),
        "Ratios cover": _covered(
            _logarithms(fit.effects(list(slopes), scale="ratio").table()), slopes
        ),
    }
