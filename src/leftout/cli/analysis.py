"""One fit of a study, and the questions that the flags ask of it."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

import pandas as pd

from leftout.api.analysis import untrained
from leftout.api.fit import Fit
from leftout.api.model import Model
from leftout.arrays import Booleans
from leftout.caching import cached_property
from leftout.cli.dask import on_cluster
from leftout.cli.groups import costs_from_flags, per_from_flags, references_from_flags
from leftout.cli.learners import make_learner
from leftout.cli.options import AnalysisFlags, NetworkFlags, QuestionFlags
from leftout.cli.study import Study, read_new_rows
from leftout.cli.terminal import tell
from leftout.data.checks.limits import require_group_count
from leftout.data.columns.patterns import expand, split_list
from leftout.errors import InputError, ReliabilityWarning
from leftout.estimand.measures import measure_for, measure_name
from leftout.estimand.question import question_about
from leftout.questions.added_value import AddingValue
from leftout.questions.effects import check_effects
from leftout.questions.gaps import columns_with_gaps
from leftout.questions.limits import require_narrow
from leftout.questions.models import Portable, require_portable
from leftout.questions.prediction import mask_of
from leftout.questions.selection import check_selection
from leftout.questions.trained import TrainedFit
from leftout.questions.validation import Validating
from leftout.results.answer import Answer
from leftout.results.selection import check_tolerance

Question = Callable[[], Answer]


@dataclass
class Analysis:
    """Nothing is trained before `answers`, and all that can be refused by then is refused."""

    study: Study
    flags: AnalysisFlags
    asked: QuestionFlags
    network: NetworkFlags

    def __post_init__(self) -> None:
        flags = self.flags
        self._models, self.request = untrained(
            self.study.table,
            self.study.y,
            **self.study.arguments,
            learner=make_learner(flags.learner, self.network, flags.seed),
            repeats=flags.repeats,
            random_state=flags.seed,
            n_jobs=flags.jobs,
            progress=flags.progress,
        )
        self.sample, self._fit = self._models.sample, Fit(self._models, self.request)
        self.measure = measure_name(flags.measure, self.sample.outcome.type)

    def questions(self) -> dict[str, Question]:
        """The importance, under no name, among the other questions, all ready to be asked."""
        checked: dict[str, Callable[[], Question]] = {
            "hierarchy": self._hierarchy,
            "interactions": self._interactions,
            "effects": self._effects,
            "added-value": partial(self._added_value, on_new_rows=False),
            "missingness": self._missingness,
            "selection": self._selection,
            "validation": self._validation,
            "added-value-validation": partial(self._added_value, on_new_rows=True),
        }
        if self.asked.model:
            require_portable(self._models, self._absent)
        first = (
            {"heterogeneity": self._fit.heterogeneity}
            if self.sample.outcome.type == "effect"
            else {}
        )
        return {
            **first,
            "": self._importance(),
            **{name: checked[name]() for name in self.asked.names},
        }

    def answers(self, questions: dict[str, Question]) -> Iterator[tuple[str, Answer]]:
        """One at a time, so that a later failure does not cost the earlier answers."""
        scheduler = self.flags.scheduler
        with nullcontext() if scheduler is None else on_cluster(scheduler):
            for name, question in questions.items():
                # The warnings are in the answer's diagnostics, and are printed from there.
                with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
                    answer = question()
                yield name, answer

    def save_model(self) -> None:
        if (path := self.asked.model) is None:
            return
        scheduler = self.flags.scheduler
        with nullcontext() if scheduler is None else on_cluster(scheduler):
            Model(Portable.of(self._models, self.request, self._absent)).save(path)
        tell(f"Wrote {path}")

    def _importance(self) -> Question:
        kind, measure, by_class = self.flags.kind, self.measure, self.asked.by_class
        measure_for(measure, self.sample.outcome.type)
        if kind == "shapley":
            question_about(self.sample, self.request.groups, kind, measure, self.flags.seed)
        if by_class and len(self.sample.outcome.classes) < 2:
            raise InputError("--by-class needs an outcome with classes. See --outcome-type.")
        return partial(self._fit.importance, kind=kind, measure=measure, by_class=by_class)

    def _hierarchy(self) -> Question:
        require_narrow(self._models, "A hierarchy", "Leave out --hierarchy")
        subgroups = self.request.subgroups
        n_nodes = 2 * len(self.sample.columns) - 1
        require_group_count(n_nodes, len(subgroups.labels) if subgroups else 0)
        return partial(self._fit.hierarchy, measure=self.measure)

    def _interactions(self) -> Question:
        if len(self.sample.columns) < 2:
            raise InputError("--interactions needs two columns, and there is one. Leave it out.")
        require_narrow(self._models, "The leading pairs", "Leave out --interactions")
        return partial(self._fit.interactions, measure=self.measure)

    def _effects(self) -> Question:
        require_narrow(self._models, "The effects of all columns", "Leave out --effects")
        scale, per = self.asked.scale or "difference", per_from_flags(self.asked.per)
        reference = references_from_flags(self.asked.reference, list(self.sample.table.columns))
        check_effects(self._models, None, scale, per, reference)
        return partial(self._fit.effects, scale=scale, per=per, reference=reference)

    def _added_value(self, *, on_new_rows: bool) -> Question:
        thresholds, new_rows = (
            self.asked.risk_threshold or None,
            self._new_rows if on_new_rows else None,
        )
        return AddingValue.read(self._models, self.request, thresholds, new_rows).added_value

    def _missingness(self) -> Question:
        if not columns_with_gaps(self._models):
            raise InputError(
                "--missingness needs a column with missing cells and no normal range, and there is "
                "none. Leave it out, or give the code for missing with --na."
            )
        return partial(self._fit.missingness, measure=self.measure)

    def _selection(self) -> Question:
        costs = self.study.costs | costs_from_flags(self.asked.cost) or None
        measure, tolerance = self.measure, self.asked.tolerance
        check_selection(self._models, self.request, costs, measure)
        select = partial(self._fit.select, costs=costs, measure=measure)
        if tolerance is None:
            return select
        check_tolerance(tolerance)
        return lambda: select()._with_tolerance(tolerance)

    def _validation(self) -> Question:
        trained, by = TrainedFit(self._models, self._absent), self.asked.validate_by
        return Validating.read(
            trained, self.request.groups, self._new_rows, None, self.measure, by
        ).validation

    @cached_property
    def _new_rows(self) -> pd.DataFrame:
        assert self.asked.validate is not None
        further = [self.asked.validate_by] if self.asked.validate_by else []
        return read_new_rows(self.asked.validate, self.study.read_options, self.sample, further)

    @property
    def _absent(self) -> Booleans:
        names = list(self.sample.table.columns)
        parts = [part for entry in self.asked.without for part in split_list(entry, names)]
        return mask_of(self.sample, expand(parts, names, where="--without"))
