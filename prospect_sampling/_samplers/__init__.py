"""The public samplers: one module each, and the `registry` that lists them.

A sampler holds no numerical code. It validates its arguments through `_inputs`, runs an algorithm
from `_algorithms` on internal indices, and builds its result. `per_class` runs any of them within
classes: `allocation` divides the count, and `subset_sampler` runs the sampler on each class in one
shared space. `duplex_folds` serves the scikit-learn splitters.

This file imports nothing, so that the registry loads without NumPy.
"""
