"""Partitioning index ranges into batches and per-thread slices."""

import itertools

import numpy as np

from . import tuning
from .array_types import Int64Array
from .parallel import THREAD_COUNT

_GOLDEN_RATIO_FRACTION = 0.6180339887498949


def make_even_slices(count: int, slice_count: int) -> list[slice]:
    """Partition ``range(count)`` into at most `slice_count` slices of nearly equal length."""
    slice_count = min(slice_count, count)
    if slice_count <= 1:
        return [slice(0, count)]
    offsets = [count * index // slice_count for index in range(slice_count + 1)]
    return [slice(start, stop) for start, stop in itertools.pairwise(offsets)]


def partition_work(count: int, item_cost: int, max_elements: int | None = None) -> list[slice]:
    """Partition `count` items of `item_cost` elements each among threads.

    Small inputs use fewer threads. Each thread gets the same number of slices, and no slice has
    more than `max_elements`.
    """
    max_elements = max_elements or tuning.MAX_ELEMENTS_PER_TASK
    element_count = count * item_cost
    if element_count < min(tuning.MIN_ELEMENTS_PER_THREAD, max_elements):
        return [slice(0, count)]
    # Long rows are processed faster per element than short ones.
    effective_cost = min(item_cost, tuning.ROW_OVERHEAD_ELEMENTS + item_cost // 4)
    useful_thread_count = count * effective_cost // tuning.MIN_ELEMENTS_PER_THREAD
    thread_count = max(1, min(THREAD_COUNT.get(), useful_thread_count))
    slices_per_thread = -(-element_count // (max_elements * thread_count))
    return make_even_slices(count, thread_count * slices_per_thread)


def make_batches(count: int, batch_size: int) -> list[slice]:
    """Partition ``range(count)`` into slices of `batch_size`, and a shorter last one."""
    if 0 < count <= batch_size:
        return [slice(0, count)]
    batch_size = max(1, batch_size)
    return [slice(start, min(start + batch_size, count)) for start in range(0, count, batch_size)]


def sample_low_discrepancy_indices(row_count: int, sample_size: int) -> Int64Array:
    """Sample ``range(row_count)`` by the golden ratio, which aliases with no period in the data."""
    fractions = np.arange(sample_size) * _GOLDEN_RATIO_FRACTION
    fractions -= np.floor(fractions)
    return (fractions * row_count).astype(np.int64)


def round_up[Count: (int, Int64Array)](count: Count, multiple: int) -> Count:
    """Round `count` up to a multiple of `multiple`."""
    return -(-count // multiple) * multiple


def partition_pairs(row_count: int, row_cost: int) -> list[slice]:
    """Partition rows whose comparisons cost up to `row_cost` sketch words each among threads.

    Bounds make the true cost uneven, so each thread gets several slices if there is enough work.
    """
    work = row_count * row_cost
    slice_count = work // tuning.MIN_WORDS_PER_TASK
    thread_count = THREAD_COUNT.get()
    slice_count = (
        min(slice_count, thread_count * tuning.TASKS_PER_THREAD) if thread_count > 1 else 1
    )
    return make_even_slices(row_count, max(slice_count, work // tuning.MAX_WORDS_PER_TASK))
