"""Exact nearest-neighbor queries in a k-d tree, for the outlier scores.

`search` builds the tree and divides the queries among threads. `kernels` answers each query by a
depth-first traversal that visits the nearer child first, and skips every node whose bounding box
is farther than the best row so far.
"""
