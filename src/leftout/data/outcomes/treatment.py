"""The effect of a treatment as an outcome: what the user says of it, and its rows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.cells import read_numbers
from leftout.data.columns.labels import read_levels
from leftout.data.outcomes.description import OutcomeDescription, TreatmentDescription
from leftout.data.outcomes.outcome import Outcome, TargetKind
from leftout.data.outcomes.reading import positions_among
from leftout.data.outcomes.survival import Survival
from leftout.data.phrases import counted, quoted, rows
from leftout.data.sources import Source
from leftout.errors import InputError
from leftout.notices import Cause, Notice

_RESPONSES = ("continuous", "binary", "risk", "restricted_mean")
_CONTROL = re.compile(
    r"0|n|.*\b(false|no|none|not|control|ctrl|placebo|sham|untreated|unexposed|usual|standard"
    r"|obs|observation)\b.*",
    re.I,
)


@dataclass(frozen=True, eq=False)
class TreatmentEffect:
    """The effect of a treatment on an outcome, for the `y` of `importance` and `fit`.

    The effect is the mean outcome with the treatment minus that without, given all columns. Every
    column must have been known before the treatment was chosen.

    Parameters
    ----------
    outcome : column name, array of shape (rows,), or Survival
        A number, two classes, or a time to an event.
    treatment : column name, or array of shape (rows,)
        Each row's arm, of which there are two.
    treated : label
        The arm that has the treatment. By default it is the one that is not 0, "no", "control",
        "placebo" or the like, or else the later one in sorted order.
    probability : float, column name, or array of shape (rows,)
        In a trial, the known chance of the treatment. Without it, the chance is estimated from all
        columns, which must then hold every confounder.
    """

    outcome: Any
    treatment: Any
    treated: Any = None
    probability: Any = None

    def __init__(
        self, outcome: Any, treatment: Any, *, treated: Any = None, probability: Any = None
    ) -> None:
        if isinstance(outcome, TreatmentEffect) or outcome is None or treatment is None:
            raise InputError("A TreatmentEffect needs one outcome and one treatment.")
        if isinstance(outcome, Survival) and (outcome.start is not None or any(outcome.landmark)):
            raise InputError(
                "A treatment's effect counts from its start, and takes neither "
                f"{argument('start')} nor {argument('landmark')}: who is seen later depends on the "
                "treatment. Give each subject one row, with the time since the treatment began."
            )
        if isinstance(probability, Real) and not 0 < float(probability) < 1:
            raise InputError(
                f"{argument('probability')} is the chance of the treatment, above 0 and below 1, "
                f"such as 0.5, and not {probability!r}."
            )
        vars(self).update(
            outcome=outcome, treatment=treatment, treated=treated, probability=probability
        )


def unwrapped(y: Any) -> tuple[Any, dict[str, Any]]:
    """The plain outcome, and a treatment's arguments that have a value for each row."""
    if not isinstance(y, TreatmentEffect):
        return y, {}
    probability = None if isinstance(y.probability, Real) else y.probability
    return y.outcome, {"treatment": y.treatment, "probability": probability}


