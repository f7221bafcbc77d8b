"""Two score tests of zero importance: does the group predict the smaller model's residuals?

At zero the influence values vanish, so a Wald test has no footing. The linear test is the
generalised covariance measure (Shah and Peters, 2020) of the group's own inputs: it needs no
learning, and has a regression's power. The learned test is the projected covariance measure
(Lundborg, Kim, Shah and Samworth, 2024) of the larger model's departure from the smaller: it finds
curves and interactions. Both sides are residualised on the remaining columns first, since a poor
smaller model would otherwise look like a real effect.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from leftout.arrays import Floats, Integers, slices
from leftout.data.design.sampling_design import SamplingDesign
from leftout.inference.controls import Controls, Sides, controls_for
from leftout.inference.held_out import HeldOut
from leftout.inference.proxies import Line, Suspect, flexibly_left, may_be_proxies
from leftout.inference.residualisation import (
    COLLINEAR,
    Residuals,
    blocks_for,
    residualised,
)
from leftout.regression.screening import leading_components
from leftout.regression.terms import Shape, Terms

_MOST_PRODUCTS = 1000
_TERMS_AT_ONCE = 64
_CELLS_AT_ONCE = 2**22
_WORK_OF_A_STAGE = 1 / 3
"""The controls, the tests and the second looks each get this much of the progress bar."""


class LinearTest(NamedTuple):
    statistic: float
    rank: int
    explained: float
    """The mean square of the residuals that the group's lines explain."""
    score: Floats
    """One entry for each input and combination of outputs. Its squared length is the statistic."""
    slopes: Floats
    """On the inputs: the combination that the residuals follow most."""
    of_the_targets: float = np.inf
    """What the lines explain of the residuals as they are, where others were tested."""

    @property
    def z(self) -> float:
        return float(np.sqrt(max(self.statistic - self.rank + 1, 0)))

    def at_most(self, statistic: float) -> "LinearTest":
        share = min(statistic / (self.statistic or 1), 1)
        scaled = {"explained": share * self.explained, "score": np.sqrt(share) * self.score}
        return self._replace(statistic=share * self.statistic, **scaled)


class LearnedTest(NamedTuple):
    z: float
    explained: float


@dataclass(frozen=True)
class _Hypothesis:
    """That the predictions under two masks estimate the same mean."""

    larger: int
    smaller: int
    terms: Terms
    """The group's inputs, or for an interaction the products of its two columns' inputs."""
    rotation: Floats
    """From those terms to the directions of the linear test."""
    controls: Controls
    left: Floats | None = None
    """For a second look: rows by what a flexible learner leaves of the line and of the mean."""


class _Moments(NamedTuple):
    """What one block of rows adds to the means from which the statistics follow."""

    score: Floats
    plain_score: Floats
    """Lines by outputs, of the residuals as they are."""
    sandwich: Floats
    model_covariance: Floats
    gram: Floats
    learned_score: Floats
    learned_variance: Floats
    learned_square: Floats


def score_tests(
    held_out: HeldOut, reduced_variance: Floats
) -> tuple[list[LinearTest], list[LearnedTest]]:
    """One test of each kind for each term."""
    pairs = held_out.question.contrast.pairs
    assert pairs is not None
    hypotheses = []
    for some in slices(len(pairs), _TERMS_AT_ONCE):
        hypotheses += _hypotheses(held_out, pairs[some])
        held_out.advance(_WORK_OF_A_STAGE * len(pairs[some]) / len(pairs))
    linear, learned = _precise_tests(held_out, hypotheses, reduced_variance, _WORK_OF_A_STAGE)
    suspects = [
        Suspect(one.smaller, Line(one.terms, line.slopes), max(line.z, curve.z), one.controls)
        for one, line, curve in zip(hypotheses, linear, learned, strict=True)
    ]

    def on_what_is_left(at: int) -> _Hypothesis:
        one = hypotheses[at]
        left = flexibly_left(held_out, one.larger, one.smaller, suspects[at].line)
        held_out.advance(_WORK_OF_A_STAGE / len(doubted))
        return replace(one, rotation=np.eye(1), left=left)

    doubted = may_be_proxies(held_out, suspects)
    at_once = _CELLS_AT_ONCE // held_out.population.targets.size
    for places in (doubted[some] for some in slices(len(doubted), at_once) if doubted):
        again = _precise_tests(
            held_out, list(held_out.map(on_what_is_left, places)), reduced_variance[places]
        )
        for at, line, curve in zip(places, *again, strict=True):
            # What the flexible learner removed of the score, it may have left as much again of.
            kept = line.explained / (line.slopes[0] or np.inf) / linear[at].explained
            statistic = line.statistic * np.clip(2 - 1 / max(kept, 0.5), 0, 1) ** 2
            linear[at], learned[at] = linear[at].at_most(statistic), min(learned[at], curve)
    return linear, learned


