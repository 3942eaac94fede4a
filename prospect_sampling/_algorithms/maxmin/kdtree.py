"""Max-min selection in few columns, where bounding boxes limit the leaves that a center updates."""

from typing import Any

import numpy as np

from ..._base import tuning
from ..._base.array_types import BoolArray, Float64Array, Int64Array, allocate_aligned_zeros
from ..._base.groups import Groups
from ..._base.parallel import thread_map
from ..._base.slicing import partition_work
from ..._distances.normed import EuclideanSpace
from .kdtree_kernels import (
    FANOUT,
    FANOUT_BITS,
    KDTreeSelectorState,
    apply_all_pending_centers,
    initialize_state,
    run_kdtree_turns,
)
from .selector import MaxMinSelector

#: Reading a row's result from its slot costs about as much as visiting this many elements.
_GATHER_COST = 4


class KDTreeSelector(MaxMinSelector):
    """Keeps the farthest row of each node of the space's k-d tree."""

    def __init__(
        self, space: EuclideanSpace, is_selected: BoolArray, groups: Groups | None
    ) -> None:
        super().__init__(space, is_selected, groups)
        tree = space.kdtree
        leaf_count = len(tree.leaf_offsets) - 1
        depth = leaf_count.bit_length() - 1
        node_count = max(2 * leaf_count, FANOUT)

        self._state = KDTreeSelectorState(
            tree,
            boxes=np.zeros((2, tree.points.shape[1], node_count)),
            root=int(depth > 0 and depth % FANOUT_BITS == 0),
            node_max=np.empty(node_count),
            node_argmax=np.empty(node_count, np.int64),
            slot_rdist=allocate_aligned_zeros(tree.slot_to_row.shape),
            slot_centers=allocate_aligned_zeros(tree.slot_to_row.shape, np.int64),
            centers=np.empty(tree.points.shape),
            pending_centers=np.empty((leaf_count, tuning.MAX_PENDING_CENTERS), np.int64),
            pending_counts=np.zeros(leaf_count, np.int64),
            is_lazy=space.row_count >= tuning.MIN_ROWS_FOR_LARGE_LEAVES,
            node_stack=np.empty(FANOUT * (depth + 1), np.int64),
        )
        initialize_state(self._state)

    def get_assignments(self, start: int = 0) -> tuple[Int64Array, Float64Array]:
        state = self._state
        row_count = self.space.row_count
        leaf_count = len(state.pending_counts)
        leaf_cost = state.tree.chunks.size // leaf_count * _GATHER_COST

        def update_leaves(leaves: slice) -> None:
            apply_all_pending_centers(state, leaves.start, leaves.stop)

        if state.is_lazy:
            thread_map(update_leaves, partition_work(leaf_count, leaf_cost))
        center_indices = np.empty(row_count, np.int64)
        rdist = np.empty(row_count)

        def gather_rows(rows: slice) -> None:
            slots = state.tree.row_to_slot[rows]
            state.slot_centers.take(slots, out=center_indices[rows], mode="clip")
            state.slot_rdist.take(slots, out=rdist[rows], mode="clip")

        thread_map(gather_rows, partition_work(row_count, _GATHER_COST))
        return center_indices, rdist

    def _get_state(self) -> KDTreeSelectorState:
        return self._state

    def _run_turns(self, *arguments: Any) -> tuple[int, int]:
        return run_kdtree_turns(*arguments)
