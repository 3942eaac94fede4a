"""Running a sampler on subsets of the rows, in a space that is fitted once on all of them."""

from typing import Any, NamedTuple

import numpy as np

from .._base.array_types import Float64Array, Int64Array, is_memory_mapped
from .._base.exceptions import InputError, Option, Row
from .._base.results import DuplexSelection, MaxMinSelection
from .._base.validation import check_choice
from .._inputs.conversion import convert_matrix
from .._inputs.distance_options import DistanceOptions
from .._inputs.row_index_map import IS_SUBSET_SELECTION, RowIndexMap, translate_error_rows
from .._linalg.feature_space import FeatureSpace
from .registry import PCA_PARAMETERS, SAMPLERS, SamplerSpec


class SubsetSelection(NamedTuple):
    """A selection within one subset, in internal indices."""

    model: Int64Array
    #: As in `MaxMinSelection`, or NaN.
    distances: Float64Array
    #: The validation rows of `duplex`. Empty for the other samplers.
    validation: Int64Array


class SubsetSampler:
    """A sampler with its arguments, prepared to run on any subset of the included rows.

    If the arguments define a transformation (PCA, scaling or whitening), it is applied to all rows
    here, and the sampler gets the transformed rows and no such arguments.

    Parameters
    ----------
    spec
        A sampler that accepts a count.
    X, exclude, workers, options
        Its arguments. `options` holds only names that it accepts.

    Attributes
    ----------
    rows
        The included rows of `X`.
    feature_space
        The fitted space, or None if the sampler gets `X` as it is.
    init_indices
        The internal indices of `init`.
    group_codes
        The number of each internal row's group, or None.
    scalar_arguments
        The scalar options, for `Selection.parameters`.
    """

    def __init__(
        self, spec: SamplerSpec, X: Any, exclude: Any, workers: int | None, options: dict[str, Any]
    ) -> None:
        self._spec = spec
        self._arguments: dict[str, Any] = {"cells": False} | options
        self._arguments |= {"workers": workers, "progress": False}
        self.scalar_arguments = {
            name: np.asarray(value).item() for name, value in options.items() if np.isscalar(value)
        }
        self.feature_space: FeatureSpace | None = None
        self.rows: RowIndexMap
        if "pc" in spec.parameters:
            self._fit_space(X, exclude)
        else:
            matrix = convert_matrix("X", X)
            self.rows = RowIndexMap(len(matrix.values), exclude, matrix.row_labels)
            self._values = matrix.values

        self.init_indices = np.empty(0, np.int64)
        if not isinstance(options.get("init"), str):
            init = self._arguments.pop("init", None)
            self.init_indices = self.rows.to_internal_indices("init", init)

        self._per_row_arguments = {}
        self.group_codes = None
        if (group := self._arguments.pop("group", None)) is not None:
            self.group_codes = self.rows.encode_labels("group", group).codes
            self._per_row_arguments["group"] = self.rows.expand_to_input_rows(self.group_codes, -1)
        if (y := self._arguments.pop("y", None)) is not None:
            self._per_row_arguments["y"] = self._convert_y(y)

    def select_rows(self, subset: Int64Array, count: int, **options: Any) -> SubsetSelection:
        """Select `count` of the ascending internal rows `subset`, with further sampler `options`.

        Where `count` is outside the sampler's range, 1 gives the medoid and the size of `subset`
        gives all of its rows. `duplex` gets a smaller validation set if `count` is above half.
        """
        no_rows = subset[:0]
        can_order_all_rows = self._spec.can_select_all_rows and self.group_codes is None
        is_whole_subset = count == len(subset) and (count == 1 or not can_order_all_rows)
        init_indices = self.init_indices[np.isin(self.init_indices, subset)]
        if count == 0 and len(init_indices):
            row = self.rows.get_row(init_indices[0])
            raise InputError(t"{Option('init')} contains {row}, but its count is 0.")
        if count == 0 or is_whole_subset:
            return SubsetSelection(subset[:count], np.full(count, np.nan), no_rows)

        arguments, input_indices = self._get_subset_arguments(subset, init_indices)
        if 2 * count > len(subset):
            arguments["test_size"] = len(subset) - count
        spec = self._spec
        if count < (spec.min_count or 1) and arguments.get("existing") is None:
            spec = SAMPLERS["voronoi_fps"]
            arguments.setdefault("init", "medoid")
        with (
            translate_error_rows(lambda index: Row(int(input_indices[index]))),
            IS_SUBSET_SELECTION.set(True),
        ):
            result = spec.load_function()(k=count, **spec.filter_arguments(**arguments | options))

        model = self.rows.included_indices.searchsorted(input_indices[result.model])
        distances = np.full(len(model), np.nan)
        if isinstance(result, MaxMinSelection):
            distances = result.distances
        validation = no_rows
        if isinstance(result, DuplexSelection):
            validation = self.rows.included_indices.searchsorted(input_indices[result.test])
        return SubsetSelection(model, distances, validation)

    def _fit_space(self, X: Any, exclude: Any) -> None:
        """Set `rows` and `_values`, and move the transformation from the arguments to the data."""
        spec = self._spec
        defaults: dict[str, Any] = {
            "metric": spec.default_metric or "euclid",
            "pc": spec.default_pc,
        }
        passed_arguments = {
            name: self._arguments.pop(name)
            for name in ("metric", *PCA_PARAMETERS)
            if name in self._arguments
        }
        options = DistanceOptions(**defaults | passed_arguments)
        if spec.metric_names is not None:
            check_choice("metric", options.metric, spec.metric_names)
        samples = options.validate_samples(X, exclude, self._arguments.get("existing"))
        self.rows = samples
        self.scalar_arguments |= spec.filter_arguments(**options.get_arguments())
        self._values = samples.values
        self._arguments["existing"] = samples.existing_values
        self._arguments["metric"] = "euclid" if options.metric == "mahal" else options.metric
        self._arguments["pc"] = None
        if options.pc is None and not options.scale and options.metric != "mahal":
            return

        if spec.default_metric is None and options.pc is not None:
            self.feature_space = options.fit_whitened_space(samples)
        else:
            self.feature_space = options.fit_feature_space(samples)
        points = self.feature_space.scores
        if points is None:
            matrix = self.feature_space.matrix
            matrix.check_in_memory("Scaling for a selection per class", t"pass {Option('pc')}")
            points = matrix.to_numpy()
        self._values = samples.expand_to_input_rows(points, np.nan)
        if samples.existing_values is not None:
            self._arguments["existing"] = points[samples.row_count :]

    def _convert_y(self, y: Any) -> Any:
        """Convert `y` to an array that can be indexed by input row. The sampler validates it."""
        values = np.asanyarray(self.rows.check_row_order("y", y))
        if values.shape[:1] != (self.rows.input_row_count,):
            raise InputError(
                t"{Option('y')} has shape {values.shape}; pass one row per sample "
                t"({self.rows.input_row_count})."
            )
        return values

    def _get_subset_arguments(
        self, subset: Int64Array, init_indices: Int64Array
    ) -> tuple[dict[str, Any], Int64Array]:
        """Return the sampler's arguments for `subset`, and the input index of each row of its X."""
        arguments = dict(self._arguments)
        input_indices = self.rows.included_indices[subset]
        is_in_memory = isinstance(self._values, np.ndarray) and not is_memory_mapped(self._values)
        if is_in_memory and arguments.get("metric") != "precomputed":
            arguments["X"] = self._values[input_indices]
        else:
            arguments["X"] = self._values
            arguments["exclude"] = np.ones(self.rows.input_row_count, bool)
            arguments["exclude"][input_indices] = False
            input_indices = np.arange(self.rows.input_row_count)
        for name, values in self._per_row_arguments.items():
            arguments[name] = values[input_indices]
        if len(init_indices):
            arguments["init"] = input_indices.searchsorted(self.rows.included_indices[init_indices])
        return arguments, input_indices
