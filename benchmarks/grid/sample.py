"""One sample of the grid: draw it, fit it, and set each answer beside its truth.

leftout is reached through its public names, so an earlier release's Python can run this too.
"""

import time
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partialmethod
from typing import Any

import numpy as np
import pandas as pd

import leftout
from benchmarks.grid import usual_regression
from benchmarks.grid.cells import Cell
from benchmarks.grid.law import STRONG_LINE, WEAK_LINE, Drawn, Law
from benchmarks.grid.outcomes import NUMBERS, ON_THE_LINK, RISKS
from benchmarks.grid.truths import Truths
from benchmarks.runner import Record
from leftout.errors import TrainingError

_NULL_TERMS, _NEW_ROWS, _ROWS_FOR_A_TRUTH = 5, 500, 6000


def judge(seed: int, **axes: Any) -> Record:
    """`axes` replace those that the seed draws. A refusal is recorded, and is no error."""
    cell = replace(Cell.of(seed), **axes)
    sample, record = Sample(cell, seed), {"cell": asdict(cell), "answers": {}}
    start = time.process_time()
    try:
        sample.train()
        for question in sample.questions:
            record["answers"][question] = getattr(sample, question.replace(" ", "_"))()
            record.setdefault("seconds", time.process_time() - start)
    except leftout.InputError as refusal:
        record["refused"] = str(refusal)[:200]
    except (TrainingError, ValueError, ArithmeticError, LookupError) as error:
        record["failed"] = repr(error)[:200]
    return record | {"all_seconds": time.process_time() - start}


