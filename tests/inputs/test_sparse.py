"""SciPy sparse input gives the dense result, and is converted block by block."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import prospect_sampling as ps
from prospect_sampling._base import tuning

from ..samplers.helpers import get_sampler_names, run_sampler

SPARSE = scipy.sparse.random_array((300, 40), density=0.3, format="csr", rng=0)
DENSE = SPARSE.toarray()


@pytest.fixture
def streamed(monkeypatch):
    """Treat every sparse matrix as too large to convert whole, and use blocks of 50 rows."""
    monkeypatch.setattr(tuning, "MAX_COPY_ELEMENTS", 0)
    monkeypatch.setattr(tuning, "MAX_IN_MEMORY_ELEMENTS", 0)
    monkeypatch.setattr(tuning, "MAX_BLOCK_ELEMENTS", 50 * 40)


@pytest.mark.parametrize("name", get_sampler_names("X"))
def test_small_sparse_matrix_gives_dense_result(name):
    assert_array_equal(run_sampler(name, SPARSE).model, run_sampler(name, DENSE).model)


@pytest.mark.parametrize("name", get_sampler_names("pc"))
def test_streamed_sparse_matrix_gives_dense_result_with_pca(name, streamed):
    result = run_sampler(name, SPARSE, pc=3, exclude=[4, 200])
    assert_array_equal(result.model, run_sampler(name, DENSE, pc=3, exclude=[4, 200]).model)


@pytest.mark.parametrize("name", ["ken_stone", "duplex", "voronoi_fps"])
@pytest.mark.parametrize("metric", ["euclid", "manhattan", "cosine"])
@pytest.mark.parametrize("scale", [False, True])
def test_streamed_sparse_matrix_gives_dense_result_without_pca(name, metric, scale, streamed):
    arguments = {"k": 20, "metric": metric, "scale": scale}
    result = run_sampler(name, SPARSE, **arguments)
    assert_array_equal(result.model, run_sampler(name, DENSE, **arguments).model)


@pytest.mark.parametrize("exclude", [None, [4, 200]])
@pytest.mark.parametrize("scale", [False, True])
def test_spxy_matches_y_to_rows_of_sparse_matrix_that_is_not_copied(exclude, scale, low_thresholds):
    arguments = {"k": 30, "exclude": exclude, "scale": scale, "workers": 2}
    result = run_sampler("spxy", SPARSE, **arguments)
    expected = run_sampler("spxy", DENSE, **arguments)
    assert_array_equal(result.model, expected.model)
    assert_array_equal(result.distances, expected.distances)


@pytest.mark.parametrize("metric", ["euclid", "tanimoto", "dice"])
@pytest.mark.parametrize(
    "convert",
    [
        scipy.sparse.csr_matrix,
        scipy.sparse.csc_array,
        scipy.sparse.coo_array,
        scipy.sparse.lil_array,
        lambda values: scipy.sparse.csr_array(values, dtype=np.float32),
    ],
)
def test_sparse_formats_work_as_x_and_existing(convert, metric, streamed):
    bits = DENSE > 0
    expected = ps.voronoi_fps(bits[:250], 12, metric=metric, existing=bits[250:])
    for X, existing in [(convert(bits[:250]), bits[250:]), (bits[:250], convert(bits[250:]))]:
        result = ps.voronoi_fps(X, 12, metric=metric, existing=existing)
        assert_array_equal(result.model, expected.model)
        assert_array_equal(result.nearest, expected.nearest)


@pytest.mark.parametrize(
    ("name", "arguments", "alternative"),
    [
        ("honigs", {}, "voronoi_fps"),
        ("naes", {}, "pc="),
        ("spxy", {}, "pc="),
        ("ken_stone", {}, "pc="),
        ("ken_stone", {"metric": lambda rows, row: abs(rows - row).sum(axis=1)}, "pc="),
    ],
)
def test_sampler_that_cannot_stream_names_alternative(name, arguments, alternative, streamed):
    with pytest.raises(ps.InputError, match=rf"{alternative}.*X\.toarray\(\)"):
        run_sampler(name, SPARSE, **arguments)


@pytest.mark.large
@pytest.mark.parametrize("is_sparse", [True, False])
def test_fingerprints_are_not_converted_to_float64(is_sparse):
    bits = scipy.sparse.random_array((4000, 2048), density=0.02, format="csr", rng=0) > 0
    if not is_sparse:
        bits = bits.toarray()
    ps.voronoi_fps(bits, 5, metric="tanimoto", workers=1)  # Compiles.
    tracemalloc.start()
    ps.voronoi_fps(bits, 5, metric="tanimoto", workers=1)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 4000 * 2048
