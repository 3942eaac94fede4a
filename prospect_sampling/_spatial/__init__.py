"""Structures that bound distances, so that algorithms can skip exact evaluations.

A *sketch* is a short, low-precision summary of a row. Two sketches give a rigorous lower and upper
bound on the distance between their rows. Kernels bound a *tile* of four rows against a *panel*: a
transposed group of sketches that fills two SIMD registers. The margins are derived in
``docs/architecture.md``.

=====================  ========================================================================
`sketcher`             What all sketches share: the layout, the center and scale, and panels
`euclidean_sketch`     int16 coordinates in a few directions, and the norm of the residual
`projection_basis`     Choosing those directions
`manhattan_sketch`     float32 sums over segments of adjacent columns
`fingerprint_sketch`   All bits of a fingerprint, for Tanimoto distances in float32
`kdtree`               Bounding boxes, for few columns
=====================  ========================================================================
"""
