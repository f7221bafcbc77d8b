"""Compiled programs, kept in memory and in the user's cache folder.

JAX's own cache is a setting of the whole process, which a library must leave to its user. It would
also trace and lower each program again, which takes five times as long as loading one from here.
"""

import hashlib
import os
import pickle
import platform
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax
import platformdirs
from jax.experimental import serialize_executable

from leftout.learners.network.model import Architecture

_MOST_FILES = 200
_DIGEST_BYTES = 32
_ON_ONE_THREAD: dict[str, Any] = {
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_enable_concurrency_optimized_scheduler": False,
}
"""The folds are the threads. Spreading so small a step over more nearly doubles its cost."""
_COMPILING, _LOOKING_UP = threading.Lock(), threading.Lock()


def call(function: Callable[..., Any], architecture: Architecture, *arguments: Any) -> Any:
    """The shape of the last argument, and the architecture, must settle all other shapes."""
    with _LOOKING_UP:
        slot = _slot(function, architecture, *(one.shape for one in jax.tree.leaves(arguments[-1])))
    if not slot:
        # One at a time, so that threads do not each compile the same.
        with _COMPILING:
            slot[:] = slot or [_program(function, architecture, arguments)]
    return slot[0](*arguments)


@lru_cache(maxsize=64)
def _slot(*key: Any) -> list[Any]:
    return []


def _program(function: Callable[..., Any], architecture: Architecture, arguments: Any) -> Any:
    (device,) = jax.device_put(0).devices()
    key = function.__name__, architecture, jax.tree.map(np.shape, arguments), device.device_kind
    name = hashlib.sha256(repr((key, _environment())).encode()).hexdigest()
    # Whatever is wrong with the cache, compiling still works.
    with suppress(Exception):
        content = (_folder() / name).read_bytes()
        digest, stored = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
        if hashlib.sha256(stored).digest() == digest:
            code, given, returned = pickle.loads(stored)
            load = serialize_executable.deserialize_and_load
            return load(code, given, returned, execution_devices=[device])
    options = _ON_ONE_THREAD if jax.default_backend() == "cpu" else None
    program = jax.jit(partial(function, architecture)).lower(*arguments).compile(options)
    with suppress(Exception):
        stored = pickle.dumps(serialize_executable.serialize(program))
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        (_folder() / name).write_bytes(hashlib.sha256(stored).digest() + stored)
        for old in sorted(_folder().iterdir(), key=os.path.getmtime)[:-_MOST_FILES]:
            old.unlink()
    return program


def _folder() -> Path:
    return platformdirs.user_cache_path("leftout", appauthor=False) / "programs"


@cache
def _environment() -> tuple[Any, ...]:
    """A home folder may be shared by machines whose processors run different instructions."""
    names = "model.py", "step.py", "programs.py"
    sources = [Path(__file__).with_name(name).read_bytes() for name in names]
    processor = platform.node(), np.show_config(mode="dicts").get("SIMD Extensions")
    return sources, processor, jax.__version__, optax.__version__, os.environ.get("XLA_FLAGS")
