"""The named metrics. This module imports no numba, so the command line's help can read it."""

from dataclasses import dataclass
from typing import Literal

type MetricName = Literal[
    "mahal",
    "euclid",
    "manhattan",
    "angle",
    "cosine",
    "tanimoto",
    "dice",
    "bit_tanimoto",
    "precomputed",
]


@dataclass(frozen=True)
class MetricSpec:
    """What a metric takes as `X`, and the name of its `MetricSpace` subclass.

    ==============  ====================  ==========================================
    `input_kind`    Module of the class   Argument of its constructor
    ==============  ====================  ==========================================
    "features"      `normed`              A `FeatureSpace`
    "bits"          `fingerprints`        The result of `pack_fingerprints`
    "packed_bits"   `fingerprints`        The same, with ``is_packed=True``
    "distances"     `user_defined`        A square `BlockMatrix`
    ==============  ====================  ==========================================
    """

    input_kind: Literal["features", "bits", "packed_bits", "distances"]
    class_name: str


METRICS: dict[str, MetricSpec] = {
    "mahal": MetricSpec("features", "EuclideanSpace"),
    "euclid": MetricSpec("features", "EuclideanSpace"),
    "manhattan": MetricSpec("features", "ManhattanSpace"),
    "angle": MetricSpec("features", "AngularSpace"),
    "cosine": MetricSpec("features", "CosineSpace"),
    "tanimoto": MetricSpec("bits", "TanimotoSpace"),
    "dice": MetricSpec("bits", "DiceSpace"),
    "bit_tanimoto": MetricSpec("packed_bits", "TanimotoSpace"),
    "precomputed": MetricSpec("distances", "PrecomputedMetricSpace"),
}

METRIC_NAMES = tuple(METRICS)
