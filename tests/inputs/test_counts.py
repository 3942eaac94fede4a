"""The conversion of `k` to a number of rows."""

import numpy as np
import pytest

import prospect_sampling as ps
from prospect_sampling._base.validation import resolve_sample_count
from prospect_sampling._samplers.registry import get_count_sampler_names

from ..samplers.helpers import SMALL_SPECTRA, run_sampler


@pytest.mark.parametrize("round_up", [False, True])
@pytest.mark.parametrize(
    ("k", "row_count", "expected"),
    [(0.29, 100, 29), (90 * 0.7, 100, 63), (0.1 * 3 * 10, 100, 3), (0.299, 100, 29)],
)
def test_count_ignores_rounding_error(k, row_count, expected, round_up):
    assert resolve_sample_count("k", k, row_count, 1, round_up=round_up) == expected


@pytest.mark.parametrize("row_count", [100, 151, 1000, 99_900])
def test_fraction_equals_exact_floor(row_count):
    for percent in range(1, 100):
        count = resolve_sample_count("k", percent / 100, row_count, 1)
        assert count == row_count * percent // 100


@pytest.mark.parametrize("name", get_count_sampler_names())
def test_non_integer_count_is_rounded_as_in_r(name):
    expected = 5 if name in ("ken_stone", "duplex", "spxy") else 4
    assert len(run_sampler(name, SMALL_SPECTRA, k=4.4).model) == expected


def test_ken_stone_rounds_two_thirds_up():
    X = np.random.default_rng(0).normal(size=(151, 3))
    assert len(ps.ken_stone(X, 2 / 3 * 151).model) == 101


@pytest.mark.parametrize(
    ("sampler", "maximum"),
    [(ps.ken_stone, 40), (ps.duplex, 20), (ps.voronoi_fps, 40), (ps.naes, 39), (ps.honigs, 6)],
)
def test_count_above_maximum_is_capped(sampler, maximum):
    with pytest.warns(ps.SamplingWarning, match=f"using k={maximum}"):
        assert len(set(sampler(SMALL_SPECTRA, 99).model)) == maximum
