import numpy as np
import pytest
import statsmodels.api as sm

from leftout.data.outcomes.links import Link
from leftout.regression.glm import solve_glm, with_intercept

FAMILIES = {
    Link.IDENTITY: (sm.families.Gaussian, lambda rng, mean: rng.normal(mean)),
    Link.LOGIT: (sm.families.Binomial, lambda rng, mean: rng.binomial(1, mean)),
    Link.LOG: (sm.families.Poisson, lambda rng, mean: rng.poisson(mean)),
}


@pytest.mark.parametrize("link", FAMILIES)
def test_each_problem_of_a_batch_is_solved_as_statsmodels_solves_it_alone(link):
    rng, (family, draw) = np.random.default_rng(0), FAMILIES[link]
    features = with_intercept(rng.normal(size=(3, 2, 400)))
    offsets, weights = rng.normal(0, 0.3, (3, 400)), rng.uniform(0.5, 2, 400)
    targets = draw(rng, link.mean(offsets + features[:, 1] * [[0], [0.5], [1.5]]))
    found = solve_glm(features, targets, weights, link, np.zeros(3), offset=offsets, tolerance=1e-9)
    assert found.converged.all()
    for at in range(3):
        model = sm.GLM(targets[at], features[at].T, family(), offsets[at], var_weights=weights)
        assert found.coefficients[at] == pytest.approx(model.fit().params, abs=1e-6)


def test_a_rare_feature_that_marks_most_events_does_not_make_the_steps_swing():
    rare = np.arange(500) < 12
    features = with_intercept(((rare - rare.mean()) / rare.std())[None, None])
    events = ((np.arange(500) < 9) | (np.arange(500) >= 490))[None] * 1.0
    start = np.array([[np.log(19 / 481), 0]])
    found = solve_glm(features, events, np.ones(500), Link.LOGIT, np.zeros(2), start=start)
    risks = Link.LOGIT.mean(found.coefficients @ features[0])[0]
    assert risks[[0, -1]] == pytest.approx([9 / 12, 10 / 488], rel=0.01)
