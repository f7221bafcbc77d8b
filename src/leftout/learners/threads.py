"""One thread for each piece of work, whatever libraries that work calls."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


def libraries(user_api: str) -> ThreadpoolController:
    """The loaded libraries of one kind. A limit on all would also reset the others as it ends."""
    return _loaded(len(sys.modules)).select(user_api=user_api)


@lru_cache(maxsize=1)
def _loaded(n_modules: int) -> ThreadpoolController:
    """The search takes longer than a small piece of work, and only an import adds a library."""
    return ThreadpoolController()


class _SingleThreadedBlas:
    """BLAS has one limit for the whole process, so only the last user to leave may lift it."""

    def __init__(self) -> None:
        self._lock, self._limits, self._users = threading.Lock(), ExitStack(), 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limits.enter_context(libraries("blas").limit(limits=1))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limits.close()


single_threaded_blas = _SingleThreadedBlas()
