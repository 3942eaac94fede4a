"""Seeded combinations of a sampler, its options, its data and the container of those data."""

import uuid
from dataclasses import dataclass, field
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist

import prospect_sampling as ps
from prospect_sampling._samplers.registry import SAMPLERS

from ..data_generators import DISTANCE_DATA_GENERATORS, make_dataset

FINGERPRINT_METRICS = ("tanimoto", "bit_tanimoto", "dice")
STREAMING_METRICS = ("euclid", "manhattan", "angle", "cosine")
#: The most rows for which a reference computes the full distance matrix.
MAX_MATRIX_ROWS = 3000
COLUMN_COUNTS = (1, 2, 3, 6, 7, 15, 16, 17, 47, 48, 70, 161, 300)
#: The kinds of data whose rank, and so whose PCA and whitening, do not depend on rounding.
WELL_CONDITIONED_KINDS = ("normal", "spectra", "ties", "duplicates", "offset", "tiny", "float32")
#: Containers that give the kernels C-ordered float64, and so need no further compiled signatures.
FLOAT64_CONTAINERS = ("array", "frame", "memory map", "sparse", "dask")
CONTAINERS = (*FLOAT64_CONTAINERS, "fortran", "narrow dtype")


def compute_chebyshev_distances(rows, row):
    return abs(rows - row).max(axis=1)


METRICS = (
    *STREAMING_METRICS,
    *FINGERPRINT_METRICS,
    *["euclid", "mahal"] * 2,
    "precomputed",
    compute_chebyshev_distances,
)


