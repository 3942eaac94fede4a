"""Piecewise interpolation of each row of a matrix, for `resample` and `continuum_removal`.

`piecewise` allocates the buffers and calls `kernels`. The interpolant is linear, or the cubic
spline of Forsythe, Malcolm and Moler (Computer Methods for Mathematical Computations, 1977), whose
third derivative at each end equals that of the cubic through the four outermost knots.

The knots of a convex hull differ from row to row, so SciPy would need one call per row.
"""
