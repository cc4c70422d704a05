"""Work in several threads, with one result for any number of them."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Lock

import scipy.linalg  # noqa: F401 (the limit on threads reaches only the libraries that are loaded)
from threadpoolctl import threadpool_limits

_LOCK = Lock()
_LIMITS: list[threadpool_limits] = []


def in_blocks[T](task: Callable[[slice], T], count: int, threads: int, size: int = 2048) -> list[T]:
    """The blocks are the same for any number of threads, and short enough for Ctrl-C to be heard."""
    parts = [slice(at, min(at + size, count)) for at in range(0, count, size)]
    if threads == 1 or len(parts) < 2:
        return list(map(task, parts))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(task, parts))


@contextmanager
def repeatable(threads: int | None) -> Iterator[int]:
    """Keeps BLAS to one thread, which sums in a fixed order, and gives the number of threads for the rest."""
    # The limit is the whole process's, so the first to come sets it and the last to leave lifts it.
    with _LOCK:
        _LIMITS.append(_LIMITS[0] if _LIMITS else threadpool_limits(1))
    try:
        yield threads or usable_cores()
    finally:
        with _LOCK:
            limit = _LIMITS.pop()
            if not _LIMITS:
                limit.restore_original_limits()


def usable_cores() -> int:
    """On a cluster node, only those given to the job."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
