"""`size_curve`."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist

import prospect_sampling as ps
from prospect_sampling._base.exceptions import Option
from prospect_sampling._samplers.registry import SAMPLERS, SamplerSpec, get_count_sampler_names

from .. import naive
from ..data_generators import make_dataset

X = make_dataset("spectra", 200, 12)

ignore_small_sizes = pytest.mark.filterwarnings("ignore:At the largest size")


def find_sufficient_size(points, order, metric="euclidean"):
    """Apply the documented rule to every prefix of `order`."""
    limit = 0.6 * np.mean(pdist(points, metric) ** 2) / 2
    distances = np.minimum.accumulate(cdist(points[order], points, metric))
    is_sufficient = (distances**2 <= limit).mean(axis=1) >= 0.95
    assert is_sufficient.any()
    return is_sufficient.argmax() + 1


@ignore_small_sizes
@pytest.mark.parametrize("method", get_count_sampler_names())
def test_size_curve_equals_coverage_at_each_size(method):
    spec = SAMPLERS[method]
    options = spec.filter_arguments(y=X[:, 0])
    arguments = spec.filter_arguments(X=X, metric="euclid", pc=None, seed=0) | options
    curve = ps.size_curve(X, [10, 3, 6], method, repeats=1, **options)
    assert curve.sizes.tolist() == [3, 6, 10]
    for index, size in enumerate(curve.sizes):
        expected = ps.coverage(X, spec.load_function()(k=size, **arguments).model, repeats=1)
        for name in ("radius", "mean_distance", "msd", "random_radius"):
            assert getattr(curve, name)[index] == pytest.approx(getattr(expected, name))


def test_size_curve_runs_nested_sampler_once(monkeypatch):
    requested_sizes = []

    def record_size(k, **arguments):
        requested_sizes.append(k)
        return ps.ken_stone(k=k, **arguments)

    monkeypatch.setattr(SamplerSpec, "load_function", lambda spec: record_size)
    ps.size_curve(X, range(5, 150, 5), pc=3)
    assert requested_sizes == [145]


def test_size_curve_keeps_groups_whole():
    curve = ps.size_curve([[0], [1], [3], [7], [15], [16], [9]], [2, 3, 5], group=list("aabbccd"))
    assert curve.sizes.tolist() == [4, 6]
    assert curve.radius.tolist() == [6, 2]


def test_size_curve_baseline_draws_whole_groups():
    scans = np.repeat(X, 3, axis=0)
    actual = ps.size_curve(scans, [15, 60], group=np.arange(600) // 3, repeats=1)
    assert_allclose(
        actual.random_mean_distance, ps.size_curve(X, [5, 20], repeats=1).random_mean_distance
    )


@pytest.mark.parametrize("sizes", [range(5, 60, 5), range(7, 200, 7), [100, 150], [2, 0.9]])
def test_size_curve_suggestion_is_independent_of_sizes(sizes):
    expected = find_sufficient_size(naive.compute_scores(X, 4), ps.ken_stone(X, 200, pc=4).model)
    assert ps.size_curve(X, sizes, pc=4, repeats=1).suggested == expected


@pytest.mark.parametrize("factor", [1e-150, 1, 1e140])
@pytest.mark.parametrize(
    ("metric", "scipy_metric"), [("euclid", "euclidean"), ("manhattan", "cityblock")]
)
def test_size_curve_suggestion_follows_rule_at_any_scale(factor, metric, scipy_metric):
    data = make_dataset("normal", 30, 3)
    expected = find_sufficient_size(data, ps.ken_stone(data, 30, metric).model, scipy_metric)
    assert ps.size_curve(data * factor, [2, 30], metric=metric, repeats=1).suggested == expected


def test_size_curve_estimates_spread_of_many_rows():
    data = make_dataset("normal", 300, 3)
    expected = find_sufficient_size(data, ps.ken_stone(data, 99, "manhattan").model, "cityblock")
    actual = ps.size_curve(data, [99], metric="manhattan", repeats=1).suggested
    assert actual == pytest.approx(expected, rel=0.25)


def test_size_curve_suggests_first_sufficient_size_without_prefix_property():
    scores = naive.compute_scores(X, 3)
    sizes = [3, 6, 12, 24, 48]

    def is_sufficient(size):
        model = ps.naes(X, size, pc=3, seed=0).model
        return np.mean(cdist(scores, scores[model]).min(axis=1) ** 2 / 3 <= 0.6) >= 0.95

    assert ps.size_curve(X, sizes, ps.naes, pc=3).suggested == next(filter(is_sufficient, sizes))


def test_size_curve_warns_and_suggests_largest_size_if_none_is_sufficient():
    with pytest.warns(ps.SamplingWarning, match="largest size, 6,"):
        assert ps.size_curve(X, [3, 6], pc=5).suggested == 6


@pytest.mark.large
def test_size_curve_suggestion_on_nirsoil_is_equal_for_every_range_that_reaches_it(nirsoil):
    expected = find_sufficient_size(
        naive.compute_scores(nirsoil, 10), ps.ken_stone(nirsoil, 800, pc=10).model
    )
    for largest_size in (100, 200, 300, 400, 800):
        with warnings.catch_warnings(record=True, action="always") as caught:
            curve = ps.size_curve(nirsoil, range(10, largest_size + 1, 10), pc=10, repeats=1)
        assert curve.suggested == min(expected, largest_size)
        assert len(caught) == (expected > largest_size)


@ignore_small_sizes
@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("data", [naive.compute_scores(X, 4), X[:, :4]], ids=["scores", "columns"])
def test_size_curve_msd_without_pc_is_over_columns(data, center):
    model = ps.ken_stone(data, 20, center=center).model
    curve = ps.size_curve(data, [10, 20], metric="mahal", center=center, repeats=1)
    assert_allclose(curve.msd, [naive.compute_msd(data, model[:size]) for size in (10, 20)])


def test_size_curve_counts_existing_samples():
    assert ps.size_curve(X[:100], [5, 50], "voronoi_fps", pc=3, existing=X).suggested == 1


def test_size_curve_suggests_no_size_that_sampler_rejects():
    assert ps.size_curve(np.ones((9, 2)), [2, 5]).suggested == 2


def test_size_curve_rejects_empty_sizes():
    with pytest.raises(ps.InputError, match="empty"):
        ps.size_curve(X, [])


@pytest.mark.parametrize("method", ["puchwein", ps.shenk_west, print, "kenStone"])
def test_size_curve_rejects_method_without_count(method):
    with pytest.raises(ps.InputError, match="method"):
        ps.size_curve(X, [5], method)


@pytest.mark.parametrize("option", ["group", "k", "unknown"])
def test_size_curve_rejects_option_that_sampler_does_not_accept(option):
    with pytest.raises(ps.InputTypeError) as caught:
        ps.size_curve(X, [5], "naes", **{option: np.arange(200)})
    assert Option(option) in caught.value.options
