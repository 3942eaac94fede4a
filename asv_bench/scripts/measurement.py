"""Measures a `Case`: its time beside its comparisons, its peak memory and its serial fraction."""

import functools
import os
import sys
import threading
import time
import tracemalloc
from contextlib import ExitStack
from unittest import mock

import numpy as np

from prospect_sampling import NaesSelection
from prospect_sampling._base.parallel import THREAD_COUNT, thread_map

from ..benchmarks.case_types import load_workload
from ..benchmarks.reference_libraries import (
    SINGLE_RUN_SECONDS,
    ReferenceLibraryError,
    measure_min_time,
)
from ..benchmarks.workloads import NotAvailableError
from .results import format_target

PACKAGE = "prospect_sampling"
BASELINE = "baseline"
#: BLAS and OpenMP threads spin for a while after a call, which would slow the next competitor.
_THREAD_SLEEP_SECONDS = 0.1
_SERIAL_FRACTION_RUN_COUNT = 2


def measure_case(case, *, round_count, round_seconds):
    """Return the record of a case. Its competitors alternate, so that a drift affects them all."""
    X = load_workload(case.workload)
    run_call = case.call.bind_data(X)
    result = run_call()  # Compiles or loads the kernels.
    competitors = {PACKAGE: functools.partial(measure_min_time, run_call)}
    if case.baseline:
        run_baseline = case.baseline.call.bind_data(load_workload(case.baseline.workload))
        run_baseline()
        competitors[BASELINE] = functools.partial(measure_min_time, run_baseline)
    for library in case.libraries:
        competitors[library.name] = functools.partial(library.measure, case.call, X)
    if len(competitors) == 1:
        round_count = 1
    timings, failures = _run_interleaved(competitors, round_count, round_seconds)

    record = {"seconds": timings.pop(PACKAGE).seconds}
    if case.baseline:
        record["baseline_seconds"] = timings.pop(BASELINE).seconds
    if timings:
        record["library_seconds"] = {name: timing.seconds for name, timing in timings.items()}
    if failures:
        record["not_measured"] = failures
    expected_rows = [timing.result for timing in timings.values() if timing.result is not None]
    if expected_rows and case.expects_same_rows:
        if case.compatibility_arguments:
            result = case.call.with_arguments(**case.compatibility_arguments).bind_data(X)()
        record["same_rows"] = all(_has_same_rows(result, rows) for rows in expected_rows)
    record["peak_bytes"] = measure_peak_bytes(run_call)
    if case.max_serial_fraction is not None and os.process_cpu_count() > 1:
        run_on_two_threads = case.call.with_arguments(workers=2).bind_data(X)
        record["serial_fraction"] = min(
            measure_serial_fraction(run_on_two_threads) for _ in range(_SERIAL_FRACTION_RUN_COUNT)
        )
    return record


def _run_interleaved(competitors, round_count, round_seconds):
    """Return each competitor's best timing, and for those that have none, the reason."""
    timings = {}
    failures = {}
    for _ in range(round_count):
        for name, measure in competitors.items():
            best = timings.get(name)
            if name in failures or (best and best.seconds > SINGLE_RUN_SECONDS):
                continue
            if round_count > 1:
                time.sleep(_THREAD_SLEEP_SECONDS)
            try:
                timing = measure(round_seconds)
            except (NotAvailableError, ReferenceLibraryError) as error:
                failures[name] = str(error)
            else:
                if best is None or timing.seconds < best.seconds:
                    timings[name] = timing
    return timings, failures


def _has_same_rows(result, expected_rows):
    if len(expected_rows) != len(result.model):
        return False
    is_same = result.model == expected_rows
    if isinstance(result, NaesSelection):
        # Both rows of a two-row cluster are equally near its center, and rounding decides.
        is_in_same_cluster = result.cluster[expected_rows] == np.arange(len(expected_rows))
        is_same |= is_in_same_cluster & (np.bincount(result.cluster) == 2)
    return bool(is_same.all())


def measure_peak_bytes(run_call):
    """Return the most memory that a call holds at once. Its kernels allocate none."""
    tracemalloc.start()
    try:
        run_call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def measure_serial_fraction(run_call):
    """Return the fraction of a call's time outside the thread pool. BLAS counts as serial."""
    parallel_seconds = 0.0
    calling_thread = threading.current_thread()

    def map_and_time(task, items):
        nonlocal parallel_seconds
        is_parallel = min(THREAD_COUNT.get(), len(items)) > 1
        start = time.perf_counter()
        results = thread_map(task, items)
        if is_parallel and threading.current_thread() is calling_thread:
            parallel_seconds += time.perf_counter() - start
        return results

    with ExitStack() as patches:
        for name, module in list(sys.modules.items()):
            is_in_package = name.startswith("prospect_sampling.")
            if is_in_package and vars(module).get("thread_map") is thread_map:
                patches.enter_context(mock.patch.object(module, "thread_map", map_and_time))
        start = time.perf_counter()
        run_call()
        return 1 - parallel_seconds / (time.perf_counter() - start)


def compute_speedup(record):
    """Return the time of the fastest reference library over ours, or None if there is none."""
    if "library_seconds" not in record:
        return None
    return min(record["library_seconds"].values()) / record["seconds"]


def format_record(case, record):
    """Format a record on one line, with each value beside its target."""
    parts = [f"{record['seconds']:.3g} s"]
    for name, seconds in record.get("library_seconds", {}).items():
        parts.append(f"{name} {seconds:.3g} s")
    for name, reason in record.get("not_measured", {}).items():
        parts.append(f"{name} not measured ({reason})")
    if speedup := compute_speedup(record):
        parts.append(f"speedup {format_target(speedup, minimum=case.min_speedup)}")
    if "same_rows" in record:
        parts.append("same rows" if record["same_rows"] else "DIFFERENT ROWS")
    if case.baseline:
        ratio = record["seconds"] / record["baseline_seconds"]
        parts.append(f"{format_target(ratio, maximum=case.max_ratio)} x {case.baseline.name}")
    if "serial_fraction" in record:
        fraction = record["serial_fraction"]
        parts.append(f"serial {format_target(fraction, maximum=case.max_serial_fraction)}")
    limit_megabytes = case.get_memory_limit(load_workload(case.workload)) / 1e6
    parts.append(format_target(record["peak_bytes"] / 1e6, maximum=limit_megabytes, unit=" MB"))
    return "; ".join(parts)
