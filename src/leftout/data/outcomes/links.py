"""The scale on which effects add up."""

from enum import Enum

import numpy as np
from scipy import special

from leftout.arrays import Floats

_SMALLEST_MEAN = 1e-6
_LARGEST_LOG = 9.0


class Link(Enum):
    IDENTITY = "identity"
    LOGIT = "logit"
    """For events that need not exclude each other: one class, cut points, or horizons."""
    MULTINOMIAL = "multinomial"
    """For several classes that exclude each other."""
    LOG = "log"
    """For rates, in units of their mean."""

    @property
    def is_curved(self) -> bool:
        return self is not Link.IDENTITY

    @property
    def of_each(self) -> "Link":
        """That of one output by itself, such as one class against the rest."""
        return Link.LOGIT if self is Link.MULTINOMIAL else self

    def of(self, mean: Floats) -> Floats:
        if self.of_each is Link.LOGIT:
            return special.logit(np.clip(mean, _SMALLEST_MEAN, 1 - _SMALLEST_MEAN))
        return np.log(np.maximum(mean, _SMALLEST_MEAN)) if self is Link.LOG else mean

    def mean(self, linear: Floats) -> Floats:
        if self.of_each is Link.LOGIT:
            return special.expit(linear)
        return np.exp(np.minimum(linear, _LARGEST_LOG)) if self is Link.LOG else linear

    def slope(self, mean: Floats) -> Floats:
        """Of the mean along the linear predictor. It is also the variance that a fit assumes."""
        if self is Link.IDENTITY:
            return np.ones(np.shape(mean))
        return (mean if self is Link.LOG else mean * (1 - mean)) + 1e-9

    def means(self, linear: Floats) -> Floats:
        """Of all outputs. Exclusive classes, each fitted against the rest, then sum to one."""
        if not self.is_curved:
            return linear
        means = self.mean(np.clip(linear, -14, 14))
        return means / means.sum(axis=-1, keepdims=True) if self is Link.MULTINOMIAL else means
