"""The arguments that define the distance between two rows, and the spaces that they give."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.array_types import Float64Array, Int64Array
from .._base.exceptions import InputError, Option
from .._base.results import CALLABLE_METRIC
from .._base.validation import ComponentCount, check_bool, check_choice, check_pc
from .._blocks.sparse_matrix import SparseRowReader
from .._distances import normed
from .._distances.base import MetricSpace
from .._distances.registry import METRIC_NAMES, METRICS, MetricName
from .._linalg.feature_space import FeatureSpace, fit_mahalanobis_space, fit_space
from .row_index_map import translate_error_rows
from .sample_set import SampleSet
lazy from .._distances import fingerprints
lazy from .._distances.bit_packing import pack_fingerprints
lazy from .._distances.user_defined import CallableMetricSpace, PrecomputedMetricSpace

type MetricLike = MetricName | Callable[[Float64Array, Float64Array], Any]

#: A row whose squared norm is below this has no direction: its normalization would be inexact.
MIN_SQUARED_NORM = 1e-290

#: For metric names of other libraries, the metric that selects the same rows.
_METRIC_SYNONYMS = {
    "euclidean": "euclid",
    "sqeuclidean": "euclid",
    "l2": "euclid",
    "mahalanobis": "mahal",
    "cityblock": "manhattan",
    "l1": "manhattan",
    "taxicab": "manhattan",
    "jaccard": "tanimoto",
    "sam": "angle",
    "angular": "angle",
}

#: SciPy's other metrics that satisfy the triangle inequality, which a function can supply.
_SCIPY_METRICS = ("canberra", "chebyshev", "hamming", "jensenshannon", "minkowski")


@dataclass(frozen=True)
class DistanceOptions:
    """The arguments `metric`, `pc`, `center` and `scale`, validated on construction.

    ``pc="auto"`` becomes None for the metrics that use `X` as it is.
    """

    metric: MetricLike = "euclid"
    pc: ComponentCount | None = None
    center: bool = True
    scale: bool = False

    def __post_init__(self) -> None:
        _check_metric(self.metric)
        pc = None if self.pc is None else check_pc(self.pc)
        center = check_bool("center", self.center)
        scale = check_bool("scale", self.scale)
        if self.input_kind != "features":
            if pc not in (None, "auto") or scale:
                raise InputError(
                    t"{Option('metric', self.metric)} uses X as it is, so it does not accept "
                    t"{Option('pc')} or {Option('scale')}."
                )
            pc = None
        vars(self).update(pc=pc, center=center, scale=scale)  # The class is frozen.

    @property
    def input_kind(self) -> str:
        """What `X` holds, as in `MetricSpec.input_kind`."""
        return "features" if callable(self.metric) else METRICS[self.metric].input_kind

    @property
    def is_fingerprint_metric(self) -> bool:
        """Whether the rows are bit vectors, which are packed instead of converted to float64."""
        return self.input_kind in ("bits", "packed_bits")

    def validate_samples(self, X: Any, exclude: Any = None, existing: Any = None) -> SampleSet:
        """Validate the data as the metric requires."""
        return SampleSet(
            X,
            exclude,
            existing,
            is_distance_matrix=self.input_kind == "distances",
            check_values=not self.is_fingerprint_metric,
        )

    def fit_feature_space(self, samples: SampleSet) -> FeatureSpace:
        """Fit the space in which the metric is computed."""
        if self.input_kind != "features":
            return FeatureSpace(samples.matrix)
        with translate_error_rows(samples.get_row):
            if self.metric == "mahal":
                return fit_mahalanobis_space(
                    samples.matrix, self.pc, center=self.center, scale=self.scale
                )
            return fit_space(
                samples.matrix, self.pc, whiten=False, center=self.center, scale=self.scale
            )

    def fit_whitened_space(self, samples: SampleSet) -> FeatureSpace:
        """Fit the scores divided by their standard deviations. `pc` is required."""
        pc = check_pc(self.pc)
        with translate_error_rows(samples.get_row):
            return fit_space(samples.matrix, pc, whiten=True, center=self.center, scale=self.scale)

    def build_metric_space(self, samples: SampleSet) -> tuple[FeatureSpace, MetricSpace]:
        """Fit the feature space, and build the metric space on it."""
        feature_space = self.fit_feature_space(samples)
        return feature_space, self._create_metric_space(samples, feature_space)

    def get_pca_arguments(self) -> dict[str, Any]:
        """Return `pc`, `center` and `scale` for `Selection.parameters`."""
        return {"pc": self.pc, "center": self.center, "scale": self.scale}

    def get_arguments(self) -> dict[str, Any]:
        """Return all four arguments for `Selection.parameters`."""
        metric = CALLABLE_METRIC if callable(self.metric) else str(self.metric)
        return {"metric": metric} | self.get_pca_arguments()

    def _create_metric_space(self, samples: SampleSet, feature_space: FeatureSpace) -> MetricSpace:
        if callable(self.metric):
            feature_space.matrix.check_random_access(
                t"A function as {Option('metric')}", t"pass {Option('pc')} or a named metric"
            )
            return CallableMetricSpace(feature_space, self.metric)
        if self.input_kind == "distances":
            return PrecomputedMetricSpace(samples.matrix)
        class_name = METRICS[self.metric].class_name
        if self.is_fingerprint_metric:
            return getattr(fingerprints, class_name)(self._pack_fingerprints(samples))
        space_class = getattr(normed, class_name)
        if issubclass(space_class, normed.AngularSpace):
            self._check_nonzero_rows(samples, feature_space)
        return space_class(feature_space)

    def _pack_fingerprints(self, samples: SampleSet) -> Int64Array:
        """Validate the rows as fingerprints, and pack them into words, by internal index."""
        is_packed = self.input_kind == "packed_bits"
        words = []
        for (values, row_indices), name in zip(samples.sources, ("X", "existing"), strict=False):
            if isinstance(values, SparseRowReader):
                values = values.csr
            elif not isinstance(values, np.ndarray):
                samples.matrix.check_random_access(
                    t"{Option('metric', self.metric)}", t"use {Option('metric', 'manhattan')}"
                )
                values = np.asarray(values)
            words.append(pack_fingerprints(values, row_indices, is_packed=is_packed, source=name))
        return words[0] if len(words) == 1 else np.concatenate(words)

    def _check_nonzero_rows(self, samples: SampleSet, feature_space: FeatureSpace) -> None:
        origin = np.zeros(feature_space.matrix.column_count)
        squared_norms = normed.EuclideanSpace(feature_space).compute_rdist_to_point(origin)
        if squared_norms.min() < MIN_SQUARED_NORM:
            row = samples.get_row(int(squared_norms.argmin()))
            raise InputError(
                t"{Option('metric', self.metric)} requires a direction, but {row} is all zeros. "
                t"Remove it, or omit it with {Option('exclude')}."
            )


def get_default_metric(pc: ComponentCount | None) -> MetricName:
    """Return the default metric of the diagnostics and the splitters, which suits whole spectra."""
    return "euclid" if pc is None else "mahal"


def _check_metric(metric: Any) -> None:
    """Validate `metric`. For a name from another library, the error suggests the equivalent."""
    if callable(metric):
        return
    if isinstance(metric, str) and metric not in METRICS:
        name = metric.lower()
        problem = t"{Option('metric')} must be one of {', '.join(METRIC_NAMES)}; got {metric!r}."
        if name in _METRIC_SYNONYMS:
            raise InputError(t"{problem} Use {Option('metric', _METRIC_SYNONYMS[name])}.")
        if name in _SCIPY_METRICS:
            raise InputError(
                t"{problem} For SciPy's metric, pass the function lambda rows, row: "
                t'scipy.spatial.distance.cdist(rows, [row], "{name}")[:, 0].'
            )
        if name == "correlation":
            raise InputError(
                t"{problem} Use {Option('metric', 'cosine')} after "
                t"preprocessing.standard_normal_variate(X)."
            )
        if name == CALLABLE_METRIC:
            raise InputError(
                t"{problem} That value records that the selection used a function; pass the "
                t"function itself."
            )
    check_choice("metric", metric, METRIC_NAMES)
