"""Gaussian elimination with complete pivoting, which is the spectral subtraction of `honigs`.

`complete_pivoting.iter_pivots` factorizes one working copy of the matrix in place, as an LU
factorization does. The pivot column of step s is swapped into column s, where each row then stores
its multiplier. The columns from the current step on are the *active* columns. A pivot row stays
where it is, and is not updated again.

Deferred updates
----------------
These apply to a matrix that exceeds the processor's cache.

Step s subtracts ``multiplier * pivot_row`` from a row. No element of the pivot row exceeds the
pivot in magnitude, so the row's largest magnitude grows by at most ``|multiplier * pivot|``.
Rounding is monotonic, so this holds in floating point without a margin. A multiplier needs only one
element of the row. The rest of the row is updated only when its bound reaches the largest exact
value found so far, and then all of its pending steps are applied in one pass over memory. Each
element undergoes the operations of plain elimination in the same order, so the result is identical.

Rounding noise
--------------
The rounding error of an element is proportional to its *magnitude*: the largest absolute value that
went into it. Subtracting ``l * u[j]``, where ``l = x[c] / u[c]``, raises the magnitude of ``x[j]``
to at least ``|l| * magnitude(u[j])`` and ``magnitude(x[c]) * |u[j] / u[c]|``. An error that a
step leaves behind is also taken to be no larger than the step's result, so a value that cancels
exactly, such as a fill value in two rows, leaves no noise. A column's magnitude follows the same
recurrence from its largest input value.

After t steps, an element is noise if it is at most ``(t + 1) * eps`` times a multiple of its
column's magnitude, which also covers errors that are already in the input, such as those from
centering. That test alone would discard real data beside one huge row, so an element whose own
magnitude is far smaller is tested against its own. When the largest element is noise, all noise is
set to zero and the search continues, because rows or columns in smaller units may hold information.
"""
