"""The peak memory of the samplers, beyond their input."""

import tracemalloc

import numpy as np
import pytest

import prospect_sampling as ps
from prospect_sampling.model_selection import DuplexKFold


def measure_peak_bytes(call):
    call()  # Compiles the kernels.
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.large
@pytest.mark.parametrize("order", ["C", pytest.param("F", marks=pytest.mark.slow)])
def test_peak_memory_is_well_below_a_copy_of_the_input(order):
    X = np.asarray(ps.datasets.make_spectra(30_000, 400).X, order=order)
    calls = [
        lambda: ps.ken_stone(X, 300, "euclid", scale=True, exclude=[5], existing=X[:9], workers=2),
        lambda: ps.duplex(X, 300, pc=10, workers=2),
        lambda: ps.voronoi_fps(X, 300, metric="angle", workers=2),
        lambda: ps.shenk_west(X, workers=2),
    ]
    for call in calls:
        assert measure_peak_bytes(call) < 0.4 * X.nbytes


@pytest.mark.large
@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (ps.ken_stone, {"k": 1500, "metric": "euclid"}),
        (ps.duplex, {"k": 1100, "test_size": 400, "metric": "euclid"}),
        (ps.ken_stone, {"k": 10, "metric": "euclid", "pc": 0.9}),
    ],
)
def test_peak_memory_with_most_rows_or_components_of_a_wide_matrix(function, arguments):
    X = np.random.default_rng(0).normal(size=(1500, 5000))
    peak_bytes = measure_peak_bytes(lambda: function(X, **arguments, workers=2))
    assert peak_bytes < 0.6 * X.nbytes + 100e6


@pytest.mark.slow
@pytest.mark.large
def test_peak_memory_of_many_folds():
    X = ps.datasets.make_spectra(20_000, 2000).X
    peak_bytes = measure_peak_bytes(lambda: list(DuplexKFold(10).split(X)))
    assert peak_bytes < 0.6 * X.nbytes + 100e6
