"""The calls that can be streamed, and the comparison of their results."""

import dataclasses

import numpy as np
from numpy.testing import assert_array_equal

import prospect_sampling as ps

STREAMING_CALLS = {
    "voronoi_fps": lambda X: ps.voronoi_fps(X, 90),
    "ken_stone": lambda X: ps.ken_stone(X, 90, "euclid"),
    "manhattan": lambda X: ps.ken_stone(X, 40, "manhattan"),
    "angle": lambda X: ps.ken_stone(X + 1, 20, "angle"),
    "duplex": lambda X: ps.duplex(X, 45, "euclid", scale=True),
    "exclude and existing": lambda X: ps.ken_stone(
        X, 30, "euclid", exclude=range(150), existing=np.ones((3, X.shape[1]))
    ),
    "group": lambda X: ps.ken_stone(X, 12, "euclid", group=np.arange(len(X)) // 4, init=[7]),
    "ken_stone with pc": lambda X: ps.ken_stone(X, 90, pc=3, exclude=[0, 200], existing=X[:5] + 1),
    "naes": lambda X: ps.naes(X, 5, pc=3, seed=1, iter_max=99),
    "puchwein": lambda X: ps.puchwein(X, pc=3, scale=True),
    "shenk_west": lambda X: ps.shenk_west(X, pc=3),
    "facility_location": lambda X: ps.facility_location(X, 5, pc=3),
    "outlier scores": lambda X: ps.compute_outlier_scores(X, 3, reference=X[:300]),
}
#: One chunk, regular chunks, and irregular ones with an empty chunk and split rows.
CHUNK_LAYOUTS = [(-1, -1), (128, -1), ((1, 149, 0, 250), 7)]


def assert_same_result(actual, expected):
    """Assert that all array fields of two results have the same bits."""
    names = [field.name for field in dataclasses.fields(expected)]
    array_names = [name for name in names if isinstance(getattr(expected, name), np.ndarray)]
    assert array_names
    for name in array_names:
        assert_array_equal(getattr(actual, name), getattr(expected, name), err_msg=name)
