"""The farthest pair on a k-d tree. See `farthest_pair_kdtree` for the bound."""

from ..._base.array_types import Float64Array
from ..._base.jit import jit_kernel
from ..._base.simd import reduce_max
from ..._spatial.kdtree_kernels import (
    ROOT,
    KDTree,
    compute_chunk_rdist,
    compute_max_rdist,
    skip_subtree,
)

#: Each term of the bound is below ``2 (|u|**2 + |v|**2)``, and is rounded fewer than 64 times.
_RELATIVE_MARGIN = 2.0**-45
#: Covers underflow in those terms.
_ABSOLUTE_MARGIN = 1e-300


@jit_kernel
def find_farthest_endpoint(
    tree: KDTree,  # IN
    center: Float64Array,  # IN (p,)
    node_rdist: Float64Array,  # IN (node_count,), the largest squared distance from `center`
    start: int,
    stop: int,
    min_rdist: float,
) -> tuple[float, int]:
    """Find the largest rdist above `min_rdist` from rows `start` to `stop`, and its lowest row.

    Returns ``(min_rdist, -1)`` if there is none.
    """
    leaf_count = len(tree.leaf_offsets) - 1
    max_rdist = min_rdist
    endpoint = -1
    for row_index in range(start, stop):
        point = tree.points[row_index]
        node = ROOT
        while True:
            squared_radius = 0.0
            reflected_rdist = 0.0
            for column in range(len(point)):
                offset = point[column] - center[column]
                below = (tree.lower_bounds[node, column] - center[column]) + offset
                above = (center[column] - tree.upper_bounds[node, column]) - offset
                difference = max(max(below, above), 0.0)
                squared_radius += offset * offset
                reflected_rdist += difference * difference
            rdist_sum = 2 * (squared_radius + node_rdist[node]) * (1 + _RELATIVE_MARGIN)
            bound = rdist_sum - reflected_rdist + _ABSOLUTE_MARGIN

            if bound > max_rdist and compute_max_rdist(tree, node, point) > max_rdist:
                if node < leaf_count:
                    node *= 2
                    continue
                leaf = node - leaf_count
                for chunk in range(tree.leaf_offsets[leaf], tree.leaf_offsets[leaf + 1]):
                    rdist = reduce_max(compute_chunk_rdist(tree.chunks[chunk], point))
                    if rdist > max_rdist:
                        max_rdist = rdist
                        endpoint = row_index
            node = skip_subtree(node)
            if node == ROOT:
                break
    return max_rdist, endpoint
