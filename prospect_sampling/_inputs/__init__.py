"""The public boundary: from the user's arguments to validated data, and back to a result.

A sampler starts with ``options = DistanceOptions(metric, pc, center, scale)``, gets a `SampleSet`
from ``options.validate_samples(X, exclude, existing)``, runs an algorithm in the space that
`options` builds, and ends with ``samples.build_result(...)``.

There are two index spaces. An *input index* is a position in the user's `X`. An *internal index*
counts only the rows that are not excluded, followed by the `existing` samples. Every layer below
this package uses internal indices; `RowIndexMap` converts in both directions.

=====================  =========================================================================
`conversion`           Arrays, data frames and sparse matrices to a numeric matrix
`dask_frames`          A Dask DataFrame to a Dask array with a verified row order
`distance_matrix`      The input of ``metric="precomputed"``
`large_integers`       The search for integers that float64 would round
`alignment`            Checks that labeled arguments are in the order of `X`
`row_labels`           Group and class labels to integer codes
`row_index_map`        `exclude`, `init` and `group`; the index spaces; the result
`sample_set`           The validated data as a `BlockMatrix`
`targets`              The response `y`
`distance_options`     `metric`, `pc`, `center` and `scale`, and the spaces that they define
=====================  =========================================================================
"""
