"""The neighbor selections by their definitions, on a full distance matrix."""

import numpy as np


def compute_rdist_matrix(points):
    """Sum the squared differences from the first column to the last, as the k-d tree does."""
    return sum((column[:, None] - column) ** 2 for column in points.T)


def select_by_neighbor_count(is_neighbor, is_active=None):
    """Return the selected rows, and the remaining rows, which have no neighbors."""
    is_active = np.ones(len(is_neighbor), bool) if is_active is None else is_active.copy()
    selected_rows = []
    while True:
        counts = np.where(is_active, is_neighbor[:, is_active].sum(axis=1), 0)
        if counts.max() <= 1:
            return selected_rows, np.flatnonzero(is_active).tolist()
        selected_rows.append(int(counts.argmax()))
        is_active &= ~is_neighbor[selected_rows[-1]]


def select_separated_rows(is_neighbor, order):
    is_removed = np.zeros(len(is_neighbor), bool)
    selected_rows = []
    for row in order:
        if not is_removed[row]:
            selected_rows.append(int(row))
            is_removed |= is_neighbor[row]
    return selected_rows


def run_shenk_west(scores, d_min):
    is_neighbor = compute_rdist_matrix(scores) / scores.shape[1] < d_min
    selected_rows, isolated_rows = select_by_neighbor_count(is_neighbor)
    return selected_rows + isolated_rows


def run_puchwein(scores, k, min_sel):
    """Return the selected rows of each loop."""
    rdist = compute_rdist_matrix(scores)
    rdist_to_mean = sum(((scores - scores.mean(axis=0)) ** 2).T)
    order = np.argsort(-rdist_to_mean, kind="stable")
    loops = []
    while True:
        squared_radius = (len(loops) + 1) * (k * max(scores.shape[1] - 2, 1))
        selected_rows = select_separated_rows(rdist <= squared_radius, order)
        if len(selected_rows) <= min_sel:
            return loops or [selected_rows]
        loops.append(selected_rows)
