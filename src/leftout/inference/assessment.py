"""From held-out predictions to estimates and their uncertainty, for any measure and contrast."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import linalg

from leftout.arrays import Floats, Integers
from leftout.estimand.contrast import Contrast
from leftout.estimand.losses import RSquared
from leftout.estimand.population import Population
from leftout.estimand.question import Question
from leftout.inference.bias_bounds import BiasBounds, bias_bounds
from leftout.inference.by_row import ByRow
from leftout.inference.estimates import Estimates, Evidence, ScoreTests
from leftout.inference.held_out import HeldOut
from leftout.inference.missed_signal import MissedSignal
from leftout.inference.score_tests import score_tests
from leftout.inference.surrogate import with_control_variate

_CHUNK_CELLS = 2**22
_USUAL_QUANTILE = 1.96


@dataclass(frozen=True)
class Influence:
    """Each row's influence on some terms, in blocks: a contrast, and masks by rows."""

    blocks: tuple[tuple[Contrast, Floats], ...]
    order: Integers | slice = field(default_factory=lambda: slice(None))

    def __call__(self, rows: Integers) -> Floats:
        """Terms by these rows."""
        return np.vstack([contrast(own[:, rows]) for contrast, own in self.blocks])[self.order]


@dataclass(frozen=True)
class Assessment(ByRow):
    """The importances in one population, and the parts of their uncertainty."""

    population: Population
    estimate: Floats
    influence: Influence | None
    """None where the terms are too many for a covariance."""
    plain_error: Floats
    plug_in: Floats | None
    from_repeats: Floats
    """Terms by repeats: deviations whose products are the covariance that the seed adds."""
    from_subsets: Floats | None
    """A covariance."""
    shortfall: Floats
    inflation: Floats
    """The bias bounds, in the measure's units."""
    unseen: Floats
    """The same for signal that the fit may have passed over."""
    evidence: Evidence
    score_tests: ScoreTests | None
    explained: float
    explained_error: float
    """The full model's R², whatever the measure, and its standard error."""

    _shared = ("population", "influence", "from_subsets", "explained", "explained_error")

    @classmethod
    def concat(cls, parts: Sequence["Assessment"], order: Integers | None = None) -> "Assessment":
        """Other terms of the same population, one part's after another's or in some order."""
        known = [one.influence for one in parts if one.influence is not None]
        if len(known) < len(parts):
            return replace(cls.stacked(parts, order), influence=None)
        ends = np.cumsum([len(one.estimate) for one in parts])
        each = zip(np.split(np.arange(ends[-1]), ends[:-1]), known, strict=True)
        places = np.concatenate([own[one.order] for own, one in each])
        blocks = tuple(block for one in known for block in one.blocks)
        influence = Influence(blocks, places if order is None else places[order])
        return replace(cls.stacked(parts, order), influence=influence)

    @property
    def sampling_error(self) -> Floats:
        """The plain error, kept from vanishing at zero importance."""
        return np.hypot(self.plain_error, self.evidence.resolution)

    @property
    def seed_variance(self) -> Floats:
        return np.square(self.from_repeats).sum(axis=1)

    @property
    def own_variance(self) -> Floats:
        """What no two terms share."""
        bias_bound = np.max([self.shortfall, self.inflation, self.unseen], axis=0)
        return bias_bound**2 + self.evidence.resolution**2

    def extra_covariance(self) -> Floats:
        """Everything but the sampling of rows."""
        extra = np.diag(self.own_variance) + self.from_repeats @ self.from_repeats.T
        return extra if self.from_subsets is None else extra + self.from_subsets


