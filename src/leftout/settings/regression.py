"""The tuned numbers of the basis, its screening and the searches in it, with their reasons."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class RegressionSettings:
    knots: int = 5
    """Of the hinges and of the steps. A search moves those that it picks."""
    frequencies: tuple[float, ...] = (0.9, 1.8, 2.7, 3.6, 4.5, 5.4)
    """Per standard deviation. Neighbours are alike enough for two to make any wave between."""
    extra_price: tuple[float, ...] = (0.0, 2.0, 4.0, 4.0, 5.0, 5.0, 5.0, 5.0, 0.0)
    """By shape, what a factor costs beyond 2 log(inputs): twice the log of how many there are."""

    rows_for_relevance: int = 4000
    """A term that so many rows cannot tell from noise is worth too little to matter."""
    largest_value: float = 3.5
    """In standard deviations. Among thousands of columns, some outlier would match any outcome."""
    most_signals: int = 3
    """Many classes or horizons are screened along their leading principal components."""
    price_of_a_curve: float = 6.0
    """What the best of an input's curves has by chance beyond its line."""
    most_lines: int = 300
    most_squares: int = 100
    most_curved_inputs: int = 24
    """So many of the most relevant inputs get a line, a square, and all curves."""
    most_multiplications: float = 1.2e9
    """Scoring every product of two inputs costs the rows times the square of their number."""
    most_products: int = 150
    most_tripled: int = 12
    most_triples: int = 6
    """Products of three are tried among the leading inputs."""

    most_terms: int = 40
    """Of the additive model's search. Its penalties collect any others more cheaply."""
    rounds_of_products: int = 4
    products_tried: int = 64
    inputs_as_parents: int = 24
    fine_knots: int = 63
    """These four set the cost of the search for higher products and sharp thresholds."""

    rows_per_frequency: int = 400
    """Of a column's own directions. Each costs a test two degrees of freedom."""

    def terms_for(self, n_rows: int) -> int:
        return max(2, min(self.most_terms, n_rows // 8))

    def multiplied_inputs(self, n_rows: int) -> int:
        return int(np.sqrt(self.most_multiplications / max(n_rows, 300)))

    def own_frequencies(self, n_rows: int) -> tuple[float, ...]:
        """A line and a square already make the slowest wave."""
        return self.frequencies[1 : 1 + max(n_rows // self.rows_per_frequency, 2)]
