"""Limiting the threads of BLAS and LAPACK."""

import functools
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController

from . import tuning
from .parallel import THREAD_COUNT


@functools.cache
def _get_blas_controller(process_id: int) -> tuple[threading.RLock, ThreadpoolController]:
    """Return a lock and the loaded BLAS libraries. A forked child must not inherit a held lock."""
    return threading.RLock(), ThreadpoolController().select(user_api="blas")


@contextmanager
def limit_blas_threads(size: int) -> Iterator[None]:
    """Limit BLAS to the call's `workers`, or to one thread if the shorter side `size` is small.

    The limit is process-wide, so concurrent calls wait for each other here, and the setting is
    restored on exit. Enter this around `thread_map`, never inside one of its tasks.
    """
    lock, controller = _get_blas_controller(os.getpid())
    limit = THREAD_COUNT.get() if size >= tuning.MIN_SIZE_FOR_BLAS_THREADS else 1
    with lock:
        current_limits = [library.num_threads for library in controller.lib_controllers]
        if max(current_limits, default=1) > limit:
            with controller.limit(limits=limit):
                yield
            return
    yield
