"""180-day importances with and without artificial censoring: `python -m benchmarks.support CSV`."""

import time
from pathlib import Path

import cyclopts
import numpy as np

import leftout

_COLUMNS = "age sex dzclass num.co scoma meanbp hrt resp temp crea sod wblc adlsc ca"


def main(data: Path, seed: int = 1000) -> None:
    """
    Parameters
    ----------
    data
        support2.csv, of the SUPPORT study, from Vanderbilt's Department of Biostatistics.
    """
    table = leftout.read(data)
    features, days, died = table[_COLUMNS.split()], table["d.time"], table.death == 1
    # Older patients are lost sooner: about a quarter of all rows before their outcome is known.
    lost = np.random.default_rng(seed).exponential(400 * np.exp(-(table.age - 60) / 30))
    censored = leftout.Survival(np.minimum(days, lost), died & (days <= lost), 180)
    leftout.fit(features, died, learner=leftout.AugmentedNetwork(steps=1), folds=2)
    leftout.fit(features, days, learner=leftout.AugmentedNetwork(steps=1), folds=2)
    results = []
    for outcome in (died & (days <= 180), censored):
        start = time.perf_counter()
        results.append(leftout.importance(features, outcome))
        print(
            f"{results[-1].diagnostics.settings['survival']}: {time.perf_counter() - start:.1f} s"
        )
    whole, partial = (one.table().set_index("term") for one in results)
    distance = (partial.estimate - whole.estimate) / partial.std_error
    print(whole[["estimate"]].assign(censored=partial.estimate, in_errors=distance).round(4))
    print(f"Within one standard error: {(distance.abs() < 1).sum()} of {len(distance)}")


if __name__ == "__main__":
    cyclopts.run(main)
