"""Reference implementations: the definitions, on a full distance matrix, with no shortcut.

Those that serve one algorithm are in a ``naive.py`` beside its tests.
"""

import numpy as np

LANE_COUNT = 16
GRID_SIZE = 500


def compute_squared_distances(A, B=None, metric="euclid"):
    """Compute all squared distances in the package's order of summation, which defines a tie."""
    A = np.asarray(A, float)
    B = A if B is None else np.asarray(B, float)
    vectorized_length = A.shape[1] // LANE_COUNT * LANE_COUNT
    sums = np.empty((len(A), len(B)))
    for index, row in enumerate(A):
        terms = (B - row) ** 2 if metric == "euclid" else abs(B - row)
        lanes = np.zeros((len(B), LANE_COUNT))
        for start in range(0, vectorized_length, LANE_COUNT):
            lanes += terms[:, start : start + LANE_COUNT]
        while half := lanes.shape[1] // 2:
            lanes = lanes[:, :half] + lanes[:, half:]
        sums[index] = sum(terms.T[vectorized_length:], lanes[:, 0])
    return sums if metric == "euclid" else sums**2


def compute_scores(X, pc, center=True, scale=False, whiten=True):
    X = np.asarray(X, float)
    if center:
        X = X - X.mean(axis=0)
    if scale:
        X = X[:, X.any(axis=0)]
        X = X / np.sqrt((X**2).sum(axis=0) / (len(X) - 1))
    _, singular_values, loadings = np.linalg.svd(X, full_matrices=False)
    if pc < 1:
        variances = singular_values**2
        pc = np.argmax(variances.cumsum() >= pc * variances.sum()) + 1
    signs = np.sign([row[abs(row).argmax()] for row in loadings[:pc]])
    scores = X @ (loadings[:pc] * signs[:, None]).T
    if whiten:
        scores /= singular_values[:pc] / np.sqrt(len(X) - 1)
    return scores


def find_farthest_pair(distances, row_indices):
    if len(row_indices) < 2:
        return list(row_indices)
    is_lower_triangle = np.tri(len(row_indices), dtype=bool)
    candidates = np.where(is_lower_triangle, -1, distances[np.ix_(row_indices, row_indices)])
    smaller, larger = np.unravel_index(candidates.argmax(), candidates.shape)
    return [row_indices[larger], row_indices[smaller]]


class NaiveSelector:
    """A max-min selection that shares the mask `is_available` with others."""

    def __init__(self, distance_matrix, is_available, group=None):
        self.distance_matrix = distance_matrix
        self.is_available = is_available
        self.group = group
        self.rows = []
        self.distances = []
        self.nearest = np.full(len(distance_matrix), np.inf)

    def add_rows(self, rows):
        if self.group is not None:
            rows = np.flatnonzero(np.isin(self.group, np.asarray(self.group)[rows]))
        for row in rows:
            self.rows.append(int(row))
            self.distances.append(self.nearest[row])
            self.nearest = np.minimum(self.nearest, self.distance_matrix[row])
            self.is_available[row] = False
        return self

    def add_farthest_pair(self):
        available_rows = np.flatnonzero(self.is_available)
        return self.add_rows(find_farthest_pair(self.distance_matrix, available_rows))

    def select_next(self):
        if self.is_available.any():
            self.add_rows([np.where(self.is_available, self.nearest, -1).argmax()])

    def select_until(self, size):
        while len(self.rows) < size and self.is_available.any():
            self.select_next()
        return self


def ken_stone(distances, k, init=(), group=None):
    selector = NaiveSelector(distances, np.ones(len(distances), bool), group)
    init = list(init)
    if len(init) == 1:
        is_init = np.arange(len(distances)) == init[0]
        init.append(np.where(is_init, -1, distances[init[0]]).argmax())
    if init:
        selector.add_rows(init)
    else:
        selector.add_farthest_pair()
    return selector.select_until(k)


def select_farthest_points(distances, k, init=(0,)):
    selector = NaiveSelector(distances, np.ones(len(distances), bool))
    return selector.add_rows(list(init)).select_until(k)


def select_round_robin(distances, sizes, group=None):
    is_available = np.ones(len(distances), bool)
    selectors = [NaiveSelector(distances, is_available, group).add_farthest_pair() for _ in sizes]
    for _ in range(len(distances)):
        for selector, size in zip(selectors, sizes, strict=True):
            if len(selector.rows) < size:
                selector.select_next()
    return [selector.rows for selector in selectors]


def duplex(distances, k, group=None):
    is_available = np.ones(len(distances), bool)
    model = NaiveSelector(distances, is_available, group).add_farthest_pair()
    test = NaiveSelector(distances, is_available, group).add_farthest_pair()
    while len(model.rows) < k and is_available.any():
        model.select_next()
        test.select_next()
    return model.rows, test.rows


def shenk_west(points, d_min, existing=0):
    is_neighbor = compute_squared_distances(points) / points.shape[1] < d_min
    is_active = ~is_neighbor[len(points) - existing :].any(axis=0)
    model = []
    while is_active.any():
        neighbor_counts = is_neighbor[:, is_active].sum(axis=1)
        model.append(int(np.where(is_active, neighbor_counts, -1).argmax()))
        is_active &= ~is_neighbor[model[-1]]
    return model


def compute_msd(points, model):
    total = 0
    for column in points.T:
        deviation = column.std(ddof=1)
        interquartile_range = np.subtract(*np.percentile(column, [75, 25]))
        spread = min(deviation, interquartile_range / 1.34) or deviation
        bandwidth = 0.9 * spread * len(column) ** -0.2
        grid = np.linspace(column.min(), column.max(), GRID_SIZE)[:, None]
        kernels = np.exp(-(((grid - column) / bandwidth) ** 2) / 2)
        kernels /= bandwidth * np.sqrt(2 * np.pi)
        total += np.mean((kernels.mean(axis=1) - kernels[:, model].mean(axis=1)) ** 2)
    return total / points.shape[1]
