"""The context of one public call."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from .parallel import THREAD_COUNT, get_cpu_count
from .progress import PROGRESS_BAR, ProgressBar
from .validation import check_bool, check_integer


@contextmanager
def execution_context(workers: int | None, progress: bool | None) -> Iterator[None]:
    """Validate `workers` and `progress`, and apply them to the code in the block."""
    thread_count = get_cpu_count() if workers is None else check_integer("workers", workers, 1)
    progress_bar = ProgressBar(None if progress is None else check_bool("progress", progress))
    with closing(progress_bar), THREAD_COUNT.set(thread_count), PROGRESS_BAR.set(progress_bar):
        yield
