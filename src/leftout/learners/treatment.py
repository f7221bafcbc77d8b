"""From arms and outcomes to scores whose conditional mean is the treatment's effect.

They are doubly robust: right if either the chance of the treatment or the outcome's mean in each
arm is (Robins, Rotnitzky and Zhao, 1994). Each fold has models of both, from its training rows.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leftout.arrays import Floats, Integers, slices
from leftout.data.columns.encoding import Encoded, InputKind
from leftout.data.outcomes.links import Link
from leftout.data.outcomes.overlap import least_chances
from leftout.data.outcomes.treatment import Effect
from leftout.learners.base_learners import base_learners
from leftout.learners.fitted import Fitted
from leftout.learners.network.options import NetworkOptions
from leftout.learners.pseudo_outcomes import FollowUpModel
from leftout.learners.splits import Split
from leftout.learners.stack import fit_stack
from leftout.learners.training import Training

_ROWS_AT_ONCE = 50_000


class Scores(NamedTuple):
    """Rows by outputs."""

    effect: Floats
    untreated: Floats
    """The same kind of score, for the outcome without the treatment."""
    baseline: Floats
    """The model of that outcome."""
    chance: Floats
    """Of the treatment, in one column, before it is kept from 0 and 1."""
    precision: Floats
    """What a score's variance is inversely proportional to, in one column."""


class EffectScores:
    def __init__(self, table: Training, effect: Effect) -> None:
        self._table, self._effect, response = table, effect, effect.response
        # Predictions are held in single precision, which a large mean would use up.
        self._centre = float(response.values.mean()) if response.type == "continuous" else 0.0
        self._responses = replace(
            table,
            inputs=_with_arm(table.inputs, effect.is_treated),
            targets=response.targets - self._centre,
            link=response.link,
            outcome=response,
        )

    def of_a_split(self, split: Split) -> tuple[Scores, Scores]:
        """Those of its training rows, and of its held-out rows.

        A flexible model has fitted the noise of its own rows, and would shrink their scores. So the
        training rows get the additive model alone.
        """
        observed, means = self._outcome_models(split)
        chances: tuple[Fitted | None, Fitted | None] = None, None
        if self._effect.probability is None:
            arms = self._effect.is_treated[:, None].astype(float)
            table = replace(self._table, targets=arms, link=Link.LOGIT, outcome=None)
            chances = _additive_and_stack(table, split)
        weights = self._table.design.take(split.training).weights
        limits = least_chances(float(weights @ self._effect.is_treated[split.training]))
        training, held_out = (
            self._scores(rows, observed[rows], mean, chance, limits)
            for rows, mean, chance in zip(
                (split.training, split.held_out), means, chances, strict=True
            )
        )
        return training, held_out

    def _outcome_models(self, split: Split) -> tuple[Floats, tuple[Fitted, Fitted]]:
        """With every row's outcome, or its pseudo-outcome for a time to an event."""
        table, follow_up = self._responses, self._effect.response.follow_up
        if follow_up is None:
            return table.targets, _additive_and_stack(table, split)
        ends = follow_up.step_ends(table.settings.hazards.time_steps)
        model = FollowUpModel.fit(table, follow_up, ends, split.training, split.seed)
        pseudo_outcomes = model.pseudo_outcomes(table, follow_up, ends[-1:]).first
        return pseudo_outcomes, (model.risks, model.risks)

    def _scores(
        self,
        rows: Integers,
        observed: Floats,
        mean: Fitted,
        of_treatment: Fitted | None,
        limits: tuple[float, float],
    ) -> Scores:
        inputs, is_treated = self._table.inputs, self._effect.is_treated[rows, None]
        runs = [rows[some] for some in slices(len(rows), _ROWS_AT_ONCE)]
        untreated, treated = (
            np.vstack([mean.in_full(_with_arm(inputs.take(run), arm)) for run in runs], dtype=float)
            for arm in (False, True)
        )
        if of_treatment is None:
            assert self._effect.probability is not None
            estimated = chance = self._effect.probability[rows, None]
        else:
            each = [of_treatment.in_full(inputs.take(run)) for run in runs]
            estimated = np.vstack(each, dtype=float)
            chance = np.clip(estimated, *limits)
        with_it = treated + is_treated * (observed - treated) / chance
        without = untreated + ~is_treated * (observed - untreated) / (1 - chance)
        return Scores(
            effect=with_it - without,
            untreated=self._centre + without,
            baseline=self._centre + untreated,
            chance=estimated,
            precision=chance * (1 - chance),
        )


def _with_arm(inputs: Encoded, is_treated: np.ndarray | bool) -> Encoded:
    """The arm is one more column."""
    arm = np.broadcast_to(np.where(is_treated, 1, -1), len(inputs)).astype(np.float32)
    return Encoded(
        np.column_stack([inputs.values, arm]),
        np.append(inputs.owner, inputs.owner.max() + 1),
        np.append(inputs.role, InputKind.VALUE),
        np.vstack([inputs.normal_range, np.full((1, 2), np.nan, dtype=np.float32)]),
    )


def _additive_and_stack(table: Training, split: Split) -> tuple[Fitted, Fitted]:
    learners = base_learners(table.settings.treatment.base_learners, NetworkOptions())
    stack = fit_stack(learners, table.view(split.training), split.seed)
    additive = stack.base_learner("additive")
    assert additive is not None
    return additive, stack