def assess(held_out: HeldOut, tests: bool = True) -> Assessment:
    question, population = held_out.question, held_out.population
    measure, contrast, design = question.measure, question.contrast, population.design
    # Bias bounds and tests work in squared error, which a measure of ranks does not calibrate.
    calibrated = held_out.calibrated() if measure.ranks_only else held_out
    bounds, full = bias_bounds(calibrated), calibrated.mean(0)
    local = _LocalCosts(calibrated)
    shortfall, inflation = local.cost(bounds.shortfall), local.cost(bounds.inflation)
    noise = _noise_in_a_slope(calibrated)
    resolution = 4 * local.cost(noise) * local.unevenness
    unseen: Floats = np.zeros(len(question.members))
    if tests and held_out.is_cross_fitted:
        limits = MissedSignal(calibrated).of_terms(noise)
        unseen = allowance_for(local.cost(limits) * local.unevenness, resolution)
        if question.pairs is not None:
            # A column's limit is that of its best term, which the shortfall may hold already. A
            # pair's is that of many small ones, which it does not.
            unseen += shortfall
    tested = _score_tests(calibrated, bounds) if tests else None

    # The influence values come last, since they take as much memory as the searches above.
    values, by_repeat, influence = _predictiveness(held_out)
    estimate, from_subsets, count = contrast(values), None, len(question.members)
    if contrast.sampled is not None:
        shift, from_subsets = with_control_variate(held_out, values[: len(contrast.sampled)])
        estimate += shift
    from_repeats = seed_deviations(contrast(by_repeat))

    def error_of(influence_values: Floats) -> float:
        return float(np.sqrt(design.variance_of_mean(influence_values)))

    plain_error = np.array([error_of(own) for own in contrast.by_term(influence)])
    variance = plain_error**2 + np.square(from_repeats).sum(axis=1)
    if from_subsets is not None:
        variance += np.diag(from_subsets)
    if measure.ranks_only and contrast.pairs is not None:
        inflation = np.minimum(inflation, _same_share(bounds.inflation, estimate, calibrated))
    of_constant, constant_influence = measure.evaluate(population, population.constant)
    total_error = np.hypot(
        error_of(influence[0] - constant_influence),
        measure.cost(population, full, np.array(bounds.of_full)),
    )
    evidence = Evidence(
        error_below=np.sqrt(variance + inflation**2),
        error_above=np.sqrt(variance + np.maximum(shortfall, unseen) ** 2),
        resolution=resolution,
        total=np.full(count, values[0] - of_constant),
        total_error=np.hypot(total_error, unseen),
        most=np.full(count, measure.most(population, of_constant)),
        full=np.full(count, values[0]),
        full_error=np.full(count, error_of(influence[0])),
        without=values[question.without],
        without_error=np.array([error_of(influence[mask]) for mask in question.without]),
    )
    explained, explained_influence = RSquared().evaluate(population, full)
    return Assessment(
        population=population,
        estimate=estimate,
        influence=Influence(((contrast, influence),)),
        plain_error=plain_error,
        plug_in=_plug_in(held_out),
        from_repeats=from_repeats,
        from_subsets=from_subsets,
        shortfall=shortfall,
        inflation=inflation,
        unseen=unseen,
        evidence=evidence,
        score_tests=tested,
        explained=explained,
        explained_error=error_of(explained_influence),
    )


class _LocalCosts:
    """What errors cost each term, at the predictions of its larger model.

    The model of a marginal importance may be far less sure than the full one.
    """

    def __init__(self, held_out: HeldOut) -> None:
        self._held_out, self._measure = held_out, held_out.question.measure
        pairs, count = held_out.question.contrast.pairs, len(held_out.question.members)
        self._larger = np.zeros(count, dtype=int) if pairs is None else pairs[:, 0]
        masks, place = np.unique(self._larger, return_inverse=True)
        each = [self._measure.unevenness(held_out.population, held_out.mean(one)) for one in masks]
        self.unevenness: Floats = np.array(each)[place]

    def cost(self, errors: Floats) -> Floats:
        held_out, costs = self._held_out, np.empty(len(errors))
        for mask in np.unique(self._larger):
            own = self._larger == mask
            costs[own] = self._measure.cost(held_out.population, held_out.mean(mask), errors[own])
        return costs


def seed_deviations(by_repeat: Floats) -> Floats:
    """From each repeat's own estimates, terms by repeats."""
    count = by_repeat.shape[1]
    return (by_repeat - by_repeat.mean(axis=1, keepdims=True)) / np.sqrt(
        max(count * (count - 1), 1)
    )


def allowance_for(limit: Floats, resolution: Floats) -> Floats:
    """The bias bound that takes the 95% upper end of an estimate of zero to a limit.

    It is zero where the interval reaches that far anyway, as it mostly does in a narrow table.
    """
    return np.sqrt(np.maximum(np.square(limit / _USUAL_QUANTILE) - limit * resolution, 0))


def gather(
    terms: Sequence[str], subgroups: Sequence[str], question: Question, each: Sequence[Assessment]
) -> Estimates:
    """Join the overall assessment and those of the subgroups, and let go of the rows."""
    joined = Assessment.stacked(each)
    covariance: Floats = joined.plain_error**2 + joined.seed_variance + joined.own_variance
    if joined.influence is not None:
        covariance = _sampling_covariance(each, max(len(joined.estimate), len(question.masks)))
        covariance += linalg.block_diag(*(one.extra_covariance() for one in each))
    from_subsets = [np.diag(one.from_subsets) for one in each if one.from_subsets is not None]
    freedom = [float(one.population.design.degrees_of_freedom) for one in each]
    return Estimates(
        terms=tuple(terms),
        subgroups=tuple(subgroups),
        estimate=joined.estimate,
        covariance=covariance,
        plain_error=joined.plain_error,
        degrees_of_freedom=np.repeat(freedom, len(terms)),
        plug_in=joined.plug_in,
        subset_error=np.sqrt(np.concatenate(from_subsets)) if from_subsets else None,
        evidence=joined.evidence,
        score_tests=joined.score_tests,
        quadratic=joined.score_tests is not None and question.measure.quadratic,
    )


