"""The two usual alternatives, against which a fit is checked."""

from dataclasses import dataclass

from sklearn.linear_model import LinearRegression, LogisticRegression

from leftout.learners.protocol import Fitted, Learner, Report, Training
from leftout.learners.refit import Refit
from leftout.learners.stack import fit_stack
from leftout.learners.trees import draft_trees


@dataclass(frozen=True)
class _Yardstick(Learner):
    trees: bool

    def _fit(self, training: Training, seed: int, report: Report) -> Fitted:
        if self.trees:
            return fit_stack([draft_trees], training, seed, report)
        linear = LogisticRegression(max_iter=1000) if training.has_classes else LinearRegression()
        return Refit(linear)._fit(training, seed, report)


YARDSTICKS = {"linear": _Yardstick(trees=False), "boosted trees": _Yardstick(trees=True)}
