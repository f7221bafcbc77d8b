"""The grid's rates by slice. Monte Carlo errors are clustered by sample."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.grid.law import WEAK_LINE
from benchmarks.runner import Record, markdown, read_records

_ROWS, _COLUMNS = (0, 630, 2000, 6300, np.inf), (0, 22, 100, 450, np.inf)
_AXES = ("outcome", "design", "rows", "width", "columns", "signal", "question")
_IN_R_SQUARED = ("conditional", "marginal", "adjusted marginal", "shapley", "interaction")
_TESTED = (*_IN_R_SQUARED, "treatment")
_MULTIPLES = ("Width", "Error", "Seconds")

Rate = tuple[float, float]


def tidy(path: Path) -> pd.DataFrame:
    """One row for each term of each question."""
    frames = [
        pd.DataFrame(answer)
        .assign(seed=record["case"]["seed"], seconds=record["all_seconds"])
        .assign(**record["cell"] | {"question": question})
        for record in read_records(path)
        for question, answer in record["answers"].items()
    ]
    terms = pd.concat(frames, ignore_index=True)
    return terms.assign(rows=_band(terms.n_rows, _ROWS), width=_band(terms.n_columns, _COLUMNS))


def _band(sizes: pd.Series, edges: tuple[float, ...]) -> pd.Series:
    labels = [f"up to {edge:,}" for edge in edges[1:-1]] + [f"over {edges[-2]:,}"]
    return pd.cut(sizes, edges, labels=labels)


def statistics(terms: pd.DataFrame) -> pd.DataFrame:
    """Each term's part in each rate, or NaN where it has none.

    Width and error are multiples of what the oracle would have with independent rows and even
    noise, whose standard error is about twice the root of the importance over the rows.
    """
    is_tested, truth = terms.question.isin(_TESTED), terms.truth
    real, null = truth != 0, (truth == 0) & is_tested
    known, found = real & truth.notna(), terms.p_value < 0.05
    line = (terms.column == WEAK_LINE) & real & terms.usual_p.notna()
    unit = 2 * np.sqrt((truth.clip(lower=0) + 4 / terms.n_rows) / terms.n_rows)
    has_unit = known & terms.question.isin(_IN_R_SQUARED)
    first = ~terms.duplicated(["seed", "question"])
    is_wide = (terms.n_columns >= 300) & (terms.n_rows < 2 * terms.n_columns)
    rates = {
        "Coverage": (truth.between(terms.conf_low, terms.conf_high), known),
        "Too low": (terms.conf_high < truth, known),
        "False positives": (found, null),
        "False discoveries": (terms.false_discovery_share, first & is_wide & is_tested),
        "Found": (found, real & is_tested),
        "Weak line found": (found, line),
        "Less the usual regression": (found * 1.0 - (terms.usual_p < 0.05), line),
        "Its false positives": (terms.usual_p < 0.05, null & terms.usual_p.notna()),
        "Marked": (terms.marked, real & is_tested),
        "Width": ((terms.conf_high - terms.conf_low) / (2 * 1.96 * unit), has_unit),
        "Error": ((terms.estimate.clip(lower=0) - truth).abs() / (0.8 * unit), has_unit),
        "Seconds": (terms.seconds, ~terms.duplicated("seed")),
    }
    return pd.DataFrame(
        {name: own.astype(float).where(used) for name, (own, used) in rates.items()}
    )


def rate(values: pd.Series, seeds: pd.Series) -> Rate:
    values = values.dropna()
    sums = (values - values.mean()).groupby(seeds).sum()
    if len(sums) < 2:
        return values.mean(), np.nan
    return values.mean(), np.sqrt(np.square(sums).sum() * len(sums) / (len(sums) - 1)) / len(values)


def formatted(name: str, value: Rate) -> str:
    if np.isnan(value[0]):
        return ""
    if name in _MULTIPLES:
        return f"{value[0]:.2f} ({value[1]:.2f})"
    return f"{value[0]:.1%} ({100 * value[1]:.1f})"


def _slices(terms: pd.DataFrame) -> Iterator[tuple[str, pd.Index]]:
    yield "all", terms.index
    for axis in _AXES:
        for value, own in terms.groupby(axis, observed=True):
            yield f"{axis}: {value}", own.index


def _row(name: str, values: pd.DataFrame, seeds: pd.Series) -> Record:
    cells = {key: formatted(key, rate(own, seeds)) for key, own in values.items()}
    return {"Slice": name, "Samples": seeds[values.index].nunique(), **cells}


def by_slice(terms: pd.DataFrame) -> str:
    values = statistics(terms)
    return markdown([_row(name, values.loc[own], terms.seed) for name, own in _slices(terms)])


def paired(terms: pd.DataFrame, others: dict[str, pd.DataFrame]) -> str:
    """Each other run on the answers that both have, and what this one changes."""
    rows, keys = [], ["seed", "question", "place"]
    for name, other in others.items():
        own, theirs = (
            one.assign(
                place=one.term.where(one.question != "path", one.groupby(keys[:2]).cumcount())
            ).set_index(keys, drop=False)
            for one in (terms, other)
        )
        common = own.index.intersection(theirs.index)
        own, theirs = (one.loc[common].reset_index(drop=True) for one in (own, theirs))
        new, old = statistics(own), statistics(theirs)
        each = {name: old, "this run, on the same": new, "the change": new - old}
        rows += [_row(label, values, own.seed) for label, values in each.items()]
    return markdown(rows)


def unanswered(path: Path) -> list[str]:
    return [
        f"Seed {record['case']['seed']} {why}: {record[why]}"
        for record in read_records(path)
        for why in ("refused", "failed")
        if why in record
    ]


def plot(runs: dict[str, pd.DataFrame]) -> Figure:
    """Of the conditional importances, as the columns and the rows grow."""
    shown = ("Coverage", "Found", "Error", "Width")
    figure = Figure(figsize=(11, 5), layout="constrained")
    panels = figure.subplots(2, len(shown), sharey="col")
    for axes, size, label in zip(panels, ("n_columns", "n_rows"), ("Columns", "Rows"), strict=True):
        for name, terms in runs.items():
            terms = terms[terms.question == "conditional"]
            values, bands = statistics(terms), pd.cut(np.log(terms[size]), 8)
            middles = terms[size].groupby(bands, observed=True).median()
            for ax, statistic in zip(axes, shown, strict=True):
                each = values[statistic].groupby(bands, observed=True)
                mean, error = np.transpose([rate(own, terms.seed) for _, own in each])
                ax.errorbar(middles, mean, 2 * error, marker="o", ms=3, label=name)
                ax.set(xscale="log", xlabel=label, title=statistic)
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
