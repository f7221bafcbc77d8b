"""A result's rows as a reader sees them: ranked, with each set or group above its parts."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from leftout.inference.conclusions import conclude
from leftout.inference.estimates import Estimates, Family
from leftout.results.annotations import Annotations
from leftout.results.labels import DisplayNames
from leftout.results.options import TableOptions
from leftout.results.tables import tidy_importance

# A few more rows than were wanted are quicker to read than a sentence about them.
_FEWEST_FOLDED = 6
_BOTH_WAYS, _EITHER_WAY = ("may be too high", "may be too low"), "may be too high or too low"


@dataclass(frozen=True)
class Ranking:
    """`rows` has every family's rows in one order, that of the overall estimates.

    Beside the columns of `table()`, in which `estimate` is the one to show, there are:

    - `family`, a position in `families`, and `line`, which tells a term or set in all families;
    - `name`, its label; `depth`; and `above`, the line that it stands under, or -1;
    - `columns` and `is_set`; `found`, by its adjusted p; `marks` and `is_missingness`.
    """

    rows: pd.DataFrame
    families: list[Family]
    is_tree: bool

    @property
    def overall(self) -> pd.DataFrame:
        return self.rows[self.rows["family"] == 0]

    @property
    def ranked(self) -> pd.DataFrame:
        """The overall rows that compete with each other: sets, and the terms that are in none."""
        overall = self.overall
        return overall if self.is_tree else overall[overall["depth"] == 0]

    def by_family(self) -> list[tuple[Family, pd.DataFrame]]:
        return [(self.families[at], rows) for at, rows in self.rows.groupby("family")]

    def smallest_found(self, family: int = 0) -> pd.DataFrame:
        """The groups of a tree that matter and have no part that does, the largest first."""
        found = self.rows[(self.rows["family"] == family) & self.rows["found"]]
        smallest = found[~found["line"].isin(found["above"])]
        return smallest.sort_values("estimate", ascending=False, kind="stable")

    def beyond_their_parts(self) -> pd.DataFrame:
        """The groups that are surely worth more than the sum of their parts, the root aside."""
        overall = self.overall
        of_parts = overall["line"].map(overall.groupby("above")["conf_high"].sum())
        groups = overall[overall["found"] & (overall["conf_low"] > of_parts)]
        return groups[groups["above"] >= 0]

    def of_families(self, kept: Collection[int]) -> "Ranking":
        return replace(self, rows=self.rows[self.rows["family"].isin(kept)])

    def leading(self, least: int, most: int, most_parts: int = 4) -> "Ranking":
        """What was found in any family, up to `most`; and the largest others, up to `least`."""
        if self.is_tree:
            return self.outline(most)
        lines = self.ranked["line"]
        found = lines.isin(self.rows["line"][self.rows["found"]])
        count = int(np.clip(found.sum(), least, most))
        if len(lines) - count >= _FEWEST_FOLDED:
            lines = pd.concat([lines[found], lines[~found]])[:count]
        parts = self.overall[self.overall["above"].isin(lines)]
        return self._only({*lines, *parts.groupby("above").head(most_parts)["line"]})

    def outline(self, most: int) -> "Ranking":
        """A tree's root, its smallest groups that matter, and groups that exceed their parts."""
        overall, lines = self.overall, {*self.beyond_their_parts()["line"]}
        for family in self.rows["family"].unique():
            lines |= {*self.smallest_found(family)["line"]}
        largest = overall[overall["line"].isin(lines)].nlargest(most, "estimate")
        return self._only({overall["line"].iloc[0], *largest["line"]})

    def _only(self, lines: set[int]) -> "Ranking":
        """Each row then stands under the nearest of its ancestors that is kept."""
        nearest, above = {-1: -1}, {}
        for line, parent in zip(self.overall["line"], self.overall["above"], strict=True):
            above[line] = nearest[parent]
            nearest[line] = line if line in lines else above[line]
        rows = self.rows[self.rows["line"].isin(lines)]
        rows = rows.assign(above=rows["line"].map(above))
        overall = rows[rows["family"] == 0]
        if self.is_tree:  # Groups from different branches may have become siblings.
            overall = overall.sort_values("estimate", ascending=False, kind="stable")
        return replace(self, rows=_arranged(rows, overall))


