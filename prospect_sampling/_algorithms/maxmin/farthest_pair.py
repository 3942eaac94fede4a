"""The exact farthest pair in a sketched space.

No two rows are farther apart than the sum of their *radii*: their distances from a fixed center.
Rows become *endpoints* in order of descending radius, in growing batches. Each pass compares a
batch with the rows whose radius could still give a longer pair, first by an upper bound and then
exactly. The search ends when no two remaining rows could.

If radii rule out little, as on a sphere, the search is quadratic. It then continues on a k-d tree
in few columns, and in many columns with the shortest sketches that still rule out most pairs.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._base import tuning
from ..._base.array_types import (
    BoolArray,
    Float32Array,
    Float64Array,
    Int64Array,
    allocate_aligned_zeros,
    ensure_writable,
)
from ..._base.parallel import raise_if_cancelled, thread_map
from ..._base.progress import report_progress
from ..._base.slicing import make_batches, partition_pairs
from ..._blocks.block_matrix import Block
from ..._blocks.row_view import allocate_row_buffer, materialize_rows, subset_rows
from ..._distances.kernels import KernelMetric
from ..._distances.normed import EuclideanSpace
from ..._distances.sketched import SketchedSpace
from ..._spatial.sketch_kernels import PANEL_WIDTH, ROWS_PER_TILE
from ..._spatial.sketcher import PanelArray, Sketcher, pack_sketches
from .center_window import get_max_chunk_length
from .farthest_pair_kernels import EndpointArrays, Pair, update_farthest_pair
from .top_k import Candidates, TopKRequest, merge_top_k, select_block_top_k
lazy from ..._blocks.duplicates import find_duplicate_rows
lazy from .farthest_pair_kdtree import find_farthest_pair_in_kdtree

_BATCH_GROWTH = 8
#: Duplicates are looked for if more than one in this many partners has another's radius.
_EQUAL_RADIUS_RATIO = 8
#: The numbers of completed passes after which a search that has not ended tries each fallback.
_PASSES_BEFORE_DEDUPLICATION = 2
_PASSES_BEFORE_KDTREE = 3
_PASSES_BEFORE_REFIT = 4


class EndpointBatch(NamedTuple):
    """`EndpointArrays` that can be sent to another process."""

    points: Float64Array
    row_indices: Int64Array
    radii: Float64Array
    panel_array: PanelArray

    def get_arrays(self) -> EndpointArrays:
        """Return the endpoints in the form that kernels read."""
        return EndpointArrays(
            ensure_writable(self.points),
            ensure_writable(self.row_indices),
            ensure_writable(self.radii),
            self.panel_array.panels,
        )


class SearchResult(NamedTuple):
    """A block's best pair and next endpoints, and how many partners and endpoints it has left."""

    pair: Pair
    candidates: Candidates
    partner_count: int
    endpoint_count: int


@dataclass(frozen=True, eq=False)
class SearchPass:
    """Compares rows with `endpoints`, and then sets the radii of `finished_rows` to zero."""

    metric: KernelMetric
    sketcher: Sketcher
    pair_cost: int
    pair: Pair
    endpoints: list[EndpointBatch]
    finished_rows: Int64Array
    drop_duplicates: bool
    request: TopKRequest

    def search_block(
        self, block: Block, sketch: Float32Array | None, radii: Float64Array | None
    ) -> tuple[Float64Array, SearchResult]:
        """Return the block's radii, with zero for rows that need no more work, and its results."""
        pair = self.pair
        if radii is None:
            sketch = self.sketcher.sketch_block(block) if sketch is None else sketch
            radii = self.sketcher.compute_radii(sketch)
        else:
            radii = radii.copy()  # Dask may run a task again, so its input must stay unchanged.
            pair = self._search_partners(block, sketch, radii)
        first, last = self.finished_rows.searchsorted([block.start, block.start + block.size])
        radii[self.finished_rows[first:last] - block.start] = 0

        # The endpoint of a pair is the row with the larger radius: at least half the distance.
        local_indices = np.flatnonzero((radii >= math.sqrt(pair.rdist) / 2) & (radii > 0))
        candidates = select_block_top_k(block, local_indices, radii[local_indices], self.request)
        partner_count = int(np.count_nonzero(radii))
        return radii, SearchResult(pair, candidates, partner_count, len(local_indices))

    def _search_partners(
        self, block: Block, sketch: Float32Array | None, radii: Float64Array
    ) -> Pair:
        radii[radii + self.endpoints[0].radii[0] < math.sqrt(self.pair.rdist)] = 0
        partners = np.flatnonzero(radii)
        if self.pair.rdist:
            # The rows of a tile should need similar numbers of endpoints.
            partners = partners[np.argsort(-radii[partners])]
        if self.drop_duplicates:
            equal_count = np.count_nonzero(radii[partners[1:]] == radii[partners[:-1]])
            if equal_count * _EQUAL_RADIUS_RATIO > len(partners):
                # Duplicates tie in every comparison, and only the first can be in the lowest pair.
                ascending = np.sort(partners)
                radii[ascending[find_duplicate_rows(subset_rows(block.rows, ascending))]] = 0
                partners = partners[radii[partners] > 0]
        if sketch is None:
            sketch = self.sketcher.sketch_rows(block.rows, partners)
        sketch = ensure_writable(sketch)
        endpoint_batches = [batch.get_arrays() for batch in self.endpoints]
        pairs = [self.pair]

        def search_part(part: slice) -> None:
            row_buffer = allocate_row_buffer(block.rows)
            bounds = allocate_aligned_zeros((ROWS_PER_TILE, PANEL_WIDTH), np.float32)
            pair = max(pairs, key=Pair.get_sort_key)
            for endpoints in endpoint_batches:
                raise_if_cancelled()
                fields = update_farthest_pair(
                    self.metric,
                    block.rows,
                    sketch,
                    radii,
                    block.start,
                    partners[part],
                    endpoints,
                    pair,
                    row_buffer,
                    bounds,
                )
                pair = Pair(*fields)
            pairs.append(pair)

        endpoint_count = sum(len(batch.radii) for batch in self.endpoints)
        thread_map(search_part, partition_pairs(len(partners), endpoint_count * self.pair_cost))
        return max(pairs, key=Pair.get_sort_key)