def _sampling_covariance(each: Sequence[Assessment], width: int) -> Floats:
    design = each[0].population.design

    def influence_in(rows: Integers) -> Floats:
        """Each population's values, in the weights of the whole."""
        return np.hstack(
            [
                one.influence(rows).T
                * (one.population.design.weights[rows] / design.weights[rows])[:, None]
                for one in each
                if one.influence is not None
            ]
        )

    sampling = design.covariance_of_means(influence_in, 1 + _CHUNK_CELLS // width)
    # A subgroup with fewer clusters has a larger correction for their number.
    own = np.sqrt([one.population.design.small_sample_factor for one in each])
    own = np.repeat(own / own[0], len(each[0].estimate))
    return sampling * own * own[:, None]


def _predictiveness(held_out: HeldOut) -> tuple[Floats, Floats, Floats]:
    """For each mask: the predictiveness, that of each repeat alone, and each row's influence."""
    measure, population, predictions = (
        held_out.question.measure,
        held_out.population,
        held_out.predictions,
    )
    n_masks, _, n_rows, _ = predictions.held_out.shape
    # Double precision unless memory matters, where rounding is far below the standard error.
    influence = np.zeros(
        (n_masks, n_rows), float if n_masks * n_rows < _CHUNK_CELLS else np.float32
    )
    values, is_constant = np.empty(n_masks), np.asarray(held_out.question.masks.all(axis=1))
    for mask in range(n_masks):
        if is_constant[mask]:
            values[mask], influence[mask] = measure.evaluate(population, population.constant)
        else:
            values[mask], influence[mask] = predictions.evaluate(measure, population, mask)
    return values, predictions.by_repeat(measure, population) * ~is_constant[:, None], influence


def _same_share(bias: Floats, estimate: Floats, held_out: HeldOut) -> Floats:
    """The share of each estimate that a bias is of the term's importance in squared error.

    A measure's general cost of an error can be ten times what this term's own signal costs.
    """
    pairs = held_out.question.contrast.pairs
    assert pairs is not None
    distances = np.array([_distance(held_out, larger, smaller) for larger, smaller in pairs])
    is_known = (estimate > 0) & (distances > bias)
    return np.where(is_known, estimate * bias / np.maximum(distances, 1e-300), np.inf)


def _distance(held_out: HeldOut, one: int, other: int) -> float:
    """The mean squared difference between the predictions under two masks."""
    squares = RSquared().losses(held_out.mean(one), held_out.mean(other))
    return float(held_out.population.design.mean(squares))


def _noise_in_a_slope(held_out: HeldOut) -> Floats:
    """For each term, the squared error that estimating one slope would add.

    With clusters it is large for a column that is constant within them, and less for one that
    varies there.
    """
    design, inputs, members = held_out.population.design, held_out.inputs, held_out.question.members
    pairs = held_out.question.contrast.pairs
    # A Shapley value is also about small subsets, where most of the outcome is still noise.
    larger = np.ones(len(members), int) if pairs is None else pairs[:, 0]
    noise = np.empty(len(members))
    for mask in np.unique(larger):
        residuals, terms = held_out.population.targets - held_out.mean(mask), larger == mask
        least = design.unclustered_variance(residuals).sum()
        noise[terms] = most = max(design.variance_of_mean(residuals).sum(), least)
        if design.clusters is not None and inputs is not None:
            for term in np.flatnonzero(terms):
                values = np.nan_to_num(inputs.values[:, held_out.on_inputs(members[term])])
                each = sum(design.variance_of_products(values, r, values**2) for r in residuals.T)
                noise[term] = np.clip(np.max(each), least, most)
    return noise


def _score_tests(held_out: HeldOut, bounds: BiasBounds) -> ScoreTests | None:
    if not held_out.is_cross_fitted or held_out.question.contrast.pairs is None:
        return None
    settings = held_out.settings.inference
    linear, learned = score_tests(held_out, bounds.reduced_variance)
    least_cost = held_out.question.measure.least_cost(held_out.population) or 0.0

    def unit(explained: Floats, noncentrality: Floats) -> Floats:
        # What the smaller model misses, and the residualisation too, raises a test's bound as well.
        sure = np.maximum(explained - 2 * bounds.inflation, explained / 20)
        return settings.score_bounds * least_cost * sure / np.maximum(noncentrality, 1e-9)

    statistic, z = np.array([one.statistic for one in linear]), np.array([one.z for one in learned])
    return ScoreTests(
        linear_statistic=statistic,
        linear_rank=np.array([float(one.rank) for one in linear]),
        linear_unit=unit(
            np.array([min(one.explained, one.of_the_targets) for one in linear]), statistic
        ),
        learned_z=z,
        learned_unit=unit(np.array([one.explained for one in learned]), z**2),
        linear_share=settings.linear_share,
        linear_score=tuple(one.score for one in linear),
    )


def _plug_in(held_out: HeldOut) -> Floats | None:
    """The paper's equation 2. Shapley values share out the distances from the full fit."""
    measure, contrast, population = (
        held_out.question.measure,
        held_out.question.contrast,
        held_out.population,
    )
    if not isinstance(measure, RSquared):
        return None
    masks = range(contrast.matrix.shape[1])
    pairs = [(0, mask) for mask in masks] if contrast.pairs is None else contrast.pairs
    distances = np.array([_distance(held_out, *pair) for pair in pairs]) / measure.scale(population)
    return -contrast(distances) if contrast.pairs is None else distances
