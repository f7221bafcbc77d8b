"""From a fold's training rows to a fitted network: screen, fill, train and correct."""

from collections.abc import Callable
from dataclasses import replace

import jax
import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.encoding import Encoded, Role, complete
from leftout.data.splits import assign_folds
from leftout.errors import TrainingError
from leftout.learners.network.correction import Corrector, without_stray_member
from leftout.learners.network.examples import Examples
from leftout.learners.network.fills import Basis, fit_mask_fills
from leftout.learners.network.fitted import FittedNetwork
from leftout.learners.network.inputs import Inputs, Mask
from leftout.learners.network.plain import CROSS_VALIDATION_FOLDS, fit_plain
from leftout.learners.network.problem import Ensemble, Problem
from leftout.learners.network.settings import Settings
from leftout.learners.network.shortcuts import find_shortcuts, screen
from leftout.learners.network.training import Fitting, errors, mean_squares
from leftout.learners.network.tuning import tune
from leftout.learners.task import Task
from leftout.regression.stepwise import Response

_TUNING_PARTS = 6
_FULL_SHARE = 0.4
_ROWS_TO_COMPARE = 128
_CLEARLY_CLOSER = 0.95
_SAMPLE_CELLS = 2**20
_MOST_INPUTS_FOR_CELL_FILL = 256
# A loss this many times that of a constant is no poor fit but a failed one.
_DIVERGED = 25


