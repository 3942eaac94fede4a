"""A metric space of each kind, beside the naive matrix of its reduced distances."""

import numpy as np

from prospect_sampling._algorithms.maxmin.dispatch import compute_diameter
from prospect_sampling._blocks.block_matrix import BlockMatrix
from prospect_sampling._distances.bit_packing import pack_fingerprints
from prospect_sampling._distances.fingerprints import TanimotoSpace
from prospect_sampling._distances.normed import EuclideanSpace, ManhattanSpace
from prospect_sampling._distances.spxy import SpxySpace
from prospect_sampling._distances.user_defined import CallableMetricSpace
from prospect_sampling._linalg.feature_space import rescale_to_safe_range

from .. import naive
from ..data_generators import make_dataset

SKETCHED_SPACE_NAMES = [
    "euclid in 3 columns",
    "euclid in 9 columns",
    "euclid",
    "manhattan",
    "tanimoto",
    "spxy",
]
SPACE_NAMES = [*SKETCHED_SPACE_NAMES, "callable"]


def make_feature_space(X):
    return rescale_to_safe_range(BlockMatrix.from_array(np.ascontiguousarray(X, float)))


def compute_chebyshev_distances(rows, row):
    return abs(rows - row).max(axis=1)


def make_space(space_name, kind, row_count, seed=0):
    column_count = {"euclid in 3 columns": 3, "euclid in 9 columns": 9}.get(space_name, 70)
    X = make_dataset(kind, row_count, column_count, seed)
    features = make_feature_space(X)
    points = features.matrix.to_numpy()
    features = make_feature_space(points)  # Without a transform, which would be compiled anew.
    match space_name:
        case "euclid" | "euclid in 3 columns" | "euclid in 9 columns":
            return EuclideanSpace(features), naive.compute_squared_distances(points)
        case "manhattan":
            rdist = naive.compute_squared_distances(points, metric="manhattan")
            return ManhattanSpace(features), rdist
        case "tanimoto":
            bits = points > np.quantile(points, 0.8, axis=0)
            union_counts = (bits[:, None] | bits).sum(axis=2)
            distances = (bits[:, None] ^ bits).sum(axis=2) / np.maximum(union_counts, 1)
            return TanimotoSpace(pack_fingerprints(bits, np.arange(row_count))), distances**2
        case "spxy":
            y = np.random.default_rng(seed).integers(5, size=(row_count, 1 + seed % 2))
            x_distances = np.sqrt(naive.compute_squared_distances(points))
            y_distances = np.sqrt(naive.compute_squared_distances(y))
            distances = x_distances / (x_distances.max() or 1) + y_distances / y_distances.max()
            return SpxySpace(features, make_feature_space(y), compute_diameter), distances**2
        case "callable":
            distances = np.array([compute_chebyshev_distances(points, row) for row in points])
            return CallableMetricSpace(features, compute_chebyshev_distances), distances
