"""Finding the rows with the largest values across blocks, so that only those are transferred."""

from typing import NamedTuple, Self

import numpy as np

from ..._base import tuning
from ..._base.array_types import Float64Array, Int64Array
from ..._blocks.block_matrix import Block, BlockMatrix
from ..._blocks.kernels import RowView
from ..._blocks.row_view import materialize_rows, subset_rows, view_array


class Cutoff(NamedTuple):
    """The best row that was left out: by largest value, and then by lowest index."""

    value: float
    row_index: int

    def get_sort_key(self) -> tuple[float, int]:
        return self.value, -self.row_index


NO_CUTOFF = Cutoff(0.0, -1)


class Candidates(NamedTuple):
    """The rows that beat `cutoff`, ascending, with their `points` if those were transferred."""

    row_indices: Int64Array
    values: Float64Array
    points: Float64Array | None
    cutoff: Cutoff

    def view_rows(self, matrix: BlockMatrix) -> RowView:
        """View the candidates' rows of `matrix`, without another transfer."""
        if self.points is None:
            return matrix.view_rows(self.row_indices)
        return view_array(self.points)

    def argsort_descending(self) -> Int64Array:
        """Order the candidates by largest value, and then by lowest index."""
        keys = -self.values
        order = keys.argsort()  # Vectorized, and several times faster than the stable sort.
        sorted_keys = keys[order]
        has_ties = np.count_nonzero(sorted_keys[1:] == sorted_keys[:-1]) > 0
        return keys.argsort(kind="stable") if has_ties else order


class TopKRequest(NamedTuple):
    """Each block returns a `fraction` of its rows, at least `min_count`, perhaps with points."""

    fraction: float
    min_count: int
    include_points: bool

    @classmethod
    def for_matrix(cls, matrix: BlockMatrix, count: int) -> Self:
        """Ask for enough rows to find the best `count`, or for fewer if they are transferred."""
        if not matrix.is_distributed:
            return cls(0.0, count, include_points=False)
        fraction = tuning.TOP_K_OVERSAMPLING * count / matrix.row_count
        return cls(fraction, tuning.MIN_TOP_K_PER_BLOCK, include_points=True)


def select_block_top_k(
    block: Block, local_indices: Int64Array, values: Float64Array, request: TopKRequest
) -> Candidates:
    """Return those of a block's ascending `local_indices` that have the largest positive values."""
    count = max(request.min_count, int(request.fraction * block.size))
    candidates = select_top_k(block.start + local_indices, values, count)
    if not request.include_points:
        return candidates
    rows = subset_rows(block.rows, candidates.row_indices - block.start)
    return candidates._replace(points=materialize_rows(rows))


def select_top_k(row_indices: Int64Array, values: Float64Array, count: int) -> Candidates:
    """Return up to `count` of the ascending `row_indices`, with the largest values."""
    kept, cutoff = _find_top_k(row_indices, values, count)
    return Candidates(row_indices[kept], values[kept], None, cutoff)


def merge_top_k(block_candidates: list[Candidates], count: int) -> Candidates:
    """Return up to `count` rows that beat all others, including those that blocks left out."""
    row_indices = np.concatenate([candidates.row_indices for candidates in block_candidates])
    values = np.concatenate([candidates.values for candidates in block_candidates])
    cutoffs = [candidates.cutoff for candidates in block_candidates]
    cutoffs.append(_find_top_k(row_indices, values, count)[1])
    cutoff = max(cutoffs, key=Cutoff.get_sort_key)
    kept = _beats_cutoff(row_indices, values, cutoff)
    block_points = [points for _, _, points, _ in block_candidates if points is not None]
    points = np.concatenate(block_points)[kept] if block_points else None
    return Candidates(row_indices[kept], values[kept], points, cutoff)


def _find_top_k(
    row_indices: Int64Array, values: Float64Array, count: int
) -> tuple[Int64Array | slice, Cutoff]:
    """Return where the best `count` values are, ascending, and the best of the others."""
    if len(values) <= count:
        return slice(None), NO_CUTOFF
    cutoff_value = float(np.partition(values, -count - 1)[-count - 1])
    best = np.flatnonzero(values >= cutoff_value)
    ties = np.flatnonzero(values[best] == cutoff_value)
    surplus_ties = ties[len(ties) - (len(best) - count) :]
    cutoff = Cutoff(cutoff_value, int(row_indices[best[surplus_ties[0]]]))
    return np.delete(best, surplus_ties), cutoff


def _beats_cutoff(row_indices: Int64Array, values: Float64Array, cutoff: Cutoff) -> Int64Array:
    wins_tie = (values == cutoff.value) & (row_indices < cutoff.row_index)
    return np.flatnonzero((values > cutoff.value) | wins_tie)
