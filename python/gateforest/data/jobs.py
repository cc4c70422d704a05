"""Work on a block of rows, described so that it can run here or on the workers of a Dask cluster."""

import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any

JOBS_A_THREAD = 8


class Job:
    """`function(*results of the inputs, **constants)`. The function and the constants must pickle."""

    def __init__(self, function: Callable[..., Any], /, *inputs: Job, **constants: Any) -> None:
        self._call, self._inputs = partial(function, **constants), inputs
        self._travels = True
        self.reads_storage: bool = any(job.reads_storage for job in inputs)
        """Only then is it worth sending: what is in this process's memory is quicker to use here."""

    @classmethod
    def of(cls, value: Any) -> Job:
        """A value at hand. Jobs that share it as an input send it to the workers once."""
        return cls(_given, value=value)

    def kept_here(self) -> Job:
        """It holds a whole matrix, so workers are sent its result."""
        self._travels = False
        return self

    def here(self) -> Any:
        return self._call(*(job.here() for job in self._inputs))

    def result(self) -> Any:
        return next(results([self]))

    @property
    def cluster(self) -> Any:
        """The client whose workers would run this job, or None."""
        if not self.reads_storage or "distributed" not in sys.modules:
            return None
        try:
            return sys.modules["distributed"].default_client()
        except ValueError:
            return None

    @cached_property
    def task(self) -> Any:
        import dask

        if not self._travels:
            return Job.of(self.here()).task
        return dask.delayed(self._call, pure=False)(*(job.task for job in self._inputs))


def results(jobs: Iterable[Job], threads: int = 1) -> Iterator[Any]:
    """In order. Jobs are taken a few at a time, so that what they hold never adds up."""
    jobs = iter(jobs)
    for job in jobs:
        if (client := job.cluster) is None:
            yield from _in_threads(job, jobs, threads) if threads > 1 else [job.here()]
            continue
        more = JOBS_A_THREAD * max(sum(client.nthreads().values()), 1)
        tasks = [each.task for each in chain([job], islice(jobs, more - 1))]
        with warnings.catch_warnings():
            # Dask would have the forest scattered, but can't restore that when its worker is lost.
            warnings.filterwarnings("ignore", "Sending large graph")
            futures = client.compute(tasks, optimize_graph=False)
        yield from client.gather(futures)


def _in_threads(first: Job, rest: Iterator[Job], threads: int) -> Iterator[Any]:
    """This thread goes on making jobs, which is where R is asked for blocks, while others run them."""
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future] = deque()
        for job in chain([first], rest):
            running.append(pool.submit(job.here))
            if len(running) > threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def _given(value: Any) -> Any:
    return value
