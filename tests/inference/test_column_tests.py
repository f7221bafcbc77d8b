import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from leftout.data.columns.column import Column
from leftout.data.columns.encoding import encode
from leftout.data.design.sampling_design import SamplingDesign
from leftout.inference.column_tests import ColumnTester
from leftout.inference.columnwise import Fold, held_out_departures
from leftout.regression.directions import own_directions
from leftout.settings import Settings
from leftout.settings.columns import ColumnSettings

N = 200
ROWS, PLAIN = np.arange(N), SamplingDesign.of(np.ones(N))


def bases_of(cells, design=PLAIN, levels=None):
    inputs = encode([Column("x", one, levels) for one in cells])
    each = own_directions(inputs, np.unique(inputs.owner), Settings().regression)
    return [one.orthonormal(design.weights) for one in each]


def p_values(bases, y, design=PLAIN):
    """Of the linear and of the curved test."""
    tests = list(map(ColumnTester(y.reshape(N, -1), design, ColumnSettings()), bases))
    both = np.hstack([[one.linear.p_value, special.ndtr(-one.curved_z)] for one in tests])
    return both[:, np.argsort(np.hstack([one.columns for one in bases]))]


def test_on_normal_data_the_tests_are_those_of_a_correlation_and_of_anova():
    rng = np.random.default_rng(0)
    y = rng.normal(size=N)
    x = rng.normal(size=(40, N)) + np.linspace(0, 0.4, 40)[:, None] * y
    ratio = np.log(p_values(bases_of(x), y)[0] / stats.pearsonr(x, y, axis=1).pvalue)
    assert abs(np.median(ratio)) < 0.05
    codes = np.digitize(x, [-0.5, 0.5]).astype(float)
    anova = [stats.f_oneway(*(y[one == level] for level in range(3))).pvalue for one in codes]
    assert abs(np.median(np.log(p_values(bases_of(codes, levels="abc"), y)[0] / anova))) < 0.1


def test_rare_columns_and_a_skewed_outcome_keep_the_tail_where_t_tests_do_not():
    rng = np.random.default_rng(1)
    x = (rng.random((3000, N)) < 0.04).astype(float)
    x, y = x[x.any(axis=1)], rng.lognormal(0, 1.3, N)
    assert (stats.pearsonr(x, y, axis=1).pvalue < 1e-4).sum() > 10 * 1e-4 * len(x)
    assert (p_values(bases_of(x), y) < 1e-4).sum() <= 2


@pytest.mark.parametrize("kind", ["uneven noise", "clusters"])
def test_the_sandwich_holds_the_level_where_shuffling_is_no_model(kind):
    rng, clusters = np.random.default_rng(2), ROWS // 5
    shared, design = rng.normal(size=N), PLAIN
    if kind == "clusters":
        x, design = rng.normal(size=(50, N))[:, clusters], SamplingDesign.of(np.ones(N), clusters)
        outcomes = rng.normal(size=(60, N))[:, clusters]
    else:
        x, outcomes = shared + 0.3 * rng.normal(size=(50, N)), shared * rng.normal(size=(60, N))
    bases = bases_of(x, design)
    assert np.mean([stats.pearsonr(x, y, axis=1).pvalue < 0.01 for y in outcomes]) > 0.08
    assert np.mean([p_values(bases, y, design) < 0.01 for y in outcomes]) < 0.025


def test_a_u_shape_and_a_telling_gap_are_found_without_any_slope():
    rng = np.random.default_rng(3)
    x = rng.normal(size=(2, N))
    x[0] = rng.permutation(np.r_[x[0, : N // 2], -x[0, : N // 2]])
    x[1, :60] = np.nan
    y = np.abs(x[0]) + np.isnan(x[1]) + 0.5 * rng.normal(size=N)
    linear, curved = p_values(bases_of(x), y)
    assert (linear > 0.01).all()
    assert (curved < 1e-6).all()


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 300), st.floats(0, 1), st.booleans())
def test_bases_are_orthonormal_whatever_the_ties_and_gaps(seed, n_values, gaps, is_factor):
    rng = np.random.default_rng(seed)
    n_values = min(n_values, 8) if is_factor else n_values
    cells = np.where(rng.random((3, N)) < gaps, np.nan, rng.integers(n_values, size=(3, N)))
    design = SamplingDesign.of(rng.lognormal(size=N))
    cells[:, :2] = 0, n_values
    bases = bases_of(cells, design, ("level",) * (1 + n_values) if is_factor else None)
    for own, column in (
        pair for one in bases for pair in zip(one.values, cells[one.columns], strict=True)
    ):
        used = own[own.any(axis=1)]
        assert used * design.weights @ used.T == pytest.approx(np.eye(len(used)), abs=1e-5)
        assert used @ design.weights == pytest.approx(0, abs=1e-6)
        assert len(used) < len(np.unique(column))


def test_held_out_predictions_are_least_squares_when_strong_and_never_see_their_rows():
    rng = np.random.default_rng(4)
    codes = rng.integers(4, size=N)
    y = (codes**2 + 0.1 * rng.normal(size=N))[:, None]
    (bases,) = bases_of([codes.astype(float)], levels="abcd")
    held_out = ROWS < 40

    def predicted(targets):
        folds = [Fold(0, ~held_out, held_out)]
        departures, _ = held_out_departures(bases, targets, folds, PLAIN.weights, ColumnSettings())
        return departures[0, 0, :40, 0]

    means = np.array([y[~held_out & (codes == level)].mean() for level in range(4)])
    expected = means[codes[:40]]
    assert predicted(y) - predicted(y).mean() == pytest.approx(expected - expected.mean(), abs=0.15)
    assert np.array_equal(predicted(np.where(held_out[:, None], 99, y)), predicted(y))
