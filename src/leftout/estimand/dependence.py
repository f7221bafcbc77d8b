"""How much of their variance the columns have in common. The outcome plays no part."""

from dataclasses import dataclass

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.columns.encoding import Encoded, InputKind

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 5000, 1000, 2_000_000
_MOST_VIEWS_TO_INVERT = 1500
_RIDGE = 1e-4
"""It makes exactly dependent columns invertible."""


@dataclass(frozen=True)
class Dependence:
    """Shares of variance, less what chance gives."""

    pairwise: Floats
    """Columns by columns: what two have in common."""
    given_rest: Floats
    """The same given all other columns, by which the parts of a sum determine each other."""
    explained: Floats
    """For each column, what all the others explain of it.

    This and `given_rest` are zero where the rows are too few to regress on all columns.
    """

    @property
    def shared(self) -> Floats:
        return np.maximum(self.pairwise, self.given_rest)


def dependence_of(inputs: Encoded, *, with_gaps: bool = True) -> Dependence:
    """`with_gaps`, two columns are also alike if they are missing in the same rows."""
    n_columns = int(inputs.owner.max()) + 1
    inputs = inputs.take(
        _some_rows(len(inputs))[: max(_MOST_CELLS // len(inputs.owner), _FEWEST_ROWS)]
    )
    inputs = inputs.only(with_gaps | (inputs.role != InputKind.NOT_MEASURED))
    values, owner, n_rows = inputs.completed.astype(float), inputs.owner, len(inputs)

    # A column's second scale, curve and gaps are further views of one thing; levels are several.
    n_levels = np.bincount(owner, inputs.role == InputKind.LEVEL, minlength=n_columns)
    freedom = np.clip(n_levels - 1, 1, None)
    has_scores = np.isin(owner, owner[inputs.role == InputKind.NORMAL_SCORE])
    symmetric = inputs.role == np.where(has_scores, InputKind.NORMAL_SCORE, InputKind.VALUE)
    with_curves = np.hstack([values, np.abs(values[:, symmetric])])
    views, view_owner = _whitened(with_curves, np.r_[owner, owner[symmetric]])
    pairwise = _by_column(views.T @ views, view_owner, freedom, n_rows)

    views, view_owner = _whitened(values[:, inputs.plain], owner[inputs.plain])
    if len(view_owner) >= min(n_rows / 2, _MOST_VIEWS_TO_INVERT):
        return Dependence(pairwise, np.zeros_like(pairwise), np.zeros(n_columns))
    spare_rows = n_rows - len(view_owner)
    partial, unexplained = _partial_correlations(views, view_owner, n_columns)
    explained = np.clip(1 - unexplained * n_rows / spare_rows, 0, 1)
    return Dependence(pairwise, _by_column(partial, view_owner, freedom, spare_rows), explained)


def explained_by(inputs: Encoded, chosen: Booleans, targets: Floats) -> float:
    """The adjusted R² of the targets on the chosen inputs and their absolute values."""
    rows = _some_rows(len(inputs))
    values, targets = inputs.only(chosen).take(rows).completed.astype(float), targets[rows]
    features = np.hstack([values, np.abs(values)])
    features, targets = features - features.mean(axis=0), targets - targets.mean(axis=0)
    slopes, _, rank, _ = np.linalg.lstsq(features, targets, rcond=1e-5)
    total, spare_rows = np.square(targets).sum(), len(rows) - 1 - rank
    if not total or spare_rows <= 0:
        return 0.0
    unexplained = np.square(targets - features @ slopes).sum() / total
    return float(1 - unexplained * (len(rows) - 1) / spare_rows)


def unexplained_by(cells: Floats, targets: Floats) -> float:
    """The share of the targets' variance that no function of one column explains.

    Neighbours in the column's order have the same targets where the column determines them.
    """
    order = np.lexsort([np.random.default_rng(0).random(len(cells)), cells])
    steps = np.square(np.diff(targets[order], axis=0)).sum(axis=1)
    variance = targets.var(axis=0).sum()
    return float(steps.mean() / 2 / variance) if variance else 1.0


def _some_rows(count: int) -> Integers:
    return np.random.default_rng(0).permutation(count)[:_MOST_ROWS]


def _partial_correlations(views: Floats, owner: Integers, n_columns: int) -> tuple[Floats, Floats]:
    """Those of the views given the other columns; and the share of each column that is its own."""
    precision = np.linalg.inv(views.T @ views + _RIDGE * np.eye(len(owner)))
    unexplained = np.ones(n_columns)
    for column in np.unique(owner):
        own = np.flatnonzero(owner == column)
        scaling = np.linalg.inv(np.linalg.cholesky(precision[np.ix_(own, own)]))
        unexplained[column] = np.square(scaling).sum() / len(own)
        precision[own] = scaling @ precision[own]
        precision[:, own] = precision[:, own] @ scaling.T
    return precision, unexplained


def _whitened(values: Floats, owner: Integers) -> tuple[Floats, Integers]:
    """For each column, an orthonormal basis of its centred inputs."""
    values, parts, owners = values - values.mean(axis=0), [values[:, :0]], []
    for column in np.unique(owner):
        axes, sizes, _ = np.linalg.svd(values[:, owner == column], full_matrices=False)
        varies = sizes > 1e-3 * np.sqrt(len(values))
        # An axis that a row or two make up would agree with others by accident.
        has_many_rows = np.square(axes * axes).sum(axis=0) < 0.3
        kept = varies & has_many_rows
        parts.append(axes[:, kept])
        owners += [column] * kept.sum()
    return np.hstack(parts), np.array(owners, dtype=int)


def _by_column(correlation: Floats, owner: Integers, freedom: Integers, n_rows: int) -> Floats:
    """What one column explains of another's views, less what chance gives.

    Between two factors it is the mean over the smaller one's levels. Otherwise the best view
    counts alone.
    """
    belongs = (owner[:, None] == np.arange(len(freedom))).astype(float)
    explained = (np.square(correlation) - 1 / n_rows) @ belongs
    fewer = np.minimum(freedom, freedom[:, None])
    best = np.zeros(fewer.shape)
    np.maximum.at(best, owner, explained)
    shared = np.where(fewer > 1, belongs.T @ explained / fewer, np.maximum(best, best.T))
    return np.clip(shared, 0, 1)
