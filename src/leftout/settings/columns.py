"""The tuned numbers for single columns that are measured in batches, each with its reason."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class ColumnSettings:
    rows_per_mask: int = 20
    fewest_masks: int = 40
    most_masks: int = 1000
    """Single columns that are left out one by one. The rows cannot show that more matter."""
    terms_for_a_covariance: int = 2000
    """With more, a result keeps only the variances, so that its size grows in step with them."""
    masks_for_a_covariance: int = 5000
    """The same where every term has a mask, beside whose cost a covariance is small."""

    components: int = 5
    """Of the tested columns. Controls are searched for each."""
    proxies: int = 4
    """The closest other inputs, on which a column is residualised for its conditional test."""
    least_signal: float = 0.1
    """In units of a slope's variance. A fit is never shrunk so far that it has no order."""
    beyond_the_basis: float = 0.1
    """The share of a column's effect that its directions may miss, as they do of a step."""

    u_shaped_share: float = 0.6
    """Of the curved tests' error rate. Most effects without a linear part are shaped like a U."""
    uneven_noise: float = 1.5
    """The z from which noise counts as varying with a column. A miss is worse."""
    trending_noise: float = 2.0
    """The same for noise that rises or falls along the column, which can go either way."""
    rows_for_even_noise: float = 30.0
    """Fewer rows behind a direction, such as a variant's carriers, cannot show even noise."""

    def keeps_covariance(self, n_terms: int, has_batch: bool = False) -> bool:
        return n_terms <= (
            self.terms_for_a_covariance if has_batch else self.masks_for_a_covariance
        )

    def masks_for(self, n_rows: int) -> int:
        return int(np.clip(n_rows // self.rows_per_mask, self.fewest_masks, self.most_masks))
