"""Do the intervals hold? Run `python -m benchmarks.calibration SUITE`; it is resumable.

leftout is reached through its public names alone, so the Python of an earlier release's
environment can run this too. The report then sets the releases side by side.
"""

import time
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import cyclopts
import numpy as np
import pandas as pd

import leftout
from benchmarks import refits
from benchmarks.designs import ZEROS, designs, noise_designs
from benchmarks.planted import planted_tables, spectra
from benchmarks.real import decoy_tables, real_tables
from benchmarks.runner import Record, run_missing
from benchmarks.scenarios import SCENARIOS, Scenario
from benchmarks.stress import STRESS

Suite = Literal[
    "real",
    "planted",
    "spectra",
    "decoys",
    "zeros",
    "core",
    "stress",
    "designs",
    "noise",
]
Method = Literal["leftout", "f-test", "lightgbm", "forest"]
SUITES: dict[Suite, tuple[Callable[[], dict[str, Scenario]], dict[int, int]]] = {
    "real": (real_tables, {500: 50, 2000: 50}),
    "planted": (planted_tables, {1000: 20}),
    "spectra": (spectra, {215: 5}),
    "decoys": (decoy_tables, {500: 30, 2000: 30}),
    "zeros": (ZEROS.copy, {600: 60}),
    "core": (SCENARIOS.copy, {500: 60, 2000: 60, 8000: 20}),
    "stress": (STRESS.copy, {2000: 100}),
    "designs": (designs, {2000: 60}),
    "noise": (noise_designs, {2000: 3}),
}
_PEERS = {
    "f-test": refits.f_tests,
    "lightgbm": refits.lightgbm_refits,
    "forest": refits.forest,
}


@cache
def scenarios_of(suite: Suite) -> dict[str, Scenario]:
    return SUITES[suite][0]()


def sample_of(suite: Suite, name: str, n: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng([seed, n, zlib.crc32(name.encode())])
    frame = scenarios_of(suite)[name].draw(n, rng)
    # No method may gain from finding the signal in the first columns.
    return frame[rng.permutation(frame.columns)]


def replicate(method: Method, suite: Suite, name: str, n: int, seed: int) -> Record:
    scenario, frame = scenarios_of(suite)[name], sample_of(suite, name, n, seed)
    start = time.process_time()
    if method == "leftout":
        options = {"groups": scenario.groups or None, "random_state": seed, "n_jobs": 1}
        result = leftout.importance(frame, scenario.outcome, **options, **scenario.options)
        record = record_of(result) | {"planted": frame.attrs.get("planted")}
    else:
        record = {"term": list(scenario.groups), **_PEERS[method](frame, scenario.groups, seed)}
    return record | {"seconds": time.process_time() - start}


def record_of(result: "leftout.Result") -> Record:
    table, bands = result.table(), result.table(simultaneous=True)
    flagged = {mark.term for mark in result._annotations.marks if mark.reason.startswith("may be")}
    return {
        **{
            column: table[column].tolist()
            for column in ("term", "estimate", "p_value", "p_adjusted")
        },
        "interval": [table.conf_low.tolist(), table.conf_high.tolist()],
        "band": [bands.conf_low.tolist(), bands.conf_high.tolist()],
        "predictiveness": result.diagnostics.predictiveness,
        "warnings": [message[:200] for message in result.diagnostics.warnings],
        "flagged": [term in flagged for term in table.term],
    }


def main(
    suite: Suite = "core",
    *,
    method: Method = "leftout",
    folder: Path = Path("output/calibration"),
    first_seed: int = 6000,
    replicates: int | None = None,
    sizes: Annotated[tuple[int, ...], cyclopts.Parameter(consume_multiple=True)] = (),
    names: Annotated[tuple[str, ...], cyclopts.Parameter(consume_multiple=True)] = (),
    workers: int | None = None,
) -> None:
    """Run what is missing of a suite. `python -m benchmarks.report SUITE` then reports on it.

    Parameters
    ----------
    folder
        Use a new one after changing the code.
    first_seed
        Explore on other seeds than those of the published run.
    replicates
        At most this many for each scenario and size.
    sizes, names
        Only these of the suite's sizes and scenarios.
    workers
        Processes.
    """
    counts = {n: count for n, count in SUITES[suite][1].items() if n in sizes or not sizes}
    order = sorted((at / counts[n], n, at) for n in counts for at in range(counts[n])[:replicates])
    cases = [
        {"method": method, "suite": suite, "name": name, "n": n, "seed": first_seed + at}
        for _, n, at in order
        for name in names or scenarios_of(suite)
    ]
    label = f"leftout-{leftout.__version__}" if method == "leftout" else method
    run_missing(replicate, cases, folder / suite / f"{label}.jsonl", workers)


if __name__ == "__main__":
    cyclopts.run(main)
