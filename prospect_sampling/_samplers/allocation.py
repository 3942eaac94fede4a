"""Division of a total count among classes, by the largest remainder method."""

import numpy as np

from .._base.array_types import Int64Array


def allocate_counts(
    total: int, weights: Int64Array, minimum_counts: Int64Array, capacities: Int64Array
) -> Int64Array:
    """Give each class its minimum count, and divide the rest of `total` in proportion to `weights`.

    What exceeds a class's capacity goes to the other classes. Of equal remainders, the earliest
    class wins. `total` must be between the sums of `minimum_counts` and of `capacities`.

    Examples
    --------
    >>> allocate_counts(10, np.array([1, 1, 1]), np.array([1, 1, 1]), np.array([9, 1, 9]))
    array([5, 1, 4])
    """
    counts = minimum_counts.copy()
    open_classes = np.flatnonzero(counts < capacities)
    while len(open_classes):
        # Integer arithmetic, so that equal remainders tie exactly.
        unallocated = total - counts.sum()
        open_weights = weights[open_classes]
        quotas, remainders = np.divmod(unallocated * open_weights, open_weights.sum())
        is_full = counts[open_classes] + quotas >= capacities[open_classes]
        if not is_full.any():
            largest_remainders = np.argsort(-remainders, kind="stable")
            quotas[largest_remainders[: unallocated - quotas.sum()]] += 1
            counts[open_classes] += quotas
            break
        full_classes = open_classes[is_full]
        counts[full_classes] = capacities[full_classes]
        open_classes = open_classes[~is_full]
    return counts