@dataclass(frozen=True, kw_only=True)
class Effect(Outcome):
    """No row shows its own effect, so `learners.treatment` replaces the crude `targets`."""

    response: Outcome
    is_treated: Booleans
    probability: Floats | None
    """Of the treatment, where it is known."""
    treatment: TreatmentDescription

    target_kind = TargetKind.HORIZONS
    is_mostly_noise = True

    def take(self, rows: Integers | Booleans) -> Self:
        return replace(
            self,
            values=self.values[rows],
            response=self.response.take(rows),
            is_treated=self.is_treated[rows],
            probability=None if self.probability is None else self.probability[rows],
        )

    @property
    def targets(self) -> Floats:
        """Each row's distance from its arm's mean, over the arm's share, with the arm's sign."""
        scores = self.response.targets.copy()
        for arm, sign in (self.is_treated, 1), (~self.is_treated, -1):
            if arm.any():
                scores[arm] = sign * (scores[arm] - scores[arm].mean(axis=0)) / arm.mean()
        return scores

    @property
    def target_labels(self) -> tuple[str | float, ...]:
        return self.response.target_labels

    @property
    def horizons(self) -> tuple[float, ...]:
        return self.response.horizons

    @property
    def recorded(self) -> list[Floats]:
        return [*self.response.recorded, self.is_treated.astype(float)]

    @property
    def summary(self) -> Floats:
        return self.targets[:, -1]

    @property
    def balanced(self) -> Integers:
        return self.is_treated.astype(int)

    @property
    def description(self) -> OutcomeDescription:
        return replace(self.response.description, type="effect", treatment=self.treatment)

    def possible(self, means: Floats) -> Floats:
        if self.response.type == "continuous":
            return means
        most = np.array(self.horizons if self.response.type == "restricted_mean" else 1)
        return np.clip(means, -most, most, dtype=means.dtype)

    def frame(self, means: Floats, index: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(means, index, list(self.target_labels or ["effect"]))

    def few_events(self, weights: Floats) -> Notice | None:
        return self.response.few_events(weights)


def response_of(outcome: Outcome) -> Outcome:
    """What was measured on each row."""
    return outcome.response if isinstance(outcome, Effect) else outcome


def read_effect(
    y: TreatmentEffect, response: Outcome, sources: Mapping[str, Source], used: Booleans
) -> tuple[Effect, list[Notice]]:
    if response.type not in _RESPONSES:
        kind = "a count" if response.type == "count" else f"{len(response.classes)} classes"
        raise InputError(
            f"A treatment's effect is on a number, two classes or a time to an event, and "
            f"{response.name!r} is {kind}. Recode it as two classes, or read it as a number "
            f"({argument('outcome_type', 'continuous')})."
        )
    source = sources["treatment"]
    codes, arms = _read_arms(source.series[used], source.name)
    treated, is_sure = _treated_among(arms, y.treated, source.name)
    is_treated, column = codes == treated, sources.get("probability")
    known = float(y.probability) if isinstance(y.probability, Real) else None
    probability = None if known is None else np.full(len(codes), known)
    if column is not None:
        probability = _read_probability(column.series[used], column.name)
    treatment = TreatmentDescription(
        source.name,
        arms[treated],
        arms[1 - treated],
        int(is_treated.sum()),
        response.type,
        known,
        column and column.name,
    )
    effect = Effect(
        response.name,
        "effect",
        response.values,
        response=response,
        is_treated=is_treated,
        probability=probability,
        treatment=treatment,
    )
    notice = Notice.of(Cause.TREATED_ARM, [source.name], arm=arms[treated])
    return effect, [] if is_sure else [notice]


def _read_arms(series: pd.Series, name: str) -> tuple[Integers, tuple[str, ...]]:
    what = f"The treatment {name!r}"
    labels = read_levels(series, what)
    if (missing := labels.codes < 0).any():
        raise InputError(
            f"{what} is missing in {rows(series.index[missing])}. Give each row its arm, or remove "
            "those rows."
        )
    seen, codes = np.unique(labels.codes, return_inverse=True)
    arms = tuple(labels.names[seen])
    if len(arms) != 2:
        advice = "Keep the rows of two, or merge arms." if len(arms) > 2 else "Add the other arm."
        raise InputError(
            f"{what} has {counted(len(arms), 'arm')}: {quoted(arms)}. An effect compares two arms. "
            f"{advice}"
        )
    return codes, arms


def _treated_among(arms: tuple[str, ...], given: Any, name: str) -> tuple[int, bool]:
    """Its place, and whether the user or the arms' names left no doubt."""
    if given is not None:
        (place,) = positions_among(arms, [str(given)])
        if place < 0:
            raise InputError(
                f"{argument('treated')} must be one of the arms of {name!r}, {quoted(arms)}, not "
                f"{given!r}."
            )
        return int(place), True
    first, second = (bool(_CONTROL.fullmatch(one.replace("_", " "))) for one in arms)
    return int(first or not second), first != second


def _read_probability(series: pd.Series, name: str) -> Floats:
    what = f"The probability {name!r}"
    values = read_numbers(series, what, "choose another column").values.astype(float)
    if (flawed := ~((values >= 0) & (values <= 1))).any():
        raise InputError(
            f"{what} is missing or not between 0 and 1 in {rows(series.index[flawed])}. Give each "
            "row its chance of the treatment, such as 0.5."
        )
    if (certain := np.isin(values, (0, 1))).any():
        raise InputError(
            f"{what} is 0 or 1 in {rows(series.index[certain])}, which had no chance of one arm. "
            "Without such overlap their effect cannot be known, so leave those rows out."
        )
    return values
