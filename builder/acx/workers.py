"""Spread work over processes, keeping results in the order of their inputs."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

# With fewer jobs than this for each, starting a process costs more than it saves.
_JOBS_PER_WORKER = 32

_work: Callable[[Any], Any]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(work: Callable[[Job], Result], jobs: Sequence[Job], workers: int | None) -> Iterator[Result]:
    """Like `map`. Each process is sent `work` once, so it may carry large settings."""
    workers = min(workers or usable_cores(), len(jobs) // _JOBS_PER_WORKER)
    if workers < 2:
        yield from map(work, jobs)
        return
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(work,))
    try:
        yield from pool.map(_do_work, jobs, chunksize=min(100, len(jobs) // (workers * 8) + 1))
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[Any], Any]) -> None:
    import multiprocessing
    import threading

    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def exit_with_parent() -> None:
        """A worker that outlived a killed build would go on writing, and hold the build's lock."""
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


def _do_work(job: Any) -> Any:
    return _work(job)
