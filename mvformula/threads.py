"""Spread array work over the processor's cores."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

T = TypeVar("T")
R = TypeVar("R")
P = ParamSpec("P")

# Past this, memory and Python's lock are the limit.
_MOST_THREADS = 6
WORTHWHILE_CELLS = 2_000_000
"""One simple pass over fewer numbers is over before threads have started."""


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def one_blas_thread() -> Any:
    """Hold BLAS to one thread for a while: on small matrices its own threads only get in each other's way."""
    return _libraries().limit(limits=1)


def one_thread(function: Callable[P, R]) -> Callable[P, R]:
    """Run a function that iterates on small matrices under `one_blas_thread`."""

    @wraps(function)
    def limited(*args: P.args, **options: P.kwargs) -> R:
        with one_blas_thread():
            return function(*args, **options)

    return limited


def available() -> int:
    """Return how many threads to use: as many as BLAS may, and one inside somebody else's thread."""
    if threading.current_thread() is not threading.main_thread():
        return 1
    allowed = min((library.num_threads for library in _libraries().lib_controllers), default=os.cpu_count() or 1)
    return max(min(allowed, _MOST_THREADS), 1)


def map_in_threads(function: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """Apply a function to each item. The first runs in this thread, so that it can show progress."""
    if threads < 2 or len(items) < 2:
        return list(map(function, items))

    def run(share: Sequence[T]) -> list[R]:
        return list(map(function, share))

    shares = [items[len(items) * k // threads : len(items) * (k + 1) // threads] for k in range(threads)]
    with one_blas_thread(), ThreadPoolExecutor(threads - 1) as pool:
        others = [pool.submit(run, share) for share in shares[1:]]
        return run(shares[0]) + [result for future in others for result in future.result()]
