"""The farthest pair, by upper bounds from sketches. See `farthest_pair` for the method."""

from typing import NamedTuple

import numpy as np

from ..._base.array_types import Float32Array, Float64Array, Int64Array
from ..._base.jit import jit_kernel
from ..._base.simd import (
    NATIVE_VECTOR_BYTES,
    compare_le_mask,
    count_trailing_zeros,
    load,
    maximum,
    store,
)
from ..._blocks.kernels import RowView, read_row
from ..._distances.kernels import KernelMetric
from ..._spatial.sketch_kernels import MAX_UPPER_BOUND_THRESHOLD, PANEL_WIDTH, ROWS_PER_TILE


class Pair(NamedTuple):
    """Two rows and the rdist between them."""

    rdist: float
    smaller_index: int
    larger_index: int

    def get_sort_key(self) -> tuple[float, int, int]:
        return self.rdist, -self.smaller_index, -self.larger_index


class EndpointArrays(NamedTuple):
    """Rows that are tried as one end of the pair, by descending radius."""

    points: Float64Array  # (m, p)
    row_indices: Int64Array  # (m,)
    radii: Float64Array  # (m,)
    panels: Float32Array  # (ceil(m / PANEL_WIDTH), sketch_length, PANEL_WIDTH), for upper bounds


@jit_kernel
def update_farthest_pair(
    metric: KernelMetric,  # IN, for upper bounds
    rows: RowView,  # IN (n, p)
    sketch: Float32Array,  # IN (n, sketch_length)
    radii: Float64Array,  # IN (n,)
    first_row_index: int,
    partners: Int64Array,  # IN, indices into `rows`
    endpoints: EndpointArrays,  # IN
    pair: Pair,  # IN
    row_buffer: Float64Array,  # OUT (p,), scratch
    bounds: Float32Array,  # OUT (ROWS_PER_TILE, PANEL_WIDTH), scratch
) -> tuple[float, int, int]:
    """Return the farthest of `pair` and all pairs of one partner and one endpoint."""
    max_rdist, smaller_index, larger_index = pair
    max_distance = np.sqrt(max_rdist)
    threshold = min(max_rdist * metric.rdist_scale, MAX_UPPER_BOUND_THRESHOLD)
    for tile_start in range(0, len(partners), ROWS_PER_TILE):
        tile_size = min(ROWS_PER_TILE, len(partners) - tile_start)
        a = partners[tile_start]
        b = partners[tile_start + min(1, tile_size - 1)]
        c = partners[tile_start + min(2, tile_size - 1)]
        d = partners[tile_start + tile_size - 1]
        max_radius = max(radii[a], radii[b], radii[c], radii[d])
        for panel in range(len(endpoints.panels)):
            first_endpoint = panel * PANEL_WIDTH
            if endpoints.radii[first_endpoint] + max_radius < max_distance:
                break
            tile = metric.compute_bounds(
                sketch[a], sketch[b], sketch[c], sketch[d], endpoints.panels[panel]
            )
            max_bounds = maximum(maximum(tile[0], tile[1]), maximum(tile[2], tile[3]))
            if not compare_le_mask(threshold, max_bounds):
                continue

            store(bounds[0], 0, tile[0])
            store(bounds[1], 0, tile[1])
            store(bounds[2], 0, tile[2])
            store(bounds[3], 0, tile[3])
            for offset in range(tile_size):
                hits = compare_le_mask(threshold, load(bounds[offset], 0, NATIVE_VECTOR_BYTES))
                if not hits:
                    continue
                partner = partners[tile_start + offset]
                row_index = first_row_index + partner
                row = read_row(rows, partner, row_buffer)
                while hits:
                    endpoint = first_endpoint + count_trailing_zeros(hits)
                    hits &= hits - 1
                    if endpoint >= len(endpoints.radii):
                        break
                    endpoint_index = endpoints.row_indices[endpoint]
                    if endpoint_index == row_index:
                        continue
                    rdist = metric.compute_exact_rdist(
                        row, endpoints.points[endpoint], row_index, endpoint_index
                    )
                    if rdist < max_rdist:
                        continue
                    smaller = min(row_index, endpoint_index)
                    larger = max(row_index, endpoint_index)
                    is_lower = smaller < smaller_index or (
                        smaller == smaller_index and larger < larger_index
                    )
                    if rdist > max_rdist or is_lower:
                        max_rdist = rdist
                        smaller_index = smaller
                        larger_index = larger
                        max_distance = np.sqrt(rdist)
                        threshold = min(rdist * metric.rdist_scale, MAX_UPPER_BOUND_THRESHOLD)
    return max_rdist, smaller_index, larger_index
