"""Metric spaces: the rows of a matrix with a distance, and bounds on that distance.

Algorithms work on *reduced distances* (`rdist`), which increase with the distance.
`MetricSpace.rdist_to_dist` converts them for the result. ::

    MetricSpace                     exact distances from one row to others              base
    ├── SketchedSpace               adds sketches, whose bounds kernels can evaluate    sketched
    │   ├── NormedSpace             Euclidean, Manhattan, angular and cosine            normed
    │   ├── FingerprintSpace        Tanimoto and Dice, on packed bits                   fingerprints
    │   └── SpxySpace               a sum of two Euclidean distances                    spxy
    └── UserDefinedSpace            a function or a matrix; no bounds are known         user_defined

`registry` lists the metric names. It imports neither numba nor NumPy, and nor does this module.
"""
