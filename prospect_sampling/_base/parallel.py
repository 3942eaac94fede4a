"""One thread pool for the kernels, which release the GIL.

numba's own threading layers are unsuitable: one aborts the process when two Python threads call at
the same time, and the other kills a forked child.
"""

import functools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

#: The number of threads that the current call may use. It is 1 in pool threads and Dask workers.
THREAD_COUNT: ContextVar[int] = ContextVar("thread_count", default=1)

_CANCEL_EVENT: ContextVar[threading.Event | None] = ContextVar("cancel_event", default=None)


class _TaskCancelled(Exception):
    """The caller of `thread_map` no longer waits for this task."""


def get_cpu_count() -> int:
    """Count the cores that this process may run on."""
    return os.process_cpu_count() or 1


@functools.cache
def _get_thread_pool(process_id: int) -> ThreadPoolExecutor:
    """Return the pool of one process. Threads do not survive a fork."""
    return ThreadPoolExecutor(get_cpu_count(), thread_name_prefix="prospect_sampling")


def thread_map[T, R](task: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Run `task` on each item, on up to `THREAD_COUNT` threads including the calling one."""
    thread_count = min(THREAD_COUNT.get(), len(items))
    if thread_count < 2:
        return [task(item) for item in items]

    results: list[Any] = [None] * len(items)
    pending_indices = iter(range(len(items)))
    cancel_event = threading.Event()

    def run_pending_items() -> None:
        try:
            with _CANCEL_EVENT.set(cancel_event), THREAD_COUNT.set(1):
                for index in pending_indices:
                    raise_if_cancelled()
                    results[index] = task(items[index])
        except _TaskCancelled:
            pass  # Another thread failed, and its error is the one to raise.
        except BaseException:
            cancel_event.set()
            raise

    futures: list[Future[None]] = []
    try:
        # Once the main thread has ended, executors accept no work. This thread then does it all.
        with suppress(RuntimeError):
            for _ in range(thread_count - 1):
                futures.append(_get_thread_pool(os.getpid()).submit(run_pending_items))
        run_pending_items()
        for future in futures:
            if not future.cancel():
                future.result()
    finally:
        cancel_event.set()
    return results


def raise_if_cancelled() -> None:
    """End a task of `thread_map` after Ctrl-C or an error in another. Long tasks call this."""
    cancel_event = _CANCEL_EVENT.get()
    if cancel_event is not None and cancel_event.is_set():
        raise _TaskCancelled
