"""Max-min selection and the farthest pair, on a matrix of all distances."""

from typing import NamedTuple

from ..._base.array_types import BoolArray, Float64Array, Int64Array
from ..._base.jit import jit_kernel, jit_kernel_copy, jit_method
from .selector_kernels import NO_ROW, run_turns


class BruteForceState(NamedTuple):
    """A `SelectorState` that holds each row's nearest center and its rdist to it."""

    pairwise_rdist: Float64Array  # (n, n)
    is_filled: BoolArray  # (n,), which rows of `pairwise_rdist` are computed
    center_indices: Int64Array  # (n,)
    rdist: Float64Array  # (n,)

    @jit_method
    def find_farthest_row(self, is_selected: BoolArray, min_rdist: float) -> int:
        farthest_row = 0
        max_rdist = -1.0
        for row_index in range(len(self.rdist)):
            if self.rdist[row_index] > max_rdist and not is_selected[row_index]:
                farthest_row = row_index
                max_rdist = self.rdist[row_index]
        if max_rdist < min_rdist or not self.is_filled[farthest_row]:
            return NO_ROW
        return farthest_row

    @jit_method
    def add_center(self, row_index: int, center_index: int) -> float:
        selection_rdist = self.rdist[row_index]
        center_rdist = self.pairwise_rdist[row_index]
        for other in range(len(center_rdist)):
            if center_rdist[other] < self.rdist[other]:
                self.rdist[other] = center_rdist[other]
                self.center_indices[other] = center_index
        return float(selection_rdist)


run_brute_force_turns = jit_kernel_copy(run_turns, __name__)


@jit_kernel
def find_max_unselected_pair(
    pairwise_rdist: Float64Array,  # IN (n, n)
    is_selected: BoolArray,  # IN (n,)
) -> tuple[int, int]:
    """Find the first of the farthest pairs of unselected rows, as (larger, smaller) index."""
    max_rdist = -1.0
    pair = (0, 0)
    for smaller in range(len(is_selected)):
        if is_selected[smaller]:
            continue
        for larger in range(smaller + 1, len(is_selected)):
            if pairwise_rdist[smaller, larger] > max_rdist and not is_selected[larger]:
                max_rdist = pairwise_rdist[smaller, larger]
                pair = (larger, smaller)
    return pair
