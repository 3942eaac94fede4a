"""Greedy facility location: the BUILD step of k-medoids (Kaufman and Rousseeuw, 1990).

The objective is the sum of the distances from all rows to their nearest selected row. The first
selected row is the medoid. Each later one has the largest *gain*::

    gain(j) = sum(max(nearest[i] - distance(i, j), 0) for i in rows)

=============  ==================================================================================
`selector`     The growing selection, and the exact gains
`medoid`       The row with the smallest sum of distances
`lazy_search`  The maximum of an expensive function, given upper bounds, with the tie rule
`gain_bounds`  Fast upper bounds on gains from sketches, for the metrics that come from a norm
=============  ==================================================================================

Only exact float64 distances decide, one column of the distance matrix at a time. No bound needs the
triangle inequality, so any non-negative dissimilarity is valid.

Stale gains
-----------
`nearest` only decreases, so an earlier gain is an upper bound on the current one (Minoux, 1978).
The terms are always summed in the same order and rounding is monotonic, so this needs no margin.

Sketch bounds
-------------
Let c be the norm of the difference of two rows, and ``f(c)`` their distance. f is linear for the
Euclidean and Manhattan metrics, and convex for the angle. For a row whose
nearest selected row is at norm r, convexity gives ``f(r) - f(c) <= slope * (r - c)``, where `slope`
is that of f at r. The sketch gives a lower bound on c, so::

    gain(j) <= sum(slope[i] * max(r[i] - lower_bound(i, j), 0) for i in rows)

The kernel sums blocks of `ROWS_PER_SUM` float32 terms, with a relative error below 1e-5. Raising r
and lowering c by the fraction `GAIN_MARGIN` adds ``GAIN_MARGIN * slope * (r + c)`` to a term, which
covers that error and the error of the finite-difference slope. The terms of a few extreme rows are
computed exactly. Any other row whose r is outside the safe range of float32 contributes its whole
distance ``f(r)`` to each bound.

With r measured to a reference row, and without the ``max``, the same sum bounds how much smaller a
candidate's sum of distances is than that of the reference row. This finds the medoid.

Tangent planes
--------------
The sum S of the Euclidean distances from a point to all rows is convex, so for any row m::

    S(x) >= S(m) + gradient(m) @ (x - m)

One pass over the data bounds all rows this way. In few dimensions, some dozen planes exclude all
but the most central rows. The terms are at most ``S(m)`` and ``n * |x - m|``, and the bound is
lowered by `TANGENT_MARGIN` times their sum.
"""
