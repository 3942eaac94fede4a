"""Matching a sampler's result with the matrix and the options that it came from."""

from typing import Any

from .._base.exceptions import InputError, Option
from .._base.results import CALLABLE_METRIC, Selection
from .._inputs.distance_options import DistanceOptions, get_default_metric
from .._inputs.sample_set import SampleSet


def convert_result_input(result: Selection, X: Any, existing: Any = None) -> SampleSet:
    """Convert all rows of `X` without reading their values, and check that `result` has as many."""
    is_distance_matrix = result.parameters.get("metric") == "precomputed"
    samples = SampleSet(
        X, None, existing, is_distance_matrix=is_distance_matrix, check_values=False
    )
    if samples.input_row_count != result.n_samples:
        raise InputError(
            t"X has {samples.input_row_count} rows, but this selection was made from "
            t"{result.n_samples} rows; pass the same X."
        )
    return samples


def get_result_options(result: Selection) -> DistanceOptions:
    """Return the options of the space that `result` was selected in.

    A sampler without `metric` uses whitened scores if it has a PCA, and otherwise the columns. A
    result pickled by version 0.1 has no parameters, and is treated in the same way.
    """
    pc = None if result.pc is None else result.pc.shape[1]
    metric = result.parameters.get("metric", get_default_metric(pc))
    if metric == CALLABLE_METRIC:
        raise InputError(
            t"This selection used a function as its metric, which results do not store; pass it "
            t"as {Option('metric')}, with the selection's {Option('pc')} and {Option('scale')}."
        )
    center = result.parameters.get("center", True)
    return DistanceOptions(metric, pc, center, result.parameters.get("scale", False))
