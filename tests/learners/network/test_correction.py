import numpy as np
import pandas as pd
import pytest

import leftout
from leftout.learners.network.correction import without_stray_member
from leftout.learners.network.fitted import FittedNetwork

SHARES = np.array([0.25, 0.25, 0.5])


@pytest.fixture
def means():
    """Three good estimates of the reduced mean, and a full mean that adds a hidden column to it."""
    rng = np.random.default_rng(0)
    visible, hidden = rng.normal(size=(2, 20_000, 1))
    return visible + 0.05 * rng.normal(size=(3, 20_000, 1)), visible + 0.3 * hidden


def test_a_member_that_goes_astray_in_the_tails_loses_its_share(means):
    reduced, full = means
    reduced[1] *= np.where(abs(reduced[1]) > 2.5, 3, 1)
    shares = without_stray_member(SHARES, reduced, full, np.ones(len(full)))
    np.testing.assert_allclose(shares, [1 / 3, 0, 2 / 3])


def test_rows_without_weight_cannot_cost_a_member_its_share(means):
    reduced, full = means
    reduced[1, :2000] += 5
    shares = without_stray_member(SHARES, reduced, full, np.arange(len(full)) >= 2000)
    np.testing.assert_array_equal(shares, SHARES)


@pytest.mark.parametrize("n_rows", [50, 500, 20_000])
def test_equally_good_members_keep_their_shares(means, n_rows):
    reduced, full = means
    shares = without_stray_member(SHARES, reduced[:, :n_rows], full[:n_rows], np.ones(n_rows))
    np.testing.assert_array_equal(shares, SHARES)


def test_a_member_that_fails_only_under_a_mask_does_not_inflate_the_importance(monkeypatch):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(2000, 3)), columns=["a", "b", "c"])
    # The wave is beyond the stepwise correction, which would otherwise replace the networks.
    frame["y"] = 2 * np.sin(2 * (frame.a + frame.c)) + frame.b + rng.normal(size=2000)
    member_means = FittedNetwork.member_means

    def astray(network, values, masks):
        for mask, each in zip(masks, member_means(network, values, masks), strict=True):
            if len(each) > 1 and mask.hidden.any():
                # No correction has a term this rough.
                each[0, :, 0] += 5 * np.sin(200 * values[:, 0])
            yield each

    clean = leftout.importance(frame, "y", groups=["b"], repeats=1).table().estimate[0]
    monkeypatch.setattr(FittedNetwork, "member_means", astray)
    spoiled = leftout.importance(frame, "y", groups=["b"], repeats=1).table().estimate[0]
    assert clean == pytest.approx(1 / 4, abs=0.04)
    assert spoiled == pytest.approx(clean, abs=0.015)
