"""The expected result of any `Combination`, from SciPy's distances and the definitions.

Where rounding can decide between rows, the reference takes the one that the result under test
lists first. Exact ties, which are those of equal rows and of integer data, go to the lowest index.
"""

import copy

import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from ..algorithms.facility_location.naive import find_medoid
from .option_combinations import FINGERPRINT_METRICS

DISTANCE_RTOL = 1e-9
TIE_RTOL = 1e-12
BATCH_SIZE = 500
#: Metrics that select the rows of another metric, and only report their own distances.
BASE_METRICS = {"cosine": "angle", "dice": "tanimoto"}
SCIPY_METRICS = {
    "manhattan": "cityblock",
    "tanimoto": "jaccard",
    "bit_tanimoto": "jaccard",
    "dice": "dice",
}


def standardize_columns(X, center, scale):
    if center:
        X = X - X[0]  # Exact for a large offset, unlike subtracting the mean.
        X = X - X.mean(axis=0)
    if scale:
        X = X[:, X.any(axis=0)]
        X = X / np.sqrt((X**2).sum(axis=0) / (len(X) - 1))
    return X


def assert_scores_match_svd(scores, X, is_whitened):
    """Compare each component, up to its sign, within the error that its spectral gap allows."""
    vectors, singular_values, _ = np.linalg.svd(X, full_matrices=False)
    for index, column in enumerate(scores.T):
        other_values = np.append(np.delete(singular_values, index), 0)
        gap = abs(other_values - singular_values[index]).min() / singular_values[0]
        norm = np.sqrt(len(X) - 1) if is_whitened else singular_values[index]
        expected = vectors[:, index] * np.sign(vectors[:, index] @ column)
        assert_allclose(column / norm, expected, atol=1e-8 + 1e-12 / max(gap, 1e-12))


def assert_scores_whiten_leading_components(scores, X):
    """Compare up to a rotation, because the components of uncentered `X` are correlated."""
    components = np.linalg.svd(X, full_matrices=False).U[:, : scores.shape[1]]
    basis = np.linalg.qr(components - components.mean(axis=0)).Q
    normalized = (scores - scores.mean(axis=0)) / np.sqrt(len(X) - 1)
    rotation = basis.T @ normalized
    assert_allclose(rotation.T @ rotation, np.eye(len(rotation)), atol=1e-7)
    assert_allclose(basis @ rotation, normalized, atol=1e-7)


class NaiveSpace:
    """The distances among the included rows of a combination, followed by its existing samples.

    With `pc`, the points are the scores of `result`, after these are compared with an SVD.
    """

    def __init__(self, combination, result):
        arguments = combination.arguments
        included_indices = combination.included_indices
        self.metric = arguments.get("metric", "euclid")
        self.row_count = len(included_indices)
        data = combination.X[included_indices]
        if "existing" in arguments:
            data = np.vstack([data, arguments["existing"]])
        if self.metric == "precomputed":
            data = data[:, included_indices]
        elif self.metric == "bit_tanimoto":
            data = np.unpackbits(data, axis=1).astype(bool)
        self.existing_indices = np.arange(self.row_count, len(data))
        self.responses = arguments["y"][included_indices] if "y" in arguments else None
        self.diameters = None

        keys = data if self.responses is None else np.hstack([data, self.responses])
        first_index_by_key = {}
        self.first_equal_row = np.array(
            [first_index_by_key.setdefault(key.tobytes(), index) for index, key in enumerate(keys)]
        )
        self.atol = 0
        self.points = self._transform(data, combination, result)
        is_angular = self.metric in ("angle", "cosine")
        is_exact = self.points is data and not is_angular and self.responses is None
        self.rtol = 0 if is_exact and combination.kind in ("ties", "bits") else TIE_RTOL
        if is_angular:
            self.points = self.points / np.linalg.norm(self.points, axis=1, keepdims=True)
            # Angles about a mean of 1e9 include the rounding error of that mean.
            has_rounded_origin = combination.kind == "offset" and arguments["scale"]
            self.atol = 1e-4 if has_rounded_origin else 1e-14

    def _transform(self, data, combination, result):
        arguments = combination.arguments
        center = arguments.get("center", True)
        scale = arguments.get("scale", False)
        if arguments.get("pc") is not None:
            scores = result.pc[combination.included_indices]
            if "existing" in arguments:
                scores = np.vstack([scores, result.existing_pc])
            is_whitened = arguments.get("metric", "mahal") == "mahal"
            # A mean of 1e9 is rounded by 1e-7, which shifts all scores equally.
            shift = scores.mean(axis=0) if combination.kind == "offset" else 0
            columns = standardize_columns(data, center, scale)
            if self.metric == "mahal" and not center:
                assert_scores_whiten_leading_components(scores, columns)
            else:
                assert_scores_match_svd(scores - shift, columns, is_whitened)
            return scores
        if self.metric == "mahal":
            columns = standardize_columns(data, center=True, scale=True)
            vectors, singular_values, _ = np.linalg.svd(columns, full_matrices=False)
            self.atol = 1e-8
            return vectors[:, singular_values > 1e-11 * singular_values[0]] * np.sqrt(len(data) - 1)
        if scale:
            self.atol = 1e-12
            return standardize_columns(data, center, scale)
        return data

    def set_subset(self, subset):
        """Normalize the two terms of SPXY by their maxima within `subset`."""
        if self.responses is not None:
            self.diameters = [
                max(cdist(batch, values).max() for batch in split_into_batches(values)) or 1
                for values in (self.points[subset], self.responses[subset])
            ]

    def compute_distances(self, rows, columns):
        if self.metric == "precomputed":
            return self.points[np.ix_(rows, columns)]
        A = self.points[self.first_equal_row[rows]]
        B = self.points[self.first_equal_row[columns]]
        if callable(self.metric):
            return np.array([self.metric(B, row) for row in A]).reshape(len(A), len(B))
        distances = cdist(A, B, SCIPY_METRICS.get(self.metric, "euclidean"))
        if self.metric in FINGERPRINT_METRICS:
            return np.nan_to_num(distances)  # 0 between two empty rows.
        if self.metric == "angle":
            return 2 * np.arctan2(distances, cdist(A, -B))
        if self.metric == "cosine":
            return distances**2 / 2
        if self.diameters is not None:
            response_distances = cdist(self.responses[rows], self.responses[columns])
            return distances / self.diameters[0] + response_distances / self.diameters[1]
        return distances

    def compute_base_distances(self, rows):
        """Compute the distances among `rows` that the medoid and facility location sum."""
        base_space = copy.copy(self)
        base_space.metric = BASE_METRICS.get(self.metric, self.metric)
        return base_space.compute_distances(rows, rows)

    def get_tie_limit(self, maximum):
        return maximum * (1 - self.rtol) - self.atol

    def assert_distances_equal(self, actual, expected):
        # The arcsine of a chord near 2 has half of the digits.
        rtol = 1e-7 if self.metric == "angle" else DISTANCE_RTOL
        assert_allclose(actual, expected, rtol=rtol, atol=self.atol)


