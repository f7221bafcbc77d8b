import numpy as np
import pandas as pd
import pytest

from leftout.data.design.copies import keep_copies_together
from leftout.data.prepare import prepare


def test_copies_share_a_cluster_whatever_their_row_number(table):
    table.loc[:4, "dose"] = np.nan
    copied = pd.concat([table, table[:10]]).assign(row=range(210))
    study = prepare(copied, "y")
    assert study.design.clusters.tolist() == [*range(200), *range(10)]
    assert "clusters" not in study.uses
    assert study.notices[0].facts == {"n_rows": 10}
    assert prepare(copied, "y", clusters=False).design.clusters is None


def test_copies_join_the_given_clusters_only_where_they_cross_them(table):
    copied, clusters = pd.concat([table, table[:10]]), np.arange(200) // 5
    assert not prepare(copied, "y", clusters=np.r_[clusters, clusters[:10]]).notices
    study = prepare(copied, "y", clusters=np.r_[clusters, [40] * 10])
    assert set(study.design.clusters[:10]) == set(study.design.clusters[200:]) == {0}
    assert set(study.design.clusters) == set(range(39))


def test_a_few_cases_that_were_drawn_again_and_again_are_copies(table):
    drawn = np.r_[np.repeat(np.arange(5), 40), 5:200]
    assert prepare(table.iloc[drawn], "y").design.clusters.tolist() == drawn.tolist()


def correlated(rng, n_rows, n_columns, noise):
    return rng.normal(size=n_rows) + noise * rng.normal(size=(n_columns, n_rows))


INDEPENDENT_ROWS = {
    "few discrete": lambda rng, n: rng.integers(3, size=(4, n)),
    "many binary": lambda rng, n: rng.integers(2, size=(18, n)),
    "symptoms": lambda rng, n: correlated(rng, n, 25, 0.6) > 1,
    "questionnaire": lambda rng, n: correlated(rng, n, 12, 0.5).round().clip(-2, 2),
    "rounded": lambda rng, n: correlated(rng, n, 3, 0.3).round(1),
    "one-hot": lambda rng, n: np.vstack(
        [np.eye(40)[rng.integers(40, size=n)].T, rng.random(n) < 0.1]
    ),
    "by region": lambda rng, n: np.vstack(
        [rng.normal(size=(8, n // 5))[:, rng.integers(n // 5, size=n)], rng.random(n) < 0.2]
    ),
    "zeros": lambda rng, n: rng.normal(size=(10, n)) * (rng.random(n) < 0.7),
    "gaps": lambda rng, n: np.vstack(
        [np.where(rng.random(n) < 0.02, np.nan, rng.normal(size=(10, n))), rng.random(n) < 0.1]
    ),
}


@pytest.mark.parametrize("kind", INDEPENDENT_ROWS)
@pytest.mark.parametrize("n_rows", [200, 3000])
def test_chance_matches_are_not_copies(kind, n_rows):
    for seed in range(3):
        columns = INDEPENDENT_ROWS[kind](np.random.default_rng(seed), n_rows).astype(float)
        assert keep_copies_together(list(columns), None) == (None, [])


def test_a_doubled_discrete_table_is_found():
    columns = np.random.default_rng(0).integers(5, size=(8, 300)).astype(float)
    clusters, _ = keep_copies_together(list(np.tile(columns, 2)), None)
    np.testing.assert_array_equal(clusters[:300], clusters[300:])


def test_the_wine_data_has_240_copies(shared):
    wine = pd.read_csv(shared / "data" / "winequality-red.csv", sep=";")
    assert len(set(prepare(wine, "quality").design.clusters)) == len(wine) - 240
