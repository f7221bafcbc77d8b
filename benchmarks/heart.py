"""A cold start, and the spread over seeds: `python -m benchmarks.heart SAheart.data`."""

import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts
import pandas as pd

import leftout

GROUPS = {
    "behavioral": ["tobacco", "alcohol", "typea"],
    "biological": ["sbp", "ldl", "adiposity", "famhist", "obesity", "age"],
}
SINGLES = {name: [name] for group in GROUPS.values() for name in group}


def main(data: Path) -> None:
    command = [sys.executable, "-m", "leftout", "run", str(data), "--outcome", "chd", "--each"]
    command += [f"--group={name}={','.join(columns)}" for name, columns in GROUPS.items()]
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run([*command, "--plot", f"{folder}/heart.png"], check=True, capture_output=True)
        seconds = time.perf_counter() - start
    # Linux counts kilobytes, and macOS bytes.
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(
        f"Cold start: {seconds:.1f} s, {peak / (1e9 if sys.platform == 'darwin' else 1e6):.2f} GB"
    )

    frame = pd.read_csv(data)[[*SINGLES, "chd"]]
    tables = pd.concat(
        leftout.importance(frame, "chd", groups=GROUPS | SINGLES, random_state=seed).table()
        for seed in range(5)
    )
    spread = tables.groupby("term", sort=False).agg(
        lowest=("estimate", "min"),
        highest=("estimate", "max"),
        sd=("estimate", "std"),
        std_error=("std_error", "mean"),
    )
    print(spread.assign(ratio=spread.sd / spread.std_error).round(4))


if __name__ == "__main__":
    cyclopts.run(main)
