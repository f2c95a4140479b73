"""Does equal work once, however many ask for it at the same time."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Generic, TypeVar

from gpulab.errors import GpulabError

T = TypeVar("T")


class Once(Generic[T]):
    """Remembers each key's result or failure. The work has its own thread, so it outlives an interrupted caller."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Future[T]] = {}

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        mine: Future[T] = Future()
        result = self._results.setdefault(key, mine)
        if result is mine:
            threading.Thread(target=settle, args=(mine, work), daemon=True).start()
        return outcome(result)

    def started(self, key: Hashable) -> bool:
        return key in self._results


def settle(future: Future[T], work: Callable[[], T]) -> None:
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)


def outcome(future: Future[T]) -> T:
    error = future.exception()
    if isinstance(error, GpulabError):
        # Each of 1,000 waiters gets its own error, or their tracebacks would pile up on one.
        raise GpulabError(error.message, error.hint, code=error.code)
    return future.result()
