"""A pass for dense selections in up to 15 columns, such as a train/test split after PCA.

Lazy updates save little when most rows are eventually selected, but each center then reaches only a
small neighborhood. The unselected rows are sorted into the leaves of a k-d tree, and each leaf is
compared only with the centers that its bounding box does not exclude.
"""

import numpy as np

from ..._base import tuning
from ..._base.array_types import BoolArray, Float64Array, Int64Array, allocate_aligned_zeros
from ..._base.distance_kernels import FLOAT64_LANE_COUNT
from ..._base.parallel import raise_if_cancelled, thread_map
from ..._base.slicing import partition_pairs, round_up, sample_low_discrepancy_indices
from ..._blocks.row_view import view_array
from ..._distances.normed import EuclideanSpace
from ..._spatial.kdtree import build_kdtree
from ..._spatial.sketch_kernels import PANEL_WIDTH
from ..._spatial.sketcher import pack_sketches
from .center_window import CenterSnapshot
from .leaf_pass_kernels import UNAVAILABLE, CenterBatch, SketchedTree, update_leaves
from .top_k import Candidates, select_top_k

_ESTIMATE_SAMPLE_SIZE = 32
#: The rank of a threshold in the sample of slots that it is estimated from.
_THRESHOLD_RANK = 64


class LeafPass:
    """Updates all rows that are not marked in the shared mask `is_selected`."""

    def __init__(self, space: EuclideanSpace, is_selected: BoolArray) -> None:
        self._space = space
        self._is_selected = is_selected
        #: By row index. The tree has newer values for its own rows.
        self._center_indices = np.zeros(space.row_count, np.int64)
        self._rdist = np.full(space.row_count, np.inf)
        self._sketched_tree = self._build_tree()

    def estimate_reachable_fraction(self, points: Float64Array, rdist: float) -> float:
        """Estimate the fraction of leaves that lie within `rdist` of one of `points`."""
        tree = self._sketched_tree.tree
        leaf_count = len(tree.leaf_offsets) - 1
        leaves = leaf_count + sample_low_discrepancy_indices(leaf_count, _ESTIMATE_SAMPLE_SIZE)
        points = points[-_ESTIMATE_SAMPLE_SIZE:, None]
        differences = points.clip(tree.lower_bounds[leaves], tree.upper_bounds[leaves]) - points
        return float(np.mean(np.vecdot(differences, differences) <= rdist))

    def set_assignments(self, center_indices: Int64Array, rdist: Float64Array) -> None:
        """Take over each row's center and rdist.

        Each must be exact, or else an upper bound for a center that the next update includes.
        """
        self._center_indices = center_indices
        self._rdist = rdist
        self._copy_to_slots(self._sketched_tree)

    def get_assignments(self) -> tuple[Int64Array, Float64Array]:
        """Return each row's nearest center and its rdist. Those of selected rows may be stale."""
        self._copy_from_slots()
        return self._center_indices, self._rdist

    def estimate_threshold(self, count: int) -> float:
        """Estimate the rdist that `count` unselected rows reach."""
        step = max(count // _THRESHOLD_RANK, 1) | 1  # Odd, so that it visits every lane.
        is_selected = self._is_selected[self._sketched_tree.row_indices[::step]]
        rdist = np.where(is_selected, UNAVAILABLE, self._sketched_tree.rdist[::step])
        rank = min(max(count // step, 1), len(rdist))
        return float(np.partition(rdist, -rank)[-rank])

    def find_candidates(self, threshold: float, count: int) -> Candidates:
        """Return the `count` best unselected rows among those that reach the positive threshold."""
        tree = self._sketched_tree
        slots = np.flatnonzero(tree.rdist >= threshold)
        slots = slots[~self._is_selected[tree.row_indices[slots]]]
        slots = slots[tree.row_indices[slots].argsort()]
        return select_top_k(tree.row_indices[slots], tree.rdist[slots], count)

    def update_assignments(self, centers: CenterSnapshot) -> None:
        """Update the rows, which are exact for all earlier centers, with `centers`."""
        unselected_count = len(self._is_selected) - np.count_nonzero(self._is_selected)
        rebuild_count = tuning.LEAF_PASS_REBUILD_FRACTION * len(self._sketched_tree.tree.points)
        if 0 < unselected_count < rebuild_count:
            self._copy_from_slots()
            self._sketched_tree = self._build_tree()

        center_count, column_count = centers.points.shape
        columns = np.full((column_count, round_up(center_count, FLOAT64_LANE_COUNT)), np.inf)
        columns[:, :center_count] = centers.points.T
        sketch = self._space.take_sketches(centers.row_indices, view_array(centers.points))
        batch = CenterBatch(centers.first_index, centers.points, columns, sketch)
        rdist_scale = self._space.sketcher.get_rdist_scale()

        def update_part(leaves: slice) -> None:
            raise_if_cancelled()
            update_leaves(
                self._sketched_tree,
                leaves.start,
                leaves.stop,
                batch,
                rdist_scale,
                self._is_selected,
                np.empty(center_count, np.int64),
            )

        leaf_count = len(self._sketched_tree.tree.leaf_offsets) - 1
        leaf_cost = center_count * len(self._sketched_tree.row_indices) // leaf_count
        thread_map(update_part, partition_pairs(leaf_count, leaf_cost))

    def _build_tree(self) -> SketchedTree:
        unselected_indices = np.flatnonzero(~self._is_selected)
        points = self._space.matrix.take_rows(unselected_indices)
        tree = build_kdtree(points, PANEL_WIDTH, tuning.LEAF_PASS_LEAF_SIZE)
        row_indices = unselected_indices[tree.slot_to_row]
        sketch = self._space.take_sketches(row_indices, self._space.matrix.view_rows(row_indices))
        sketched_tree = SketchedTree(
            tree,
            row_indices,
            pack_sketches(sketch).panels,
            center_indices=np.empty_like(row_indices),
            rdist=allocate_aligned_zeros(row_indices.shape),
            thresholds=allocate_aligned_zeros(row_indices.shape, np.float32),
        )
        self._copy_to_slots(sketched_tree)
        return sketched_tree

    def _copy_from_slots(self) -> None:
        _, row_indices, _, center_indices, rdist, _ = self._sketched_tree
        slots = np.flatnonzero(rdist != UNAVAILABLE)
        row_indices = row_indices[slots]
        self._center_indices[row_indices] = center_indices[slots]
        self._rdist[row_indices] = rdist[slots]

    def _copy_to_slots(self, sketched_tree: SketchedTree) -> None:
        tree, row_indices, _, center_indices, rdist, _ = sketched_tree
        self._center_indices.take(row_indices, out=center_indices, mode="clip")
        self._rdist.take(row_indices, out=rdist, mode="clip")
        rdist[tree.slot_to_row < 0] = UNAVAILABLE
