"""Facility location by its definition, on a full distance matrix."""

import numpy as np


def find_first_maximum(values):
    return int(np.argmax(values >= values.max() - 1e-9 * abs(values.max())))


def find_medoid(distances):
    return find_first_maximum(-distances.sum(axis=1))


def select_facilities(distances, k, init=(), group=None, existing_count=0):
    """Return the selected rows and the mean distances. Existing samples are the last rows."""
    row_count = len(distances) - existing_count
    nearest = distances[row_count:, :row_count].min(axis=0, initial=np.inf)
    distances = distances[:row_count, :row_count]
    model = []
    mean_distances = []
    new_rows = list(init)
    while len(model) < k:
        if not new_rows and np.isinf(nearest[0]):
            new_rows = [find_medoid(distances)]
        elif not new_rows:
            gains = np.maximum(nearest - distances, 0).sum(axis=1)
            gains[model] = -1
            new_rows = [find_first_maximum(gains)]
        if group is not None:
            new_rows = np.flatnonzero(np.isin(group, group[new_rows])).tolist()
        for row in new_rows:
            nearest = np.minimum(nearest, distances[row])
            model.append(row)
            mean_distances.append(nearest.mean())
        new_rows = []
    return model, mean_distances