def ranking_of(
    estimates: Estimates,
    annotations: Annotations,
    options: TableOptions,
    names: DisplayNames,
    *,
    sort: bool = True,
) -> Ranking:
    rows = _shown_rows(estimates, options, names).assign(is_set=False)
    above = list(estimates.parents or [-1] * len(estimates.terms))
    if annotations.with_sets is not None:
        sets = _shown_rows(annotations.with_sets, options, names)
        sets = sets[sets["line"] < len(annotations.sets)]
        rows = pd.concat([rows, sets.assign(line=sets["line"] + len(above), is_set=True)])
        line_of = {term: line for line, term in enumerate(estimates.terms)}
        for name in annotations.with_sets.terms[: len(annotations.sets)]:
            for term in annotations.sets[name]:
                above[line_of[term]] = len(above)
            above.append(-1)

    families, rows = estimates.families, rows.reset_index(drop=True)
    rows = rows.assign(
        above=np.array(above)[rows["line"]],
        found=rows["p_adjusted"] < 1 - options.level,
        marks=_marks(rows, families, annotations),
        is_missingness=rows["term"].isin(annotations.mostly_missingness) & (rows["family"] == 0),
    )
    overall = rows[rows["family"] == 0]
    if sort:  # Among estimates of zero, the one with the most evidence comes first.
        overall = overall.sort_values(["estimate", "p_value"], ascending=[False, True])
    rows = _arranged(rows, overall)
    return Ranking(rows, families, is_tree=bool(estimates.parents))


def _shown_rows(estimates: Estimates, options: TableOptions, names: DisplayNames) -> pd.DataFrame:
    found = conclude(estimates, **asdict(options))
    rows, copies = tidy_importance(estimates, found), len(estimates.families)
    rows["estimate"] = found.shown
    family, line = np.divmod(np.arange(len(rows)), len(estimates.terms))
    return rows.assign(
        family=family,
        line=line,
        name=names.terms(estimates.terms, estimates.columns) * copies,
        columns=list(estimates.columns or [()] * len(estimates.terms)) * copies,
    )


def _arranged(rows: pd.DataFrame, overall: pd.DataFrame) -> pd.DataFrame:
    """Every line is followed by those under it. Siblings keep the order of `overall`."""
    under = defaultdict(list)
    for line, above in zip(overall["line"][::-1], overall["above"][::-1], strict=True):
        under[above].append(line)
    depths, waiting = {}, [(line, 0) for line in under[-1]]
    while waiting:
        line, depth = waiting.pop()
        depths[line] = depth
        waiting += [(part, depth + 1) for part in under[line]]
    place = rows["line"].map({line: at for at, line in enumerate(depths)})
    rows = rows.assign(depth=rows["line"].map(depths)).iloc[np.lexsort([place, rows["family"]])]
    return rows.reset_index(drop=True)


def _marks(
    rows: pd.DataFrame, families: list[Family], annotations: Annotations
) -> list[tuple[str, ...]]:
    reasons: dict[tuple[object, ...], tuple[str, ...]] = defaultdict(tuple)
    for mark in annotations.marks:
        reasons[mark.term, mark.subgroup, mark.target] += (mark.reason,)
    for row, own in reasons.items():
        if set(_BOTH_WAYS) <= set(own):
            reasons[row] = (_EITHER_WAY, *(reason for reason in own if reason not in _BOTH_WAYS))
    return [
        reasons.get((term, families[at].subgroup, families[at].target), ())
        for term, at in zip(rows["term"], rows["family"], strict=True)
    ]
