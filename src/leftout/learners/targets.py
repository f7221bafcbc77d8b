"""From a sample to the table that learners train on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leftout.arrays import Booleans, Floats
from leftout.data.columns.encoding import Encoded
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.follow_up import FollowUp
from leftout.data.outcomes.links import Link
from leftout.data.outcomes.outcome import Outcome
from leftout.data.sample import Sample, Subgroups
from leftout.estimand.population import Population
from leftout.learners.censoring import censoring_effects, pseudo_outcomes
from leftout.learners.frames import training_inputs
from leftout.learners.plan import Plan
from leftout.learners.splits import Partition, partition
from leftout.learners.training import Training


def training_table(
    sample: Sample, groups: Sequence[Sequence[int]], subgroups: Subgroups | None, plan: Plan
) -> Training:
    """A reduced mean must know the subgroup even when the left-out columns define it."""
    inputs = training_inputs(sample, subgroups, with_frame=plan.learner._takes_frame)
    n_columns = len(sample.columns) + (subgroups is not None)
    expected = np.zeros((1 + len(groups), n_columns), dtype=bool)
    for mask, group in zip(expected[1:], groups, strict=True):
        mask[list(group)] = True
    table = _table_of(sample, inputs, expected, plan)
    mean = float(table.targets.mean())
    if sample.outcome.type == "continuous" and abs(mean) > 100 * table.targets.std():
        # Predictions are held in single precision, which such an offset would use up.
        return replace(table, targets=table.targets - mean, offset=mean)
    return table


def fold_targets(table: Training, plain: Partition) -> tuple[Partition, Population]:
    """The splits with any targets of their own, and the targets that predictions are judged on."""
    assert table.outcome is not None
    population = _population_of(table.outcome, table.targets, table.design)
    if (follow_up := _censored(table.outcome)) is None:
        return plain, population
    # Each row is judged on pseudo-outcomes from the hazard models that never saw it.
    judged, splits = np.zeros((3, *table.targets.shape)), []
    for split in plain.splits:
        pseudo = pseudo_outcomes(table, follow_up, split.training, split.seed)
        judged[:, split.held_out] += np.array(pseudo)[:, split.held_out] / len(plain.folds)
        splits.append(replace(split, targets=pseudo.first[split.training]))
    first, second, cumulative = judged
    censoring = censoring_effects(table, cumulative) if first.shape[1] > 1 else None
    population = replace(population, targets=first, excess=first**2 - second, censoring=censoring)
    return replace(plain, splits=splits), population


def new_population(new: Sample, inputs: Encoded, plan: Plan, offset: float) -> Population:
    """The targets of rows that a fit has not seen, less the `offset` of the fit's own table.

    Censoring may differ from the fit's, so its models are cross-fitted again, on these rows.
    """
    no_masks = np.zeros((1, len(new.columns)), dtype=bool)
    table = _table_of(new, inputs, no_masks, plan)
    if _censored(new.outcome) is None:
        return _population_of(new.outcome, table.targets - offset, new.design)
    plain = partition(table, plan.settings.censoring.folds_of_new_rows, 1, plan.seed, None)
    return fold_targets(table, plain)[1]


def _population_of(outcome: Outcome, targets: Floats, design: SamplingDesign) -> Population:
    follow_up = outcome.follow_up
    restricted_to = follow_up.horizons if follow_up and follow_up.target != "risk" else ()
    link = Link.LOGIT if outcome.type == "risk" else outcome.link
    return Population(targets, design, None, outcome.target_kind, restricted_to, link=link)


def _censored(outcome: Outcome) -> FollowUp | None:
    """The follow-up, if it leaves some row's outcome unknown."""
    follow_up = outcome.follow_up
    return follow_up if follow_up is not None and follow_up.lost.any() else None


def _table_of(sample: Sample, inputs: Encoded, expected: Booleans, plan: Plan) -> Training:
    outcome, design = sample.outcome, sample.design
    return Training(
        inputs,
        outcome.targets,
        outcome.link,
        design,
        expected,
        table_rows=len(design),
        settings=plan.settings,
        outcome=outcome,
    )
