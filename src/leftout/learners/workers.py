"""Runs pieces of work on threads, or on the cluster that `joblib.parallel_config` names."""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, TypeVar

import joblib
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits

from leftout.learners.protocol import Report

Shared = TypeVar("Shared")
Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")


class _Cancelled(Exception):
    pass


class Workers:
    """`advance` is told of each share of the whole work as it is done."""

    def __init__(self, n_jobs: int | None, advance: Report) -> None:
        backend, configured = get_active_backend()
        self._n_jobs, self.advance = configured if n_jobs is None else n_jobs, advance
        self._client = getattr(backend, "client", None)

    def map(
        self,
        function: Callable[[Shared, Piece, Report], Outcome],
        shared: Shared,
        pieces: Sequence[Piece],
    ) -> Iterator[Outcome]:
        """The outcomes, in any order. `function` may report shares of its own piece as done."""
        run = self._on_threads if self._client is None else self._on_cluster
        return run(function, shared, pieces)

    def _on_threads(self, function: Any, shared: Any, pieces: Sequence[Any]) -> Iterator[Any]:
        # Threads, because a process must not fork once JAX has started.
        cancelled = threading.Event()

        def work(piece: Any) -> Any:
            done = 0.0

            def report(share: float) -> None:
                nonlocal done
                if cancelled.is_set():
                    raise _Cancelled
                share = min(share, 1 - done)
                done += share
                self.advance(share / len(pieces))

            # OpenMP's limit belongs to the thread that sets it.
            with threadpool_limits(1, user_api="openmp"):
                outcome = function(shared, piece, report)
            report(1)
            return outcome

        with ThreadPoolExecutor(self._threads(len(pieces))) as pool:
            try:
                for future in as_completed(pool.submit(work, piece) for piece in pieces):
                    yield future.result()
            finally:
                cancelled.set()
                pool.shutdown(cancel_futures=True)

    def _threads(self, n_pieces: int) -> int:
        cores = joblib.cpu_count()
        if self._n_jobs is not None:
            return self._n_jobs if self._n_jobs > 0 else max(1, cores + 1 + self._n_jobs)
        # Five folds on two threads would leave a core idle for the last third of the time.
        return cores + (n_pieces % cores != 0)

    def _on_cluster(self, function: Any, shared: Any, pieces: Sequence[Any]) -> Iterator[Any]:
        from distributed import as_completed

        # joblib would scatter the data, and lose it with the worker that holds it. As a task's
        # result it also travels to each worker once, but the scheduler can make it again.
        client: Any = self._client
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            data = client.submit(_identity, shared, pure=False)
            futures = [client.submit(_remote, function, data, one, pure=False) for one in pieces]
        try:
            for future in as_completed(futures, loop=client.loop):
                yield future.result()
                self.advance(1 / len(pieces))
        finally:
            client.cancel([*futures, data])


def _identity(shared: Any) -> Any:
    return shared


def _remote(function: Any, shared: Any, piece: Any) -> Any:
    with threadpool_limits(1):
        return function(shared, piece, lambda share: None)
