"""The driver of algorithm AS 136, with the iteration limits of R's ``kmeans``."""

import numpy as np

from ..._base import tuning
from ..._base.array_types import Float64Array, Int64Array
from ..._base.exceptions import InputError, Option, Row, emit_warning
from ..._base.parallel import thread_map
from ..._base.progress import report_progress
from ..._base.simd import FLOAT32_LANE_COUNT
from ..._base.slicing import make_batches, partition_work, round_up
from ..._blocks.block_matrix import BlockMatrix
from ..._blocks.row_view import allocate_row_buffer, subset_rows
from .center_bounds import create_center_bounder
from .distance_kernels import accumulate_cluster_sums, assign_two_nearest, compute_member_rdist
from .kernels import (
    Assignments,
    CenterFilter,
    ClusterState,
    run_optimal_transfer,
    run_quick_transfer,
)

#: R ends the run when one quick-transfer stage reaches this many steps per row.
MAX_QUICK_TRANSFER_STEPS_PER_ROW = 50


class HartiganWongKMeans:
    """One run of k-means from `initial_centers`, for at most `iter_max` iterations.

    Attributes
    ----------
    labels
        The cluster of each row.
    centers
        The mean of each cluster.
    """

    def __init__(self, matrix: BlockMatrix, initial_centers: Float64Array, iter_max: int) -> None:
        self._rows = matrix.view_all_rows()
        self._row_count = matrix.row_count
        self._cluster_count = len(initial_centers)
        self._padded_cluster_count = round_up(self._cluster_count, FLOAT32_LANE_COUNT)
        self._row_buffer = allocate_row_buffer(self._rows)
        self._bounder = create_center_bounder(matrix, self._cluster_count)
        self._assignments = self._assign_rows(initial_centers)
        self.labels: Int64Array = self._assignments.labels
        self._clusters = self._create_clusters()
        self._steps_since_transfer = 0
        self._run_iterations(iter_max)
        # As in R, the means are computed again, because the running means accumulate rounding.
        self.centers = self._compute_means(self._clusters.sizes)

    def compute_squared_distances(self) -> Float64Array:
        """Compute the squared distance from each row to the center of its cluster."""
        rdist = np.empty(self._row_count)

        def fill_batch(batch: slice) -> None:
            rows = subset_rows(self._rows, batch)
            row_buffer = allocate_row_buffer(rows)
            compute_member_rdist(rows, self.labels[batch], self.centers, row_buffer, rdist[batch])

        thread_map(fill_batch, partition_work(self._row_count, self._rows.column_count))
        return rdist

    def _make_row_batches(self) -> list[slice]:
        cached_row_count = tuning.MAX_KMEANS_BOUND_ELEMENTS // self._padded_cluster_count
        batch_size = min(cached_row_count, tuning.MAX_KMEANS_BATCH_SIZE)
        return make_batches(self._row_count, max(batch_size, tuning.MIN_KMEANS_BATCH_SIZE))

    def _assign_rows(self, centers: Float64Array) -> Assignments:
        assignments = Assignments(
            labels=np.empty(self._row_count, np.int64),
            second_labels=np.empty(self._row_count, np.int64),
            upper_bounds=np.full(self._row_count, np.inf),
            lower_bounds=np.zeros(self._row_count),
        )

        def assign_batch(batch: slice) -> None:
            assign_two_nearest(
                self._rows,
                batch.start,
                self._bounder.compute_bounds(batch),
                self._bounder.scale,
                centers,
                assignments.labels,
                assignments.second_labels,
                allocate_row_buffer(self._rows),
            )

        self._bounder.set_centers(centers)
        thread_map(assign_batch, self._make_row_batches())
        return assignments

    def _create_clusters(self) -> ClusterState:
        sizes = np.bincount(self.labels, minlength=self._cluster_count).astype(np.float64)
        if not sizes.all():
            empty_center = Row(int(sizes.argmin()), "k")
            raise InputError(
                t"No row of X is nearest to the starting center in {empty_center}. "
                t"{Option('k')} must contain centers among the rows, in the clustering space."
            )
        with np.errstate(divide="ignore"):
            removal_factors = sizes / (sizes - 1)
        centers = self._compute_means(sizes)
        return ClusterState(
            centers=centers,
            sizes=sizes,
            removal_factors=removal_factors,
            insertion_factors=sizes / (sizes + 1),
            cumulative_shifts=np.abs(centers).sum(axis=1),
            live_until=np.full(self._cluster_count, self._row_count + 1),
            updated_until=np.zeros(self._cluster_count, np.int64),
        )

    def _compute_means(self, sizes: Float64Array) -> Float64Array:
        sums = np.zeros((self._cluster_count, self._rows.column_count))
        accumulate_cluster_sums(self._rows, self.labels, self._row_buffer, sums)
        return sums / sizes[:, None]

    def _run_iterations(self, iter_max: int) -> None:
        for iteration in range(iter_max):
            report_progress("k-means", iteration)
            has_converged = self._run_optimal_transfer()
            if has_converged:
                return
            is_complete = self._run_quick_transfer()
            if not is_complete:
                emit_warning(
                    t"k-means stopped before convergence at the limit of "
                    t"{MAX_QUICK_TRANSFER_STEPS_PER_ROW} quick-transfer steps per row, as in R. "
                    t"The clusters are usable; another {Option('seed')} may converge."
                )
                return
            if self._cluster_count == 2:  # The quick-transfer stage has compared all clusters.
                return
            self._clusters.updated_until[:] = 0
        emit_warning(
            t"k-means did not converge in {Option('iter_max', iter_max)} iterations; "
            t"increase {Option('iter_max')}."
        )

    def _run_optimal_transfer(self) -> bool:
        """Run the stage, and return whether the last n steps had no transfer."""
        clusters = self._clusters
        radius_factors = np.zeros(self._padded_cluster_count, np.float32)
        radius_offsets = np.zeros_like(radius_factors)
        for batch in self._make_row_batches():
            self._bounder.set_centers(clusters.centers)
            center_filter = CenterFilter(
                rdist_bounds=self._bounder.compute_bounds(batch),
                bound_scale=self._bounder.scale,
                initial_shifts=clusters.cumulative_shifts.copy(),
                radius_factors=radius_factors,
                radius_offsets=radius_offsets,
            )
            self._steps_since_transfer = run_optimal_transfer(
                self._rows,
                batch.start,
                center_filter,
                clusters,
                self._assignments,
                self._steps_since_transfer,
                self._row_buffer,
            )
            if self._steps_since_transfer == self._row_count:
                return True
        clusters.live_until[:] -= self._row_count
        return False

    def _run_quick_transfer(self) -> bool:
        """Run the stage, and return whether it ended before the step limit."""
        max_step_count = MAX_QUICK_TRANSFER_STEPS_PER_ROW * self._row_count - 1
        step_cost = self._rows.column_count + tuning.KMEANS_DISTANCE_OVERHEAD
        last_transfer_step = 0
        for steps in make_batches(max_step_count, tuning.MAX_ELEMENTS_PER_KERNEL_CALL // step_cost):
            last_transfer_step = run_quick_transfer(
                self._rows,
                steps.start + 1,
                steps.stop + 1,
                self._clusters,
                self._assignments,
                last_transfer_step,
                self._row_buffer,
            )
            if last_transfer_step:
                self._steps_since_transfer = 0
            if last_transfer_step + self._row_count <= steps.stop:
                return True
        return False
