"""Gaussian kernel density estimates, from which the diagnostics compute the msd.

`kde` fits a bandwidth and a density to each column of all rows, and compares the densities of a
selection with them. `kernels` evaluates densities on a regular grid. There the Gaussian follows a
recurrence of two multiplications per point, so no exponential is needed in the inner loop.
"""
