"""Streaming calls on a loopback cluster whose workers have different SIMD widths."""

import os
import signal

import dask
import dask.array as da
import pytest
from distributed import Client, Nanny, Scheduler, SpecCluster

import prospect_sampling as ps
from prospect_sampling._base.host import REGISTER_BITS
from prospect_sampling._blocks.dask_matrix import DaskBlockMatrix

from ..data_generators import make_dataset
from .helpers import CHUNK_LAYOUTS, STREAMING_CALLS, assert_same_result

pytestmark = [pytest.mark.large, pytest.mark.slow]

WIDTHS = {"same": REGISTER_BITS, "other": 256 if REGISTER_BITS == 512 else 512}


def get_register_bits():
    return REGISTER_BITS


@pytest.fixture(scope="module")
def cluster():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    workers = {
        name: {
            "cls": Nanny,
            "options": {
                "nthreads": 1,
                "env": {"PROSPECT_SAMPLING_VECTOR_BITS": str(bits)},
                **loopback,
            },
        }
        for name, bits in WIDTHS.items()
    }
    scheduler = {"cls": Scheduler, "options": {"port": 0, "dashboard": False, **loopback}}
    with SpecCluster(workers, scheduler) as cluster:
        yield cluster


@pytest.fixture
def client(cluster, several_blocks):
    with Client(cluster) as client:
        client.wait_for_workers(2, timeout=120)
        yield client


def test_cluster_has_both_widths(client):
    assert sorted(client.run(get_register_bits).values()) == [256, 512]


@pytest.mark.parametrize("name", STREAMING_CALLS)
@pytest.mark.parametrize(
    ("kind", "column_count", "chunks", "worker_names"),
    [("ties", 9, CHUNK_LAYOUTS[1], ["other"]), ("duplicates", 60, CHUNK_LAYOUTS[2], list(WIDTHS))],
)
def test_cluster_gives_the_in_memory_result(name, kind, column_count, chunks, worker_names, client):
    X = make_dataset(kind, 400, column_count)
    call = STREAMING_CALLS[name]
    task_count = client.cluster.scheduler.n_tasks
    with dask.annotate(workers=worker_names):
        actual = call(da.from_array(X, chunks))
    assert client.cluster.scheduler.n_tasks > task_count
    assert_same_result(actual, call(X))


@pytest.mark.parametrize("worker_names", [["other"], list(WIDTHS)])
def test_pca_solver_does_not_depend_on_simd_width(pca_solver, worker_names, client):
    X = make_dataset("spectra", 2200, 130)
    with dask.annotate(workers=worker_names):
        actual = ps.ken_stone(da.from_array(X, (500, -1)), 9, pc=5)
    assert_same_result(actual, ps.ken_stone(X, 9, pc=5))


@pytest.mark.skipif(os.name != "posix", reason="requires SIGKILL")
def test_selection_survives_a_killed_worker(client, monkeypatch):
    X = make_dataset("spectra", 2000, 60)
    update_block_states = DaskBlockMatrix.update_block_states
    pass_count = 0

    def kill_worker_before_fourth_pass(matrix, *arguments):
        nonlocal pass_count
        pass_count += 1
        if pass_count == 4:
            keys_by_worker = client.has_what()
            address = max(keys_by_worker, key=lambda worker: len(keys_by_worker[worker]))
            os.kill(client.run(os.getpid, workers=[address])[address], signal.SIGKILL)
        return update_block_states(matrix, *arguments)

    monkeypatch.setattr(DaskBlockMatrix, "update_block_states", kill_worker_before_fourth_pass)
    assert_same_result(ps.voronoi_fps(da.from_array(X, (250, -1)), 200), ps.voronoi_fps(X, 200))
    assert pass_count >= 4
