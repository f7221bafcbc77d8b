"""`python -m benchmarks.ablation` prints what each switch changes. It is resumable."""

from pathlib import Path
from typing import Annotated

import cyclopts
import numpy as np
import pandas as pd

from benchmarks.ablation.mechanisms import MECHANISMS
from benchmarks.ablation.panels import PANELS, Panel
from benchmarks.ablation.variants import DEFAULT, variants
from benchmarks.grid.report import rate, statistics
from benchmarks.runner import Record, markdown, run_missing

_SEVERAL = cyclopts.Parameter(consume_multiple=True)
_PERCENTAGES = ("Coverage", "False positives", "Found")
_DIGITS = dict.fromkeys(_PERCENTAGES, 1) | {"Width": 2, "Error": 2, "Fit": 3}


def _statistics(records: list[Record], label: str) -> pd.DataFrame:
    terms = pd.concat(
        pd.DataFrame(one["about"] | one["variants"][label]).assign(seed=one["case"]["seed"])
        for one in records
    ).reset_index()
    unasked = dict.fromkeys(["column", "usual_p", "false_discovery_share"], np.nan)
    values = statistics(terms.assign(question="conditional", **unasked))
    # A real table's term of unknown worth may be useless, so finding it is no gain.
    values["Found"] = values["Found"].where(terms.truth.notna())
    return values.assign(Fit=terms.fit.where(values.Seconds.notna()), seed=terms.seed)


def _cell(name: str, changes: pd.Series, seeds: pd.Series) -> str:
    scale, digits = 100 if name in _PERCENTAGES else 1, _DIGITS[name]
    value, error = (round(scale * one, digits) + 0.0 for one in rate(changes, seeds))
    if np.isnan(value):
        return ""
    text = f"{value:+.{digits}f} ({error:.{digits}f})" if value or error else "0"
    return _marked(text, value, error)


def _marked(text: str, change: float, error: float) -> str:
    return f"**{text}**" if abs(change) > 2 * error else text


def _row(label: str, panel: Panel, records: list[Record]) -> Record:
    without, default = (_statistics(records, one) for one in (label, DEFAULT))
    cells = {name: _cell(name, without[name] - default[name], default.seed) for name in _DIGITS}
    time = ""
    if (stage := MECHANISMS[label].stage) != "inference":
        ratios = np.log(without.Seconds / _statistics(records, stage).Seconds)
        mean, error = rate(ratios, default.seed)
        time = _marked(f"{np.exp(mean):.2f} ({np.exp(mean) * error:.2f})", mean, error)
    return {"Without": label, "Panel": f"{panel}, {len(records)}", **cells, "Time": time}


def main(
    samples: int = 100,
    *,
    first_seed: int = 5000,
    path: Path = Path("output/ablation.jsonl"),
    panels: Annotated[tuple[Panel, ...], _SEVERAL] = (),
    only: Annotated[tuple[str, ...], _SEVERAL] = (),
    workers: int | None = None,
) -> None:
    """Run what is missing of so many samples in each panel. No workers only prints.

    `only` picks the mechanisms whose names hold one of some words.
    """
    labels = [label for label in MECHANISMS if any(part in label for part in only or [""])]
    cases = [
        {"panel": panel, "seed": seed, "labels": own}
        for seed in range(first_seed, first_seed + samples)
        for panel in panels or PANELS
        if (own := [label for label in labels if panel in MECHANISMS[label].panels])
    ]
    records = run_missing(variants, cases, path, workers)
    rows = [
        _row(label, panel, own)
        for label in labels
        for panel in MECHANISMS[label].panels
        if (own := [one for one in records if one["case"]["panel"] == panel])
    ]
    print(markdown(rows))


if __name__ == "__main__":
    cyclopts.run(main)
