"""`coverage`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import prospect_sampling as ps
from prospect_sampling._base.exceptions import Option
from prospect_sampling._inputs.distance_options import DistanceOptions

from .. import naive
from ..conftest import ROOT
from ..data_generators import make_dataset

X = make_dataset("spectra", 200, 12)


def get_statistics(coverage):
    return list(vars(coverage).values())


@pytest.mark.parametrize("kind", ["spectra", "ties", "heavy tails", "offset", "duplicates"])
@pytest.mark.parametrize(
    ("metric", "scipy_metric"), [("euclid", "euclidean"), ("manhattan", "cityblock")]
)
@pytest.mark.usefixtures("both_threshold_settings")
def test_coverage_matches_definition(kind, metric, scipy_metric):
    data = make_dataset(kind, 200, 12)
    model = np.arange(3, 200, 9)
    distances = cdist(data, data[model], scipy_metric).min(axis=1)
    actual = ps.coverage(data, model, metric, repeats=1, seed=4)
    assert_allclose([actual.radius, actual.mean_distance], [distances.max(), distances.mean()])
    assert_allclose(actual.msd, naive.compute_msd(data - data[0], model), rtol=1e-8)
    baseline = ps.coverage(data, ps.random_sample(data, len(model), seed=4), metric)
    assert (actual.random_radius, actual.random_msd) == (baseline.radius, baseline.msd)


def test_coverage_of_kennard_stone_has_smaller_radius_and_larger_msd_than_random():
    result = ps.ken_stone(X, 40, pc=2, exclude=[0, 1])
    actual = ps.coverage(X, result, "mahal", pc=2)
    assert_allclose(actual.msd, naive.compute_msd(naive.compute_scores(X[2:], 2), result.model - 2))
    assert actual.radius < actual.random_radius
    assert actual.msd > actual.random_msd


def test_coverage_counts_existing_samples():
    assert ps.coverage([[0], [10], [30]], [0], existing=[[29]]).radius == 10


@pytest.mark.parametrize(
    ("function_name", "arguments", "space"),
    [
        ("ken_stone", {"k": 9}, {"metric": "mahal"}),
        ("ken_stone", {"k": 9, "pc": 0.99}, {"metric": "mahal", "pc": 0.99}),
        (
            "ken_stone",
            {"k": 9, "pc": 3, "center": False},
            {"metric": "mahal", "pc": 3, "center": False},
        ),
        ("ken_stone", {"k": 9, "metric": "euclid", "scale": True}, {"scale": True}),
        ("duplex", {"k": 9, "metric": "manhattan", "pc": 3}, {"metric": "manhattan", "pc": 3}),
        ("voronoi_fps", {"k": 9, "metric": "angle", "pc": 3}, {"metric": "angle", "pc": 3}),
        ("naes", {"k": 9, "pc": 3, "seed": 1}, {"metric": "mahal", "pc": 3}),
        ("naes", {"k": 9, "scale": True, "seed": 1}, {"scale": True}),
        ("puchwein", {"pc": 3}, {"metric": "mahal", "pc": 3}),
        ("shenk_west", {"pc": 3}, {"metric": "mahal", "pc": 3}),
        ("facility_location", {"k": 9}, {"metric": "mahal", "pc": "auto"}),
        (
            "select_per_class",
            {"k": 9, "classes": [0, 1] * 100, "pc": 3},
            {"metric": "mahal", "pc": 3},
        ),
        ("honigs", {"k": 4}, {}),
        ("random_sample", {"k": 9, "seed": 1}, {}),
    ],
)
def test_coverage_measures_result_in_its_own_space(function_name, arguments, space):
    result = getattr(ps, function_name)(X, exclude=[4, 7], **arguments)
    expected = get_statistics(ps.coverage(X, result.model, exclude=[4, 7], repeats=2, **space))
    assert_allclose(get_statistics(ps.coverage(X, result, repeats=2)), expected)
    assert_allclose(get_statistics(ps.coverage(X, result, repeats=2, exclude=[4, 7])), expected)


def test_coverage_reuses_scores_of_result(monkeypatch):
    result = ps.shenk_west(X, pc=3, rm_outlier=True)
    fit_feature_space = DistanceOptions.fit_feature_space

    def fit_without_pca(options, samples):
        assert options.pc is None
        return fit_feature_space(options, samples)

    monkeypatch.setattr(DistanceOptions, "fit_feature_space", fit_without_pca)
    included_scores = np.delete(result.pc, result.excluded, axis=0)
    expected = cdist(included_scores, result.pc[result.model]).min(axis=1).max()
    assert_allclose(ps.coverage(X, result).radius, expected)


def test_coverage_with_existing_uses_space_of_selection():
    result = ps.ken_stone(X[:150], 10, pc=3, existing=X[150:])
    next_distance = ps.ken_stone(X[:150], 11, pc=3, existing=X[150:]).distances[-1]
    assert_allclose(ps.coverage(X[:150], result, existing=X[150:]).radius, next_distance)


@pytest.mark.parametrize("space", [{"metric": "euclid"}, {"pc": 2}])
def test_coverage_ignores_space_of_result_if_metric_or_pc_is_given(space):
    result = ps.ken_stone(X, 9, pc=3, scale=True)
    expected = get_statistics(ps.coverage(X, result.model, **space))
    assert get_statistics(ps.coverage(X, result, **space)) == expected


def test_coverage_needs_metric_for_result_of_callable_metric():
    def compute_chebyshev(rows, row):
        return abs(rows - row).max(axis=1)

    result = ps.voronoi_fps(X, 9, metric=compute_chebyshev)
    with pytest.raises(ps.InputError) as caught:
        ps.coverage(X, result)
    assert Option("metric") in caught.value.options
    assert ps.coverage(X, result, compute_chebyshev, repeats=1).radius == result.nearest.max()


@pytest.mark.parametrize("metric", ["tanimoto", "bit_tanimoto", "precomputed"])
def test_coverage_supports_metrics_that_take_input_as_is(metric):
    bits = make_dataset("normal", 60, 64) > 0.5
    distances = cdist(bits, bits, "jaccard")
    data = {"tanimoto": bits, "bit_tanimoto": np.packbits(bits, 1), "precomputed": distances}[
        metric
    ]
    result = ps.ken_stone(data, 9, metric)
    actual = ps.coverage(data, result, repeats=1)
    assert_allclose(actual.mean_distance, distances[result.model].min(axis=0).mean())
    assert np.isnan(actual.msd) == (metric != "tanimoto")


@pytest.mark.parametrize("row_count", [150, 250])
@pytest.mark.parametrize("selection_space", [{"pc": 2}, {"metric": "euclid"}])
@pytest.mark.parametrize("space", [{}, {"metric": "euclid"}])
def test_coverage_rejects_result_from_matrix_with_other_row_count(
    row_count, selection_space, space
):
    result = ps.ken_stone(
        make_dataset("spectra", row_count, 12), 5, exclude=[row_count - 1], **selection_space
    )
    with pytest.raises(ps.InputError, match=f"200 rows.*{row_count}"):
        ps.coverage(X, result, **space)


def test_coverage_rejects_empty_model():
    with pytest.raises(ps.InputError, match="empty"):
        ps.coverage(X, [])


def test_coverage_skips_msd_on_request():
    actual = ps.coverage(X, [0, 1], msd=False)
    assert np.isnan([actual.msd, actual.random_msd]).all()
    assert actual.random_radius == ps.coverage(X, [0, 1]).random_radius


def test_coverage_baseline_draws_whole_groups():
    """Three equal scans of each sample must give the statistics of the samples themselves."""
    scans = np.repeat(X, 3, axis=0)
    actual = ps.coverage(scans, range(30), group=np.arange(600) // 3, repeats=1)
    expected = ps.coverage(X, range(10), repeats=1)
    assert_allclose(actual.random_radius, expected.random_radius)
    assert_allclose(actual.random_mean_distance, expected.random_mean_distance)


def test_coverage_baseline_completes_last_group():
    data = [[0], [1], [10], [11]]
    assert ps.coverage(data, [0, 1, 2], group=list("aabb")).random_radius == 0
    assert ps.coverage(data, [0], group=list("aabb")).random_radius == 10


def test_coverage_checks_group_order_when_it_reuses_scores():
    frame = pd.DataFrame(X, index=np.arange(200) + 10)
    group = pd.Series(np.arange(200) // 2, frame.index)
    result = ps.ken_stone(frame, 10, pc=2, group=group)
    assert ps.coverage(frame, result, group=group).size == len(result.model)
    with pytest.raises(ps.InputError, match="order"):
        ps.coverage(frame, result, group=group[::-1])


def test_coverage_loads_pickle_of_version_0_1():
    objects = pickle.loads((ROOT / "tests/data/diagnostics_0_1.pickle").read_bytes())
    data = [[0], [1], [3], [7], [15]]
    assert_allclose(
        get_statistics(objects["coverage"]), get_statistics(ps.coverage(data, [4, 0, 3]))
    )
    assert isinstance(objects["coverage"], ps.Coverage)
    assert isinstance(objects["size_curve"], ps.SizeCurve)
    assert_allclose(objects["size_curve"].random_msd, ps.size_curve(data, [2, 3, 4]).random_msd)

    data = [[1, 2, 9], [2, 1, 9], [5, 1, 1], [0, 0, 1], [4, 4, 4]]
    expected = ps.coverage(data, ps.ken_stone(data, 3, pc=2))
    assert_allclose(ps.coverage(data, objects["ken_stone"]).radius, expected.radius)
