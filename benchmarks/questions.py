"""What further groups and questions cost: `python -m benchmarks.questions`, on an idle machine."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

import leftout
from benchmarks.real import population
from benchmarks.scenarios import EIGHT, names


def timed(label: str, work: Callable[[], Any]) -> Any:
    start, outcome = time.perf_counter(), work()
    print(f"{label}: {time.perf_counter() - start:.1f} s", flush=True)
    return outcome


def main() -> None:
    frame = EIGHT.draw(2000, np.random.default_rng(5000))
    timed("eight, 8 groups, first call", lambda: leftout.importance(frame, "y"))
    timed("eight, 8 groups", lambda: leftout.importance(frame, "y"))
    timed("eight, 162 groups", lambda: leftout.importance(frame, "y", groups=EIGHT.groups))
    # An earlier release has no kept fit.
    if not hasattr(leftout, "fit"):
        return
    films = population("films").head(2000)
    for name, table, columns in (("eight", frame, names(8)), ("films", films, films.columns[:-1])):
        fit = timed(f"{name}, fit", lambda table=table: leftout.fit(table, "y"))
        pairs = list(leftout.subsets(columns[:5], 2).values())[5:]
        timed(f"{name}, 10 new groups", lambda fit=fit, pairs=pairs: fit.importance(pairs))


if __name__ == "__main__":
    main()
