"""The measures by name, and which of them each kind of outcome has."""

from leftout.arguments import argument
from leftout.errors import InputError, require_choice
from leftout.estimand.losses import (
    Accuracy,
    BrierScore,
    CumulativeDeviance,
    Deviance,
    ExplainedEffect,
    OrderedAccuracy,
    PoissonDeviance,
    RSquared,
    SquaredError,
)
from leftout.estimand.measure import Measure
from leftout.estimand.rankings import AreaUnderCurve, AveragePrecision, Concordance

MEASURES: dict[str, Measure] = {
    "r2": RSquared(),
    "mse": SquaredError(),
    "brier": BrierScore(),
    "deviance": Deviance(),
    "auc": AreaUnderCurve(),
    "c_index": Concordance(),
    "accuracy": Accuracy(),
    "average_precision": AveragePrecision(),
}


def _named(*names: str) -> dict[str, Measure]:
    return {name: MEASURES[name] for name in names}


_FOR_NUMBERS = _named("r2", "mse")
_BY_OUTCOME: dict[str, tuple[str, dict[str, Measure]]] = {
    "continuous": ("continuous", _FOR_NUMBERS),
    "count": ("a count", _FOR_NUMBERS | {"deviance": PoissonDeviance()}),
    "risk": ("a risk by a horizon", _FOR_NUMBERS | _named("brier", "auc", "c_index")),
    "restricted_mean": ("a restricted mean", _FOR_NUMBERS),
    # The engine's own comparisons use R² on any targets.
    "effect": ("a treatment's effect", _FOR_NUMBERS | {"mse": ExplainedEffect()}),
    "ordinal": (
        "ordinal",
        # Its targets are cut points, so a measure of classes serves only if it is listed.
        _named("r2", "mse", "brier", "auc", "average_precision")
        | {"deviance": CumulativeDeviance(), "accuracy": OrderedAccuracy()},
    ),
}


class _Unstated(str):
    """A default that can be told from the same name, given on purpose."""


DEFAULT_MEASURE: str = _Unstated("r2")


def measure_name(asked: str | None, outcome_type: str) -> str:
    """That which the user asked for, or else the default."""
    if asked is None or isinstance(asked, _Unstated):
        return "mse" if outcome_type == "effect" else "r2"
    if outcome_type == "effect" and asked != "mse":
        raise InputError(
            f"A treatment's effect is judged by 'mse', and not by {asked!r}. No row shows its own "
            f"effect, so there is no total to take a share of. Leave out {argument('measure')}."
        )
    return asked


def as_recorded(name: str, outcome_type: str) -> Measure:
    """For a result's words, which an earlier release may have paired in other ways."""
    return _BY_OUTCOME.get(outcome_type, ("", MEASURES))[1].get(name, MEASURES[name])


def measure_for(name: str, outcome_type: str) -> Measure:
    require_choice("measure", name, MEASURES)
    kind, measures = _BY_OUTCOME.get(outcome_type, ("", MEASURES))
    if name == "c_index" and outcome_type != "risk":
        raise InputError(
            "The measure 'c_index' needs the risk of a time to an event as the outcome. For "
            "classes, use 'auc'."
        )
    if name not in measures:
        declare = f", or declare the classes ({argument('outcome_type', 'multiclass')})"
        raise InputError(
            f"The measure {name!r} needs an outcome with classes, and this one is {kind}. Use "
            f"{' or '.join(map(repr, measures))}{declare * (kind == 'continuous')}."
        )
    return measures[name]
