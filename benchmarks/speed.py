"""Time leftout beside its peers: `python -m benchmarks.speed`, on an idle machine."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import cyclopts
import jax
import joblib
import numpy as np

import leftout
from benchmarks.isolation import isolated
from benchmarks.peers import lococv, torch_seconds
from benchmarks.runner import Record, markdown
from benchmarks.scenarios import SCENARIOS, Groups, each, names
from leftout.learners.network import step
from leftout.learners.network.model import Architecture, Penalty, initial_weights

_NETWORKS, _STEPS, _BATCH = 10, 3000, 128


def ours(
    name: str, n: int, seed: int, groups: Groups | None = None, kind: str = "conditional"
) -> Record:
    scenario, importance = SCENARIOS[name], leftout.importance
    frame = scenario.draw(n, np.random.default_rng(seed))
    start = time.perf_counter()
    table = importance(frame, "y", groups=groups or scenario.groups, kind=kind).table()
    seconds = time.perf_counter() - start
    return {
        "seconds": seconds,
        "estimate": table.estimate,
        "low": table.conf_low,
        "high": table.conf_high,
    }


def _row(label: str, runs: list[Record], groups: Groups) -> Record:
    assert SCENARIOS["eight"].truth is not None
    truth = np.array([SCENARIOS["eight"].truth[term] for term in groups])
    estimate, low, high = (
        np.array([run[key] for run in runs]) for key in ("estimate", "low", "high")
    )
    return {
        "Method": label,
        "Groups": len(groups),
        "Seconds": f"{np.median([run['seconds'] for run in runs]):.1f}",
        "Error": f"{np.sqrt(np.mean(np.square(estimate - truth))):.4f}",
        "Coverage": f"{np.mean((low <= truth) & (truth <= high)):.0%}",
        "Width": f"{np.median(high - low):.3f}",
    }


def against_refitting(replicates: int) -> str:
    """`eight` at n = 2,000. The MLP gets the 8 single columns only: its 162 take many minutes."""
    eight, singles, seeds = SCENARIOS["eight"], each(names(8)), range(5000, 5000 + replicates)
    frames = {seed: eight.draw(2000, np.random.default_rng(seed)) for seed in seeds}
    rows = []
    ours("eight", 2000, 0, singles)
    for groups in (eight.groups, singles):
        cold = [isolated(ours, name="eight", n=2000, seed=seed, groups=groups) for seed in seeds]
        rows.append(_row("leftout, first call", cold, groups))
        rows.append(
            _row("leftout, compiled", [ours("eight", 2000, s, groups) for s in seeds], groups)
        )
    # The peer's worker processes start once, outside the timing.
    lococv(frames[seeds[0]], singles, "LightGBM", 0)
    for model, groups in (("LightGBM", singles), ("LightGBM", eight.groups), ("MLP", singles)):
        runs = [lococv(frame, groups, model, seed) for seed, frame in frames.items()]
        rows.append(_row(f"`LOCOCV`, {model}", runs, groups))
    return markdown(rows)


def training_loop() -> str:
    architecture = Architecture(10, (32, 32), 1, "relu", "identity", "squared", False)
    rng, widths, cores = np.random.default_rng(0), (20, 32, 32, 1), joblib.cpu_count()
    examples = rng.normal(size=(250, _BATCH, 22)).astype(np.float32)
    examples[..., -2], examples[..., -1] = examples[..., -2] + np.sin(examples[..., 0]), 1
    block = jax.device_put(examples)

    def train(seed: int) -> None:
        weights = initial_weights(architecture, 1, np.zeros(1), np.random.default_rng(seed))
        state = step.initial_state(weights)
        for done in range(0, _STEPS, 250):
            schedule = step.Schedule(done, 250, _STEPS, 0.01, 1, 1)
            state = step.run(architecture, state, Penalty(1e-6, 1e-6, 1e-6), schedule, block)

    times = []
    for _ in range(2):
        start = time.perf_counter()
        with ThreadPoolExecutor(cores) as pool:
            list(pool.map(train, range(_NETWORKS)))
        times.append(time.perf_counter() - start)
    # One process for each core is PyTorch's fastest arrangement for networks this small.
    jobs = (joblib.delayed(torch_seconds)(widths, _STEPS, _BATCH, 1) for _ in range(_NETWORKS))
    peer = sum(joblib.Parallel(cores)(jobs)) / cores
    # Forward and two backward products for each layer, less the gradient of the input.
    products = 3 * sum(a * b for a, b in pairwise(widths)) - widths[0] * widths[1]
    achieved = 2 * products * _BATCH * _STEPS * _NETWORKS / times[1]
    return (
        f"{_NETWORKS} networks {widths}, {_STEPS} steps of {_BATCH}: {times[0]:.2f} s with "
        f"compilation, {times[1]:.2f} s without, {peer:.2f} s in eager PyTorch.\n"
        f"Matrix products: {achieved / 1e9:.0f} GFLOP/s of {_matrix_rate() / 1e9:.0f}.\n"
    )


def _matrix_rate(size: int = 2048) -> float:
    matrix, times = np.ones((size, size), dtype=np.float32), []
    for _ in range(6):
        start = time.perf_counter()
        np.dot(matrix, matrix)
        times.append(time.perf_counter() - start)
    return 2 * size**3 / min(times)


def against_the_paper(share: int = 10) -> str:
    """One network by the paper's recipe is timed for a share of its steps, and scaled up."""
    whole = isolated(ours, name="six", n=16_000, seed=5000)
    peer = share * torch_seconds((12, 80, 40, 40, 1), 40_000 // share, 2000, joblib.cpu_count())
    return (
        f"`six`, n = 16,000: {whole['seconds']:.1f} s and {whole['memory']:.2f} GB; one network by "
        f"the paper's recipe in PyTorch, {peer:.1f} s.\n"
    )


def shapley() -> str:
    kinds = ("conditional", "conditional", "shapley")
    seconds = [ours("correlated", 2000, 5000, kind=kind)["seconds"] for kind in kinds]
    return f"`correlated`, n = 2,000: conditional {seconds[1]:.1f} s, Shapley {seconds[2]:.1f} s.\n"


def main(replicates: int = 2) -> None:
    for part in (training_loop, against_the_paper, shapley, lambda: against_refitting(replicates)):
        print(part(), flush=True)


if __name__ == "__main__":
    cyclopts.run(main)
