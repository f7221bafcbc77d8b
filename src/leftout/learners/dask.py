"""Runs pieces of work on a Dask cluster."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import distributed
from distributed.comm import CommClosedError

from leftout.errors import TrainingError
from leftout.learners.threads import libraries, single_threaded_blas

SECONDS_BETWEEN_CHECKS = 1.0
SECONDS_WITHOUT_WORKERS = 30.0
"""Long enough for a worker that was killed to be started again."""

_LOST = "The connection to the Dask scheduler was lost. Start it again, and repeat the analysis."


class Cluster:
    """`seceded` gives up a task's thread on its worker, where the analysis is itself a task."""

    def __init__(
        self, client: distributed.Client, seceded: Callable[[], AbstractContextManager[None]]
    ) -> None:
        self._client, self._seceded = client, seceded
        self._sent: dict[int, tuple[Any, distributed.Future]] = {}

    def threads(self) -> int:
        """Asking a scheduler that is gone would wait for it."""
        if self._client.status != "running":
            raise TrainingError(_LOST)
        try:
            return sum(self._client.nthreads().values())
        except OSError as error:
            raise TrainingError(_LOST) from error

    def sent(self, value: Any) -> distributed.Future:
        """A reference to the value, which leaves this process once however many tasks use it."""
        # Scattered data is lost with the worker that holds it. A task's result can be made again.
        if id(value) not in self._sent:
            self._sent[id(value)] = value, self._submit(_identity, value)
        return self._sent[id(value)][1]

    def map(self, function: Any, shared: Any, pieces: Sequence[Any]) -> Iterator[Any]:
        # Tasks that waited in their threads could fill a worker, and leave none for their pieces.
        with self._seceded():
            yield from self._outcomes(function, shared, pieces)

    def _outcomes(self, function: Any, shared: Any, pieces: Sequence[Any]) -> Iterator[Any]:
        futures = [self._submit(_remote, function, shared, one) for one in pieces]
        waiting, staffed = set(futures), time.monotonic()
        try:
            while waiting:
                try:
                    done, waiting = distributed.wait(
                        waiting, SECONDS_BETWEEN_CHECKS, "FIRST_COMPLETED"
                    )
                except TimeoutError:
                    done = set()
                yield from self._client.gather(list(done))
                if done or self.threads():
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > SECONDS_WITHOUT_WORKERS:
                    raise TrainingError(
                        f"The Dask cluster has had no worker for {SECONDS_WITHOUT_WORKERS:.0f} "
                        "seconds. Start one, and repeat the analysis."
                    )
        except distributed.KilledWorker as error:
            raise TrainingError(
                "A task ended every Dask worker that ran it. Give the workers more memory."
            ) from error
        except (distributed.CancelledError, CommClosedError) as error:
            raise TrainingError(_LOST) from error
        finally:
            for future in futures:
                future.release()

    def _submit(self, *task: Any) -> distributed.Future:
        if self._client.status != "running":
            raise TrainingError(_LOST)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(*task, pure=False)


def _identity(value: Any) -> Any:
    return value


def _remote(function: Any, shared: Any, piece: Any) -> Any:
    with single_threaded_blas(), libraries("openmp").limit(limits=1):
        return function(shared, piece)
