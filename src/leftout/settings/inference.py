"""The tuned numbers of inference, each with its reason. docs/method.md says which are proved."""

from dataclasses import dataclass


@dataclass(frozen=True)
class InferenceSettings:
    linear_share: float = 0.85
    """Of the test's error rate. Most effects in real tables have a linear part."""
    fold_dependence: float = 2.0
    """Rows predict each other across folds, which can double the learned test's variance."""
    score_bounds: bool = True
    """Whether what a score test explains may serve as the lower end of the interval."""

    residualise: bool = True
    units_per_term: int = 10
    """Each term of a residualisation uses up a row, or with clusters perhaps a cluster."""
    most_selected: int = 12
    controls_for_a_group: int = 48
    """Selected for all the inputs of a group together. Each costs a step of a search."""
    units_per_direction: int = 5
    most_directions: int = 40
    """A wider group is tested along its principal components."""
    z_for_fine_steps: float = 3.0
    rows_per_control: int = 3
    """An input along which a side still varies gets fine steps, while so many rows are left."""
    rows_per_value: int = 4
    most_values: int = 150
    """With so few values an input has a step at each, as batches need."""
    rows_per_bin: int = 14
    most_bins: int = 60
    """Otherwise it has a step and a hinge at so many quantiles."""
    rows_for_selection: int = 8000
    leading_terms: int = 300
    rows_per_leading_term: float = 25
    """With so many rows for each, the leading terms cost too little power to be worth a search."""

    residual_factor: float = 1.0
    """On the error that a regression on held-out rows still finds."""
    reduced_variance_factor: float = 1.0
    """In full only where optimism confirms it, since much of it is the seed's."""
    full_variance_factor: float = 4.0
    """Two of five folds differ in a quarter of their rows, and show a quarter of the variance."""
    optimism_factor: float = 1.5
    """A smoother's variance is its optimism, and at the best smoothing its bias adds half again."""
    test_variance_factor: float = 4.0
    """On the reduced model's variance between folds, which the learned test takes off its score."""

    with_missed_signal: bool = True
    z_for_missed: float = 1.645
    """One-sided, since the largest of many matches overstates an effect already."""
    z_for_many_products: float = 3.0
    """Of the products of two factors' levels together. Below it, the best of them is the limit."""
    multiplications: float = 5e10
    """Past these, a column is multiplied only with the more relevant others."""
    inputs_of_a_side: int = 6
    third_inputs: int = 4
    """A missed interaction is sought among the products of so many. Each widens its interval."""
    inputs_for_neighbours: int = 5
    """In more dimensions than two, the nearest of a few thousand rows is not near."""
    z_for_neighbours: float = 3.5
    """Of a term's 15 lines and planes, noise then passes in one term of 300."""
