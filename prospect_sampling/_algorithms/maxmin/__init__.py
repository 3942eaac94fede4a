"""Max-min selection: repeatedly add the row that is farthest from its nearest selected row.

A selected row is called a *center*. All selectors give the same result, and differ only in how they
find the farthest row. `dispatch` chooses one::

    MaxMinSelector                  resumable; adds groups; runs in round-robin order    selector
    ├── BruteForceSelector          few rows: a matrix of all distances                  brute_force
    ├── KDTreeSelector              few columns: prunes leaves by bounding boxes         kdtree
    ├── BatchedSelector             lazy updates, sketch bounds, few passes              batched
    │   └── LeafBatchedSelector     7 to 15 columns: passes prune by boxes              leaf_batched
    └── TriangleInequalitySelector  user-defined metrics                         triangle_inequality

The loop that selects rows is written once, in `selector_kernels.run_turns`. Each selector supplies
a state with two methods, `find_farthest_row` and `add_center`.

The farthest pair, with which Kennard-Stone and DUPLEX start, is in `farthest_pair` and its
siblings. ``docs/architecture.md`` follows one call through this package.
"""