@dataclass
class Combination:
    """One call. If `classes` is set, it is made through `select_per_class`."""

    sampler: str
    kind: str
    X: np.ndarray
    arguments: dict[str, Any] = field(default_factory=dict)
    classes: np.ndarray | None = None
    container: str = "array"
    workers: int = 1

    def __str__(self):
        arguments = {name: np.shape(value) or value for name, value in self.arguments.items()}
        return (
            f"{self.sampler} on {self.kind} {self.X.shape} as {self.container}, "
            f"workers={self.workers}, {arguments}"
        )

    @property
    def included_indices(self):
        return np.delete(np.arange(len(self.X)), self.arguments.get("exclude", []))

    def run_sampler(self, X, workers):
        arguments = self.arguments | {"workers": workers}
        if self.classes is not None:
            return ps.select_per_class(X, classes=self.classes, method=self.sampler, **arguments)
        return getattr(ps, self.sampler)(X, **arguments)

    def convert_to_container(self, directory):
        X = self.X
        match self.container:
            case "frame":
                return pd.DataFrame(X, index=np.arange(len(X))[::-1] + 10)
            case "memory map":
                path = directory / f"{uuid.uuid4()}.npy"  # An earlier file may still be mapped.
                np.save(path, X)
                return np.load(path, mmap_mode="r")
            case "sparse":
                return sparse.csr_array(X)
            case "dask":
                return da.from_array(X, chunks=(len(X) // 3 - 1, max(X.shape[1] // 2, 1)))
            case "fortran":
                return np.asfortranarray(X)
            case "narrow dtype" if X.dtype == float:
                for dtype in (np.int16, np.float32):
                    with np.errstate(all="ignore"):
                        narrow = X.astype(dtype)
                    if np.array_equal(narrow, X, equal_nan=True):
                        return narrow
        return X


def draw_combination(sampler, seed, row_counts=(40, 250), containers=CONTAINERS, max_count=60):
    """Draw a valid call of `sampler`, with a row count in the range `row_counts`."""
    rng = np.random.default_rng([seed, *sampler.encode()])
    parameters = SAMPLERS[sampler].parameters
    row_count = int(rng.integers(*row_counts))
    existing_count = 0
    if "existing" in parameters and rng.random() < 0.35:
        existing_count = _choose_value(rng, [1, 5, row_count // 2])

    arguments = _draw_space_arguments(rng, sampler)
    if arguments.get("metric") == "precomputed" and row_count > MAX_MATRIX_ROWS:
        arguments["metric"] = "euclid"
    if arguments.get("metric") == "precomputed":
        existing_count = 0
    kind, data = _draw_data(rng, arguments, row_count + existing_count, seed)
    if existing_count:
        arguments["existing"] = data[row_count:]
    combination = Combination(sampler, kind, data[:row_count].copy(), arguments)

    if rng.random() < 0.4:
        arguments["exclude"] = rng.choice(row_count, row_count // 5, replace=False)
        if data.dtype == float and rng.random() < 0.5:
            combination.X[arguments["exclude"]] = np.nan
    _draw_row_arguments(rng, combination, max_count)
    _draw_sampler_arguments(rng, combination)
    combination.container = _choose_value(rng, _filter_containers(combination, containers))
    combination.workers = _choose_value(rng, [1, 2, 5])
    return combination


def _choose_value(rng, values):
    return values[rng.integers(len(values))]


def _draw_space_arguments(rng, sampler):
    spec = SAMPLERS[sampler]
    arguments = {}
    if "metric" in spec.parameters:
        arguments["metric"] = _choose_value(rng, spec.metric_names or METRICS)
    if "pc" not in spec.parameters:
        return arguments
    if arguments.get("metric") in (*FINGERPRINT_METRICS, "precomputed"):
        return arguments
    requires_pc = sampler in ("puchwein", "shenk_west")
    arguments["pc"] = None
    if requires_pc or rng.random() < 0.4:
        arguments["pc"] = _choose_value(rng, [1, 2, 4, 0.9, "auto"])
    arguments["center"] = bool(rng.random() < 0.8)
    arguments["scale"] = bool(rng.random() < 0.25)
    return arguments


def _draw_data(rng, arguments, row_count, seed):
    """Draw the kind of data and the data, and limit `arguments["pc"]` to their rank."""
    metric = arguments.get("metric")
    pc = arguments.get("pc")
    column_count = _choose_value(rng, COLUMN_COUNTS)
    if metric in FINGERPRINT_METRICS:
        bits = rng.random((row_count, column_count)) < _choose_value(rng, [0.02, 0.3])
        return "bits", np.packbits(bits, axis=1) if metric == "bit_tanimoto" else bits

    is_fitted = pc is not None or metric == "mahal" or arguments.get("scale")
    kind = _choose_value(
        rng, WELL_CONDITIONED_KINDS if is_fitted else list(DISTANCE_DATA_GENERATORS)
    )
    if is_fitted and kind == "offset":
        arguments["center"] = True
    if metric == "mahal" and pc is None:
        column_count = min(column_count, row_count // 12)
    if isinstance(pc, int):
        arguments["pc"] = min(pc, column_count, row_count // 16)
    X = make_dataset(kind, row_count, column_count, seed).astype(float)
    if metric in ("angle", "cosine") and kind == "ties":
        X += 1  # A row of zeros has no direction.
    if kind in ("spectra", "float32") and column_count > 15 and rng.random() < 0.5:
        kind = "preprocessed"
        X = ps.preprocessing.standard_normal_variate(ps.preprocessing.savitzky_golay(X, 1, 2, 5))
        if metric == "mahal":
            arguments["pc"] = arguments["pc"] or 3
    if metric == "precomputed":
        X = cdist(X, X, "chebyshev")
    return kind, X


def _draw_row_arguments(rng, combination, max_count):
    """Draw `group`, `classes`, `k` and `init`."""
    spec = SAMPLERS[combination.sampler]
    arguments = combination.arguments
    included_indices = combination.included_indices
    row_count, column_count = combination.X.shape
    if not spec.accepts_count:
        return
    labels = np.arange(row_count)
    if "group" in spec.parameters and rng.random() < 0.4:
        labels = arguments["group"] = rng.integers(row_count // 2, size=row_count)

    def draw_count(rows, minimum):
        size = len(rows)
        maximum = {
            "duplex": size // 2,
            "honigs": min(size, column_count, 3),
            "naes": min(size // 8, 20, len(np.unique(combination.X[rows, 0]))),
        }.get(combination.sampler, size - 1)
        return int(rng.integers(minimum, max(min(maximum, max_count), minimum) + 1))

    if rng.random() < 0.35:
        combination.classes = rng.integers(3, size=row_count)[labels]
        classes = combination.classes[included_indices]
        arguments["k"] = {
            label: draw_count(included_indices[classes == label], 1) for label in range(3)
        }
        init_size = min(arguments["k"].values())
    else:
        init_size = arguments["k"] = draw_count(included_indices, spec.min_count or 1)
    if "init" in spec.parameters and rng.random() < 0.4:
        init_size = min(init_size, _choose_value(rng, [1, 2, 5, max_count]))
        arguments["init"] = rng.choice(included_indices, init_size, replace=False)


def _draw_sampler_arguments(rng, combination):
    """Draw the arguments that only one or two samplers have."""
    arguments = combination.arguments
    row_count = len(combination.X)
    is_per_class = combination.classes is not None
    match combination.sampler:
        case "voronoi_fps" if not is_per_class:
            arguments["cells"] = bool(rng.random() < 0.7)
            if "init" not in arguments and row_count <= MAX_MATRIX_ROWS and rng.random() < 0.4:
                arguments["init"] = "medoid"
            if rng.random() < 0.3:
                arguments |= {"min_distance": rng.uniform(0.1, 0.9), "relative": True}
        case "duplex" if not is_per_class and rng.random() < 0.5:
            arguments["test_size"] = int(rng.integers(1, arguments["k"] + 1))
        case "spxy":
            arguments["y"] = rng.integers(5, size=(row_count, _choose_value(rng, [1, 3]))).astype(
                float
            )
        case "naes":
            arguments |= {"seed": int(rng.integers(1000)), "iter_max": 50}
            if not is_per_class:
                arguments["method"] = int(rng.integers(3))
        case "random_sample":
            arguments["seed"] = int(rng.integers(1000))
        case "shenk_west":
            arguments |= {"d_min": rng.uniform(0.02, 1), "rm_outlier": bool(rng.random() < 0.5)}
        case "puchwein":
            arguments |= {"k": rng.uniform(0.05, 0.5), "min_sel": int(rng.integers(2, 8))}


def _filter_containers(combination, containers):
    """Omit the containers that the call rejects."""
    arguments = combination.arguments
    can_stream = arguments.get("pc") is not None or (
        combination.sampler in ("ken_stone", "duplex", "voronoi_fps")
        and arguments["metric"] in STREAMING_METRICS
        and combination.classes is None
    )
    rejected = set() if can_stream else {"dask"}
    if arguments.get("metric") in ("bit_tanimoto", "precomputed"):
        rejected.add("sparse")
    return [container for container in containers if container not in rejected]
