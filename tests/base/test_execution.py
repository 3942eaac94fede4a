"""Threads, forks, BLAS settings, Ctrl-C and memory."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import prospect_sampling as ps
from prospect_sampling._base.blas import limit_blas_threads
from prospect_sampling._base.execution import execution_context
from prospect_sampling._base.parallel import thread_map

from ..data_generators import make_dataset
from .processes import posix_only, run_python, start_python

pytestmark = pytest.mark.large


def get_blas_thread_counts():
    return {info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"}


def test_concurrent_calls_give_the_sequential_results():
    X = make_dataset("spectra", 3000, 120)
    calls = [
        lambda: ps.ken_stone(X, 200, pc=8, workers=3),
        lambda: ps.voronoi_fps(X, 200, workers=3),
        lambda: ps.naes(X, 10, seed=1, iter_max=99, workers=3),
        lambda: ps.shenk_west(X, pc=5, workers=3),
        lambda: ps.honigs(X, 10, workers=3),
    ]
    thread_counts = get_blas_thread_counts()
    with ThreadPoolExecutor(6) as pool:
        concurrent_results = list(pool.map(lambda call: call().model.tolist(), calls * 3))
    assert concurrent_results == [call().model.tolist() for call in calls] * 3
    assert get_blas_thread_counts() == thread_counts


@pytest.mark.parametrize("failing_item", range(6))
def test_thread_map_raises_the_error_of_any_task(failing_item):
    def invert_difference(item):
        time.sleep(0.002)
        return 1 / (item - failing_item)

    with execution_context(3, False), pytest.raises(ZeroDivisionError):
        thread_map(invert_difference, range(6))


def test_call_leaves_blas_controllable_from_another_thread():
    def read_limited_counts():
        with threadpool_limits(1):
            return get_blas_thread_counts()

    ps.ken_stone(make_dataset("spectra", 3000, 120), 20, pc=8)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(read_limited_counts).result() == {1}


@pytest.mark.parametrize(("workers", "size", "expected"), [(1, 9999, 1), (2, 9999, 2), (2, 10, 1)])
def test_workers_limits_blas(workers, size, expected):
    with threadpool_limits(4), execution_context(workers, False):
        with limit_blas_threads(size):
            assert min(get_blas_thread_counts()) == expected
        assert get_blas_thread_counts() == {4}


@posix_only
def test_call_works_in_a_forked_child():
    code = """
import multiprocessing
import prospect_sampling as ps
X = ps.datasets.make_spectra(2000).X
def select_rows():
    return ps.ken_stone(X, 50, pc=8, workers=2).model.tolist()
expected = select_rows()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(select_rows) == expected)
"""
    assert run_python(code) == "True"


@pytest.mark.parametrize("warm_up", ["ps.ken_stone", "select_rows(2)"])
def test_call_works_in_a_thread_that_outlives_the_main_thread(warm_up):
    code = f"""
import threading
import prospect_sampling as ps
def select_rows(workers):
    X = ps.datasets.make_spectra(2000).X
    return ps.ken_stone(X, 50, pc=8, workers=workers).model.tolist()
def compare_results():
    threading.main_thread().join()
    print(select_rows(2) == select_rows(1))
{warm_up}
threading.Thread(target=compare_results).start()
"""
    assert run_python(code) == "True"


@posix_only
@pytest.mark.parametrize(
    "call",
    [
        "ps.voronoi_fps(X, len(X))",
        "ps.ken_stone(X / np.linalg.norm(X, axis=1)[:, None], 2, 'euclid')",
        "ps.naes(X, len(X) // 200 + 2, iter_max=999)",
        "ps.shenk_west(X, pc=20)",
        "ps.puchwein(X, pc=20, k=0.01)",
        "ps.ken_stone(add_fill_value(X), len(X), lambda rows, row: abs(rows - row).sum(axis=1))",
    ],
)
def test_ctrl_c_ends_a_long_call(call):
    """Each call would run for minutes. The benchmarks measure how soon it ends."""
    process = start_python(f"""
import signal, warnings
import numpy as np
import prospect_sampling as ps
signal.signal(signal.SIGINT, signal.default_int_handler)
warnings.simplefilter("ignore")
def add_fill_value(X):
    X[7, 3] = -3.4e38
    return X
all_rows = np.random.default_rng(0).normal(size=(600_000, 24))
X = all_rows[:1200]
{call}
X = all_rows
try:
    print("started", flush=True)
    {call}
except KeyboardInterrupt:
    print(ps.ken_stone([[0], [1], [3]], 2).model)
""")
    try:
        assert process.stdout.readline() == "started\n"
        time.sleep(0.7)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=20)[0] == "[2 0]\n"
    finally:
        process.kill()
