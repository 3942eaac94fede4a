"""Correlation of each row of a matrix with a filter, for the smoothing and derivative functions.

`valid_mode` allocates the output and calls `kernels`. `scipy.ndimage.correlate1d` has this
operation, but is not vectorized and takes several times as long.
"""
