"""Measurements that need a fresh process: a cold start, and the peak of memory."""

import re
import resource
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import active_children, get_context
from pathlib import Path
from typing import Any

from benchmarks.runner import Record


def isolated(function: Callable[..., Record], **arguments: Any) -> Record:
    """Call `function` in a new process with all cores, and add its peak memory in GB."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measured, function, arguments).result()


def _measured(function: Callable[..., Record], arguments: dict[str, Any]) -> Record:
    warnings.simplefilter("ignore")
    record = function(**arguments) | {"memory": peak_memory()}
    # This process cannot end before a peer's idle workers, which would wait for five minutes.
    for worker in active_children():
        worker.terminate()
    return record


def peak_memory() -> float:
    # On Linux, getrusage also counts what the parent held before it started this process.
    status = Path("/proc/self/status")
    if status.exists():
        return int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) * 1024 / 1e9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9
