"""Each farthest-pair search finds the naive pair, including its tie rule."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prospect_sampling._algorithms.maxmin import dispatch, farthest_pair
from prospect_sampling._base.execution import execution_context
from prospect_sampling._distances.normed import EuclideanSpace
from prospect_sampling._spatial.euclidean_sketch import EuclideanSketcher

from ... import naive
from ...data_generators import DISTANCE_DATA_GENERATORS, make_dataset
from ...distances.spaces import SPACE_NAMES, make_feature_space, make_space


def check_pair(space, rdist, is_selected):
    expected = naive.find_farthest_pair(rdist, np.flatnonzero(~is_selected))
    assert dispatch.find_farthest_pair(space, is_selected).tolist() == expected
    return expected


def spy_on(monkeypatch, owner, name):
    results = []
    original = getattr(owner, name)

    def record_result(*arguments):
        results.append(original(*arguments))
        return results[-1]

    monkeypatch.setattr(owner, name, record_result)
    return results


@pytest.mark.parametrize("space_name", SPACE_NAMES)
@given(
    kind=st.sampled_from(list(DISTANCE_DATA_GENERATORS)),
    row_count=st.integers(16, 330),
    seed=st.integers(0, 99),
)
def test_find_farthest_pair_matches_naive(space_name, kind, row_count, seed, low_thresholds):
    space, rdist = make_space(space_name, kind, row_count, seed)
    is_selected = np.zeros(row_count, bool)
    with execution_context(1 + seed % 3, False):
        for _ in range(3):
            is_selected[check_pair(space, rdist, is_selected)] = True


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("shape", ["ring", "regular polygon", "sphere", "duplicated antipodes"])
def test_kdtree_search_matches_naive_on_spheres(shape, offset, low_thresholds, monkeypatch):
    angles = np.arange(400) * 2 * np.pi / 400
    half_sphere = make_dataset("sphere", 100, 4)
    X = {
        "ring": make_dataset("sphere", 400, 2),
        "regular polygon": np.column_stack([np.cos(angles), np.sin(angles)]),
        "sphere": make_dataset("sphere", 400, 3),
        "duplicated antipodes": np.vstack([half_sphere, -half_sphere] * 2),
    }[shape] + offset
    results = spy_on(monkeypatch, farthest_pair, "find_farthest_pair_in_kdtree")
    space = EuclideanSpace(make_feature_space(X))
    rdist = naive.compute_squared_distances(X)
    is_selected = np.zeros(len(X), bool)
    for _ in range(20):
        is_selected[check_pair(space, rdist, is_selected)] = True
    assert len(results) == 20


def test_refitted_sketches_find_the_naive_pair(low_thresholds, monkeypatch):
    X = make_dataset("normal", 500, 200) * np.arange(1, 201) ** -0.6
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    sketchers = spy_on(monkeypatch, EuclideanSketcher, "refit_for_diameter")
    space = EuclideanSpace(make_feature_space(X))
    check_pair(space, naive.compute_squared_distances(X), np.zeros(len(X), bool))
    assert 0 < len(sketchers[0].basis) < 100


@pytest.mark.parametrize("value", [1e12, -3.4e38])
def test_a_selected_outlier_does_not_lengthen_the_search(value, monkeypatch):
    passes = spy_on(monkeypatch, farthest_pair, "merge_top_k")
    X = make_dataset("spectra", 5000, 40)
    X[7, 3] = value
    dispatch.find_farthest_pair(EuclideanSpace(make_feature_space(X)), np.arange(5000) == 7)
    assert sum(len(candidates.values) for candidates in passes) < 500
