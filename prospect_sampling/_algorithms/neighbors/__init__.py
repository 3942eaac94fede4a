"""Selections that remove the neighbors of each selected row: `shenk_west` and `puchwein`.

Two rows are neighbors if their squared distance is at most `squared_radius`. The rows are stored in
a k-d tree, with a bit for each row that is still *active*. No distance matrix or neighbor list is
held. Exact float64 distances decide, and the tree's bounding boxes need no margin.

====================  =========================================================================
`radius_search`       The drivers, and `RadiusNeighborIndex`
`kernels`             Exact counting and removal
`count_bounds`        Upper bounds on the neighbor counts, for many rows
`count_kernels`       Their kernels
====================  =========================================================================

`shenk_west` repeatedly needs the active row with the most active neighbors. Counts only decrease,
so an earlier count is an upper bound, and only the row with the largest bound is counted again. The
tree is rebuilt when many rows are inactive. The first bounds come in two stages.

Leaf bounds
-----------
If all rows of a leaf are within d of the center of its box, all their neighbors are within
``radius + d`` of it, by the triangle inequality. One query, with `RADIUS_MARGIN`, bounds the whole
leaf. Leaves go on to the second stage in descending order of that bound, and only while it could
exceed the best count. In few dimensions, most never do; in many, this stage is skipped.

Row bounds
----------
Each row is centered, clipped to a cube, and rounded to integer multiples q of a step h. Clipping
never increases a distance, and rounding changes a difference by at most h in each of p columns, so
neighbors satisfy::

    |q - q'|**2 <= T = (radius / h + sqrt(p) + 1)**2

where the 1 covers floating-point rounding. Expanded, with each half rounded down, this implies::

    q @ q' - |q'|**2 // 2 > |q|**2 // 2 - T // 2 - 1

which is evaluated exactly, on int16 values with int32 sums. The cube keeps ``|q|**2`` within
`MAX_SQUARED_NORM`, so nothing overflows, and it is sized by a quantile, so an outlier does not make
h coarse. Each pair of leaves is visited once, and a match counts for both of its rows.
"""