def _precise_tests(
    held_out: HeldOut, hypotheses: Sequence[_Hypothesis], reduced_variance: Floats, work: float = 0
) -> tuple[list[LinearTest], list[LearnedTest]]:
    """Any weights test the same hypothesis, and precision does so with most power.

    What a direction explains bounds the importance only under the population's own weights.
    """
    linear, learned = _tests(held_out, hypotheses, reduced_variance, work)
    if held_out.population.precision is None:
        return linear, learned
    lines, curves = _tests(held_out.by_precision(), hypotheses, reduced_variance, 0)
    return (
        [
            one._replace(of_the_targets=plain.explained)
            for one, plain in zip(lines, linear, strict=True)
        ],
        [
            one._replace(explained=min(one.explained, plain.explained))
            for one, plain in zip(curves, learned, strict=True)
        ],
    )


def _tests(
    held_out: HeldOut, hypotheses: Sequence[_Hypothesis], reduced_variance: Floats, work: float
) -> tuple[list[LinearTest], list[LearnedTest]]:
    population, controls = held_out.population, [one.controls.terms for one in hypotheses]

    def moments_in(rows: Integers) -> list[_Moments]:
        targets, larger_of = (
            population.targets[rows],
            lru_cache(1)(lambda m: held_out.mean(m, rows)),
        )
        design, weight = population.design.take(rows), population.design.weights[rows].sum()

        def sides_of(number: int, values: Floats) -> list[Floats]:
            held_out.advance(work * weight / len(hypotheses))
            one = hypotheses[number]
            reduced = held_out.mean(one.smaller, rows)
            learned = larger_of(one.larger) - reduced
            # Two fits that differ by rounding alone give no direction.
            learned *= np.abs(learned).max() > 1e-6 * np.abs(reduced).max()
            errors = targets - reduced
            tested = held_out.tested_residuals(errors, reduced, rows)
            outcomes = [errors] if tested is errors else [tested, errors]
            if one.left is not None:
                return [one.left[rows, :1], one.left[rows, 1:], *outcomes]
            return [np.dot(one.terms(values), one.rotation), learned, *outcomes]

        return [
            _moments(one, design, weight)
            for one in residualised(held_out, rows, controls, sides_of)
        ]

    by_block = held_out.map(moments_in, blocks_for(held_out, controls))
    totals = [_summed(blocks) for blocks in zip(*by_block, strict=True)]
    design = population.design.take(held_out.inside)
    dependence = held_out.settings.inference.fold_dependence
    linear = [
        _linear(one, own.rotation, design) for one, own in zip(totals, hypotheses, strict=True)
    ]
    learned = [
        _learned(one, noise, dependence)
        for one, noise in zip(totals, reduced_variance, strict=True)
    ]
    return linear, learned


def _hypotheses(held_out: HeldOut, pairs: Integers) -> list[_Hypothesis]:
    search, settings = held_out.search, held_out.settings.inference
    design, parts, sides = search.population.design, [], []
    affordable = design.effective_units // settings.units_per_direction
    most = int(np.clip(affordable, 2, settings.most_directions))
    for larger, smaller in pairs.tolist():
        terms = _tested_terms(held_out, larger, smaller)
        values = terms(search.basis.values)
        values = values - design.mean(values)
        rotation = (
            np.eye(len(terms)) if len(terms) <= most else _principal_axes(values, design, most)
        )
        reduced = held_out.mean(smaller, search.rows)
        errors = search.population.targets - reduced
        residuals = held_out.tested_residuals(errors, reduced, search.rows)
        learned = held_out.mean(larger, search.rows) - reduced
        outcomes = [leading_components(one, design, 2) for one in (residuals, learned)]
        parts.append((larger, smaller, terms, rotation))
        sides.append(Sides(held_out.hidden(smaller), (values @ rotation).T, np.vstack(outcomes)))
    each = zip(parts, controls_for(held_out, sides), strict=True)
    return [_Hypothesis(*own, controls) for own, controls in each]


