"""Runs pieces of work on threads, or on the cluster that `joblib.parallel_config` names."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from copy import copy
from typing import Any, TypeVar

import joblib
from joblib.parallel import get_active_backend

from leftout.learners.progress import Listener, part_of, progress_bar, reporting_to
from leftout.learners.threads import libraries, single_threaded_blas

Shared = TypeVar("Shared")
Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")


class _Cancelled(Exception):
    pass


@contextmanager
def working(n_jobs: int | None, progress: bool | None) -> Iterator["Workers"]:
    # The folds are the threads, and sums in a fixed order keep results the same for any n_jobs.
    with progress_bar(progress) as advance, single_threaded_blas():
        yield Workers(n_jobs, advance)


class Workers:
    """`advance` is told of each share of the whole work as it is done."""

    def __init__(self, n_jobs: int | None, advance: Listener) -> None:
        backend, configured = get_active_backend()
        self._n_jobs, self.advance = configured if n_jobs is None else n_jobs, advance
        self._cluster = None
        if (client := getattr(backend, "client", None)) is not None:
            from leftout.learners.dask import Cluster

            self._cluster = Cluster(client, backend.retrieval_context)

    def part(self, share: float) -> "Workers":
        """The same workers, for a step that is this share of the work."""
        part = copy(self)
        part.advance = part_of(self.advance, share)
        return part

    def on_cluster(self) -> int:
        """How many pieces a cluster could run at once. Zero where the work stays here."""
        return 0 if self._cluster is None else max(self._cluster.threads(), 1)

    def sent(self, value: Any) -> Any:
        """What to put into `shared` or a piece, for a large value that is used again."""
        return value if self._cluster is None or value is None else self._cluster.sent(value)

    def map(
        self,
        function: Callable[[Shared, Piece], Outcome],
        shared: Shared,
        pieces: Sequence[Piece],
    ) -> Iterator[Outcome]:
        """The outcomes, in any order. `function` may `advance` through its own piece."""
        if self._cluster is None:
            yield from self._on_threads(function, shared, pieces)
            return
        for outcome in self._cluster.map(function, shared, pieces):
            yield outcome
            self.advance(1 / len(pieces))

    def here(self, function: Callable[[Piece], Outcome], pieces: Sequence[Piece]) -> list[Outcome]:
        """The outcomes in order, from this process's threads. They count as no progress."""

        def numbered(_: None, at: int) -> tuple[int, Outcome]:
            return at, function(pieces[at])

        local = self.part(0)
        local._n_jobs = min(self._threads(len(pieces)), joblib.cpu_count())
        outcomes = dict(local._on_threads(numbered, None, range(len(pieces))))
        return [outcomes[at] for at in range(len(pieces))]

    def _on_threads(self, function: Any, shared: Any, pieces: Sequence[Any]) -> Iterator[Any]:
        # Threads, because a process must not fork once JAX has started.
        n_threads, openmp = min(self._threads(len(pieces)), len(pieces)), libraries("openmp")
        cancelled = threading.Event()

        def work(piece: Any) -> Any:
            done = 0.0

            def progress(share: float) -> None:
                nonlocal done
                if cancelled.is_set():
                    raise _Cancelled
                share = min(share, 1 - done)
                done += share
                self.advance(share / len(pieces))

            # OpenMP's limit and joblib's backend belong to the thread that sets them.
            with (
                openmp.limit(limits=1),
                joblib.parallel_config("threading", n_jobs=1),
                reporting_to(progress),
            ):
                outcome = function(shared, piece)
            progress(1)
            return outcome

        if n_threads <= 1:
            yield from map(work, pieces)
            return
        # joblib's own threads are polled, which costs a small table a tenth of its time.
        pool = ThreadPoolExecutor(n_threads)
        try:
            yield from map(Future.result, as_completed(pool.submit(work, one) for one in pieces))
        finally:
            # A process that ends while a piece is in compiled code crashes.
            cancelled.set()
            pool.shutdown(cancel_futures=True)

    def _threads(self, n_pieces: int) -> int:
        cores = joblib.cpu_count()
        if self._n_jobs is not None:
            return self._n_jobs if self._n_jobs > 0 else max(1, cores + 1 + self._n_jobs)
        # Five folds on two threads would leave a core idle for the last third of the time.
        return cores + (n_pieces % cores != 0)
