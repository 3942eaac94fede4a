"""Memory maps and Dask arrays give the results of arrays in memory."""

import pickle

import dask
import dask.array as da
import numpy as np
import pytest

import prospect_sampling as ps
from prospect_sampling._base import tuning
from prospect_sampling._blocks import dask_matrix

from ..data_generators import make_dataset
from .helpers import CHUNK_LAYOUTS, STREAMING_CALLS, assert_same_result


@pytest.fixture
def memory_map(tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "MAX_IN_MEMORY_ELEMENTS", 0)
    np.save(tmp_path / "X.npy", make_dataset("float32", 400, 60))
    return np.load(tmp_path / "X.npy", mmap_mode="r")


def make_dask_cases():
    """Pair each dataset with each chunk layout. One pair is quick enough for every run."""
    for kind, column_count in [("ties", 4), ("duplicates", 60), ("float32", 20)]:
        for chunks in CHUNK_LAYOUTS:
            is_quick = kind == "float32" and chunks == CHUNK_LAYOUTS[2]
            yield pytest.param(
                kind, column_count, chunks, marks=() if is_quick else pytest.mark.slow
            )


@pytest.mark.parametrize("name", STREAMING_CALLS)
@pytest.mark.parametrize(("kind", "column_count", "chunks"), list(make_dask_cases()))
def test_dask_array_gives_the_in_memory_result(name, kind, column_count, chunks, several_blocks):
    X = make_dataset(kind, 400, column_count)
    call = STREAMING_CALLS[name]
    assert_same_result(call(da.from_array(X, chunks)), call(X))


@pytest.mark.parametrize("name", STREAMING_CALLS)
def test_memory_map_gives_the_in_memory_result(name, memory_map, several_blocks):
    call = STREAMING_CALLS[name]
    assert_same_result(call(memory_map), call(np.array(memory_map)))


@pytest.mark.parametrize("shape", [(400, 130), (130, 400)])
def test_pca_solver_does_not_depend_on_chunks(shape, pca_solver, several_blocks):
    X = make_dataset("spectra", *shape)
    options = {"pc": 3, "scale": True, "exclude": [9], "existing": X[:2] + 1}
    expected = ps.ken_stone(X, 5, **options)
    assert_same_result(ps.ken_stone(da.from_array(X, (170, 100)), 5, **options), expected)


@pytest.mark.parametrize("name", ["voronoi_fps", "ken_stone", "group", "puchwein"])
def test_block_tasks_do_not_modify_their_arguments(name, several_blocks, monkeypatch):
    """Dask repeats a task whose result was lost, possibly with the same argument objects."""
    run_task = dask_matrix._run_task
    task_counts = []

    def run_task_twice(task, data, layout, *states):
        task_counts.append(1)
        original_states = pickle.dumps(states)
        run_task(task, data, layout, *states)
        assert pickle.dumps(states) == original_states
        return run_task(task, data, layout, *states)

    monkeypatch.setattr(dask_matrix, "_run_task", run_task_twice)
    X = make_dataset("spectra", 400, 20)
    call = STREAMING_CALLS[name]
    assert_same_result(call(da.from_array(X, (200, -1))), call(X))
    assert task_counts


@pytest.mark.parametrize("shape", [(49, 6), (51, 6), (50, 7), (50, 5), (300,), (50, 6, 1)])
@pytest.mark.parametrize("chunk_index", [0, 2])
@pytest.mark.parametrize("options", [{"pc": 2}, {"metric": "euclid", "exclude": [149]}])
def test_chunk_of_wrong_shape_is_rejected(shape, chunk_index, options):
    chunks = list(make_dataset("normal", 150, 6).reshape(3, 50, 6))
    chunks[chunk_index] = np.ones(shape)
    X = da.concatenate([da.from_delayed(dask.delayed(chunk), (50, 6), float) for chunk in chunks])
    with pytest.raises(ps.InputError, match=rf"Chunk \({chunk_index}, 0\)") as error:
        ps.ken_stone(X, 5, **options)
    assert "(50, 6)" in str(error.value)
    assert str(shape) in str(error.value)


@pytest.mark.parametrize("dtype", [np.float32, complex, object])
def test_chunk_of_wrong_dtype_is_rejected(dtype):
    X = da.ones((20, 6), chunks=(10, 3)).map_blocks(lambda chunk: chunk.astype(dtype), dtype=float)
    with pytest.raises(ps.InputError, match=f"dtype float64, but .* dtype {np.dtype(dtype)}"):
        ps.voronoi_fps(X, 5)


def test_call_that_cannot_stream_is_rejected(memory_map, low_thresholds):
    dask_array = da.from_array(np.array(memory_map), 100)
    for X, load_expression in ((memory_map, "np.array"), (dask_array, "X.compute")):
        for sampler in (ps.honigs, ps.ken_stone):
            with pytest.raises(ps.InputError, match=f"cannot be streamed.*{load_expression}"):
                sampler(X, 5)
    with pytest.raises(ps.InputError, match=r"cannot be streamed.*pc="):
        ps.naes(dask_array, 5)
    with pytest.raises(ps.InputError, match=r"cannot be streamed.*metric="):
        ps.duplex(dask_array, 5, "tanimoto")


def test_small_memory_map_is_treated_as_an_array(tmp_path):
    X = make_dataset("spectra", 50, 8)
    np.save(tmp_path / "X.npy", X)
    assert_same_result(ps.honigs(np.load(tmp_path / "X.npy", mmap_mode="r"), 4), ps.honigs(X, 4))


def test_dask_array_reports_nan_and_progress_and_may_have_unknown_chunks(capsys):
    X = make_dataset("spectra", 400, 20)
    X[[333, 390], 4] = np.nan
    dask_array = da.from_array(X, (100, 7))
    with pytest.raises(ps.InputError, match="row 333 of X, column 4"):
        ps.voronoi_fps(dask_array, 5)
    result = ps.voronoi_fps(dask_array[~da.isnan(dask_array[:, 4])], 20, progress=True)
    assert_same_result(result, ps.voronoi_fps(np.delete(X, [333, 390], axis=0), 20))
    assert "20/20" in capsys.readouterr().err


@pytest.mark.large
@pytest.mark.parametrize(
    ("shape", "call", "max_pass_count"),
    [
        ((40_000, 100), lambda X: ps.voronoi_fps(X, 1000), 25),
        ((40_000, 100), lambda X: ps.ken_stone(X, 9, pc=5), 4),
        ((6000, 500), lambda X: ps.ken_stone(X, 9, pc=5), 7),
    ],
)
def test_dask_array_is_read_in_few_passes(shape, call, max_pass_count):
    X = ps.datasets.make_spectra(*shape).X
    read_sizes = []

    def record_read(chunk):
        read_sizes.append(len(chunk))
        return chunk

    dask_array = da.from_array(X, (len(X) // 4, -1)).map_blocks(record_read, meta=X[:0])
    assert_same_result(call(dask_array), call(X))
    assert 1 <= sum(read_sizes) / len(X) <= max_pass_count
