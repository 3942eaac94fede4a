"""Hartigan and Wong's k-means (Applied Statistics 28, 1979, algorithm AS 136), as R runs it.

Removing a row at squared distance d from a cluster of size m lowers the within-cluster sum of
squares by ``d * m / (m - 1)``, and inserting it raises that sum by ``d * m / (m + 1)``. The
*optimal-transfer* stage offers each row to every cluster in the live set, and the *quick-transfer*
stage offers it only to its second-best cluster. `hartigan_wong` alternates the stages, and
`kernels` implements them. The sequence of transfers is the published one. Three techniques avoid
arithmetic that cannot change it.

Center bounds (initial assignment and optimal transfer)
-------------------------------------------------------
For a batch of rows, `center_bounds` gives float32 lower bounds L on the squared distances to the
centers as they were at the start of the batch. If center j has since moved by at most ``shift[j]``,
its insertion cost is below the best cost c so far only if::

    L <= (sqrt(c / insertion_factor[j]) + shift[j])**2

by the triangle inequality. The test runs in float32, with `FLOAT32_MARGIN` on both terms.

Shift bounds (quick transfer)
-----------------------------
Transferring a row at distance d moves a center by d over the cluster's new size. Each center
accumulates these lengths in `cumulative_shifts`. A row that was at distances d1 and d2 from its two
centers is now within ``d1 + shift1`` of the first and beyond ``d2 - shift2`` from the second, where
the shifts are the increases since then. If the removal gain at the upper bound is below the
insertion cost at the lower bound, the row is not read. Distances are padded by `FLOAT64_MARGIN`.
Rounding moves a center by up to ``3 * eps`` times its norm. A cumulative shift starts above that
norm and stays above it, so adding `SHIFT_ROUNDING` times itself at each transfer covers this.

Near ties
---------
R sums squared differences from the first column to the last, and on integer data its rounding
decides between costs that are mathematically equal. The vectorized sum has another order, but both
are within ``p * eps`` of the true value for p columns. A comparison whose sides differ by more than
`FLOAT64_MARGIN` therefore has the same outcome in either order. Any other comparison is repeated
with sequential sums.
"""
