"""Data and calls that the tests of the samplers and of their inputs share."""

import numpy as np

from prospect_sampling._samplers.registry import SAMPLERS

from ..data_generators import make_dataset


def make_column(*values):
    return np.array(values, float)[:, None]


FIVE_POINTS = make_column(0, 1, 3, 7, 15)
SMALL_SPECTRA = make_dataset("spectra", 40, 6)
SPECTRA = make_dataset("spectra", 160, 20)


def run_sampler(name, X, /, **arguments):
    """Call a registered sampler on `X`, with valid values for its required arguments."""
    spec = SAMPLERS[name]
    defaults = {"X": X, "seed": 1}
    if spec.accepts_count:
        defaults["k"] = 4
    if spec.requires_y and "y" not in arguments:
        defaults["y"] = np.sin(np.arange(np.shape(X)[0]))
    return spec.load_function()(**spec.filter_arguments(**defaults) | arguments)


def get_sampler_names(*parameters):
    """Return the names of the samplers that accept all of `parameters`."""
    return [name for name, spec in SAMPLERS.items() if set(parameters) <= set(spec.parameters)]


def replace_elements(value):
    """Return `SMALL_SPECTRA` with `value` at (7, 2) and (9, 0)."""
    X = SMALL_SPECTRA.copy()
    X[7, 2] = value
    X[9, 0] = value
    return X