def fit_network(
    task: Task, rows: Integers, settings: Settings, seed: int, report: Callable[[float], None]
) -> Fitting[FittedNetwork]:
    """Fit on `rows` alone. With `task.masks` None, the network learns random masks."""
    rng = np.random.default_rng(seed)
    n_parts = _TUNING_PARTS if settings.tuned else CROSS_VALIDATION_FOLDS
    parts = assign_folds(task.strata(rows), task.clusters_of(rows), n_parts, rng)
    centre, scale = _location(task, rows)
    # Outcomes outside the training rows are not even copied.
    targets = np.zeros(task.targets.shape, dtype=np.float32)
    targets[rows] = (task.targets[rows] - centre) / scale
    task = replace(task, targets=targets)

    kept = np.arange(len(task.design.owner))
    if settings.missing_bit == "shared":
        kept = kept[task.design.role != Role.NOT_MEASURED]
    if not settings.tuned:
        kept = kept[task.design.role[kept] != Role.NORMAL_SCORE]
    searched = _sample(rows[parts != 0], len(kept), rng)
    room = int(np.clip(task.design.n_rows // 8, 128, 2048))
    if settings.tuned and len(kept) > room:
        kept = kept[
            screen(task.design.completed(searched)[:, kept], _responses(task, searched), room)
        ]
    design = _view(task.design, kept)

    sample = _sample(rows, len(kept), rng)
    training = task.design.values[sample].take(kept, axis=1)
    fill_cells = task.masks is None or bool(np.isnan(training).any())
    inputs = Inputs.fit(
        design, training, settings.fill, fill_cells and len(kept) <= _MOST_INPUTS_FOR_CELL_FILL
    )
    if settings.tuned:
        values = _filled(inputs, inputs.clip(task.design.values[searched][:, kept]))
        slots = 16 if task.design.n_rows < 5000 else 32
        inputs = replace(
            inputs, shortcuts=find_shortcuts(values, _responses(task, searched), slots)
        )

    hidden, position = _distinct_masks(task.masks, design.owner)
    masks = [Mask(one) for one in hidden]
    conditional = settings.fill == "conditional" and len(masks) > 1
    if conditional:
        basis = Basis(_filled(inputs, training))
        masks[1:] = map(Mask, hidden[1:], fit_mask_fills(basis, hidden[1:]))
    examples = Examples(
        task.design.values,
        kept,
        targets,
        task.weights,
        inputs,
        None if task.masks is None else masks,
        1 / len(masks) if settings.tasks == "uniform" and task.masks is not None else _FULL_SHARE,
    )
    link = {"continuous": "identity", "binary": "logit", "multiclass": "softmax"}[task.outcome_type]
    problem = Problem(examples, rows, parts, link, settings, rng, report)
    ensemble = yield from (tune(problem) if settings.tuned else fit_plain(problem))
    noise = _require_convergence(ensemble, examples.make(sample[:2048], rng)[0])
    network = FittedNetwork(kept, inputs, ensemble, masks, position, centre, scale)
    if conditional:
        if np.isnan(training).any():
            # Cells filled under the full task carry traces of the columns that a mask hides.
            basis = Basis(complete(training, design.normal_range))
        network = _silence_idle_masks(network, training[:_ROWS_TO_COMPARE])
        network = _correct(network, basis, training, _responses(task, sample), noise)
    return network


def _silence_idle_masks(network: FittedNetwork, values: Floats) -> FittedNetwork:
    """Leave a mask's bits off where that brings its prediction closer to the full one.

    The reduced mean is the closest function of the visible inputs, so the choice is sound. For a
    useless group the bits only add noise, which the test of zero would take for an effect.
    """
    masks = list(network.masks)
    both = [*masks, *(replace(mask, announced=False) for mask in masks)]
    means = np.array(list(network.raw_means(values, both)))
    announced, silent = np.square(means - means[0]).sum(axis=(1, 2)).reshape(2, -1)
    for position in np.flatnonzero(silent < _CLEARLY_CLOSER * announced):
        masks[position] = both[len(masks) + position]
    return replace(network, masks=masks)


def _correct(
    network: FittedNetwork, basis: Basis, values: Floats, responses: list[Response], noise: float
) -> FittedNetwork:
    masks, members = list(network.masks), network.member_means(values, network.masks)
    full = network.average(masks[0], next(members))
    correctors = [
        Corrector(basis, replace(response, target=target), noise)
        for response, target in zip(responses, full.T, strict=True)
    ]
    for position, each in enumerate(members, start=1):
        shares = without_stray_member(network.ensemble.shares, each, full, responses[0].weights)
        masks[position] = replace(masks[position], shares=shares)
        reduced = network.average(masks[position], each)
        for output, corrector in enumerate(correctors):
            if correction := corrector(masks[position].hidden, reduced[:, output]):
                network.corrections[position, output] = correction
    return replace(network, masks=masks)


def _location(task: Task, rows: Integers) -> tuple[float, float]:
    if task.outcome_type != "continuous":
        return 0.0, 1.0
    return float(task.targets[rows].mean()), float(task.targets[rows].std()) or 1.0


def _sample(rows: Integers, n_inputs: int, rng: np.random.Generator) -> Integers:
    """Rows for the regressions around the network, which need fewer than the network does."""
    return rng.permutation(rows)[: int(np.clip(_SAMPLE_CELLS // n_inputs, 4000, 30_000))]


def _responses(task: Task, rows: Integers) -> list[Response]:
    weights = task.weights[rows] / task.weights[rows].mean()
    logistic = task.outcome_type != "continuous"
    return [Response(y, logistic, weights, task.clusters_of(rows)) for y in task.targets[rows].T]


def _view(design: Encoded, kept: Integers) -> Encoded:
    """The description of the kept inputs, without a copy of the rows."""
    return replace(design, values=design.values[:0]).only(kept)


def _filled(inputs: Inputs, values: Floats) -> Floats:
    count = values.shape[1]
    middle = np.where(np.isnan(values), inputs.normal_range.mean(axis=1), values)
    return np.asfortranarray(inputs(middle, Mask(np.zeros(count, dtype=bool)))[:, :count])


def _distinct_masks(masks: Booleans | None, owner: Integers) -> tuple[Booleans, Integers]:
    """The distinct masks on the inputs, the full task first, and where each given one went."""
    full = np.zeros((1, len(owner)), dtype=bool)
    asked = full if masks is None else masks[:, owner]
    hidden, position = np.unique(np.vstack([full, asked]), axis=0, return_inverse=True)
    return hidden, position.ravel()[1:]


def _require_convergence(ensemble: Ensemble, examples: Floats) -> float:
    """Return the training error, unless training blew up."""
    losses = mean_squares(errors(ensemble.members, examples))
    leaves = jax.tree.leaves([member.weights for member in ensemble.members])
    # A few heavy rows or outliers can make even a constant's loss large.
    constant = np.average(np.square(examples[:, -2]), weights=examples[:, -1])
    if losses.max() > _DIVERGED * max(1, constant) or not all(
        np.isfinite(leaf).all() for leaf in leaves
    ):
        raise TrainingError(
            "Training diverged. Lower learning_rate (--learning-rate), or leave it out."
        )
    return float(losses.min())
