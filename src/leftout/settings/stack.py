"""The tuned numbers of the stack, its base learners and its projection, each with its reason."""

from dataclasses import dataclass

import numpy as np

from leftout.arrays import Floats, Integers


@dataclass(frozen=True)
class Growth:
    """How trees are grown. The first four are LightGBM's parameters."""

    num_leaves: int
    learning_rate: float
    bagging_fraction: float
    feature_fraction_bynode: float
    patience: int
    """Trees without a gain, beyond a fifth of those so far, after which growing stops."""
    between_looks: int
    """Trees between two looks at the validation rows, each of which costs a fifth of a tree."""
    rows_per_bin: int
    """Finer bins cost time in every split, and so few rows cannot place one better."""


@dataclass(frozen=True)
class TreeSettings:
    base_learner: Growth = Growth(10, 0.07, 0.6, 0.5, 15, 3, 12)
    """Small, slow and randomised, since the outcome is noisy."""
    projection: Growth = Growth(12, 0.17, 0.7, 0.6, 6, 2, 24)
    """Larger and faster, since the full prediction is free of noise."""
    leaf_rows: int = 10
    cells: int = 200_000
    inputs_of_a_tree: int = 60
    """Of more, each tree draws so many."""
    most_trees: int = 600
    more_trees: float = 1.2
    """On all the rows of a long table, this many times the trees do best. The first ones count by
    the share of the rows that they saw."""
    rows_for_bins: int = 10_000
    most_rows: int = 150_000
    """Past this many, trees this small gain little."""
    rows_for_faster_growth: float = 5000
    """Many rows average out the noise as small steps do, so from here the rate rises."""

    def room(self, n_rows: int) -> int:
        """The inputs that trees get. Few rows choose them badly, and more then cost little."""
        return int(np.clip(self.cells // n_rows, 150, 500))

    def rate_factor(self, n_rows: int) -> float:
        return float(np.clip(np.sqrt(n_rows / self.rows_for_faster_growth), 1, 3))


@dataclass(frozen=True)
class LinearSettings:
    """A ridge's penalties are multiples of the largest eigenvalue."""

    least_penalty: float = 1e-11
    """Below it, the inputs' own rounding would be fitted."""
    most_penalty: float = 1e3
    """There a ridge predicts nothing but the mean."""
    negligible_penalty: float = 30.0
    """Past it, a ridge of the additive model's residuals is not worth predicting."""
    rows_for_clusters: int = 600
    penalties_for_clusters: int = 8
    """So many rows, in whole clusters, judge so many larger penalties. Each pair costs a solve."""
    of_refits: tuple[float, ...] = (1e-3, 1e-2, 0.1, 1, 10, 1e3)
    price_of_a_change: float = 4.0
    """In deviance. A needless change of penalty under a mask would pass for an importance."""
    of_net: tuple[float, ...] = (1.2, 0.8, 0.55, 0.4, 0.28, 0.2, 0.14, 0.1, 0.07)
    """In units of the correlation that the best useless input reaches."""
    l1_ratio: float = 0.8
    """Nearly a lasso, which still shares a slope among close proxies."""
    net_tolerance: float = 3e-3
    """Finer solutions change no prediction that matters."""

    @property
    def penalties(self) -> Floats:
        """Four to each factor of ten, between which the error hardly changes."""
        return 10 ** np.arange(
            np.log10(self.least_penalty), np.log10(self.most_penalty) + 0.1, 0.25
        )


@dataclass(frozen=True)
class ProjectionSettings:
    """A distance is the mean squared gap to the full prediction, in units of noise per row."""

    negligible_distance: float = 0.05
    """A reduced mean this close to the full one cannot move an estimate."""
    selected_terms: int = 20
    surcharge: float = 4.0
    """On every price. A false term here is in the reduced mean alone, so nothing cancels it. It
    would also send its group on to the trees, which cost most."""
    excess_slope: float = 0.15
    """A masked prediction that overstates its own effect by this share is recalibrated."""
    precision: float = 0.3
    """Of a weak prior on each slope, which keeps a curved link's fit finite."""
    multiplications: float = 2e8
    """For the products of the projection's own screening."""
    hidden_for_the_outcome: float = 0.5
    """With more of the inputs hidden, terms are cheap enough to search the outcome again."""
    distance_for_more: float = 25.0
    """From here the gap is 2.5 standard errors of the estimate, and a part is worth having."""
    with_ridge: bool = True
    share_for_proxies: float = 0.02
    """Of the distance. Where terms and lines close less, nothing visible stands in for the mask."""
    ridge_terms: int = 200
    """So many leading terms of all kinds get a ridge too. Its cost is cubic in their number. It
    matters where close proxies act through many small curves and products."""
    penalties: tuple[float, ...] = (1e-5, 1e-3, 1e-2, 0.1, 0.5, 3, 15, 100, 1e3, 1e9)
    price_of_a_ridge: float = 2.0
    """The last penalty stands for no ridge, and another must beat it by this deviance."""
    with_trees: bool = True
    tree_inputs: int = 48
    """The most relevant ones. The cost of a tree grows with their number."""
    z_for_trees: float = 1.5
    """Of their gain on validation rows. It is lenient: a poor reduced mean is the worse error."""
    tree_tolerance: float = 0.05
    """Of the estimate's standard error. Trees stop where they gain less."""


@dataclass(frozen=True)
class StackSettings:
    base_learners: tuple[str, ...] = ("additive", "ridge", "elastic_net", "trees", "network")
    """From the quickest to the slowest."""
    rows_for_fewer_repeats: tuple[int, ...] = (750, 1500)
    """One more repeat below each. The split matters on a small table, where a fit is also cheap."""
    cells_for_repeats: int = 200_000
    """All repeats together. Each fold's model of a wide table holds a copy of its training rows."""
    validation_parts: int = 6
    """One part is held out to stop training and to weigh the base learners."""
    most_validation_rows: int = 20_000
    """More would settle nothing that matters, and every base learner must predict them."""
    rows_for_a_first_fit: int = 30_000
    """Enough to show whether trees or a network have anything to add."""
    pull_to_prior: float = 15.0
    """The prior precision of an ensemble weight. An average beats a lucky winner."""
    favoured: tuple[str, float] = ("additive", 2.0)
    """Its prior weight is this many times another's, since it shrinks strong effects least."""
    smallest_weight: float = 0.12
    """A base learner with less is not worth its predictions under every mask."""
    clearly: float = 3.0
    """The z from which one model counts as better than another."""
    negligible_gain: float = 0.08
    """Times the noise variance over the root of the validation rows. That is about the standard
    error of an importance of 1% of the noise, so a smaller gain changes no conclusion."""
    most_regression_rows: int = 30_000
    regression_cells: int = 2**20
    """Regressions stop gaining from rows long before networks and trees do."""

    def repeats_for(self, n_rows: int, n_columns: int) -> int:
        wanted = 1 + sum(n_rows < limit for limit in self.rows_for_fewer_repeats)
        return int(np.clip(self.cells_for_repeats // (n_rows * n_columns), 1, wanted))

    def regression_rows(self, rows: Integers, n_inputs: int, rng: np.random.Generator) -> Integers:
        # A ridge's cost is cubic in the smaller of its rows and its inputs.
        fewest = np.clip(8 * self.regression_cells // n_inputs, 2500, 4000)
        count = int(np.clip(self.regression_cells // n_inputs, fewest, self.most_regression_rows))
        return rng.permutation(rows)[:count]
