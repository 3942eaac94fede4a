"""Time data that are not in memory, and the latency of Ctrl-C.

The tables are: file, which writes 8 GB to a temporary directory; cluster, which starts two Dask
workers on the loopback interface; and interrupt.
"""

import functools
import multiprocessing
import pickle
import signal
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import dask
import dask.array
import numpy as np
import psutil
from distributed import Client, wait

from prospect_sampling._blocks.dask_matrix import DaskBlockMatrix

from ..benchmarks import workloads
from ..benchmarks.case_types import Call, Case, load_workload
from ..benchmarks.cases import SAMPLER_CALLS, define_library, define_workload
from ..benchmarks.reference_libraries import measure_min_time
from .results import BenchmarkRun

_TINY_ROW_COUNT = 4000
_FILE_ROW_COUNT = 2_860_000
_FILE_CHUNK_ROW_COUNT = 22_000
_WARM_UP_ROW_COUNT = 30_000
_MEMORY_POLL_SECONDS = 0.005
_CLUSTER_CHUNK_COUNT = 8
_INTERRUPT_DELAYS_SECONDS = (0.05, 0.15, 0.4, 1.0)

_PCA_CALL = Call("ken_stone", k=1000, pc=10)
_FPS_CALL = Call("voronoi_fps", k=1000)
_EUCLIDEAN_CALL = Call("ken_stone", k=1000, metric="euclid")
_BLOBS = define_workload("blobs", workloads.make_blobs, 1_000_000)
_GAUSS = define_workload("gauss", workloads.make_gauss, 1_000_000, column_count=128)

FILE_CASES = [
    (_PCA_CALL, "memory map"),
    (_PCA_CALL, "Dask array"),
    (_FPS_CALL, "memory map"),
    (_FPS_CALL, "Dask array"),
    (_EUCLIDEAN_CALL, "memory map"),
]
CLUSTER_CASES = [
    Case(_FPS_CALL, _BLOBS),
    Case(_EUCLIDEAN_CALL, _BLOBS),
    Case(_PCA_CALL, _BLOBS),
    Case(_FPS_CALL, _GAUSS),
]
INTERRUPT_CASES = [Case(call, define_library(200_000)) for call in SAMPLER_CALLS]


def format_file_case_name(call, input_kind):
    """Return the name under which a case of `FILE_CASES` is saved."""
    return f"{call} on a {input_kind}"


def _watch_anonymous_memory(stop_event):
    """Return the peak of this process's resident memory that no file backs."""
    process = psutil.Process()
    peak_bytes = 0
    while not stop_event.wait(_MEMORY_POLL_SECONDS):
        memory = process.memory_info()
        peak_bytes = max(peak_bytes, memory.rss - getattr(memory, "shared", 0))
    return peak_bytes


def _measure_file_case(path, call, input_kind):
    """Measure in a new process, so that the memory is this call's alone."""
    X = np.load(path, mmap_mode="r")
    call.bind_data(X[:_WARM_UP_ROW_COUNT])()
    read_row_counts = []

    def read_chunk(start, mapped_file=X):
        chunk = mapped_file[start : start + _FILE_CHUNK_ROW_COUNT]
        read_row_counts.append(len(chunk))
        return chunk

    if input_kind == "Dask array":
        chunks = [
            dask.array.from_delayed(
                dask.delayed(read_chunk)(start), read_chunk(start).shape, X.dtype
            )
            for start in range(0, len(X), _FILE_CHUNK_ROW_COUNT)
        ]
        X = dask.array.concatenate(chunks)
        read_row_counts.clear()
    stop_event = threading.Event()
    with ThreadPoolExecutor(1) as executor:
        peak_bytes = executor.submit(_watch_anonymous_memory, stop_event)
        start = time.perf_counter()
        try:
            call.bind_data(X)()
        finally:
            stop_event.set()
        record = {"seconds": time.perf_counter() - start, "peak_bytes": peak_bytes.result()}
    if read_row_counts:
        record["read_count"] = sum(read_row_counts) / len(X)
    return record