def split_into_batches(values):
    return [values[start : start + BATCH_SIZE] for start in range(0, len(values), BATCH_SIZE)]


class GuidedSelector:
    """A max-min selection among `subset` that resolves inexact ties as `actual_rows` does."""

    def __init__(self, space, is_available, group, actual_rows):
        self.space = space
        self.is_available = is_available
        self.group = group
        self.rows = []
        self.distances = []
        self.all_indices = np.arange(space.row_count)
        self.nearest = np.full(space.row_count, np.inf)
        self.rank = np.full(space.row_count, space.row_count)
        if space.rtol:
            self.rank[actual_rows] = np.arange(len(actual_rows))
        for batch in split_into_batches(space.existing_indices):
            distances = space.compute_distances(batch, self.all_indices)
            self.nearest = np.minimum(self.nearest, distances.min(axis=0))

    def add_rows(self, rows):
        for row in self._expand_groups(rows):
            self.rows.append(int(row))
            self.distances.append(self.nearest[row])
            distances = self.space.compute_distances([row], self.all_indices)[0]
            self.nearest = np.minimum(self.nearest, distances)
            self.is_available[row] = False

    def find_farthest_row(self, distances, is_candidate):
        limit = self.space.get_tie_limit(distances[is_candidate].max())
        tied_rows = np.flatnonzero(is_candidate & (distances >= limit))
        _, first_positions = np.unique(self.space.first_equal_row[tied_rows], return_index=True)
        tied_rows = tied_rows[np.sort(first_positions)]
        return tied_rows[self.rank[tied_rows].argmin()]

    def add_row_and_farthest_row(self, row):
        distances = self.space.compute_distances([row], self.all_indices)[0]
        is_candidate = self.is_available & (self.all_indices != row)
        self.add_rows([row, self.find_farthest_row(distances, is_candidate)])

    def add_farthest_pair(self, capacity=np.inf):
        rows = np.flatnonzero(self.is_available)
        if len(rows) < 2:
            self.add_rows(rows)
            return
        row_maxima = np.concatenate(
            [self.space.compute_distances(batch, rows).max(1) for batch in split_into_batches(rows)]
        )
        limit = self.space.get_tie_limit(row_maxima.max())
        endpoints = rows[row_maxima >= limit]
        is_tied = np.triu(self.space.compute_distances(endpoints, endpoints) >= limit, 1)
        pairs = endpoints[np.argwhere(is_tied)][:, ::-1]
        self.add_rows(self._choose_pair(pairs, capacity))

    def _choose_pair(self, pairs, capacity):
        """Choose the pair whose rows and groups are the longest prefix of the result."""
        if not self.space.rtol:
            return self._expand_pair(pairs[0], capacity)
        is_in_result = self.rank[pairs[:, 0]] < len(self.rank)
        candidates = [self._expand_pair(pair, capacity) for pair in pairs[is_in_result]]
        prefixes = [rows for rows in candidates if self.rank[rows].tolist() == [*range(len(rows))]]
        return max(prefixes, key=len, default=pairs[0])

    def _expand_pair(self, pair, capacity):
        """Return the rows that `pair` adds: those of its first end only, if they fill the set."""
        first_rows = self._expand_groups(pair[:1])
        return first_rows if len(first_rows) >= capacity else self._expand_groups(pair)

    def _expand_groups(self, rows):
        if self.group is None:
            return rows
        return np.flatnonzero(np.isin(self.group, self.group[rows]))

    def add_medoid(self):
        rows = np.flatnonzero(self.is_available)
        self.add_rows([rows[find_medoid(self.space.compute_base_distances(rows))]])

    def select_next(self):
        if self.is_available.any():
            self.add_rows([self.find_farthest_row(self.nearest, self.is_available)])

    def select_until(self, size, min_distance=0):
        while len(self.rows) < size and self.is_available.any():
            if self.nearest[self.is_available].max() < min_distance:
                break
            self.select_next()
