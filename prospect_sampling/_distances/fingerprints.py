"""Distances between binary fingerprints."""

import numpy as np

from .._base import tuning
from .._base.array_types import Float64Array, Int64Array, as_read_only
from .._base.parallel import thread_map
from .._base.slicing import partition_work
from .._blocks.block_matrix import BlockMatrix
from .._spatial.fingerprint_sketch import FingerprintSketcher
from .kernels import TanimotoMetric, count_fingerprint_bits
from .sketched import SketchedSpace


class TanimotoSpace(SketchedSpace):
    """One minus the shared bits over the bits in either; 0 between two empty fingerprints."""

    max_rdist = 1.0
    matrix_determines_distances = False

    def __init__(self, words: Int64Array) -> None:
        """Take the result of `pack_fingerprints`."""
        self._words = as_read_only(words)
        self.row_count = len(words)
        bit_counts = np.empty((len(words), 1))

        def count_part(part: slice) -> None:
            count_fingerprint_bits(self._words[part], bit_counts[part])

        thread_map(count_part, partition_work(len(words), words.shape[1]))
        self.matrix = BlockMatrix.from_array(bit_counts)

    @property
    def sketcher(self) -> FingerprintSketcher:
        return FingerprintSketcher(self._words)

    @property
    def pair_cost(self) -> int:
        return tuning.FINGERPRINT_WORD_COST * self.sketcher.sketch_length

    def get_kernel_metric(self, *, upper: bool = False) -> TanimotoMetric:
        return TanimotoMetric(1.0, self._words)

    def should_use_brute_force(self) -> bool:
        return self.row_count <= tuning.MAX_BRUTE_FORCE_ROWS


class DiceSpace(TanimotoSpace):
    """One minus twice the shared bits over the sum of the counts. It orders pairs as Tanimoto."""

    def rdist_to_dist(self, rdist: Float64Array) -> Float64Array:
        tanimoto_distances = np.sqrt(rdist)
        return tanimoto_distances / (2 - np.minimum(tanimoto_distances, 1))

    def rdist_to_cost(self, rdist: Float64Array) -> Float64Array:
        return super().rdist_to_dist(rdist)
