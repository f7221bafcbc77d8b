"""The populations in which every term is measured: overall, in subgroups, for single targets."""

from dataclasses import dataclass

import numpy as np

from leftout.arguments import argument
from leftout.arrays import Floats
from leftout.data.outcomes.outcome import Outcome
from leftout.errors import InputError
from leftout.estimand.population import Population
from leftout.estimand.request import Request
from leftout.learners.crossfit import CrossFit


@dataclass(frozen=True)
class Part:
    """What one family of a table's rows is measured on."""

    fit: CrossFit
    population: Population
    outputs: slice
    """Those of the fit's outputs that the population's targets are."""


@dataclass(frozen=True)
class Families:
    parts: list[Part]
    """In the order of `Estimates.families`."""
    subgroups: tuple[str, ...] = ()
    targets: tuple[str | float, ...] = ()
    target_kind: str = ""


def families_of(fit: CrossFit, request: Request, by_class: bool = False) -> Families:
    """Horizons always have rows of their own, and classes or cut points when they are asked for."""
    outcome, subgroups = fit.sample.outcome, request.subgroups
    if by_class and not outcome.classes:
        raise InputError(
            f"by_class needs an outcome with classes, and {outcome.name!r} has none. If its "
            f"numbers are classes, declare them ({argument('outcome_type')}) to be "
            "'multiclass' or 'ordinal'."
        )
    targets = _target_outputs(outcome) if by_class or not outcome.classes else {}
    wholes = [(fit, fit.population, "")]
    if subgroups is not None:
        knowing = fit.knowing(subgroups)
        wholes += [
            (knowing, knowing.population.within(subgroups.codes == code), label)
            for code, label in enumerate(subgroups.labels)
        ]
    parts = []
    for own_fit, population, subgroup in wholes:
        parts.append(Part(own_fit, population, slice(None)))
        for label, outputs in targets.items():
            _require_variation(
                outcome.targets[population.design.weights > 0, outputs], label, subgroup
            )
            parts.append(Part(own_fit, population.of_outputs(outputs), outputs))
    return Families(
        parts,
        subgroups.labels if subgroups else (),
        tuple(targets),
        outcome.target_kind.column if targets else "",
    )


def _target_outputs(outcome: Outcome) -> dict[str | float, slice]:
    """With two classes, only the event has rows: the other class would repeat them."""
    if outcome.classes and (event := outcome.description.event) is not None:
        return {event: slice(0, 1)}
    return {label: slice(at, at + 1) for at, label in enumerate(outcome.target_labels)}


def _require_variation(target: Floats, label: str | float, subgroup: str) -> None:
    if np.ptp(target):
        return
    place = f" of subgroup {subgroup!r}" * bool(subgroup)
    if isinstance(label, str):
        found = f"Class {label!r} holds all rows{place} or none"
        advice = f"Merge classes, or ask without {argument('by_class', True)}"
    else:
        found, advice = f"No row{place} has an event by {label:g}", "Leave that horizon out"
    raise InputError(f"{found}, so there is nothing to predict there. {advice}.")
