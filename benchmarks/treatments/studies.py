"""Trials and confounded studies. A seed draws the outcome, the design, the rows and the modifier.

The columns are uniform, in pairs that are correlated. Effects add up on the scale of the outcome's
mean, so that a column can predict the outcome strongly and modify nothing.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from leftout.arrays import Floats

OUTCOMES = ("number", "two classes", "censored time")
DESIGNS = ("even trial", "uneven trial", "confounded", "confounded by curves")
SHAPES = ("line", "step", "U", "product", "none")
COLUMNS = (
    *("strong", "proxy of strong", "weak", "proxy of weak", "partner", "noise"),
    *("prognostic", "prognostic curve", "other noise", "last noise"),
)
HORIZON = 5.0
_CORRELATION, _ROWS, _ROWS_FOR_A_TRUTH = 0.6, (500, 10_000), 400_000
_UNIT_OF_A_NUMBER = 2.0
"""The noise of a number, in which one unit of risk is measured."""


@dataclass(frozen=True)
class Study:
    outcome: str
    design: str
    shape: str
    n_rows: int

    @classmethod
    def of(cls, seed: int) -> "Study":
        rng = np.random.default_rng([seed, 0])
        outcome, design, shape = (str(rng.choice(one)) for one in (OUTCOMES, DESIGNS, SHAPES))
        return cls(outcome, design, shape, round(np.exp(rng.uniform(*np.log(_ROWS)))))

    @property
    def probability(self) -> float | None:
        return {"even trial": 0.5, "uneven trial": 2 / 3}.get(self.design)

    def columns(self, count: int, rng: np.random.Generator) -> pd.DataFrame:
        return _uniform(_paired_normals(count, rng))

    def draw(self, rng: np.random.Generator) -> pd.DataFrame:
        """The columns, `arm`, `y`, and for a censored outcome its `time`."""
        x = self.columns(self.n_rows, rng)
        arm = (rng.random(len(x)) < self._chance(x)).astype(int)
        mean, table = self.baseline(x) + arm * self.effect(x), x.assign(arm=arm)
        if self.outcome == "number":
            return table.assign(y=mean + rng.normal(size=len(x)))
        if self.outcome == "two classes":
            return table.assign(y=(rng.random(len(x)) < mean).astype(int))
        time = rng.exponential(HORIZON / -np.log1p(-mean))
        lost = rng.exponential(np.where(arm, 3, 4) * HORIZON)
        return table.assign(time=np.minimum(time, lost), y=(time <= lost).astype(int))

    def baseline(self, x: pd.DataFrame) -> Floats:
        index = 2 * x["prognostic"] + 3 * x["prognostic curve"] ** 2 - 1 + x["strong"]
        if self.outcome == "number":
            return (index + x["prognostic"] * x["prognostic curve"]).to_numpy()
        return 0.3 + 0.45 * special.expit(1.5 * index.to_numpy())

    def effect(self, x: pd.DataFrame) -> Floats:
        weak = 0.0 if self.shape == "none" else min(2.2 * 2.8 / np.sqrt(self.n_rows), 0.12)
        risk = -0.03 + 0.12 * self.strong_part(x) + weak * x["weak"].to_numpy()
        return risk * (_UNIT_OF_A_NUMBER if self.outcome == "number" else 1)

    def strong_part(self, x: pd.DataFrame) -> Floats:
        """Between -1 and 1."""
        strong = x["strong"].to_numpy()
        return {
            "line": strong,
            "step": np.sign(strong - 0.2),
            "U": 2 * strong**2 - 1,
            "product": strong * np.sign(x["partner"].to_numpy()),
            "none": 0 * strong,
        }[self.shape]

    def truths(self) -> dict[str, float]:
        """Each column's importance: half the mean squared change when it is drawn again."""
        rng = np.random.default_rng(0)
        normals = _paired_normals(_ROWS_FOR_A_TRUTH, rng)
        effect = self.effect(_uniform(normals))
        truths = dict.fromkeys(COLUMNS, 0.0) | {"average": effect.mean(), "variance": effect.var()}
        for name in ("strong", "weak", "partner"):
            at, again = COLUMNS.index(name), normals.copy()
            again[:, at] = _given(normals[:, at + 1], rng)
            truths[name] = np.mean(np.square(effect - self.effect(_uniform(again)))) / 2
        return {name: round(float(one), 12) for name, one in truths.items()}

    def _chance(self, x: pd.DataFrame) -> Floats | float:
        if self.probability is not None:
            return self.probability
        index = x["prognostic"] + 0.6 * x["strong"] - 0.4 * x["weak"]
        if self.design == "confounded by curves":
            index += 2 * x["prognostic curve"] ** 2 - 1 + x["prognostic"] * x["prognostic curve"]
        return special.expit(index.to_numpy())


class ConstantRatio(Study):
    """Its risk difference varies, but only with the baseline risk."""

    def effect(self, x: pd.DataFrame) -> Floats:
        return -0.6 * self.baseline(x)


def _paired_normals(count: int, rng: np.random.Generator) -> Floats:
    normals = rng.normal(size=(count, len(COLUMNS)))
    normals[:, 1::2] = _given(normals[:, ::2], rng)
    return normals


def _given(partner: Floats, rng: np.random.Generator) -> Floats:
    return _CORRELATION * partner + np.sqrt(1 - _CORRELATION**2) * rng.normal(size=partner.shape)


def _uniform(normals: Floats) -> pd.DataFrame:
    return pd.DataFrame(2 * special.ndtr(normals) - 1, columns=COLUMNS)
