"""The driver of the nearest-neighbor queries."""

import numpy as np

from ..._base import tuning
from ..._base.array_types import Float64Array, Int64Array, as_read_only
from ..._base.distance_kernels import FLOAT64_LANE_COUNT
from ..._base.parallel import thread_map
from ..._base.progress import report_progress
from ..._base.slicing import partition_work
from ..._spatial.kdtree import build_kdtree
from .kernels import STACK_CAPACITY, query_nearest_rows


def find_nearest_neighbors(
    points: Float64Array, reference_points: Float64Array | None = None
) -> tuple[Int64Array, Float64Array]:
    """Return each point's nearest reference point, and the squared Euclidean distance to it.

    Without `reference_points`, the neighbor is the nearest other point, so `points` needs at least
    two rows. The lowest index wins a tie.
    """
    points = as_read_only(points)
    if reference_points is None:
        tree = build_kdtree(points)
        # Consecutive queries from one leaf visit the same leaves, which stay in the CPU cache.
        query_order = tree.slot_to_row[tree.slot_to_row >= 0]
    else:
        tree = build_kdtree(reference_points)
        query_order = np.arange(len(points))
    nearest_rows = np.empty(len(points), np.int64)
    nearest_rdist = np.empty(len(points))

    def answer_queries(queries: slice) -> None:
        report_progress("nearest neighbors", queries.start, len(points))
        query_nearest_rows(
            tree,
            points,
            query_order[queries],
            reference_points is None,
            np.empty(STACK_CAPACITY, np.int64),
            np.empty(STACK_CAPACITY),
            np.empty(FLOAT64_LANE_COUNT),
            nearest_rows,
            nearest_rdist,
        )

    max_task_cost = tuning.MAX_NEAREST_NEIGHBOR_TASK_ELEMENTS
    thread_map(answer_queries, partition_work(len(points), tree.points.size, max_task_cost))
    return nearest_rows, nearest_rdist
