"""Checks before and after a selection.

`outliers` scores each row against a principal component model. `coverage` measures how well one
selection represents the data, and `size_curve` repeats that for several sizes. Both use the
`CoverageEvaluator` of `evaluator`, which also draws the random baseline. `result_inputs` recovers
the space of a sampler's result.
"""

# Pickles written by version 0.1 name these two classes in this module.
lazy from .coverage import Coverage as Coverage
lazy from .size_curve import SizeCurve as SizeCurve
