"""The exact farthest pair in few columns, where radii rule out little, as on a ring or a sphere.

A bounding box overestimates the distance to a curved surface by its own size, which is too loose
there. About any center c, with u = x - c and v = y - c, the parallelogram law gives::

    |x - y|**2 = 2 |u|**2 + 2 |v|**2 - |u + v|**2

So a node is bounded by its largest ``|v|`` and the distance from its box to the reflection of x
through c. That is tight near the antipode if c is the sphere's center: the midpoint of a long pair.
"""

import math

import numpy as np

from ..._base import tuning
from ..._base.array_types import Float64Array, Int64Array
from ..._base.parallel import thread_map
from ..._base.progress import report_progress
from ..._base.slicing import make_batches
from ..._blocks.block_matrix import BlockMatrix
from ..._blocks.row_view import compute_squared_distances, view_array
from ..._spatial.kdtree import build_kdtree, reduce_to_ancestors
from ..._spatial.kdtree_kernels import KDTree
from .farthest_pair_kdtree_kernels import find_farthest_endpoint
from .farthest_pair_kernels import Pair


def find_farthest_pair_in_kdtree(matrix: BlockMatrix, row_indices: Int64Array, pair: Pair) -> Pair:
    """Return the farthest of `pair` and all pairs among the ascending `row_indices`."""
    center = matrix.take_rows(np.array([pair.smaller_index, pair.larger_index])).mean(axis=0)
    tree = build_kdtree(matrix.take_rows(row_indices))
    points = view_array(tree.points)
    node_rdist = _compute_node_maxima(tree, compute_squared_distances(points, center))
    min_rdist = math.nextafter(pair.rdist, 0)  # A tie with `pair` may have lower indices.

    def search_batch(batch: slice) -> tuple[float, int]:
        report_progress("farthest pair", batch.start, len(row_indices))
        return find_farthest_endpoint(tree, center, node_rdist, batch.start, batch.stop, min_rdist)

    batches = make_batches(len(row_indices), tuning.KDTREE_PAIR_BATCH_SIZE)
    rdist, smaller = max(thread_map(search_batch, batches), key=lambda result: result[0])
    if smaller < 0:
        return pair
    larger = compute_squared_distances(points, tree.points[smaller].copy()).argmax()
    tree_pair = Pair(rdist, int(row_indices[smaller]), int(row_indices[larger]))
    return max(pair, tree_pair, key=Pair.get_sort_key)


def _compute_node_maxima(tree: KDTree, row_values: Float64Array) -> Float64Array:
    """Compute the largest of the non-negative `row_values` in each node."""
    node_max = np.zeros(len(tree.lower_bounds))
    np.maximum.at(node_max, tree.row_to_leaf, row_values)
    reduce_to_ancestors(node_max, np.maximum)
    return node_max
