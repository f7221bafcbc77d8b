"""From a sample to the table that learners train on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from leftout.arrays import Booleans, Floats
from leftout.data.columns.column import Column
from leftout.data.columns.encoding import Encoded
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.follow_up import FollowUp
from leftout.data.outcomes.outcome import Outcome
from leftout.data.outcomes.overlap import require_noise, require_overlap
from leftout.data.outcomes.treatment import Effect
from leftout.data.sample import Sample, Subgroups
from leftout.estimand.concordance import Incidence
from leftout.estimand.log_rank import LogRank
from leftout.estimand.population import Population, Untreated
from leftout.learners.frames import training_inputs
from leftout.learners.plan import Plan
from leftout.learners.pseudo_outcomes import FollowUpModel
from leftout.learners.splits import Censored, Partition, Split, partition
from leftout.learners.training import Training
from leftout.learners.treatment import EffectScores, Scores
from leftout.settings import Settings


def training_table(
    sample: Sample, groups: Sequence[Sequence[int]], subgroups: Subgroups | None, plan: Plan
) -> Training:
    """A reduced mean must know the subgroup even when the left-out columns define it."""
    inputs = training_inputs(sample, subgroups, with_frame=plan.learner._takes_frame)
    n_columns = len(sample.columns) + (subgroups is not None)
    expected = np.zeros((1 + len(groups), n_columns), dtype=bool)
    for mask, group in zip(expected[1:], groups, strict=True):
        mask[list(group)] = True
    table = _table_of(sample, inputs, expected, plan.settings)
    mean = float(table.targets.mean())
    if sample.outcome.type == "continuous" and abs(mean) > 100 * table.targets.std():
        # Predictions are held in single precision, which such an offset would use up.
        return replace(table, targets=table.targets - mean, offset=mean)
    return table


def fold_targets(
    table: Training,
    plain: Partition,
    columns: Sequence[Column],
    each: Callable[..., Iterable[Any]] = map,
) -> tuple[Partition, Population]:
    """The splits with any targets of their own, and the targets that predictions are judged on.

    `each` is like `map`.
    """
    assert table.outcome is not None
    population = _population_of(table.outcome, table.targets, table.design)
    if isinstance(table.outcome, Effect):
        return _effect_targets(table, table.outcome, plain, population, columns, each)
    if (follow_up := table.outcome.follow_up) is None:
        return plain, population
    ends = follow_up.step_ends(table.settings.hazards.time_steps)
    times = _times_of_events(follow_up, ends, table.settings.hazards.times_of_a_concordance)

    def of_a_split(split: Split) -> tuple[Split, list[Floats]]:
        model = FollowUpModel.fit(table, follow_up, ends, split.training, split.seed)
        pseudo = model.pseudo_outcomes(table, follow_up, times)
        censored = Censored(model.risks, ends, pseudo.first[split.training])
        judged = pseudo.first, pseudo.second, pseudo.incidence
        of_the_test = pseudo.events, pseudo.expected, pseudo.modelled, pseudo.slope
        own = replace(split, targets=pseudo.imputed[split.training], censored=censored)
        return own, [one[split.held_out] for one in (*judged, *of_the_test)]

    splits, parts = zip(*each(of_a_split, plain.splits), strict=True)
    # Each row is judged on pseudo-outcomes from the hazard models that never saw it.
    first, second, cumulative, counts, expected, modelled, slope = _by_row(plain, parts)
    events = np.unique(follow_up.time[follow_up.causes == follow_up.cause])
    is_one_time = np.bincount(np.searchsorted(times, events), minlength=len(times)) <= 1
    incidence = Incidence(cumulative, is_one_time, 1 + np.searchsorted(times, follow_up.horizons))
    horizons = None if follow_up.target == "risk" else np.array(follow_up.horizons)
    population = replace(population, incidence=incidence)
    if table.settings.hazards.tests_by_log_rank:
        log_rank = LogRank(counts, expected, modelled, slope, horizons)
        population = replace(population, log_rank=log_rank)
    if not follow_up.is_complete:
        population = replace(population, targets=first, excess=first**2 - second)
    return replace(plain, splits=list(splits)), population


def _effect_targets(
    table: Training,
    effect: Effect,
    plain: Partition,
    population: Population,
    columns: Sequence[Column],
    each: Callable[..., Iterable[Any]],
) -> tuple[Partition, Population]:
    training, held_out = zip(
        *each(EffectScores(table, effect).of_a_split, plain.splits), strict=True
    )
    judged = Scores(*_by_row(plain, held_out))
    require_noise(effect, judged.effect)
    if effect.probability is None:
        require_overlap(effect, judged.chance[:, 0], columns, table.design)
    is_weighted = table.settings.treatment.weighs_by_overlap and np.ptp(judged.precision) > 1e-9
    splits = [
        replace(split, targets=own.effect, precision=own.precision[:, 0] if is_weighted else None)
        for split, own in zip(plain.splits, training, strict=True)
    ]
    untreated = Untreated(judged.untreated, judged.baseline)
    precision = judged.precision[:, 0] if is_weighted else None
    population = replace(
        population, targets=judged.effect, untreated=untreated, precision=precision
    )
    return replace(plain, splits=splits), population


def _by_row(partition: Partition, parts: Sequence[Sequence[Floats]]) -> list[Floats]:
    """Some arrays of each split's held-out rows, joined and averaged over the repeats."""
    sums = [np.zeros((len(partition.folds[0]), one.shape[1]), one.dtype) for one in parts[0]]
    for split, part in zip(partition.splits, parts, strict=True):
        for total, own in zip(sums, part, strict=True):
            total[split.held_out] += own / len(partition.folds)
    return sums


def new_population(
    new: Sample, inputs: Encoded, settings: Settings, seed: int, offset: float
) -> Population:
    """The targets of rows that a fit has not seen, less the `offset` of the fit's own table.

    Censoring and treatment may differ from the fit's, so their models are cross-fitted again.
    """
    table = _table_of(new, inputs, np.zeros((1, len(new.columns)), dtype=bool), settings)
    if new.outcome.follow_up is None and not isinstance(new.outcome, Effect):
        return _population_of(new.outcome, table.targets - offset, new.design)
    folds = partition(table, settings.hazards.folds_of_new_rows, 1, seed, None)
    return fold_targets(table, folds, new.columns)[1]


def _times_of_events(follow_up: FollowUp, ends: Floats, count: int) -> Floats:
    """The horizons, and ends of steps between which equally many events lie."""
    steps = np.searchsorted(ends, follow_up.time[follow_up.causes == follow_up.cause])
    if len(np.unique(steps)) > count:
        steps = np.quantile(steps, np.arange(1, count + 1) / count, method="higher")
    return np.union1d(ends[steps], follow_up.horizons)


def _population_of(outcome: Outcome, targets: Floats, design: SamplingDesign) -> Population:
    return Population(targets, design, kind=outcome.target_kind, link=outcome.link)


def _table_of(sample: Sample, inputs: Encoded, expected: Booleans, settings: Settings) -> Training:
    outcome, design = sample.outcome, sample.design
    return Training(
        inputs,
        outcome.targets,
        outcome.link,
        design,
        expected,
        table_rows=len(design),
        settings=settings,
        outcome=outcome,
    )