def _tested_terms(held_out: HeldOut, larger: int, smaller: int) -> Terms:
    inputs, question = held_out.inputs, held_out.question
    assert inputs is not None
    sides = held_out.on_inputs(question.alternatives(smaller) & ~question.masks[larger])
    first, *second = (np.flatnonzero(side & inputs.is_even) for side in sides)
    if not second:
        return Terms.of(Shape.LINEAR, first)
    left, right = (one.ravel()[:_MOST_PRODUCTS] for one in np.meshgrid(first, second[0]))
    return Terms.of(Shape.LINEAR, left).times(Terms.of(Shape.LINEAR, right))


def _principal_axes(values: Floats, design: SamplingDesign, count: int) -> Floats:
    weighted = values * np.sqrt(design.weights)[:, None]
    if weighted.shape[1] > len(weighted):
        return np.linalg.svd(weighted, full_matrices=False)[2][:count].T
    return np.linalg.eigh(weighted.T @ weighted)[1][:, -count:]


def _moments(residuals: Residuals, design: SamplingDesign, weight: float) -> _Moments:
    """`weight` is the block's part of the whole population."""
    lines, learned, *outcomes = residuals.sides
    tested, errors = outcomes[0], outcomes[-1]
    learned_products = np.einsum("ij,ij->i", learned, errors)
    products = (lines[:, :, None] * tested[:, None, :]).reshape(len(lines), -1)
    score, learned_score = design.mean(products), design.mean(learned_products)
    of_variance = weight**2 / residuals.units_left
    return _Moments(
        score=weight * score,
        plain_score=weight * np.dot(lines.T * design.weights, errors),
        sandwich=of_variance * design.covariance_of_mean(products - score),
        model_covariance=of_variance * design.model_covariance(lines, tested),
        gram=weight * np.dot(lines.T * design.weights, lines),
        learned_score=weight * learned_score,
        learned_variance=of_variance * design.variance_of_mean(learned_products - learned_score),
        learned_square=weight * design.mean(np.einsum("ij,ij->i", learned, learned)),
    )


def _summed(blocks: Sequence[_Moments]) -> _Moments:
    return _Moments(*(np.sum(parts, axis=0) for parts in zip(*blocks, strict=True)))


def _linear(moments: _Moments, rotation: Floats, design: SamplingDesign) -> LinearTest:
    sizes, axes = np.linalg.eigh(moments.gram)
    sizes, axes = sizes[sizes > COLLINEAR], axes[:, sizes > COLLINEAR]
    n_combinations = len(moments.score) // len(axes)
    whitening = np.kron(axes / np.sqrt(sizes), np.eye(n_combinations))
    score, rank = moments.score @ whitening, whitening.shape[1]

    def quadratic_form(covariance: Floats) -> float:
        inverse = np.linalg.pinv(whitening.T @ covariance @ whitening, 1e-10, hermitian=True)
        return float(score @ inverse @ score)

    # Each form gives an R squared, and Bartlett's transformation turns that into a chi-squared.
    freedom = min(design.degrees_of_freedom, len(design) - 1)
    hotelling = quadratic_form(moments.sandwich)
    robust = _bartlett(hotelling / (hotelling + freedom), rank, freedom)
    modelled = _bartlett(
        quadratic_form(moments.model_covariance) / len(design), rank, len(design) - 1
    )
    # The sandwich is anti-conservative with rare levels or events, the model with unequal noise.
    statistic, explained = min(robust, modelled), float(score @ score)
    by_input = (rotation @ axes @ score.reshape(-1, n_combinations)).ravel()
    standardised = by_input * np.sqrt(statistic / (explained or 1.0))
    if rotation.shape[0] != rotation.shape[1]:
        # Principal axes differ between imputed tables, so scores along them cannot be averaged.
        standardised = standardised[:0]
    slopes = rotation @ (axes / np.sqrt(sizes)) @ score.reshape(-1, n_combinations)[:, 0]
    # An effect on early hazards can be larger than what is left of it in the risk.
    at_most = float(np.square((axes / np.sqrt(sizes)).T @ moments.plain_score).sum())
    return LinearTest(statistic, max(rank, 1), explained, standardised, slopes, at_most)


def _bartlett(r_squared: float, rank: int, freedom: float) -> float:
    if rank >= freedom:
        return 0.0
    return float(-(freedom - rank / 2) * np.log1p(-min(r_squared, 1 - 1e-9)))


def _learned(moments: _Moments, reduced_variance: float, fold_dependence: float) -> LearnedTest:
    variance = float(moments.learned_variance) * fold_dependence
    if variance <= 0:
        return LearnedTest(-np.inf, 0.0)
    # Noise in the smaller model enters both the direction and the residuals.
    score = float(moments.learned_score) - reduced_variance
    return LearnedTest(
        score / np.sqrt(variance), max(score, 0) ** 2 / float(moments.learned_square)
    )
