"""The folds' models without their rows, and with all that a validation elsewhere will need."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import compress, product

import numpy as np

from leftout.arguments import argument
from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.encoding import Encoded
from leftout.data.columns.spellings import as_text
from leftout.data.design.copies import digest_of
from leftout.data.outline import Outline
from leftout.data.phrases import quoted
from leftout.data.sample import Sample
from leftout.data.schema import NewRows
from leftout.errors import InputError
from leftout.estimand.request import Request
from leftout.inference.shift import Distributions
from leftout.learners.corrections import Reduced
from leftout.learners.crossfit import CrossFit
from leftout.learners.fitted import Fitted
from leftout.learners.projection import Projected
from leftout.learners.splits import Split
from leftout.learners.training import Training
from leftout.learners.workers import Workers, working
from leftout.questions.batches import leading_columns
from leftout.questions.trained import Groups, Internal, Trained, TrainedFit
from leftout.questions.validation import groups_of_sets, present_groups
from leftout.results.text.formatting import listed
from leftout.results.variation import Variation
from leftout.settings import Settings

_MOST_TERMS = 30
"""Each term, and each column in which a new row may have a gap, takes a projection of its own."""
_MEASURES = {
    "risk": ("r2", "brier", "auc", "c_index"),
    "binary": ("r2", "brier", "auc"),
    "effect": ("mse",),
}


@dataclass
class Portable(Trained):
    outline: Outline
    absent: Booleans
    offset: float
    seed: int
    folds: list[Reduced]
    groups: dict[str, tuple[int, ...]]
    internals: dict[tuple[str, int], Internal]
    """By their measure and their number of outputs."""
    cox_model: Fitted | None
    columns: Distributions
    digest: str
    settings: Settings = field(default_factory=Settings)

    def __post_init__(self) -> None:
        self.sample = self.outline.as_sample()

    @classmethod
    def of(cls, fit: CrossFit, request: Request, absent: Booleans) -> "Portable":
        require_portable(fit, absent)
        trained, outcome = TrainedFit(fit, absent), fit.sample.outcome
        groups, n_outputs = (
            dict(present_groups(trained, _terms(fit, request, absent))),
            outcome.targets.shape[1],
        )
        counts = range(1, n_outputs + 1) if outcome.horizons else [n_outputs]
        internals = {
            (measure, count): trained.internal(groups, measure, np.arange(count))
            for measure, count in product(_MEASURES.get(outcome.type, ("r2",)), counts)
        }
        hidden = [(), *groups.values(), *((at,) for at in _columns_with_masks(fit))]
        for one in internals.values():
            sets = one.annotations.with_sets
            hidden += groups_of_sets(trained, sets).values() if sets else ()
        masks = np.unique([absent | np.isin(np.arange(len(absent)), own) for own in hidden], axis=0)
        with fit.working() as workers:
            folds = fit.by_split(_reduced, [masks] * len(fit.partition.splits), workers)
        cox = trained.cox() if outcome.follow_up else None
        outline, distributions = Outline.of(fit.sample), trained.distributions()
        return cls(
            outline,
            absent,
            trained.offset,
            trained.seed,
            folds,
            groups,
            internals,
            cox,
            distributions,
            _digest(fit.sample, absent),
        )

    def working(self) -> AbstractContextManager[Workers]:
        return working(None, None)

    def predict(self, rows: Encoded, masks: Booleans, workers: Workers) -> Floats:
        if (lacking := self._lacks(masks)).any():
            raise self._refusal(masks[lacking][0], "some of the new rows")
        each = workers.here(lambda fold: fold.predict(rows, masks), self.folds)
        return np.mean([self.sample.outcome.possible(one) for one in each], axis=0, dtype=float)

    def require_servable(self, new: NewRows) -> None:
        patterns, place = np.unique(new.unknown | self.absent, axis=0, return_inverse=True)
        if (lacking := self._lacks(patterns)[place]).any():
            labels = [as_text(one) for one in new.table.index[lacking]]
            rows = f"row{'s' * (len(labels) > 1)} {listed(labels, most=5)}"
            raise self._refusal(patterns[place[lacking.argmax()]], rows)

    def internal(self, groups: Groups, measure: str, outputs: Integers) -> Internal:
        if outputs[-1] >= len(outputs):
            raise InputError(
                "A saved model is judged at all its horizons up to some one. Add the earlier ones."
            )
        if (found := self.internals.get((measure, len(outputs)))) is None:
            held = list(dict.fromkeys(name for name, _ in self.internals))
            raise InputError(f"This model can be judged by {quoted(held)}, and not by {measure!r}.")
        return found

    def were_trained_on(self, sample: Sample) -> bool:
        return _digest(sample, self.absent) == self.digest

    def variation(self) -> Variation | None:
        return next(iter(self.internals.values())).diagnostics.record.variation

    def cox(self) -> Fitted:
        assert self.cox_model is not None
        return self.cox_model

    def distributions(self) -> Distributions:
        return self.columns

    def _lacks(self, masks: Booleans) -> Booleans:
        known = {one.tobytes() for one in self.folds[0].masks}
        return np.array([mask.tobytes() not in known for mask in masks], dtype=bool)

    def _refusal(self, mask: Booleans, rows: str) -> InputError:
        names = list(compress((one.name for one in self.sample.columns), mask & ~self.absent))
        return InputError(
            f"A saved model cannot predict {rows}, where gaps or levels that the fit never saw "
            f"would have it do without {quoted(names)} together. Fill in those cells, leave out "
            "such rows, or ask the model's authors for one that does not need the columns."
        )


def require_portable(fit: CrossFit, absent: Booleans) -> None:
    learner = fit.plan.learner
    if learner._refits or not learner._takes_any_mask:
        raise InputError(
            "This fit cannot be saved as a model, because its learner is trained anew for each set "
            "of columns, which needs the rows, and an estimator of your own could only be pickled. "
            f"Use the default learner, by omitting {argument('learner')}."
        )
    if absent.all():
        raise InputError(f"No column is left to predict from. Name fewer in {argument('without')}.")


def _digest(sample: Sample, absent: Booleans) -> str:
    present = [one.values for one in compress(sample.columns, ~absent)]
    return digest_of([*present, *sample.outcome.recorded])


def _columns_with_masks(fit: CrossFit) -> list[int]:
    every = list(range(len(fit.sample.columns)))
    return (
        every if len(every) <= _MOST_TERMS else leading_columns(fit, every)[:_MOST_TERMS].tolist()
    )


def _terms(fit: CrossFit, request: Request, absent: Booleans) -> Groups:
    """The fit's own if they are few, and otherwise its leading columns."""
    is_left = any(not absent[list(own)].all() for own in request.groups.values())
    if is_left and len(request.groups) <= _MOST_TERMS:
        return request.groups
    return {fit.sample.columns[at].name: (at,) for at in _columns_with_masks(fit)}


def _reduced(
    model: Fitted, table: Training, split: Split, rows: Integers, masks: Booleans
) -> Reduced:
    assert isinstance(model, Projected)
    return model.reduced(masks)
