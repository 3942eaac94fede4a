"""Algorithm AS 136 without bounds, with R's order of floating-point operations."""

import numpy as np


def compute_sequential_rdist(row, centers):
    return np.cumsum((centers - row) ** 2, axis=1)[:, -1]


def run_kmeans(X, centers, iter_max):
    """Return the labels, and whether the algorithm converged."""
    row_count = len(X)
    cluster_count = len(centers)
    rdist = np.array([compute_sequential_rdist(row, centers) for row in X])
    labels, second_labels = np.argsort(rdist, axis=1, kind="stable").T[:2]
    sizes = np.bincount(labels, minlength=cluster_count).astype(float)
    centers = np.array([sum(X[labels == label]) / sizes[label] for label in range(cluster_count)])

    def transfer_row(index):
        source = labels[index]
        destination = second_labels[index]
        for label, change in [(source, -1), (destination, 1)]:
            new_size = sizes[label] + change
            centers[label] = (centers[label] * sizes[label] + change * X[index]) / new_size
            sizes[label] = new_size
        labels[index] = destination
        second_labels[index] = source
        return [source, destination]

    live_until = np.full(cluster_count, row_count + 1)
    steps_since_transfer = 0
    for _ in range(iter_max):
        updated_until = np.zeros(cluster_count, int)
        for index in range(row_count):
            steps_since_transfer += 1
            first = labels[index]
            second = second_labels[index]
            if sizes[first] > 1:
                rdist = compute_sequential_rdist(X[index], centers)
                factors = sizes / (sizes + 1)
                is_live = index + 1 < np.maximum(live_until[first], live_until)
                is_live[[first, second]] = False
                for label in np.flatnonzero(is_live):
                    if rdist[label] < rdist[second] * factors[second] / factors[label]:
                        second = label
                second_labels[index] = second
                removal_gain = rdist[first] * (sizes[first] / (sizes[first] - 1))
                if rdist[second] * factors[second] < removal_gain:
                    changed_labels = transfer_row(index)
                    live_until[changed_labels] = row_count + index + 1
                    updated_until[changed_labels] = index + 1
                    steps_since_transfer = 0
            if steps_since_transfer == row_count:
                return labels, True
        live_until -= row_count

        step = 0
        last_transfer_step = 0
        while step < last_transfer_step + row_count:
            index = step % row_count
            step += 1
            if step >= 50 * row_count:
                return labels, False
            first = labels[index]
            second = second_labels[index]
            if sizes[first] > 1 and step < max(updated_until[first], updated_until[second]):
                rdist = compute_sequential_rdist(X[index], centers[[first, second]])
                removal_gain = rdist[0] * (sizes[first] / (sizes[first] - 1))
                if rdist[1] < removal_gain / (sizes[second] / (sizes[second] + 1)):
                    changed_labels = transfer_row(index)
                    live_until[changed_labels] = row_count + 1
                    updated_until[changed_labels] = row_count + step
                    steps_since_transfer = 0
                    last_transfer_step = step
        if cluster_count == 2:
            return labels, True
    return labels, False