def _iter_file_records(run):
    cases = [case for case in FILE_CASES if run.is_requested("file", format_file_case_name(*case))]
    if not cases:
        return
    row_count = _TINY_ROW_COUNT if run.is_tiny else _FILE_ROW_COUNT
    shape = (row_count, workloads.load_soil().shape[1])
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "X.npy")
        mapped_file = np.lib.format.open_memmap(path, "w+", np.float32, shape)
        workloads.make_library(row_count, mapped_file).flush()
        for case in cases[:2] if run.is_tiny else cases:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
                record = executor.submit(_measure_file_case, path, *case).result()
            yield format_file_case_name(*case), record


def _measure_cluster_case(call, X, persisted):
    """Compare the call on a persisted Dask array with the call in memory."""
    in_memory = measure_min_time(call.bind_data(X), 0)
    payload_sizes = []
    update_block_states = DaskBlockMatrix.update_block_states

    def update_and_record_sizes(matrix, task, *states):
        new_states, reports = update_block_states(matrix, task, *states)
        payload_sizes.append((len(pickle.dumps(task)), len(pickle.dumps(reports))))
        return new_states, reports

    # This run also loads the kernels on the workers.
    with mock.patch.object(DaskBlockMatrix, "update_block_states", update_and_record_sizes):
        call.bind_data(persisted)()
    on_cluster = measure_min_time(call.bind_data(persisted), 0)
    np.testing.assert_array_equal(on_cluster.result.model, in_memory.result.model)
    return {
        "seconds": on_cluster.seconds,
        "in_memory_seconds": in_memory.seconds,
        "round_count": len(payload_sizes),
        "max_sent_bytes": max((sent for sent, _ in payload_sizes), default=0),
        "max_received_bytes": max((received for _, received in payload_sizes), default=0),
    }


def _iter_cluster_records(run):
    cases = [case for case in CLUSTER_CASES if run.is_requested("cluster", case.name)]
    if not cases:
        return

    @functools.lru_cache(maxsize=1)
    def load_and_persist(workload):
        X = workload.generate(_TINY_ROW_COUNT if run.is_tiny else workload.row_count)
        chunk_shape = (len(X) // _CLUSTER_CHUNK_COUNT, -1)
        persisted = dask.array.from_array(X, chunk_shape, name=False).persist()
        wait(persisted)
        return X, persisted

    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        for case in cases[:1] if run.is_tiny else cases:
            yield case.name, _measure_cluster_case(case.call, *load_and_persist(case.workload))


def _measure_interrupt_latency(run_call):
    """Return the longest time from a signal to its `KeyboardInterrupt`, or None if none arrived."""
    latencies = []
    for delay in _INTERRUPT_DELAYS_SECONDS:
        start = time.perf_counter()
        try:
            signal.setitimer(signal.ITIMER_REAL, delay)
            run_call()
            signal.setitimer(signal.ITIMER_REAL, 0)
        except KeyboardInterrupt:
            latencies.append(time.perf_counter() - start - delay)
    return max(latencies, default=None)


def _iter_interrupt_records(run):
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    cases = [case for case in INTERRUPT_CASES if run.is_requested("interrupt", case.name)]
    for case in cases[:1] if run.is_tiny else cases:
        X = load_workload(case.workload.make_tiny() if run.is_tiny else case.workload)
        case.call.bind_data(X[:_WARM_UP_ROW_COUNT])()
        yield case.name, {"latency_seconds": _measure_interrupt_latency(case.call.bind_data(X))}


def main():
    run = BenchmarkRun("scalability", __doc__)
    for iter_records in (_iter_file_records, _iter_cluster_records, _iter_interrupt_records):
        for name, record in iter_records(run):
            run.report_case(name, record, record)


if __name__ == "__main__":
    main()