class Sample:
    """Each question gives columns of a table. A truth of NaN is only known to be positive."""

    def __init__(self, cell: Cell, seed: int) -> None:
        self._cell, self._seed, self._law = cell, seed, Law(cell, seed)
        self._rng, self._truths = np.random.default_rng([seed, 2]), Truths(self._law)
        self.drawn = self._law.draw(cell.n_rows, cell.design, self._rng)
        useless = sorted({*range(cell.n_columns)} - {*self._law.real, self._law.driver})
        self._asked = [*self._law.real[:5], *useless[: _NULL_TERMS - 1], self._law.driver]
        self._place = {name: at for at, name in enumerate(self._law.names)}
        self._copy = ["copy"] if self._law.copied else []
        self._singles = [self._law.names[at] for at in self._asked]
        self._usual = usual_regression.p_values(self._law, self.drawn, self._asked)
        self.importances = {
            self._law.names[at]: self._truths.conditional(at) for at in self._asked
        } | dict.fromkeys(self._copy, 0.0)
        """The conditional ones of the columns that are always asked about."""
        if cell.is_wide:
            self._singles = self._law.names

    @property
    def questions(self) -> list[str]:
        """Those that suit the cell, and whose truth is known. A release gets only those it has."""
        cell, is_censored = self._cell, self._cell.outcome == "censored time"
        further = {
            "shapley": cell.columns != "noisy copy",
            "treatment": cell.outcome in (*NUMBERS, *RISKS) and hasattr(leftout, "TreatmentEffect"),
        }
        asked = {
            "conditional": True,
            cell.question: further.get(cell.question, True),
            "auc": cell.outcome in RISKS,
            "deviance": cell.outcome in ON_THE_LINK and not is_censored,
        }
        if hasattr(leftout.Fit, "added_value"):
            asked["c index"] = is_censored
            asked["ratio"] = cell.outcome in ON_THE_LINK and cell.columns != "skewed"
            asked["net benefit"] = cell.outcome in RISKS
        return [question for question, is_asked in asked.items() if is_asked]

    def train(self) -> None:
        self._fit = self._fitted(self.drawn, [*self._singles, *self._copy])

    def _fitted(self, drawn: Drawn, groups: list[str]) -> "leftout.Fit":
        how = {"random_state": self._seed, "n_jobs": 1, "progress": False}
        return leftout.fit(drawn.table, groups=groups, **drawn.arguments, **how)

    def conditional(self) -> Record:
        def truth(term: str) -> float:
            return self.importances.get(term, np.nan if self._is_real(term) else 0.0)

        result = self._fit.importance()
        rows = self._rows(result, truth)
        usual = [self._usual.get(term, np.nan) for term in rows["term"]]
        return rows | {"usual_p": usual, "fit": result.diagnostics.predictiveness}

    def _in_measure(self, measure: str) -> Record:
        """The tests are those of R², so only the intervals of the real columns are judged."""
        law = self._law
        truths = {law.names[at]: self._truths.in_measure(at, measure) for at in law.real[:3]}
        result = self._fit.importance(list(truths) or law.names[:1], measure=measure)
        return self._rows(result, lambda term: truths.get(term, 0.0))

    auc = partialmethod(_in_measure, "auc")
    deviance = partialmethod(_in_measure, "deviance")
    c_index = partialmethod(_in_measure, "c_index")

    def shapley(self) -> Record:
        signal = [at for at in self._law.real if at > STRONG_LINE] or [2]
        rest = sorted({*range(2, self._cell.n_columns)} - {*signal})
        places = {"weak": [WEAK_LINE], "strong": [STRONG_LINE], "signal": signal, "rest": rest}
        truths = dict(zip(places, self._truths.shapley(list(places.values())), strict=True))
        groups = {name: [self._law.names[at] for at in own] for name, own in places.items()}
        return self._rows(self._fit.importance(groups, kind="shapley"), truths.get)

    def treatment(self) -> Record:
        """The modifiers, average and variance of an effect, in other rows of the same design."""
        drawn = self._law.draw(self._cell.n_rows, self._cell.design, self._rng, with_arms=True)
        fit = self._fitted(drawn, list(self.importances))
        truths = {term: one * self._truths.variance for term, one in self.importances.items()}
        table = pd.concat([fit.importance().table(), fit.heterogeneity().table()])
        truths |= self._truths.of_a_treatment()
        return self._columns(table.assign(truth=table.term.map(truths)))

    def marginal(self) -> Record:
        """Only the confounder is in no group."""
        groups: dict[str, Any] = {name: name for name in self._singles}
        if rest := [name for name in (*self._law.names, *self._copy) if name not in groups]:
            groups["rest"] = rest

        def truth(term: str) -> float | None:
            return self._truths.marginal(self._place[term]) if term in self._place else None

        return self._rows(self._fit.importance(groups, kind="marginal"), truth)

    adjusted_marginal = marginal

    def interaction(self) -> Record:
        law, cell = self._law, self._cell
        truths = {(STRONG_LINE, law.driver): 0.0}
        # A risk is additive on no scale that the outcome is fitted on.
        if cell.outcome != "censored time":
            truths |= {(STRONG_LINE, 2): 0.0, (WEAK_LINE, 3): 0.0}
        if cell.signal in ("product", "maximum"):
            is_known = cell.has_known_interaction
            truths[2, 3] = self._truths.interaction(2, 3) if is_known else np.nan
        pairs = {(law.names[a], law.names[b]): truth for (a, b), truth in truths.items()}
        by_term = {":".join(pair): truth for pair, truth in pairs.items()}
        return self._rows(self._fit.interactions(list(pairs)), by_term.get)

    def slope(self) -> Record:
        columns = WEAK_LINE, STRONG_LINE
        truths = {self._law.names[at]: self._truths.slope(at) for at in columns}
        table = self._fit.effects(list(truths)).table().drop_duplicates("term")
        return self._columns(table.assign(truth=table.term.map(truths), p_value=np.nan))

    def ratio(self) -> Record:
        """The logarithm of each line's. A skewed column's effect is not linear in its cells."""
        sizes = {piece.columns: piece.size for piece in self._law.pieces}
        truths = {
            self._law.names[at]: ON_THE_LINK[self._cell.outcome] * sizes.get((at,), 0.0)
            for at in (WEAK_LINE, STRONG_LINE)
        }
        table = self._fit.effects(list(truths), scale="ratio").table().drop_duplicates("term")
        logarithms = np.log(table[["estimate", "conf_low", "conf_high"]])
        return self._columns(
            table.assign(**logarithms, truth=table.term.map(truths), p_value=np.nan)
        )

    def net_benefit(self) -> Record:
        """What the strong line adds to it, at a threshold of the share of events."""
        term, threshold = self._law.names[STRONG_LINE], self._truths.share_of_events
        table = self._fit.added_value([term], thresholds=[threshold]).table().tail(1)
        truth = self._truths.net_benefit(STRONG_LINE, threshold)
        return self._columns(table.assign(estimate=table.difference, truth=truth, p_value=np.nan))

    def path(self) -> Record:
        """The upper limits of what the first few sets lose."""
        table = self._fit.select([*self._law.names, *self._copy]).table()
        table = table[table["size"].between(1, 4)]
        terms = table.term.tolist()
        truths = [
            self._truths.loss([self._place[term] for term in terms[:size]])
            for size in range(1, 1 + [*terms, "copy"].index("copy"))
        ]
        table = table[: len(truths)]
        limits = {"estimate": table.loss, "conf_low": 0.0, "conf_high": table.loss_high}
        return self._columns(table.assign(truth=truths, p_value=np.nan, **limits))

    def validation(self) -> Record:
        """What the fitted models lose on new rows without the strong line, or the signal."""
        new, many = (
            self._law.draw(count, "independent", self._rng)
            for count in (_NEW_ROWS, _ROWS_FOR_A_TRUTH)
        )
        terms = [self._law.names[at] for at in (STRONG_LINE, 2)]

        def error(without: list[str]) -> float:
            predicted = self._fit.predict(many.table, without).to_numpy()
            if predicted.shape[1] > 1:
                predicted = 1 - predicted.cumsum(axis=1)[:, :-1]
            return np.square(predicted - many.means).sum(axis=1).mean() / self._truths.variance

        table, full = self._fit.validate(new.table, groups=terms).table(), error([])
        truths = [error([term]) - full for term in table.term]
        return self._columns(table.assign(truth=truths, p_value=np.nan))

    def _is_real(self, term: str) -> bool:
        return self._place.get(term) in self._law.real

    def _rows(self, result: Any, truth_of: Callable[[str], float | None]) -> Record:
        """Of the many useless terms of a wide table, only the discoveries are counted in full."""
        table = result.table(adjust="bh").drop_duplicates("term")
        truths = {term: truth_of(term) for term in table.term}
        table = table[[truths[term] is not None for term in table.term]]
        table = table.assign(truth=table.term.map(truths).astype(float))
        marks = {mark.term for mark in result._annotations.marks}
        found = table.truth[table.p_adjusted < 0.05]
        asked = table.term.isin([self._law.names[at] for at in self._asked] + self._copy)
        kept = table[asked | (not self._cell.is_wide) | (len(table) < 20)]
        return self._columns(kept) | {
            "marked": kept.term.isin(marks).tolist(),
            "false_discovery_share": float((found == 0).sum() / max(len(found), 1)),
        }

    def _columns(self, table: pd.DataFrame) -> Record:
        names = "term", "truth", "estimate", "conf_low", "conf_high", "p_value"
        places = [self._place.get(term, -1) for term in table.term]
        return {name: table[name].tolist() for name in names} | {"column": places}