def find_farthest_pair_by_sketches(space: SketchedSpace, is_selected: BoolArray) -> Int64Array:
    """Find the farthest pair of unselected rows, as (larger, smaller) index."""
    matrix = space.matrix
    pair = Pair(0.0, *np.flatnonzero(~is_selected)[:2].tolist())
    finished_rows = np.flatnonzero(is_selected)
    radii: list[Float64Array | None] = [None] * len(matrix.blocks)
    endpoints: list[EndpointBatch] = []
    batch_size = tuning.INITIAL_ENDPOINT_COUNT
    max_batch_size = min(
        tuning.MAX_ENDPOINT_COUNT, tuning.MAX_WINDOW_ELEMENTS // matrix.column_count
    )
    tried_count = 0
    pass_count = 0
    while True:
        search_pass = SearchPass(
            space.get_kernel_metric(upper=True),
            space.sketcher,
            space.pair_cost,
            pair,
            endpoints,
            finished_rows,
            drop_duplicates=pass_count == _PASSES_BEFORE_DEDUPLICATION
            and space.matrix_determines_distances,
            request=TopKRequest.for_matrix(matrix, batch_size),
        )
        radii, results = matrix.update_block_states(
            search_pass.search_block, space.block_sketches, radii
        )
        pass_count += 1
        pair = max((result.pair for result in results), key=Pair.get_sort_key)
        candidates = merge_top_k([result.candidates for result in results], batch_size)
        if _is_final(space, pair, candidates):
            break

        endpoint_count = sum(result.endpoint_count for result in results)
        pair_count = endpoint_count * sum(result.partner_count for result in results)
        report_progress("farthest pair", tried_count, tried_count + endpoint_count)
        if isinstance(space, EuclideanSpace) and not matrix.is_out_of_core:
            if pass_count == _PASSES_BEFORE_KDTREE and _should_use_kdtree(space, endpoint_count):
                remaining_rows = np.flatnonzero(np.concatenate(matrix.gather_states(radii)))
                pair = find_farthest_pair_in_kdtree(matrix, remaining_rows, pair)
                break
            if (
                pass_count == _PASSES_BEFORE_REFIT
                and pair_count * space.pair_cost >= tuning.MIN_WORK_FOR_REFIT
            ):
                space = space.with_sketcher(space.sketcher.refit_for_diameter(matrix, pair.rdist))

        endpoints = _make_endpoint_batches(space, candidates)
        finished_rows = candidates.row_indices
        tried_count += len(finished_rows)
        batch_size = min(_BATCH_GROWTH * batch_size, max(max_batch_size, batch_size))
    return np.array([pair.larger_index, pair.smaller_index])


def _is_final(space: SketchedSpace, pair: Pair, candidates: Candidates) -> bool:
    """Check that no remaining pair can replace `pair`. `candidates` have the largest radii."""
    if not len(candidates.values) or 2 * candidates.values.max() < math.sqrt(pair.rdist):
        return True
    # A space with a maximum has equal radii, so its endpoints come by ascending index.
    return bool(pair.rdist >= space.max_rdist and pair.smaller_index < candidates.row_indices[0])


def _should_use_kdtree(space: EuclideanSpace, endpoint_count: int) -> bool:
    has_few_columns = space.matrix.column_count <= tuning.MAX_KDTREE_COLUMNS
    return has_few_columns and endpoint_count >= tuning.MIN_ENDPOINTS_FOR_KDTREE


def _make_endpoint_batches(space: SketchedSpace, candidates: Candidates) -> list[EndpointBatch]:
    """Sort the candidates by descending radius, into batches whose panels stay in the cache."""
    order = np.argsort(-candidates.values, kind="stable")
    rows = candidates.view_rows(space.matrix)
    sketch = space.take_sketches(candidates.row_indices, rows)
    sketch = space.sketcher.convert_to_upper_bounds(sketch)
    batches = []
    for part in make_batches(len(order), get_max_chunk_length(sketch.shape[1])):
        indices = order[part]
        batch = EndpointBatch(
            points=materialize_rows(subset_rows(rows, indices)),
            row_indices=candidates.row_indices[indices],
            radii=candidates.values[indices],
            panel_array=pack_sketches(sketch[indices], -np.inf),
        )
        batches.append(batch)
    return batches
