"""The table of cases: every call that is timed in one process, with its targets."""

from functools import partial

import numpy as np
lazy import dask.array
lazy import pandas as pd

import prospect_sampling as ps

from . import workloads
from .case_types import Call, Case, Derived, Workload
from .reference_libraries import (
    APRICOT,
    ASTARTES,
    FPSAMPLE,
    KENNARD_STONE,
    KMEANS,
    PROSPECTR,
    RDKIT,
    SKMATTER,
)

#: Calls that hold a working copy or an output of the size of X.
WITH_COPY = 1.6
MAX_SERIAL_FRACTION = 0.1


def define_workload(name, generate, row_count, **options):
    """Return the workload ``name(row_count)``."""
    return Workload(f"{name}({row_count:,})", partial(generate, **options), row_count)


def define_scores(library):
    """Return the ten whitened components of a library."""
    return library.derive_workload(
        f"scores({library.row_count:,})", workloads.compute_whitened_scores
    )


def convert_to_frame(X):
    return pd.DataFrame(X, columns=workloads.make_wavelengths(X))


def convert_to_dask(X):
    return dask.array.from_array(X, chunks=(-(-len(X) // 4), -1), name=False)


define_library = partial(define_workload, "library", workloads.make_library)
define_cloud = partial(define_workload, "cloud", workloads.make_cloud)
define_bits = partial(define_workload, "bits", workloads.make_packed_bits)
define_spectra = partial(define_workload, "spectra", workloads.make_spectra, column_count=100)

SOIL = Workload("soil", workloads.load_soil_rows, workloads.NIRSOIL_ROW_COUNT)
LIBRARY = define_library(10_000)
MEDIUM_LIBRARY = define_library(20_000)
LARGE_LIBRARY = define_library(100_000)
LARGE_SCORES = define_scores(LARGE_LIBRARY)
LARGE_BITS = define_bits(100_000)
PINES = Workload("pines", workloads.load_pines, 21_025)
GAUSS = Workload("gauss", workloads.make_gauss, 100_000)
BLOBS = Workload("blobs", workloads.make_blobs, 100_000)
EMBEDDINGS = Workload("embeddings", workloads.make_embeddings, 100_000)

RESPONSE = Derived("y", workloads.make_response)
WAVELENGTHS = Derived("wav", workloads.make_wavelengths)
NEW_WAVELENGTHS = Derived("wav[:-1] + 1", lambda X: workloads.make_wavelengths(X)[:-1] + 1)
TRIPLES = Derived("triples", lambda X: np.arange(X.shape[0]) // 3)
FIVE_CLASSES = Derived("five_classes", lambda X: np.arange(X.shape[0]) % 5)
REFERENCE = Derived("reference", lambda X: np.asarray(X[::2]) * 1.01)
FIRST_ROWS = Derived("range(100)", lambda X: range(100))


def split_duplex_folds(X, n_splits):
    """Run `DuplexKFold`."""
    return list(ps.model_selection.DuplexKFold(n_splits).split(X))


def fit_voronoi_fps(X, n_to_select):
    """Run the selector class."""
    return ps.sample_selection.VoronoiFPS(n_to_select=n_to_select).fit(X)


def multiply_gram(X):
    """Compute the unit U."""
    return X.T @ X


def multiply_by_1000_rows(X):
    """Compute the unit G."""
    return X @ X[:1000].T


def pack_twice_and_select(X, k):
    """Do the work that unpacked fingerprints may cost at most."""
    np.packbits(X, axis=1)
    return ps.voronoi_fps(np.packbits(X, axis=1), k, metric="bit_tanimoto", cells=False)


def _define_prospectr_cases(workload, k, cluster_count, targets):
    """Compare each of prospectr's samplers. `targets` holds their minimum speedups, in order."""
    define_case = partial(Case, workload=workload, libraries=(PROSPECTR,))
    define_r_compat_case = partial(define_case, compatibility_arguments={"r_compat": True})
    calls = [
        # R inverts the nearly singular covariance matrix, and rounding then changes its rows.
        partial(define_case, Call("ken_stone", k=k), max_copies=WITH_COPY, expects_same_rows=False),
        partial(
            define_case,
            Call("ken_stone", k=k, metric="euclid"),
            libraries=(PROSPECTR, ASTARTES, KENNARD_STONE),
        ),
        partial(define_case, Call("ken_stone", k=k, pc=10)),
        partial(define_r_compat_case, Call("duplex", k=k, pc=10)),
        partial(define_r_compat_case, Call("shenk_west", pc=10)),
        partial(define_case, Call("puchwein", pc=10)),
        partial(define_case, Call("honigs", k=50), max_copies=WITH_COPY),
        partial(define_case, Call("naes", k=cluster_count, pc=10, iter_max=100, seed=1)),
    ]
    return [define(min_speedup=target) for define, target in zip(calls, targets, strict=True)]


def _define_fps_case(k, workload, library, min_speedup, **targets):
    return Case(Call("voronoi_fps", k=k), workload, (library,), min_speedup, **targets)


def _define_tanimoto_case(k, workload):
    call = Call("voronoi_fps", k=k, metric="bit_tanimoto", cells=False)
    return Case(call, workload, (RDKIT,), min_speedup=3)


_LIBRARY_CASES = [
    *_define_prospectr_cases(SOIL, 100, 30, targets=[8, 15, 15, 15, 15, 40, 50, 15]),
    *_define_prospectr_cases(LIBRARY, 1000, 300, targets=[12, 120, 60, 60, 60, 300, 60, 15]),
    Case(Call("naes", k=30, iter_max=100, seed=1), LIBRARY, (KMEANS,), 6),
    Case(Call("spxy", y=RESPONSE, k=1000), LIBRARY, (ASTARTES,), 20),
    Case(Call("model_selection.train_test_split"), LIBRARY, (KENNARD_STONE,), 20),
    Case(Call(split_duplex_folds, n_splits=5), LIBRARY, (KENNARD_STONE,), 20),
    Case(Call("facility_location", k=100), define_scores(LIBRARY), (APRICOT,), 10),
    _define_fps_case(100, SOIL, SKMATTER, 2),
    _define_fps_case(1000, LIBRARY, SKMATTER, 2),
    _define_fps_case(2000, PINES, SKMATTER, 18),
    _define_fps_case(2000, GAUSS, SKMATTER, 30, max_serial_fraction=MAX_SERIAL_FRACTION),
    _define_fps_case(2000, BLOBS, SKMATTER, 30, max_serial_fraction=MAX_SERIAL_FRACTION),
    _define_fps_case(512, define_cloud(1024), FPSAMPLE, 1.5),
    _define_fps_case(1024, define_cloud(4096), FPSAMPLE, 2),
    _define_fps_case(50_000, define_cloud(100_000), FPSAMPLE, 3),
    _define_fps_case(4096, define_cloud(1_000_000), FPSAMPLE, 3, max_serial_fraction=0.3),
    _define_tanimoto_case(200, define_bits(20_000)),
    _define_tanimoto_case(3000, define_bits(30_000)),
    _define_tanimoto_case(1000, LARGE_BITS),
    _define_fps_case(1000, LARGE_LIBRARY, SKMATTER, 14, max_serial_fraction=MAX_SERIAL_FRACTION),
]

UNIT_U = Case(Call(multiply_gram), LARGE_LIBRARY)
UNIT_G = Case(Call(multiply_by_1000_rows), EMBEDDINGS)


def _define_unit_case(call, workload, max_ratio, unit):
    return Case(
        call, workload, baseline=unit, max_ratio=max_ratio, max_serial_fraction=MAX_SERIAL_FRACTION
    )


_UNIT_CASES = [
    _define_unit_case(Call("ken_stone", k=1000, pc=10), LARGE_LIBRARY, 0.6, UNIT_U),
    _define_unit_case(Call("ken_stone", k=1000, pc=0.99), LARGE_LIBRARY, 0.6, UNIT_U),
    _define_unit_case(Call("ken_stone", k=1000, pc=30), LARGE_LIBRARY, 1.7, UNIT_U),
    _define_unit_case(Call("shenk_west", pc=10), LARGE_SCORES, 1.5, UNIT_U),
    _define_unit_case(Call("duplex", k=75_000, pc=10, test_size=25_000), LARGE_SCORES, 1, UNIT_U),
    _define_unit_case(Call("facility_location", k=100), LARGE_SCORES, None, UNIT_U),
    _define_unit_case(Call("compute_outlier_scores", pc=10), LARGE_LIBRARY, None, UNIT_U),
    _define_unit_case(Call("ken_stone", k=1000, metric="euclid", init=0), EMBEDDINGS, 0.5, UNIT_G),
    _define_unit_case(Call("ken_stone", k=10_000, metric="euclid", init=0), EMBEDDINGS, 3, UNIT_G),
    _define_unit_case(Call("ken_stone", k=1000, metric="euclid"), EMBEDDINGS, 10, UNIT_G),
]


def _define_extreme_value_case(row_count, value):
    call = Call("duplex", k=100, metric="euclid")
    clean = define_spectra(row_count)
    generate = partial(clean.generate, extreme_value=value)
    workload = Workload(f"{clean.name} with one {value:g}", generate, row_count)
    return Case(call, workload, baseline=Case(call, clean), max_ratio=2)


def _define_growth_case(call, define, row_count):
    baseline = Case(call, define(row_count // 10))
    return Case(call, define(row_count), baseline=baseline, max_ratio=15)


def _define_variant_case(call, plain_call, workload, max_ratio):
    return Case(call, workload, baseline=Case(plain_call, workload), max_ratio=max_ratio)


_HALF_CALL = Call("ken_stone", k=0.5, metric="euclid")
_VARIANT_CASES = [
    _define_extreme_value_case(100_000, 1e12),
    _define_extreme_value_case(10_000, -3.4e38),
    _define_growth_case(
        Call("ken_stone", k=100, metric="angle"),
        partial(define_workload, "normal", workloads.make_gauss, column_count=3),
        150_000,
    ),
    _define_growth_case(
        Call("ken_stone", k=2, metric="euclid"),
        partial(define_workload, "ring", workloads.make_sphere, column_count=2),
        150_000,
    ),
    _define_variant_case(
        _HALF_CALL.with_arguments(group=TRIPLES), _HALF_CALL, define_cloud(300_000), 2
    ),
    _define_variant_case(
        Call("spxy", y=RESPONSE, k=0.75),
        Call("ken_stone", k=0.75, metric="euclid"),
        define_spectra(30_000),
        3,
    ),
    _define_variant_case(
        Call("voronoi_fps", k=1000, metric="tanimoto", cells=False),
        Call(pack_twice_and_select, k=1000),
        LARGE_BITS.derive_workload("bits(100,000), unpacked", partial(np.unpackbits, axis=1)),
        1,
    ),
    _define_variant_case(
        Call(fit_voronoi_fps, n_to_select=1000), Call("voronoi_fps", k=1000), LIBRARY, 1.1
    ),
    Case(
        Call("voronoi_fps", k=100, metric="tanimoto"),
        define_workload("sparse", workloads.make_sparse_bits, 1_000_000),
        max_copies=0.06,  # With the input and the constants, 1.5 GB.
    ),
]

_PROSPECTR_PREPROCESSING_CALLS = [
    Call("preprocessing.savitzky_golay", m=1, p=2, w=11),
    Call("preprocessing.gap_der", m=1, w=11, s=5),
    Call("preprocessing.movav", w=11),
    Call("preprocessing.binning", bin_size=10),
    Call("preprocessing.standard_normal_variate"),
    Call("preprocessing.msc"),
    Call("preprocessing.detrend", wav=WAVELENGTHS),
    Call("preprocessing.resample", wav=WAVELENGTHS, new_wav=NEW_WAVELENGTHS),
    Call("preprocessing.continuum_removal", wav=WAVELENGTHS, type="A"),
    Call("preprocessing.splice_correction", wav=WAVELENGTHS, splice=(1400, 1830)),
]
_PREPROCESSING_CASES = [
    Case(call, LIBRARY, (PROSPECTR,), min_speedup=5, max_copies=1)
    for call in _PROSPECTR_PREPROCESSING_CALLS
]

_INPUT_KINDS = [
    define_library(100),
    MEDIUM_LIBRARY,
    MEDIUM_LIBRARY.derive_workload(f"{MEDIUM_LIBRARY.name}, pandas", convert_to_frame),
    MEDIUM_LIBRARY.derive_workload(f"{MEDIUM_LIBRARY.name}, Dask", convert_to_dask),
]
_INPUT_KIND_CASES = [
    Case(call, workload, max_copies=WITH_COPY)
    for workload in _INPUT_KINDS
    for call in [
        *_PROSPECTR_PREPROCESSING_CALLS,
        Call("preprocessing.average_replicates", sample_ids=TRIPLES),
        Call("facility_location", k=30),
        Call("select_per_class", k=30, classes=FIVE_CLASSES, pc=10),
        Call("find_outliers", pc=10),
        Call("compute_outlier_scores", pc=10),
        Call("compute_outlier_scores", pc=10, reference=REFERENCE),
        Call("coverage", model=FIRST_ROWS, pc=10),
        Call("size_curve", sizes=range(10, 101, 10), pc=10),
    ]
]

#: The calls whose time is close to linear in the rows, and the others.
LINEAR_CALLS = [
    Call("ken_stone", k=1000, metric="euclid"),
    Call("ken_stone", k=1000, pc=10),
    Call("duplex", k=1000, pc=10),
    Call("voronoi_fps", k=1000),
]
SUPERLINEAR_CALLS = [
    Call("naes", k=300, pc=10, iter_max=100, seed=1),
    Call("puchwein", pc=10),
    Call("shenk_west", pc=10),
    Call("facility_location", k=100),
]
SAMPLER_CALLS = [*LINEAR_CALLS, *SUPERLINEAR_CALLS, Call("honigs", k=50)]
_GROWTH_CASES = [
    Case(call, workload, max_copies=WITH_COPY if call.function == "honigs" else Case.max_copies)
    for workload, calls in [
        (define_library(2000), SAMPLER_CALLS),
        (MEDIUM_LIBRARY, SAMPLER_CALLS),
        (define_library(200_000), SAMPLER_CALLS),
        (define_library(1_000_000), LINEAR_CALLS),
    ]
    for call in calls
]

#: The cases of each table in docs/performance.md.
CASES_BY_TABLE = {
    "libraries": _LIBRARY_CASES,
    "units": _UNIT_CASES,
    "variants": _VARIANT_CASES,
    "preprocessing": _PREPROCESSING_CASES,
    "inputs": _INPUT_KIND_CASES,
    "growth": _GROWTH_CASES,
}
CASES_BY_NAME = {case.name: case for cases in CASES_BY_TABLE.values() for case in cases}
