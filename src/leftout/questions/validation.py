"""How the fitted models do on new rows, beside how they did on their own held-out ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from leftout.arguments import argument
from leftout.arrays import Floats
from leftout.data.sample import Subgroups
from leftout.errors import InputError
from leftout.estimand.measure import Measure
from leftout.estimand.measures import measure_for
from leftout.estimand.population import Population
from leftout.estimand.question import question_about
from leftout.estimand.rankings import Concordance
from leftout.estimand.request import subgroups_of
from leftout.inference.censoring_weights import kaplan_meier_weighted
from leftout.inference.estimates import Estimates
from leftout.inference.fixed_models import fixed_estimates
from leftout.inference.shift import distributions_of, shifted_columns
from leftout.learners.workers import Workers
from leftout.notices import Cause, Notice
from leftout.questions.new_rows import NewCohort
from leftout.questions.performance import performance_of
from leftout.questions.record import diagnostics_of, subgroup_rows
from leftout.questions.trained import Groups, Trained
from leftout.results.annotations import Annotations
from leftout.results.performance import Performance
from leftout.results.validation import Validation


@dataclass(frozen=True)
class Validating:
    new: NewCohort
    groups: Groups
    measure: str
    subgroups: Subgroups | None

    @classmethod
    def read(
        cls,
        trained: Trained,
        groups: Groups,
        X: Any,
        y: Any,
        measure: str,
        by: Any = None,
        **design: Any,
    ) -> "Validating":
        """Read the new rows, and refuse wrong arguments, without training."""
        chosen, groups = (
            measure_for(measure, trained.sample.outcome.type),
            present_groups(trained, groups),
        )
        new = NewCohort.read(trained, X, y, chosen, len(groups), **design)
        return cls(
            new,
            groups,
            measure,
            None if by is None or by is False else subgroups_of(new.sample, by),
        )

    def validation(self) -> Validation:
        new, trained, subgroups = self.new, self.new.trained, self.subgroups
        internal = trained.internal(self.groups, self.measure, new.outputs)
        with trained.working() as workers:
            estimates = self._estimates(self.groups, workers)
            annotations = self._sets_like(internal.annotations, workers.part(0))
            performances = internal.performance, *self._performances(workers.part(0))
        absent, adjusted_for = trained.absent_names, internal.diagnostics.record.adjusted_for
        settings = internal.diagnostics.settings | {
            "adjusted_for": [name for name in adjusted_for if name not in absent],
            "kind": "validation",
            "batched_terms": 0,
            "variation": None,
            "by": subgroups and subgroups.name,
            "subgroup_rows": subgroup_rows(subgroups),
        }
        notices = new.notices + [Notice.of(Cause.VALIDATED_WITHOUT, absent)] * bool(absent)
        predictiveness = performances[1].predictiveness.estimate
        shifts = shifted_columns(
            trained.distributions(),
            distributions_of(new.recorded, new.sample.design),
            trained.settings.validation,
        )
        return Validation(
            estimates,
            diagnostics_of(new.sample, subgroups, self.measure, predictiveness, settings, notices),
            annotations,
            internal=internal.estimates,
            internal_annotations=internal.annotations,
            internal_diagnostics=internal.diagnostics,
            performances=performances,
            shifts=tuple(one for one in shifts if one.column not in absent),
        )

    @property
    def _measure(self) -> Measure:
        return measure_for(self.measure, self.new.sample.outcome.type)

    @property
    def _within(self) -> dict[str, Population]:
        if (subgroups := self.subgroups) is None:
            return {}
        each = enumerate(subgroups.labels)
        return {label: self.new.population.within(subgroups.codes == code) for code, label in each}

    def _estimates(self, groups: Groups, workers: Workers) -> Estimates:
        new, outcome = self.new, self.new.sample.outcome
        question = question_about(new.sample, groups, "conditional", self.measure, new.trained.seed)
        means, horizons = (
            new.predicted(question.masks, workers),
            () if outcome.classes else outcome.target_labels,
        )
        return fixed_estimates(
            list(groups), question, new.population, means, horizons, self._within
        )

    def _sets_like(self, internal: Annotations, workers: Workers) -> Annotations:
        """Redundant columns would each look worthless here too, so their sets are measured."""
        if (with_sets := internal.with_sets) is None:
            return Annotations()
        estimates = self._estimates(groups_of_sets(self.new.trained, with_sets), workers)
        return Annotations(
            sets=internal.sets, with_sets=replace(estimates, columns=with_sets.columns)
        )

    def _performances(self, workers: Workers) -> Iterator[Performance]:
        """The fit, for survival Cox's model, and then the fit in each subgroup."""
        new, absent = self.new, self.new.trained.absent
        full, follow_up = (
            new.predicted(absent[None], workers)[0].astype(float),
            new.sample.outcome.follow_up,
        )
        models = {"fit": full}
        if follow_up is not None:
            models["Cox"] = new.trained.cox().in_full(new.inputs)[:, new.outputs].astype(float)
        for name, means in models.items():
            performance = self._performance(name, new.population, means)
            has_weights = follow_up and follow_up.entry is None and follow_up.lost.any()
            if follow_up and has_weights and not isinstance(self._measure, Concordance):
                usual = kaplan_meier_weighted(self._measure, follow_up, new.sample.design, means)
                performance = replace(performance, kaplan_meier_weighted=usual)
            yield performance
        for label, population in self._within.items():
            yield replace(self._performance("fit", population, full), subgroup=label)

    def _performance(self, model: str, population: Population, means: Floats) -> Performance:
        trained, evaluated = self.new.trained, self._measure.evaluate(population, means)
        every = trained.sample.outcome.target_labels
        labels = [every[at] for at in self.new.outputs if every]
        return performance_of(trained, model, "new", population, labels, means, evaluated)


def present_groups(trained: Trained, groups: Groups) -> Groups:
    """Those that have a column which the predictions use."""
    if not (
        present := {
            name: own for name, own in groups.items() if not trained.absent[list(own)].all()
        }
    ):
        raise InputError(
            f"No term is left to judge, since all are in {argument('without')}. Leave fewer "
            f"columns out, or name other terms ({argument('groups')})."
        )
    return present


def groups_of_sets(trained: Trained, with_sets: Estimates) -> Groups:
    position = {column.name: at for at, column in enumerate(trained.sample.columns)}
    each = zip(with_sets.terms, with_sets.columns, strict=True)
    return {term: tuple(position[name] for name in own) for term, own in each}
